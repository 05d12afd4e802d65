package admin_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestUnknownRouteOrMethodReturnsProblemJSON(t *testing.T) {
	server := newPopulatedServer(t)
	for _, requestLine := range []string{"GET /nowhere", "GET /assets/none.js", "GET /assets/..", "GET ~/nowhere", "POST ~/start/"} {
		requireProblem(t, adminCaller.sendRequest(server, requestLine), http.StatusNotFound)
	}
	response := adminCaller.sendRequest(server, "GET ~/start")
	requireProblem(t, response, http.StatusMethodNotAllowed)
	assert.Equal(t, "POST", response.Header().Get("Allow"))
	requireProblem(t, anonymousCaller.sendRequest(server, "GET ~/nowhere"), http.StatusUnauthorized)
	requireNothingStarted(t, server)
}

type panickingCatalog struct{ store.Catalog }

func (panickingCatalog) FindAnchors(context.Context, store.AnchorFilter, store.Page) ([]model.Anchor, error) {
	panic("an inner detail")
}

func TestPanicIsLoggedAndReturnsProblemJSON(t *testing.T) {
	server := admintest.NewServer(t, func(_ *pipeline.Config, options *admin.Options) { options.Catalog = panickingCatalog{} })
	assert.NotContains(t, requireProblem(t, adminCaller.sendRequest(server, "GET ~/campaigns"), http.StatusInternalServerError), "inner detail")
	assert.Contains(t, server.Log.String(), "an inner detail")
}

// waitForReadiness polls /readyz until the cached result expires and the status equals code.
func waitForReadiness(t *testing.T, server *admintest.Server, code int) {
	t.Helper()
	require.Eventually(t, func() bool { return anonymousCaller.sendRequest(server, "GET /readyz").Code == code }, admintest.Timeout, 20*time.Millisecond)
}

func TestReadinessCheckIsCached(t *testing.T) {
	server := admintest.NewServer(t)
	startTime := time.Now()
	var probes sync.WaitGroup
	for range 300 {
		probes.Go(func() { assert.Equal(t, http.StatusOK, anonymousCaller.sendRequest(server, "GET /readyz").Code) })
	}
	probes.Wait()
	assert.LessOrEqual(t, server.Target.ReadyCallCount.Load(), 1+int64(time.Since(startTime)/time.Second))
}

func TestProbes(t *testing.T) {
	server := admintest.NewServer(t)
	assert.Equal(t, http.StatusOK, anonymousCaller.sendRequest(server, "GET /readyz").Code)

	const cause = "ClickHouse refuses the account"
	server.Target.Fail(errors.New(cause))
	waitForReadiness(t, server, http.StatusServiceUnavailable)
	assert.Equal(t, http.StatusOK, anonymousCaller.sendRequest(server, "GET /healthz").Code)
	assert.Equal(t, http.StatusOK, anonymousCaller.sendRequest(server, "HEAD /healthz").Code)
	for _, unprivilegedCaller := range []caller{anonymousCaller, {admin.ScopeHeader, "ALL"}, newListCaller("1")} {
		assert.NotContains(t, requireProblem(t, unprivilegedCaller.sendRequest(server, "GET /readyz"), http.StatusServiceUnavailable), cause)
	}
	assert.Contains(t, server.Log.String(), cause)
	assert.Equal(t, cause, requireProblem(t, adminCaller.sendRequest(server, "GET /readyz"), http.StatusServiceUnavailable))
}

func TestIndexPageIsStaticAndForbidsInlineContent(t *testing.T) {
	page := anonymousCaller.sendRequest(newImportedServer(t), "GET /")
	assert.Equal(t, anonymousCaller.sendRequest(admintest.NewServer(t), "GET /"), page)
	assert.Equal(t, "text/html; charset=utf-8", page.Header().Get("Content-Type"))
	policy := page.Header().Get("Content-Security-Policy")
	assert.Contains(t, policy, "default-src 'none'")
	assert.NotRegexp(t, `unsafe|\*|http|data:`, policy)
}
