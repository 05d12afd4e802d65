package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

const (
	pollInterval = 500 * time.Millisecond
	// Lower bound on FCC_RETRY_FOR for status polls, so that one slow response does not abort an import.
	minStatusTimeout = 10 * time.Second
)

// refreshStatus updates the status of every kind in the report.
func (j *job) refreshStatus(ctx context.Context) error {
	statuses, err := j.service.GetStatus(ctx, j.Kinds)
	for i := range statuses {
		j.report.Kinds[i].Status = &statuses[i]
	}
	return err
}

// waitForIdle waits for stale leases to expire, and returns an error if a heartbeat advances.
// It checks every kind, so that two jobs do not read the source concurrently.
func (j *job) waitForIdle(ctx context.Context) error {
	_, err := state.WaitForLeases(ctx, j.control, j.Kinds, j.config.StaleAfter, func(current *model.ImportState) {
		if state.IsUnresponsive(current, j.config.StaleAfter) && j.refreshStatus(ctx) == nil {
			j.Progress(*j.report.Kinds[slices.Index(j.Kinds, current.Kind)].Status)
		}
	})
	if err == nil {
		err = j.retryPolicy.ExecWithTimeout(ctx, j.refreshStatus)
	}
	if err != nil {
		return fatalError{err}
	}
	return nil
}

// runPass runs one pass or backfill, and returns nil only if it completes.
func (j *job) runPass(ctx context.Context, kind *KindReport, request pipeline.Request) error {
	statusBefore := *kind.Status
	if err := j.requireVerification(ctx, &statusBefore); err != nil {
		return fatalError{err}
	}
	request.Kinds = []model.Kind{kind.Kind}
	request.AcceptLoss = j.AcceptLoss
	request.AcceptViewsChange = j.AcceptViewsChange
	_, err := j.retryPolicy.Do(ctx, func(ctx context.Context) ([]model.Kind, error) { return j.service.Start(ctx, request) })
	if errcode.IsConflict(err) {
		return err
	} else if err != nil {
		return fatalError{err}
	}
	if err := j.waitForAttempt(ctx, kind); err != nil {
		return fatalError{err}
	}
	statusAfter := kind.Status
	j.Progress(*statusAfter)
	if statusAfter.PassID != nil {
		kind.Passes = append(kind.Passes, *statusAfter.PassID)
	}
	for _, warning := range statusAfter.Warnings {
		if !slices.Contains(kind.Warnings, warning) {
			kind.Warnings = append(kind.Warnings, warning)
		}
	}
	kind.RowsAdded += statusAfter.Rows()
	if statusBefore.Unfinished {
		kind.RowsAdded -= statusBefore.Rows()
	}
	return getAttemptError(ctx, statusAfter)
}

// waitForAttempt reports progress until this process's attempt ends, and then reads the final status.
func (j *job) waitForAttempt(ctx context.Context, kind *KindReport) error {
	done := make(chan struct{})
	go func() {
		j.service.Wait()
		close(done)
	}()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for lastRead := time.Now(); ; {
		select {
		case <-done:
			return j.retryPolicy.ExecWithTimeout(ctx, j.refreshStatus)
		case <-ctx.Done():
			j.service.Shutdown()
			return j.refreshStatus(context.WithoutCancel(ctx))
		case <-ticker.C:
		}
		// An attempt retries the control database indefinitely, so the job applies its own timeout.
		if err := j.refreshStatus(ctx); err == nil {
			lastRead = time.Now()
			j.Progress(*kind.Status)
		} else if timeout := max(j.retryPolicy.MaxElapsed, minStatusTimeout); time.Since(lastRead) > timeout {
			return errcode.RunInterrupted.Errorf(errcode.Values{}, "the control database has not responded for %s: %w", timeout, err)
		}
	}
}

func getAttemptError(ctx context.Context, status *pipeline.Status) error {
	values := errcode.Values{Kind: string(status.Kind)}
	switch {
	case status.DisplayState.IsCompleted():
		return nil
	case (status.DisplayState.IsHeld() || status.DisplayState == state.Stale) && ctx.Err() == nil:
		return fatalError{errcode.RunSuperseded.Errorf(values, "another process has taken over the %s import", status.Kind)}
	case status.DisplayState == state.Failed && status.LastError != nil:
		return fmt.Errorf("the %s import failed: %w", status.Kind, status.Err())
	case status.LastError != nil:
		return errcode.RunInterrupted.Errorf(values, "the %s import was interrupted: %w", status.Kind, status.Err())
	case ctx.Err() != nil:
		return errInterrupted
	}
	return fatalError{errcode.RunInterrupted.Errorf(values, "the %s import was stopped on request", status.Kind)}
}
