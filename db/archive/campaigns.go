package archive

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

// These functions repeat the joins of sql/*/source/campaigns.sql on the archived rows.

var allIDs = []idrange.Range{idrange.All}

func getInteger(row table.Row, column string) sql.NullInt64 {
	number, isValid := resultrows.ParseInteger(row.Get(column))
	return sql.NullInt64{Int64: number.Int64, Valid: number.Valid && isValid}
}

func getID(row table.Row) int64 { return getInteger(row, idColumn).Int64 }

func getText(row table.Row, column string) sql.NullString {
	text, _ := resultrows.ParseText(row.Get(column)) // The column had a text type when it was archived.
	return text
}

// joinRecords calls visit for each row of childTable and each row of parentTable that its column refers to.
func (a *Archive) joinRecords(ctx context.Context, childTable, column, parentTable string, visit func(child, parent table.Row)) error {
	parents, err := a.ReadRecords(ctx, parentTable, allIDs)
	if err != nil {
		return err
	}
	parentsByID := map[sql.NullInt64][]table.Row{}
	for _, parent := range parents {
		id := getInteger(parent, idColumn)
		parentsByID[id] = append(parentsByID[id], parent)
	}
	children, err := a.ReadRecords(ctx, childTable, allIDs)
	for _, child := range children {
		for _, parent := range parentsByID[getInteger(child, column)] {
			visit(child, parent)
		}
	}
	return err
}

func (a *Archive) listGroups(ctx context.Context, kind model.Kind) (groups model.Groups, err error) {
	rows, err := a.ReadRecords(ctx, "update_group", allIDs)
	if err != nil {
		return groups, err
	}
	for _, row := range rows {
		groups.Groups = append(groups.Groups, model.Group{ID: getID(row), Name: getText(row, "name"), LocationID: getInteger(row, "location_id")})
	}
	rows, err = a.ReadRecords(ctx, "ug_reactivate", allIDs)
	if err != nil {
		return groups, err
	}
	for _, row := range rows {
		groups.Schedules = append(groups.Schedules, model.GroupSchedule{GroupID: getInteger(row, "ug_id").Int64, Expression: getText(row, "expression")})
	}
	groups.Durations, err = a.listDurations(ctx, kind)
	return groups, err
}

func (a *Archive) listDurations(ctx context.Context, kind model.Kind) (durations []model.GroupDuration, err error) {
	type taskDuration struct {
		taskID int64
		model.GroupDuration
	}
	var joinedRows []taskDuration
	err = a.joinRecords(ctx, "ug_fcc", "ug_task_id", "ug_task", func(test, task table.Row) {
		if getInteger(task, "task_type").Int64 == kind.TaskType() {
			joinedRows = append(joinedRows, taskDuration{getID(task), model.GroupDuration{GroupID: getInteger(task, "ug_id").Int64, Seconds: getInteger(test, "duration")}})
		}
	})
	slices.SortStableFunc(joinedRows, func(a, b taskDuration) int { return cmp.Compare(a.taskID, b.taskID) })
	for _, row := range joinedRows {
		durations = append(durations, row.GroupDuration)
	}
	return durations, err
}

// listCPEs returns every archived device, in id order.
func (a *Archive) listCPEs(ctx context.Context) (cpes []model.CPE, err error) {
	rows, err := a.ReadRecords(ctx, "cpe", allIDs)
	for _, row := range rows {
		cpes = append(cpes, model.CPE{ID: getID(row), Serial: getText(row, "serial").String, ProductClass: getInteger(row, "product_class_id")})
	}
	return cpes, err
}

func (a *Archive) listDeviceModels(ctx context.Context) (models []model.DeviceModel, err error) {
	err = a.joinRecords(ctx, "product_class", "group_id", "product_class_group", func(class, group table.Row) {
		models = append(models, model.DeviceModel{ProductClass: getID(class), Manufacturer: getText(group, "manufacturer_name"), Name: getText(group, "product_class")})
	})
	return models, err
}
