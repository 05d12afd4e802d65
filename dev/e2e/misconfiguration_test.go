package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// assertPassRejected posts path for latency and asserts that the pass fails, names each of expectedValues, and writes nothing.
func (s *testEnv) assertPassRejected(server testServer, path string, expectedValues ...string) pipeline.Status {
	s.t.Helper()
	before := s.takeSnapshot()
	status := server.runPass(path + "?kind=latency")[latency]
	assert.Equal(s.t, model.Failed, status.State)
	for _, value := range expectedValues {
		assert.Contains(s.t, getLastError(status), value)
	}
	assert.Empty(s.t, s.takeSnapshot().Diff(before))
	return status
}

func assertErrorCount(t *testing.T, status pipeline.Status, expectedCode errcode.Code, expectedCount int64) {
	t.Helper()
	require.ErrorIs(t, status.Err(), expectedCode)
	assert.Equal(t, expectedCount, status.ErrorValues.Count)
}

func TestStaleControlDatabaseIsRejected(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	server.completePass("/start?before=2021-11-04")
	s.execSQL(s.Control.DB, "CREATE TABLE backup AS SELECT * FROM fcc_legacy_import")
	server.completePass("/start?before=2021-11-06")
	s.execSQL(s.Control.DB, "REPLACE INTO fcc_legacy_import SELECT * FROM backup")
	s.runCommand(1, "check")
	for _, path := range []string{"/start", "/backfill"} {
		assertErrorCount(t, s.assertPassRejected(server, path), errcode.RowsUnaccounted, 1440)
	}
}

func TestWrongClickHouseIsRejected(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	server.completePass("/start?before=2021-11-04")
	otherEnv := newEnv(t, s.source)
	misconfiguredServer := s.startServer(rig.Settings{"FCC_CLICKHOUSE_URL": otherEnv.TargetLogin.URL()})
	for _, path := range []string{"/start", "/backfill"} {
		assertErrorCount(t, otherEnv.assertPassRejected(misconfiguredServer, path), errcode.RowsLost, 1440)
	}
	server.completePass("/start")
	assert.Empty(t, s.takeSnapshot().Diff(must(getReferenceImport())(t).Snapshot))
}

func TestBackfillRepopulatesRestoredClickHouse(t *testing.T) {
	t.Parallel()
	const restoreStatement = "ALTER TABLE fcc_result_latency DELETE WHERE pass_id > 2 SETTINGS mutations_sync = 1"
	s := newStandardEnv(t)
	server := s.startServer()
	server.completePass("/start?kind=latency&before=2021-11-04")
	server.completePass("/start?kind=latency&before=2021-11-06")
	s.execSQL(s.Target.DB, restoreStatement)
	assertErrorCount(t, s.assertPassRejected(server, "/start"), errcode.RowsLost, 1440)
	assert.True(t, server.getStatus()[latency].NeedsAcceptLoss)
	backlog := getBacklog(server.completePass("/backfill?kind=latency&acceptLoss=true")[latency])
	assert.Equal(t, backlog[1], backlog[0], "the backlog must contain only rows of open windows")

	// Repeat with an unfinished pass.
	slowServer := s.startServer(slowInsertSettings)
	slowServer.postAccepted("/start?kind=latency")
	slowServer.waitForStatus(hasLatencyRows)
	slowServer.postAccepted("/stop")
	slowServer.waitForStatus(rig.NoneRunning)
	deletedRows := s.queryLines(s.Target.DB, "SELECT count() FROM fcc_result_latency WHERE pass_id > 2")[0]
	s.execSQL(s.Target.DB, restoreStatement)
	assertErrorCount(t, s.assertPassRejected(server, "/start"), errcode.RowsLost, must(strconv.ParseInt(deletedRows, 10, 64))(t))
	assert.Positive(t, *server.completePass("/start?kind=latency&acceptLoss=true")[latency].BacklogRows)
	server.completePass("/backfill?kind=latency")
	assert.EqualValues(t, 7200, s.runVerify(0, "--kind", "latency")[0].Sums.Stored)
	server.completePass("/start?kind=latency")
}

func TestChangedZoneIsRejected(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	denverSettings := rig.Settings{"FCC_SOURCE_TIMEZONE": "America/Denver"}
	s.startServer(denverSettings).completePass("/start?before=2000-01-01")
	s.startServer().completePass("/start?kind=speed&before=2021-11-04")
	assert.Contains(t, s.startServer(denverSettings).sendRequest(http.MethodPost, "/start?kind=latency", http.StatusConflict), string(errcode.ZoneChanged))
	for _, command := range []string{"check", "plan", "verify"} {
		result := s.With(denverSettings).Run(t.Context(), command)
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.String(), "America/Chicago")
	}
}

