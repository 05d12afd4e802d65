package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/proxy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Each test here makes an import fail, applies the fix in the error message, and requires verify to pass.

// newTwentyDayEnv returns a testEnv with one latency row per day from May 1, 2024, with ids 1 to 20.
func newTwentyDayEnv(t *testing.T) *testEnv {
	t.Helper()
	var rows []string
	for id := 1; id <= 20; id++ {
		rows = append(rows, fmt.Sprintf("(%d, 1, 'a', '2024-05-%02[1]d 19:00:00')", id))
	}
	return newEnvWithSQL(t, insertLatency+strings.Join(rows, ", "))
}

func (s *testEnv) setSetting(name, value string) { s.Client = s.With(rig.Settings{name: value}) }

func (s *testEnv) importTenDays() { s.t.Helper(); s.runCommand(0, "run", "--before", "2024-05-11") }

// requireRunFails requires `fccimport run` to fail with all substrings in its stderr, which it returns.
func (s *testEnv) requireRunFails(substrings ...string) string {
	s.t.Helper()
	message := s.runCommand(1, "run", "--kind", "latency").Stderr
	for _, expected := range substrings {
		require.Contains(s.t, message, expected)
	}
	return message
}

// parseSuggestedCommand returns the arguments of the command suggested in message, with values substituted for its placeholders.
func (s *testEnv) parseSuggestedCommand(message, command string, values ...string) []string {
	s.t.Helper()
	match := regexp.MustCompile("`fccimport (" + command + "[^`]*)`").FindStringSubmatch(message)
	require.NotNil(s.t, match, "no `fccimport %s` in: %s", command, message)
	args := strings.Fields(match[1])
	for i, arg := range args {
		if (arg == "..." || arg == "TEXT") && len(values) > 0 {
			args[i] = values[0]
			values = values[1:]
		}
	}
	return args
}

// parseSuggestedSQL returns the SQL statements in message that start with verb.
func (s *testEnv) parseSuggestedSQL(message, verb string) []string {
	s.t.Helper()
	statements := regexp.MustCompile(verb+" [^;]*;").FindAllString(message, -1)
	require.NotEmpty(s.t, statements, message)
	return statements
}

func (s *testEnv) requireImportVerifies(rows int, verifyArgs ...string) {
	s.t.Helper()
	s.runCommand(0, "run")
	s.runCommand(0, append([]string{"verify"}, verifyArgs...)...)
	assert.Equal(s.t, []string{fmt.Sprintf("%d|%[1]d", rows)}, s.queryLines(s.Target.DB, "SELECT count(), uniqExact(legacy_result_id) FROM fcc_result_latency"))
}

// leavePendingBatch kills a server while its second batch is pending. The batch never reaches ClickHouse.
func (s *testEnv) leavePendingBatch(path string) {
	s.t.Helper()
	s.setSetting("FCC_STALE_AFTER", "2s")
	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 1)
	server := s.startServer(dbProxies.settings, rig.Settings{"FCC_BATCH_ROWS": "2"})
	server.postAccepted(path)
	waitUntilTriggered(s.t, interceptor)
	server.Stop(syscall.SIGKILL)
}

