package oracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

// sourceColumn is a row of all_tab_columns.
type sourceColumn struct {
	table, name, dataType string
	scale, length         int64
}

func (c sourceColumn) toViewColumn() views.Column {
	return views.Column{Name: c.name, CaseInsensitive: isCaseInsensitive(c.name), Type: c.dataType, Class: c.classifyType()}
}

// isCaseInsensitive reports whether name matches without quotes. Oracle converts unquoted identifiers to uppercase.
func isCaseInsensitive(name string) bool { return name == strings.ToUpper(name) }

func (c sourceColumn) classifyType() views.Class {
	hasType := func(types ...string) bool { return slices.Contains(types, c.dataType) }
	switch {
	case hasType("VARCHAR2", "NVARCHAR2", "CHAR", "NCHAR") && c.length == 0:
		return views.Null
	case hasType("VARCHAR2", "NVARCHAR2"):
		return views.Text
	case hasType("CHAR", "NCHAR"):
		return views.PaddedText
	case hasType("NUMBER") && c.scale <= 0:
		return views.Integer
	case hasType("NUMBER", "FLOAT", "BINARY_FLOAT", "BINARY_DOUBLE"):
		return views.Fractional
	case strings.HasSuffix(c.dataType, "TIME ZONE"):
		return views.Instant
	case hasType("DATE"), strings.HasPrefix(c.dataType, "TIMESTAMP"):
		return views.DateTime
	}
	return views.Other
}

// checkCharset rejects a database whose text the driver would alter.
func checkCharset(characterSet string, hasClientCharset bool) error {
	if characterSet != "US7ASCII" || hasClientCharset {
		return nil
	}
	return errcode.SourceCharsetAmbiguous.Errorf(errcode.Values{Name: characterSet},
		"the character set is US7ASCII, which stores bytes above 127 unchecked, and the driver would read each as a question mark")
}

func (s sourceServer) GetCatalog(ctx context.Context) (views.Catalog, error) {
	info, err := s.getSessionInfo(ctx, "GetSourceSession")
	if err != nil {
		return views.Catalog{}, err
	}
	// Every command reads the catalog before any row.
	if err := checkCharset(info.characterSet, s.hasClientCharset); err != nil {
		return views.Catalog{}, s.wrapError(err)
	}
	catalog := views.Catalog{Dialect: views.Oracle, Schema: info.schema, BuildGrant: func(table string) string { return info.formatGrant(table, "SELECT") }}
	columns, err := s.queryRows(ctx, "ListSourceColumns", nil, func(c *sourceColumn) fields {
		return fields{&c.table, &c.name, scanText(&c.dataType), &c.scale, &c.length}
	})
	if err != nil {
		return catalog, err
	}
	for _, column := range columns {
		// The data dictionary also lists dropped tables in the recycle bin.
		if !strings.HasPrefix(column.table, "BIN$") {
			catalog.AddColumn(column.table, isCaseInsensitive(column.table), column.toViewColumn())
		}
	}
	tables, err := s.queryRows(ctx, "ListSourceTables", nil, func(name *string) fields { return fields{name} })
	if err != nil {
		return catalog, err
	}
	keys, err := s.queryRows(ctx, "ListSourceKeys", nil, func(k *views.Key) fields { return fields{&k.Table, scanText(&k.Column), &k.Unique} })
	catalog.SetKeys(tables, keys)
	return catalog, err
}

// dictionaryTypes maps the driver's type names to the data dictionary's, where they differ.
var dictionaryTypes = map[string]string{
	"NCHAR": "VARCHAR2", "IBFloat": "BINARY_FLOAT", "IBDouble": "BINARY_DOUBLE", "TimeStampDTY": "TIMESTAMP",
	"TimeStampTZ_DTY": "TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ": "TIMESTAMP WITH TIME ZONE",
	"TimeStampLTZ_DTY": "TIMESTAMP WITH LOCAL TIME ZONE", "TimeStampeLTZ": "TIMESTAMP WITH LOCAL TIME ZONE",
}

func (sourceServer) DescribeResultColumn(rows driver.Rows, index int) views.Column {
	name := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(index)
	length, _ := rows.(driver.RowsColumnTypeLength).ColumnTypeLength(index)
	return sourceColumn{name: rows.Columns()[index], dataType: cmp.Or(dictionaryTypes[name], name), length: length}.toViewColumn()
}

// CheckIndexUse relies on static analysis of the view's SQL, because EXPLAIN PLAN writes to a table.
func (sourceServer) CheckIndexUse(_ context.Context, _ sqlsource.Query, origin views.IDOrigin) (string, error) {
	return origin.NoIndexReason, nil
}

func (s sourceServer) GetTimeInfo(ctx context.Context) (model.DateColumnInfo, error) {
	var timestamp string
	if err := s.queryRow(ctx, "GetSourceClock", nil, fields{&timestamp}); err != nil {
		return model.DateColumnInfo{}, err
	}
	now, err := time.Parse(time.DateTime+" -07:00", timestamp)
	return model.DateColumnInfo{ServerZone: now.Format("-07:00"), ServerTimeSamples: []time.Time{now}}, s.wrapError(err)
}

func (s *Source) Inspect(ctx context.Context, kinds []model.Kind) ([]inspect.Finding, error) {
	info, err := s.getSessionInfo(ctx, "GetSourceSession")
	if err != nil {
		return nil, err
	}
	findings, err := s.InspectTables(ctx, kinds)
	findings = slices.Insert(findings, 0, info.checkVersion())
	if err != nil {
		return findings, err
	}
	hasPrivilege, err := s.loadPrivileges(ctx, "ListSourcePrivileges", info)
	if err != nil {
		return findings, err
	}
	return append(findings, inspect.InspectSourceGrants(info.account, func(privilege string) bool { return hasPrivilege("", privilege) })), nil
}
