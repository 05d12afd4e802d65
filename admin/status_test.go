package admin_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

func getSpeedStatus(t *testing.T, server *admintest.Server) pipeline.Status {
	t.Helper()
	return decodeBody[admin.Status](t, adminCaller.sendRequest(server, "GET ~/status?kind=speed"), http.StatusOK).Imports[0]
}

func importBefore(t *testing.T, server *admintest.Server, day string) {
	t.Helper()
	requireAccepted(t, server, "POST ~/start?kind=speed&before="+day)
	server.WaitUntilStopped()
}

// interruptTrial leaves speed pass 1, with the cutoff 2015-01-03 and 7 stored rows, unfinished.
func interruptTrial(t *testing.T, server *admintest.Server) {
	t.Helper()
	server.Target.BlockFinalize()
	requireAccepted(t, server, "POST ~/start?kind=speed&before=2015-01-03")
	waitForRowCount(t, server, 7)
	requireAccepted(t, server, "POST ~/stop?kind=speed&expectedPassId=1")
	server.WaitUntilStopped()
	server.Target.UnblockFinalize()
}

// newUnstorableRow returns a result of the north campaign that has no serial.
func newUnstorableRow(server *admintest.Server, day int) model.Row {
	row := server.NewRow(northCampaign.GroupID, day, 0)
	row.Serial = ""
	return row
}

func TestStaleRequestsAreRefusedAndChangeNothing(t *testing.T) {
	server := newPopulatedServer(t)
	interruptTrial(t, server)
	precondition := fmt.Sprint("?kind=speed&expectedRevision=", getSpeedStatus(t, server).Revision)
	requireAccepted(t, server, "POST ~/start"+precondition)
	server.WaitUntilStopped()
	for _, route := range []string{"POST ~/start", "POST ~/backfill"} {
		assert.Equal(t, errcode.StateChanged, decodeProblem(t, adminCaller.sendRequest(server, route+precondition), http.StatusConflict).Code)
	}
	assert.EqualValues(t, 1, *server.WaitUntilStopped()[0].PassID)
	assert.Len(t, server.Target.Rows(model.Speed), 7)

	startPausedPass(t, server)
	response := adminCaller.sendRequest(server, "POST ~/stop?kind=speed&expectedPassId=1")
	assert.Equal(t, errcode.StateChanged, decodeProblem(t, response, http.StatusConflict).Code)
	assert.Equal(t, state.Waiting, getSpeedStatus(t, server).DisplayState)
}

func TestStatusAndMetricsShowVerificationsAndTheArchive(t *testing.T) {
	server := newImportedServer(t)
	assertDisplayState := func(expected state.DisplayState, metrics map[string]float64) {
		t.Helper()
		assert.Equal(t, expected, getSpeedStatus(t, server).DisplayState)
		metrics[fmt.Sprintf(`display_state{kind="SPEED",state=%q}`, expected)] = 1
		metrics[`display_state{kind="LATENCY",state="COMPLETED"}`] = 1
		assert.Subset(t, scrapeMetrics(t, server), metrics)
	}
	const verification, archive = `{kind="SPEED",task="verification"}`, `{kind="SPEED",task="archive"}`
	recording := server.BeginTask(model.VerificationTask, model.TaskScope{})
	assertDisplayState(state.Verifying, map[string]float64{"task_running" + verification: 1, "task_running" + archive: 0})
	recording.Finish(model.TaskFailed, "1 row differs")
	server.BeginTask(model.VerificationTask, model.TaskScope{PassIDs: []int64{1}}).Finish(model.TaskSucceeded, "")
	assertDisplayState(state.NotExact, map[string]float64{"task_running" + verification: 0, "task_failed" + verification: 1})
	assert.Equal(t, []int64{1}, getSpeedStatus(t, server).Verification.Last.PassIDs)

	server.BeginTask(model.VerificationTask, model.TaskScope{}).Finish(model.TaskSucceeded, "")
	server.BeginTask(model.ArchiveTask, model.TaskScope{}).Finish(model.TaskFailed, "no space left on device")
	assertDisplayState(state.ArchiveFailed, map[string]float64{"task_failed" + verification: 0, "task_failed" + archive: 1})
	assert.NotContains(t, scrapeMetrics(t, server), "task_last_success_age_seconds"+archive)
	server.BeginTask(model.ArchiveTask, model.TaskScope{}).Finish(model.TaskSucceeded, "")
	server.BeginTask(model.VerificationTask, model.TaskScope{}).Abort(errors.New("connection refused"))
	assertDisplayState(state.Completed, map[string]float64{"task_aborted" + verification: 1, "task_aborted" + archive: 0})
	assert.Contains(t, scrapeMetrics(t, server), "task_last_success_age_seconds"+archive)
}

func TestBacklogDaysAndUnstorableRowsFollowScansAndExceptions(t *testing.T) {
	server := newImportedServer(t)
	listDays := func(campaignID int) []pipeline.DayRange {
		return decodeItems[pipeline.DayRange](t, adminCaller.sendRequest(server, fmt.Sprintf("GET ~/campaigns/%d/backlog", campaignID)))
	}
	// A test at 01:00 belongs to the window that began at 18:00 the day before.
	unstorableRow := newUnstorableRow(server, 8)
	unstorableRow.Start += 6 * model.Hour
	nightRow := server.NewRow(northCampaign.GroupID, 5, 0)
	nightRow.Start += 6 * model.Hour
	server.Source.PutRows(model.Speed, unstorableRow, nightRow, server.NewRow(northCampaign.GroupID, 4, 0))
	server.RunImport()
	status := getSpeedStatus(t, server)
	require.Equal(t, state.HasBacklog, status.DisplayState)
	assert.EqualValues(t, 3, *status.BacklogRows)
	assert.EqualValues(t, 1, status.BacklogRowsUnstorable)
	expectedDays := []pipeline.DayRange{{FirstDay: "2015-01-05", LastDay: "2015-01-06"}, {FirstDay: "2015-01-09", LastDay: "2015-01-09"}}
	assert.Equal(t, expectedDays, listDays(1))
	assert.Empty(t, listDays(2))

	server.ExcludeResult(unstorableRow.ID, "no serial")
	assert.Zero(t, getSpeedStatus(t, server).BacklogRowsUnstorable)
	assert.Equal(t, expectedDays[:1], listDays(1))
	requireAccepted(t, server, "POST ~/backfill?kind=speed")
	assert.Equal(t, state.Completed, server.WaitUntilStopped()[0].DisplayState)
	assert.Empty(t, listDays(1))
}

func TestStatusHasTheRateOfTheImportingProcess(t *testing.T) {
	server := newPopulatedServer(t, func(config *pipeline.Config, _ *admin.Options) { config.MaxRowsPerSecond = 9000 })
	assert.EqualValues(t, 9000, *setThrottle(t, server, "paused=true").ConfiguredRate)
	assert.Nil(t, getSpeedStatus(t, server).ConfiguredRate)
	server.StartInOtherProcess(func(config *pipeline.Config) { config.MaxRowsPerSecond = 500 })
	assert.EqualValues(t, 500, *getSpeedStatus(t, server).ConfiguredRate)
}
