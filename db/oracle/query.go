package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
)

// server is a connection pool and the label that prefixes its errors.
type server struct {
	db       *sql.DB
	label    string
	readOnly bool
}

// Close closes the connection pool.
func (s *server) Close() error { return s.db.Close() }

// connFunc is an operation on one connection. Its context is never canceled; the connection is aborted instead.
type connFunc func(context.Context, *sql.Conn) error

// withConn runs operation on a dedicated connection, and discards the connection on error.
func (s *server) withConn(ctx context.Context, operation connFunc) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.wrapError(err)
	}
	defer conn.Close()
	var session *abortableConn
	if err := conn.Raw(func(raw any) error { session = raw.(*abortableConn); return nil }); err != nil {
		return s.wrapError(err)
	}
	stopAbort := context.AfterFunc(ctx, session.abort)
	if s.readOnly {
		operation = withReadOnlyTransaction(operation)
	}
	err = operation(context.WithoutCancel(ctx), conn)
	// The driver may report a socket that was closed during a fetch as the end of the result set.
	err = cmp.Or(session.timeoutError(), err)
	if !stopAbort() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn }) // ErrBadConn makes database/sql discard the connection.
	}
	return s.wrapError(err)
}

func withReadOnlyTransaction(operation connFunc) connFunc {
	return func(ctx context.Context, conn *sql.Conn) error {
		if _, err := conn.ExecContext(ctx, statements.Get("SetSourceReadOnly")); err != nil {
			return fmt.Errorf("begin read-only transaction: %w", err)
		}
		if err := operation(ctx, conn); err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, statements.Get("EndTransaction")); err != nil {
			return fmt.Errorf("end read-only transaction: %w", err)
		}
		return nil
	}
}

// binds maps a statement's parameter names to their values.
type binds map[string]driver.Value

func (b binds) toNamedValues() []driver.NamedValue {
	var args []driver.NamedValue
	for i, name := range slices.Sorted(maps.Keys(b)) {
		args = append(args, driver.NamedValue{Name: name, Ordinal: i + 1, Value: b[name]})
	}
	return args
}

func (b binds) toArgs() (args []any) {
	for _, arg := range b.toNamedValues() {
		args = append(args, sql.Named(arg.Name, arg.Value))
	}
	return args
}

// execStatement runs the named statement in autocommit mode and returns the number of matched rows.
func (s *server) execStatement(ctx context.Context, name string, params binds) (matchedRows int64, err error) {
	err = s.withConn(ctx, func(ctx context.Context, conn *sql.Conn) error {
		result, err := conn.ExecContext(ctx, statements.Get(name), params.toArgs()...)
		if err != nil {
			return fmt.Errorf("execute %s: %w", name, err)
		}
		matchedRows, err = result.RowsAffected()
		return err
	})
	return matchedRows, err
}

// fields lists the scan destinations of a row, in column order.
type fields []any

func (s *server) queryRows[T any](ctx context.Context, name string, params binds, getFields func(*T) fields) (items []T, err error) {
	err = s.withConn(ctx, func(ctx context.Context, conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, statements.Get(name), params.toArgs()...)
		if err != nil {
			return fmt.Errorf("query %s: %w", name, err)
		}
		defer rows.Close()
		for rows.Next() {
			var item T
			if err := rows.Scan(getFields(&item)...); err != nil {
				return fmt.Errorf("scan row of %s: %w", name, err)
			}
			items = append(items, item)
		}
		return rows.Err()
	})
	return items, err
}

// queryRow runs the named query and scans its single row into destinations.
func (s *server) queryRow(ctx context.Context, name string, params binds, destinations fields) error {
	return s.withConn(ctx, func(ctx context.Context, conn *sql.Conn) error {
		if err := conn.QueryRowContext(ctx, statements.Get(name), params.toArgs()...).Scan(destinations...); err != nil {
			return fmt.Errorf("query %s: %w", name, err)
		}
		return nil
	})
}
