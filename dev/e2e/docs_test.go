package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
)

// readSQLBlocks returns the SQL code blocks of the file docs/<page>.
func readSQLBlocks(t *testing.T, page string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../../docs/"+page))(t), -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

// Every test in this package runs with these privileges, which proves that they are sufficient.
func TestRunbookGrantsMatchTestAccounts(t *testing.T) {
	t.Parallel()
	grants := readSQLBlocks(t, "runbook.md")[0]
	assert.Contains(t, grants, "GRANT SELECT ON system.mutations TO fcc_admin;")
	var privileges []servers.Privileges
	for _, grant := range regexp.MustCompile(`GRANT (.*) ON \w+\.\*`).FindAllStringSubmatch(grants, -1) {
		privileges = append(privileges, servers.Privileges(grant[1]))
	}
	assert.Equal(t, []servers.Privileges{servers.ReadOnly, servers.MySQLWriter, servers.MySQLMigrator, servers.ClickHouseImporter, servers.ClickHouseMigrator}, privileges)
}

// runDocumentedReports imports the source and returns the results of the two report queries in data-model.md
// for successCodes, a ClickHouse array literal.
func (s *testEnv) runDocumentedReports(successCodes string) (speed, latency []string) {
	s.t.Helper()
	s.startServer().completePass("/start")
	reports := readSQLBlocks(s.t, "data-model.md")
	control := s.ControlLogin
	require.Len(s.t, reports, 2)
	loginReplacer := strings.NewReplacer("HOST:PORT", control.Addr, "CONTROL_DATABASE", control.Database, "USER", control.User, "PASSWORD", control.Password, ";\n", "")
	ctx := clickhouse.Context(s.t.Context(), clickhouse.WithParameters(clickhouse.Parameters{"success": successCodes}))
	runReport := func(query string) (lines []string) {
		_, err := rig.QueryRows(s.t.Context(), s.Target.DB, loginReplacer.Replace(query))
		require.Error(s.t, err, "the parameter success must have no default")
		for _, row := range must(rig.QueryRows(ctx, s.Target.DB, loginReplacer.Replace(query)))(s.t) {
			lines = append(lines, strings.Join(row, "|"))
		}
		return lines
	}
	return runReport(reports[0]), runReport(reports[1])
}

func TestDocumentedReports(t *testing.T) {
	t.Parallel()
	const tier = "'9.765/0.976'"
	s := newEnvWithSQL(t, "INSERT INTO product_class_group VALUES (1, 'Acme', 'Hub'); INSERT INTO product_class VALUES (1, 1); INSERT INTO cpe VALUES (1, 'a', 1)",
		// Three downloads are valid and within the quarter; the first and the one on June 30 meet the tier threshold.
		strings.ReplaceAll(`INSERT INTO ug_fcc_speed_result (ug_id, serial, start_date, type, tier, speed, status) VALUES
			(1, 'a', '2024-05-01', 1, TIER, 8000, 0), (1, 'a', '2024-05-01', 1, TIER, 7999, NULL), (1, 'a', '2024-06-30 23:00', 1, TIER, 9000, 0),
			(1, 'a', '2024-03-31 23:00', 1, TIER, 1, 0), (1, 'a', '2024-07-01', 1, TIER, 1, 0), (1, 'a', '2024-05-01', 1, TIER, 0, 2),
			(1, 'a', '2024-05-01', 1, 'x', 1, 0), (1, 'a', '2024-05-01', 1, TIER, NULL, 0), (1, 'a', '2024-05-01', 2, TIER, 900, 0)`, "TIER", tier),
		// Serial 'a' has eight tests in the quarter; the first three pass.
		`INSERT INTO ug_fcc_latency_result (ug_id, serial, start_date, latency, packets_received, status) VALUES
			(1, 'a', '2024-05-01', 100, NULL, 0), (1, 'a', '2024-05-01', 0, 3, 0), (1, 'a', '2024-06-30 23:00', 5, 3, NULL),
			(1, 'a', '2024-05-01', 101, 3, 0), (1, 'a', '2024-05-01', NULL, 0, 0), (1, 'a', '2024-05-01', 0, 0, 0), (1, 'a', '2024-05-01', 0, NULL, 0),
			(1, 'a', '2024-05-01', 5, 3, 1), (1, 'a', '2024-03-31 23:00', 500, 3, 0), (1, 'gone', '2024-05-01', 5, 3, 0)`)
	speed, latency := s.runDocumentedReports("['0', '']")
	assert.Equal(t, []string{"1|DOWNLOAD|3|66.7", "1|UPLOAD|1|100"}, speed)
	assert.Equal(t, []string{"2|NULL|1|100", "2|Hub|8|37.5"}, latency)
}

func TestDocumentedReportsWithFractionsAndTextStatus(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "ALTER TABLE ug_fcc_speed_result MODIFY speed DECIMAL(10, 2), MODIFY status VARCHAR(20)",
		"ALTER TABLE ug_fcc_latency_result MODIFY latency DECIMAL(10, 2), MODIFY status VARCHAR(20)",
		`INSERT INTO ug_fcc_speed_result (ug_id, serial, start_date, type, tier, speed, status) VALUES (1, 'a', '2024-05-01', 1, '9.765/1', 8000.1, 'Complete'),
			(1, 'a', '2024-05-01', 1, '9.765/1', 7999.9, 'Completed'), (1, 'a', '2024-05-01', 1, '9.765/1', 0, 'Error_Timeout')`,
		`INSERT INTO ug_fcc_latency_result (ug_id, serial, start_date, latency, status) VALUES (1, 'a', '2024-05-01', 99.9, 'Complete'),
			(1, 'a', '2024-05-01', 0.4, 'Complete'), (1, 'a', '2024-05-01', 100.4, 'Complete'), (1, 'a', '2024-05-01', 5, 'Error_Other')`)
	speed, latency := s.runDocumentedReports("['Complete', 'Completed']")
	assert.Equal(t, []string{"1|DOWNLOAD|2|50"}, speed)
	assert.Equal(t, []string{"2|NULL|4|50"}, latency)
}
