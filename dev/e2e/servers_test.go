package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
)

const insertThreeRows = insertLatency + "(1, 1, 'a', '2024-05-01'), (2, 1, 'a', '2024-05-02'), (3, 1, 'b', '2024-05-03')"

func TestSecretFilesWithWindowsEncodings(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertThreeRows)
	writeSecret := func(content string) string {
		path := filepath.Join(t.TempDir(), "secret")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	source := s.SourceLogin
	s.execSQL(s.source.DB, "ALTER USER "+source.User+" IDENTIFIED BY 'a/b?c=d'")
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	s.Client = s.With(rig.Settings{
		"FCC_SOURCE_URL": "", "FCC_SOURCE_URL_FILE": writeSecret("\ufeffmysql://" + source.User + ":a/b?c=d@" + source.Addr + "/" + source.Database + "\r\n"),
		"FCC_CONTROL_URL": "", "FCC_CONTROL_URL_FILE": writeSecret(must(utf16.String(s.ControlLogin.URL() + "\r\n"))(t)),
		"FCC_CLICKHOUSE_URL": "\ufeff" + s.TargetLogin.URL(),
	})
	assert.EqualValues(t, 3, s.startServer().completePass("/start")[latency].RowsImported)

	for path, expected := range map[string]string{writeSecret("\ufeff\r\n"): "is empty", writeSecret(string(make([]byte, 70_000))): "larger than 64 KB", t.TempDir(): "is a directory"} {
		result := s.With(rig.Settings{"FCC_SOURCE_URL_FILE": path}).Run(t.Context(), "check")
		assert.Equal(t, 2, result.Code)
		assert.Regexp(t, "FCC_SOURCE_URL_FILE.*"+expected, result.Stderr)
	}
}

func TestVerifyWithReadOnlyAccounts(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	s.startServer().completePass("/start")
	s.Client = s.With(rig.Settings{
		"FCC_CLICKHOUSE_URL": lab.ClickHouse.Auditor.WithDatabase(s.Target.Name).URL(), "FCC_CONTROL_URL": s.Control.CreateTestAccount(t, servers.ReadOnly).URL(),
	})
	assert.EqualValues(t, 7200, s.runVerify(0)[latency].Sums.Stored)
	s.runCommand(0, "verify", "--campaign", "101", "--from", "2021-11-04", "--before", "2021-11-05")
}

func TestRunAndStartWaitForSlowClickHouse(t *testing.T) {
	t.Parallel()
	var commandGroup sync.WaitGroup
	for _, command := range []string{"run", "start --wait"} {
		s := newEnvWithSQL(t, insertThreeRows)
		dbProxies := s.startProxies()
		server := s.startServer(dbProxies.settings)
		for range 10 {
			// The delay exceeds the probe timeout.
			time.AfterFunc(12*time.Second, dbProxies.target.HoldRequest("", 0).Release)
		}
		commandGroup.Go(func() {
			result := server.Run(t.Context(), strings.Fields(command)...)
			assert.Zero(t, result.Code, result)
		})
		defer func() { assert.EqualValues(t, 3, server.getStatus()[latency].Totals.Rows(), command) }()
	}
	commandGroup.Wait()
}

func TestDocumentedStatementsForOtherWriters(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertThreeRows)
	s.startServer(shortLeaseSettings).completePass("/start")
	waitUntil(t, "the send_by deadline expires", func() bool {
		return s.queryLines(s.Target.DB, "SELECT now() > max(send_by) FROM fcc_result_latency")[0] == "1"
	})
	const copyStatement = "INSERT INTO latency_copy SELECT * FROM fcc_result_latency"
	s.execSQL(s.Target.DB, "CREATE TABLE latency_copy AS fcc_result_latency")
	_, err := s.Target.DB.ExecContext(t.Context(), copyStatement)
	require.ErrorContains(t, err, "sent_in_time")
	s.execSQL(s.Target.DB, "ALTER TABLE latency_copy DROP CONSTRAINT sent_in_time", copyStatement)
	assert.Equal(t, []string{"1", "2", "3"}, s.queryLines(s.Target.DB, "SELECT legacy_result_id FROM latency_copy ORDER BY 1"))

	for _, c := range []struct{ source, settings, expected string }{{"PLAIN", "", "1"}, {"ADVISED", "SETTINGS deduplicate_insert = 'disable'", "2"}} {
		insert := "INSERT INTO fcc_result_latency (source) " + c.settings + " VALUES ('" + c.source + "')"
		s.execSQL(s.Target.DB, insert, insert)
		assert.Equal(t, []string{c.expected}, s.queryLines(s.Target.DB, "SELECT count() FROM fcc_result_latency WHERE source = '"+c.source+"'"))
	}
}
