package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

func getBacklog(status pipeline.Status) [2]int64 {
	return [2]int64{*status.BacklogRows, *status.BacklogRowsWaiting}
}

func TestLateRowsWaitForABackfill(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, "INSERT INTO cpe VALUES (1, 'a', NULL), (2, 'b', NULL)",
		insertLatency+"(1, 1, 'a', '2024-05-01 19:00:00'), (3, 1, 'a', '2024-05-01 21:00:00')")
	server := s.startServer()
	assert.Nil(t, server.getStatus()[latency].BacklogRows)
	assert.Equal(t, [2]int64{0, 0}, getBacklog(server.completePass("/start?before=2024-05-03")[latency]))
	// Id 2 commits out of order, 4 and 5 are late, and 6 is late in a window that is still open.
	s.execInSource(insertLatency + `(2, 1, 'a', '2024-05-01 20:00:00'), (4, 1, 'a', '2024-05-01 18:30:00'), (5, 1, 'b', '2024-05-01 23:00:00'),
		(6, 1, 'a', '2024-05-02 19:00:00')`)
	status := server.completePass("/start?before=2024-05-03")[latency]
	assert.Equal(t, model.Counters{RowsLateSkipped: 3}, status.Counters)
	assert.Contains(t, status.Warnings[1], "campaign 1 has 3 late row(s)")
	assert.Equal(t, [2]int64{4, 1}, getBacklog(status))
	secondStatus := server.completePass("/start?before=2024-05-03")[latency]
	assert.Zero(t, secondStatus.RowsLateSkipped, "a late row must be counted by only one pass")
	assert.Equal(t, [2]int64{4, 1}, getBacklog(secondStatus))

	report := s.runVerify(1)[latency]
	assert.Equal(t, []int64{2}, collectIDs(report.Missing))
	assert.Equal(t, []int64{4, 5, 6}, collectIDs(report.MissingLate))

	backfillStatus := server.completePass("/backfill")[latency]
	assert.EqualValues(t, 3, backfillStatus.Totals.RowsBackfilled)
	assert.Equal(t, [2]int64{1, 1}, getBacklog(backfillStatus))
	assert.Contains(t, backfillStatus.Warnings[0], "1 backlog row(s) are waiting")
	assert.Equal(t, status.WatermarkStartedBefore, backfillStatus.WatermarkStartedBefore)
	assert.Equal(t, []string{"1|1|0", "2|4|1", "3|2|0", "4|3|1", "5|1|1"},
		s.queryLines(s.Target.DB, "SELECT legacy_result_id, iteration, backfilled FROM fcc_result_latency ORDER BY 1"))
	assert.Equal(t, []string{"2024-05-01T23:00:00Z|2024-05-02T23:00:00Z|2024-05-01T23:30:00Z|2024-05-02T04:00:00Z|2"}, s.queryLines(s.Control.DB, activationsQuery))
	assert.Equal(t, []string{"a", "b"}, s.queryLines(s.Control.DB, "SELECT serial FROM fcc_test_device ORDER BY 1"))

	assert.Equal(t, [2]int64{1, 0}, getBacklog(server.completePass("/start")[latency]))
	require.Zero(t, server.Run(t.Context(), "backfill", "--wait").Code)
	assert.Equal(t, [2]int64{0, 0}, getBacklog(server.getStatus()[latency]))
	assert.EqualValues(t, 6, s.runVerify(0)[latency].Sums.Stored)
}

