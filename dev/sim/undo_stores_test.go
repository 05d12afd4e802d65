package sim

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// faultyUndoControl extends faultyControl with the undo methods.
type faultyUndoControl struct{ faultyControl }

func (c faultyUndoControl) InsertOrphanPass(ctx context.Context, holder model.Holder, pass model.Pass) error {
	return c.execStatement(ctx, "Control.InsertOrphanPass", holder.Kind, func(ctx context.Context) error { return c.control.InsertOrphanPass(ctx, holder, pass) })
}

func (c faultyUndoControl) MarkUndone(ctx context.Context, holder model.Holder, from int64, offset model.AuditInfo) error {
	return c.execStatement(ctx, "Control.MarkUndone", holder.Kind, func(ctx context.Context) error { return c.control.MarkUndone(ctx, holder, from, offset) })
}

func (c faultyUndoControl) ClearActivationSummaries(ctx context.Context, holder model.Holder, runs []int64) error {
	return writeRecords(ctx, c.faultyControl, "Control.ClearActivationSummaries", holder, runs, c.control.ClearActivationSummaries)
}

func (c faultyUndoControl) DeleteActivations(ctx context.Context, holder model.Holder, runs []int64) error {
	return writeRecords(ctx, c.faultyControl, "Control.DeleteActivations", holder, runs, c.control.DeleteActivations)
}

func (c faultyUndoControl) DeleteDevices(ctx context.Context, holder model.Holder, anchor int64, cpes []int64) error {
	return writeRecords(ctx, c.faultyControl, "Control.DeleteDevices", holder, cpes, func(ctx context.Context, holder model.Holder, cpes []int64) error {
		return c.control.DeleteDevices(ctx, holder, anchor, cpes)
	})
}

func (c faultyUndoControl) DeleteAnchors(ctx context.Context, holder model.Holder, anchors []int64) error {
	return writeRecords(ctx, c.faultyControl, "Control.DeleteAnchors", holder, anchors, c.control.DeleteAnchors)
}

// faultyUndoTarget extends faultyTarget with the undo methods.
type faultyUndoTarget struct{ faultyTarget }

func (t faultyUndoTarget) ListStoredPasses(ctx context.Context, kind model.Kind) ([]store.StoredPass, error) {
	return callForResult(ctx, t.process, call{method: "Target.StoredPasses", kind: kind}, func(ctx context.Context) ([]store.StoredPass, error) {
		return t.target.ListStoredPasses(ctx, kind)
	})
}

func (t faultyUndoTarget) ListActivationsBefore(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return queryTarget(ctx, t.faultyTarget, "Target.RunsBefore", kind, pass, t.target.ListActivationsBefore)
}

func (t faultyUndoTarget) ListSerialsBefore(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return queryTarget(ctx, t.faultyTarget, "Target.MembersBefore", kind, pass, t.target.ListSerialsBefore)
}

// DeletePasses may run long after its caller has timed out, as a queued mutation does.
func (t faultyUndoTarget) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline store.DeadlineFunc) error {
	c := call{method: "Target.DeletePasses", kind: kind, specialFaults: writeFaults}
	return t.invoke(ctx, c, func(ctx context.Context, special fault, delay time.Duration) error {
		if special != delayedWrite {
			return t.target.DeletePasses(ctx, kind, passes, getDeadline)
		}
		// It has arrived in time, so no deadline stops it.
		getLaterDeadline := func(context.Context) (time.Time, error) { return time.Now().Add(time.Hour), nil }
		t.runAfter(delay, func() { t.recordViolation(t.target.DeletePasses(context.Background(), kind, passes, getLaterDeadline)) })
		return errNetwork
	})
}

func (t faultyTarget) ListLiveKeys(ctx context.Context, kind model.Kind, anchorIDs []int64) ([]store.SortKey, error) {
	return queryTarget(ctx, t, "Target.ListLiveKeys", kind, anchorIDs, t.target.ListLiveKeys)
}

func (c faultyControl) ListLiveAnchorIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return c.control.ListLiveAnchorIDs(ctx, kind)
}

func (t faultyUndoTarget) HasUnfinishedDeletion(ctx context.Context, kind model.Kind) (bool, error) {
	return t.target.HasUnfinishedDeletion(ctx, kind)
}
