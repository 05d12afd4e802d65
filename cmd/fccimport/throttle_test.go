package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThrottlePausesAndResumesImport(t *testing.T) {
	newTestServer(t)
	t.Setenv("FCC_MAX_ROWS_PER_SECOND", "7")
	stdout, _ := launchCommand(t, "throttle", "--pause", "--json").requireExitCode(0)
	assert.JSONEq(t, `{"paused": true, "maxRowsPerSecond": null, "configuredMaxRowsPerSecond": 0}`, stdout)
	waitCommand := launchCommand(t, "start", "--wait", "--kind", "speed")
	waitCommand.waitForOutput("SPEED waiting")
	launchCommand(t, "throttle", "--rate", "50,000").requireExitCode(0)
	for _, command := range []string{"throttle", "status"} {
		stdout, _ = launchCommand(t, command).requireExitCode(0)
		assert.Contains(t, stdout, "--resume")
		assert.Contains(t, stdout, "50,000 rows")
	}
	stdout, _ = launchCommand(t, "throttle", "--resume", "--max-rows-per-second", "unlimited", "--json").requireExitCode(0)
	assert.JSONEq(t, `{"paused": false, "maxRowsPerSecond": 0, "configuredMaxRowsPerSecond": 0}`, stdout)
	waitCommand.requireExitCode(0)
}

func TestThrottleAndPassesUsageErrors(t *testing.T) {
	newTestServer(t)
	for expectedMessage, args := range map[string][]string{
		"mutually exclusive": {"throttle", "--pause", "--resume"},
		"--rate":             {"throttle", "--rate", "0"},
		"-kind":              {"throttle", "--pause", "--kind", "speed"},
		"--limit":            {"passes", "--limit", "0"},
		"FCC_CONTROL_URL":    {"passes", "--admin-token", ""},
	} {
		_, stderr := launchCommand(t, args...).requireExitCode(2)
		assert.Contains(t, stderr, expectedMessage)
	}
}
