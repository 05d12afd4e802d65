package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// undoAsAdministrator runs `fccimport undo` with the migrator accounts and requires the exit status to equal code.
func (s *testEnv) undoAsAdministrator(code int, args ...string) rig.Result {
	s.t.Helper()
	result := s.With(s.Migrator.Settings).Run(s.t.Context(), append([]string{"undo"}, args...)...)
	require.Equal(s.t, code, result.Code, "%v: %s", args, result)
	return result
}

// acceleratedTarget has a clock that advances a minute per call, and fails each deletion with deleteErr, unless nil.
type acceleratedTarget struct {
	db.Target
	offset    time.Duration
	deleteErr error
}

func (a *acceleratedTarget) GetServerTime(context.Context) (time.Time, error) {
	a.offset += time.Minute
	return time.Now().Add(a.offset), nil
}

func (a *acceleratedTarget) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline store.DeadlineFunc) error {
	if a.deleteErr != nil && !passes.IsEmpty() {
		return a.deleteErr
	}
	return a.Target.DeletePasses(ctx, kind, passes, getDeadline)
}

// undoWithoutWait runs an undo in this process, on the real servers. Its passes must have no views file.
func (s *testEnv) undoWithoutWait(request undo.Request, deleteErr error) error {
	s.t.Helper()
	request.Audit = model.AuditInfo{By: "dba", Reason: "a corrected row"}
	_, err := s.newAcceleratedUndo(deleteErr).Run(s.t.Context(), request)
	return err
}

func (s *testEnv) newAcceleratedUndo(deleteErr error) *undo.Undo {
	s.t.Helper()
	source := must(db.OpenSource(s.SourceLogin.URL(), ""))(s.t)
	control := must(db.OpenControl(s.Migrator.Settings["FCC_CONTROL_URL"]))(s.t)
	target := must(db.OpenTarget(s.Migrator.Settings["FCC_CLICKHOUSE_URL"]))(s.t)
	s.t.Cleanup(func() { assert.NoError(s.t, errors.Join(source.Close(), control.Close(), target.Close())) })
	return &undo.Undo{
		Config: pipeline.Config{Source: source, Zone: time.UTC}, Control: control, Target: &acceleratedTarget{Target: target, deleteErr: deleteErr}, IsImportEnabled: true,
	}
}

// undoLatencyPasses reverts the latency passes from fromPass on, without the wait.
func (s *testEnv) undoLatencyPasses(fromPass, onlyCopies int64) {
	s.t.Helper()
	require.NoError(s.t, s.undoWithoutWait(undo.Request{Kind: model.Latency, FromPass: fromPass, OnlyCopies: onlyCopies}, nil))
}