func TestAnEditedCronRenumbersNothing(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	server.completePass("/start?before=2021-11-06")
	s.execInSource("UPDATE ug_reactivate SET expression = '0 0 20 * * ?'")
	server.completePass("/start")
	assert.Empty(t, s.takeSnapshot().Diff(must(getReferenceImport())(t).Snapshot))
}

func TestUnsafeTargetTableIsRejected(t *testing.T) {
	t.Parallel()
	source := newStandardSource(t)
	recreateTable := func(engine string) []string {
		return []string{"RENAME TABLE fcc_result_latency TO plain", "CREATE TABLE fcc_result_latency AS plain ENGINE = " + engine}
	}
	alterTable := func(clause string) []string { return []string{"ALTER TABLE fcc_result_latency " + clause} }
	for reason, statements := range map[string][]string{
		"is partitioned":            recreateTable("MergeTree PARTITION BY toYYYYMM(started_at) ORDER BY test_id"),
		"engine ReplacingMergeTree": recreateTable("ReplacingMergeTree ORDER BY test_id"),
		"engine Buffer":             recreateTable("Buffer(currentDatabase(), plain, 1, 10, 100, 1000, 10000, 100000, 1000000)"),
		"engine Distributed":        recreateTable("Distributed(itself, currentDatabase(), plain)"),
		"forces async_insert":       alterTable("MODIFY SETTING async_insert = 1"),
		"repeated batch twice":      alterTable("MODIFY SETTING non_replicated_deduplication_window = 0"),
		"after its deadline":        alterTable("DROP CONSTRAINT sent_in_time"),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			s := newEnv(t, source)
			s.execSQL(s.Target.DB, statements...)
			assert.Contains(t, s.runCommand(1, "check").Stdout, reason)
			status := s.startServer().runPass("/start?kind=latency")[latency]
			assert.Equal(t, model.Failed, status.State)
			assert.Contains(t, getLastError(status), reason)
			assert.Equal(t, new(errcode.TargetTableUnsafe), status.ErrorCode)
			assert.Equal(t, []string{"0"}, s.queryLines(s.Control.DB, "SELECT COUNT(*) FROM fcc_test"))
		})
	}
}

func TestClickHouseURLSettingsPreserveBatchAtomicity(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	withURLOptions := func(options string) rig.Settings {
		return rig.Settings{"FCC_CLICKHOUSE_URL": fmt.Sprint(s.TargetLogin.URL(), "?", options)}
	}
	s.assertPassRejected(s.startServer(withURLOptions("deduplicate_insert=disable")), "/start", "deduplicate_insert=enable")
	status := s.startServer(withURLOptions("async_insert=1&wait_for_async_insert=0&insert_deduplicate=0&max_insert_block_size=10&limit=1&compress=lz4")).completePass("/start")
	require.Len(t, s.queryLines(s.Target.DB, "SELECT DISTINCT _part FROM fcc_result_latency"), 1)
	s.requireMatchesReference(status)
}

func TestReusedIDsAreRejected(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	server.completePass("/start?kind=latency&before=2021-11-06")
	maxID := s.queryLines(s.Target.DB, "SELECT max(legacy_result_id) FROM fcc_result_latency")[0]
	s.execInSource("DELETE FROM ug_fcc_latency_result WHERE id <= 1000",
		"UPDATE ug_fcc_latency_result SET start_date = start_date + INTERVAL 1 SECOND WHERE id IN (1001, 1002, 2878, 2879, 2880, "+maxID+")")
	warnings := server.completePass("/start?kind=latency&before=2021-11-07")[latency].Warnings // A purge or a few edits must not be treated as id reuse.
	assert.Contains(t, strings.Join(warnings, "\n"), "the stored id(s) 1001-1002,"+maxID+" have been edited")

	s.execInSource("CREATE TABLE others AS SELECT * FROM ug_fcc_latency_result WHERE start_date >= '2021-11-07'", "TRUNCATE ug_fcc_latency_result",
		"INSERT INTO ug_fcc_latency_result (ug_id, serial, start_date) SELECT ug_id, serial, start_date FROM others ORDER BY id")
	for _, path := range []string{"/start", "/backfill"} {
		require.ErrorIs(t, new(s.assertPassRejected(server, path)).Err(), errcode.SourceChanged)
	}
}
