package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// sourceWarningPattern excludes the warning from `check` that the test MySQL server does not sync its commits.
const sourceWarningPattern = `WARN +(source|data)`

func TestInvalidSettingIsReportedWithoutPassword(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t)
	for setting, values := range map[string][]string{
		"FCC_SOURCE_URL":          {"", "user:hunter2@host/db", "postgres://user:hunter2@127.0.0.1/db", "mysql://user:hunter2@127.0.0.1", "mysql://user:hunter2"},
		"FCC_CONTROL_URL":         {" ", "mysql://user:hunter2@127.0.0.1:port/db", "mysql://user:hunter2@127.0.0.1/db?tls=perhaps"},
		"FCC_CLICKHOUSE_URL":      {"", "mysql://user:hunter2@127.0.0.1/db", "clickhouse://user:hunter2@127.0.0.1:1/db?dial_timeout=soon"},
		"FCC_SOURCE_TIMEZONE":     {"", "Central", "Local"},
		"FCC_SOURCE_TIMESTAMPS":   {"utc"},
		"FCC_SOURCE_VIEWS_FILE":   {"missing.sql", ".", "setup_test.go"},
		"FCC_THROTTLE_QUERY":      {"SHOW REPLICA STATUS", "SELECT 1; SELECT 2"},
		"FCC_ADMIN_TOKEN":         {""},
		"FCC_LISTEN":              {"8080"},
		"FCC_IMPORT_ENABLED":      {"perhaps"},
		"FCC_STALE_AFTER":         {"1s", "300"},
		"FCC_RETRY_FOR":           {"-1s"},
		"FCC_BATCH_ROWS":          {"0", "1000001", "many"},
		"FCC_READERS":             {"0"},
		"FCC_MAX_ROWS_PER_SECOND": {"-5"},
		"FCC_TLS_CERT_FILE":       {"missing.pem"},
	} {
		for _, value := range values {
			result := s.With(rig.Settings{"FCC_LISTEN": "127.0.0.1:0"}).With(rig.Settings{setting: value}).Run(t.Context(), "serve")
			assert.Equal(t, 2, result.Code, "%s=%s", setting, value)
			assert.Contains(t, result.Stderr, setting)
			assert.Regexp(t, `^.*\n(\[[A-Z_]+\].*\n)?$`, result.Stderr)
			assert.NotContains(t, result.String(), "hunter2")
		}
	}
}

func TestSettingsAreNormalized(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertLatency+"(1, 1, 'a', '2024-05-01')")
	formatUnescapedURL := func(l servers.Login) string {
		return " " + strings.ToUpper(l.Scheme) + "://" + l.User + ":" + l.Password + "@" + l.Addr + "/" + l.Database + "\n"
	}
	file := filepath.Join(t.TempDir(), "url")
	require.NoError(t, os.WriteFile(file, []byte(formatUnescapedURL(s.ControlLogin)), 0o600))
	server := s.startServer(rig.Settings{
		"FCC_SOURCE_URL": formatUnescapedURL(s.SourceLogin), "FCC_CONTROL_URL": "", "FCC_CONTROL_URL_FILE": file, "FCC_CLICKHOUSE_URL": formatUnescapedURL(s.TargetLogin),
		"FCC_SOURCE_TIMEZONE": " America/Chicago ", "FCC_IMPORT_ENABLED": "TRUE", "FCC_STALE_AFTER": "5M", "FCC_MAX_ROWS_PER_SECOND": "Unlimited",
	})
	assert.EqualValues(t, 1, server.completePass("/start")[latency].RowsImported)
}

func TestUnusableDatabaseIsReported(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t)
	unmigratedEnv := newUnmigratedEnv(t, s.source)
	dbProxies := s.startProxies()
	dbProxies.source.SetDown(true)
	dbProxies.control.SetDown(true)
	dbProxies.target.SetDown(true)
	withWrongPassword := func(l servers.Login) string { l.Password = "hunter2"; return l.URL() }
	for _, c := range []struct{ setting, url, cause string }{
		{"FCC_SOURCE_URL", dbProxies.settings["FCC_SOURCE_URL"], "source database"},
		{"FCC_SOURCE_URL", withWrongPassword(s.SourceLogin), "Access denied"},
		{"FCC_CONTROL_URL", dbProxies.settings["FCC_CONTROL_URL"], "control database"},
		{"FCC_CONTROL_URL", unmigratedEnv.ControlLogin.URL(), "fccimport migrate"},
		{"FCC_CLICKHOUSE_URL", dbProxies.settings["FCC_CLICKHOUSE_URL"], "ClickHouse"},
		{"FCC_CLICKHOUSE_URL", withWrongPassword(s.TargetLogin), "Authentication failed"},
		{"FCC_CLICKHOUSE_URL", unmigratedEnv.TargetLogin.URL(), "fccimport migrate"},
	} {
		server := s.startServer(rig.Settings{c.setting: c.url})
		messages := []string{server.sendRequest(http.MethodPost, "/start", http.StatusServiceUnavailable)}
		for _, command := range []string{"check", "plan", "verify", "start"} {
			result := server.Run(t.Context(), command)
			assert.Equal(t, 1, result.Code)
			messages = append(messages, result.String())
		}
		for _, text := range messages {
			assert.Contains(t, text, c.cause)
			assert.NotRegexp(t, "hunter2|p@ss|p%40ss", text+server.Log())
		}
		if c.setting != "FCC_CONTROL_URL" {
			assert.Equal(t, model.Idle, server.getStatus()[speed].State)
		}
	}
}