// backUpControl copies the control tables and returns a function that restores them.
func (s *testEnv) backUpControl() (restore func()) {
	tables := []string{"fcc_test", "fcc_activation", "fcc_test_device", "fcc_legacy_import", "fcc_legacy_pass"}
	for _, table := range tables {
		s.execSQL(s.Control.DB, fmt.Sprintf("CREATE TABLE old_%s AS SELECT * FROM %[1]s", table))
	}
	return func() {
		for _, table := range tables {
			s.execSQL(s.Control.DB, fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM old_%[1]s", table))
		}
	}
}

const importStateQuery = "SELECT kind, state, pass_id, recorded_zone, recorded_reading, watermark_day, watermark_result_id, stored_rows, undo_from_pass_id FROM fcc_legacy_import"

// This is the only test that waits for the real insert deadline.
func TestUndoRevertsTrialImport(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	s.execSQL(s.Control.DB, storetest.LiveCampaign...)
	s.execSQL(s.Target.DB, "INSERT INTO fcc_result_latency (test_id, serial, source, pass_id) VALUES (1, 'live', 'ACS_STREAM', 2)")
	emptySnapshot := s.takeSnapshot()
	initialState := s.queryLines(s.Control.DB, importStateQuery)
	s.startServer(rig.Settings{"FCC_SOURCE_TIMEZONE": "Asia/Tokyo"}).completePass("/start?before=2021-11-06")
	server := s.startServer()
	trialSnapshot := s.takeSnapshot()
	assert.Contains(t, server.sendRequest(http.MethodPost, "/start", http.StatusConflict), "fccimport undo --all")

	dryRunOutput := s.undoAsAdministrator(0, "--all").Stdout
	assert.Contains(t, dryRunOutput, fmt.Sprintf("LATENCY: remove %d rows", len(trialSnapshot.Latency)))
	assert.Contains(t, dryRunOutput, "ALTER TABLE fcc_result_speed DELETE\nWHERE source = 'LEGACY_ETL'")
	assert.Contains(t, dryRunOutput, "DELETE FROM fcc_activation\nWHERE source = 'LEGACY' AND id IN (?)")
	args := []string{"--all", "--yes", "--reason", "a mistake"}
	assert.Contains(t, s.runCommand(1, append([]string{"undo"}, args...)...).Stderr, "[UNDO_GRANT_MISSING]")
	assert.Contains(t, s.undoAsAdministrator(1, append(args, "--import-enabled=false")...).Stderr, "[IMPORT_DISABLED]")
	require.Empty(t, s.takeSnapshot().Diff(trialSnapshot), "neither a dry run nor a refusal may change data")
	assert.Equal(t, model.Completed, server.getStatus()[speed].State)

	startTime := time.Now()
	assert.NotContains(t, s.undoAsAdministrator(0, args...).Stdout, "DELETE")
	assert.Greater(t, time.Since(startTime), 30*time.Second, "undo must wait for the maximum batch deadline, even with no pending batch")
	require.Empty(t, s.takeSnapshot().Diff(emptySnapshot))
	assert.Equal(t, initialState, s.queryLines(s.Control.DB, importStateQuery))
	assert.Equal(t, []string{"4"}, s.queryLines(s.Control.DB, storetest.LiveCampaignRows))
	assert.Equal(t, []string{"live"}, s.queryLines(s.Target.DB, "SELECT serial FROM fcc_result_latency"))
	assert.Equal(t, []string{"1|COMPLETED|a mistake", "2|COMPLETED|a mistake"}, s.queryLines(s.Control.DB, "SELECT pass_id, state, undone_reason FROM fcc_legacy_pass"))
	assert.Contains(t, s.undoAsAdministrator(0, args...).Stdout, "nothing to undo")

	s.execSQL(s.Control.DB, "DELETE FROM fcc_test_device WHERE serial = 'live'") // The snapshot would include this row.
	status := server.completePass("/start")
	assert.EqualValues(t, 3, *status[speed].PassID)
	s.requireMatchesReference(status)
	s.runCommand(0, "verify")
}

func TestUndoReadsThroughRecordedViewsAndSurvivesHangup(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	clientWithoutViews := s.Client
	s.useViews("-- name: ug_fcc_latency_result\nSELECT id, ug_id, UPPER(serial) AS serial, start_date, latency, packets_sent, packets_received, " +
		"tier, target, status FROM ug_fcc_latency_result")
	server := s.startServer()
	server.completePass("/start")
	s.Client = clientWithoutViews
	s.execInSource("UPDATE ug_fcc_latency_result SET latency = NULL WHERE id IN (4, 5)")
	refusal := s.undoAsAdministrator(1, "--all", "--accept-loss", "--json")
	assert.Contains(t, refusal.Stderr, "--delete-only-copies 2")
	assert.Equal(t, []int64{4, 5}, decodeJSON[undo.Report](t, refusal.Stdout).Plans[1].OnlyCopies.IDs)

	withoutSource := s.With(rig.Settings{"FCC_SOURCE_URL": ""}).Run(t.Context(), "undo", "--all", "--json")
	assert.EqualValues(t, 10, decodeJSON[undo.Report](t, withoutSource.Stdout).Plans[1].OnlyCopies.Rows)

	command := s.With(s.Migrator.Settings).Command(t.Context(), "undo", "--all", "--yes", "--reason", "a mistake", "--delete-only-copies", "2")
	logLines := bufio.NewScanner(must(command.StderrPipe())(t))
	require.NoError(t, command.Start())
	for !strings.Contains(logLines.Text(), "waiting until no batch") {
		require.True(t, logLines.Scan(), "the undo ended before its wait")
	}
	require.NoError(t, command.Process.Signal(syscall.SIGHUP))
	require.Error(t, command.Wait())
	server.completePass("/start")
	assert.Equal(t, "1 2 3 4 5 6 7 8 9 10", s.queryStoredLatencyIDs())
}

func TestInterruptedUndoCanBeCanceledOrFinished(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	totals := normalizeTotals(server.completePass("/start?before=2021-11-06"))
	expected := s.takeSnapshot()
	importState := s.queryLines(s.Control.DB, importStateQuery)
	s.execInSource("INSERT INTO ug_fcc_latency_result (ug_id, serial, start_date) VALUES (101, 'late', '2021-11-03 23:59:59'), (999, 'late', '2021-11-03 12:00:00')")
	server.completePass("/backfill?kind=latency")
	server.completePass("/start?kind=latency")
	request := undo.Request{Kind: model.Latency, FromPass: 4}

	require.ErrorIs(t, s.undoWithoutWait(request, errors.New("interrupted")), errcode.UndoUnfinished)
	assert.Contains(t, server.sendRequest(http.MethodPost, "/start?kind=latency", http.StatusConflict), "--from-pass 4")
	assert.Contains(t, s.runCommand(1, "check").Stdout, "--from-pass 4")
	cancellations := must(s.newAcceleratedUndo(nil).Cancel(t.Context(), model.Kinds()))(t)
	assert.Equal(t, []undo.Cancellation{{Kind: model.Latency, FromPass: 4}}, cancellations)
	s.undoAsAdministrator(0, "--cancel") // With nothing left to cancel, it does not wait.
	s.runCommand(0, "verify", "--kind", "latency")

	require.ErrorIs(t, s.undoWithoutWait(request, errors.New("interrupted")), errcode.UndoUnfinished)
	require.NoError(t, s.undoWithoutWait(request, nil))
	require.Empty(t, s.takeSnapshot().Diff(expected))
	assert.Equal(t, importState, s.queryLines(s.Control.DB, importStateQuery))
	assert.Equal(t, totals, normalizeTotals(server.getStatus()))
	assert.EqualValues(t, 8, *server.completePass("/start?kind=latency")[latency].PassID)
	server.completePass("/backfill")
	s.runCommand(0, "verify")
}

func TestUndoAfterControlFailover(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	server := s.startServer()
	server.completePass("/start?before=2021-11-06")
	restoreControl := s.backUpControl()
	server.completePass("/start?kind=speed&before=2021-11-08")
	server.completePass("/start?kind=speed")
	restoreControl()
	require.ErrorIs(t, server.runPass("/start?kind=speed")[speed].Err(), errcode.RowsUnaccounted)
	assert.Regexp(t, `(?s)5 +unrecorded +0 .*--kind SPEED --from-pass 3`, s.undoAsAdministrator(0, "--kind", "speed").Stdout)

	require.NoError(t, s.undoWithoutWait(undo.Request{Kind: model.Speed, FromPass: 3}, nil))
	assert.Equal(t, []string{"3", "5"}, s.queryLines(s.Control.DB, "SELECT pass_id FROM fcc_legacy_pass WHERE undone_at IS NOT NULL"))
	status := server.completePass("/start")
	assert.EqualValues(t, 7, *status[speed].PassID)
	s.requireMatchesReference(status)
	s.runCommand(0, "verify")
}

func TestUndoKeepsLiveRecordsOfImportedAnchor(t *testing.T) {
	t.Parallel()
	for _, isLiveActivation := range []bool{true, false} {
		s := newTenDayEnv(t)
		s.startServer().completePass("/start")
		expectedActivations := []string{"LEGACY"}
		if isLiveActivation {
			expectedActivations = []string{"ACS_STREAM"}
			s.execSQL(s.Control.DB, "INSERT INTO fcc_activation (test_id, source, state) SELECT id, 'ACS_STREAM', 'RUNNING' FROM fcc_test")
		} else {
			key := s.queryLines(s.Control.DB, "SELECT CONCAT(test_id, ', ', id) FROM fcc_activation LIMIT 1")[0]
			s.execSQL(s.Target.DB, "INSERT INTO fcc_result_speed (test_id, activation_id, source) VALUES ("+key+", 'ACS_STREAM')")
		}
		s.execSQL(s.Control.DB, "INSERT INTO fcc_test_device (test_id, cpe_id, serial) SELECT id, 99, 'live' FROM fcc_test")
		require.NoError(t, s.undoWithoutWait(undo.Request{}, nil))
		assert.Empty(t, s.queryStoredLatencyIDs())
		assert.Equal(t, expectedActivations, s.queryLines(s.Control.DB, "SELECT a.source FROM fcc_activation a JOIN fcc_test t ON t.id = a.test_id"))
		assert.Equal(t, []string{"live"}, s.queryLines(s.Control.DB, "SELECT serial FROM fcc_test_device WHERE cpe_id = 99"))
	}
}
