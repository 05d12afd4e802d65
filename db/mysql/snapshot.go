package mysql

import (
	"context"
	"database/sql/driver"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

var snapshots = sqlstore.Snapshots{
	Statements:    sqlfiles.Load("mysql/snapshot.sql"),
	SelectDate:    func(column string) string { return column },
	Bind:          func(_ int, _ table.Column, value driver.Value) (string, any) { return "?", value },
	RowsPerInsert: 500,
}

func (c *Control) ReadControlTable(ctx context.Context, spec store.ControlTable) (*table.Batch, error) {
	batch, err := snapshots.ReadTable(ctx, c.db, spec)
	return batch, c.wrapError(err)
}

func (c *Control) RestoreControlTables(ctx context.Context, tables []store.TableSnapshot) error {
	transaction, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return c.wrapError(err)
	}
	defer func() { _ = transaction.Rollback() }() // It fails after a commit, and a broken connection rolls back too.
	for _, snapshot := range tables {
		if err := snapshots.RestoreTable(ctx, transaction, snapshot); err != nil {
			return c.wrapError(err)
		}
	}
	return c.wrapError(transaction.Commit())
}
