package sqlsource

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/views"
)

// ColumnUse is the way in which a column of whole rows is selected.
type ColumnUse int

const (
	// Unmapped is a column that the import does not read. No zone may make its values ambiguous.
	Unmapped ColumnUse = iota
	// Mapped is selected as the import does. MappedInUTC is such a column that is read as an instant.
	Mapped
	MappedInUTC
)

// recordLayout is the select list for every column of a table.
type recordLayout struct {
	columns    []table.Column
	selectList string
}

// describeRecords returns the layout of a table. instants are the mapped date columns that store an instant.
func (s *Source) describeRecords(ctx context.Context, tableName string, instants []views.Column, inUTC bool) (layout recordLayout, err error) {
	actual, err := s.getTable(ctx, tableName)
	if err != nil {
		return layout, err
	}
	expectedTables := views.ListExpectedTables(model.Kinds())
	expected := expectedTables[slices.IndexFunc(expectedTables, func(t views.ExpectedTable) bool { return t.Name == tableName })]
	mappedByName := map[string]views.ExpectedColumn{}
	for _, mapped := range expected.Columns {
		column, _ := actual.FindColumn(mapped.Name)
		mappedByName[column.Name] = mapped
	}
	var items []string
	for _, column := range actual.Columns {
		mapped, isMapped := mappedByName[column.Name]
		isInstant := slices.ContainsFunc(instants, func(instant views.Column) bool { return isMapped && instant.Name == mapped.Name })
		use := Unmapped
		if isInstant && inUTC {
			use = MappedInUTC
		} else if isMapped {
			use = Mapped
		}
		item, described := s.server.BuildColumnSQL(column, use)
		if isMapped {
			described = describeMappedColumn(described, mapped)
			described.IsInstant = isInstant
			described.InUTC = use == MappedInUTC
		}
		items = append(items, item)
		layout.columns = append(layout.columns, described)
	}
	layout.selectList = strings.Join(items, ", ")
	return layout, nil
}

// describeMappedColumn gives column its expected name, and the class that the import reads it as.
func describeMappedColumn(column table.Column, mapped views.ExpectedColumn) table.Column {
	column.Name = mapped.Name
	if mapped.Requirement == views.RequireDate {
		column.Class = table.Date
	} else if !column.Class.IsNumeric() {
		column.Class = table.Text
	}
	return column
}

// getTable returns a table or its view, as the latest CheckTables described it.
func (s *Source) getTable(ctx context.Context, tableName string) (views.Table, error) {
	kind := model.Latency
	if tableName == model.Speed.SourceTable() {
		kind = model.Speed
	}
	s.mutex.Lock()
	actual, isDescribed := s.tables[tableName]
	s.mutex.Unlock()
	if isDescribed {
		return actual, nil
	}
	err := s.CheckTables(ctx, kind)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.tables[tableName], err
}

// forEachRecord runs call on a table in place of cpe, and with layout in place of r.*.
func (s *Source) forEachRecord(ctx context.Context, call Call, tableName string, layout recordLayout, visit func(table.Record) error) error {
	text, args := s.server.BuildSQL(call)
	text, viewArgs := s.applyViews(strings.Replace(text, " cpe ", " "+tableName+" ", 1), call.Ranges)
	query := newQuery(call, strings.Replace(text, "r.*", layout.selectList, 1), appendArgs(viewArgs, args))
	return s.forEachRow(ctx, query, func(values []driver.Value) error {
		for index, value := range values {
			switch value.(type) {
			case nil, int64, []byte, string, float32, float64, uint64, bool, time.Time:
			default:
				return fmt.Errorf("%s.%s has the type %s, which cannot be archived unchanged; convert or omit it in a view",
					tableName, layout.columns[index].Name, layout.columns[index].SourceType)
			}
		}
		return visit(table.Record{Columns: layout.columns, Values: values})
	})
}

// ReadResultRecords implements store.RecordSource.
func (s *Source) ReadResultRecords(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row, table.Record) error,
) error {
	call, rowFormat, err := s.prepareRead(ctx, kind, timeConfig, ranges, filter)
	if err != nil {
		return err
	}
	call.Name = "ReadResultRecords"
	layout, err := s.describeRecords(ctx, kind.SourceTable(), call.Instants, call.InUTC)
	if err != nil {
		return err
	}
	var mappedIndexes []int
	for _, name := range resultrows.ListColumnNames(kind) {
		mappedIndexes = append(mappedIndexes, table.FindColumn(layout.columns, name))
	}
	mappedValues := make([]driver.Value, len(mappedIndexes))
	decoder := resultrows.NewDecoder(rowFormat)
	return s.forEachRecord(ctx, call, kind.SourceTable(), layout, func(record table.Record) error {
		for position, index := range mappedIndexes {
			mappedValues[position] = record.Values[index]
		}
		row, err := decoder.Decode(mappedValues)
		if err != nil || !filter.Matches(row.Start) {
			return err
		}
		if err := emit(row, record); err != nil {
			return resultrows.EmitError{Err: err}
		}
		return nil
	})
}

// ReadRecords implements store.RecordSource.
func (s *Source) ReadRecords(ctx context.Context, tableName string, firstID, limit int64, emit func(table.Record)) error {
	if !s.views.ReadsTable(tableName) {
		return ctx.Err()
	}
	layout, err := s.describeRecords(ctx, tableName, nil, false)
	if err != nil {
		return err
	}
	call := Call{Name: "ReadRecords", Args: []Arg{{"first_id", firstID}, {"row_limit", limit}}}
	return s.forEachRecord(ctx, call, tableName, layout, func(record table.Record) error {
		emit(record)
		return nil
	})
}
