package e2e

import (
	"net/http"
	"strings"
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

func TestLostReplyIsRetried(t *testing.T) {
	t.Parallel()
	source := newStandardSource(t)
	for name, c := range map[string]struct {
		injectFault         func(proxies) *proxy.Interceptor
		expectedSkippedRows int64
	}{
		"insert": {func(dbProxies proxies) *proxy.Interceptor { return dbProxies.target.TruncateReply(insertMarker, 1, 0) }, 500},
		"pending mark": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.TruncateReply(claimWriteMarker, 7, 0)
		}, 0},
		"commit": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.TruncateReply(claimWriteMarker, 8, 0)
		}, 0},
		"new runs": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.TruncateReply("name: InsertActivations", 1, 0)
		}, 0},
		"survey": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.target.TruncateReply("AS first_id, max(", 0, 0)
		}, 0},
		"stream, early": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.source.TruncateReply("name: ReadSpeed", 0, 4_000)
		}, 0},
		"stream, midway": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.source.TruncateReply("name: ReadLatency", 0, 300_000)
		}, 0},
		"the devices' page": {func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.source.TruncateReply("name: ListCPEs", 0, 500)
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEnv(t, source)
			dbProxies := s.startProxies()
			c.injectFault(dbProxies)
			server := s.startServer(dbProxies.settings, rig.Settings{"FCC_BATCH_ROWS": "500"})
			status := server.completePass("/start")
			assert.Contains(t, server.Log(), "retrying")
			assert.Equal(t, c.expectedSkippedRows, status[speed].RowsSkipped)
			s.requireMatchesReference(status)
		})
	}
}

func TestInsertDeliveredAfterTakeoverIsRejected(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 2)
	firstServer := s.startServer(shortLeaseSettings, dbProxies.settings)
	firstServer.postAccepted("/start")
	waitUntilTriggered(t, interceptor)
	time.Sleep(200 * time.Millisecond) // Let the process send the rest of the request.
	firstServer.Stop(syscall.SIGKILL)
	status := s.startServer(shortLeaseSettings, rig.Settings{"FCC_BATCH_ROWS": "123"}).finishImport()
	// With deduplication disabled, only the deadline constraint can reject the batch.
	s.execSQL(s.Target.DB, "ALTER TABLE fcc_result_speed MODIFY SETTING non_replicated_deduplication_window = 0")
	interceptor.Release()
	waitUntil(t, "ClickHouse rejects the batch", func() bool { return strings.Contains(interceptor.Reply(), "sent_in_time") })
	s.requireMatchesReference(status)
}

func TestStopWorksWhileClickHouseHangs(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.target.HoldRequest(insertMarker, 1)
	server := s.startServer(shortLeaseSettings, dbProxies.settings)
	server.postAccepted("/start")
	waitUntilTriggered(t, interceptor)
	for range 20 {
		dbProxies.target.HoldRequest("", 0)
	}
	server.postAccepted("/stop")
	stopped := server.waitForStatus(rig.NoneRunning)[speed]
	assert.Equal(t, model.Idle, stopped.State)
	assert.NotNil(t, stopped.PendingResultID)
	s.requireMatchesReference(s.startServer(shortLeaseSettings).finishImport())
}

func TestALongOutageEndsIdleWithItsCause(t *testing.T) {
	t.Parallel()
	source := newStandardSource(t)
	for _, cause := range []string{"source database", "control database", "ClickHouse"} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			s := newEnv(t, source)
			dbProxies := s.startProxies()
			failingProxy := map[string]*proxy.Proxy{"source database": dbProxies.source, "control database": dbProxies.control, "ClickHouse": dbProxies.target}[cause]
			rateSettings := slowInsertSettings
			isBusy := hasLatencyRows
			if failingProxy == dbProxies.source {
				rateSettings = slowReadSettings
				isBusy = isReadingLatency
			}
			server := s.startServer(shortLeaseSettings, rateSettings, dbProxies.settings, rig.Settings{"FCC_RETRY_FOR": "1s"})
			server.postAccepted("/start")
			server.waitForStatus(isBusy)
			failingProxy.SetDown(true)
			assert.Contains(t, server.sendRequest(http.MethodPost, "/start", http.StatusServiceUnavailable), cause)
			if failingProxy == dbProxies.control {
				server.sendRequest(http.MethodGet, "/status", http.StatusServiceUnavailable)
				time.Sleep(4 * time.Second)
				failingProxy.SetDown(false)
			}
			status := server.waitForStatus(rig.NoneRunning)[latency]
			assert.Equal(t, model.Idle, status.State)
			assert.Contains(t, getLastError(status), cause)
			failingProxy.SetDown(false)
			s.requireMatchesReference(s.startServer(shortLeaseSettings).finishImport())
		})
	}
}

// newDedicatedEnv returns a testEnv with dedicated servers, which the test may kill or reconfigure.
func newDedicatedEnv(t *testing.T, shape legacy.Spec) (*testEnv, *rig.Lab) {
	t.Helper()
	dedicatedLab := &rig.Lab{Binary: lab.Binary, MySQL: servers.StartPrivateMySQL(t, servers.MySQLOptions{}), ClickHouse: servers.StartPrivateClickHouse(t)}
	source := must(dedicatedLab.NewSource(t.Context(), legacy.Schema, shape.Tables()...))(t)
	return &testEnv{must(dedicatedLab.NewMigratedRig(t.Context(), source.Reader))(t), t, source}, dedicatedLab
}

func TestImportRecoversFromKilledServers(t *testing.T) {
	t.Parallel()
	s, dedicatedLab := newDedicatedEnv(t, standardShape)
	server := s.startServer(slowInsertSettings, rig.Settings{"FCC_STALE_AFTER": "3s"})
	server.postAccepted("/start")
	for round := range int64(4) {
		server.waitForStatus(func(statuses []pipeline.Status) bool {
			return statuses[speed].Rows()+statuses[latency].Rows() > 500+2000*round
		})
		if round%2 == 0 {
			require.NoError(t, dedicatedLab.ClickHouse.Kill())
			server.getStatus()
			require.NoError(t, dedicatedLab.ClickHouse.Restart(t.Context()))
		} else {
			require.NoError(t, dedicatedLab.MySQL.Kill())
			require.NoError(t, dedicatedLab.MySQL.Restart(t.Context()))
		}
	}
	s.requireMatchesReference(server.waitForStatus(rig.NoneRunning))
	assert.Equal(t, []string{"1", "1"}, s.queryLines(s.Control.DB, "SELECT attempts FROM fcc_legacy_import"))
}
