package modeltest

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// guard names a safeguard that a wrapped store can defeat, by hiding its evidence.
type guard string

const (
	undoRowComparison    guard = "undo compares rows"
	undoValueComparison  guard = "undo compares values"
	undoSecondCount      guard = "undo counts again after its wait"
	undoRecordComparison guard = "undo compares campaigns and devices"
	undoCancellation     guard = "undo can be canceled"
	undoLossRecord       guard = "undo records deleted only copies"
	verifyValueCheck     guard = "verify compares values"
	rowAccounting        guard = "rows are accounted for"
	lossRecord           guard = "accepted losses are recorded"
	backlogRecord        guard = "backlog ids are recorded"
	renumberingCheck     guard = "run refuses renumbered rows"
	reusedIDCheck        guard = "run refuses reused ids"
)

var errKilled = errors.New("the process was killed")

// faultInjector kills a command, and defeats removedGuard.
type faultInjector struct {
	world        *world
	removedGuard guard
	command      operationType // the running one

	mutex     sync.Mutex
	stepsLeft int // until the kill, or 0
	isKilled  bool
}

func (f *faultInjector) isRemoved(candidate guard, command operationType) bool {
	return f.removedGuard == candidate && f.command == command
}

// countStep marks a point at which the command can be killed. From the kill on, no statement has an effect.
func (f *faultInjector) countStep() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.stepsLeft--
	if f.stepsLeft == 0 {
		f.isKilled = true
		f.world.control.SetFailure(errKilled)
		f.world.target.SetFailure(errKilled)
	}
	if f.isKilled {
		return errKilled
	}
	return nil
}

// runProcess runs a command that is killed at killStep, unless that is 0, and waits until its leases have expired.
func (f *faultInjector) runProcess(command operationType, killStep int, run func()) (isKilled bool) {
	f.command = command
	f.stepsLeft = killStep
	f.isKilled = false
	run()
	f.world.control.SetFailure(nil)
	f.world.target.SetFailure(nil)
	time.Sleep(time.Minute)
	return f.isKilled
}

type faultyControl struct {
	*memstore.Control
	faults *faultInjector
}

func (c faultyControl) CompareAndSwapState(ctx context.Context, next model.ImportState, baseRevision int64, staleAfter time.Duration) (bool, error) {
	if err := c.faults.countStep(); err != nil {
		return false, err
	}
	if keys := ledgerKeys[c.faults.removedGuard]; keys != nil && next.Ledger != "" {
		var ledger map[string]json.RawMessage
		must(0, json.Unmarshal([]byte(next.Ledger), &ledger))
		for _, key := range keys {
			delete(ledger, key)
		}
		next.Ledger = string(must(json.Marshal(ledger)))
	}
	return c.Control.CompareAndSwapState(ctx, next, baseRevision, staleAfter)
}

var ledgerKeys = map[guard][]string{undoLossRecord: {"onlyCopiesDeleted"}, lossRecord: {"losses"}, backlogRecord: {"backlogIds", "departedIds"}}

func (c faultyControl) DeleteAnchors(ctx context.Context, holder model.Holder, anchorIDs []int64) error {
	if err := c.faults.countStep(); err != nil {
		return err
	}
	return c.Control.DeleteAnchors(ctx, holder, anchorIDs)
}

func (c faultyControl) MarkUndone(ctx context.Context, holder model.Holder, fromPass int64, audit model.AuditInfo) error {
	if err := c.faults.countStep(); err != nil {
		return err
	}
	return c.Control.MarkUndone(ctx, holder, fromPass, audit)
}

type faultyTarget struct {
	*memstore.Target
	faults *faultInjector
}

func (t faultyTarget) InsertBatch(ctx context.Context, batch *model.Batch) error {
	if err := t.faults.countStep(); err != nil {
		return err
	}
	return t.Target.InsertBatch(ctx, batch)
}

// DeletePasses can be killed before it has deleted anything, and after it has deleted the odd ids.
func (t faultyTarget) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, _ store.DeadlineFunc) error {
	for _, remainder := range []int64{1, 0} {
		if passes.IsEmpty() {
			break
		}
		if err := t.faults.countStep(); err != nil {
			return err
		}
		t.DeleteRows(kind, func(row memstore.StoredRow) bool { return passes.Contains(row.Batch.Pass) && row.ID%2 == remainder })
	}
	return ctx.Err()
}

func (t faultyTarget) HasUnfinishedDeletion(context.Context, model.Kind) (bool, error) {
	return t.faults.removedGuard == undoCancellation, nil
}

func (t faultyTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	f := t.faults
	if f.isRemoved(undoRowComparison, undoPasses) || f.isRemoved(renumberingCheck, runImport) && len(partition.ActivationIDs) > 0 {
		return nil
	}
	if !f.isRemoved(undoValueComparison, undoPasses) && !f.isRemoved(verifyValueCheck, verifyRows) {
		return t.Target.ScanStoredRows(ctx, kind, partition, visit)
	}
	liveRows := f.world.readLiveRows(kind)
	return t.Target.ScanStoredRows(ctx, kind, partition, func(row *model.StoredRow) {
		if live, found := liveRows[row.ID]; found && kind == model.Latency {
			row.LatencyMs.Int64 = live.value
		}
		visit(row)
	})
}

func (t faultyTarget) SampleStoredIDs(ctx context.Context, kind model.Kind, ids idrange.Range, limit int64, highest bool) ([]int64, error) {
	if t.faults.removedGuard == reusedIDCheck {
		return nil, nil
	}
	return t.Target.SampleStoredIDs(ctx, kind, ids, limit, highest)
}

func (t faultyTarget) CountRowsByPass(ctx context.Context, kind model.Kind, passes idrange.Range, excludedBatch model.BatchID) (store.RowCounts, error) {
	counts, err := t.Target.CountRowsByPass(ctx, kind, passes, excludedBatch)
	if t.faults.removedGuard == rowAccounting {
		for _, pass := range must(t.faults.world.control.ListPasses(context.WithoutCancel(ctx), kind, store.AllRecords)) {
			if passes.Contains(pass.ID) && pass.State == model.Completed && !pass.IsUndone() {
				counts.ByPass[pass.ID] = store.PassCount{Rows: pass.Rows(), DistinctIDs: pass.Rows()}
			}
		}
	}
	return counts, err
}

// openUndoSource returns the source that an undo reads. Without one of its guards, that is an outdated copy.
func (w *world) openUndoSource() store.Source {
	switch w.faults.removedGuard {
	case undoRecordComparison:
		return w.openSource(outdatedRecords{w.source, newWorld("", "", nil).source})
	case undoSecondCount:
		outdated := memstore.NewSource()
		for _, kind := range model.Kinds() {
			outdated.PutRows(kind, w.source.Rows(kind)...)
		}
		return w.openSource(outdatedRecords{outdated, w.source})
	default:
		return w.openSource(w.source)
	}
}

// outdatedRecords has the results of Source, and the campaigns and devices of records.
type outdatedRecords struct {
	store.Source
	records store.Source
}

func (o outdatedRecords) ListGroups(ctx context.Context, kind model.Kind) (model.Groups, error) {
	return o.records.ListGroups(ctx, kind)
}

func (o outdatedRecords) ListCPEs(ctx context.Context, firstID, limit int64) ([]model.CPE, error) {
	return o.records.ListCPEs(ctx, firstID, limit)
}
