package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

var withoutSource = rig.Settings{"FCC_SOURCE_URL": ""}

// addArchive sets FCC_ARCHIVE_DIR to a directory that does not exist yet, and returns it.
func (s *testEnv) addArchive() string {
	directory := filepath.Join(s.t.TempDir(), "archive")
	s.Client = s.With(rig.Settings{"FCC_ARCHIVE_DIR": directory})
	return directory
}

func (s *testEnv) requireArchiveError(code errcode.Code, args ...string) {
	s.t.Helper()
	require.Contains(s.t, s.runCommand(1, args...).Stderr, "["+string(code)+"] Fix: ")
}

func (s *testEnv) verifyWithArchive(exitCode int) verify.Document {
	s.t.Helper()
	return decodeJSON[verify.Document](s.t, s.runCommand(exitCode, "verify", "--kind", "latency", "--json").Stdout)
}

func TestArchiveProvesAndRefillsPurgedRows(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	directory := s.addArchive()
	s.addLatencyRow(11, "'0000-00-00'")
	s.requireArchiveError(errcode.ArchiveNotFound, "verify")
	s.runCommand(1, "run", "--kind", "latency")
	s.runException(0, "add", "11")
	s.Client = s.With(rig.Settings{"FCC_ARCHIVE_DIR": ""})
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-04-01")
	s.Client = s.With(rig.Settings{"FCC_ARCHIVE_DIR": directory})

	s.execInSource("UPDATE ug_fcc_latency_result SET latency = 21 WHERE id = 2")
	s.requireArchiveError(errcode.ArchiveRowsDiffer, "archive", "update")
	s.runException(0, "add", "2")
	update := decodeJSON[run.Report](t, s.runCommand(0, "run", "--kind", "latency", "--before", "2021-04-01", "--json").Stdout).Archive
	assert.EqualValues(t, 1, update.Kinds[0].RowsAdded)

	s.execInSource("DELETE FROM ug_fcc_latency_result WHERE id <= 6 OR id = 11", "DELETE FROM update_group", "DELETE FROM cpe")
	document := s.verifyWithArchive(0)
	assert.Equal(t, update.Hash, document.Archive.ManifestHash)
	assert.Equal(t, verify.Sums{SourceRows: 11, Stored: 10, Excepted: 1}, document.Kinds[0].Sums)
	assert.EqualValues(t, 7, document.Kinds[0].ArchivedRows)
	assert.NotNil(t, document.Source)

	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency UPDATE latency_ms = 77 WHERE legacy_result_id = 3 SETTINGS mutations_sync = 1")
	different := s.verifyWithArchive(1).Kinds[0].Different.First
	require.Len(t, different, 1)
	assert.EqualValues(t, 3, different[0].ID)
	assert.Equal(t, []string{"latency_ms", "20", "77"}, []string{different[0].Values[0].Column, different[0].Values[0].Source, different[0].Values[0].Stored})

	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency DELETE WHERE legacy_result_id IN (3, 4) SETTINGS mutations_sync = 1")
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-04-01", "--accept-loss")
	assert.Equal(t, "1 2 3 4 5 6 7 8 9 10", s.queryStoredLatencyIDs())

	// A source that is down is an error; one that is unset is switched off.
	down := s.With(rig.Settings{"FCC_SOURCE_URL": s.SourceLogin.URL() + "_missing", "FCC_RETRY_FOR": "0s"}).Run(t.Context(), "verify")
	assert.Equal(t, 1, down.Code, down)
	s.Client = s.With(withoutSource)
	document = s.verifyWithArchive(0)
	assert.Nil(t, document.Source)
	assert.EqualValues(t, 11, document.Kinds[0].ArchivedRows)
	s.runCommand(0, "check")
	s.runCommand(0, "plan")
	server := s.startServer()
	server.completePass("/backfill?kind=latency")
	status := server.With(rig.Settings{"FCC_SERVER_URL": server.URL}).Run(t.Context(), "status")
	assert.Zero(t, status.Code, status)
	s.runCommand(0, "archive", "verify", "--expect", " "+strings.ToUpper(update.Hash))
	s.requireArchiveError(errcode.ArchiveTruncated, "archive", "verify", "--expect", strings.Repeat("0", 64))

	damagedPath := must(filepath.Glob(filepath.Join(directory, "ug_fcc_latency_result", "000001-*")))(t)[0]
	require.NoError(t, os.Truncate(damagedPath, 100))
	for _, command := range []string{"verify", "archive verify", "archive export --kind latency"} {
		s.requireArchiveError(errcode.ArchiveDamaged, strings.Fields(command)...)
	}
}

