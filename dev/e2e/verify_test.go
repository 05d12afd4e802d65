package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

func (s *testEnv) runVerify(code int, args ...string) []*verify.Report {
	s.t.Helper()
	report := decodeJSON[verify.Document](s.t, s.runCommand(code, append([]string{"verify", "--json"}, args...)...).Stdout)
	assert.Equal(s.t, code == 0, report.OK)
	for _, kind := range report.Kinds {
		sums := kind.Sums
		assert.Equal(s.t, sums.SourceRows, sums.Stored+sums.Missing+sums.AtOrAfterWatermark+sums.Unreadable+sums.Excepted, "the categories must add up to SourceRows")
	}
	return report.Kinds
}

func collectIDs(findings verify.Findings) (ids []int64) {
	for _, finding := range findings.First {
		ids = append(ids, finding.ID)
	}
	return ids
}

func formatFindings(reports []*verify.Report) string {
	var lines []string
	for _, report := range reports {
		for _, category := range report.Categories() {
			for _, finding := range category.First {
				lines = append(lines, fmt.Sprintf("%s %s: %d %s", report.Kind, string(category.Code), finding.ID, finding.Detail))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// newVerifiedEnv returns a verified import that has, for each kind, ids 1 and 2 in one window and id 4 in the next.
func newVerifiedEnv(t *testing.T) *testEnv {
	t.Helper()
	s := newEnvWithSQL(t, insertEveningCampaign, "INSERT INTO cpe VALUES (1, 'a', NULL)",
		insertLatency+"(1, 1, 'a', '2024-05-01 19:00:00'), (2, 1, 'a', '2024-05-01 20:00:00'), (4, 1, 'a', '2024-05-02 19:00:00')",
		"UPDATE ug_fcc_latency_result SET latency = 20, packets_sent = 3, packets_received = 3, tier = 1000, target = 'host', status = 0",
		`INSERT INTO ug_fcc_speed_result SELECT id, ug_id, serial, 1, start_date, start_date + INTERVAL 8 SECOND, 1000, 1000000, '1/1', target, status
			FROM ug_fcc_latency_result`)
	s.startServer().completePass("/start")
	s.execSQL(s.Target.DB, "CREATE TABLE good_speed ENGINE = Memory AS SELECT * FROM fcc_result_speed",
		"CREATE TABLE good_latency ENGINE = Memory AS SELECT * FROM fcc_result_latency")
	s.runVerify(0)
	return s
}

// replaceTargetRows replaces the target rows of kind with the result of query, which selects from the unmodified copy `good`.
func (s *testEnv) replaceTargetRows(kind model.Kind, query string) {
	s.t.Helper()
	s.execSQL(s.Target.DB, "TRUNCATE TABLE "+kind.TargetTable(), fmt.Sprintf(
		"INSERT INTO %s WITH good AS (SELECT * REPLACE (now() + 60 AS send_by) FROM good_%s) %s SETTINGS prefer_column_name_to_alias = 1",
		kind.TargetTable(), strings.ToLower(string(kind)), query))
}

func TestVerifyReportsEachChangedColumn(t *testing.T) {
	t.Parallel()
	commonChanges := map[string]string{
		"test_id": "99", "activation_id": "activation_id + 1", "domain_id": "8", "serial": "'A'", "started_at": "started_at + toIntervalMillisecond(1)",
		"tier_kbps": "1", "target": "NULL", "status": "NULL", "tier_unreadable": "1", "utc_offset": "0", "pass_id": "99", "backfilled": "1",
		"legacy_status": "''",
	}
	for kind, kindChanges := range map[model.Kind]map[string]string{
		model.Speed:   {"direction": "'UPLOAD'", "finished_at": "NULL", "speed_kbps": "1", "total_bytes": "NULL", "legacy_bytes": "1", "legacy_tier": "'1/1 '", "legacy_speed": "'1000.5'"},
		model.Latency: {"latency_ms": "21", "packets_sent": "4", "packets_received": "NULL", "legacy_tier": "1", "legacy_latency": "''"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := newVerifiedEnv(t)
			for _, changes := range []map[string]string{commonChanges, kindChanges} {
				for column, value := range changes {
					s.replaceTargetRows(kind, fmt.Sprintf("SELECT * REPLACE (if(legacy_result_id = 2, %s, %s) AS %[2]s) FROM good", value, column))
					differences := s.runVerify(1, "--kind", string(kind))[0].Different
					require.Equal(t, []int64{2}, collectIDs(differences), column)
					assert.Contains(t, differences.First[0].Detail, column)
				}
			}
		})
	}
}

func TestVerifyReportsCorruptRows(t *testing.T) {
	t.Parallel()
	s := newVerifiedEnv(t)
	buildCopyQuery := func(id string) string {
		return "SELECT * FROM good UNION ALL SELECT * REPLACE (toInt64(" + id + ") AS legacy_result_id) FROM (SELECT * FROM good WHERE legacy_result_id = 2)"
	}
	for _, kind := range model.Kinds() {
		for query, expected := range map[string]string{
			"SELECT * FROM good WHERE legacy_result_id != 2": "ROWS_MISSING: 2",
			buildCopyQuery("2"):   "ROWS_DUPLICATED: 2 2 copies",
			buildCopyQuery("3"):   "ROWS_EXTRA: 3",
			buildCopyQuery("900"): "ROWS_EXTRA: 900",
			"SELECT * REPLACE (if(legacy_result_id < 3, 3 - iteration, iteration) AS iteration) FROM good": "ITERATIONS_WRONG: 1 iteration is 2, not 1",
			"SELECT * REPLACE ('ACS_STREAM' AS source) FROM good":                                          "ROWS_MISSING: 4",
		} {
			s.replaceTargetRows(kind, query)
			assert.Contains(t, formatFindings(s.runVerify(1)), string(kind)+" "+expected)
		}
		s.replaceTargetRows(kind, "SELECT * FROM good")
		s.runVerify(0)
	}
}

func TestVerifyReportAndItsFilters(t *testing.T) {
	t.Parallel()
	shape := standardShape
	shape.FirstDay = mustParseDay("2021-10-28")
	s := newEnv(t, newSource(t, legacy.Schema, shape.Tables()...))
	s.startServer().completePass("/start")
	report := decodeJSON[verify.Document](t, s.runCommand(0, "verify", "--json", "--kind", "latency").Stdout)
	assert.Equal(t, []string{sqlfiles.Hash(), "America/Chicago"}, []string{report.SQLHash, report.Zone})
	var months []string
	for _, month := range report.Kinds[0].Months {
		months = append(months, fmt.Sprint(month.Campaign, "|", month.Month, "|", month.StoredRows))
		assert.Equal(t, month.SourceDigest, month.StoredDigest)
	}
	assert.Equal(t, s.queryLines(s.source.DB, "SELECT ug_id, LEFT(start_date, 7), COUNT(*) FROM ug_fcc_latency_result GROUP BY 1, 2 ORDER BY 1, 2"), months)

	s.execInSource("UPDATE ug_fcc_latency_result SET status = 9 WHERE ug_id = 102 AND DATE(start_date) = '2021-11-02'")
	changedReport := s.runVerify(1, "--campaign", "102", "--from", "2021-11-02", "--before", "2021-11-03")[latency]
	assert.EqualValues(t, 144, changedReport.Sums.SourceRows)
	assert.EqualValues(t, 144, changedReport.Different.Count)
	assert.Len(t, changedReport.Different.First, 100)
	assert.NotEqual(t, changedReport.Months[0].SourceDigest, changedReport.Months[0].StoredDigest)
	s.runVerify(0, "--campaign", "101")
	s.runVerify(0, "--before", "2021-11-02")
	s.runVerify(0, "--from", "2021-11-03")
}

// Saved reports depend on this byte layout, which docs/verify.md specifies.
func TestTheDigestOfARowIsAsDocumented(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date, latency, tier) VALUES (3, 1, 'ab', '1970-01-01 00:00:00.001', 20, -1)")
	s.Client = s.With(rig.Settings{"FCC_SOURCE_TIMEZONE": "UTC"})
	s.startServer().completePass("/start")
	layout := []byte{
		6, 2, 0, 0, 0, // id 3, 1 ms, no offset, tier 0, no direction
		0, 0, 0, 0, 0, 1, 40, 0, 0, 1, 1, // only latency 20 and the tier as read, -1
		1, 4, 'a', 'b', 0, 0,
	}
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(layout)), s.runVerify(0)[latency].Months[0].StoredDigest)
}

func TestTheDigestOfARowWithTheLaterColumns(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "ALTER TABLE ug_fcc_latency_result MODIFY latency DECIMAL(6, 2), MODIFY status VARCHAR(9)",
		"INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date, latency, status) VALUES (3, 1, 'ab', '1970-01-01 00:00:00.001', 1.50, 'ok')")
	s.Client = s.With(rig.Settings{"FCC_SOURCE_TIMEZONE": "UTC"})
	s.startServer().completePass("/start")
	layout := []byte{
		6, 2, 0, 0, 0,
		0, 0, 0, 0, 0, 1, 4, 0, 0, 0, // only latency 2
		1, 4, 'a', 'b', 0, 0,
		1, 6, '1', '.', '5', 1, 4, 'o', 'k',
	}
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(layout)), s.runVerify(0)[latency].Months[0].StoredDigest)

	s.execInSource("UPDATE ug_fcc_latency_result SET latency = 1.51, status = 'ok '")
	assert.Equal(t, []compare.Difference{{Column: "legacy_status", Source: `"ok "`, Stored: `"ok"`}, {Column: "legacy_latency", Source: `"1.51"`, Stored: `"1.5"`}},
		s.runVerify(1)[latency].Different.First[0].Values)
}
