package archive

import (
	"context"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/table"
)

// keySet holds the values of a referring column as text.
type keySet map[string]bool

// getKey returns a column's value as text. An integer has one form, even in a DECIMAL column.
func getKey(row table.Row, column string) string {
	text := row.GetText(column)
	if row.Batch.FindVector(column).Class.IsNumeric() && strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// archiveReferences adds the new or changed campaign and device rows that the added results refer to.
func (u *update) archiveReferences(ctx context.Context, reader *read.Reader) error {
	groupIDs := keySet{}
	for groupID := range u.groupIDs {
		groupIDs[strconv.FormatInt(groupID, 10)] = true
	}
	// The device table can be large, so it is scanned only for serials that are not archived.
	serials := keySet(maps.Clone(u.serials))
	if len(serials) > 0 {
		devices, err := u.Archive.ReadRecords(ctx, "cpe", []idrange.Range{idrange.All})
		if err != nil {
			return err
		}
		for _, device := range devices {
			delete(serials, device.GetText("serial"))
		}
	}
	taskIDs := keySet{}
	classIDs := keySet{}
	classGroupIDs := keySet{}
	for _, step := range []referenceStep{
		{"update_group", "id", groupIDs, "", nil},
		{"ug_reactivate", "ug_id", groupIDs, "", nil},
		{"ug_task", "ug_id", groupIDs, "id", taskIDs},
		{"ug_fcc", "ug_task_id", taskIDs, "", nil},
		{"cpe", "serial", serials, "product_class_id", classIDs},
		{"product_class", "id", classIDs, "group_id", classGroupIDs},
		{"product_class_group", "id", classGroupIDs, "", nil},
	} {
		if err := u.archiveTable(ctx, reader, step); err != nil {
			return fmt.Errorf("archive %s: %w", step.tableName, err)
		}
	}
	return nil
}

// referenceStep selects the rows whose column is in keys, and adds their nextColumn to nextKeys.
type referenceStep struct {
	tableName, column string
	keys              keySet
	nextColumn        string
	nextKeys          keySet
}

func (u *update) archiveTable(ctx context.Context, reader *read.Reader, step referenceStep) error {
	const maxPageRows = 10_000 // These tables may have many columns.
	firstID := int64(math.MinInt64)
	for hasMore := len(step.keys) > 0; hasMore; {
		page, err := reader.RunQuery(ctx, func(ctx context.Context, limit int64) (*model.RecordBatch, int64, error) {
			limit = min(max(limit, sizeCheckRows), maxPageRows)
			page, err := u.readPage(ctx, step.tableName, firstID, limit)
			hasMore = int64(len(page.IDs)) == limit
			return page, int64(len(page.IDs)), err
		})
		if err != nil || len(page.IDs) == 0 {
			return err
		}
		pageIDs := idrange.All
		if hasMore {
			// The last id may have further rows, so the next page begins with it.
			firstID = page.IDs[len(page.IDs)-1]
			pageIDs = idrange.Below(firstID)
			if firstID == page.IDs[0] {
				return fmt.Errorf("%d or more rows have the id %d; give each its own id in the view", len(page.IDs), firstID)
			}
		}
		changed, err := selectChangedRecords(ctx, u.Archive, step.tableName, selectRecords(page, idrange.Clip(step.selectIDs(page), pageIDs)))
		if err != nil {
			return err
		}
		if err := u.writer.AddRecords(step.tableName, changed.Batch); err != nil {
			return err
		}
	}
	return nil
}

// selectIDs returns the ids of the page's referenced rows, and records what those refer to.
func (s referenceStep) selectIDs(page *model.RecordBatch) []idrange.Range {
	var ids []int64
	for _, row := range page.ListRows() {
		if row.Get(s.column) == nil || !s.keys[getKey(row, s.column)] {
			continue
		}
		ids = append(ids, page.IDs[row.Index])
		if s.nextKeys != nil {
			s.nextKeys[getKey(row, s.nextColumn)] = true
		}
	}
	return coalesceIDs(ids)
}

func (u *update) readPage(ctx context.Context, tableName string, firstID, limit int64) (*model.RecordBatch, error) {
	page := &model.RecordBatch{}
	err := u.Records.ReadRecords(ctx, tableName, firstID, limit, func(record table.Record) {
		if page.Batch == nil {
			page.Batch = table.NewBatch(record.Columns)
		}
		page.Append(record.Values)
	})
	if err != nil {
		return page, err
	}
	for _, row := range page.ListRows() {
		id, err := strconv.ParseInt(getKey(row, "id"), 10, 64)
		if err != nil {
			return page, fmt.Errorf("the id %.40q is not a signed 64-bit integer", row.GetText("id"))
		}
		page.IDs = append(page.IDs, id)
	}
	return page, nil
}