func TestArchiveExposesForgedRecordsButNotAnUndo(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	s.addLatencyRow(11, "NULL")
	s.runException(0, "add", "11")
	s.addArchive()
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-03-05")
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-04-01")

	// An undo counts an archived row as a copy.
	s.execInSource("DELETE FROM ug_fcc_latency_result WHERE id = 5")
	for directory, expectedRows := range map[string]int64{s.Settings["FCC_ARCHIVE_DIR"]: 0, "": 1} {
		dryRun := s.With(s.Migrator.Settings).With(rig.Settings{"FCC_ARCHIVE_DIR": directory}).Run(t.Context(), "undo", "--kind", "latency", "--from-pass", "4", "--json")
		assert.Equal(t, expectedRows, decodeJSON[struct{ Plans []undo.Plan }](t, dryRun.Stdout).Plans[0].OnlyCopies.Rows, dryRun)
	}
	s.addLatencyRow(5, "'2021-03-05 12:00:00'")
	s.undoLatencyPasses(4, 0)

	// The corrected row is archived again.
	assert.Zero(t, s.verifyWithArchive(0).Kinds[0].ControlRecords.Count)
	s.execInSource("UPDATE ug_fcc_latency_result SET latency = 21 WHERE id = 7")
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-04-01")
	assert.Equal(t, "1 2 3 4 5 6 7 8 9 10", s.queryStoredLatencyIDs())
	assert.Equal(t, "id,ug_id,serial,start_date,latency,packets_sent,packets_received,tier,target,status\n7,1,a,2021-03-07 12:00:00.000,21,,,1000,,\n",
		s.runCommand(0, "archive", "export", "--kind", "latency", "--serial", "a", "--from", "2021-03-07", "--before", "2021-03-08").Stdout)

	s.execSQL(s.Control.DB, "UPDATE fcc_test SET name = 'Forged'", "UPDATE fcc_test_device SET cpe_id = 99, model = 'Forged'",
		"UPDATE fcc_legacy_exception SET added_reason = 'forged'")
	result := s.runCommand(1, "verify", "--kind", "latency", "--html", filepath.Join(t.TempDir(), "audit.html"))
	for _, expected := range []string{`name is "Forged", archived as "Study"`, "cpe_id 1) was removed", `added_reason is "forged", archived as "because add"`} {
		assert.Contains(t, result.Stdout, expected)
	}
	s.requireArchiveError(errcode.ControlRecordsChanged, "run", "--kind", "latency")
	s.runCommand(2, "archive", "update", "--accept-changes")
	s.runCommand(0, "archive", "update", "--accept-changes", "--reason", "approved")
	assert.Contains(t, strings.Join(s.verifyWithArchive(0).Kinds[0].Notes, "\n"), "approved")
}

// dumpControl returns every row of every control table, apart from the log of migrations.
func (s *testEnv) dumpControl() map[string][]string {
	rowsByTable := map[string][]string{}
	for _, name := range s.queryLines(s.Control.DB, "SHOW TABLES") {
		if name != "fcc_legacy_version" {
			rowsByTable[name] = slices.Sorted(slices.Values(s.queryLines(s.Control.DB, "SELECT * FROM "+name)))
		}
	}
	return rowsByTable
}

// fillEveryColumn gives each null text or number column of the control database a value, so that omitting it shows.
func (s *testEnv) fillEveryColumn() {
	for _, line := range s.queryLines(s.Control.DB, `SELECT table_name, column_name, data_type FROM information_schema.columns
		WHERE table_schema = DATABASE() AND is_nullable = 'YES' AND table_name IN ('fcc_test', 'fcc_activation', 'fcc_test_device')`) {
		parts := strings.Split(line, "|")
		if parts[2] != "datetime" && parts[1] != "name" && parts[1] != "duration_seconds" {
			s.execSQL(s.Control.DB, "UPDATE "+parts[0]+" SET "+parts[1]+" = COALESCE("+parts[1]+", 7)")
		}
	}
}