func TestRecoveryFromMisconfiguration(t *testing.T) {
	t.Parallel()
	for name, failAndRecover := range map[string]func(*testEnv){
		"not migrated": func(s *testEnv) {
			s.execSQL(s.Target.DB, "DROP TABLE fcc_legacy_version", "ALTER TABLE fcc_result_speed DROP COLUMN legacy_speed")
			require.Zero(s.t, s.Migrator.Run(s.t.Context(), s.parseSuggestedCommand(s.requireRunFails("SCHEMA_OUTDATED"), "migrate")...).Code)
		},
		"switched off": func(s *testEnv) {
			s.setSetting("FCC_IMPORT_ENABLED", "false")
			s.requireRunFails(string(errcode.ImportDisabled))
			s.setSetting("FCC_IMPORT_ENABLED", "true")
		},
		"a changed password": func(s *testEnv) {
			s.execSQL(s.source.DB, "ALTER USER "+s.SourceLogin.User+" IDENTIFIED BY 'new'")
			s.requireRunFails("source database", "check the user, password")
			s.SourceLogin.Password = "new"
			s.setSetting("FCC_SOURCE_URL", s.SourceLogin.URL())
		},
		"a revoked grant": func(s *testEnv) {
			s.execSQL(s.Control.DB, "REVOKE UPDATE ON "+s.Control.Name+".* FROM "+s.ControlLogin.User)
			s.execSQL(s.Control.DB, s.parseSuggestedSQL(s.runCommand(1, s.parseSuggestedCommand(s.requireRunFails("denied"), "check")...).Stdout, "GRANT")...)
		},
		"a lost row of the control table": func(s *testEnv) {
			s.execSQL(s.Control.DB, "DELETE FROM fcc_legacy_import WHERE kind = 'LATENCY'")
			script := s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails("restore a lost one"), "migrate sql")...).Stdout
			s.execSQL(s.Control.DB, s.parseSuggestedSQL(script, "INSERT IGNORE INTO fcc_legacy_import")...)
		},
		"a control table without its key": func(s *testEnv) {
			s.execSQL(s.Control.DB, "CREATE TABLE bare AS SELECT * FROM fcc_test_device", "DROP TABLE fcc_test_device", "RENAME TABLE bare TO fcc_test_device")
			s.execSQL(s.Control.DB, s.parseSuggestedSQL(s.requireRunFails("no unique key"), "ALTER TABLE")...)
		},
		"a ClickHouse table without its guards": func(s *testEnv) {
			s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency DROP CONSTRAINT sent_in_time", "ALTER TABLE fcc_result_latency MODIFY SETTING non_replicated_deduplication_window = 0")
			s.execSQL(s.Target.DB, s.parseSuggestedSQL(s.requireRunFails("twice"), "ALTER TABLE")...)
		},
		"a ClickHouse table without a column": func(s *testEnv) {
			s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency DROP COLUMN legacy_latency")
			s.setSetting("FCC_STALE_AFTER", "2s")
			script := s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails("legacy_latency"), "migrate sql")...).Stdout
			s.execSQL(s.Target.DB, s.parseSuggestedSQL(script, "ALTER TABLE fcc_result_latency\n")...)
		},
		"a renamed column": func(s *testEnv) {
			s.execInSource("ALTER TABLE ug_fcc_latency_result CHANGE latency rtt BIGINT")
			s.requireRunFails("latency is missing", "FCC_SOURCE_VIEWS_FILE")
			s.useViews(buildLatencyView("rtt AS latency", ""))
		},
		"a changed zone": func(s *testEnv) {
			s.importTenDays()
			s.setSetting("FCC_SOURCE_TIMEZONE", "America/Denver")
			s.requireRunFails(string(errcode.ZoneChanged), "FCC_SOURCE_TIMEZONE=America/Chicago")
			s.setSetting("FCC_SOURCE_TIMEZONE", "America/Chicago")
		},
		"instants on a server in another zone": func(s *testEnv) {
			s.execInSource("ALTER TABLE ug_fcc_latency_result MODIFY start_date TIMESTAMP(3) NULL")
			s.setSetting("FCC_SOURCE_TIMEZONE", "Pacific/Chatham")
			s.requireRunFails("FCC_SOURCE_TIMESTAMPS=local")
			s.setSetting("FCC_SOURCE_TIMESTAMPS", "local")
			s.importTenDays()
			s.setSetting("FCC_SOURCE_TIMESTAMPS", "instant")
			s.requireRunFails(string(errcode.TimestampModeChanged))
			s.setSetting("FCC_SOURCE_TIMESTAMPS", "")
		},
		"lost rows": func(s *testEnv) {
			s.importTenDays()
			s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_latency DELETE WHERE legacy_result_id > 7 SETTINGS mutations_sync = 1")
			s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails(string(errcode.RowsLost)), "run")...)
		},
		"lost rows under a pending batch": func(s *testEnv) {
			s.leavePendingBatch("/start?kind=latency")
			s.execSQL(s.Target.DB, "TRUNCATE TABLE fcc_result_latency")
			s.runCommand(0, s.parseSuggestedCommand(s.requireRunFails(string(errcode.RowsLost)), "run")...)
		},
		"an unfinished pass": func(s *testEnv) {
			s.leavePendingBatch("/start?kind=latency&before=2024-05-11")
			server := s.startServer()
			server.waitForStatus(func(statuses []pipeline.Status) bool { return statuses[latency].Stale })
			assert.Contains(s.t, server.sendRequest(http.MethodPost, "/start?kind=latency&before=2024-05-05", http.StatusConflict), string(errcode.CutoffFixed))
			assert.Contains(s.t, server.sendRequest(http.MethodPost, "/backfill?kind=latency", http.StatusConflict), string(errcode.PassUnfinished))
			server.completePass("/start?kind=latency")
		},
		"an unfinished backfill": func(s *testEnv) {
			s.execInSource("CREATE TABLE late AS SELECT * FROM ug_fcc_latency_result WHERE id < 6", "DELETE FROM ug_fcc_latency_result WHERE id < 6")
			s.importTenDays()
			s.execInSource("INSERT INTO ug_fcc_latency_result SELECT * FROM late")
			s.leavePendingBatch("/backfill?kind=latency")
			server := s.startServer()
			server.waitForStatus(func(statuses []pipeline.Status) bool { return statuses[latency].Stale })
			assert.Contains(s.t, server.sendRequest(http.MethodPost, "/start?kind=latency", http.StatusConflict), string(errcode.BackfillUnfinished))
			server.completePass("/backfill?kind=latency")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTwentyDayEnv(t)
			failAndRecover(s)
			s.requireImportVerifies(20)
		})
	}
}

