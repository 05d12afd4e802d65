package bulk

import (
	"context"
	"fmt"
	"math"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// ReadStoredRows returns every stored copy of at most [store.MaxRecords] ids.
func (c Config) ReadStoredRows(ctx context.Context, ids []int64) (map[int64][]model.StoredRow, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	partition := store.Partition{
		First: store.SortKey{AnchorID: math.MinInt64, ActivationID: math.MinInt64}, Last: store.SortKey{AnchorID: math.MaxInt64, ActivationID: math.MaxInt64},
		ActivationRange: idrange.All, IDs: ids,
	}
	rowsByID, err := c.Retry.Do(ctx, func(ctx context.Context) (map[int64][]model.StoredRow, error) {
		rowsByID := map[int64][]model.StoredRow{}
		return rowsByID, c.Target.ScanStoredRows(ctx, c.Kind, partition, func(row *model.StoredRow) { rowsByID[row.ID] = append(rowsByID[row.ID], *row) })
	})
	if err != nil {
		return nil, fmt.Errorf("read %d stored %s rows by id: %w", len(ids), c.Kind, err)
	}
	return rowsByID, nil
}