func TestArchiveRebuildsBothDatabases(t *testing.T) {
	t.Parallel()
	shape := legacy.Spec{Seed: 2, FirstDay: mustParseDay("2021-11-04"), Days: 6, Campaigns: 5, Devices: 3, SpeedTests: 4, LatencyTests: 6}
	s := newEnv(t, newSource(t, legacy.WideSchema, shape.Tables()...))
	viewsPath := filepath.Join(t.TempDir(), "views.sql")
	require.NoError(t, os.WriteFile(viewsPath, []byte("-- name: cpe\nSELECT id, serial, product_class_id, 'é' AS note FROM cpe"), 0o600))
	s.Client = s.With(rig.Settings{"FCC_SOURCE_VIEWS_FILE": viewsPath})
	s.addLatencyRow(9000, "NULL")
	s.runException(0, "add", "9000")
	s.runCommand(0, "run", "--before", "2021-11-10")
	s.runCommand(0, "throttle", "--rate", "900000")
	s.fillEveryColumn()
	directory := s.addArchive()
	expectedControl := s.dumpControl()
	s.runCommand(0, "archive", "update")
	expectedRows := s.takeSnapshot()
	s.requireArchiveError(errcode.ControlNotEmpty, "archive", "restore")

	rebuilt := newEnv(t, s.source)
	rebuilt.Client = rebuilt.With(rig.Settings{"FCC_ARCHIVE_DIR": directory}).With(withoutSource)
	rebuilt.requireArchiveError(errcode.ArchiveForeign, "verify")
	rebuilt.execSQL(rebuilt.Control.DB, "DELETE FROM fcc_legacy_task")
	rebuilt.runCommand(0, "archive", "restore")
	for name, rows := range expectedControl {
		require.NotEmpty(t, rows, "this test must fill %s", name)
	}
	require.Equal(t, expectedControl, rebuilt.dumpControl())

	rebuilt.runCommand(0, "run", "--accept-loss")
	assert.Contains(t, rebuilt.runCommand(0, "verify").Stdout, "exact")
	actualRows := rebuilt.takeSnapshot()
	assert.Equal(t, expectedRows.Anchors, actualRows.Anchors)
	assert.Equal(t, expectedRows.Fleets, actualRows.Fleets)
	for _, tableName := range []string{"fcc_result_speed", "fcc_result_latency"} {
		query := "SELECT toString(tuple(* EXCEPT (pass_id, batch_no, backfilled, send_by))) FROM " + tableName + " ORDER BY legacy_result_id"
		assert.Equal(t, s.queryLines(s.Target.DB, query), rebuilt.queryLines(rebuilt.Target.DB, query))
	}
}

