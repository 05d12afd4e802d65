package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/plan"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

// windowQuery computes each row's window independently, with hard-coded offsets for the generator's cron expressions.
const windowQuery = `SELECT id, ug_id, CAST(serial AS BINARY) AS device, %s AS direction, TIMESTAMPDIFF(SECOND, '2000-01-01', start_date) AS second,
	(TIMESTAMPDIFF(SECOND, '2000-01-01', start_date) - CASE ug_id WHEN 101 THEN 64800 WHEN 102 THEN 63000 WHEN 103 THEN 79200 WHEN 105 THEN 68415 ELSE 0 END) DIV 86400 AS day
	FROM %s`

func TestIterationsMatchSourceRowNumbers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		shuffled bool
		days     int
		settings rig.Settings
	}{
		{false, 6, nil},
		{true, 6, nil},
		// The rate limit reduces chunks to a few days, so rows reported weeks late start their activations in an earlier chunk.
		{false, 35, rig.Settings{"FCC_MAX_ROWS_PER_SECOND": "20000"}},
	} {
		shape := standardShape
		shape.Shuffled = c.shuffled
		shape.Days = c.days
		s := newEnv(t, newSource(t, legacy.Schema, shape.Tables()...))
		s.startServer(c.settings).completePass("/start")
		for kind, direction := range map[model.Kind]string{model.Speed: "type", model.Latency: "0"} {
			s.execSQL(s.source.DB, "DROP TABLE IF EXISTS w",
				"CREATE TABLE w (device VARBINARY(64), KEY series (device, day)) "+fmt.Sprintf(windowQuery, direction, kind.SourceTable()))
			rankExpression := "ROW_NUMBER() OVER (PARTITION BY ug_id, device, direction, day ORDER BY second, id)"
			if lab.MySQL.Flavor == servers.MySQL57 {
				rankExpression = `(SELECT COUNT(*) FROM w e FORCE INDEX (series) WHERE e.ug_id = w.ug_id AND e.device = w.device AND e.direction = w.direction AND e.day = w.day
					AND (e.second < w.second OR e.second = w.second AND e.id <= w.id))`
			}
			expected := s.queryLines(s.source.DB, "SELECT id, "+rankExpression+" FROM w ORDER BY id")
			require.Len(t, expected, shape.Days*shape.RowsPerDay(kind))
			assert.Equal(t, expected, s.queryLines(s.Target.DB, "SELECT legacy_result_id, iteration FROM "+kind.TargetTable()+" ORDER BY 1"))
		}
		s.runCommand(0, "verify")
	}
}

func TestRowsAreIndependentOfBatchSizeAndPassCount(t *testing.T) {
	t.Parallel()
	source := newSource(t, legacy.Schema, legacy.Spec{Seed: 3, FirstDay: mustParseDay("2021-03-12"), Days: 4, Campaigns: 3, Devices: 2, SpeedTests: 4, LatencyTests: 5}.Tables()...)
	reference := newEnv(t, source)
	expectedTotals := normalizeTotals(reference.startServer().completePass("/start"))
	require.EqualValues(t, 4*3*2*4, expectedTotals[speed].RowsImported)
	for _, batchRows := range []string{"1", "7"} {
		s := newEnv(t, source)
		assert.Equal(t, expectedTotals, normalizeTotals(s.startServer(rig.Settings{"FCC_BATCH_ROWS": batchRows}).completePass("/start")))
		assert.Empty(t, s.takeSnapshot().Diff(reference.takeSnapshot()), "batches of %s", batchRows)
	}
	s := newEnv(t, source)
	server := s.startServer(rig.Settings{"FCC_BATCH_ROWS": "7", "FCC_READERS": "5"})
	for _, before := range []string{"2020-01-01", "2021-03-13", "2021-03-14", "2021-03-14", "2021-03-13", "2021-03-15"} {
		server.completePass("/start?before=" + before)
		if before == "2020-01-01" {
			assert.Contains(t, s.runCommand(1, "verify").Stderr, string(errcode.NothingCompared))
		} else {
			s.runCommand(0, "verify")
		}
	}
	server.completePass("/start")
	assert.Empty(t, s.takeSnapshot().Diff(reference.takeSnapshot()), "many passes")
}

func TestWindowsSpanningChunks(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	// The rate limit also reduces chunks to a few hours of rows.
	s.requireMatchesReference(s.startServer(rig.Settings{"FCC_MAX_ROWS_PER_SECOND": "3000"}).completePass("/start"))
}

