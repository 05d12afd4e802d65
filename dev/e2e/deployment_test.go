package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// movePasswordsToFiles replaces the password in each database URL by an FCC_*_PASSWORD_FILE setting.
func (s *testEnv) movePasswordsToFiles() {
	s.t.Helper()
	for _, prefix := range []string{"FCC_SOURCE_", "FCC_CONTROL_", "FCC_CLICKHOUSE_"} {
		databaseURL := must(url.Parse(s.Settings[prefix+"URL"]))(s.t)
		password, _ := databaseURL.User.Password()
		require.NotEmpty(s.t, password)
		path := filepath.Join(s.t.TempDir(), "password")
		require.NoError(s.t, os.WriteFile(path, []byte(password+"\n"), 0o600))
		databaseURL.User = url.User(databaseURL.User.Username())
		s.Client = s.With(rig.Settings{prefix + "URL": databaseURL.String(), prefix + "PASSWORD_FILE": path})
	}
}

func TestJobWithPasswordFilesLogsFewLinesOfJSON(t *testing.T) {
	t.Parallel()
	var rows []string
	for id := 1; id <= 500; id++ {
		rows = append(rows, fmt.Sprintf("(%d, 1, 'unknown-%[1]d', '2024-05-01 19:00:00')", id))
	}
	s := newEnvWithSQL(t, insertLatency+strings.Join(rows, ", "))
	s.movePasswordsToFiles()
	s.Client = s.With(rig.Settings{"FCC_LOG_FORMAT": "json"})
	type logRecord struct{ Level, Msg, Code, Fix string }
	runAndDecode := func(code int, args ...string) (records []logRecord) {
		for line := range strings.Lines(s.runCommand(code, args...).Stderr) {
			records = append(records, decodeJSON[logRecord](t, line))
		}
		return records
	}
	assert.NotEmpty(t, runAndDecode(0, "plan"))
	records := runAndDecode(0, "run")
	assert.Contains(t, records, logRecord{Level: "INFO", Msg: "progress"})
	assert.Less(t, len(records), 40)
	runAndDecode(0, "verify")

	s.Client = s.With(rig.Settings{"FCC_SOURCE_TIMEZONE": "Europe/Paris"})
	records = runAndDecode(1, "run", "--kind", "latency")
	finalRecord := records[len(records)-1]
	assert.Equal(t, []string{"ERROR", "ZONE_CHANGED"}, []string{finalRecord.Level, finalRecord.Code})
	assert.Contains(t, finalRecord.Fix, rig.Zone)
}

func TestPassesAndExceptionsRecordLogins(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertLatency+"(1, 1, 'a', '2024-05-01'), (2, 1, 'a', '2024-05-02')")
	s.Client = s.With(rig.Settings{"SUDO_USER": ""})
	s.runCommand(0, "exception", "add", "--kind", "latency", "--id", "2", "--by", "Somebody Else", "--reason", "test")
	administrator := s.With(s.Migrator.Settings)
	require.Zero(t, administrator.Run(t.Context(), "exception", "withdraw", "--kind", "latency", "--id", "2", "--reason", "test").Code)
	s.runCommand(0, "run", "--kind", "latency", "--before", "2024-06-01")
	require.Zero(t, administrator.Run(t.Context(), "run", "--kind", "latency").Code)

	osLogin := must(user.Current())(t).Username + "@" + must(os.Hostname())(t)
	administratorName := must(url.Parse(s.Migrator.Settings["FCC_CONTROL_URL"]))(t).User.Username()
	assertLogin := func(expectedAccount string, login *model.Login) {
		t.Helper()
		require.NotNil(t, login)
		account, _, _ := strings.Cut(login.Database, "@")
		assert.Equal(t, []string{osLogin, expectedAccount}, []string{login.OS, account})
	}
	server := s.startServer()
	passes := decodeJSON[admin.List[pipeline.PassRecord]](t, server.sendRequest(http.MethodGet, "/passes", http.StatusOK)).Items
	assertLogin(administratorName, passes[0].Login)
	assertLogin(s.ControlLogin.User, passes[len(passes)-1].Login)
	exception := decodeJSON[admin.List[admin.Exception]](t, server.sendRequest(http.MethodGet, "/exceptions", http.StatusOK)).Items[0]
	assertLogin(s.ControlLogin.User, exception.Added.Login)
	assertLogin(administratorName, exception.Withdrawn.Login)
	for _, args := range [][]string{{"passes"}, {"exception", "list"}} {
		stdout := s.runCommand(0, args...).Stdout
		assert.Contains(t, stdout, "OS "+osLogin+", database "+s.ControlLogin.User)
		assert.Contains(t, stdout, "OS "+osLogin+", database "+administratorName)
	}
}
