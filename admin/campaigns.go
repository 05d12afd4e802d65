package admin

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// catalogTimeout bounds each control database query. A request that exceeds it gets a 503.
const catalogTimeout = 10 * time.Second

func (a *api) listCampaigns(c *gin.Context) {
	q := newQueryParser(c)
	filter := newAnchorFilter(c, q.parseKinds())
	page := q.parsePage()
	filter.Search = q.parseSearch("q")
	if !q.validateParams() {
		return
	}
	anchors, ok := a.queryCatalog(c, a.Catalog.FindAnchors, filter, page)
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), catalogTimeout)
	defer cancel()
	total, err := a.Catalog.CountAnchors(ctx, filter)
	if err != nil {
		a.writeUnavailable(c, err)
		return
	}
	list := newList(anchors, newCampaign)
	list.Total = &total
	c.JSON(http.StatusOK, list)
}

func (a *api) getCampaign(c *gin.Context) {
	if anchor, ok := a.loadAnchorFromPath(c, newQueryParser(c)); ok {
		c.JSON(http.StatusOK, newCampaign(anchor))
	}
}

func (a *api) listActivations(c *gin.Context) {
	a.listAnchorRecords(c, a.Catalog.ListAnchorActivations, newActivation)
}

func (a *api) listBacklogDays(c *gin.Context) {
	anchor, ok := a.loadAnchorFromPath(c, newQueryParser(c))
	if !ok {
		return
	}
	dayRanges, err := a.Service.ListBacklogDays(c.Request.Context(), anchor)
	if err != nil {
		a.writeUnavailable(c, err)
		return
	}
	c.JSON(http.StatusOK, List[pipeline.DayRange]{Items: dayRanges})
}

func (a *api) listDevices(c *gin.Context) {
	a.listAnchorRecords(c, a.Catalog.ListAnchorDevices, newDevice)
}

// findFunc is a method of [store.Catalog].
type findFunc[Key, Record any] func(context.Context, Key, store.Page) ([]Record, error)

func (a *api) listAnchorRecords[Record, Item any](c *gin.Context, find findFunc[int64, Record], toItem func(Record) Item) {
	q := newQueryParser(c)
	page := q.parsePage()
	anchor, ok := a.loadAnchorFromPath(c, q)
	if !ok {
		return
	}
	if records, ok := a.queryCatalog(c, find, anchor.ID, page); ok {
		c.JSON(http.StatusOK, newList(records, toItem))
	}
}

// loadAnchorFromPath loads the anchor for the id path parameter. It responds with the same 404 for a
// campaign outside the caller's scope as for a nonexistent one.
func (a *api) loadAnchorFromPath(c *gin.Context, q *queryParser) (model.Anchor, bool) {
	filter := newAnchorFilter(c, q.parseKinds())
	var err error
	filter.ID, err = strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		q.addErrorf("id", "campaign id must be an integer, got %.40q", c.Param("id"))
	}
	if !q.validateParams() {
		return model.Anchor{}, false
	}
	// AnchorFilter.ID 0 would match every anchor.
	if filter.ID > 0 {
		anchors, ok := a.queryCatalog(c, a.Catalog.FindAnchors, filter, store.Page{Limit: 1})
		if !ok {
			return model.Anchor{}, false
		}
		if len(anchors) > 0 {
			return anchors[0], true
		}
	}
	writeProblem(c, http.StatusNotFound, "there is no such campaign")
	return model.Anchor{}, false
}

func newAnchorFilter(c *gin.Context, kinds []model.Kind) store.AnchorFilter {
	callerScope := getScope(c)
	return store.AnchorFilter{Kind: toKindFilter(kinds), AllDomains: callerScope.allDomains, Domains: callerScope.domains}
}

// toKindFilter returns the single element of kinds, or "", which the stores interpret as all kinds.
func toKindFilter(kinds []model.Kind) model.Kind {
	if len(kinds) == 1 {
		return kinds[0]
	}
	return ""
}

// queryCatalog calls find with catalogTimeout. On error it writes the response and returns false.
func (a *api) queryCatalog[Key, Record any](c *gin.Context, find findFunc[Key, Record], key Key, page store.Page) ([]Record, bool) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), catalogTimeout)
	defer cancel()
	records, err := find(ctx, key, page)
	if err != nil {
		a.writeUnavailable(c, err)
	}
	return records, err == nil
}
