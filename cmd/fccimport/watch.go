package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/state"
)

const (
	pollInterval = 500 * time.Millisecond
	// An import survives a short outage of its server or control database, so watching retries for this long.
	maxOutageDuration = 30 * time.Second
)

var errDetached = errcode.WatchDetached.Errorf(errcode.Values{}, "stopped watching; the import continues")

// watchImports displays progress until no import is active, then prints the final status. It returns an
// error unless the passes completed.
func watchImports(ctx context.Context, cmd *cli.Command, controller importController, initialStatus admin.Status) error {
	out := cmd.Root().Writer
	if cmd.Bool("json") {
		out = cmd.Root().ErrWriter
	}
	display := newProgressDisplay(out)
	finalStatus, err := pollStatus(ctx, controller, initialStatus, display)
	display.close()
	if err != nil {
		return err
	}
	// Only JSON output repeats the claimed kinds in the final status.
	if cmd.Bool("json") {
		finalStatus.Claimed = initialStatus.Claimed
	}
	return errors.Join(printResult(cmd, finalStatus, renderStatus), checkOutcome(finalStatus.Imports))
}

func pollStatus(ctx context.Context, controller importController, response admin.Status, display progressDisplay) (admin.Status, error) {
	response.Claimed = nil
	var outageStart time.Time
	// A start response has no imports if the server failed to read the status.
	for len(response.Imports) == 0 || slices.ContainsFunc(response.Imports, isActive) {
		display.updateStatus(response.Imports)
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
		switch nextResponse, err := controller.getStatus(ctx); {
		case ctx.Err() != nil:
			return response, errDetached
		case err == nil:
			response = nextResponse
			outageStart = time.Time{}
		case !isRetryable(err) || !outageStart.IsZero() && time.Since(outageStart) > maxOutageDuration:
			return response, fmt.Errorf("poll import status (the import may still be running): %w", err)
		case outageStart.IsZero():
			outageStart = time.Now()
			display.printMessage(fmt.Sprintf("%v; retrying for %s", err, maxOutageDuration))
		}
	}
	return response, nil
}

func isActive(status pipeline.Status) bool {
	return status.DisplayState.IsHeld()
}

func isRetryable(err error) bool {
	responseErr, hasResponse := errors.AsType[responseError](err)
	return !hasResponse || responseErr.statusCode >= http.StatusInternalServerError
}

// checkOutcome returns nil if at least one kind has a pass and every such kind has completed it.
func checkOutcome(imports []pipeline.Status) error {
	imports = slices.DeleteFunc(slices.Clone(imports), func(status pipeline.Status) bool { return status.DisplayState == state.NotStarted })
	if len(imports) == 0 {
		return errcode.NoPassStarted.Errorf(errcode.Values{}, "no pass has been started")
	}
	var errs []error
	for _, status := range imports {
		kind := sanitizeText(string(status.Kind))
		values := errcode.Values{Kind: kind, Name: "start"}
		if status.Backfill {
			values.Name = "backfill"
		}
		switch displayState := status.DisplayState; {
		case displayState == state.UndoUnfinished:
			values = errcode.Values{Kind: kind, PassID: status.UndoFromPassID}
			errs = append(errs, errcode.UndoUnfinished.Errorf(values, "the %s undo is unfinished", kind))
		case displayState == state.Stale:
			errs = append(errs, errcode.WatchedPassStale.Errorf(values, "the %s import's holder stopped sending heartbeats", kind))
		case displayState == state.Failed:
			errs = append(errs, errcode.WatchedPassFailed.Errorf(values, "the %s import failed", kind))
		case !displayState.IsCompleted():
			errs = append(errs, errcode.WatchedPassInterrupted.Errorf(values, "the %s import was interrupted", kind))
		}
	}
	return errors.Join(errs...)
}
