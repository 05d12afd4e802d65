package e2e

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

func TestKilledScanResumesFromItsSpool(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	directory := t.TempDir()
	settings := rig.Settings{"FCC_SPOOL_DIR": directory, "FCC_STALE_AFTER": "2s"}
	server := s.startServer(settings, rig.Settings{"FCC_MAX_ROWS_PER_SECOND": "1000"})
	server.postAccepted("/start?kind=latency&before=2021-11-07")
	killed := server.waitForStatus(func(status []pipeline.Status) bool {
		return status[latency].PhaseRows != nil && *status[latency].PhaseRows > 500
	})[latency]
	server.Stop(syscall.SIGKILL)
	require.Len(t, must(filepath.Glob(filepath.Join(directory, "*")))(t), 1)

	server = s.startServer(settings)
	server.waitForStatus(func(status []pipeline.Status) bool { return status[latency].Stale })
	completed := server.completePass("/start?kind=latency")[latency]
	assert.Equal(t, killed.PassID, completed.PassID)
	assert.Equal(t, "2021-11-07", *completed.WatermarkDay)
	assert.Contains(t, server.Log(), "resuming from the spool")
	assert.Empty(t, must(filepath.Glob(filepath.Join(directory, "*")))(t))
	s.runCommand(0, "verify", "--kind", "latency")
}

func TestRunRefusesRenumberedAndReusedIDsUntilAdviceIsFollowed(t *testing.T) {
	t.Parallel()
	s := newTwentyDayEnv(t)
	s.runCommand(0, "run", "--before", "2024-06-01")
	for _, test := range []struct {
		code      errcode.Code
		statement string
	}{
		{errcode.RowsRenumbered, "UPDATE ug_fcc_latency_result SET id = id + 1000 WHERE id <= 10"},
		{errcode.IDsReused, "UPDATE ug_fcc_latency_result SET start_date = start_date + INTERVAL 1 YEAR WHERE id BETWEEN 16 AND 20"},
	} {
		s.execInSource(test.statement)
		s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails(string(test.code)), "exception add", "reviewed")...)
		s.runCommand(0, "run")
		assert.Equal(t, []string{"20"}, s.queryLines(s.Target.DB, "SELECT count() FROM fcc_result_latency"))
	}
}
