package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

func (c *Control) Migrate(ctx context.Context) error {
	connector, err := mysqldriver.NewConnector(c.config)
	if err != nil {
		return c.wrapError(err)
	}
	db := sql.OpenDB(migrationConnector{sessionConnector{Connector: connector, statements: controlSessionStatements}})
	defer db.Close()
	appliedVersions, err := c.ListAppliedVersions(ctx)
	if err == nil {
		err = c.wrapError(c.Dialect().Up(ctx, db, appliedVersions, migrations.Topology{}))
	}
	if errorNumber(err) == errTableDenied {
		return errcode.MigrationDenied.Errorf(errcode.Values{Name: "SELECT, INSERT, UPDATE, CREATE, ALTER and DROP on the schema"}, "%w", err)
	}
	return err
}

type migrationConnector struct{ driver.Connector }

func (c migrationConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	return migrationConn{conn}, err
}

// migrationConn emulates ADD COLUMN IF NOT EXISTS, which MySQL does not support. ALTER TABLE is atomic,
// so a duplicate column error means that an interrupted migration already applied the statement.
type migrationConn struct{ driver.Conn }

func (c migrationConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	const errColumnExists = 1060
	result, err := c.Conn.(driver.ExecerContext).ExecContext(ctx, query, args)
	if errorNumber(err) == errColumnExists {
		return driver.ResultNoRows, nil
	}
	return result, err
}

func (c *Control) WithMigrationLock(ctx context.Context, migrate func() error) error {
	conn, err := c.db.Conn(ctx)
	if err != nil {
		return c.wrapError(err)
	}
	// Discarding the connection releases the lock.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	locked, err := controldb.New(conn).LockMigrations(ctx)
	// Percona XtraDB Cluster refuses GET_LOCK with an unknown error, and MariaDB's Galera as not supported.
	const errUnknown, errNotSupported = 1105, 1235
	if number := errorNumber(err); number == errUnknown || number == errNotSupported {
		return c.wrapError(errcode.MigrationLockDenied.Errorf(errcode.Values{}, "the server refuses the migration lock: %w", err))
	}
	if err != nil {
		return c.wrapError(err)
	}
	if !locked {
		return c.wrapError(errcode.MigrationLockTimeout.Errorf(errcode.Values{}, "timed out after 10m waiting for the migration lock"))
	}
	return migrate()
}
