package mysql

import (
	"context"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c *Control) FindAnchors(ctx context.Context, filter store.AnchorFilter, page store.Page) ([]model.Anchor, error) {
	if filter.Search == "" {
		return c.listAnchorsInScope(ctx, filter, page)
	}
	anchors, err := c.listAnchorsInScope(ctx, filter, store.AllRecords)
	return page.Slice(filter.SelectSearchMatches(anchors)), err
}

func (c *Control) listAnchorsInScope(ctx context.Context, filter store.AnchorFilter, page store.Page) ([]model.Anchor, error) {
	rows, err := c.queries.FindAnchors(ctx, controldb.FindAnchorsParams{
		ID: toNullInt64(filter.ID), Kind: toNullString(filter.Kind), AllDomains: filter.AllDomains, DomainIds: filter.Domains,
		Limit: clampInt32(page.Limit), Offset: clampInt32(page.Offset),
	})
	return sqlstore.Map(rows, func(row controldb.FindAnchorsRow) model.Anchor { return toAnchor(controldb.ListAnchorsRow(row)) }), c.wrapError(err)
}

func (c *Control) CountAnchors(ctx context.Context, filter store.AnchorFilter) (int64, error) {
	if filter.Search != "" {
		anchors, err := c.FindAnchors(ctx, filter, store.AllRecords)
		return int64(len(anchors)), err
	}
	count, err := c.queries.CountAnchors(ctx, controldb.CountAnchorsParams{
		ID: toNullInt64(filter.ID), Kind: toNullString(filter.Kind), AllDomains: filter.AllDomains, DomainIds: filter.Domains,
	})
	return count, c.wrapError(err)
}

func (c *Control) ListAnchorActivations(ctx context.Context, anchorID int64, page store.Page) ([]model.Activation, error) {
	rows, err := c.queries.ListAnchorActivations(ctx, controldb.ListAnchorActivationsParams{TestID: anchorID, Limit: clampInt32(page.Limit), Offset: clampInt32(page.Offset)})
	return sqlstore.Map(rows, func(row controldb.ListAnchorActivationsRow) model.Activation {
		return toActivation(controldb.ListActivationsRow(row))
	}), c.wrapError(err)
}

func (c *Control) ListAnchorDevices(ctx context.Context, anchorID int64, page store.Page) ([]model.Device, error) {
	rows, err := c.queries.ListAnchorDevices(ctx, controldb.ListAnchorDevicesParams{TestID: anchorID, Limit: clampInt32(page.Limit), Offset: clampInt32(page.Offset)})
	return sqlstore.Map(rows, toDevice), c.wrapError(err)
}
