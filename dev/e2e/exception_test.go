package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// newTenDayEnv returns a testEnv with one latency row at noon on each of March 1-10, 2021. Its id is the day of the month.
func newTenDayEnv(t *testing.T) *testEnv {
	t.Helper()
	s := newEnvWithSQL(t, "INSERT INTO update_group VALUES (1, 'Study', 7)", "INSERT INTO cpe VALUES (1, 'a', NULL)")
	for id := 1; id <= 10; id++ {
		s.addLatencyRow(id, fmt.Sprintf("'2021-03-%02d 12:00:00'", id))
	}
	return s
}

func (s *testEnv) addLatencyRow(id int, start string) {
	s.t.Helper()
	s.execInSource(fmt.Sprintf("INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date, latency, tier) VALUES (%d, 1, 'a', %s, 20, 1000)", id, start))
}

func (s *testEnv) runException(code int, verb, ids string, extraArgs ...string) rig.Result {
	s.t.Helper()
	return s.runCommand(code, append([]string{"exception", verb, "--kind", "latency", "--id", ids, "--reason", "because " + verb}, extraArgs...)...)
}

func (s *testEnv) listExceptions() []admin.Exception {
	s.t.Helper()
	return decodeJSON[struct{ Exceptions []admin.Exception }](s.t, s.runCommand(0, "exception", "list", "--json").Stdout).Exceptions
}

func (s *testEnv) queryStoredLatencyIDs() string {
	s.t.Helper()
	return strings.Join(s.queryLines(s.Target.DB, "SELECT legacy_result_id FROM fcc_result_latency WHERE source = 'LEGACY_ETL' ORDER BY 1"), " ")
}

func TestExceptionsExcludeInvalidRows(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	s.execInSource("ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT NOT NULL, DROP PRIMARY KEY, ADD KEY (id)", "UPDATE ug_fcc_latency_result SET serial = NULL WHERE id = 2")
	s.addLatencyRow(4, "'2021-03-04 13:00:00'")
	s.addLatencyRow(11, "'0000-00-00'")
	s.addLatencyRow(12, "'2237-01-01'")
	server := s.startServer()
	failedStatus := server.runPass("/start?kind=latency")[latency]
	require.Equal(t, model.Failed, failedStatus.State, "an unreadable row without an exception must fail the pass")
	assert.Contains(t, getLastError(failedStatus), "fccimport exception add")

	assert.Contains(t, s.runException(1, "add", "2,13-15").Stderr, "[EXCEPTION_ID_UNKNOWN]")
	assert.Empty(t, s.listExceptions(), "a rejected command must add no exception")
	assert.Regexp(t, `LATENCY +11 +excluded .* Ada .* because add \[.*start_date`, s.runException(0, "add", "2, 4", "--id", "11-12", "--by", "Ada").Stdout)
	assert.Contains(t, s.runException(0, "add", "2").Stdout, "1 row(s) had the same exception already")
	assert.Len(t, s.listExceptions(), 4)

	assert.Zero(t, *server.completePass("/start?kind=latency")[latency].BacklogRows)
	assert.Equal(t, "1 3 5 6 7 8 9 10", s.queryStoredLatencyIDs())
	sums := decodeJSON[struct {
		Kinds []struct{ Sums map[string]int64 }
	}](t, s.runCommand(0, "verify", "--kind", "latency", "--json").Stdout).Kinds[0].Sums
	assert.EqualValues(t, 5, sums["excepted"], "two rows have the id 4")
	assert.Zero(t, sums["atOrAfterWatermark"], "the excluded future-dated row must not count as atOrAfterWatermark")

	s.execInSource("UPDATE ug_fcc_latency_result SET serial = 'a' WHERE id = 2")
	assert.Contains(t, s.runException(1, "withdraw", "2,3").Stderr, "[EXCEPTION_NOT_FOUND]")
	assert.Contains(t, s.runException(0, "withdraw", "2").Stdout, "Backlog: 1 row(s).")
	assert.EqualValues(t, 1, *server.getStatus()[latency].BacklogRows)
	s.runCommand(1, "verify")
	server.completePass("/backfill?kind=latency")
	assert.Equal(t, "1 2 3 5 6 7 8 9 10", s.queryStoredLatencyIDs())
	s.runCommand(0, "verify")

	withdrawnException := s.listExceptions()[3]
	assert.Equal(t, []any{int64(2), "Ada", "because add", "because withdraw"}, []any{withdrawnException.ResultID, withdrawnException.Added.By, withdrawnException.Added.Reason, withdrawnException.Withdrawn.Reason})
}

