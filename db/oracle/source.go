package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

// Source implements the source store for Oracle. Every query runs in a read-only transaction.
type Source struct {
	*sqlsource.Source
	server
}

// sourceServer implements the Oracle-specific operations that sqlsource needs.
type sourceServer struct {
	*server
	hasClientCharset bool
}

// OpenSource creates the connection pool for u. It does not connect. schema is the owner of the tables.
func OpenSource(u *url.URL, schema string) (*Source, error) {
	dbEndpoint, err := parseEndpoint(u)
	if err != nil {
		return nil, err
	}
	if !identifierPattern.MatchString(schema) {
		return nil, fmt.Errorf("FCC_SOURCE_SCHEMA must be an unquoted identifier such as FTACS, not %.40q", schema)
	}
	return newSource(dbEndpoint, schema), nil
}

func newSource(dbEndpoint endpoint, schema string) *Source {
	source := &Source{server: openPool("source", dbEndpoint, "ConfigureSourceSession", schema)}
	source.readOnly = true
	source.Source = sqlsource.New(sourceServer{&source.server, dbEndpoint.hasClientCharset}, views.Oracle)
	return source
}

func (s *Source) CheckReady(ctx context.Context) error {
	return s.withConn(ctx, func(ctx context.Context, conn *sql.Conn) error { return conn.PingContext(ctx) })
}

var rangeLinePattern = regexp.MustCompile(`(?m)^.*:first_id.*:last_id.*$`)

func (sourceServer) BuildSQL(call sqlsource.Call) (string, []driver.NamedValue) {
	params := binds{}
	text := sqlsource.RepeatLine(statements.Get(call.Name), rangeLinePattern, len(call.Ranges), "UNION ALL", func(line string, index int) string {
		first, last := params.bindRange(index, call.Ranges[index])
		return strings.NewReplacer(":first_id", ":"+first, ":last_id", ":"+last).Replace(line)
	})
	for _, arg := range call.Args {
		if date, ok := arg.Value.(model.LocalTime); ok {
			arg.Value = date.String()
		}
		params[arg.Name] = arg.Value
	}
	for _, column := range call.Instants {
		text = strings.ReplaceAll(text, "r."+column.Name, buildTimestampExpr(column, call.InUTC))
	}
	return text, params.toNamedValues()
}

// bindRange binds the range at index of a list, and returns the names of its parameters.
func (b binds) bindRange(index int, ids idrange.Range) (first, last string) {
	suffix := ""
	if index > 0 {
		suffix = fmt.Sprint("_", index)
	}
	b["first_id"+suffix] = ids.First
	b["last_id"+suffix] = ids.Last
	return "first_id" + suffix, "last_id" + suffix
}

func (sourceServer) BuildRangeFilter(column string, ranges []idrange.Range) (string, []driver.NamedValue) {
	params := binds{}
	var conditions []string
	for i, ids := range ranges {
		first, last := params.bindRange(i, ids)
		conditions = append(conditions, fmt.Sprintf("%s >= :%s AND %[1]s < :%[3]s + 1.0", column, first, last))
	}
	return strings.Join(conditions, " OR "), params.toNamedValues()
}

// buildTimestampExpr returns SQL that converts column to a TIMESTAMP without time zone, independent of the session time zone.
func buildTimestampExpr(column views.Column, inUTC bool) string {
	switch {
	case inUTC:
		return "SYS_EXTRACT_UTC(r." + column.Name + ")"
	case strings.Contains(column.Type, "LOCAL"):
		return "CAST(r." + column.Name + " AT TIME ZONE DBTIMEZONE AS TIMESTAMP(9))"
	}
	return "CAST(r." + column.Name + " AS TIMESTAMP(9))"
}

func (s sourceServer) RunQuery(ctx context.Context, query sqlsource.Query, readRows func(driver.Rows) error) error {
	return s.withConn(ctx, func(ctx context.Context, conn *sql.Conn) error {
		return query.WrapError(sqlsource.WithDriverConn(conn, func(raw driver.Conn) error {
			// The driver prepares without a round trip.
			statement, err := raw.(driver.ConnPrepareContext).PrepareContext(ctx, query.Text)
			if err != nil {
				return err
			}
			if err := sqlsource.ReadPrepared(ctx, statement, query, readRows); err != nil {
				return err
			}
			return statement.Close()
		}))
	})
}
