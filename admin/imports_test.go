package admin_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

func requireAccepted(t *testing.T, server *admintest.Server, requestLine string) admin.Status {
	t.Helper()
	return decodeBody[admin.Status](t, adminCaller.sendRequest(server, requestLine), http.StatusAccepted)
}

func TestStartImportsBothKinds(t *testing.T) {
	server := newPopulatedServer(t)
	response := requireAccepted(t, server, "POST ~/start {}")
	assert.Equal(t, model.Kinds(), response.Claimed)
	assert.Len(t, response.Imports, 2)
	server.WaitUntilStopped()

	status := decodeBody[admin.Status](t, adminCaller.sendRequest(server, "GET ~/status"), http.StatusOK)
	assert.True(t, status.Enabled)
	for i, expectedRowCount := range []int64{8, 2} {
		assert.Equal(t, model.Completed, status.Imports[i].State)
		assert.Equal(t, expectedRowCount, status.Imports[i].RowsImported)
	}
}

func TestStartAcceptsKindAndBefore(t *testing.T) {
	server := newPopulatedServer(t)
	response := requireAccepted(t, server, "POST ~/start?kind=+sPeEd+&before=%202015-01-02&acceptLoss=False")
	assert.Equal(t, []model.Kind{model.Speed}, response.Claimed)
	require.Len(t, response.Imports, 1)
	assert.Equal(t, admintest.FirstDay.AddDate(0, 0, 1), *response.Imports[0].Cutoff)
	imports := server.WaitUntilStopped()
	assert.EqualValues(t, 4, imports[0].RowsImported)
	assert.Nil(t, imports[1].PassID)
}

func TestPostRejectsInvalidAndUnknownParameters(t *testing.T) {
	server := newPopulatedServer(t)
	for requestLine, expectedName := range map[string]string{
		"POST ~/start?kind=fast":                           "kind",
		"POST ~/start?kind=speed&kind=speed":               "kind",
		"POST ~/start?before=":                             "before",
		"POST ~/start?before":                              "before",
		"POST ~/start?before=+":                            "before",
		"POST ~/start?before=2015-02-30":                   "before",
		"POST ~/start?before=0001-01-01":                   "before",
		"POST ~/start?before=2015-01-02&before=2015-01-03": "before",
		"POST ~/start?befor=2015-01-02":                    "query",
		"POST ~/start?Before=2015-01-02":                   "query",
		"POST ~/start?kind=speed;before=2015-01-02":        "query",
		"POST ~/start?before=%zz":                          "query",
		"POST ~/start?acceptLoss=":                         "acceptLoss",
		"POST ~/start?acceptLoss=maybe":                    "acceptLoss",
		"POST ~/start before=2015-01-02":                   "body",
		`POST ~/start {"kind":"SPEED"}`:                    "body",
		"POST ~/backfill?before=2015-01-02":                "query",
		"POST ~/backfill?before=":                          "query",
		"POST ~/start?expectedRevision=0":                  "expectedRevision",
		"POST ~/stop?kind=speed&expectedPassId=":           "expectedPassId",
		"POST ~/stop?knid=speed":                           "query",
	} {
		assertInvalidParameter(t, adminCaller.sendRequest(server, requestLine), expectedName, requestLine)
	}
	requireNothingStarted(t, server)
}

func TestStopConflictsAndResume(t *testing.T) {
	server := newPopulatedServer(t)
	assert.Empty(t, requireAccepted(t, server, "POST ~/stop").Claimed, "stop must be a no-op when no import is running")
	server.Target.BlockFinalize()
	requireAccepted(t, server, "POST ~/start?kind=speed")
	waitForRowCount(t, server, 8)
	assert.Equal(t, errcode.ImportRunning, decodeProblem(t, adminCaller.sendRequest(server, "POST ~/start?kind=speed"), http.StatusConflict).Code)
	assert.Equal(t, []model.Kind{model.Latency}, requireAccepted(t, server, "POST ~/start").Claimed)

	requireAccepted(t, server, "POST ~/stop")
	assert.Equal(t, model.Idle, server.WaitUntilStopped()[0].State)
	assert.Equal(t, errcode.CutoffFixed, decodeProblem(t, adminCaller.sendRequest(server, "POST ~/start?before=2015-01-02"), http.StatusConflict).Code)
	assert.Equal(t, errcode.PassUnfinished, decodeProblem(t, adminCaller.sendRequest(server, "POST ~/backfill?kind=speed"), http.StatusConflict).Code)

	server.Target.UnblockFinalize()
	requireAccepted(t, server, "POST ~/start")
	assert.Equal(t, model.Completed, server.WaitUntilStopped()[0].State)
	assert.Len(t, server.Target.Rows(model.Speed), 8)
}

