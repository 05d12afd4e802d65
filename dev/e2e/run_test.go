package e2e

import (
	"maps"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// withoutServer unsets FCC_ADMIN_TOKEN, so that no command can use a server.
func (s *testEnv) withoutServer() *testEnv {
	s.Client = s.With(rig.Settings{"FCC_ADMIN_TOKEN": ""})
	return s
}

func (s *testEnv) runJob(code int, args ...string) run.Report {
	s.t.Helper()
	return decodeJSON[run.Report](s.t, s.runCommand(code, append([]string{"run", "--json"}, args...)...).Stdout)
}

// backgroundJob is a background `fccimport run` process.
type backgroundJob struct {
	*exec.Cmd
	output admintest.LogBuffer
	t      *testing.T
}

func (s *testEnv) startJob(settings rig.Settings) *backgroundJob {
	s.t.Helper()
	r := &backgroundJob{Cmd: s.With(settings).Command(s.t.Context(), "run"), t: s.t}
	r.Stdout = &r.output
	r.Stderr = &r.output
	require.NoError(s.t, r.Start())
	return r
}

func (r *backgroundJob) waitForOutput(text string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(c *assert.CollectT) { assert.Contains(c, r.output.String(), text) }, testTimeout, 10*time.Millisecond)
}

func (r *backgroundJob) requireExitCode(code int) string {
	r.t.Helper()
	_ = r.Wait() // The exit code is checked below.
	require.Equal(r.t, code, r.ProcessState.ExitCode(), r.output.String())
	return r.output.String()
}

func TestRunCompletesWithoutServer(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, "INSERT INTO cpe VALUES (1, 'a', NULL)",
		insertLatency+"(1, 1, 'a', '2024-05-01 19:00:00'), (3, 1, 'a', '2024-05-09 19:00:00')").withoutServer()
	assert.Contains(t, s.runCommand(1, "run", "--import-enabled", "false").Stderr, "FCC_IMPORT_ENABLED")
	assert.Equal(t, "No pass has been started.\n", s.runCommand(0, "passes").Stdout)

	firstOutput := s.runCommand(0, "run", "--kind", "latency", "--before", "2024-05-05").Stdout
	assert.Equal(t, "LATENCY completed: 1 row added, verified exact\n  1 row stored, no backlog\n  watermark 2024-05-05 (America/Chicago)\n", firstOutput)

	s.execInSource(insertLatency + "(2, 1, 'a', '2024-05-01 20:00:00')")
	assert.Contains(t, s.runJob(1, "--no-backfill", "--before", "2024-05-05").Problems[0], string(errcode.BacklogRemains))
	report := s.runJob(0).Kinds[latency]
	assert.EqualValues(t, 2, report.RowsAdded)
	assert.Len(t, report.VerifiedPasses, 2)
	assert.EqualValues(t, 3, s.runVerify(0)[latency].Sums.Stored)

	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency DELETE WHERE legacy_result_id = 3 SETTINGS mutations_sync = 2")
	assert.Contains(t, s.runJob(1).Problems[0], string(errcode.RowsLost))
	assert.EqualValues(t, 1, s.runJob(0, "--accept-loss").Kinds[latency].RowsAdded)
	assert.EqualValues(t, 3, s.runVerify(0)[latency].Sums.Stored)
}

func TestRunVerifiesWhatAKilledRunLeftUnverified(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "INSERT INTO ug_fcc_speed_result (id, ug_id, serial, start_date, type) VALUES (1, 1, 'a', '2024-05-01', 1)").withoutServer()
	dbProxies := s.startProxies()
	// Hold the request that starts the latency pass; the speed pass is complete by then.
	interceptor := dbProxies.control.HoldRequest("name: RequireVerification", 1)
	killedJob := s.startJob(dbProxies.settings)
	waitUntilTriggered(t, interceptor)
	require.NoError(t, killedJob.Process.Kill())
	killedJob.requireExitCode(-1)
	interceptor.Release()

	s.execInSource("UPDATE ug_fcc_speed_result SET serial = 'b'")
	assert.Contains(t, s.runCommand(1, "run").Stderr, string(errcode.RowsDifferent))
	s.runCommand(1, "run")
	s.runCommand(0, "exception", "add", "--kind", "speed", "--id", "1", "--reason", "edited after the import")
	assert.Equal(t, []int64{1}, s.runJob(0).Kinds[speed].VerifiedPasses)
	assert.Empty(t, s.runJob(0).Kinds[speed].VerifiedPasses)
}

func TestRunIsThrottledStoppedAndTakenOverWithoutServer(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t).withoutServer()
	getStatus := func() admin.Status { return decodeJSON[admin.Status](t, s.runCommand(0, "status", "--json").Stdout) }
	s.runCommand(0, "throttle", "--pause")
	terminatedJob := s.startJob(nil)
	terminatedJob.waitForOutput("pause")
	assert.Contains(t, s.runCommand(1, "run").Stderr, string(errcode.ImportRunning))
	require.NoError(t, terminatedJob.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, terminatedJob.requireExitCode(1), string(errcode.RunInterrupted))
	assert.Equal(t, model.Idle, getStatus().Imports[speed].State)

	stoppedJob := s.startJob(nil)
	stoppedJob.waitForOutput("pause")
	s.runCommand(0, "stop")
	assert.Contains(t, stoppedJob.requireExitCode(1), string(errcode.RunInterrupted))

	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 1)
	maps.Copy(dbProxies.settings, shortLeaseSettings)
	killedJob := s.startJob(dbProxies.settings)
	killedJob.waitForOutput("pause")
	s.runCommand(0, "throttle", "--resume")
	waitUntilTriggered(t, interceptor)
	require.NoError(t, killedJob.Process.Kill())
	killedJob.requireExitCode(-1)
	interceptor.Release()

	s.startJob(shortLeaseSettings).requireExitCode(0)
	s.requireMatchesReference(getStatus().Imports)
}

func TestServerlessCommandsReportUnmigratedControlDatabase(t *testing.T) {
	t.Parallel()
	s := newUnmigratedEnv(t, newSource(t, legacy.Schema)).withoutServer()
	for _, command := range []string{"run", "status", "stop", "passes", "throttle"} {
		assert.Contains(t, s.runCommand(1, command).Stderr, "fccimport migrate", command)
	}
}
