package main

import (
	"errors"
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
	"github.com/fccimport/fccimport/pipeline/state"
)

// startBlockedImport runs `start --wait` and returns when the speed pass is blocked in finalization.
func startBlockedImport(t *testing.T, server *admintest.Server, args ...string) *backgroundCommand {
	server.Target.BlockFinalize()
	waitCommand := launchCommand(t, append([]string{"start", "--wait"}, args...)...)
	waitCommand.waitForOutput("SPEED finalizing: 100% of 1,200 rows\n")
	return waitCommand
}

func TestWaitBlocksUntilPassCompletes(t *testing.T) {
	server := newTestServer(t)
	waitCommand := startBlockedImport(t, server)
	waitCommand.waitForOutput("LATENCY waiting")
	server.Target.UnblockFinalize()
	stdout, stderr := waitCommand.requireExitCode(0)
	assert.Contains(t, stdout, "SPEED completed: 1,200 rows")
	assert.Contains(t, stdout, "LATENCY completed: 3 rows")
	assert.NotContains(t, stdout, "\x1b")
	assert.Empty(t, stderr)
}

func TestWaitWithJSONPrintsOnlyTheLastStatus(t *testing.T) {
	newTestServer(t)
	status := launchCommand(t, "start", "--wait", "--json").requireStatus()
	assert.Equal(t, model.Kinds(), status.Claimed)
	assert.Equal(t, model.Completed, status.Imports[1].State)
}

func TestInterruptingAWaitLeavesTheImportRunning(t *testing.T) {
	server := newTestServer(t)
	waitCommand := startBlockedImport(t, server)
	waitCommand.interrupt()
	waitCommand.assertErrorCode(errcode.WatchDetached)
	launchCommand(t, "start").assertErrorCode(errcode.ImportRunning)
	server.Target.UnblockFinalize()
	launchCommand(t, "status", "--watch").requireExitCode(0)
}

func TestStopLossAndRepairFromTheCommandLine(t *testing.T) {
	server := newTestServer(t)
	waitCommand := startBlockedImport(t, server)
	launchCommand(t, "stop").requireExitCode(0)
	waitCommand.assertErrorCode(errcode.WatchedPassInterrupted)
	server.Target.UnblockFinalize()
	launchCommand(t, "backfill", "--wait").assertErrorCode(errcode.KindNotClaimed)

	server.Target.DeleteRows(model.Speed, func(row memstore.StoredRow) bool { return row.ID == 5 })
	stdout, stderr := launchCommand(t, "start", "--wait").requireExitCode(1)
	assert.Contains(t, stdout, string(errcode.RowsLost))
	assert.Contains(t, stderr, string(errcode.WatchedPassFailed))
	launchCommand(t, "status").requireExitCode(0)
	launchCommand(t, "status", "--watch", "--kind", "latency").requireExitCode(0)

	launchCommand(t, "start", "--wait", "--accept-loss").requireExitCode(0)
	assert.EqualValues(t, 1, launchCommand(t, "backfill", "--wait", "--json").requireStatus().Imports[0].Totals.RowsBackfilled)
}

func TestWatchIgnoresUnstartedKinds(t *testing.T) {
	newTestServer(t)
	launchCommand(t, "status", "--watch").assertErrorCode(errcode.NoPassStarted)
	launchCommand(t, "start", "--kind", "speed").requireExitCode(0)
	launchCommand(t, "status", "--watch").requireExitCode(0)
}

func TestWatchFailsOnStaleHolder(t *testing.T) {
	server := newTestServer(t, func(config *pipeline.Config, _ *admin.Options) { config.StaleAfter = 300 * time.Millisecond })
	server.SimulateCrashedImport(model.Speed)
	launchCommand(t, "status", "--watch").assertErrorCode(errcode.WatchedPassStale)
}

func TestWatchDoesNotAdviseAStartAfterAnInterruptedUndo(t *testing.T) {
	for _, passID := range []*int64{nil, new(int64(1))} {
		err := checkOutcome([]pipeline.Status{{Kind: model.Speed, DisplayState: state.UndoUnfinished, PassID: passID, UndoFromPassID: 1}})
		require.ErrorIs(t, err, errcode.UndoUnfinished)
		require.NotErrorIs(t, err, errcode.WatchedPassInterrupted)
		assert.EqualValues(t, 1, errcode.Find(err).PassID)
	}
}

func TestStatusOmitsCountsDuringUndo(t *testing.T) {
	for _, passID := range []*int64{nil, new(int64(1))} {
		var p textOutput
		renderStatus(&p, admin.Status{Enabled: true, Imports: []pipeline.Status{{
			Kind: model.Speed, DisplayState: state.Undoing, PassID: passID, RowsStored: 7, TotalRowEstimate: new(int64(7)),
		}}})
		assert.Equal(t, "SPEED undoing\n", p.text.String())
	}
}

func TestWaitRetriesDuringOutage(t *testing.T) {
	server := newTestServer(t)
	server.Control.TotalsFault.Fail(errors.New("the control database is restarting"))
	waitCommand := launchCommand(t, "start", "--wait")
	waitCommand.waitForOutput("is restarting (HTTP 503)")
	server.Control.TotalsFault.Recover()
	stdout, _ := waitCommand.requireExitCode(0)
	require.Contains(t, stdout, "LATENCY completed")
}

func TestProgressLineIncludesPhaseRateAndETA(t *testing.T) {
	status := pipeline.Status{
		Kind: model.Speed, DisplayState: state.Running, Phase: new(model.Copying), PassID: new(int64(1)),
		RowsImported: 200_000, RowsSkipped: 50_000,
		TotalRowEstimate: new(int64(1_000_000)), RowsPerSecond: new(int64(10_000)), ETASeconds: new(int64(75)),
	}
	assert.Equal(t, "SPEED copying: 25% of 1,000,000 rows, 10,000/s, 1m15s left", formatProgressLine(&status))
	status.TotalRowEstimate = new(int64(0))
	status.ETASeconds = new(int64(0))
	assert.Equal(t, "SPEED copying", formatProgressLine(&status))
}

func TestStatusShowsAFailedVerificationBesideANarrowerSuccess(t *testing.T) {
	server := newTestServer(t)
	server.RunImport()
	server.BeginTask(model.VerificationTask, model.TaskScope{}).Finish(model.TaskFailed, "2 rows differ")
	server.BeginTask(model.VerificationTask, model.TaskScope{PassIDs: []int64{1, 3}}).Finish(model.TaskSucceeded, "")
	server.BeginTask(model.ArchiveTask, model.TaskScope{})
	stdout, _ := launchCommand(t, "status", "--watch").requireExitCode(0)
	assert.Regexp(t, `(?s)SPEED completed, NOT EXACT.*passed at .* pass 1, 3\n.*all rows: 2 rows differ.*archive update: running.*LATENCY completed:`, stdout)
	assert.Equal(t, state.NotExact, launchCommand(t, "status", "--json").requireStatus().Imports[0].DisplayState)
}
