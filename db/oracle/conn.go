package oracle

import (
	"context"
	"database/sql/driver"
	"strings"
	"time"
)

// logoffTimeout is how long Close waits for the logoff response before it closes the socket.
const logoffTimeout = time.Second

// driverConn lists the driver interfaces that this package uses.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Pinger
}

// abortableConn is a connection that another goroutine can abort.
type abortableConn struct {
	driverConn
	abort func()
}

// ExecContext adapts migration statements to Oracle. It trims the trailing semicolon that goose leaves, and
// emulates IF NOT EXISTS, which Oracle does not support for columns, or for tables before version 23.
func (c *abortableConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	query = strings.TrimSuffix(strings.TrimSpace(query), ";")
	result, err := c.driverConn.ExecContext(ctx, query, args)
	code := errorCode(err)
	if code == codeNameInUse && strings.HasPrefix(query, "CREATE TABLE") || code == codeColumnExists && strings.HasPrefix(query, "ALTER TABLE") {
		return driver.ResultNoRows, nil
	}
	return result, err
}

func (c *abortableConn) Close() error {
	defer c.abort()
	defer time.AfterFunc(logoffTimeout, c.abort).Stop()
	_ = c.driverConn.Close() // The server ends the session when the socket closes, even if logoff fails.
	return nil
}
