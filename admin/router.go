// Package admin implements the HTTP API, health probes, metrics and web page of the import.
package admin

import (
	"cmp"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Prefix is the path prefix of all routes that require the token and a scope.
const Prefix = "/FCC/admin/legacy-import"

// Options holds the handler's dependencies and settings.
type Options struct {
	Service    *pipeline.Service
	Catalog    store.Catalog
	Exceptions store.ExceptionReader
	Token      string
	Enabled    bool     // whether a pass may be started
	Metrics    *Metrics // the service's observer
	Log        *slog.Logger
}

type api struct {
	Options
	readiness readinessCache
}

// New returns the HTTP handler for all routes.
func New(options Options) http.Handler {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Metrics = cmp.Or(options.Metrics, NewMetrics())
	a := &api{Options: options}

	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.RedirectTrailingSlash = false
	router.Use(escapeJSONResponses, gin.CustomRecoveryWithWriter(nil, a.handlePanic), setSecurityHeaders, a.authorizeRequest)
	router.NoRoute(serveNotFound)
	router.NoMethod(func(c *gin.Context) {
		writeProblem(c, http.StatusMethodNotAllowed, "method not allowed; use "+c.Writer.Header().Get("Allow"))
	})

	readMethods := []string{http.MethodGet, http.MethodHead}
	router.Match(readMethods, "/", newFileHandler("web/index.html"))
	router.Match(readMethods, "/assets/:name", serveAsset)
	router.Match(readMethods, "/openapi.yaml", newFileHandler("openapi.yaml"))
	router.Match(readMethods, "/healthz", serveHealth)
	router.Match(readMethods, "/readyz", a.serveReadiness)
	router.Match(readMethods, "/metrics", gin.WrapH(a.Metrics.newHandler(a.Service, a.Log)))

	imports := router.Group(Prefix, requireAllDomains)
	imports.POST("/start", a.requireEnabled, a.startImport)
	imports.POST("/backfill", a.requireEnabled, a.startBackfill)
	imports.POST("/stop", a.stopImport)
	imports.PUT("/throttle", a.updateThrottle)
	imports.GET("/status", a.getStatus)
	imports.GET("/passes", a.listPasses)
	imports.GET("/exceptions", a.listExceptions)

	campaigns := router.Group(Prefix + "/campaigns")
	campaigns.GET("", a.listCampaigns)
	campaigns.GET("/:id", a.getCampaign)
	campaigns.GET("/:id/runs", a.listActivations)
	campaigns.GET("/:id/backlog", a.listBacklogDays)
	campaigns.GET("/:id/devices", a.listDevices)
	return router
}

func serveNotFound(c *gin.Context) { writeProblem(c, http.StatusNotFound, "route not found") }

func (a *api) handlePanic(c *gin.Context, cause any) {
	a.Log.Error("request handler panicked", "route", c.FullPath(), "cause", cause, "stack", string(debug.Stack()))
	writeProblem(c, http.StatusInternalServerError, "internal server error; see the server log")
}

// contentSecurityPolicy allows only same-origin scripts, styles, images and API requests.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

func setSecurityHeaders(c *gin.Context) {
	c.Header("Content-Security-Policy", contentSecurityPolicy)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Referrer-Policy", "no-referrer")
	c.Header("Cache-Control", "no-store")
}
