package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/db/mysql/internal/sourcedb"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

// Source implements the source store for MySQL. All its connections are read-only.
type Source struct {
	*sqlsource.Source
	*server
	queries *sourcedb.Queries
}

// sourceServer implements the MySQL-specific operations that sqlsource needs.
type sourceServer struct {
	*server
	queries *sourcedb.Queries
}

// OpenSource creates the connection pool for u. It does not connect.
func OpenSource(u *url.URL) (*Source, error) {
	config, err := parseConfig(u)
	if err != nil {
		return nil, err
	}
	// Override the URL options that change the types or names of result columns.
	config.ParseTime = false
	config.InterpolateParams = true
	config.ColumnsWithAlias = false
	if err := config.Apply(mysqldriver.TinyInt1IsBool(false)); err != nil {
		return nil, fmt.Errorf("disable tinyInt1IsBool: %w", err)
	}
	config.DialFunc = dialBuffered
	pool, err := openPool("source", config, "SetSourceReadOnly", "ConfigureSourceSession")
	if err != nil {
		return nil, err
	}
	queries := sourcedb.New(pool.db)
	return &Source{sqlsource.New(sourceServer{&pool, queries}, views.MySQL), &pool, queries}, nil
}

func (s *Source) CheckReady(ctx context.Context) error { return s.wrapError(s.db.PingContext(ctx)) }

var viewStatements = sqlfiles.Load("mysql/views.sql")

// sqlc cannot stream rows or substitute a view for a table, so these queries run from their generated SQL text.
var sourceStatements = map[string]string{
	"GetSpeedBounds": sourcedb.GetSpeedBounds, "CountSpeed": sourcedb.CountSpeed, "ReadSpeed": sourcedb.ReadSpeed,
	"GetLatencyBounds": sourcedb.GetLatencyBounds, "CountLatency": sourcedb.CountLatency, "ReadLatency": sourcedb.ReadLatency,
	"ReadUnorderedSpeed": sourcedb.ReadUnorderedSpeed, "ReadUnorderedLatency": sourcedb.ReadUnorderedLatency,
	"ListGroups": sourcedb.ListGroups, "ListGroupDurations": sourcedb.ListGroupDurations, "ListGroupSchedules": sourcedb.ListGroupSchedules,
	"ListCPEs": sourcedb.ListCPEs, "ListDeviceModels": sourcedb.ListDeviceModels, "DescribeView": viewStatements.Get("DescribeView"),
	"ListBranchIDs": viewStatements.Get("ListBranchIDs"), "ReadResultRecords": recordStatements.Get("ReadResultRecords"), "ReadRecords": recordStatements.Get("ReadRecords"),
}

var rangeLinePattern = regexp.MustCompile(`(?m)^ *r\.id >= \? AND r\.id <= \?$`)

// yearZeroOffset is the offset from the epoch of TO_SECONDS (year 0) to that of [model.LocalTime].
const yearZeroOffset = 366 * model.Day

func (sourceServer) BuildSQL(call sqlsource.Call) (text string, args []driver.NamedValue) {
	addArg := func(value driver.Value) { args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: value}) }
	for _, ids := range call.Ranges {
		addArg(ids.First)
		addArg(ids.Last)
	}
	for _, arg := range call.Args {
		if date, ok := arg.Value.(model.LocalTime); ok {
			arg.Value = int64((yearZeroOffset + date) / model.Second)
		}
		addArg(arg.Value)
	}
	return sqlsource.RepeatLine(sourceStatements[call.Name], rangeLinePattern, len(call.Ranges), "OR", func(line string, _ int) string { return line }), args
}

func (sourceServer) BuildRangeFilter(column string, ranges []idrange.Range) (text string, args []driver.NamedValue) {
	for _, ids := range ranges {
		args = append(args, driver.NamedValue{Ordinal: len(args) + 1, Value: ids.First}, driver.NamedValue{Ordinal: len(args) + 2, Value: ids.Last})
	}
	return strings.Join(slices.Repeat([]string{column + " >= ? AND " + column + " <= ?"}, len(ranges)), " OR "), args
}

func (s sourceServer) RunQuery(ctx context.Context, query sqlsource.Query, readRows func(driver.Rows) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.wrapError(err)
	}
	defer conn.Close()
	err = sqlsource.WithDriverConn(conn, func(raw driver.Conn) error { return raw.(*sourceConn).runQuery(ctx, query, readRows) })
	return s.wrapError(query.WrapError(err))
}
