package memstore

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// EditRows replaces a table with the result of edit, to simulate damage in ClickHouse.
func (t *Target) EditRows(kind model.Kind, edit func([]StoredRow) []StoredRow) {
	t.withLock(func() { t.rows[kind] = edit(t.rows[kind]) })
}

// ToModel returns the row as a query reads it.
func (r *StoredRow) ToModel() model.StoredRow {
	row := model.StoredRow{
		StoredValues: compare.NewStoredValues(&r.Row, &r.DerivedFields),
		AnchorID:     r.Activation.AnchorID, ActivationID: r.Activation.ID, DomainID: r.Activation.DomainID,
		PassID: r.Batch.Pass, Iteration: r.Iteration, Backfilled: r.Backfilled,
	}
	return row
}

func compareSortKeys(a, b store.SortKey) int {
	return cmp.Or(cmp.Compare(a.AnchorID, b.AnchorID), cmp.Compare(a.ActivationID, b.ActivationID))
}

func (r *StoredRow) getSortKey() store.SortKey {
	return store.SortKey{AnchorID: r.Activation.AnchorID, ActivationID: r.Activation.ID}
}

// ListActivationSizes implements [store.StoredRowReader].
func (t *Target) ListActivationSizes(ctx context.Context, kind model.Kind, scope *store.StoredRowScope, sampleInterval int64) ([]store.ActivationSize, error) {
	sizesByKey := map[store.SortKey]store.ActivationSize{}
	selectedKeys := map[store.SortKey]bool{}
	err := t.scanRows(ctx, kind, func(row *StoredRow) {
		key := row.getSortKey()
		size := sizesByKey[key]
		size.SortKey = key
		size.Rows++
		if row.ID%sampleInterval == 0 {
			size.SampleIDs = append(size.SampleIDs, row.ID)
		}
		sizesByKey[key] = size
		if scope.Contains(new(row.ToModel())) {
			selectedKeys[key] = true
		}
	})
	var sizes []store.ActivationSize
	for _, key := range slices.SortedFunc(maps.Keys(selectedKeys), compareSortKeys) {
		sizes = append(sizes, sizesByKey[key])
	}
	return sizes, err
}

// ScanStoredRows implements [store.StoredRowReader]. Like a query, it works on a snapshot.
func (t *Target) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	if err := checkLength(max(len(partition.ActivationIDs), len(partition.IDs))); err != nil {
		return err
	}
	isListed := func(ids []int64, id int64) bool { return len(ids) == 0 || slices.Contains(ids, id) }
	var rows []model.StoredRow
	err := t.scanRows(ctx, kind, func(row *StoredRow) {
		key := row.getSortKey()
		shard := int64(crc32.ChecksumIEEE([]byte(row.Serial))) % max(partition.ShardCount, 1)
		if compareSortKeys(partition.First, key) <= 0 && compareSortKeys(key, partition.Last) <= 0 && partition.ActivationRange.Contains(key.ActivationID) &&
			isListed(partition.ActivationIDs, key.ActivationID) && isListed(partition.IDs, row.ID) && shard == partition.ShardIndex {
			rows = append(rows, row.ToModel())
		}
	})
	for i := range rows {
		visit(&rows[i])
		rows[i] = model.StoredRow{} // Exposes a caller that retains the pointer.
	}
	return err
}
