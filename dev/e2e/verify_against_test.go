package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

// Id 2 started on April 30 in the source's time zone, which is May 1 in UTC.
const insertThreeMonths = insertLatency + `(1, 1, 'a', '2024-04-10 19:00:00'), (2, 1, 'a', '2024-04-30 23:00:00'), (3, 2, 'a', '2024-04-11 19:00:00'),
	(4, 1, 'a', '2024-05-05 19:00:00'), (5, 1, 'a', '2024-05-20 19:00:00'), (6, 1, 'a', '2024-06-05 19:00:00')`

// newEnvWithReport imports and verifies the rows before May 15, and returns the path of the saved report.
func newEnvWithReport(t *testing.T) (s *testEnv, server testServer, report string) {
	t.Helper()
	s = newEnvWithSQL(t, insertThreeMonths, "UPDATE ug_fcc_latency_result SET latency = 10 * id, tier = 1000, target = 'host'")
	server = s.startServer()
	server.completePass("/start?before=2024-05-15")
	return s, server, s.saveVerifyReport(0)
}

func (s *testEnv) saveVerifyReport(code int, args ...string) string {
	s.t.Helper()
	return writeReportFile(s.t, s.runCommand(code, append([]string{"verify", "--json"}, args...)...).Stdout)
}

func writeReportFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *testEnv) withoutSource() *testEnv {
	r := *s.Rig
	r.Client = r.With(rig.Settings{"FCC_SOURCE_URL": "", "FCC_SOURCE_TIMEZONE": ""})
	return &testEnv{&r, s.t, s.source}
}

func (s *testEnv) mutateLatencyTable(mutation string) {
	s.t.Helper()
	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency "+mutation+" SETTINGS mutations_sync = 1")
}

func TestBaselineVerifiesWithoutSource(t *testing.T) {
	t.Parallel()
	s, _, report := newEnvWithReport(t)
	envWithoutSource := s.withoutSource()
	nextReport := envWithoutSource.saveVerifyReport(0, "--against", report)
	output := envWithoutSource.runCommand(0, "verify", "--against", nextReport).Stdout
	assert.Contains(t, output, "LATENCY: unchanged since the baseline report")
	assert.NotContains(t, output, "exact")
	assert.Contains(t, envWithoutSource.runCommand(2, "verify").Stderr, "FCC_SOURCE_URL")
}

// The fixture is the output of version 0.1.0 for the rows of newEnvWithReport.
func TestFirstReleaseReportIsValidBaseline(t *testing.T) {
	t.Parallel()
	s, server, _ := newEnvWithReport(t)
	server.completePass("/start")
	s.execInSource("DELETE FROM ug_fcc_latency_result WHERE id <= 4")
	const releasedReport = "testdata/report-0.1.0.json"
	assert.EqualValues(t, 4, s.runVerify(0, "--against", releasedReport)[latency].ProvenByReport)

	text := strings.ReplaceAll(string(must(os.ReadFile(releasedReport))(t)), "\n", "\r\n")
	s.runVerify(0, "--against", writeReportFile(t, "\ufeff"+text))
	s.runVerify(0, "--against", writeReportFile(t, must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))(t)))

	s.mutateLatencyTable("UPDATE status = 1 WHERE legacy_result_id = 4")
	assert.Contains(t, formatFindings(s.runVerify(1, "--against", releasedReport)), "2024-05: its 1 rows have another digest")
}

func TestInvalidBaselinesAreRejected(t *testing.T) {
	t.Parallel()
	s, _, validReport := newEnvWithReport(t)
	assert.Contains(t, s.runCommand(2, "verify", "--against", writeReportFile(t, "")).Stderr, string(errcode.BaselineEmpty))
	assert.Contains(t, s.runCommand(2, "verify", "--against", filepath.Join(t.TempDir(), "absent")).Stderr, "no such file")
	assert.Contains(t, s.runCommand(2, "verify", "--against", validReport, "--from", "2024-04-02").Stderr, string(errcode.PartialMonthSelected))
	assert.Contains(t, s.runCommand(2, "verify", "--against", validReport, "--html", validReport).Stderr, "would overwrite")
	assert.Contains(t, s.runCommand(2, "verify", "--html", validReport).Stderr, "would overwrite")
	page := filepath.Join(t.TempDir(), "page")
	s.runVerify(0, "--against", validReport, "--html", page)
	s.runVerify(0, "--against", validReport, "--html", page)

	droppedSourceClient := s.With(rig.Settings{"FCC_SOURCE_URL": strings.Replace(s.SourceLogin.URL(), "/"+s.SourceLogin.Database, "/dropped", 1)})
	assert.Contains(t, droppedSourceClient.Run(t.Context(), "verify", "--against", validReport).Stderr, "unset FCC_SOURCE_URL")
}

func TestBaselineRemainsValidAfterUndo(t *testing.T) {
	t.Parallel()
	s, server, _ := newEnvWithReport(t)
	pass := *server.completePass("/start")[latency].PassID
	report := s.saveVerifyReport(0)
	s.execInSource("DELETE FROM ug_fcc_latency_result WHERE id <= 3", "UPDATE ug_fcc_latency_result SET latency = 1 WHERE id = 6")
	s.undoLatencyPasses(pass, 1)
	assert.EqualValues(t, 2, s.runVerify(1, "--against", report)[latency].ChangedMonths.Count)

	server.completePass("/start")
	actual := s.runVerify(0, "--against", report)[latency]
	assert.Equal(t, verify.Sums{SourceRows: 3, Stored: 3}, actual.Sums)
	assert.Equal(t, verify.ExactApartFrom, actual.Result)
	assert.Equal(t, []verify.MonthID{{Campaign: 1, Month: "2024-06"}}, actual.AcceptedMonths)
	assert.EqualValues(t, 1, actual.CountExcused(verify.DeletedByUndo))
	s.withoutSource().runVerify(1, "--against", report)
	assert.Regexp(t, `<b>undone</b>`, s.renderAuditPage(0, "--against", report))
}
