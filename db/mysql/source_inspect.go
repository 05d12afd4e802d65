package mysql

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/sourcedb"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

func (s sourceServer) GetCatalog(ctx context.Context) (views.Catalog, error) {
	info, err := s.queries.GetSourceSession(ctx)
	if err != nil {
		return views.Catalog{}, s.wrapError(err)
	}
	catalog := views.Catalog{Dialect: views.MySQL, Schema: info.SchemaName, BuildGrant: func(table string) string { return sessionInfo(info).formatGrant(table, "SELECT") }}
	columns, err := s.queries.ListSourceColumns(ctx)
	if err != nil {
		return catalog, s.wrapError(err)
	}
	// information_schema may interleave the columns of two tables whose names differ only in case.
	slices.SortStableFunc(columns, func(a, b sourcedb.ListSourceColumnsRow) int { return strings.Compare(a.TableName, b.TableName) })
	for _, row := range columns {
		class := classifyType(row.DataType, row.NumericScale.Int64)
		if row.CharacterMaximumLength.Valid && row.CharacterMaximumLength.Int64 == 0 {
			class = views.Null
		}
		if strings.Contains(row.Privileges, "select") {
			catalog.AddColumn(row.TableName, row.AnyCase, views.Column{Name: row.ColumnName, CaseInsensitive: true, Type: row.DataType, Class: class})
		}
	}
	tables, err := s.queries.ListSourceTables(ctx)
	if err != nil {
		return catalog, s.wrapError(err)
	}
	keys, err := s.queries.ListSourceKeys(ctx)
	catalog.SetKeys(tables, sqlstore.Map(keys, func(row sourcedb.ListSourceKeysRow) views.Key {
		return views.Key{Table: row.TableName, Column: row.ColumnName, Unique: row.IsUnique}
	}))
	return catalog, s.wrapError(err)
}

func classifyType(name string, scale int64) views.Class {
	switch {
	case name == "null":
		return views.Null
	case strings.HasSuffix(name, "int") && !strings.HasSuffix(name, "point"), name == "decimal" && scale == 0:
		return views.Integer
	case name == "decimal", name == "float", name == "double":
		return views.Fractional
	case strings.HasSuffix(name, "char"), strings.HasSuffix(name, "text"), name == "varbinary", name == "enum":
		return views.Text
	case name == "datetime":
		return views.DateTime
	case name == "timestamp":
		return views.Instant
	}
	return views.Other
}

func (sourceServer) DescribeResultColumn(rows driver.Rows, index int) views.Column {
	name := strings.ToLower(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(index))
	_, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(index)
	column := views.Column{Name: rows.Columns()[index], CaseInsensitive: true, Type: name, Class: classifyType(name, scale)}
	if name == "binary" || name == "varbinary" {
		// A NULL column from a temporary table has one of these types, and the driver does not report its length.
		column.Class = views.Null
	}
	return column
}

// CheckIndexUse runs EXPLAIN on query. Each SELECT of a union must look up the two ids by index.
func (s sourceServer) CheckIndexUse(ctx context.Context, query sqlsource.Query, origin views.IDOrigin) (string, error) {
	const errExplainDenied = 1345 // a server-side view, without the SHOW VIEW privilege
	var steps []planStep
	query.Text = viewStatements.Get("Explain") + "\n" + query.Text
	query.Name = "Explain"
	query.CachePrepared = false
	err := s.RunQuery(ctx, query, func(rows driver.Rows) error {
		return sqlsource.ForEachRow(rows, func(values []driver.Value) error {
			steps = append(steps, readPlanStep(rows.Columns(), values))
			return nil
		})
	})
	if errorNumber(err) == errExplainDenied {
		return origin.NoIndexReason, nil
	}
	steps = slices.DeleteFunc(steps, func(step planStep) bool { return step.table == "" || step.table[0] == '<' })
	if err != nil || len(steps) == 0 {
		return "", err
	}
	indexedStepCount := 0
	unions := map[int64]bool{}
	for _, step := range steps {
		// The optimizer may scan a small table even if it has a usable index.
		if step.rows <= maxIndexedStepRows && (step.access == "range" || step.hasKey && len(steps) == 1) {
			indexedStepCount++
		}
		if step.selectType == "UNION" {
			unions[step.selectID] = true
		}
	}
	switch {
	case indexedStepCount > len(unions):
		return "", nil
	case origin.NoIndexReason != "":
		return origin.NoIndexReason, nil
	}
	return "EXPLAIN shows no range of ids in " + steps[0].table, nil
}

const maxIndexedStepRows = 100

// planStep is one row of EXPLAIN output.
type planStep struct {
	selectID, rows            int64
	selectType, table, access string
	hasKey                    bool
}

func readPlanStep(columns []string, values []driver.Value) planStep {
	getValue := func(name string) driver.Value {
		if index := slices.Index(columns, name); index >= 0 {
			return values[index]
		}
		return nil
	}
	getText := func(name string) string { text, _ := resultrows.ParseText(getValue(name)); return text.String }
	getInteger := func(name string) int64 { n, _ := resultrows.ParseInteger(getValue(name)); return n.Int64 }
	return planStep{getInteger("id"), getInteger("rows"), getText("select_type"), getText("table"), getText("type"), getText("possible_keys") != ""}
}

func (s *Source) Inspect(ctx context.Context, kinds []model.Kind) ([]inspect.Finding, error) {
	row, err := s.queries.GetSourceSession(ctx)
	if err != nil {
		return nil, s.wrapError(err)
	}
	info := sessionInfo(row)
	findings, err := s.InspectTables(ctx, kinds)
	findings = slices.Insert(findings, 0, info.checkVersion())
	if err != nil {
		return findings, err
	}
	privileges, err := s.queries.ListSourcePrivileges(ctx)
	if err != nil {
		return findings, s.wrapError(err)
	}
	columns, err := s.queries.ListSourceColumns(ctx)
	for _, column := range columns {
		// Privileges granted through a role appear only in information_schema.columns.
		privileges = append(privileges, strings.Split(strings.ToUpper(column.Privileges), ",")...)
	}
	return append(findings, inspect.InspectSourceGrants(info.Account, func(privilege string) bool { return slices.Contains(privileges, privilege) })), s.wrapError(err)
}