func waitForRowCount(t *testing.T, server *admintest.Server, rowCount int) {
	t.Helper()
	require.Eventually(t, func() bool { return len(server.Target.Rows(model.Speed)) == rowCount }, admintest.Timeout, admintest.Timeout/5000)
}

func TestAcceptLossAndBackfillRestoreLostRows(t *testing.T) {
	server := newPopulatedServer(t)
	server.Target.BlockFinalize()
	server.StartImport()
	waitForRowCount(t, server, 8)
	requireAccepted(t, server, "POST ~/stop")
	server.WaitUntilStopped()
	server.Target.UnblockFinalize()
	server.Target.DeleteRows(model.Speed, func(row memstore.StoredRow) bool { return row.ID == 2 })

	requireAccepted(t, server, "POST ~/start")
	assert.Equal(t, model.Failed, server.WaitUntilStopped()[0].State)
	requireAccepted(t, server, "POST ~/start?acceptLoss=TRUE")
	assert.Equal(t, model.Completed, server.WaitUntilStopped()[0].State)
	requireAccepted(t, server, "POST ~/backfill")
	assert.EqualValues(t, 1, server.WaitUntilStopped()[0].Totals.RowsBackfilled)
}

func TestDisabledImportRejectsOnlyStartAndBackfill(t *testing.T) {
	server := newPopulatedServer(t, admintest.DisableImport)
	for _, requestLine := range []string{"POST ~/start", "POST ~/backfill"} {
		assert.Equal(t, errcode.ImportDisabled, decodeProblem(t, adminCaller.sendRequest(server, requestLine), http.StatusForbidden).Code)
	}
	assert.False(t, decodeBody[admin.Status](t, adminCaller.sendRequest(server, "GET ~/status"), http.StatusOK).Enabled)
	requireAccepted(t, server, "POST ~/stop")
	requireNothingStarted(t, server)
}

func TestUnavailableDatabaseErrorIsReturned(t *testing.T) {
	server := newPopulatedServer(t)
	server.Target.Fail(errors.New("ClickHouse is not migrated"))
	assert.Equal(t, "ClickHouse is not migrated", requireProblem(t, adminCaller.sendRequest(server, "POST ~/start"), http.StatusServiceUnavailable))
	assert.Equal(t, http.StatusOK, adminCaller.sendRequest(server, "GET ~/status").Code)

	server.Target.Recover()
	server.Control.Fail(errors.New("the control database is down"))
	for _, requestLine := range listProtectedRoutes(server) {
		requestLine = strings.Replace(requestLine, "/throttle", "/throttle?paused=true", 1)
		assert.Contains(t, requireProblem(t, adminCaller.sendRequest(server, requestLine), http.StatusServiceUnavailable), "the control database is down", requestLine)
	}
}

func TestStartSucceedsWhenStatusReadFails(t *testing.T) {
	server := newPopulatedServer(t)
	server.Control.TotalsFault.Fail(errors.New("lost the connection"))
	response := requireAccepted(t, server, "POST ~/start")
	assert.Equal(t, model.Kinds(), response.Claimed)
	assert.Equal(t, []pipeline.Status{}, response.Imports)
}

func TestPassesAreListedNewestFirst(t *testing.T) {
	server := newPopulatedServer(t)
	listPassIDs := func(query string) (ids []int64) {
		for _, pass := range decodeItems[pipeline.PassRecord](t, adminCaller.sendRequest(server, "GET ~/passes"+query)) {
			ids = append(ids, pass.ID)
		}
		return ids
	}
	assert.Empty(t, listPassIDs(""))
	server.RunImport()
	server.RunImport()
	assert.Equal(t, []int64{4, 3, 2, 1}, listPassIDs(""))
	assert.Equal(t, []int64{4, 2}, listPassIDs("?kind=latency"))
	assert.Equal(t, []int64{3, 2}, listPassIDs("?limit=2&offset=1"))
}

