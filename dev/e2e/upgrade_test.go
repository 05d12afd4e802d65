package e2e

import (
	"database/sql"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/migrations"
)

// loadReleaseFixture applies the first migration to db and loads the rows in file, which version 0.1.0 wrote.
func (s *testEnv) loadReleaseFixture(db *sql.DB, dialect migrations.Dialect, file string) {
	s.t.Helper()
	s.execSQL(db, storetest.BuildReleasedStatements(s.t, dialect, 1)...)
	s.execSQL(db, servers.SplitStatements(readReleaseFixture(s.t, file))...)
}

func readReleaseFixture(t *testing.T, name string) string {
	t.Helper()
	return string(must(os.ReadFile("testdata/released/" + name))(t))
}

func TestFirstReleaseDataIsMigratedResumedAndVerified(t *testing.T) {
	t.Parallel()
	source := newSource(t, legacy.Schema)
	s := newUnmigratedEnv(t, source)
	s.execSQL(source.DB, readReleaseFixture(t, "source.sql"))
	s.loadReleaseFixture(s.Control.DB, migrations.MySQL, "control.sql")
	s.loadReleaseFixture(s.Target.DB, migrations.ClickHouse, "clickhouse.sql")
	// Backdate heartbeats and deadlines by one hour, so that the test does not depend on the system clock.
	s.execSQL(s.Control.DB, "UPDATE fcc_legacy_import SET heartbeat_at = UTC_TIMESTAMP() - INTERVAL 1 HOUR, pending_deadline_at = UTC_TIMESTAMP() - INTERVAL 1 HOUR")
	const historyQuery = "SELECT pass_id, state, cutoff_day, ceiling_id, started_at, finished_at, rows_imported, sql_hash FROM fcc_legacy_pass WHERE pass_id <= 2"
	completedPasses := s.queryLines(s.Control.DB, historyQuery)
	before := s.takeSnapshot()
	assert.Contains(t, s.runCommand(1, "verify").Stderr, "fccimport migrate")

	require.NoError(t, s.Migrate(t.Context()))
	require.Empty(t, s.takeSnapshot().Diff(before))
	status := s.startServer().completePass("/start")
	for kind, expectedSkippedRows := range map[int]int64{speed: 10, latency: 0} {
		assert.EqualValues(t, 3+kind, *status[kind].PassID, "the pass was resumed")
		assert.Equal(t, expectedSkippedRows, status[kind].RowsSkipped, "only the pending speed batch was already stored")
		assert.EqualValues(t, 96, status[kind].Totals.Rows())
		assert.EqualValues(t, 2, status[kind].Totals.DevicesUnresolved)
	}
	s.runCommand(0, "verify")
	assert.Equal(t, completedPasses, s.queryLines(s.Control.DB, historyQuery))

	freshEnv := newEnv(t, source)
	freshEnv.startServer().completePass("/start")
	assert.Empty(t, s.takeSnapshot().Diff(freshEnv.takeSnapshot()))
}
