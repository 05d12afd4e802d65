package sqlsource

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
)

// WithDriverConn calls use with the raw driver connection, because the locks and conversions of
// database/sql would cost more than all pipeline stages together. After an error it discards the
// connection, so the server does not send the remaining rows.
func WithDriverConn(conn *sql.Conn, use func(driver.Conn) error) error {
	var useErr error
	err := conn.Raw(func(raw any) error {
		useErr = use(raw.(driver.Conn))
		if useErr != nil {
			return driver.ErrBadConn
		}
		return nil
	})
	if useErr != nil {
		return useErr
	}
	return err
}

// ReadPrepared runs a query's prepared statement. After an error, the connection must be dropped.
func ReadPrepared(ctx context.Context, statement driver.Stmt, query Query, read func(driver.Rows) error) error {
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, query.Args)
	if err != nil {
		return err
	}
	if err := read(rows); err != nil {
		return err
	}
	return rows.Close()
}

// ForEachRow calls visit for each of rows. The values are valid until visit returns.
func ForEachRow(rows driver.Rows, visit func([]driver.Value) error) error {
	values := make([]driver.Value, len(rows.Columns()))
	for {
		// Only an unwrapped io.EOF marks the end: the error of a broken connection may wrap one.
		if err := rows.Next(values); err == io.EOF { //nolint:errorlint // See above.
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(values); err != nil {
			return err
		}
	}
}
