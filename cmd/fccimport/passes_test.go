package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestPassesPrintsHistoryInSourceTimeZone(t *testing.T) {
	server := newTestServer(t, admintest.WithZone(t, "Pacific/Guam"))
	stdout, _ := launchCommand(t, "passes").requireExitCode(0)
	assert.Equal(t, "No pass has been started.\n", stdout)

	launchCommand(t, "start", "--before", "2015-01-02").requireExitCode(0)
	server.WaitUntilStopped()
	server.Source.PutRows(model.Latency, model.Row{ID: 9999})
	server.RunImport()
	stdout, _ = launchCommand(t, "passes").requireExitCode(0)
	assert.Regexp(t, `(?m)^4 +LATENCY +failed .*\n3 +SPEED +completed +2015-01-02 .* 500 +0 .*\n2 .*\n1 +SPEED +completed +- +2015-01-02 +Pacific/Guam .* ChST .* 700 +0 .*\n`, stdout)
	assert.Equal(t, 4, strings.Count(stdout, "  OS tester@localhost, database memstore\n"))
	assert.Regexp(t, `pass 4: error: .*start_date`, stdout)
	assert.NotContains(t, stdout, "earlier passes")

	stdout, _ = launchCommand(t, "passes", "--limit", "3").requireExitCode(0)
	assert.Contains(t, stdout, "--all prints them")
	assert.NotContains(t, stdout, "700")

	stdout, _ = launchCommand(t, "passes", "--kind", "speed", "--all", "--json").requireExitCode(0)
	var list admin.List[pipeline.PassRecord]
	require.NoError(t, json.Unmarshal([]byte(stdout), &list))
	assert.Len(t, list.Items, 2)
}