func TestStopAndResume(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer(slowInsertSettings)
	server.postAccepted("/start")
	server.waitForStatus(hasLatencyRows)
	require.Zero(t, server.Run(t.Context(), "stop").Code)
	stoppedStatus := server.waitForStatus(rig.NoneRunning)[latency]
	assert.Equal(t, model.Idle, stoppedStatus.State)
	assert.NotNil(t, stoppedStatus.Cursor)
	assert.Nil(t, stoppedStatus.WatermarkStartedBefore)
	assert.Equal(t, []string{strconv.FormatInt(stoppedStatus.RowsImported, 10)}, s.queryLines(s.Target.DB, "SELECT count() FROM fcc_result_latency"))
	assert.Equal(t, []string{"0"}, s.queryLines(s.Control.DB, `SELECT COUNT(a.device_count) FROM fcc_activation a JOIN fcc_test t ON t.id = a.test_id
		WHERE t.legacy_result_kind = 'LATENCY'`), "a stopped pass must not finalize any activation")
	assert.Contains(t, server.sendRequest(http.MethodPost, "/start?kind=latency&before=2021-11-05", http.StatusConflict), "cutoff")
	assert.Contains(t, server.sendRequest(http.MethodPost, "/backfill?kind=latency", http.StatusConflict), "unfinished")

	resumedServer := s.startServer()
	require.Zero(t, resumedServer.Run(t.Context(), "start", "--wait", "--kind", "latency").Code)
	s.requireMatchesReference(resumedServer.getStatus())
	assert.Equal(t, stoppedStatus.PassID, resumedServer.getStatus()[latency].PassID)
}

func TestSIGTERMEndsIdleAndReleasesTheClaim(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer(slowInsertSettings)
	server.postAccepted("/start")
	server.waitForStatus(hasLatencyRows)
	assert.Zero(t, server.Stop(syscall.SIGTERM).ExitCode())
	nextServer := s.startServer()
	assert.Equal(t, model.Idle, nextServer.getStatus()[latency].State)
	assert.Nil(t, nextServer.getStatus()[latency].PendingResultID)
	s.requireMatchesReference(nextServer.completePass("/start?kind=latency"))
}

func TestPlanPredictsPassWithoutWriting(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	for _, before := range []string{"2021-11-06", "2021-11-10"} {
		initialSnapshot := s.takeSnapshot()
		plans := decodeJSON[struct{ Plans []plan.Plan }](t, s.runCommand(0, "plan", "--json", "--before", before).Stdout).Plans
		require.Empty(t, s.takeSnapshot().Diff(initialSnapshot))
		for i, status := range server.completePass("/start?before=" + before) {
			plan := plans[i]
			assert.Equal(t, status.BacklogRows, &plan.BacklogRows)
			assert.Equal(t, model.Counters{
				RowsImported: plan.Rows, RowsLateSkipped: plan.RowsLateSkipped, TierParseFailed: plan.TierParseFailed,
				BytesOverflowCount: plan.BytesOverflowCount, DevicesUnresolved: plan.DevicesUnresolved,
			}, status.Counters)
			assert.Equal(t, status.Cutoff, plan.Cutoff)
			assert.Equal(t, status.WatermarkResultID, plan.MaxID)
			rowsPerDay := int64(standardShape.RowsPerDay(status.Kind))
			assert.Equal(t, 4*rowsPerDay, plan.Rows)
			assert.Equal(t, int64(12-mustParseDay(before).Time().Day())*rowsPerDay, plan.RowsBeyondCutoff)
			assert.NotEmpty(t, plan.Samples)
			assert.Equal(t, "18:00:00", plan.Campaigns[0].WindowTime)
		}
		s.execInSource("INSERT INTO ug_fcc_latency_result (ug_id, serial, start_date) VALUES (101, 'late', '2021-11-03 19:00:00')")
	}
	assert.Contains(t, s.runCommand(0, "plan").Stdout, "Study area 361001")
}

func TestHistoryKeepsEveryPassNewestFirst(t *testing.T) {
	t.Parallel()
	server := newStandardEnv(t).startServer()
	for _, path := range []string{"/start?kind=speed&before=2021-11-04", "/start?kind=SPEED", "/backfill?kind=Speed"} {
		server.completePass(path)
	}
	passes := decodeJSON[struct{ Items []pipeline.PassRecord }](t, server.sendRequest(http.MethodGet, "/passes", http.StatusOK)).Items
	var actual []string
	for _, pass := range passes {
		actual = append(actual, fmt.Sprint(pass.Outcome, " ", pass.Backfill, " ", pass.RowsImported, " ", pass.Attempts, " ", pass.Zone))
		assert.Equal(t, sqlfiles.Hash(), pass.SQLHash)
		assert.NotEmpty(t, pass.ToolVersion)
		assert.NotNil(t, pass.FinishedAt)
	}
	assert.Equal(t, []string{
		"COMPLETED true 0 1 America/Chicago", "COMPLETED false 1728 1 America/Chicago", "COMPLETED false 432 1 America/Chicago",
	}, actual)
	assert.Equal(t, "2021-11-04 05:00:00 +0000 UTC", passes[1].From.String())
}

// MySQL sorts a join in a temporary table, whose start-second column must be wide enough.
func TestViewsThatJoin(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	s.execInSource("CREATE TABLE tasks (id INT, ug_id INT) SELECT DISTINCT ug_id AS id, ug_id FROM ug_fcc_latency_result",
		"RENAME TABLE ug_fcc_latency_result TO results",
		`CREATE VIEW ug_fcc_latency_result AS SELECT r.id, t.ug_id, serial, start_date, latency, packets_sent, packets_received, tier, target, status
			FROM tasks t STRAIGHT_JOIN results r ON r.ug_id = t.id`)
	s.requireMatchesReference(s.startServer().completePass("/start"))
}