func TestArchiveKeepsEveryColumnTypeAndClickHouseReadsIt(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	directory := s.addArchive()
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-03-02")
	s.execInSource("ALTER TABLE ug_fcc_latency_result ADD `Odd name?` BIGINT UNSIGNED, ADD exact DECIMAL(65, 30), ADD single FLOAT, ADD twice DOUBLE, "+
		"ADD dump BLOB, ADD day DATE, ADD stamp TIMESTAMP(6) NULL, ADD span TIME, ADD flags BIT(9), ADD doc JSON, ADD note VARCHAR(9) CHARACTER SET latin1",
		"SET time_zone = '-05:00'; UPDATE ug_fcc_latency_result SET `Odd name?` = 18446744073709551615, exact = -0.5, single = 16777215, twice = 0.1e0 + 0.2e0, "+
			`dump = x'00ff', day = '2021-02-31', stamp = '2021-11-07 01:30:00.000001', span = '-838:59:59', flags = 257, doc = '{"a": 1}', note = '=é' WHERE id = 2`,
		"UPDATE ug_fcc_latency_result SET day = '0000-00-00', stamp = 0 WHERE id = 3")
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-03-04")
	assert.Equal(t, []string{
		"id,ug_id,serial,start_date,latency,packets_sent,packets_received,tier,target,status,Odd name?,exact,single,twice,dump,day,stamp,span,flags,doc,note",
		"1,1,a,2021-03-01 12:00:00.000,20,,,1000,,,,,,,,,,,,,",
		"2,1,a,2021-03-02 12:00:00.000,20,,,1000,,,18446744073709551615,-0.500000000000000000000000000000,16777215,0.30000000000000004," +
			`0x00ff,2021-02-31,2021-11-07 06:30:00.000001Z,'-838:59:59,0x0101,"{""a"": 1}",'=é`,
		"3,1,a,2021-03-03 12:00:00.000,20,,,1000,,,,,,,,0000-00-00,0000-00-00 00:00:00.000000Z,,,,", "",
	}, strings.Split(s.runCommand(0, "archive", "export", "--kind", "latency").Stdout, "\n"))

	pattern := filepath.Join(directory, "ug_fcc_latency_result", "*.parquet")
	assert.Equal(t, []string{"1|20", "2|20", "3|20"},
		s.queryLines(s.Target.DB, "SELECT id, latency FROM file('"+pattern+"') ORDER BY id, _file DESC LIMIT 1 BY id"))
	rows := must(rig.QueryRows(t.Context(), s.Target.DB, "SELECT id, serial, toString(toDateTime64OrNull(start_date, 3, 'UTC')), latency, `Odd name?`, twice, "+
		"hex(dump), note FROM file('"+strings.Replace(pattern, "*", "000002-*", 1)+"') ORDER BY id"))(t)
	assert.Equal(t, [][]string{
		{"2", "a", "2021-03-02 12:00:00.000", "20", "18446744073709551615", "0.30000000000000004", "00FF", "=é"},
		{"3", "a", "2021-03-03 12:00:00.000", "20", "NULL", "NULL", "NULL", "NULL"},
	}, rows)
}

func TestArchiveSurvivesAKillAndAFailedWrite(t *testing.T) {
	t.Parallel()
	s := newTenDayEnv(t)
	directory := s.addArchive()
	s.runCommand(0, "run", "--kind", "latency", "--before", "2021-03-05")
	withoutArchive := s.With(rig.Settings{"FCC_ARCHIVE_DIR": ""})
	require.Zero(t, withoutArchive.Run(t.Context(), "run", "--kind", "latency").Code)

	// A paused source keeps the update waiting, with the lock.
	s.runCommand(0, "throttle", "--pause")
	killed := s.Command(t.Context(), "archive", "update")
	require.NoError(t, killed.Start())
	require.Eventually(t, func() bool {
		return len(s.queryLines(s.Control.DB, "SELECT id FROM fcc_legacy_task WHERE outcome = 'RUNNING'")) > 0
	}, testTimeout, 20*time.Millisecond)
	s.requireArchiveError(errcode.ArchiveLocked, "archive", "update")
	require.NoError(t, killed.Process.Signal(syscall.SIGKILL))
	require.Error(t, killed.Wait())
	s.runCommand(0, "throttle", "--resume")

	// With a file size limit of 4 KB, a write fails partway as on a full disk, after smaller files were written.
	limited := s.Command(t.Context())
	limited.Path = must(exec.LookPath("sh"))(t)
	limited.Args = []string{"sh", "-c", `trap "" XFSZ; ulimit -f ` + strconv.Itoa(4096/512) + `; exec "$0" archive update`, string(s.Binary)}
	output, err := limited.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), errcode.ArchiveNotWritable)
	assert.Contains(t, s.runCommand(0, "archive", "verify").Stdout, "1 update(s)")
	assert.NoDirExists(t, filepath.Join(directory, "incomplete"))

	update := decodeJSON[archive.Report](t, s.runCommand(0, "archive", "update", "--kind", "latency", "--json").Stdout)
	assert.Equal(t, 2, update.Manifest)
	assert.EqualValues(t, 6, update.Kinds[0].RowsAdded)
}
