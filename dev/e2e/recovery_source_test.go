package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func buildLatencyView(latencyExpression, whereClause string) string {
	return "-- name: ug_fcc_latency_result\nSELECT id, ug_id, serial, start_date, " + latencyExpression +
		", packets_sent, packets_received, tier, target, status FROM ug_fcc_latency_result " + whereClause
}

func TestRecoveryFromInvalidSourceData(t *testing.T) {
	t.Parallel()
	addException := func(s *testEnv, message, ids string) {
		s.runCommand(0, s.parseSuggestedCommand(message, "exception add", ids, "a test")...)
	}
	for name, c := range map[string]struct {
		failAndRecover func(*testEnv)
		rows           int
	}{
		"an unreadable row": {func(s *testEnv) {
			s.execInSource("UPDATE ug_fcc_latency_result SET start_date = '0000-00-00' WHERE id = 7")
			addException(s, s.requireRunFails("id 7 (campaign 1, column start_date)"), "7")
		}, 19},
		"an unreadable row in a pending batch": {func(s *testEnv) {
			s.leavePendingBatch("/start?kind=latency")
			s.execInSource("UPDATE ug_fcc_latency_result SET serial = NULL WHERE id = 3")
			addException(s, s.requireRunFails("id 3 (campaign 1, column serial)"), "3")
		}, 19},
		"a repeated id": {func(s *testEnv) {
			s.execInSource("ALTER TABLE ug_fcc_latency_result DROP PRIMARY KEY, ADD PRIMARY KEY (id, start_date)", insertLatency+"(7, 1, 'b', '2024-05-09')")
			addException(s, s.requireRunFails("id 7 (column id"), "7")
		}, 19},
		"an id beyond 63 bits": {func(s *testEnv) {
			s.execInSource("ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT UNSIGNED", insertLatency+"(9223372036854775813, 1, 'b', '2024-05-09')")
			s.requireRunFails("9223372036854775813", string(errcode.SourceIntegerInvalid), "FCC_SOURCE_VIEWS_FILE")
			s.useViews(buildLatencyView("latency", "WHERE id < 9223372036854775808"))
		}, 20},
		"a campaign's name that is not text": {func(s *testEnv) {
			s.execInSource("ALTER TABLE update_group MODIFY name VARBINARY(255)", "INSERT INTO update_group VALUES (1, X'53FC31', 7)")
			s.requireRunFails("update_group", "FCC_SOURCE_VIEWS_FILE")
			s.useViews("-- name: update_group\nSELECT id, CONVERT(name USING latin1) AS name, location_id FROM update_group")
		}, 20},
		"stored rows that were corrected": {func(s *testEnv) {
			s.importTenDays()
			s.execInSource("UPDATE ug_fcc_latency_result SET serial = 'A'")
			s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails(string(errcode.SourceChanged)), "exception add", "a test")...)
		}, 20},
		"stored rows that were corrected under a pending batch": {func(s *testEnv) {
			s.importTenDays()
			s.leavePendingBatch("/start?kind=latency")
			s.execInSource("UPDATE ug_fcc_latency_result SET serial = 'A'")
			s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails(string(errcode.SourceChanged)), "exception add", "a test")...)
		}, 20},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTwentyDayEnv(t)
			c.failAndRecover(s)
			s.requireImportVerifies(c.rows)
		})
	}
}

func TestRecoveryFromReusedIDs(t *testing.T) {
	t.Parallel()
	s := newTwentyDayEnv(t)
	s.runCommand(0, "run", "--before", "2024-06-01")
	report := filepath.Join(t.TempDir(), "report.json")
	require.NoError(t, os.WriteFile(report, []byte(s.runCommand(0, "verify", "--json").Stdout), 0o600))
	s.execInSource("TRUNCATE ug_fcc_latency_result", insertLatency+"(1, 2, 'b', '2024-07-01'), (2, 2, 'b', '2024-07-02'), (3, 2, 'b', '2024-07-03')")
	assert.NotContains(t, s.requireRunFails(string(errcode.SourceChanged)), "undo")
	s.execInSource("UPDATE ug_fcc_latency_result SET id = id + 20")
	s.requireImportVerifies(23, "--against", report)
}
