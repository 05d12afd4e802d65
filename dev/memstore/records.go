package memstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

var _ store.RecordSource = (*Source)(nil)

// parseColumns parses column names. The suffix :t means text, :d a date, and none an integer.
func parseColumns(list string) (columns []table.Column) {
	for field := range strings.FieldsSeq(list) {
		name, suffix, _ := strings.Cut(field, ":")
		columns = append(columns, table.Column{Name: name, Class: map[string]table.Class{"": table.Integer, "t": table.Text, "d": table.Date}[suffix]})
	}
	return columns
}

// toValue returns the driver value of a nullable integer or string.
func toValue(nullable driver.Valuer) driver.Value {
	value, _ := nullable.Value() // The types of database/sql return no error.
	return value
}

// nullIfZero returns value, or null for its zero value.
func nullIfZero[T comparable](value T) driver.Value {
	if pointer := model.Optional(value); pointer != nil {
		return value
	}
	return nil
}

func formatLocalTime(localTime model.LocalTime) driver.Value {
	if localTime == 0 {
		return nil
	}
	return localTime.String()
}

var resultColumns = map[model.Kind][]table.Column{
	model.Speed:   parseColumns("id ug_id serial:t start_date:d target:t status type end_date:d speed bytes tier:t"),
	model.Latency: parseColumns("id ug_id serial:t start_date:d target:t status latency packets_sent packets_received tier"),
}

// toRecord returns the source values that decode to row. A column that row calls invalid gets a value of another type.
func toRecord(kind model.Kind, row *model.Row, hasTextStatus bool) table.Record {
	getMeasurement := func(whole sql.NullInt64) driver.Value {
		if row.Fraction != "" {
			return row.Fraction
		}
		return toValue(whole)
	}
	record := table.Record{
		Columns: slices.Clone(resultColumns[kind]),
		Values:  []driver.Value{row.ID, toValue(row.Campaign), nullIfZero(row.Serial), formatLocalTime(row.Start), toValue(row.Target), toValue(row.Status)},
	}
	if hasTextStatus {
		record.Columns[5].Class = table.Text
		record.Values[5] = toValue(row.StatusText)
	}
	if kind == model.Speed {
		record.Values = append(record.Values,
			nullIfZero(int64(row.Direction)), formatLocalTime(row.End), getMeasurement(row.SpeedKbps), toValue(row.Bytes), toValue(row.SpeedTier))
	} else {
		record.Values = append(record.Values, getMeasurement(row.LatencyMs), toValue(row.PacketsSent), toValue(row.PacketsReceived), toValue(row.LatencyTier))
	}
	if index := table.FindColumn(record.Columns, row.InvalidColumn); index >= 0 && record.Columns[index].Class == table.Integer {
		record.Values[index] = "18446744073709551615"
	}
	return record
}

// ReadResultRecords implements [store.RecordSource].
func (s *Source) ReadResultRecords(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row, table.Record) error,
) error {
	var hasTextStatus bool
	s.withLock(func() {
		hasTextStatus = slices.ContainsFunc(s.results[kind], func(row model.Row) bool { return row.StatusText.Valid })
	})
	return s.ReadRows(ctx, kind, timeConfig, ranges, filter, func(row *model.Row) error { return emit(row, toRecord(kind, row, hasTextStatus)) })
}

var campaignColumns = map[string]string{
	"update_group": "id name:t location_id", "ug_task": "id ug_id task_type", "ug_fcc": "id ug_task_id duration", "ug_reactivate": "id ug_id expression:t",
	"cpe": "id serial:t product_class_id", "product_class": "id group_id", "product_class_group": "id manufacturer_name:t product_class:t",
}

// ReadRecords implements [store.RecordSource]. The kinds share the tables, so a group must be the same in both.
func (s *Source) ReadRecords(ctx context.Context, tableName string, firstID, limit int64, emit func(table.Record)) error {
	rows, err := runQuery(ctx, &s.server, func() [][]driver.Value { return s.buildTables()[tableName] })
	getID := func(values []driver.Value) int64 { return values[0].(int64) }
	rows = filterItems(rows, func(values []driver.Value) bool { return getID(values) >= firstID })
	slices.SortStableFunc(rows, func(a, b []driver.Value) int { return slices.Compare([]int64{getID(a)}, []int64{getID(b)}) })
	rows = slices.CompactFunc(rows, func(a, b []driver.Value) bool { return getID(a) == getID(b) })
	for _, values := range applyPage(rows, store.Page{Limit: limit}) {
		emit(table.Record{Columns: parseColumns(campaignColumns[tableName]), Values: values})
	}
	return err
}

// buildTables returns the rows of the campaign and device tables. An id that the model lacks is derived from the group id.
func (s *Source) buildTables() map[string][][]driver.Value {
	tables := map[string][][]driver.Value{}
	addRow := func(tableName string, values ...driver.Value) { tables[tableName] = append(tables[tableName], values) }
	for _, kind := range model.Kinds() {
		for _, group := range s.groups[kind].Groups {
			addRow("update_group", group.ID, toValue(group.Name), toValue(group.LocationID))
		}
		for _, duration := range s.groups[kind].Durations {
			taskID := 1000*duration.GroupID + kind.TaskType()
			addRow("ug_task", taskID, duration.GroupID, kind.TaskType())
			addRow("ug_fcc", taskID, taskID, toValue(duration.Seconds))
		}
		for _, schedule := range s.groups[kind].Schedules {
			addRow("ug_reactivate", schedule.GroupID, schedule.GroupID, toValue(schedule.Expression))
		}
	}
	for _, cpe := range s.cpes {
		addRow("cpe", cpe.ID, cpe.Serial, toValue(cpe.ProductClass))
	}
	for _, deviceModel := range s.models {
		addRow("product_class", deviceModel.ProductClass, deviceModel.ProductClass)
		addRow("product_class_group", deviceModel.ProductClass, toValue(deviceModel.Manufacturer), toValue(deviceModel.Name))
	}
	return tables
}
