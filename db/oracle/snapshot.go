package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

const snapshotDateFormat = "'YYYY-MM-DD HH24:MI:SS.FF3'"

var snapshots = sqlstore.Snapshots{
	Statements: statements,
	SelectDate: func(column string) string {
		return "TO_CHAR(CAST(" + column + " AS TIMESTAMP(9)), " + snapshotDateFormat + ")"
	},
	Bind:          bindSnapshotValue,
	RowsPerInsert: 1,
}

func bindSnapshotValue(index int, column table.Column, value driver.Value) (string, any) {
	if value == nil {
		value = "" // Oracle stores it as NULL.
	}
	name := fmt.Sprint("value_", index)
	if column.Class == table.Date {
		return "TO_TIMESTAMP(:" + name + ", " + snapshotDateFormat + ")", sql.Named(name, value)
	}
	return ":" + name, sql.Named(name, value)
}

func (c *Control) ReadControlTable(ctx context.Context, spec store.ControlTable) (batch *table.Batch, err error) {
	err = c.withConn(ctx, func(ctx context.Context, conn *sql.Conn) (err error) {
		batch, err = snapshots.ReadTable(ctx, conn, spec)
		return err
	})
	return batch, err
}

func (c *Control) RestoreControlTables(ctx context.Context, tables []store.TableSnapshot) error {
	return c.withConn(ctx, func(ctx context.Context, conn *sql.Conn) error {
		// DDL commits, so it precedes the transaction. A gap in the ids is harmless if the restore then fails.
		for _, snapshot := range tables {
			if err := restartIdentity(ctx, conn, snapshot); err != nil {
				return fmt.Errorf("restart the identity of %s: %w", snapshot.Name, err)
			}
		}
		transaction, err := conn.BeginTx(ctx, nil)
		if err != nil {
			return fmt.Errorf("begin the restore: %w", err)
		}
		defer func() { _ = transaction.Rollback() }() // It fails after a commit, and a broken connection rolls back too.
		for _, snapshot := range tables {
			if err := snapshots.RestoreTable(ctx, transaction, addKeyColumn(snapshot)); err != nil {
				return err
			}
		}
		return transaction.Commit()
	})
}

// addKeyColumn repeats an activation's test_id in legacy_test_id, which only Oracle has and a snapshot omits.
func addKeyColumn(snapshot store.TableSnapshot) store.TableSnapshot {
	const keyColumn = "legacy_test_id"
	if snapshot.Name != "fcc_activation" {
		return snapshot
	}
	snapshot.Columns = append(slices.Clip(snapshot.Columns), keyColumn)
	snapshot.Batches = sqlstore.Map(snapshot.Batches, func(batch *table.Batch) *table.Batch {
		vector := *batch.FindVector("test_id")
		vector.Name = keyColumn
		return &table.Batch{Columns: append(slices.Clip(batch.Columns), vector.Column), Vectors: append(slices.Clip(batch.Vectors), &vector)}
	})
	return snapshot
}

func restartIdentity(ctx context.Context, conn *sql.Conn, snapshot store.TableSnapshot) error {
	if !snapshot.HasIdentity {
		return nil
	}
	var maxID int64
	if err := conn.QueryRowContext(ctx, strings.Replace(statements.Get("GetMaxIdentity"), "fcc_test", snapshot.Name, 1)).Scan(&maxID); err != nil {
		return err
	}
	for _, batch := range snapshot.Batches {
		for _, row := range batch.ListRows() {
			maxID = max(maxID, row.GetInt64("id"))
		}
	}
	replacer := strings.NewReplacer("fcc_test", snapshot.Name, "WITH 1", fmt.Sprint("WITH ", maxID+1))
	_, err := conn.ExecContext(ctx, replacer.Replace(statements.Get("RestartIdentity")))
	return err
}