func TestRecoveryFromRowsAddedByAnotherWriter(t *testing.T) {
	t.Parallel()
	s := newTwentyDayEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 1)
	server := s.startServer(dbProxies.settings, rig.Settings{"FCC_BATCH_ROWS": "10"})
	server.postAccepted("/start?kind=latency")
	waitUntilTriggered(t, interceptor)
	s.execSQL(s.Target.DB, "INSERT INTO fcc_result_latency SELECT * FROM fcc_result_latency WHERE legacy_result_id = 1")
	interceptor.Release()
	status := server.waitForStatus(rig.NoneRunning)[latency]
	require.Equal(t, model.Failed, status.State)
	require.ErrorIs(t, status.Err(), errcode.RowsDuplicated)
	s.execSQL(s.Target.DB, "OPTIMIZE TABLE fcc_result_latency FINAL DEDUPLICATE")
	s.requireImportVerifies(20)
}

func TestRecoveryFromUntrustedCertificate(t *testing.T) {
	t.Parallel()
	s := newTwentyDayEnv(t)
	firstCertificate := servers.NewCertificate(t)
	secondCertificate := servers.NewCertificate(t)
	var currentCertificate atomic.Pointer[tls.Certificate]
	currentCertificate.Store(&firstCertificate.Pair)
	login := lab.ClickHouse.WithProtocol(servers.Native, s.TargetLogin)
	tlsProxy := proxy.NewTLS(t, login.Addr, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return currentCertificate.Load(), nil }})
	trustCertificate := func(c servers.Certificate) {
		s.setSetting("FCC_CLICKHOUSE_URL", login.WithAddr(tlsProxy.Addr).URL()+"?tls_ca="+url.QueryEscape(c.AuthorityFile))
	}
	trustCertificate(firstCertificate)
	interceptor := tlsProxy.HoldRequest(insertMarker, 1)
	server := s.startServer(rig.Settings{"FCC_BATCH_ROWS": "10", "FCC_STALE_AFTER": "2s", "FCC_RETRY_FOR": time.Hour.String()})
	server.postAccepted("/start?kind=latency")
	waitUntilTriggered(t, interceptor)
	currentCertificate.Store(&secondCertificate.Pair)
	tlsProxy.SetDown(true)
	tlsProxy.SetDown(false)
	status := server.waitForStatus(rig.NoneRunning)[latency]
	require.Equal(t, model.Failed, status.State)
	require.Contains(t, getLastError(status), "tls_ca=FILE")
	trustCertificate(secondCertificate)
	s.requireImportVerifies(20)
}

func TestRecoveryFromLowMaxExecutionTime(t *testing.T) {
	t.Parallel()
	s := newTwentyDayEnv(t)
	timeoutVariable := "max_execution_time"
	unit := time.Millisecond
	if lab.MySQL.Flavor == servers.MariaDB {
		timeoutVariable = "max_statement_time"
		unit = time.Second
	}
	setQueryTimeout := func(timeout time.Duration) {
		s.setSetting("FCC_SOURCE_URL", fmt.Sprintf("%s?%s=%d", s.SourceLogin.URL(), timeoutVariable, timeout/unit))
	}
	// A write lock makes every query on the table exceed the timeout, regardless of its size.
	lockConn := must(s.source.DB.Conn(t.Context()))(t)
	defer lockConn.Close()
	must(lockConn.ExecContext(t.Context(), "LOCK TABLES ug_fcc_latency_result WRITE"))(t)
	setQueryTimeout(time.Second)
	s.setSetting("FCC_RETRY_FOR", "1s")
	s.requireRunFails("for "+timeoutVariable, "raise that limit")
	must(lockConn.ExecContext(t.Context(), "UNLOCK TABLES"))(t)
	setQueryTimeout(time.Minute)
	s.requireImportVerifies(20)
}
