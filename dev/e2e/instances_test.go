package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/proxy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestConcurrentStartsYieldOneHolderPerKind(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.source.HoldRequest("name: ReadSpeed", 0)
	latencyInterceptor := dbProxies.source.HoldRequest("name: ReadLatency", 0)
	instances := []testServer{s.startServer(dbProxies.settings), s.startServer(dbProxies.settings)}
	var responses [20]rig.Response
	var startGroup sync.WaitGroup
	for i := range responses {
		startGroup.Go(func() {
			var err error
			responses[i], err = instances[i%2].SendRequest(t.Context(), http.MethodPost, "/start")
			assert.NoError(t, err)
		})
	}
	startGroup.Wait()
	var claimedKinds []model.Kind
	for _, response := range responses {
		require.Contains(t, []int{http.StatusAccepted, http.StatusConflict}, response.Code, response)
		claimedKinds = append(claimedKinds, decodeJSON[struct{ Claimed []model.Kind }](t, string(response.Body)).Claimed...)
	}
	assert.ElementsMatch(t, model.Kinds(), claimedKinds)
	interceptor.Release()
	latencyInterceptor.Release()
	s.requireMatchesReference(instances[0].waitForStatus(rig.NoneRunning))
}

func TestHolderKeepsClaimDuringLongQueryUntilStopped(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	dbProxies := s.startProxies()
	interceptor := dbProxies.source.HoldRequest("name: ReadSpeed", 0)
	holder := s.startServer(shortLeaseSettings, dbProxies.settings)
	otherServer := s.startServer(shortLeaseSettings)
	holder.postAccepted("/start")
	waitUntilTriggered(t, interceptor)
	for range 10 {
		time.Sleep(500 * time.Millisecond)
		otherServer.sendRequest(http.MethodPost, "/start", http.StatusConflict)
	}
	otherServer.postAccepted("/stop")
	for _, status := range otherServer.waitForStatus(rig.NoneRunning) {
		assert.Equal(t, model.Idle, status.State)
	}
	s.requireMatchesReference(otherServer.finishImport())
}

func TestSuspendedHolderWritesNothingAfterTakeover(t *testing.T) {
	t.Parallel()
	source := newStandardSource(t)
	steps := map[string]func(proxies) *proxy.Interceptor{
		"survey": func(dbProxies proxies) *proxy.Interceptor { return dbProxies.source.HoldRequest("name: ReadSpeed", 0) },
		"read": func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.source.HoldRequest("name: ReadLatency", 0)
		},
		"anchors": func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.HoldRequest("name: InsertAnchors", 0)
		},
		"runs": func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.HoldRequest("name: InsertActivations", 2)
		},
		"insert": func(dbProxies proxies) *proxy.Interceptor { return dbProxies.target.HoldRequest(insertMarker, 6) },
		"summaries": func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.HoldRequest("name: MergeActivationSummaries", 0)
		},
		"fleet": func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.HoldRequest("name: InsertDevices", 1)
		},
		"release": func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.HoldRequest("state = 'COMPLETED',", 0)
		},
	}
	// Two claim writes and three phase writes come first; then each batch is marked pending and committed.
	for skip, name := range map[int]string{7: "pending mark", 8: "commit"} {
		steps[name] = func(dbProxies proxies) *proxy.Interceptor {
			return dbProxies.control.HoldRequest(claimWriteMarker, skip)
		}
	}
	for name, intercept := range steps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEnv(t, source)
			dbProxies := s.startProxies()
			interceptor := intercept(dbProxies)
			suspendedServer := s.startServer(shortLeaseSettings, dbProxies.settings)
			suspendedServer.postAccepted("/start")
			waitUntilTriggered(t, interceptor)
			require.NoError(t, suspendedServer.Process().Signal(syscall.SIGSTOP))
			successor := s.startServer(shortLeaseSettings, rig.Settings{"FCC_BATCH_ROWS": "777"})
			successor.finishImport()
			claims := s.queryLines(s.Control.DB, "SELECT * FROM fcc_legacy_import")

			interceptor.Release()
			waitUntil(t, "the server replies to the held request", func() bool { return interceptor.Reply() != "" })
			require.NoError(t, suspendedServer.Process().Signal(syscall.SIGCONT))
			waitUntil(t, "the previous holder ends both attempts", func() bool { return strings.Count(suspendedServer.Log(), "the attempt ended") == 2 })
			assert.Equal(t, claims, s.queryLines(s.Control.DB, "SELECT * FROM fcc_legacy_import"))
			s.requireMatchesReference(successor.getStatus())
		})
	}
}

func TestConcurrentMigrations(t *testing.T) {
	t.Parallel()
	s := newUnmigratedEnv(t, newStandardSource(t))
	var migrationGroup sync.WaitGroup
	for range 4 {
		migrationGroup.Go(func() { assert.NoError(t, s.Migrate(t.Context())) })
	}
	migrationGroup.Wait()
	const versionsQuery = "SELECT version_id FROM fcc_legacy_version ORDER BY 1"
	assert.Equal(t, "[0 1 2 3] [0 1 2]", fmt.Sprint(s.queryLines(s.Control.DB, versionsQuery), s.queryLines(s.Target.DB, versionsQuery)))
	s.requireMatchesReference(s.startServer().completePass("/start"))
}
