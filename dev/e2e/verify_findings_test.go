package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestVerifyTextOutput(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	s.startServer().completePass("/start")
	assert.Regexp(t, `LATENCY: exact below the watermark [\d-]{10} \(America/Chicago\)`, s.runCommand(0, "verify").Stdout)
	s.execInSource("UPDATE ug_fcc_latency_result SET id = id + 100000 WHERE id = 3000", "DELETE FROM ug_fcc_latency_result WHERE id <= 500 OR id = 502")
	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency UPDATE latency_ms = 7, target = 'host' WHERE legacy_result_id IN (600, 601) SETTINGS mutations_sync = 1")
	s.execInSource("UPDATE ug_fcc_latency_result SET latency = NULL, target = CONCAT('a', CHAR(27), '[2J') WHERE id IN (600, 601)")
	output := s.runCommand(1, "verify", "--kind", "latency").Stdout
	assert.Contains(t, output, "LATENCY: NOT EXACT")
	assert.Contains(t, output, "deleted from the source since the import: 502 (1-500, 502, 3000)")
	assert.Contains(t, output, `600-601  target: source "a\x1b[2J", stored "host"; latency_ms: source null, stored 7`)
	assert.NotContains(t, output, "\x1b")
	assert.Less(t, len(output), 1000)
}

func TestVerifyReportsDuplicateID(t *testing.T) {
	t.Parallel()
	s := newVerifiedEnv(t)
	s.execInSource("ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT NOT NULL, DROP PRIMARY KEY, ADD KEY (id)",
		// Duplicate ids: an identical row, one dated before the stored row, one after the watermark, and an id that is not stored.
		"INSERT INTO ug_fcc_latency_result SELECT * FROM ug_fcc_latency_result WHERE id = 1",
		insertLatency+"(2, 1, 'a', '2024-04-01'), (4, 1, 'a', '2999-01-01'), (9, 1, 'a', '2024-05-01'), (9, 1, 'a', '2024-05-02')")
	reports := s.runVerify(1)
	assert.Equal(t, "LATENCY ROWS_UNREADABLE: 9 id\n"+
		"LATENCY SOURCE_IDS_REPEATED: 1 2 rows have it\nLATENCY SOURCE_IDS_REPEATED: 2 2 rows have it\nLATENCY SOURCE_IDS_REPEATED: 4 2 rows have it",
		formatFindings(reports))
	assert.Equal(t, verify.Sums{SourceRows: 8, Stored: 3, Unreadable: 5}, reports[latency].Sums)
}

func TestVerifyReportsInvalidValues(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, expected string }{
		"id":     {"ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT UNSIGNED; " + insertLatency + "(9223372036854775813, 1, 'a', '2024-05-01')", "9223372036854775813"},
		"serial": {"ALTER TABLE ug_fcc_latency_result MODIFY serial VARBINARY(9); " + insertLatency + "(77, 1, X'53FC31', '2024-05-01')", "77  serial"},
		"model": {"ALTER TABLE product_class_group MODIFY product_class VARBINARY(9); INSERT INTO product_class_group VALUES (6, 'Acme', X'53FC31'); " +
			"INSERT INTO product_class VALUES (66, 6); INSERT INTO cpe VALUES (2, 'b', 66); " + insertLatency + "(77, 1, 'b', '2024-05-01')", "66  product_class, column product_class"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newVerifiedEnv(t)
			s.execInSource(c.change)
			for _, filterArgs := range [][]string{nil, {"--campaign", "1"}} {
				assert.Contains(t, s.runCommand(1, append([]string{"verify", "--kind", "latency"}, filterArgs...)...).String(), c.expected)
			}
		})
	}
}

func TestFailedStartDoesNotHideOrphanPass(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	server := s.startServer()
	server.completePass("/start?kind=latency&before=2021-03-04")
	restoreControl := s.backUpControl()
	server.completePass("/start?kind=latency")
	restoreControl()
	assert.EqualValues(t, 7, s.runVerify(1)[latency].Extra.Count)

	// The new pass is allocated the id of the orphan pass.
	require.Equal(t, model.Failed, server.runPass("/start?kind=latency")[latency].State)
	assert.Equal(t, []int64{4, 5, 6, 7, 8, 9, 10}, collectIDs(s.runVerify(1)[latency].Different))
}

func TestVerifySelectionsAndExitCodes(t *testing.T) {
	t.Parallel()
	s := newVerifiedEnv(t)
	s.execInSource(insertLatency + "(3, 1, 'a', '2024-05-02 20:00:00'), (8, 2, 'a', '2024-05-03 20:00:00')")
	assert.Equal(t, "LATENCY ROWS_MISSING: 3 ", formatFindings(s.runVerify(1, "--from", "2024-05-02", "--before", "2024-05-03")))
	assert.Equal(t, "LATENCY LATE_ROWS_MISSING: 8 ", formatFindings(s.runVerify(1, "--campaign", "2")))
	assert.Equal(t, verify.Sums{SourceRows: 2, Stored: 2}, s.runVerify(0, "--before", "2024-05-02")[latency].Sums)
	assert.Equal(t, verify.Sums{SourceRows: 3, Stored: 3}, s.runVerify(0, "--kind", "speed", "--pass", "1")[0].Sums)
	assert.Contains(t, s.runCommand(1, "verify", "--campaign", "11").Stderr, string(errcode.NothingCompared))
	assert.Contains(t, s.runCommand(1, "verify", "--kind", "latency", "--pass", "99").Stderr, string(errcode.PassNotCompleted))
	assert.Contains(t, s.runCommand(2, "verify", "--pass", "1").Stderr, string(errcode.PassNeedsKind))
}

// Version 0.1.0 stored such a row if its serial was not in cpe.
func TestAStoredSerialThatIsNotUTF8IsCompared(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "ALTER TABLE ug_fcc_latency_result MODIFY serial VARBINARY(9)", insertLatency+"(1, 1, 'a', '2024-05-01')")
	s.startServer().completePass("/start")
	s.mutateLatencyTable("UPDATE serial = unhex('53FC31') WHERE 1")
	s.execInSource("UPDATE ug_fcc_latency_result SET serial = X'53FC31'")
	s.runVerify(0)
	s.execInSource("UPDATE ug_fcc_latency_result SET serial = X'53FD31'")
	assert.Equal(t, "LATENCY ROWS_DIFFERENT: 1 serial", formatFindings(s.runVerify(1)))
}

func TestEmptyActivationIsInvalidOnlyWithDeviceCount(t *testing.T) {
	t.Parallel()
	s := newVerifiedEnv(t)
	s.execSQL(s.Control.DB, `INSERT INTO fcc_activation (test_id, domain_id, source, state, legacy_window_start, window_start_at, window_end_at)
		SELECT test_id, domain_id, source, state, '2024-05-09 18:00:00', '2024-05-09 23:00:00', '2024-05-10 23:00:00' FROM fcc_activation WHERE id = 1`)
	s.runVerify(0)
	s.execSQL(s.Control.DB, "UPDATE fcc_activation SET device_count = 1 WHERE device_count IS NULL")
	assert.Contains(t, formatFindings(s.runVerify(1)), "it has no measurement")
	assert.Contains(t, formatFindings(s.runVerify(1, "--from", "2024-05-09", "--before", "2024-05-11")), "it has no measurement")
}
