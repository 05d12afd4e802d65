package e2e

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

const secondReleaseDirectory = "testdata/released-159b499/"

// newSecondReleaseEnv returns an unmigrated testEnv with the schema and rows that commit 159b499 left.
func newSecondReleaseEnv(t *testing.T) *testEnv {
	t.Helper()
	readFixture := func(name string) string { return string(must(os.ReadFile(secondReleaseDirectory + name))(t)) }
	s := newUnmigratedEnv(t, newSource(t, legacy.Schema))
	s.execSQL(s.source.DB, readReleaseFixture(t, "source.sql"), readFixture("source_changes.sql"))
	loadFixture := func(db *sql.DB, dialect migrations.Dialect, name string) {
		schema, _, _ := strings.Cut(must(dialect.BuildScript())(t), "-- 00003_")
		s.execSQL(db, servers.SplitStatements(schema+readFixture(name))...)
	}
	loadFixture(s.Control.DB, migrations.MySQL, "control.sql")
	loadFixture(s.Target.DB, migrations.ClickHouse, "clickhouse.sql")
	// Backdate heartbeats and deadlines by one hour, so that the test does not depend on the system clock.
	s.execSQL(s.Control.DB, "UPDATE fcc_legacy_import SET heartbeat_at = UTC_TIMESTAMP() - INTERVAL 1 HOUR, pending_deadline_at = UTC_TIMESTAMP() - INTERVAL 1 HOUR")
	return s
}

// releasedReportFields are fields of a verification report that commit 159b499 already had.
type releasedReportFields struct {
	OK                  bool
	StoredRows          int64
	ProvenByReport      int64
	Sums                struct{ Excepted int64 }
	AcceptedDifferences struct{ Count int64 }
}

func TestSecondReleaseDataIsMigratedResumedAndVerified(t *testing.T) {
	t.Parallel()
	s := newSecondReleaseEnv(t)
	readHistory := func() []string {
		return append(
			s.queryLines(s.Control.DB, "SELECT pass_id, state, cutoff_day, ceiling_id, started_at, finished_at, rows_imported, rows_lost, warning_list, "+
				"undone_by, undone_at, undone_reason FROM fcc_legacy_pass WHERE pass_id <= 10 ORDER BY pass_id"),
			s.queryLines(s.Control.DB, "SELECT id, result_id, exception_type, fingerprint, added_by, added_at, withdrawn_at FROM fcc_legacy_exception ORDER BY id")...)
	}
	history := readHistory()
	require.Len(t, history, 8+5)
	before := s.takeSnapshot()
	assert.Contains(t, s.runCommand(1, "verify").Stderr, "fccimport migrate")
	require.NoError(t, s.Migrate(t.Context()))
	require.Empty(t, s.takeSnapshot().Diff(before))

	s.runCommand(0, "run")
	passes := decodeJSON[struct{ Items []pipeline.PassRecord }](t, s.runCommand(0, "passes", "--json").Stdout).Items
	passesByID := model.IndexBy(passes, func(pass pipeline.PassRecord) int64 { return pass.ID })
	for passID, expectedSkippedRows := range map[int64]int64{11: 10, 12: 0} {
		pass := passesByID[passID]
		assert.Equal(t, model.Completed, pass.Outcome)
		assert.Equal(t, []int64{2, 48}, []int64{pass.Attempts, pass.Rows()}, "pass %d was resumed", passID)
		assert.Equal(t, expectedSkippedRows, pass.RowsSkipped, "only the pending speed batch was already stored")
	}
	for _, table := range []string{"fcc_result_speed", "fcc_result_latency"} {
		assert.Equal(t, []string{"96|96|96"}, s.queryLines(s.Target.DB, "SELECT count(), uniqExact(legacy_result_id), max(legacy_result_id) FROM "+table))
	}
	assert.Equal(t, history, readHistory())

	verifyKinds := func(code int, args ...string) []releasedReportFields {
		stdout := s.runCommand(code, append([]string{"verify", "--json"}, args...)...).Stdout
		return decodeJSON[struct{ Kinds []releasedReportFields }](t, stdout).Kinds
	}
	against := []string{"--against", secondReleaseDirectory + "report.json"}
	for _, reports := range [][]releasedReportFields{verifyKinds(0), verifyKinds(0, against...)} {
		assert.Equal(t, []int64{96, 96}, []int64{reports[speed].StoredRows, reports[latency].StoredRows})
		assert.EqualValues(t, 2, reports[speed].AcceptedDifferences.Count, "the fingerprints still match")
		assert.EqualValues(t, 1, reports[latency].Sums.Excepted)
	}

	s.execInSource("DELETE FROM ug_fcc_speed_result WHERE id BETWEEN 5 AND 30")
	assert.False(t, verifyKinds(1)[speed].OK)
	assert.EqualValues(t, 26, verifyKinds(0, against...)[speed].ProvenByReport, "the filed digests still match")
}