func TestUnreadableRowsFailPassUntilFixed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ values, expectedError string }{
		"null date":     {"1, 'a', NULL, 1", "id 2 (campaign 1, column start_date)"},
		"zero date":     {"1, 'a', '0000-00-00 00:00:00', 1", "id 2 (campaign 1, column start_date)"},
		"zero month":    {"1, 'a', '2024-00-15 00:00:00', 1", "id 2 (campaign 1, column start_date)"},
		"31 April":      {"1, 'a', '2024-04-31 00:00:00', 1", "id 2 (campaign 1, column start_date)"}, // MySQL treats it as May 1
		"30 February":   {"1, 'a', '2024-02-30 00:00:00', 1", "id 2 (campaign 1, column start_date)"},
		"ancient date":  {"1, 'a', '1900-12-31 23:59:59.999', 1", "id 2 (campaign 1, column start_date)"},
		"null campaign": {"NULL, 'a', '2024-05-02', 1", "id 2 (campaign null, column ug_id)"},
		"null serial":   {"1, NULL, '2024-05-02', 1", "id 2 (campaign 1, column serial)"},
		"empty serial":  {"1, '', '2024-05-02', 1", "id 2 (campaign 1, column serial)"},
		"third type":    {"1, 'a', '2024-05-02', 3", "id 2 (campaign 1, column type)"},
		"null type":     {"1, 'a', '2024-05-02', NULL", "id 2 (campaign 1, column type)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEnvWithSQL(t, "INSERT INTO ug_fcc_speed_result (id, ug_id, serial, start_date, type) VALUES (1, 1, 'a', '2024-05-01', 1), (2, "+c.values+")",
				insertLatency+"(1, 1, 'a', '2024-05-01')")
			assert.Contains(t, s.runCommand(1, "plan").Stdout, c.expectedError)
			server := s.startServer()
			status := server.runPass("/start")
			assert.Equal(t, model.Failed, status[speed].State)
			assert.Contains(t, getLastError(status[speed]), "ug_fcc_speed_result has 1 unreadable row(s): "+c.expectedError)
			assert.Nil(t, status[speed].WatermarkStartedBefore)
			assert.Empty(t, s.takeSnapshot().Speed)
			assert.Equal(t, model.Completed, status[latency].State, "a speed failure must not affect the latency pass")

			s.execInSource("UPDATE ug_fcc_speed_result SET ug_id = 1, serial = 'a', start_date = '2024-05-02', type = 2 WHERE id = 2")
			assert.EqualValues(t, 2, server.completePass("/start")[speed].RowsImported)
		})
	}
}

func TestInvalidBacklogRowsAreReportedAndRemainInBacklog(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, "ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT NOT NULL, DROP PRIMARY KEY, ADD KEY (id)",
		insertLatency+"(1, 1, 'a', '2024-05-01 19:00:00')")
	server := s.startServer()
	server.completePass("/start?before=2024-05-03")
	s.execInSource(insertLatency + "(2, 1, '', '2024-05-01 20:00:00'), (3, 1, 'a', '2024-05-01 21:00:00'), (4, 1, 'a', '2024-05-02 19:00:00')")
	const expectedError = "id 2 (campaign 1, column serial)"
	assert.Contains(t, s.runCommand(0, "plan", "--all").Stdout, "backlog, and unreadable in ug_fcc_latency_result: "+expectedError)

	summary := s.runCommand(1, "run", "--kind", "latency", "--before", "2024-05-03").Stdout
	assert.Equal(t, 1, strings.Count(summary, "1 backlog row(s) cannot be stored and will fail a backfill, such as "+expectedError), summary)
	assert.Equal(t, 1, strings.Count(summary, "1 backlog row(s) are waiting"), "a warning from both the pass and the backfill must be printed once")
	assert.Equal(t, [2]int64{3, 1}, getBacklog(server.getStatus()[latency]))

	s.execInSource(insertLatency + "(3, 1, 'b', '2024-05-01 22:00:00')")
	failedRun := s.runCommand(1, "run", "--kind", "latency", "--before", "2024-05-03")
	assert.Contains(t, failedRun.Stderr, "id 3 (column id: more than one row has it)")
	assert.NotContains(t, failedRun.Stderr, "of 0 rows")
	assert.Equal(t, [2]int64{4, 1}, getBacklog(server.getStatus()[latency]))

	s.runCommand(0, "exception", "add", "--kind", "latency", "--id", "2,3", "--reason", "junk")
	s.runCommand(0, "run", "--kind", "latency")
	assert.EqualValues(t, 2, s.runVerify(0)[latency].Sums.Stored)
}

func TestSourceEditAfterValidationIsNotStored(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 0)
	server := s.startServer(dbProxies.settings, rig.Settings{"FCC_BATCH_ROWS": "500"})
	server.postAccepted("/start")
	waitUntilTriggered(t, interceptor)
	s.execInSource("UPDATE ug_fcc_speed_result SET type = NULL")
	interceptor.Release()
	s.requireMatchesReference(server.finishImport())
}

