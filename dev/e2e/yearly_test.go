package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

// listCheckCodes runs `check` and returns the codes of its warnings and failures, apart from those on the test server's durability.
func (s *testEnv) listCheckCodes(exitCode int, args ...string) (codes []errcode.Code) {
	s.t.Helper()
	report := decodeJSON[struct{ Findings []inspect.Finding }](s.t, s.runCommand(exitCode, append([]string{"check", "--json"}, args...)...).Stdout)
	for _, finding := range report.Findings {
		if finding.Level != inspect.OK && finding.Code != errcode.ControlNotDurable {
			assert.NotEmpty(s.t, finding.Fix, finding.Message)
			codes = append(codes, finding.Code)
		}
	}
	return codes
}

func TestYearlyTablesAreNamedAndImported(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	const table = "ug_fcc_latency_result"
	s.execInSource(fmt.Sprintf(`CREATE TABLE %s_2022 LIKE %[1]s; INSERT INTO %[1]s_2022 SELECT * FROM %[1]s WHERE id <= 300; DELETE FROM %[1]s WHERE id <= 300;
		ALTER TABLE %[1]s ADD jitter INT`, table))
	assert.Equal(t, []errcode.Code{errcode.SourceTablesUnread, errcode.SourceColumnsUncopied}, s.listCheckCodes(0))
	plans := decodeJSON[struct {
		Plans []struct{ Coverage model.SourceCoverage }
	}](t, s.runCommand(0, "plan", "--json").Stdout).Plans
	assert.Equal(t, []string{table + "_2022"}, plans[latency].Coverage.UnreadTables)

	s.useViews(legacy.ConfirmGuesses(s.runCommand(0, "views", "draft").Stdout))
	assert.Equal(t, []errcode.Code{errcode.SourceColumnsUncopied}, s.listCheckCodes(0))
	server := s.startServer()
	s.requireMatchesReference(server.completePass("/start"))
	assert.Contains(t, s.runCommand(0, "verify").Stdout, table+".jitter")

	s.execInSource("INSERT INTO " + table + " (id, ug_id, serial, start_date) VALUES (150, 101, 'twin of a stored row', UTC_TIMESTAMP() - INTERVAL 1 DAY)")
	failure := errcode.Find(server.runPass("/start?kind=LATENCY")[latency].Err())
	require.Equal(t, errcode.SourceIDDuplicated, failure.Code)
	assert.Equal(t, []int64{150}, failure.IDs)
	assert.Contains(t, s.listCheckCodes(1), errcode.SourceIDDuplicated)
	s.runCommand(1, "verify", "--kind", "latency")
}

func TestDurationsOfMismatchedTasksAreNotStored(t *testing.T) {
	t.Parallel()
	// ug_task.ug_id refers to another table, and matches group 1 by accident.
	s := newEnvWithSQL(t, "INSERT INTO update_group (id) VALUES (1), (2), (3)", "INSERT INTO ug_task VALUES (1, 1, 104), (2, 8, 104), (3, 9, 104)",
		"INSERT INTO ug_fcc VALUES (1, 1, 10), (2, 2, 20), (3, 3, 30)", insertLatency+"(1, 1, 'a', '2024-05-01'), (2, 2, 'a', '2024-05-01'), (3, 3, 'a', '2024-05-01')")
	assert.Equal(t, []errcode.Code{errcode.TasksUnmatched}, s.listCheckCodes(0))
	s.startServer().completePass("/start")
	assert.Equal(t, []string{"3|0"}, s.queryLines(s.Control.DB, "SELECT COUNT(*), COUNT(duration_seconds) FROM fcc_test"))
}
