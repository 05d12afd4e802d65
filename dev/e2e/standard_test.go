package e2e

import (
	"context"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/proxy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// standardShape spans a DST transition and includes every data defect that the generator supports.
var standardShape = legacy.Spec{Seed: 7, FirstDay: mustParseDay("2021-11-02"), Days: 10, Campaigns: 7, Devices: 6, SpeedTests: 6, LatencyTests: 24, LateFraction: 0.01}

// importResult is the result of an import, which must not depend on faults or interruptions.
type importResult struct {
	rig.Snapshot
	totals [2]model.Totals
}

func normalizeTotals(statuses []pipeline.Status) (totals [2]model.Totals) {
	for i, status := range statuses {
		totals[i] = status.Totals
		totals[i].RowsImported = status.Totals.Rows()
		totals[i].RowsSkipped = 0
	}
	return totals
}

var getReferenceImport = sync.OnceValues(func() (importResult, error) {
	ctx := context.Background()
	source, err := lab.NewSource(ctx, legacy.Schema, standardShape.Tables()...)
	if err != nil {
		return importResult{}, err
	}
	r, err := lab.NewMigratedRig(ctx, source.Reader)
	if err != nil {
		return importResult{}, err
	}
	server, err := r.Serve(ctx)
	if err != nil {
		return importResult{}, err
	}
	defer server.Stop(syscall.SIGTERM)
	status, err := server.RunPass(ctx, "/start")
	if err != nil {
		return importResult{}, err
	}
	snapshot, err := r.Snapshot(ctx)
	if err == nil {
		err = source.Drop(ctx)
	}
	if err == nil {
		err = r.Drop(ctx)
	}
	return importResult{snapshot, normalizeTotals(status)}, err
})

func newStandardSource(t *testing.T) rig.Source {
	t.Helper()
	return newSource(t, legacy.Schema, standardShape.Tables()...)
}

func newStandardEnv(t *testing.T) *testEnv { t.Helper(); return newEnv(t, newStandardSource(t)) }

var (
	// shortLeaseSettings produces many batches, and claims and deadlines that expire quickly.
	shortLeaseSettings = rig.Settings{"FCC_STALE_AFTER": "2s", "FCC_BATCH_ROWS": "500"}
	// slowInsertSettings makes the insert phase last several seconds so that a test can interrupt it; slowReadSettings does so for the read phase.
	slowInsertSettings = rig.Settings{"FCC_BATCH_ROWS": "40"}
	slowReadSettings   = rig.Settings{"FCC_MAX_ROWS_PER_SECOND": "2000"}
)

// requireMatchesReference compares a completed import of the standard source with a fault-free reference import.
func (s *testEnv) requireMatchesReference(status []pipeline.Status) {
	s.t.Helper()
	expected := must(getReferenceImport())(s.t)
	require.Len(s.t, expected.Latency, standardShape.Days*standardShape.RowsPerDay(model.Latency))
	require.Empty(s.t, s.takeSnapshot().Diff(expected.Snapshot))
	assert.Equal(s.t, expected.totals, normalizeTotals(status))
}

// finishImport starts each incomplete kind as soon as its claim is available, and waits until both are COMPLETED.
func (i testServer) finishImport() []pipeline.Status {
	i.t.Helper()
	return i.waitForStatus(func(statuses []pipeline.Status) bool {
		i.resumeImport(statuses)
		return statuses[speed].State == model.Completed && statuses[latency].State == model.Completed
	})
}

func (i testServer) resumeImport(statuses []pipeline.Status) {
	i.t.Helper()
	for _, status := range statuses {
		require.NotEqual(i.t, model.Failed, status.State, getLastError(status))
		if status.State == model.Idle || status.Stale {
			response := must(i.SendRequest(i.t.Context(), http.MethodPost, "/start?kind="+string(status.Kind)))(i.t)
			require.Contains(i.t, []int{http.StatusAccepted, http.StatusConflict, http.StatusServiceUnavailable}, response.Code, response)
		}
	}
}

func hasLatencyRows(statuses []pipeline.Status) bool { return statuses[latency].Rows() > 0 }

// proxies holds a proxy for each of the three databases, and the settings that route through them.
type proxies struct {
	source, control, target *proxy.Proxy
	settings                rig.Settings
}

// Markers for a proxy.Interceptor. MySQL statements contain their query names; a ClickHouse data block contains insertMarker.
const (
	insertMarker     = "\nLEGACY_ETL"
	claimWriteMarker = "name: CompareAndSwapState"
)

func (s *testEnv) startProxies() proxies {
	dbProxies := proxies{settings: rig.Settings{}}
	startProxy := func(setting string, login servers.Login) *proxy.Proxy {
		p := proxy.New(s.t, login.Addr)
		dbProxies.settings[setting] = login.WithAddr(p.Addr).URL()
		return p
	}
	dbProxies.source = startProxy("FCC_SOURCE_URL", s.SourceLogin)
	dbProxies.control = startProxy("FCC_CONTROL_URL", s.ControlLogin)
	dbProxies.target = startProxy("FCC_CLICKHOUSE_URL", s.TargetLogin)
	return dbProxies
}

func waitUntilTriggered(t *testing.T, interceptor *proxy.Interceptor) {
	t.Helper()
	select {
	case <-interceptor.Triggered:
	case <-time.After(testTimeout):
		require.FailNowf(t, "interceptor was not triggered", "timeout %s", testTimeout)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, testTimeout, 10*time.Millisecond, description)
}

func isReadingLatency(statuses []pipeline.Status) bool {
	return statuses[latency].PhaseRows != nil && *statuses[latency].Phase == model.Surveying
}
