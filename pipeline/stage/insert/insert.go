// Package insert is the insert and commit stages, which store each batch exactly once. A batch is
// marked pending in the control database, sent to ClickHouse as one block with a deduplication token
// and a deadline, and committed. If the outcome is unknown, ClickHouse is queried for the batch.
package insert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// ErrBatchTooLarge means that a batch was not stored, possibly because of its size. It is still
// pending, and must be rebuilt with at most [Sizer.RowLimit] rows.
var ErrBatchTooLarge = errors.New("batch was not stored and exceeds the reduced row limit")

// Inserter inserts one holder's batches sequentially.
type Inserter struct {
	*Sizer
	lease        *state.Lease
	kind         model.Kind
	target       store.BatchStore
	control      Control
	retry        *retry.Policy
	backoff      *retry.Backoff
	anchorIDs    map[int64]int64 // ids of the anchors that this holder created, by group id
	insertFailed bool            // an insert of the current batch has failed
	// mayReuseToken is set until a resumed pass commits. If the control database was restored from a
	// backup, ClickHouse has seen that batch's token, and acknowledges it without storing anything.
	mayReuseToken bool
}

// New returns an inserter whose batches have at most maxRows rows. The caller must close it.
// control must retry transient errors, and target must not.
func New(lease *state.Lease, target store.BatchStore, control Control, policy *retry.Policy, maxRows int) *Inserter {
	return &Inserter{
		Sizer: newSizer(maxRows, lease.SendTimeout()), lease: lease, kind: lease.Holder().Kind, target: target, control: control,
		retry: policy, backoff: policy.NewBackoff(), anchorIDs: map[int64]int64{}, mayReuseToken: lease.Snapshot().Attempts > 1,
	}
}

// Close resets the inserter's backoff.
func (n *Inserter) Close() { n.backoff.Reset() }

// insertResult is a batch that is known to be in ClickHouse.
type insertResult struct {
	model.BatchStats
	recovered bool // found in ClickHouse after an insert with an unknown outcome
}

// InsertAndCommit inserts batch, which may be the retry of a pending batch, and commits whichever
// was stored. After a failed insert it detaches batch.Columns, since the driver may still read them.
func (n *Inserter) InsertAndCommit(ctx context.Context, batch *model.Batch) error {
	result, err := n.insertBatch(ctx, batch)
	if n.insertFailed {
		batch.Columns = model.Columns{}
		n.insertFailed = false
	}
	if err != nil {
		return err
	}
	n.backoff.Reset()
	n.mayReuseToken = false
	return n.lease.CommitBatch(ctx, result.BatchStats, result.recovered)
}

func (n *Inserter) insertBatch(ctx context.Context, batch *model.Batch) (insertResult, error) {
	defer n.retry.Meter.StartTimer("insert")()
	for {
		now, err := n.retry.DoWithTimeout(ctx, n.target.GetServerTime)
		if err != nil {
			return insertResult{}, fmt.Errorf("read ClickHouse server time: %w", err)
		}
		firstAttempt := !n.lease.Snapshot().Pending.Exists()
		if !firstAttempt {
			if stats, err := n.getPendingBatchStats(ctx); err != nil || stats.Rows > 0 {
				// An earlier attempt was stored after all, and its deduplication token may have expired.
				return insertResult{stats, true}, err
			}
		}
		sendErr, err := n.sendBatch(ctx, batch, now)
		if err != nil || sendErr == nil && firstAttempt && !n.mayReuseToken {
			return insertResult{BatchStats: batch.Stats}, err
		}
		if stats, err := n.resolveUnknownOutcome(ctx, batch, sendErr); err != nil || stats.Rows > 0 {
			return insertResult{stats, sendErr != nil}, err
		}
	}
}

// resolveUnknownOutcome determines what an insert attempt stored. After the first attempt even success is
// ambiguous, since the server may have deduplicated the batch by its token.
func (n *Inserter) resolveUnknownOutcome(ctx context.Context, batch *model.Batch, sendErr error) (model.BatchStats, error) {
	if sendErr != nil {
		n.insertFailed = true
		if err := n.backoff.Wait(ctx, sendErr); err != nil {
			return model.BatchStats{}, err
		}
	}
	stats, err := n.awaitOutcome(ctx)
	switch {
	case err != nil || stats.Rows > 0:
		return stats, err
	case sendErr == nil:
		// A server that crashes between recording a token and storing its rows discards every retry
		// with that token. The next batch number yields a new token.
		n.lease.SkipBatchNumber()
		return stats, n.backoff.Wait(ctx, retry.MarkTransient(errors.New("ClickHouse acknowledged a batch and did not store it")))
	}
	timedOut := errors.Is(sendErr, store.ErrQueryTimeout) || errors.Is(sendErr, retry.ErrCallTimeout)
	limitReduced := n.recordFailure(batch.Len(), timedOut)
	if limitReduced {
		return stats, ErrBatchTooLarge
	}
	return stats, nil
}

// sendBatch marks batch pending and sends it. After ctx is canceled, it continues until the deadline.
func (n *Inserter) sendBatch(ctx context.Context, batch *model.Batch, now time.Time) (sendErr, err error) {
	sendWindow := n.lease.SendTimeout()
	ctx, cancel := retry.WithGracePeriod(ctx, sendWindow)
	defer cancel()
	startedAt := time.Now()
	for _, w := range batch.Windows {
		n.lease.AddWarnings(w.Campaign.Warnings...)
		w.Campaign.Warnings = nil
	}
	if err := n.lease.MarkPending(ctx, batch, now); err != nil {
		return nil, err
	}
	if err := n.ensureActivations(ctx, batch.Windows); err != nil {
		return nil, err
	}
	defer n.retry.Meter.BeginCall("ClickHouse has not acknowledged a batch yet.").End()
	_, sendErr = retry.CallWithTimeout(ctx, sendWindow+time.Second, retry.WithEmptyResult(func(ctx context.Context) error { return n.target.InsertBatch(ctx, batch) }))
	if sendErr == nil {
		n.recordSuccess(batch.Len(), time.Since(startedAt))
	}
	return sendErr, nil
}
