package archive

import (
	"context"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

const (
	// A query whose rows exceed maxChunkBytes is split, so that large values cannot exhaust the memory.
	maxChunkBytes = 24 << 20
	// The size is checked after every sizeCheckRows rows, which is more than the reader's smallest chunk.
	sizeCheckRows   = 128
	maxReservedRows = 1 << 16
)

// recordingSource is a source whose rows refer to a batch with the whole records of their query.
type recordingSource struct {
	store.Source
	records store.RecordSource
}

func (s recordingSource) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	var records *model.RecordBatch
	return s.records.ReadResultRecords(ctx, kind, timeConfig, ranges, filter, func(row *model.Row, record table.Record) error {
		if records == nil {
			records = &model.RecordBatch{Batch: table.NewBatch(record.Columns)}
		}
		records.Append(record.Values)
		records.IDs = append(records.IDs, row.ID)
		if len(records.IDs) == sizeCheckRows {
			expectedRows := min(idrange.Width(ranges), maxReservedRows)
			records.Reserve(min(int(expectedRows)/sizeCheckRows, maxChunkBytes/records.Size()))
		}
		if len(records.IDs)%sizeCheckRows == 0 && records.Size() > maxChunkBytes && idrange.Width(ranges) >= sizeCheckRows {
			return fmt.Errorf("%d rows exceed %d bytes: %w", records.Len(), maxChunkBytes, read.ErrChunkTooLarge)
		}
		row.Records = records
		return emit(row)
	})
}

// selectRecords returns the rows of records whose id is in ids.
func selectRecords(records *model.RecordBatch, ids []idrange.Range) *model.RecordBatch {
	selected := &model.RecordBatch{IDs: make([]int64, 0, len(records.IDs))}
	rows := make([]int, 0, len(records.IDs))
	for row, id := range records.IDs {
		if idrange.Contains(ids, id) {
			rows = append(rows, row)
			selected.IDs = append(selected.IDs, id)
		}
	}
	if len(rows) == len(records.IDs) {
		return records
	}
	selected.Batch = records.Select(rows)
	return selected
}

// coalesceIDs sorts ids, and returns their ranges.
func coalesceIDs(ids []int64) []idrange.Range {
	slices.Sort(ids)
	return idrange.Coalesce(ids)
}

// selectChangedRecords returns the rows of each id of which the archive lacks one with the same values and columns.
func selectChangedRecords(ctx context.Context, archive Store, tableName string, records *model.RecordBatch) (*model.RecordBatch, error) {
	archivedRows, err := archive.ReadRecords(ctx, tableName, coalesceIDs(slices.Clone(records.IDs)))
	if err != nil {
		return nil, err
	}
	archivedByID := map[string][]table.Row{}
	for _, row := range archivedRows {
		archivedByID[row.GetText("id")] = append(archivedByID[row.GetText("id")], row)
	}
	var changedIDs []int64
	for _, row := range records.ListRows() {
		isArchived := slices.ContainsFunc(archivedByID[row.GetText("id")], func(archived table.Row) bool {
			isNewColumn := func(column table.Column) bool { return archived.Batch.FindVector(column.Name) == nil }
			return len(row.ListDifferentColumns(archived)) == 0 && !slices.ContainsFunc(records.Columns, isNewColumn)
		})
		if !isArchived {
			changedIDs = append(changedIDs, records.IDs[row.Index])
		}
	}
	return selectRecords(records, coalesceIDs(changedIDs)), nil
}

// intersectArchived returns those of ids that the archive has.
func intersectArchived(ctx context.Context, archive Store, tableName string, ids []idrange.Range) (archivedIDs []idrange.Range, err error) {
	err = archive.ScanIDs(ctx, tableName, ids, func(found []idrange.Range) bool {
		for _, idRange := range found {
			archivedIDs = idrange.Append(archivedIDs, idRange)
		}
		return true
	})
	return archivedIDs, err
}
