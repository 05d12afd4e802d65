package admin

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Status is the response body of /status, /stop, /start, /backfill and /throttle.
type Status struct {
	Enabled  bool              `json:"enabled"`
	Claimed  []model.Kind      `json:"claimed,omitempty"` // kinds claimed by this start or backfill request
	Imports  []pipeline.Status `json:"imports"`
	Throttle *Throttle         `json:"throttle,omitempty"`
}

// ReadStatus queries only the control database. On error, the returned Imports is empty.
func ReadStatus(ctx context.Context, service *pipeline.Service, kinds []model.Kind, enabled bool) (Status, error) {
	status := Status{Enabled: enabled, Imports: []pipeline.Status{}}
	imports, err := service.GetStatus(ctx, kinds)
	if err != nil {
		return status, err
	}
	throttle, err := service.GetThrottle(ctx)
	if err != nil {
		return status, err
	}
	for i := range imports {
		if err := imports[i].Err(); err != nil {
			imports[i].LastError = new(advice.FormatError(err))
			imports[i].ErrorFix = model.Optional(advice.FormatFix(errcode.Find(err).Code, imports[i].ErrorValues))
		}
	}
	rate := throttle.MaxRowsPerSecond
	status.Imports = imports
	status.Throttle = &Throttle{throttle.Paused, model.PointerIf(rate.Int64, rate.Valid), service.GetConfiguredRate()}
	return status, nil
}

func (a *api) startImport(c *gin.Context) {
	q := newQueryParser(c)
	request := parseStartRequest(q)
	request.Before = q.parseDay("before")
	if q.validateStrict() {
		a.startPass(c, request)
	}
}

func (a *api) startBackfill(c *gin.Context) {
	q := newQueryParser(c)
	request := parseStartRequest(q)
	request.Backfill = true
	if q.validateStrict() {
		a.startPass(c, request)
	}
}

func parseStartRequest(q *queryParser) pipeline.Request {
	kinds := q.parseKinds()
	return pipeline.Request{
		Kinds: kinds, AcceptLoss: q.parseBool("acceptLoss"), AcceptViewsChange: q.parseBool("acceptViewsChange"),
		ExpectedRevision: q.parsePrecondition("expectedRevision", kinds),
	}
}

func (a *api) startPass(c *gin.Context, request pipeline.Request) {
	claimedKinds, err := a.Service.Start(c.Request.Context(), request)
	if err != nil {
		a.writeServiceError(c, err)
		return
	}
	a.Log.Info("start request accepted", "claimed", claimedKinds, "backfill", request.Backfill, "caller", c.RemoteIP())
	status, err := ReadStatus(c.Request.Context(), a.Service, request.Kinds, a.Enabled)
	if err != nil {
		// The pass has started, so an error response would mislead the client.
		a.Log.Warn("failed to read import status after start", "error", err)
	}
	status.Claimed = claimedKinds
	c.JSON(http.StatusAccepted, status)
}

func (a *api) stopImport(c *gin.Context) {
	q := newQueryParser(c)
	kinds := q.parseKinds()
	expectedPassID := q.parsePrecondition("expectedPassId", kinds)
	if !q.validateStrict() {
		return
	}
	var err error
	if expectedPassID == nil {
		err = a.Service.Stop(c.Request.Context(), kinds)
	} else {
		err = a.Service.StopPass(c.Request.Context(), kinds[0], *expectedPassID)
	}
	if err != nil {
		a.writeServiceError(c, err)
		return
	}
	a.Log.Info("stop request accepted", "kinds", kinds, "caller", c.RemoteIP())
	a.writeStatus(c, http.StatusAccepted, kinds)
}

func (a *api) getStatus(c *gin.Context) {
	q := newQueryParser(c)
	kinds := q.parseKinds()
	if q.validateParams() {
		a.writeStatus(c, http.StatusOK, kinds)
	}
}

func (a *api) writeStatus(c *gin.Context, code int, kinds []model.Kind) {
	status, err := ReadStatus(c.Request.Context(), a.Service, kinds, a.Enabled)
	if err != nil {
		a.writeUnavailable(c, err)
		return
	}
	c.JSON(code, status)
}

func (a *api) listPasses(c *gin.Context) {
	q := newQueryParser(c)
	kinds := q.parseKinds()
	page := q.parsePage()
	if !q.validateParams() {
		return
	}
	passes, err := a.Service.ListPasses(c.Request.Context(), kinds, page)
	if err != nil {
		a.writeUnavailable(c, err)
		return
	}
	c.JSON(http.StatusOK, List[pipeline.PassRecord]{Items: passes})
}
