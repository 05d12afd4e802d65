package insert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

const outcomePollInterval = 250 * time.Millisecond

// RecoverPendingBatch commits a batch that an earlier attempt left pending, if it was stored.
// Otherwise the pending marker remains for RetryPendingBatch.
func (n *Inserter) RecoverPendingBatch(ctx context.Context) error {
	if !n.lease.Snapshot().Pending.Exists() {
		return nil
	}
	stats, err := n.awaitOutcome(ctx)
	if err != nil || stats.Rows == 0 {
		return err
	}
	if err := n.checkPendingBatchIsDistinct(ctx); err != nil {
		return err
	}
	n.retry.Log.Info("found the pending batch in ClickHouse", "rows", stats.Rows)
	return n.lease.CommitBatch(ctx, stats, true)
}

// checkPendingBatchIsDistinct refuses a batch with duplicates. They would be committed as rows, and count as lost once they are dropped.
func (n *Inserter) checkPendingBatchIsDistinct(ctx context.Context) error {
	batch := n.lease.Snapshot().NextBatchID()
	ids, err := n.retry.Do(ctx, func(ctx context.Context) ([]int64, error) { return n.target.ListBatchRowIDs(ctx, n.kind, batch) })
	if err != nil {
		return fmt.Errorf("list the ids of the pending batch: %w", err)
	}
	slices.Sort(ids)
	values := errcode.Values{Kind: string(n.kind), Name: n.kind.TargetTable(), Count: int64(len(ids) - len(slices.Compact(ids)))}
	if values.Count == 0 {
		return nil
	}
	return errcode.RowsDuplicated.Errorf(values, "%s in ClickHouse has %d duplicate row(s) in the pending batch", values.Name, values.Count)
}

// RetryPendingBatch inserts retryBatch, which may be empty, for a pending batch that was not stored.
// It reuses the original token, because the original may have been accepted just before its deadline
// and may still become visible and take precedence. It therefore returns the ids actually stored.
func (n *Inserter) RetryPendingBatch(ctx context.Context, retryBatch *model.Batch) ([]int64, error) {
	if retryBatch.Len() > 0 {
		if err := n.InsertAndCommit(ctx, retryBatch); err != nil {
			return nil, err
		}
	} else if err := n.commitEmptyBatch(ctx); err != nil {
		return nil, err
	}
	current := n.lease.Snapshot()
	return n.retry.Do(ctx, func(ctx context.Context) ([]int64, error) {
		return n.target.ListBatchRowIDs(ctx, n.kind, model.BatchID{Pass: current.ID, Number: current.BatchCount})
	})
}

// commitEmptyBatch consumes the batch number. If nothing was stored the cursor is unchanged, so rows that
// reappear, for example after FCC_SOURCE_URL is corrected, are still stored in order.
func (n *Inserter) commitEmptyBatch(ctx context.Context) error {
	stats, err := n.getPendingBatchStats(ctx)
	if err != nil {
		return err
	}
	return n.lease.CommitBatch(ctx, stats, true)
}

// awaitOutcome polls ClickHouse for the pending batch's statistics. It reports zero rows only after
// the deadline, from which point ClickHouse rejects the batch.
func (n *Inserter) awaitOutcome(ctx context.Context) (model.BatchStats, error) {
	defer n.retry.Meter.BeginCall("A pending batch may still be stored, so its deadline must pass first.").End()
	for {
		// Read the server time first: in the opposite order, a batch stored in between would be missed.
		now, err := n.retry.DoWithTimeout(ctx, n.target.GetServerTime)
		if err != nil {
			return model.BatchStats{}, fmt.Errorf("read ClickHouse server time: %w", err)
		}
		stats, err := n.getPendingBatchStats(ctx)
		if err != nil || stats.Rows > 0 || now.After(n.lease.Snapshot().Pending.Deadline) {
			return stats, err
		}
		if err := retry.Sleep(ctx, outcomePollInterval); err != nil {
			return model.BatchStats{}, err
		}
	}
}

// getPendingBatchStats returns the pending batch's statistics after confirming quorum, since a single replica can lose it.
func (n *Inserter) getPendingBatchStats(ctx context.Context) (model.BatchStats, error) {
	batch := n.lease.Snapshot().NextBatchID()
	return n.retry.DoWithTimeout(ctx, func(ctx context.Context) (model.BatchStats, error) {
		stats, err := n.target.GetBatchStats(ctx, n.kind, batch)
		if err == nil && stats.Rows > 0 {
			err = n.target.ConfirmQuorum(ctx, n.kind, batch)
		}
		return stats, err
	})
}
