// Package run runs the complete import for `fccimport run`. For each kind it resumes an
// unfinished pass, runs the next pass, backfills the backlog, and then verifies the added rows.
package run

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/progress"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Options configures a job.
type Options struct {
	Kinds             []model.Kind
	Before            model.LocalTime // lowers the cutoff, unless it is zero
	NoBackfill        bool
	AcceptLoss        bool
	AcceptViewsChange bool

	// Verification has the settings for verifying the added rows. The job sets its selection.
	Verification verify.Options
	// Archive, if set, is updated last. ArchiveProgress is its [archive.Options.Progress].
	Archive         *archive.Config
	ArchiveProgress func(kind model.Kind, doneRows, totalRows int64)
	// Progress, if set, receives the status of a kind that is being imported or waited for.
	Progress func(status pipeline.Status)
}

// Report is the result of a job. OK is true if Problems is empty.
type Report struct {
	OK       bool            `json:"ok"`
	Problems []string        `json:"problems"`
	Kinds    []*KindReport   `json:"kinds"`
	Archive  *archive.Report `json:"archive"` // nil unless the archive was updated
	// Errors are the problems with their codes.
	Errors []error `json:"-"`
}

// KindReport is the result of a job for one kind.
type KindReport struct {
	Kind           model.Kind       `json:"kind"`
	RowsAdded      int64            `json:"rowsAdded"`
	Passes         []int64          `json:"passes"`         // ids of the passes that this job ran
	Warnings       []string         `json:"warnings"`       // of those passes
	VerifiedPasses []int64          `json:"verifiedPasses"` // includes passes that an earlier job left unverified
	Verification   *verify.Report   `json:"verification"`   // nil if no verification ran
	Status         *pipeline.Status `json:"status"`         // last status read
	// Conclusion is the verdict on the added rows, or what is excused if there are none. It is nil if the job ended before.
	*verify.Conclusion
}

// fatalError wraps an error that aborts the job for all kinds.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

var errInterrupted = errcode.RunInterrupted.Errorf(errcode.Values{}, "the import was interrupted")

type job struct {
	Options
	service       *pipeline.Service
	config        pipeline.Config
	control       store.Control // retries
	retryPolicy   *retry.Policy
	report        Report
	importedKinds []model.Kind // whose passes have completed
}

// Run runs the job. When ctx is canceled, it finishes the current batch and releases the lease.
func Run(ctx context.Context, config pipeline.Config, options Options) Report {
	if options.Progress == nil {
		options.Progress = func(pipeline.Status) {}
	}
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.StaleAfter = cmp.Or(config.StaleAfter, pipeline.DefaultStaleAfter)
	policy := &retry.Policy{MaxElapsed: config.RetryTimeout, Log: config.Log, Meter: progress.NewMeter("", nil)}
	j := &job{
		Options: options, service: pipeline.NewService(config), config: config, control: store.NewRetryingControl(config.Control, policy),
		retryPolicy: policy, report: Report{Problems: []string{}},
	}
	defer j.service.Shutdown()
	for _, kind := range options.Kinds {
		j.report.Kinds = append(j.report.Kinds, &KindReport{Kind: kind, Passes: []int64{}, Warnings: []string{}, VerifiedPasses: []int64{}})
	}
	if err := j.control.CheckReady(ctx); err != nil {
		j.recordProblem(ctx, err)
		return j.report
	}
	if err := j.prepareArchive(ctx); err != nil {
		j.recordProblem(ctx, err)
		return j.report
	}
	// A kind that fails skips its remaining steps; the other kind continues.
	activeKinds := j.report.Kinds
	for _, step := range []func(context.Context, *KindReport) error{j.importKind, j.markImported, j.verifyAddedRows, j.checkBacklog} {
		var remainingKinds []*KindReport
		for _, kind := range activeKinds {
			err := step(ctx, kind)
			if err == nil {
				remainingKinds = append(remainingKinds, kind)
				continue
			}
			j.recordProblem(ctx, err)
			if ctx.Err() != nil || errors.As(err, new(fatalError)) {
				return j.report
			}
		}
		activeKinds = remainingKinds
	}
	if err := j.updateArchive(ctx); err != nil {
		j.recordProblem(ctx, err)
	}
	// The verification and the update have changed the status.
	if err := j.retryPolicy.ExecWithTimeout(ctx, j.refreshStatus); err != nil {
		j.recordProblem(ctx, err)
	}
	j.report.OK = len(j.report.Problems) == 0
	return j.report
}

func (j *job) recordProblem(ctx context.Context, err error) {
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		err = errInterrupted
	}
	if !slices.Contains(j.report.Problems, err.Error()) {
		j.report.Problems = append(j.report.Problems, err.Error())
		j.report.Errors = append(j.report.Errors, err)
	}
}

func (j *job) importKind(ctx context.Context, kind *KindReport) error {
	if err := j.waitForIdle(ctx); err != nil {
		return err
	}
	// A pass without rows cannot accept a loss, so the backfill below replaces it.
	isReplaced := j.AcceptLoss && !j.NoBackfill && kind.Status.WatermarkDay != nil && !kind.Status.CutoffFixed && !kind.Status.Backfill
	if status := kind.Status; status.Unfinished && !isReplaced {
		request := pipeline.Request{Backfill: status.Backfill}
		// An unfinished pass is rejected if its cutoff is after j.Before, and is resumed otherwise.
		if !status.Backfill && j.Before != 0 && *status.CutoffDay > j.Before.Time().Format(time.DateOnly) {
			request.Before = j.Before
		}
		if err := j.runPass(ctx, kind, request); err != nil {
			return err
		}
	}
	// Backfill first, because no new pass can start while ClickHouse has lost rows.
	if j.AcceptLoss && !j.NoBackfill && kind.Status.WatermarkDay != nil {
		if err := j.runPass(ctx, kind, pipeline.Request{Backfill: true}); err != nil {
			return err
		}
	}
	if err := j.runPass(ctx, kind, pipeline.Request{Before: j.Before}); err != nil || j.NoBackfill || countBackfillableRows(kind.Status) == 0 {
		return err
	}
	return j.runPass(ctx, kind, pipeline.Request{Backfill: true})
}

// countBackfillableRows returns the number of backlog rows that a backfill could import now.
func countBackfillableRows(status *pipeline.Status) int64 {
	if status.BacklogRows == nil || status.BacklogRowsWaiting == nil {
		return 0
	}
	return *status.BacklogRows - *status.BacklogRowsWaiting
}

func (j *job) checkBacklog(_ context.Context, kind *KindReport) error {
	if rowCount := countBackfillableRows(kind.Status); rowCount > 0 {
		return errcode.BacklogRemains.Errorf(errcode.Values{Kind: string(kind.Kind), Count: rowCount},
			"%s has %d backlog row(s) that a backfill could import", kind.Kind, rowCount)
	}
	return nil
}
