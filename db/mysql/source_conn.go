package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/db/internal/sqlsource"
	"github.com/fccimport/fccimport/db/mysql/internal/sourcedb"
	"github.com/fccimport/fccimport/pipeline/model"
)

// driverConn lists the driver interfaces that database/sql and this package use.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
	driver.Pinger
}

// sourceConn caches its prepared statements and session time zone, so that a chunk takes one round trip.
type sourceConn struct {
	driverConn
	statementCache map[string]driver.Stmt // the server frees them when the connection closes
	offset         string                 // UTC offset that overrides the session time zone, or empty
	originalZone   string                 // set when it is first overridden
}

func newSourceConn(conn driver.Conn) driver.Conn {
	return &sourceConn{driverConn: conn.(driverConn), statementCache: map[string]driver.Stmt{}}
}

// runQuery always uses a prepared statement, because only the binary protocol returns a FLOAT at full precision.
func (c *sourceConn) runQuery(ctx context.Context, query sqlsource.Query, readRows func(driver.Rows) error) (err error) {
	if err := c.setTimeZone(ctx, query.Offset); err != nil {
		return err
	}
	statement, cached := c.statementCache[query.Text]
	if !cached {
		statement, err = c.PrepareContext(ctx, query.Text)
		if err != nil {
			return err
		}
		cached = query.CachePrepared
		if cached {
			c.statementCache[query.Text] = statement
		}
	}
	if err := sqlsource.ReadPrepared(ctx, statement, query, readRows); err != nil || cached {
		return err
	}
	return statement.Close()
}

func (c *sourceConn) setTimeZone(ctx context.Context, offset string) error {
	if offset == c.offset {
		return nil
	}
	if c.originalZone == "" {
		var clock serverClock
		if err := c.runQuery(ctx, clock.buildQuery(), clock.scanRows); err != nil {
			return err
		}
		c.originalZone = clock.sessionZone
	}
	c.offset = offset
	_, err := c.ExecContext(ctx, viewStatements.Get("SetTimeZone"), []driver.NamedValue{{Ordinal: 1, Value: cmp.Or(offset, c.originalZone)}})
	return err
}

// serverClock holds the session time zone and its UTC offsets at two instants six months apart.
type serverClock struct {
	sessionZone, systemZone string
	instants                [2]time.Time
}

func (c *serverClock) buildQuery() sqlsource.Query {
	now := time.Now().Truncate(time.Second)
	c.instants = [2]time.Time{now, now.AddDate(0, -6, 0)}
	return sqlsource.Query{Name: "GetSourceClock", Text: sourcedb.GetSourceClock, Args: []driver.NamedValue{
		{Ordinal: 1, Value: c.instants[0].Unix()}, {Ordinal: 2, Value: c.instants[1].Unix()},
	}}
}

func (c *serverClock) scanRows(rows driver.Rows) error {
	return sqlsource.ForEachRow(rows, func(values []driver.Value) error {
		getText := func(index int) string { value, _ := resultrows.ParseText(values[index]); return value.String }
		c.sessionZone = getText(0)
		c.systemZone = getText(1)
		for i, instant := range c.instants {
			localTime := new(resultrows.DateParser).Parse([]byte(getText(2 + i)))
			if localTime == 0 {
				return fmt.Errorf("cannot parse the server time %q", getText(2+i))
			}
			c.instants[i] = instant.In(time.FixedZone("", int((localTime-model.NewLocalTime(instant.UTC()))/model.Second)))
		}
		return nil
	})
}

func (s sourceServer) GetTimeInfo(ctx context.Context) (model.DateColumnInfo, error) {
	var clock serverClock
	err := s.RunQuery(ctx, clock.buildQuery(), clock.scanRows)
	dates := model.DateColumnInfo{ServerZone: clock.sessionZone, ServerTimeSamples: clock.instants[:]}
	if clock.sessionZone == "SYSTEM" {
		dates.ServerZone = clock.systemZone
	}
	return dates, err
}
