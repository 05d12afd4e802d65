package clickhouse

import (
	"database/sql"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

func execStatements(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

// requireTableCode requires that an attempt and `check` both refuse the table with expected, or accept it if that is empty.
func requireTableCode(t *testing.T, target *Target, kind model.Kind, expected errcode.Code) error {
	t.Helper()
	findings, err := target.Inspect(t.Context(), []model.Kind{kind})
	require.NoError(t, err)
	require.Equal(t, expected, errcode.Find(inspect.JoinFailures(findings)).Code, findings)
	err = target.CheckTable(t.Context(), kind)
	require.Equal(t, expected, errcode.Find(err).Code, err)
	require.Equal(t, expected == "", err == nil, err)
	require.False(t, retry.IsTransient(err))
	return err
}

func TestAlteredTableIsRefusedUntilFixed(t *testing.T) {
	database := newMigratedDatabase(t)
	target := mustOpen(t, database.CreateTestAccount(t, servers.ClickHouseImporter), "")
	const lateDeadline = "DROP CONSTRAINT sent_in_time, ADD CONSTRAINT sent_in_time CHECK nowInBlock() <= send_by + 3600"
	for alteration, expected := range map[string]errcode.Code{
		"MODIFY COLUMN speed_kbps Nullable(Int16)":      errcode.TargetColumnType,
		"MODIFY COLUMN started_at DateTime64(0, 'UTC')": errcode.TargetColumnType,
		"MODIFY COLUMN legacy_speed Nullable(Float32)":  errcode.TargetColumnType,
		"MODIFY COLUMN direction Int8":                  errcode.TargetColumnType,
		lateDeadline:                                    errcode.TargetTableUnsafe,
		"MODIFY COLUMN direction Enum8('NONE' = 0, 'DOWNLOAD' = 1, 'UPLOAD' = 2, 'BOTH' = 3)":               "",
		"MODIFY COLUMN serial String, MODIFY COLUMN finished_at Nullable(DateTime64(3, 'America/Chicago'))": "",
		"ADD COLUMN IF NOT EXISTS note String, ADD CONSTRAINT short_note CHECK length(note) < 9":            "",
	} {
		execStatements(t, database.DB, "ALTER TABLE fcc_result_speed "+alteration)
		if requireTableCode(t, target, model.Speed, expected) == nil {
			continue
		}
		findings, err := target.Inspect(t.Context(), []model.Kind{model.Speed})
		require.NoError(t, err)
		execStatements(t, database.DB, findings[len(findings)-1].Fix)
		require.NoError(t, target.CheckTable(t.Context(), model.Speed), alteration)
	}
	execStatements(t, database.DB, "ALTER TABLE fcc_result_latency DROP COLUMN latency_ms")
	assert.Equal(t, "fcc_result_latency.latency_ms", errcode.Find(requireTableCode(t, target, model.Latency, errcode.TargetColumnMissing)).Name)
}

func TestHiddenRowsAreRefused(t *testing.T) {
	server := servers.SharedClickHouse(t)
	execStatements(t, server.DB, "DROP DATABASE IF EXISTS "+server.Restricted.Database, "CREATE DATABASE "+server.Restricted.Database)
	adminLogin := server.Admin.WithDatabase(server.Restricted.Database)
	admin := mustOpen(t, adminLogin, "")
	require.NoError(t, admin.Migrate(t.Context()))
	restricted := mustOpen(t, server.Restricted, "")
	require.ErrorIs(t, restricted.CheckTable(t.Context(), model.Latency), errcode.TargetRowsHidden, "while the table is empty")

	require.NoError(t, insertRows(t.Context(), admin, 5, getFutureDeadline()))
	require.ErrorContains(t, requireTableCode(t, restricted, model.Latency, errcode.TargetRowsHidden), "restricted (USING legacy_result_id <= 1)")
	stubStatement(t, "ListRowPolicies", "SELECT throwIf(1, 'access denied')")
	require.ErrorContains(t, restricted.CheckTable(t.Context(), model.Latency), "a row policy (USING legacy_result_id <= 1)")
	require.ErrorIs(t, restricted.DeletePasses(t.Context(), model.Latency, idrange.Range{First: 1, Last: 1}, nil), errcode.TargetRowsHidden)
	assert.NoError(t, requireTableCode(t, restricted, model.Speed, ""))
	assert.NoError(t, requireTableCode(t, admin, model.Latency, ""))

	filtered := mustOpen(t, server.WithProtocol(servers.HTTP, adminLogin), "additional_table_filters="+url.QueryEscape("{'fcc_result_latency':'pass_id=9'}"))
	assert.ErrorContains(t, requireTableCode(t, filtered, model.Latency, errcode.TargetRowsHidden), "additional_table_filters")
}

func TestSettingsCannotChangeWhatIsRead(t *testing.T) {
	database := newMigratedDatabase(t)
	require.NoError(t, insertRows(t.Context(), mustOpen(t, database.Admin, ""), 20000, getFutureDeadline()))
	execStatements(t, database.DB, "DELETE FROM fcc_result_latency WHERE legacy_result_id < 100")
	batch := model.BatchID{Pass: 1, Number: 1}

	target := mustOpen(t, database.Admin, "apply_deleted_mask=0&ignore_cold_parts_seconds=60")
	stats, err := target.GetBatchStats(t.Context(), model.Latency, batch)
	require.NoError(t, err)
	assert.EqualValues(t, 19900, stats.Rows)
	assert.Zero(t, target.options.Settings["ignore_cold_parts_seconds"], "only Cloud acts on it")

	_, err = mustOpen(t, database.Admin, "max_rows_to_read_leaf=10&read_overflow_mode_leaf=break").GetBatchStats(t.Context(), model.Latency, batch)
	assert.ErrorIs(t, err, errcode.TargetLimitReached)
}

func TestForeignConstraintIsNotTakenForDeadline(t *testing.T) {
	database := newMigratedDatabase(t)
	execStatements(t, database.DB, "ALTER TABLE fcc_result_latency ADD CONSTRAINT `no zero` CHECK legacy_result_id > 0")
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		err := insertRows(t.Context(), mustOpen(t, withProtocol(database.Admin), ""), 2, getFutureDeadline())
		require.ErrorIs(t, err, errcode.TargetConstraintViolated)
		assert.Equal(t, "no zero", errcode.Find(err).Name)
		assert.False(t, retry.IsTransient(err))
		assert.NotErrorIs(t, err, store.ErrQueryTimeout)
	})
}