func TestCheckReportsAllInvalidColumns(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, "ALTER TABLE ug_fcc_speed_result DROP COLUMN bytes, MODIFY start_date VARCHAR(30)", "ALTER TABLE ug_fcc_latency_result MODIFY latency TEXT")
	assert.Equal(t, []errcode.Code{errcode.SourceColumnType, errcode.SourceColumnMissing, errcode.SourceColumnType}, s.listCheckCodes(1))
	assert.Contains(t, getLastError(s.startServer().runPass("/start")[speed]), "ug_fcc_speed_result.bytes")
}

func TestCheckPrintsMissingGrants(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	// SHOW VIEW only allows the account to connect to the database.
	s.Client = s.With(rig.Settings{
		"FCC_SOURCE_URL": s.source.CreateTestAccount(t, "SHOW VIEW").URL(), "FCC_CONTROL_URL": s.Control.CreateTestAccount(t, "SHOW VIEW").URL(),
	})
	grants := regexp.MustCompile(`GRANT .*;`).FindAllString(s.runCommand(1, "check").Stdout, -1)
	assert.Len(t, slices.DeleteFunc(slices.Clone(grants), func(grant string) bool { return !strings.Contains(grant, s.source.Name) }), 9)
	s.execSQL(s.Control.DB, grants...)
	assert.NotRegexp(t, sourceWarningPattern, s.runCommand(0, "check").Stdout)
	s.requireMatchesReference(s.startServer().completePass("/start"))

	readOnlyClient := s.With(rig.Settings{"FCC_CLICKHOUSE_URL": s.Target.CreateTestAccount(t, servers.ReadOnly).URL()})
	assert.Regexp(t, "GRANT INSERT ON .*fcc_result_speed TO", readOnlyClient.Run(t.Context(), "check").Stdout)
}

func TestCheckFlagsWrongAssumptions(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	assert.NotRegexp(t, sourceWarningPattern, s.runCommand(0, "check").Stdout)
	s.Client = s.With(rig.Settings{"FCC_SOURCE_URL": s.source.Admin.URL()})
	s.execInSource("UPDATE ug_fcc_speed_result SET speed = speed DIV 1000",
		"INSERT INTO ug_fcc_latency_result (ug_id, serial, start_date) VALUES (101, 'a', UTC_TIMESTAMP())")
	assert.Equal(t, []errcode.Code{errcode.SourceAccountWritable, errcode.SpeedUnitWrong, errcode.RowsInFuture}, s.listCheckCodes(0))
	assert.Contains(t, s.listCheckCodes(1, "--throttle-query", "SELECT id FROM nowhere"), errcode.ThrottleQueryFailed)
}

func TestManuallyAppliedDDLCountsAsMigrated(t *testing.T) {
	t.Parallel()
	s := newUnmigratedEnv(t, newStandardSource(t))
	assert.Equal(t, 3+2, strings.Count(s.runCommand(1, "migrate", "status").Stdout, "pending"))
	assert.Empty(t, s.queryLines(s.Control.DB, "SHOW TABLES"), "migrate status must create no table")
	assert.Empty(t, s.queryLines(s.Target.DB, "SHOW TABLES"))
	s.execSQL(s.Control.DB, s.runCommand(0, "migrate", "sql", "--dialect", "mysql").Stdout)
	s.execSQL(s.Target.DB, servers.SplitStatements(s.runCommand(0, "migrate", "sql", "--dialect", "ClickHouse").Stdout)...)
	assert.Equal(t, 3+2, strings.Count(s.runCommand(0, "migrate", "status").Stdout, "applied"))
	s.requireMatchesReference(s.startServer().completePass("/start"))
	require.NoError(t, s.Migrate(t.Context()))
	s.runCommand(0, "verify")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// The httptest certificate is valid for 127.0.0.1.
	tlsServer := httptest.NewTLSServer(http.NotFoundHandler())
	defer tlsServer.Close()
	certFile, keyFile := writePEM(t, tlsServer.TLS.Certificates[0])
	server := newEnv(t, newSource(t, legacy.Schema)).startServer(rig.Settings{"FCC_TLS_CERT_FILE": certFile, "FCC_TLS_KEY_FILE": keyFile})
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, strings.Replace(server.URL, "http:", "https:", 1)+"/metrics", http.NoBody))(t)
	response, err := tlsServer.Client().Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Contains(t, string(must(io.ReadAll(response.Body))(t)), "fccimport_")
	server.sendRequest(http.MethodGet, "/status", http.StatusBadRequest)
}

func writePEM(t *testing.T, certificate tls.Certificate) (certFile, keyFile string) {
	t.Helper()
	writeBlock := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	return writeBlock("CERTIFICATE", certificate.Certificate[0]), writeBlock("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))(t))
}
