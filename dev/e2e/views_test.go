package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

// useViews writes text to a views file with a BOM and CRLF line endings, and sets FCC_SOURCE_VIEWS_FILE.
func (s *testEnv) useViews(text string) {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "views.sql")
	require.NoError(s.t, os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
	s.Client = s.With(rig.Settings{"FCC_SOURCE_VIEWS_FILE": path})
}

func TestCustomInstallationIsImportedWithDraftedViews(t *testing.T) {
	t.Parallel()
	s := newEnv(t, newSource(t, "SET time_zone = '+00:00';"+legacy.CarrierScript("TIMESTAMP(3) NULL", "")))
	s.setSourceSessionZone("+00:00")
	assert.Contains(t, s.listCheckCodes(1), errcode.SourceTableMissing)
	draft := s.runCommand(0, "views", "draft").Stdout
	s.useViews(draft)
	assert.Contains(t, s.runCommand(2, "check").Stderr, string(errcode.ViewsUnconfirmed))

	confirmedViews := legacy.ConfirmGuesses(draft)
	s.useViews(confirmedViews)
	s.Client = s.With(rig.Settings{"FCC_SOURCE_TIMESTAMPS": " Instant"})
	assert.NotRegexp(t, sourceWarningPattern, s.runCommand(0, "check").Stdout)
	s.runCommand(0, "plan")
	s.startServer().completePass("/start")
	for query, expected := range legacy.CarrierRows {
		assert.Equal(t, expected, s.queryLines(s.Target.DB, query))
	}
	assert.Equal(t, []string{"Autumn|3|NULL|40|SN-1|NULL"},
		s.queryLines(s.Control.DB, "SELECT DISTINCT name, domain_id, duration_seconds, cpe_id, serial, model FROM fcc_test JOIN fcc_test_device ON test_id = id"))
	s.runCommand(0, "verify")
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(confirmedViews)))
	assert.Equal(t, []string{hash + "|" + confirmedViews},
		s.queryLines(s.Control.DB, "SELECT DISTINCT views_hash, views_text FROM fcc_legacy_pass JOIN fcc_legacy_views USING (views_hash)"))

	s.execInSource("UPDATE ping_results SET rtt_ms = 100.5 WHERE result_no = 2")
	assert.Contains(t, s.runCommand(1, "verify").Stdout, "legacy_latency", "verify must detect a change that rounding hides")

	script := s.runCommand(0, "views", "sql").Stdout
	assert.Contains(t, script, hash)
	assert.NotRegexp(t, "(FROM|JOIN) (ug_|update_group|cpe|product_class)", script)
	for _, statement := range strings.Split(script, "-- name: ")[1:] {
		_, text, _ := strings.Cut(statement, "\n")
		s.execSQL(s.source.DB, fmt.Sprintf("SET @text = CONVERT(X'%x' USING utf8mb4); PREPARE reviewed FROM @text", text))
	}

	s.useViews(confirmedViews + "-- reviewed\n")
	assert.Contains(t, s.runCommand(1, "run").Stderr, string(errcode.ViewsChanged))
	s.runCommand(1, "check")
	server := s.startServer()
	assert.Contains(t, server.sendRequest(http.MethodPost, "/start", http.StatusConflict), string(errcode.ViewsChanged))
	assert.NotEmpty(t, server.completePass("/start?kind=speed&acceptViewsChange=true")[speed].Warnings)
	s.runCommand(0, "run", "--kind", "latency", "--accept-views-change")
	server.completePass("/start")
}

func TestDocumentedViewsFile(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	s.execInSource(
		"ALTER TABLE ug_fcc_speed_result CHANGE ug_id update_group_id INT, CHANGE speed bits_per_second BIGINT, CHANGE type direction VARCHAR(2)",
		"UPDATE ug_fcc_speed_result SET bits_per_second = bits_per_second * 1000, direction = IF(direction = '1', 'DL', 'UL')",
		"ALTER TABLE ug_fcc_latency_result CHANGE ug_id update_group_id INT, CHANGE latency rtt_us BIGINT, DROP packets_sent, DROP packets_received, RENAME ping_result",
		"UPDATE ping_result SET rtt_us = rtt_us * 1000", "DROP TABLE ug_fcc, ug_task")
	s.useViews(readSQLBlocks(t, "source.md")[0])
	assert.NotRegexp(t, sourceWarningPattern, s.runCommand(0, "check").Stdout)
	s.startServer().completePass("/start")
	s.runCommand(0, "verify")

	directEnv := newStandardEnv(t)
	directEnv.execInSource("UPDATE ug_fcc_latency_result SET packets_sent = NULL, packets_received = NULL", "DELETE FROM ug_fcc")
	directEnv.startServer().completePass("/start")
	assert.Empty(t, s.takeSnapshot().Diff(directEnv.takeSnapshot()))
}

