package sim

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// faultyTarget injects faults into one process's ClickHouse calls.
type faultyTarget struct {
	*process
	store.Target
}

func (t faultyTarget) InsertBatch(ctx context.Context, batch *model.Batch) error {
	c := call{"Target.InsertBatch", batch.Kind, int64(batch.Number), insertFaults}
	return t.invoke(ctx, c, func(_ context.Context, special fault, delay time.Duration) error {
		block := memstore.NewBlock(batch)
		if special != delayedInsert {
			return t.receiveInsert(block, special, delay)
		}
		t.runAfter(delay, func() { t.tracef("process %d's insert arrived late: %v", t.number, t.receiveInsert(block, "", 0)) })
		return errNetwork
	})
}

// receiveInsert simulates the server side of an insert.
func (w *simulation) receiveInsert(block memstore.Block, special fault, delay time.Duration) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if err := block.CheckDeadline(); err != nil {
		w.events["inserts refused by their deadline"]++
		return err
	}
	switch {
	case special == orphanedToken:
		w.serverCrashCount++
		w.orphanedTokens[block.Token] = true
		return errNetwork
	case special == oneReplica:
		w.storeOnOneReplica(block, delay)
		return errNoQuorum
	case special == slowLink:
		return errQueryTimeout
	case special == slowInsert && w.legacy.pinOneRow(block):
		crashCount := w.serverCrashCount
		w.runAfter(delay%maxVisibilityDelay, func() {
			w.withLock(func() {
				if w.serverCrashCount == crashCount {
					w.storeBlock(block)
				}
			})
		})
		return errNetwork
	}
	w.storeBlock(block)
	return nil
}

// storeOnOneReplica makes block visible immediately. After a delay it is replicated, or lost with its replica.
func (w *simulation) storeOnOneReplica(block memstore.Block, delay time.Duration) {
	batch := block.Rows[0].Batch
	if !w.storeBlock(block) {
		return
	}
	w.onOneReplica[batch] = true
	w.runAfter(delay%maxVisibilityDelay, func() {
		w.withLock(func() {
			delete(w.onOneReplica, batch)
			if delay%2 == 0 {
				w.events["batches lost with their only replica"]++
				w.target.DeleteRows(block.Kind, func(row memstore.StoredRow) bool { return row.Batch == batch })
				w.serverCrashCount++
			}
		})
	})
}

func (w *simulation) storeBlock(block memstore.Block) bool {
	stored := !w.orphanedTokens[block.Token] && w.target.StoreBlock(block)
	if !stored {
		w.events["inserts dropped for their token"]++
	}
	if w.trace != nil {
		w.tracef("  stored %t: batch %v, %d rows", stored, block.Rows[0].Batch, len(block.Rows))
	}
	return stored
}

func (t faultyTarget) CheckReady(ctx context.Context) error {
	return t.callForError(ctx, call{method: "Target.CheckReady"}, t.target.CheckReady)
}

func (t faultyTarget) CheckTable(ctx context.Context, kind model.Kind) error {
	return t.callForError(ctx, call{method: "Target.CheckTable", kind: kind}, func(ctx context.Context) error { return t.target.CheckTable(ctx, kind) })
}

func (t faultyTarget) GetServerTime(ctx context.Context) (time.Time, error) {
	return callForResult(ctx, t.process, call{method: "Target.GetServerTime"}, t.target.GetServerTime)
}

// queryTarget wraps callForResult for a method that takes a kind and one argument.
func queryTarget[A, T any](ctx context.Context, t faultyTarget, method string, kind model.Kind, argument A, queryFunc func(context.Context, model.Kind, A) (T, error)) (T, error) {
	return callForResult(ctx, t.process, call{method: method, kind: kind}, func(ctx context.Context) (T, error) { return queryFunc(ctx, kind, argument) })
}

func (t faultyTarget) GetBatchStats(ctx context.Context, kind model.Kind, batch model.BatchID) (model.BatchStats, error) {
	return queryTarget(ctx, t, "Target.GetBatchStats", kind, batch, t.target.GetBatchStats)
}

