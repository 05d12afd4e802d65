package sqlsource

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// record is a row of a campaign or device table, whose first column is its id. err is the error
// for the first invalid value.
type record struct {
	table  string
	values []driver.Value
	err    error
}

func (r *record) decodeID() int64 {
	id := r.decodeInteger(0, "id")
	if !id.Valid && r.err == nil {
		r.err = resultrows.NewInvalidIntegerError(r.table, nil, "id", nil)
	}
	return id.Int64
}

func (r *record) decodeInteger(index int, column string) sql.NullInt64 {
	n, ok := resultrows.ParseInteger(r.values[index])
	if !ok && r.err == nil {
		r.err = resultrows.NewInvalidIntegerError(r.table, r.values[0], column, r.values[index])
	}
	return n
}

func (r *record) decodeText(index int, column string) sql.NullString {
	text, ok := resultrows.ParseText(r.values[index])
	if !ok && r.err == nil {
		r.err = errcode.SourceColumnType.Errorf(errcode.Values{Name: r.table + "." + column}, "the column %s.%s is no longer text", r.table, column)
	}
	return text
}

// listRecords decodes the rows of call. It returns nil if table is absent.
func (s *Source) listRecords[T any](ctx context.Context, table string, call Call, decodeRecord func(*record) T) (records []T, err error) {
	if !s.views.ReadsTable(table) {
		return nil, ctx.Err()
	}
	err = s.forEachRow(ctx, s.buildQuery(call), func(values []driver.Value) error {
		r := record{table: table, values: values}
		records = append(records, decodeRecord(&r))
		return r.err
	})
	return records, err
}

// ListGroups implements store.Source.
func (s *Source) ListGroups(ctx context.Context, kind model.Kind) (groups model.Groups, err error) {
	groups.Groups, err = s.listRecords(ctx, "update_group", Call{Name: "ListGroups"}, func(r *record) model.Group {
		return model.Group{ID: r.decodeID(), Name: r.decodeText(1, "name"), LocationID: r.decodeInteger(2, "location_id")}
	})
	if err != nil {
		return groups, err
	}
	groups.HasNoTaskTables = !s.views.ReadsTable("ug_fcc")
	groups.Durations, err = s.listRecords(ctx, "ug_fcc", Call{Name: "ListGroupDurations", Args: []Arg{{"task_type", kind.TaskType()}}}, func(r *record) model.GroupDuration {
		return model.GroupDuration{GroupID: r.decodeInteger(1, "ug_id of its ug_task").Int64, Seconds: r.decodeInteger(2, "duration")}
	})
	if err != nil {
		return groups, err
	}
	groups.Schedules, err = s.listRecords(ctx, "ug_reactivate", Call{Name: "ListGroupSchedules"}, func(r *record) model.GroupSchedule {
		return model.GroupSchedule{GroupID: r.decodeInteger(1, "ug_id").Int64, Expression: r.decodeText(2, "expression")}
	})
	return groups, err
}

// ListCPEs implements store.Source.
func (s *Source) ListCPEs(ctx context.Context, firstID, limit int64) ([]model.CPE, error) {
	return s.listRecords(ctx, "cpe", Call{Name: "ListCPEs", Args: []Arg{{"first_id", firstID}, {"row_limit", limit}}}, func(r *record) model.CPE {
		return model.CPE{ID: r.decodeID(), Serial: r.decodeText(1, "serial").String, ProductClass: r.decodeInteger(2, "product_class_id")}
	})
}

// ListDeviceModels implements store.Source.
func (s *Source) ListDeviceModels(ctx context.Context) ([]model.DeviceModel, error) {
	return s.listRecords(ctx, "product_class", Call{Name: "ListDeviceModels"}, func(r *record) model.DeviceModel {
		return model.DeviceModel{ProductClass: r.decodeID(), Manufacturer: r.decodeText(1, "manufacturer_name"), Name: r.decodeText(2, "product_class")}
	})
}