func TestServerSideViews(t *testing.T) {
	t.Parallel()
	tableSource := newStandardSource(t)
	s := newEnv(t, newSource(t, "DO 0"))
	for _, table := range standardShape.Tables() {
		s.execInSource(fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM %s.%[1]s", table.Name, tableSource.Name))
	}
	assert.NotRegexp(t, sourceWarningPattern, s.runCommand(0, "check").Stdout)
	s.requireMatchesReference(s.startServer().completePass("/start"))
}

func TestInvalidValuesAreReportedBeforeInsertAndFixedByViews(t *testing.T) {
	t.Parallel()
	const columns = "ug_id, start_date, target, status, latency, packets_sent, packets_received, tier"
	for name, c := range map[string]struct {
		statements          []string
		errorPattern, views string
		expectedRows        []string
	}{
		"an id beyond 64 bits": {
			[]string{"ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT UNSIGNED", insertLatency + "(9223372036854775813, 1, 'b', '2024-05-02')"},
			`ug_fcc_latency_result, id 9223372036854775813: the column id`,
			"SELECT * FROM ug_fcc_latency_result WHERE id <= 9223372036854775807", []string{"1|a"},
		},
		"a repeated id": {
			[]string{"ALTER TABLE ug_fcc_latency_result DROP PRIMARY KEY, ADD PRIMARY KEY (id, start_date)", insertLatency + "(77, 1, 'b', '2024-05-02'), (77, 1, 'c', '2024-05-03')"},
			`\b77\b`,
			"SELECT * FROM ug_fcc_latency_result WHERE NOT (id = 77 AND start_date = '2024-05-03')", []string{"1|a", "77|b"},
		},
		"a serial that is not UTF-8": {
			[]string{
				"ALTER TABLE ug_fcc_latency_result MODIFY serial VARBINARY(20)", "ALTER TABLE cpe MODIFY serial VARBINARY(20)",
				insertLatency + "(77, 1, X'53FC31', '2024-05-02')", "INSERT INTO cpe VALUES (1, X'53FC31', NULL)",
			},
			`(?s)\b77\b.*serial|serial.*\b77\b`,
			"SELECT id, CONVERT(serial USING latin1) AS serial, " + columns + " FROM ug_fcc_latency_result;\n" +
				"-- name: cpe\nSELECT id, CONVERT(serial USING latin1) AS serial, product_class_id FROM cpe", []string{"1|a", "77|Sü1"},
		},
		"a count with a fraction": {
			[]string{"ALTER TABLE ug_fcc_latency_result MODIFY packets_sent DOUBLE", insertLatency + "(77, 1, 'b', '2024-05-02')", "UPDATE ug_fcc_latency_result SET packets_sent = id / 77 + 0.5 WHERE id = 77"},
			`(?s)\b77\b.*packets_sent|packets_sent.*\b77\b`,
			"SELECT * FROM ug_fcc_latency_result WHERE id <> 77", []string{"1|a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEnvWithSQL(t, append([]string{insertLatency + "(1, 1, 'a', '2024-05-01')"}, c.statements...)...)
			const storedRowsQuery = "SELECT legacy_result_id, serial FROM fcc_result_latency ORDER BY 1"
			assert.Regexp(t, c.errorPattern, getLastError(s.startServer().runPass("/start?kind=LATENCY")[latency]))
			assert.Empty(t, s.queryLines(s.Target.DB, storedRowsQuery))
			assert.Regexp(t, c.errorPattern, s.runCommand(1, "plan", "--kind", "latency").String())

			s.useViews("-- name: ug_fcc_latency_result\n" + c.views)
			s.startServer().completePass("/start")
			assert.Equal(t, c.expectedRows, s.queryLines(s.Target.DB, storedRowsQuery))
			s.runCommand(0, "verify")

			s.Client = s.With(rig.Settings{"FCC_SOURCE_VIEWS_FILE": ""})
			assert.Regexp(t, c.errorPattern, s.runCommand(1, "verify", "--kind", "latency").String())
		})
	}
}
