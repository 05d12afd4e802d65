package memstore

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// CountRowsByPass implements [store.Target].
func (t *Target) CountRowsByPass(ctx context.Context, kind model.Kind, passes idrange.Range, excludedBatch model.BatchID) (store.RowCounts, error) {
	idsByPass := map[int64][]int64{}
	var allIDs []int64
	err := t.scanRows(ctx, kind, func(row *StoredRow) {
		if passes.Contains(row.Batch.Pass) && (excludedBatch.Number == 0 || row.Batch != excludedBatch) {
			idsByPass[row.Batch.Pass] = append(idsByPass[row.Batch.Pass], row.ID)
			allIDs = append(allIDs, row.ID)
		}
	})
	counts := store.RowCounts{PassCount: countIDs(allIDs), ByPass: map[int64]store.PassCount{}}
	for passID, ids := range idsByPass {
		counts.ByPass[passID] = countIDs(ids)
	}
	return counts, err
}

func countIDs(ids []int64) store.PassCount {
	slices.Sort(ids)
	return store.PassCount{Rows: int64(len(ids)), DistinctIDs: int64(len(slices.Compact(ids)))}
}
