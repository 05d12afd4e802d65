package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
)

// namedConn prefixes the error of a sqlc statement with that statement's name. The driver interpolates
// parameters, so every such statement passes through these methods.
type namedConn struct{ driverConn }

func (c namedConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.driverConn.QueryContext(ctx, text, args)
	return rows, addStatementName("query", text, err)
}

func (c namedConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.driverConn.ExecContext(ctx, text, args)
	return result, addStatementName("execute", text, err)
}

var statementNamePattern = regexp.MustCompile(`^-- name: (\w+)`)

func addStatementName(operation, text string, err error) error {
	if err == nil || errors.Is(err, driver.ErrSkip) { // database/sql compares ErrSkip by identity.
		return err
	}
	if match := statementNamePattern.FindStringSubmatch(text); match != nil {
		return fmt.Errorf("%s %s: %w", operation, match[1], err)
	}
	return err
}
