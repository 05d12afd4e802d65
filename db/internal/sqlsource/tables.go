package sqlsource

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/views"
)

// GetCatalog returns the source's data dictionary as visible to the account.
func (s *Source) GetCatalog(ctx context.Context) (views.Catalog, error) {
	return s.server.GetCatalog(ctx)
}

// GetCoverage implements store.Source.
func (s *Source) GetCoverage(ctx context.Context, kind model.Kind) (model.SourceCoverage, error) {
	catalog, err := s.server.GetCatalog(ctx)
	return s.views.FindCoverage(kind, catalog), err
}

// describeTables describes each table that kinds read, or the view that replaces it.
func (s *Source) describeTables(ctx context.Context, kinds []model.Kind) (tables []inspect.SourceTable, err error) {
	catalog, err := s.server.GetCatalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, expected := range views.ListExpectedTables(kinds) {
		if !s.views.ReadsTable(expected.Name) {
			continue
		}
		table := s.describeTable(ctx, expected, catalog)
		if retry.IsTransient(table.Err) {
			return nil, table.Err
		}
		for _, kind := range kinds {
			if kind.SourceTable() == expected.Name && table.IsReadable() {
				if err := s.inspectIDColumn(ctx, kind, catalog, &table); err != nil {
					return nil, err
				}
			}
		}
		tables = append(tables, table)
	}
	return tables, nil
}

func (s *Source) describeTable(ctx context.Context, expected views.ExpectedTable, catalog views.Catalog) inspect.SourceTable {
	table := inspect.SourceTable{ExpectedTable: expected, Grant: catalog.BuildGrant(expected.Name)}
	if view, inFile := s.views.FindView(expected.Name); inFile {
		table.ViewLine = view.Line
		table.Actual, table.Err = s.describeView(ctx, expected.Name)
		return table
	}
	var found bool
	table.Actual, found = catalog.FindTable(expected.Name)
	table.OtherCaseName = catalog.FindOtherCaseName(expected.Name)
	if !found || table.Actual.IsView {
		// The catalog does not show that a view on the server is invalid, or omits that view.
		if _, err := s.describeView(ctx, expected.Name); retry.IsTransient(err) || errors.Is(err, errcode.ViewDefinerInvalid) {
			table.Err = err
		}
	}
	return table
}

// substituteTable replaces the placeholder table cpe in the DescribeView statement with table.
func substituteTable(statement, table string) string {
	return strings.Replace(statement, "FROM cpe ", "FROM "+table+" ", 1)
}

func (s *Source) describeView(ctx context.Context, table string) (views.Table, error) {
	text, _ := s.server.BuildSQL(Call{Name: "DescribeView"})
	columns, err := s.describeQuery(ctx, Query{Name: "DescribeView", Text: s.views.Apply(substituteTable(text, table))})
	return views.Table{Name: table, IsView: true, Columns: columns}, err
}

// describeQuery returns the result columns of query.
func (s *Source) describeQuery(ctx context.Context, query Query) (columns []views.Column, err error) {
	err = s.server.RunQuery(ctx, query, func(rows driver.Rows) error {
		for i := range rows.Columns() {
			columns = append(columns, s.server.DescribeResultColumn(rows, i))
		}
		return ForEachRow(rows, func([]driver.Value) error { return nil })
	})
	return columns, err
}

// inspectBranches sets table.Misalignment. A recorded view must be read as it was, so it is queried as a whole instead.
func (s *Source) inspectBranches(ctx context.Context, table *inspect.SourceTable) (err error) {
	table.Misalignment, err = s.findMisalignedColumn(ctx, table.ExpectedTable, s.views.FindBranches(table.Name))
	if table.Misalignment != "" && s.views.IsRecorded {
		table.Misalignment = ""
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.isMisaligned[table.Name] = true
	}
	return err
}

// checkIndexUse returns the reason why the view of kind, or one of its branches, would not use an index, or "".
func (s *Source) checkIndexUse(ctx context.Context, kind model.Kind, origin views.IDOrigin) (string, error) {
	if s.views.IsRecorded {
		return "", nil // The pass that recorded it has accepted it.
	}
	probeRanges := []idrange.Range{{First: 1, Last: 2}}
	branches := s.findBranches(kind.SourceTable())
	if len(branches) == 0 {
		return s.server.CheckIndexUse(ctx, s.buildQuery(newReadCall(kind, probeRanges, model.AllRowsFilter)), origin)
	}
	for _, branch := range branches {
		filter, args := s.server.BuildRangeFilter(branch.IDColumn, probeRanges)
		if reason, err := s.server.CheckIndexUse(ctx, Query{Text: branch.BuildSelect(filter), Args: args}, origin); reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}

// inspectIDColumn determines whether a result table's ids are indexed, unique and within 64 bits.
func (s *Source) inspectIDColumn(ctx context.Context, kind model.Kind, catalog views.Catalog, table *inspect.SourceTable) error {
	origin := s.views.TraceID(table.Name, catalog)
	table.IDOrigin = &origin
	err := s.inspectBranches(ctx, table)
	if table.Misalignment != "" {
		return nil
	}
	if err == nil && table.ViewLine > 0 {
		origin.NoIndexReason, err = s.checkIndexUse(ctx, kind, origin)
	}
	// Without an index, the bounds query would be a full table scan.
	if err == nil && (origin.NoIndexReason == "" || table.ViewLine == 0) {
		_, _, err = s.GetIDBounds(ctx, kind)
	}
	if retry.IsTransient(err) {
		return err
	}
	table.Err = err
	return nil
}

// InspectTables validates the tables that kinds read.
func (s *Source) InspectTables(ctx context.Context, kinds []model.Kind) ([]inspect.Finding, error) {
	tables, err := s.describeTables(ctx, kinds)
	if err != nil {
		return nil, err
	}
	return inspect.InspectSourceTables(tables), nil
}

// CheckTables implements store.Source. It caches the column types for later reads.
func (s *Source) CheckTables(ctx context.Context, kind model.Kind) error {
	tables, err := s.describeTables(ctx, []model.Kind{kind})
	if err != nil {
		return err
	}
	if err := inspect.JoinFailures(inspect.InspectSourceTables(tables)); err != nil {
		return err
	}
	format, err := s.detectFormat(ctx, kind, tables[len(tables)-1].Actual)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.formats[kind] = format
	for _, table := range tables {
		s.tables[table.Name] = table.Actual
	}
	return nil
}
