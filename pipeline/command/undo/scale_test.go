package undo_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// countingTarget counts the rows in the key range of each scan, which are those that ClickHouse's primary key cannot skip.
type countingTarget struct {
	hookedTarget
	rowsRead *atomic.Int64
}

func (c countingTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	keyRange := store.Partition{First: partition.First, Last: partition.Last, ActivationRange: partition.ActivationRange, ShardCount: 1}
	if err := c.Target.ScanStoredRows(ctx, kind, keyRange, func(*model.StoredRow) { c.rowsRead.Add(1) }); err != nil {
		return err
	}
	return c.Target.ScanStoredRows(ctx, kind, partition, visit)
}

func TestComparisonReadsEachStoredRowOnce(t *testing.T) {
	const campaignCount = 100
	for _, rowCount := range []int64{1000, 8000} {
		withFixture(t, func(f *fixture) {
			for id := range rowCount {
				row := newRow(model.Latency, 1)
				row.ID = id + 1
				row.Campaign = model.NewNullInt64(id % campaignCount)
				f.source.PutRows(model.Latency, row)
			}
			f.importAll()
			f.config.ChunkRows = 100
			command := f.newUndo()
			target := countingTarget{hookedTarget{f.target, f}, new(atomic.Int64)}
			command.Target = target
			_, err := command.Run(f.t.Context(), undo.Request{Kind: model.Latency, FromPass: 2, DryRun: true})
			require.NoError(t, err)
			assert.Equal(t, rowCount, target.rowsRead.Load())
		})
	}
}
