package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// faultyControl injects faults into one process's control database calls. Reporting queries are not intercepted.
type faultyControl struct {
	*process
	store.Control
}

// invokeWrite is callForResult for a statement that the network may deliver after the caller has timed out.
func (c faultyControl) invokeWrite(ctx context.Context, method string, kind model.Kind, statement func(context.Context) (bool, error)) (bool, error) {
	var result bool
	err := c.invoke(ctx, call{method: method, kind: kind, specialFaults: writeFaults}, func(ctx context.Context, special fault, delay time.Duration) (err error) {
		if special == delayedWrite {
			c.runAfter(delay, func() {
				result, err := statement(context.Background())
				c.tracef("process %d %s %s arrived late: %t, %v", c.number, kind, method, result, err)
			})
			return errNetwork
		}
		result, err = statement(ctx)
		return err
	})
	return result && err == nil, err
}

func (c faultyControl) execStatement(ctx context.Context, method string, kind model.Kind, statement func(context.Context) error) error {
	_, err := c.invokeWrite(ctx, method, kind, func(ctx context.Context) (bool, error) { return true, statement(ctx) })
	return err
}

func writeRecords[T any](ctx context.Context, c faultyControl, method string, holder model.Holder, records []T, write func(context.Context, model.Holder, []T) error) error {
	records = slices.Clone(records)
	return c.execStatement(ctx, method, holder.Kind, func(ctx context.Context) error { return write(ctx, holder, records) })
}

func (c faultyControl) CheckReady(ctx context.Context) error {
	return c.callForError(ctx, call{method: "Control.CheckReady"}, c.control.CheckReady)
}

func (c faultyControl) ListImportStates(ctx context.Context) ([]model.ImportState, error) {
	return callForResult(ctx, c.process, call{method: "Control.ListImportStates"}, c.control.ListImportStates)
}

func (c faultyControl) CompareAndSwapState(ctx context.Context, next model.ImportState, since int64, staleAfter time.Duration) (bool, error) {
	next.Warnings = slices.Clone(next.Warnings)
	return c.invokeWrite(ctx, "Control.CompareAndSwapState", next.Kind, func(ctx context.Context) (bool, error) {
		written, err := c.control.CompareAndSwapState(ctx, next, since, staleAfter)
		if c.trace != nil {
			c.tracef("  written %t: pass %d %s %s, %d batches, %d rows, pending %v", written, next.ID, next.State, next.Phase, next.BatchCount, next.Rows(), next.Pending)
		}
		if written {
			c.observeStateWrite(next)
		}
		if written && next.State == model.Failed && !c.isExpectedFailure(&next) {
			c.recordViolation(fmt.Errorf("%s pass %d FAILED: %s", next.Kind, next.ID, next.LastError))
		}
		return written, err
	})
}

func (c faultyControl) RecordHeartbeat(ctx context.Context, holder model.Holder, progress model.Progress) (bool, error) {
	return c.invokeWrite(ctx, "Control.RecordHeartbeat", holder.Kind, func(ctx context.Context) (bool, error) { return c.control.RecordHeartbeat(ctx, holder, progress) })
}

func (c faultyControl) RequestStop(ctx context.Context, kind model.Kind, staleAfter time.Duration) error {
	return c.execStatement(ctx, "Control.RequestStop", kind, func(ctx context.Context) error { return c.control.RequestStop(ctx, kind, staleAfter) })
}

func (c faultyControl) ArchivePass(ctx context.Context, kind model.Kind) error {
	return c.execStatement(ctx, "Control.ArchivePass", kind, func(ctx context.Context) error { return c.control.ArchivePass(ctx, kind) })
}

func (c faultyControl) ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error) {
	return callForResult(ctx, c.process, call{method: "Control.ListAnchors", kind: kind}, func(ctx context.Context) ([]model.Anchor, error) {
		return c.control.ListAnchors(ctx, kind)
	})
}

func (c faultyControl) ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error) {
	return callForResult(ctx, c.process, call{method: "Control.ListActivationKeys", kind: kind, detail: int64(from)}, func(ctx context.Context) ([]model.ActivationKey, error) {
		return c.control.ListActivationKeys(ctx, kind, from, before)
	})
}

func (c faultyControl) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	return callForResult(ctx, c.process, call{method: "Control.ListFleetDevices", kind: kind}, func(ctx context.Context) ([]model.Device, error) {
		return c.control.ListFleetDevices(ctx, kind)
	})
}

func (c faultyControl) InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error {
	return writeRecords(ctx, c, "Control.InsertAnchors", holder, anchors, c.control.InsertAnchors)
}

func (c faultyControl) InsertActivations(ctx context.Context, holder model.Holder, runs []model.Activation) error {
	return writeRecords(ctx, c, "Control.InsertActivations", holder, runs, c.control.InsertActivations)
}

func (c faultyControl) MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error {
	return writeRecords(ctx, c, "Control.MergeActivationSummaries", holder, summaries, c.control.MergeActivationSummaries)
}

func (c faultyControl) InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error {
	return writeRecords(ctx, c, "Control.InsertDevices", holder, devices, c.control.InsertDevices)
}

func (c faultyControl) CheckTables(ctx context.Context) error {
	return c.callForError(ctx, call{method: "Control.CheckTables"}, c.control.CheckTables)
}

func (c faultyControl) GetThrottle(ctx context.Context) (model.Throttle, error) {
	return callForResult(ctx, c.process, call{method: "Control.GetThrottle"}, c.control.GetThrottle)
}

func (c faultyControl) ListExcludedIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return callForResult(ctx, c.process, call{method: "Control.ListExcludedIDs", kind: kind}, func(ctx context.Context) ([]int64, error) {
		return c.control.ListExcludedIDs(ctx, kind)
	})
}

func (c faultyControl) RecordViews(ctx context.Context, views model.Views) error {
	return c.execStatement(ctx, "Control.RecordViews", "", func(ctx context.Context) error { return c.control.RecordViews(ctx, views) })
}

func (c faultyControl) ListPasses(ctx context.Context, kind model.Kind, page store.Page) ([]model.Pass, error) {
	return callForResult(ctx, c.process, call{method: "Control.ListPasses", kind: kind}, func(ctx context.Context) ([]model.Pass, error) {
		return c.control.ListPasses(ctx, kind, page)
	})
}