func TestARowThatIsRedatedDuringAStopIsNotStoredTwice(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer(slowInsertSettings)
	server.postAccepted("/start?kind=latency")
	server.waitForStatus(hasLatencyRows)
	server.postAccepted("/stop")
	require.Equal(t, model.Idle, server.waitForStatus(rig.NoneRunning)[latency].State)
	storedID := s.queryLines(s.Target.DB, "SELECT min(legacy_result_id) FROM fcc_result_latency")[0]
	s.execInSource("UPDATE ug_fcc_latency_result SET start_date = '2021-11-11 23:00:00' WHERE id = " + storedID)
	s.startServer().completePass("/start?kind=latency")
	assert.Equal(t, []string{"7200|7200"}, s.queryLines(s.Target.DB, "SELECT count(), uniqExact(legacy_result_id) FROM fcc_result_latency"))
}

func TestDuplicateIDAndImplausibleDatesAreReported(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT NOT NULL, DROP PRIMARY KEY, ADD KEY (id, start_date)",
		insertLatency+"(1, 1, 'a', '2024-05-01'), (1, 1, 'a', '2024-05-02'), (2, 1, 'a', '1970-01-01 00:00:07'), (3, 1, 'a', '2037-01-01')")
	const duplicateError = "id 1 (column id: more than one row has it)"
	const implausibleDateWarning = "2 row(s) have a start_date before 1990 or in the future, among them ids 2-3;"
	planOutput := s.runCommand(1, "plan").Stdout
	assert.Contains(t, planOutput, duplicateError)
	assert.Contains(t, planOutput, implausibleDateWarning)
	server := s.startServer()
	s.assertPassRejected(server, "/start", duplicateError)
	s.execInSource("DELETE FROM ug_fcc_latency_result WHERE start_date = '2024-05-02'")
	status := server.completePass("/start?kind=latency")[latency]
	assert.EqualValues(t, 2, status.RowsImported)
	assert.Contains(t, status.Warnings[0], implausibleDateWarning)
	assert.Equal(t, "2024-05-02 05:00:00", status.SourceNewestAt.Format(time.DateTime), "SourceNewestAt must be the maximum over all passes, excluding the row dated 2037")
}

func TestInvalidNamesFailPassBeforeInsert(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "ALTER TABLE update_group MODIFY name VARBINARY(2000)", "ALTER TABLE product_class_group MODIFY product_class TEXT",
		"INSERT INTO update_group (id, name) VALUES (1, X'53FC31'), (2, X'FF')", "INSERT INTO cpe VALUES (1, 'a', 7)", "INSERT INTO product_class VALUES (7, 8)",
		"INSERT INTO product_class_group VALUES (8, 'Maker', REPEAT('m', 1001))", insertLatency+"(1, 1, 'a', '2024-05-01')")
	expectedErrors := []string{"id 1 (table update_group, column name)", "id 7 (table product_class, column product_class of its product_class_group)"}
	planOutput := s.runCommand(1, "plan").Stdout
	assert.Contains(t, planOutput, expectedErrors[0])
	assert.Contains(t, planOutput, expectedErrors[1])
	server := s.startServer()
	assertErrorCount(t, s.assertPassRejected(server, "/start", expectedErrors...), errcode.ValuesUnstorable, 2)
	s.execInSource("UPDATE update_group SET name = 'Süd' WHERE id = 1", "UPDATE product_class_group SET product_class = REPEAT('ü', 1000)")
	server.completePass("/start")
	s.runVerify(0)
}

func TestARowThatIsRedatedIsNotStoredTwice(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertLatency+"(1, 1, 'a', '2024-05-01'), (2, 1, 'a', '2024-05-05')")
	server := s.startServer()
	server.completePass("/start?before=2024-05-03")
	s.execInSource("UPDATE ug_fcc_latency_result SET start_date = '2024-05-04' WHERE id = 1")
	assert.EqualValues(t, 2, server.completePass("/start")[latency].Totals.RowsImported)
	assert.Equal(t, []int64{1}, collectIDs(s.runVerify(1)[latency].Different))
}
