package admin

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
)

// readinessCacheTTL is how long a readiness result is cached. /readyz is unauthenticated, so its callers
// must not control the query rate on the source.
const readinessCacheTTL = time.Second

func serveHealth(c *gin.Context) { c.String(http.StatusOK, "ok\n") }

// readinessCache caches the result of the last database check.
type readinessCache struct {
	mutex     sync.Mutex
	checkedAt time.Time
	err       error
}

// checkDatabases returns the cached result or runs a new check. Concurrent callers share one check.
func (a *api) checkDatabases(ctx context.Context) error {
	cache := &a.readiness
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if time.Since(cache.checkedAt) < readinessCacheTTL {
		return cache.err
	}
	// The result is shared, so the first caller's disconnect must not cancel the check.
	err := a.Service.CheckReady(context.WithoutCancel(ctx))
	if err != nil && err.Error() != fmt.Sprint(cache.err) {
		a.Log.Warn("not ready", "error", err)
	}
	cache.checkedAt = time.Now()
	cache.err = err
	return err
}

// serveReadiness serves /readyz. The error contains hosts and accounts, so only the administrator receives it.
func (a *api) serveReadiness(c *gin.Context) {
	err := a.checkDatabases(c.Request.Context())
	if err == nil {
		serveHealth(c)
		return
	}
	detail := "a database is unavailable or not migrated; see the server log"
	if a.hasValidToken(c.Request) && getScopeName(c.Request) == ScopeAll {
		detail = err.Error()
	}
	writeProblem(c, http.StatusServiceUnavailable, detail)
}
