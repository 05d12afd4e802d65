package oracle

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func buildFilterBinds(filter store.AnchorFilter) binds {
	return binds{"test_id": filter.ID, "kind": string(filter.Kind)}
}

func isDomainInScope(filter store.AnchorFilter, domain int64) bool {
	return filter.AllDomains || slices.Contains(filter.Domains, domain)
}

func (c *Control) CountAnchors(ctx context.Context, filter store.AnchorFilter) (total int64, err error) {
	if filter.Search != "" {
		anchors, err := c.FindAnchors(ctx, filter, store.AllRecords)
		return int64(len(anchors)), err
	}
	type domainCount struct{ domain, anchors int64 }
	counts, err := c.queryRows(ctx, "CountAnchors", buildFilterBinds(filter), func(d *domainCount) fields { return fields{&d.domain, &d.anchors} })
	for _, count := range counts {
		if isDomainInScope(filter, count.domain) {
			total += count.anchors
		}
	}
	return total, err
}

func (c *Control) FindAnchors(ctx context.Context, filter store.AnchorFilter, page store.Page) ([]model.Anchor, error) {
	anchors, err := c.queryRows(ctx, "FindAnchors", buildFilterBinds(filter), anchorFields)
	anchors = slices.DeleteFunc(anchors, func(a model.Anchor) bool { return !isDomainInScope(filter, a.DomainID) })
	return page.Slice(filter.SelectSearchMatches(anchors)), err
}

func buildPageBinds(anchorID int64, page store.Page) binds {
	return binds{"test_id": anchorID, "row_offset": page.Offset, "row_limit": page.Limit}
}

func (c *Control) ListAnchorActivations(ctx context.Context, anchorID int64, page store.Page) ([]model.Activation, error) {
	return c.queryRows(ctx, "ListAnchorActivations", buildPageBinds(anchorID, page), activationFields)
}

func (c *Control) ListAnchorDevices(ctx context.Context, anchorID int64, page store.Page) ([]model.Device, error) {
	return c.queryRows(ctx, "ListAnchorDevices", buildPageBinds(anchorID, page), deviceFields)
}