func TestBackfillRestoresLostRowsOnlyWithAcceptLoss(t *testing.T) {
	server := newImportedServer(t)
	server.Target.DeleteRows(model.Speed, func(row memstore.StoredRow) bool { return row.ID == 2 })
	requireAccepted(t, server, "POST ~/backfill?kind=speed")
	assert.True(t, server.WaitUntilStopped()[0].NeedsAcceptLoss)
	assert.Len(t, server.Target.Rows(model.Speed), 7)
	requireAccepted(t, server, "POST ~/backfill?kind=speed&acceptLoss=true")
	assert.Equal(t, model.Completed, server.WaitUntilStopped()[0].State)
	assert.Len(t, server.Target.Rows(model.Speed), 8)
}

func TestListExceptionsIncludesAuditInfo(t *testing.T) {
	server := newImportedServer(t)
	assert.Empty(t, decodeItems[admin.Exception](t, adminCaller.sendRequest(server, "GET ~/exceptions")))
	server.ExcludeResult(98, "junk")
	server.ExcludeResult(99, "more junk")
	states, err := server.Control.ListImportStates(t.Context())
	require.NoError(t, err)
	firstException := decodeItems[admin.Exception](t, adminCaller.sendRequest(server, "GET ~/exceptions?offset=1"))[0]
	require.NoError(t, server.Control.WithdrawExceptions(t.Context(), &states[0], []int64{firstException.ID}, model.AuditInfo{By: "auditor", Reason: "fixed"}))

	exceptions := decodeItems[admin.Exception](t, adminCaller.sendRequest(server, "GET ~/exceptions?kind=speed"))
	require.Len(t, exceptions, 2)
	assert.WithinDuration(t, time.Now(), exceptions[0].Added.At, time.Hour)
	assert.Equal(t, admin.Exception{
		ID: exceptions[0].ID, Kind: model.Speed, ResultID: 99, Type: model.Excluded, Detail: "no start_date",
		Added: admin.AuditInfo{By: "dba", At: exceptions[0].Added.At, Reason: "more junk", Login: &model.Login{OS: "tester@localhost", Database: "memstore"}},
	}, exceptions[0])
	assert.Equal(t, "fixed", exceptions[1].Withdrawn.Reason)
	assert.Empty(t, decodeItems[admin.Exception](t, adminCaller.sendRequest(server, "GET ~/exceptions?kind=latency")))
}

func TestUnknownDeviceIsCountedOnceAcrossPasses(t *testing.T) {
	server := newPopulatedServer(t)
	server.Source.PutRows(model.Speed, server.NewRow(northCampaign.GroupID, 0, 99))
	server.RunImport()
	server.Source.PutRows(model.Speed, server.NewRow(northCampaign.GroupID, 1, 99))
	requireAccepted(t, server, "POST ~/backfill?kind=speed")
	speed := server.WaitUntilStopped()[0]
	assert.EqualValues(t, 1, speed.Totals.RowsBackfilled)
	assert.EqualValues(t, 1, speed.Totals.DevicesUnresolved)
}

func TestActiveDurationExcludesStoppedTime(t *testing.T) {
	server := newPopulatedServer(t)
	server.Target.BlockFinalize()
	startTime := time.Now()
	requireAccepted(t, server, "POST ~/start?kind=speed")
	waitForRowCount(t, server, 8)
	requireAccepted(t, server, "POST ~/stop")
	server.WaitUntilStopped()
	const stopDuration = 300 * time.Millisecond
	time.Sleep(stopDuration)
	server.Target.UnblockFinalize()
	requireAccepted(t, server, "POST ~/start?kind=speed")
	server.WaitUntilStopped()
	pass := decodeItems[pipeline.PassRecord](t, adminCaller.sendRequest(server, "GET ~/passes"))[0]
	assert.LessOrEqual(t, *pass.ActiveSeconds, (time.Since(startTime) - stopDuration + 10*time.Millisecond).Seconds())
}