func (t faultyTarget) CountRowsByPass(ctx context.Context, kind model.Kind, passes idrange.Range, excludedBatch model.BatchID) (store.RowCounts, error) {
	return callForResult(ctx, t.process, call{method: "Target.CountRowsByPass", kind: kind}, func(ctx context.Context) (store.RowCounts, error) {
		return t.target.CountRowsByPass(ctx, kind, passes, excludedBatch)
	})
}

func (t faultyTarget) ConfirmQuorum(ctx context.Context, kind model.Kind, batch model.BatchID) error {
	return t.callForError(ctx, call{method: "Target.ConfirmQuorum", kind: kind}, func(ctx context.Context) (err error) {
		t.withLock(func() {
			stats, _ := t.target.GetBatchStats(context.Background(), kind, batch)
			if t.onOneReplica[batch] || stats.Rows == 0 {
				err = errNoQuorum
			}
		})
		return err
	})
}

func (t faultyTarget) ListBatchRowIDs(ctx context.Context, kind model.Kind, batch model.BatchID) ([]int64, error) {
	return queryTarget(ctx, t, "Target.ListBatchRowIDs", kind, batch, t.target.ListBatchRowIDs)
}

func (t faultyTarget) ListStoredSpans(ctx context.Context, kind model.Kind, ids idrange.Range, step uint64) ([]idrange.Span, error) {
	return callForResult(ctx, t.process, call{method: "Target.ListStoredSpans", kind: kind}, func(ctx context.Context) ([]idrange.Span, error) {
		// A larger step produces spans with gaps even in a small table.
		return t.target.ListStoredSpans(ctx, kind, ids, step*pickBySeed(t.seed, uint64(1), 16, 512))
	})
}

func (t faultyTarget) ListStoredRanges(ctx context.Context, kind model.Kind, ids idrange.Range) ([]idrange.Range, error) {
	return queryTarget(ctx, t, "Target.ListStoredRanges", kind, ids, t.target.ListStoredRanges)
}

func (t faultyTarget) SampleStoredIDs(ctx context.Context, kind model.Kind, ids idrange.Range, limit int64, highest bool) ([]int64, error) {
	return callForResult(ctx, t.process, call{method: "Target.SampleStoredIDs", kind: kind}, func(ctx context.Context) ([]int64, error) {
		return t.target.SampleStoredIDs(ctx, kind, ids, limit, highest)
	})
}

func (t faultyTarget) ListEarlierSerials(ctx context.Context, kind model.Kind, pass int64, anchors []int64) ([]model.CampaignSerial, error) {
	return callForResult(ctx, t.process, call{method: "Target.ListEarlierSerials", kind: kind}, func(ctx context.Context) ([]model.CampaignSerial, error) {
		return t.target.ListEarlierSerials(ctx, kind, pass, anchors)
	})
}

func (t faultyTarget) ListMaxIterations(ctx context.Context, kind model.Kind, runs []int64) ([]model.MaxIteration, error) {
	return queryTarget(ctx, t, "Target.ListMaxIterations", kind, runs, t.target.ListMaxIterations)
}

func (t faultyTarget) ListActivationSummaries(ctx context.Context, kind model.Kind, runs []int64) ([]model.ActivationSummary, error) {
	return queryTarget(ctx, t, "Target.ListActivationSummaries", kind, runs, t.target.ListActivationSummaries)
}

func (t faultyTarget) ListPassActivationIDs(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return queryTarget(ctx, t, "Target.ListPassActivationIDs", kind, pass, t.target.ListPassActivationIDs)
}

func (t faultyTarget) ListPassSerials(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return queryTarget(ctx, t, "Target.ListPassSerials", kind, pass, t.target.ListPassSerials)
}

func (t faultyTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	return t.callForError(ctx, call{method: "Target.ScanStoredRows", kind: kind}, func(ctx context.Context) error {
		return t.target.ScanStoredRows(ctx, kind, partition, visit)
	})
}