func TestExcludedRowLeavesBacklog(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	server := s.startServer()
	server.completePass("/start?kind=latency")
	s.addLatencyRow(11, "'2021-03-02 13:00:00'")
	require.EqualValues(t, 1, *server.completePass("/start?kind=latency")[latency].BacklogRows)
	s.addLatencyRow(12, "'2021-03-02 14:00:00'")
	s.runException(0, "add", "12")
	assert.EqualValues(t, 1, *server.getStatus()[latency].BacklogRows, "id 12 was never counted in RowsOwed")
	s.runException(0, "add", "11")
	status := server.getStatus()[latency]
	assert.Zero(t, *status.BacklogRows)
	assert.Equal(t, model.Completed, status.State)
	s.runCommand(0, "verify")
}

func TestAcceptedDifferenceIsExactAndExcludesNoRow(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	server := s.startServer()
	server.completePass("/start?kind=latency")
	assert.Contains(t, s.runException(1, "add", "3").Stderr, "[EXCEPTION_NO_DIFFERENCE]")
	s.execInSource("UPDATE ug_fcc_latency_result SET latency = 21 WHERE id = 3")
	s.runCommand(1, "verify")
	assert.Regexp(t, "difference accepted .*21.*20", s.runException(0, "add", "3").Stdout)
	s.runCommand(0, "verify")

	s.execInSource("UPDATE ug_fcc_latency_result SET latency = 22 WHERE id = 3")
	s.runCommand(1, "verify")
	s.runException(0, "add", "3")
	s.runCommand(0, "verify")
	exceptions := s.listExceptions()
	require.Len(t, exceptions, 2)
	assert.Nil(t, exceptions[0].Withdrawn)
	assert.Equal(t, "replaced by a new exception", exceptions[1].Withdrawn.Reason)

	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency DELETE WHERE legacy_result_id = 3 SETTINGS mutations_sync = 2")
	server.completePass("/backfill?kind=latency&acceptLoss=true")
	assert.Equal(t, "1 2 3 4 5 6 7 8 9 10", s.queryStoredLatencyIDs())
	s.runCommand(0, "verify")
}

func TestExceptionsAreRejectedDuringPassOrPendingBatch(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 1)
	firstServer := s.startServer(shortLeaseSettings, dbProxies.settings, rig.Settings{"FCC_BATCH_ROWS": "3"})
	firstServer.postAccepted("/start?kind=latency")
	waitUntilTriggered(t, interceptor)
	assert.Contains(t, s.runException(1, "add", "9").Stderr, "[IMPORT_RUNNING]")
	firstServer.Stop(syscall.SIGKILL)

	s.execInSource("UPDATE ug_fcc_latency_result SET serial = NULL WHERE id = 9")
	server := s.startServer(shortLeaseSettings)
	server.waitForStatus(func(statuses []pipeline.Status) bool { return statuses[latency].Stale })
	assert.Contains(t, s.runException(1, "add", "9", "--stale-after", "2s").Stderr, "[EXCEPTION_BATCH_PENDING]")
	require.Equal(t, model.Failed, server.runPass("/start?kind=latency")[latency].State)
	s.runException(0, "add", "9")
	server.completePass("/start?kind=latency")
	assert.Equal(t, "1 2 3 4 5 6 7 8 10", s.queryStoredLatencyIDs())
	s.runCommand(0, "verify")
}

func TestRepairCommandsRejectInvalidUsage(t *testing.T) {
	t.Parallel()
	s := newUnmigratedEnv(t, newSource(t, legacy.Schema))
	for expected, args := range map[string][]string{
		"--kind must be":          {"exception", "add", "--id", "1", "--reason", "r"},
		"--id: name at least one": {"exception", "add", "--kind", "speed", "--reason", "r"},
		"--reason must say why":   {"exception", "withdraw", "--kind", "speed", "--id", "1", "--reason", " "},
		"at most 1000 characters": {"exception", "add", "--kind", "speed", "--id", "1", "--reason", strings.Repeat("x", 1001)},
		"add, list and withdraw":  {"exception"},
		"--all excludes --kind":   {"undo", "--all", "--from-pass", "3"},
		"--kind and --from-pass":  {"undo", "--kind", "speed", "--yes", "--reason", "r"},
		"at least 1":              {"undo", "--kind", "speed", "--from-pass", "0"},
		"say why":                 {"undo", "--all", "--yes"},
		"a version from 1 to":     {"migrate", "sql", "--from", "99"},
	} {
		assert.Contains(t, s.runCommand(2, args...).Stderr, expected)
	}
	assert.Contains(t, s.runCommand(1, "exception", "list").Stderr, "fccimport migrate")
}
