//go:build replicas

package replicas

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	manualPath = "../../docs/clickhouse.md"
	// sourceRowCount is the number of latency rows: days, measured campaigns, devices and tests.
	sourceRowCount = 10 * 5 * 6 * 24

	insertLiveRow = "INSERT INTO fcc_result_latency (source, serial) VALUES ('ACS_STREAM', generateUUIDv4())"
)

var sourceShape = legacy.Spec{
	Seed: 7, FirstDay: model.NewLocalTime(time.Date(2021, 11, 2, 0, 0, 0, 0, time.UTC)), Days: 10, Campaigns: 7, Devices: 6, SpeedTests: 1, LatencyTests: 24,
}

// testEnv is an installation whose target is a cluster. Its commands work on latency.
type testEnv struct {
	rig.Client
	t               *testing.T
	replicas        cluster
	source, control *servers.Database
}

func newEnv(t *testing.T, replicas cluster) *testEnv {
	t.Helper()
	source := servers.SharedMySQL(t).CreateTestSourceDatabase(t)
	require.NoError(t, legacy.Create(t.Context(), source.DB, legacy.Schema, sourceShape.Tables()...))
	control := servers.SharedMySQL(t).CreateTestDatabase(t)
	client := rig.Client{Binary: binary, Settings: rig.Settings{
		"FCC_SOURCE_URL": source.Admin.URL(), "FCC_CONTROL_URL": control.Admin.URL(), "FCC_CLICKHOUSE_URL": replicas.formatURL(),
		"FCC_SOURCE_TIMEZONE": rig.Zone, "FCC_STALE_AFTER": "3s",
	}}
	return &testEnv{client, t, replicas, source, control}
}

func newMigratedEnv(t *testing.T) *testEnv {
	t.Helper()
	env := newEnv(t, newCluster(t, "Replicated"))
	env.runCommand(0, "migrate")
	return env
}

func (e *testEnv) withSetting(name, value string) *testEnv {
	changed := *e
	changed.Client = e.With(rig.Settings{name: value})
	return &changed
}

// runCommand requires the exit status code, and returns all output.
func (e *testEnv) runCommand(code int, args ...string) string {
	e.t.Helper()
	return e.startCommand(args...)(code)
}

// startCommand returns a function that waits for the command, requires its exit status, and returns all output.
func (e *testEnv) startCommand(args ...string) func(code int) string {
	results := make(chan rig.Result, 1)
	go func() {
		ctx, cancel := context.WithTimeout(e.t.Context(), waitTimeout)
		defer cancel()
		results <- e.Run(ctx, args...)
	}()
	return func(code int) string {
		e.t.Helper()
		result := <-results
		require.Equal(e.t, code, result.Code, "%v: %s", args, result)
		return result.String()
	}
}

var runArgs = []string{"run", "--kind", "latency"}

// queryState returns a column of the import's state in the control database.
func (e *testEnv) queryState(column string) string {
	e.t.Helper()
	return must(rig.QueryRows(e.t.Context(), e.control.DB, "SELECT "+column+" FROM fcc_legacy_import WHERE kind = 'LATENCY'"))(e.t)[0][0]
}

// countCommittedRows counts the rows that the current pass has committed.
func (e *testEnv) countCommittedRows() int {
	e.t.Helper()
	return must(strconv.Atoi(e.queryState("rows_imported + rows_skipped")))(e.t)
}

// requireExact verifies each of replicas through its own URL, and counts its rows without fccimport.
func (e *testEnv) requireExact(replicas cluster) {
	e.t.Helper()
	require.Equal(e.t, "COMPLETED", e.queryState("state"))
	for _, r := range replicas {
		e.withSetting("FCC_CLICKHOUSE_URL", r.login.URL()).runCommand(0, "verify", "--kind", "latency")
		for _, aggregate := range []string{"count()", "uniqExact(legacy_result_id)"} {
			count := r.queryValue("SELECT " + aggregate + " FROM fcc_result_latency WHERE source = 'LEGACY_ETL'")
			require.Equal(e.t, strconv.Itoa(sourceRowCount), count, "replica %d: %s", r.number, aggregate)
		}
	}
}
