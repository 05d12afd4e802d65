package e2e

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// testTimeout bounds every wait in these tests. Only a hang reaches it.
const testTimeout = 2 * time.Minute

// testEnv is a test installation: a source database, and migrated control and target databases.
type testEnv struct {
	*rig.Rig
	t      *testing.T
	source rig.Source
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func newSource(t *testing.T, schema string, tables ...legacy.Table) rig.Source {
	t.Helper()
	source := must(lab.NewSource(t.Context(), schema, tables...))(t)
	t.Cleanup(func() { require.NoError(t, source.Drop(context.Background())) })
	return source
}

func newUnmigratedEnv(t *testing.T, source rig.Source) *testEnv {
	t.Helper()
	require.NoError(t, registerCacheInputs())
	r := must(lab.NewRig(t.Context(), source.Reader))(t)
	t.Cleanup(func() { require.NoError(t, r.Drop(context.Background())) })
	return &testEnv{r, t, source}
}

func newEnv(t *testing.T, source rig.Source) *testEnv {
	t.Helper()
	s := newUnmigratedEnv(t, source)
	require.NoError(t, s.Migrate(t.Context()))
	return s
}

// newEnvWithSQL returns a testEnv whose source is populated by statements.
func newEnvWithSQL(t *testing.T, statements ...string) *testEnv {
	t.Helper()
	s := newEnv(t, newSource(t, legacy.WideSchema))
	s.execInSource(statements...)
	return s
}

// execInSource executes statements in the source with ALLOW_INVALID_DATES, since the legacy server accepts zero dates.
func (s *testEnv) execInSource(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		s.execSQL(s.source.DB, "SET sql_mode = 'ALLOW_INVALID_DATES'; "+statement)
	}
}

func (s *testEnv) execSQL(db *sql.DB, statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(s.t.Context(), statement)
		require.NoError(s.t, err, statement)
	}
}

// queryLines returns the rows of query, each with its values joined by "|".
func (s *testEnv) queryLines(db *sql.DB, query string) (lines []string) {
	s.t.Helper()
	for _, row := range must(rig.QueryRows(s.t.Context(), db, query))(s.t) {
		lines = append(lines, strings.Join(row, "|"))
	}
	return lines
}

func (s *testEnv) takeSnapshot() rig.Snapshot {
	s.t.Helper()
	return must(s.Snapshot(s.t.Context()))(s.t)
}

// runCommand runs fccimport with args and requires the exit status to equal code.
func (s *testEnv) runCommand(code int, args ...string) rig.Result {
	s.t.Helper()
	result := s.Run(s.t.Context(), args...)
	require.Equal(s.t, code, result.Code, "%v: %s", args, result)
	return result
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// testServer is a running `fccimport serve` process.
type testServer struct {
	*rig.Server
	t *testing.T
}

func (s *testEnv) startServer(overrides ...rig.Settings) testServer {
	s.t.Helper()
	client := s.Client
	for _, override := range overrides {
		client = client.With(override)
	}
	server := must(client.Serve(s.t.Context()))(s.t)
	s.t.Cleanup(func() {
		server.Stop(syscall.SIGKILL)
		if s.t.Failed() {
			s.t.Log(server.Log())
		}
	})
	return testServer{server, s.t}
}

func (i testServer) sendRequest(method, path string, code int) string {
	i.t.Helper()
	response := must(i.SendRequest(i.t.Context(), method, path))(i.t)
	require.Equal(i.t, code, response.Code, "%s: %s", path, response)
	return string(response.Body)
}

func (i testServer) postAccepted(path string) {
	i.t.Helper()
	i.sendRequest(http.MethodPost, path, http.StatusAccepted)
}

func (i testServer) waitForStatus(condition func([]pipeline.Status) bool) []pipeline.Status {
	i.t.Helper()
	ctx, cancel := context.WithTimeout(i.t.Context(), testTimeout)
	defer cancel()
	return must(i.WaitForStatus(ctx, condition))(i.t)
}

func (i testServer) getStatus() []pipeline.Status {
	i.t.Helper()
	return must(i.GetStatus(i.t.Context()))(i.t)
}

// runPass posts a start or backfill request to path and waits until the pass ends, in any state.
func (i testServer) runPass(path string) []pipeline.Status {
	i.t.Helper()
	i.postAccepted(path)
	return i.waitForStatus(rig.NoneRunning)
}

// completePass calls runPass and requires every started pass to be COMPLETED.
func (i testServer) completePass(path string) []pipeline.Status {
	i.t.Helper()
	statuses := i.runPass(path)
	for _, status := range statuses {
		if status.PassID != nil {
			require.Equal(i.t, model.Completed, status.State, "%s: %s", status.Kind, getLastError(status))
		}
	}
	return statuses
}

func getLastError(status pipeline.Status) string {
	if status.LastError == nil {
		return ""
	}
	return *status.LastError
}

// Indexes of the kinds in a []pipeline.Status.
const (
	speed = iota
	latency
)

func mustParseDay(text string) model.LocalTime {
	localTime, err := model.ParseDay(text)
	if err != nil {
		panic(err)
	}
	return localTime
}
