package stage

import (
	"cmp"
	"context"
	"errors"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
	"github.com/fccimport/fccimport/pipeline/stage/insert"
)

// One batch is being filled while another is being inserted.
const batchesInFlight = 2

// CopyRows stores the remaining rows of the pass. After ErrBatchTooLarge it rebuilds the pending
// batch with fewer rows, and restarts the stages from the new cursor.
func (p *Pass) CopyRows(ctx context.Context) error {
	if err := p.lease.EnterPhase(ctx, model.Copying); err != nil {
		return err
	}
	p.inserter.SetExpectedRows(p.countRemainingRows())
	for {
		if err := p.runStages(ctx); !errors.Is(err, insert.ErrBatchTooLarge) {
			return err
		}
		if err := p.resolvePending(ctx); err != nil {
			return err
		}
	}
}

func (p *Pass) countRemainingRows() int {
	current := p.lease.Snapshot()
	return int(current.RowEstimate.Int64 - current.Rows())
}

// runStages ranks and converts the rows after the cursor, and concurrently inserts and commits the batches in order.
func (p *Pass) runStages(ctx context.Context) error {
	batcher, err := p.newBatcher(ctx, model.MaxCursor)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	filledBatches := make(chan *model.Batch, batchesInFlight)
	freeBatches := make(chan *model.Batch, batchesInFlight)
	for range batchesInFlight {
		freeBatches <- new(model.Batch)
	}
	var fillErr error
	go func(remainingRows int) {
		defer close(filledBatches)
		for batch := range freeBatches {
			fillErr = batcher.Fill(ctx, batch, min(p.inserter.RowLimit(), remainingRows))
			if fillErr != nil || batch.Len() == 0 {
				return
			}
			remainingRows -= batch.Len()
			filledBatches <- batch
		}
	}(p.countRemainingRows())
	for batch := range filledBatches {
		err = p.insertBatch(ctx, batch)
		if err != nil {
			break
		}
		freeBatches <- batch
	}
	cancel()
	close(freeBatches)
	for range filledBatches { // The batcher goroutine must exit before the spool is closed.
	}
	return cmp.Or(err, fillErr)
}

func (p *Pass) insertBatch(ctx context.Context, batch *model.Batch) error {
	if err := cmp.Or(context.Cause(ctx), p.input.reader.Limiter.WaitUntilResumed(ctx)); err != nil {
		return err
	}
	return p.inserter.InsertAndCommit(ctx, batch)
}

// resolvePending rebuilds and commits the pending batch before any later row is ranked.
// ClickHouse may hold the original or the rebuilt batch, so the stored ids are dropped from the scan.
func (p *Pass) resolvePending(ctx context.Context) error {
	for p.lease.Snapshot().Pending.Exists() {
		batcher, err := p.newBatcher(ctx, p.lease.Snapshot().Pending.End)
		if err != nil {
			return err
		}
		var retryBatch model.Batch
		if err := batcher.Fill(ctx, &retryBatch, min(p.inserter.RowLimit(), int(p.input.Scan.Spool.RowCount()))); err != nil {
			return err
		}
		storedIDs, err := p.inserter.RetryPendingBatch(ctx, &retryBatch)
		if err != nil && !errors.Is(err, insert.ErrBatchTooLarge) {
			return err
		}
		p.input.Scan.ExcludeIDs(storedIDs)
	}
	return nil
}

// newBatcher returns a batcher for the rows in (committed cursor, until]. Iterations continue from those in ClickHouse.
func (p *Pass) newBatcher(ctx context.Context, until model.Cursor) (*convert.Batcher, error) {
	current := p.lease.Snapshot()
	anchors, err := p.input.control.ListAnchors(ctx, current.Kind)
	if err != nil {
		return nil, err
	}
	p.input.Campaigns.SetAnchors(anchors)
	reader := p.input.reader
	mapper := convert.NewMapper(current.Kind, reader.TimeConfig.Zone)
	return convert.NewBatcher(p.input.NewRanker(current.Cursor, until), len(p.input.Scan.Spool.Serials()), mapper, reader.Retry.Meter), nil
}
