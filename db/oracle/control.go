package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net/url"

	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

// Control implements the control store for Oracle.
type Control struct{ server }

// OpenControl creates the connection pool for u. It does not connect. The URL option schema names the
// owner of the tables, and defaults to the connecting account.
func OpenControl(u *url.URL) (*Control, error) {
	options := u.Query()
	driverURL := *u
	schema := options.Get("schema")
	if schema != "" && !identifierPattern.MatchString(schema) {
		return nil, fmt.Errorf("the URL option schema must be an unquoted identifier, not %.40q", schema)
	}
	options.Del("schema")
	driverURL.RawQuery = options.Encode()
	dbEndpoint, err := parseEndpoint(&driverURL)
	if err != nil {
		return nil, err
	}
	return newControl(dbEndpoint, schema), nil
}

func newControl(dbEndpoint endpoint, schema string) *Control {
	return &Control{openPool("control", dbEndpoint, "ConfigureControlSession", schema)}
}

func (c *Control) CheckReady(ctx context.Context) error {
	versions, err := c.ListAppliedVersions(ctx)
	if err != nil {
		return err
	}
	return c.wrapError(c.Dialect().CheckVersions(versions))
}

func (*Control) Dialect() migrations.Dialect { return migrations.Oracle }

func (c *Control) ListAppliedVersions(ctx context.Context) ([]int64, error) {
	return migrations.ListAppliedVersions(ctx, func(ctx context.Context, name string) ([]int64, error) {
		rows, err := c.queryRows(ctx, name, nil, func(value *int64) fields { return fields{value} })
		if errorCode(err) == codeNoSuchTable {
			return nil, nil
		}
		return rows, err
	})
}

func (c *Control) Migrate(ctx context.Context) error {
	appliedVersions, err := c.ListAppliedVersions(ctx)
	if err != nil {
		return err
	}
	return c.wrapError(c.Dialect().Up(ctx, c.db, appliedVersions, migrations.Topology{}))
}

func (c *Control) WithMigrationLock(ctx context.Context, migrate func() error) error {
	var migrateErr error
	migrateWithLock := func(ctx context.Context, conn *sql.Conn) error {
		lockTx, err := conn.BeginTx(ctx, nil)
		if err != nil {
			return fmt.Errorf("begin the migration lock transaction: %w", err)
		}
		defer func() { _ = lockTx.Rollback() }() // A broken connection releases the lock too.
		_, err = lockTx.ExecContext(ctx, statements.Get("LockMigrations"))
		if err == nil {
			migrateErr = migrate()
		}
		return err
	}
	// Create the table only if it is missing: the statement needs the CREATE TABLE privilege even if the table exists.
	err := c.withConn(ctx, migrateWithLock)
	if errorCode(err) == codeNoSuchTable {
		if _, err := c.db.ExecContext(ctx, statements.Get("CreateLockTable")); err != nil {
			return errcode.MigrationDenied.Errorf(errcode.Values{Name: "INSERT on fcc_legacy_lock, or CREATE TABLE,"}, "%w", c.wrapError(err))
		}
		err = c.withConn(ctx, migrateWithLock)
	}
	return cmp.Or(err, migrateErr)
}
