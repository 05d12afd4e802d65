// Package sqlsource reads the legacy database, on any vendor. A vendor's adapter supplies the
// statements and the connections; this package interprets the results.
package sqlsource

import (
	"context"
	"database/sql/driver"
	"fmt"
	"sync"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/views"
)

// Server is the vendor-specific adapter. Its errors include the database label, and are marked if transient.
type Server interface {
	// BuildSQL returns a statement's text, before views are applied, and its arguments.
	BuildSQL(call Call) (text string, args []driver.NamedValue)
	// BuildRangeFilter returns the condition that column is in one of ranges. Named arguments match those of BuildSQL.
	BuildRangeFilter(column string, ranges []idrange.Range) (text string, args []driver.NamedValue)
	// RunQuery runs a query on a read-only connection. read must fetch every row or fail.
	RunQuery(ctx context.Context, query Query, read func(driver.Rows) error) error
	// GetCatalog reads the data dictionary.
	GetCatalog(ctx context.Context) (views.Catalog, error)
	// GetTimeInfo returns the server's time zone and current time.
	GetTimeInfo(ctx context.Context) (model.DateColumnInfo, error)
	// DescribeResultColumn describes a column of a query's result.
	DescribeResultColumn(rows driver.Rows, index int) views.Column
	// BuildColumnSQL returns the select list item that reads a column of the table r with no value changed, and its description.
	BuildColumnSQL(column views.Column, use ColumnUse) (string, table.Column)
	// CheckIndexUse returns the reason why a view's query for two ids would not use an index, or "" if
	// it would. traced is the id's origin as inferred from the view's text.
	CheckIndexUse(ctx context.Context, query Query, traced views.IDOrigin) (string, error)
}

// Call is the name of a statement in sql/ and its arguments.
type Call struct {
	Name   string
	Ranges []idrange.Range // for the statement's id range predicate, if it has one
	Args   []Arg           // in the order of the statement, after the ranges
	// Instants are the date columns that store an instant. They are read in UTC if InUTC is set, else in the session time zone.
	Instants []views.Column
	InUTC    bool
}

// Arg is a parameter: an int64, or a [model.LocalTime].
type Arg struct {
	Name  string
	Value driver.Value
}

const utcOffset = "+00:00"

// Query is a statement as it is sent.
type Query struct {
	Name string // for errors
	Text string
	Args []driver.NamedValue
	// Offset is the session time zone, such as +00:00, for a server that formats instants in that
	// zone. An empty string selects the session's default.
	Offset string
	// CachePrepared is set if the prepared statement should be cached for reuse.
	CachePrepared bool
}

// WrapError prefixes err, unless it is nil, with the query's name.
func (q Query) WrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("query %s: %w", q.Name, err)
}

// Source is the part of store.Source that is the same for every vendor.
type Source struct {
	server  Server
	dialect views.Dialect
	views   views.File

	mutex          sync.Mutex
	formats        map[model.Kind]tableFormat // cached by the latest CheckTables
	tables         map[string]views.Table     // likewise, by expected name
	timestampModes map[model.Kind]model.TimestampMode
	isMisaligned   map[string]bool // by table; see inspectBranches
}

// New returns a Source without views.
func New(server Server, dialect views.Dialect) *Source {
	return &Source{
		server: server, dialect: dialect, tables: map[string]views.Table{},
		formats: map[model.Kind]tableFormat{}, timestampModes: map[model.Kind]model.TimestampMode{}, isMisaligned: map[string]bool{},
	}
}

// SetViews applies file to all queries. It must be called before any other method.
func (s *Source) SetViews(file views.File) { s.views = file }

// Dialect returns the server's SQL dialect.
func (s *Source) Dialect() views.Dialect { return s.dialect }

func (s *Source) buildQuery(call Call) Query {
	text, args := s.server.BuildSQL(call)
	// The table precedes every parameter of a statement that has ranges.
	text, viewArgs := s.applyViews(text, call.Ranges)
	return newQuery(call, text, appendArgs(viewArgs, args))
}

func newQuery(call Call, text string, args []driver.NamedValue) Query {
	query := Query{Name: call.Name, Text: text, Args: args, CachePrepared: true}
	if call.InUTC {
		query.Offset = utcOffset
	}
	return query
}

func (s *Source) forEachRow(ctx context.Context, query Query, visit func([]driver.Value) error) error {
	return s.server.RunQuery(ctx, query, func(rows driver.Rows) error { return ForEachRow(rows, visit) })
}

// queryRows is forEachRow for a query that must return a row.
func (s *Source) queryRows(ctx context.Context, query Query, visit func([]driver.Value) error) error {
	hasRow := false
	err := s.forEachRow(ctx, query, func(values []driver.Value) error {
		hasRow = true
		return visit(values)
	})
	if err == nil && !hasRow {
		return fmt.Errorf("query %s returned 0 rows, expected 1", query.Name)
	}
	return err
}

// IsBusy implements store.Source. It tests the first column of every row, and treats null as 0.
func (s *Source) IsBusy(ctx context.Context, query string) (busy bool, err error) {
	text, err := views.ParseSingleSelect(query, s.dialect)
	if err != nil {
		return false, fmt.Errorf("parse throttle query: %w", err)
	}
	err = s.forEachRow(ctx, Query{Name: "throttle", Text: text, CachePrepared: true}, func(values []driver.Value) error {
		floor, fraction, ok := resultrows.ParseNumber(values[0])
		if !ok {
			return errcode.ThrottleQueryFailed.Errorf(errcode.Values{}, "the first column must be a number")
		}
		busy = busy || floor.Int64 > 0 || floor.Int64 == 0 && fraction != ""
		return nil
	})
	return busy, err
}
