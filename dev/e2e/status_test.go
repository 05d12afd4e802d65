package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/state"
)

func TestStatusStaysNotExactUntilAFullVerificationIsRecorded(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, "INSERT INTO cpe VALUES (1, 'a', NULL)",
		insertLatency+"(1, 1, 'a', '2024-05-01 19:00:00'), (3, 1, 'a', '2024-05-09 19:00:00')").withoutServer()
	getDisplayState := func() state.DisplayState {
		return decodeJSON[admin.Status](t, s.runCommand(0, "status", "--kind", "latency", "--json").Stdout).Imports[0].DisplayState
	}
	s.runCommand(0, "run", "--kind", "latency", "--before", "2024-05-05")
	assert.Equal(t, state.Completed, getDisplayState())

	s.execInSource("UPDATE ug_fcc_latency_result SET latency = 777 WHERE id = 1")
	s.runCommand(1, "verify", "--kind", "latency")
	s.execInSource("UPDATE ug_fcc_latency_result SET latency = NULL WHERE id = 1")
	s.runCommand(0, "run", "--kind", "latency")
	assert.Equal(t, state.NotExact, getDisplayState(), "run verifies only its own pass")

	readOnlyClient := s.With(rig.Settings{"FCC_CONTROL_URL": s.Control.CreateTestAccount(t, "SELECT").URL()})
	result := readOnlyClient.Run(t.Context(), "verify", "--kind", "latency")
	assert.Zero(t, result.Code, result.Stderr)
	assert.Equal(t, state.NotExact, getDisplayState())

	s.runCommand(0, "verify", "--kind", "latency")
	assert.Equal(t, state.Completed, getDisplayState())
}
