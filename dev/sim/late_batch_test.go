package sim

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// delayedTarget accepts the first batch without making it visible, and returns a transient error.
type delayedTarget struct {
	*memstore.Target
	hiddenBlock *memstore.Block
	// If set, the hidden batch is stored just before the next insert.
	storeBeforeNextInsert bool
}

func (t *delayedTarget) InsertBatch(ctx context.Context, batch *model.Batch) error {
	if t.hiddenBlock == nil {
		t.hiddenBlock = new(memstore.NewBlock(batch))
		return retry.MarkTransient(errors.New("no reply"))
	}
	if t.storeBeforeNextInsert {
		t.StoreBlock(*t.hiddenBlock)
	}
	return t.Target.InsertBatch(ctx, batch)
}

// slowScanSource stores the hidden batch, and then sleeps until its token has expired.
type slowScanSource struct {
	*memstore.Source
	target *delayedTarget
}

func (s slowScanSource) ListGroups(ctx context.Context, kind model.Kind) (model.Groups, error) {
	if s.target.hiddenBlock != nil {
		s.target.StoreBlock(*s.target.hiddenBlock)
		time.Sleep(2 * s.target.TokenLifetime)
	}
	return s.Source.ListGroups(ctx, kind)
}

func TestBatchVisibleDuringLongScanIsNotResent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := memstore.NewSource()
		target := &delayedTarget{Target: memstore.NewTarget()}
		source.PutRows(model.Latency, newLatencyRow(1, 0))
		target.TokenLifetime = time.Minute
		service := newService(t, pipeline.Config{Source: slowScanSource{source, target}, Target: target})
		require.NotNil(t, runLatencyPass(t, service).PendingResultID)

		resumed := runLatencyPass(t, service)
		assert.Equal(t, model.Completed, resumed.State)
		assert.EqualValues(t, 1, resumed.RowsSkipped)
		assert.Len(t, target.Rows(model.Latency), 1)
	})
}

func TestStoredOriginalBatchRemovesItsIDsFromSpool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := memstore.NewSource()
		target := &delayedTarget{Target: memstore.NewTarget(), storeBeforeNextInsert: true}
		source.PutRows(model.Latency, newLatencyRow(1, 10), newLatencyRow(3, 30), newLatencyRow(4, 40), newLatencyRow(5, 50))
		service := newService(t, pipeline.Config{Source: source, Target: target, BatchRows: 2})
		require.NotNil(t, runLatencyPass(t, service).PendingResultID)

		// The retry batch has id 2 instead of id 1, which now sorts into a later batch.
		source.PutRows(model.Latency, newLatencyRow(1, 45), newLatencyRow(2, 20))
		resumed := runLatencyPass(t, service)
		assert.Equal(t, model.Completed, resumed.State)
		assert.Equal(t, map[int64]uint32{1: 1, 3: 2, 4: 3, 5: 4}, getIterations(t, target.Target))
		assert.Equal(t, new(int64(1)), resumed.BacklogRows, "id 2")
	})
}

func TestUnreadableRowLeavesNoBatchPending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := memstore.NewSource()
		target := &delayedTarget{Target: memstore.NewTarget()}
		source.PutRows(model.Latency, newLatencyRow(1, 10), newLatencyRow(2, 20))
		service := newService(t, pipeline.Config{Source: source, Target: target, BatchRows: 1})
		require.NotNil(t, runLatencyPass(t, service).PendingResultID)

		source.PutRows(model.Latency, model.Row{ID: 2})
		failed := runLatencyPass(t, service)
		assert.Equal(t, model.Failed, failed.State)
		assert.Nil(t, failed.PendingResultID, "an exception could not be added otherwise")
		assert.Equal(t, map[int64]uint32{1: 1}, getIterations(t, target.Target))
	})
}

// rejectingTarget rejects the first insert of the batch with the given number.
type rejectingTarget struct {
	*memstore.Target
	number uint32
}

func (t *rejectingTarget) InsertBatch(ctx context.Context, batch *model.Batch) error {
	if batch.Number == t.number {
		t.number = 0
		return errNetwork
	}
	return t.Target.InsertBatch(ctx, batch)
}

func TestResumeOnWrongSourcePreservesIterations(t *testing.T) {
	for cause, corruptRow := range map[errcode.Code]func(*model.Row){
		errcode.SourceChanged:  func(row *model.Row) { row.Serial = "other" },
		errcode.RowsUnreadable: func(row *model.Row) { row.InvalidColumn = "latency" },
	} {
		t.Run(string(cause), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				rows := newLatencyRows(30)
				source := memstore.NewSource()
				target := &rejectingTarget{memstore.NewTarget(), 2}
				source.PutRows(model.Latency, rows...)
				service := newService(t, pipeline.Config{Source: source, Target: target, BatchRows: 10})
				require.NotNil(t, runLatencyPass(t, service).PendingResultID)

				for _, row := range rows {
					corruptRow(&row)
					source.PutRows(model.Latency, row)
				}
				failed := runLatencyPass(t, service)
				require.ErrorIs(t, failed.Err(), cause)
				require.Nil(t, failed.PendingResultID)

				source.PutRows(model.Latency, rows...)
				assert.Equal(t, new(int64(0)), runLatencyPass(t, service).BacklogRows)
				requireInOrder(t, target.Target, len(rows))
			})
		})
	}
}
