package memstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

type activationKey struct {
	anchor int64
	window model.LocalTime
}

type deviceKey struct{ anchor, cpe int64 }

// applyIfHolder applies each record if holder still holds the claim and the state is RUNNING.
func applyIfHolder[T any](ctx context.Context, c *Control, holder model.Holder, records []T, apply func(T)) error {
	if err := checkLength(len(records)); err != nil {
		return err
	}
	return c.executeStatement(ctx, func() {
		if c.isHolder(holder) {
			for _, record := range records {
				apply(record)
			}
		}
	})
}

// getAnchorKind returns "" if anchor does not exist.
func (c *Control) getAnchorKind(anchor int64) model.Kind {
	if index, found := slices.BinarySearchFunc(c.anchors, anchor, func(a model.Anchor, id int64) int { return cmp.Compare(a.ID, id) }); found {
		return c.anchors[index].Kind
	}
	return ""
}

func (c *Control) findActivation(id int64) (int, bool) {
	return slices.BinarySearchFunc(c.activations, id, func(activation model.Activation, id int64) int { return cmp.Compare(activation.ID, id) })
}

// ListAnchors implements [store.Campaigns].
func (c *Control) ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error) {
	return runQuery(ctx, &c.server, func() []model.Anchor {
		return filterItems(c.anchors, func(anchor model.Anchor) bool { return anchor.Kind == kind })
	})
}

// InsertAnchors implements [store.Campaigns].
func (c *Control) InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error {
	return applyIfHolder(ctx, c, holder, anchors, func(anchor model.Anchor) {
		anchor.ID = c.lastAnchorID + 1
		anchor.Kind = holder.Kind
		for i := range c.anchors {
			if c.anchors[i].GroupID == anchor.GroupID && c.anchors[i].Kind == anchor.Kind {
				return
			}
		}
		c.anchors = append(c.anchors, anchor)
		c.lastAnchorID = anchor.ID
	})
}

// ListActivations implements [store.Campaigns].
func (c *Control) ListActivations(ctx context.Context, kind model.Kind) ([]model.Activation, error) {
	return runQuery(ctx, &c.server, func() []model.Activation {
		return filterItems(c.activations, func(activation model.Activation) bool { return c.getAnchorKind(activation.AnchorID) == kind })
	})
}

// ListActivationKeys implements [store.Campaigns].
func (c *Control) ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) (keys []model.ActivationKey, err error) {
	activations, err := c.ListActivations(ctx, kind)
	for _, activation := range activations {
		if from <= activation.Window && activation.Window < before {
			keys = append(keys, model.ActivationKey{ID: activation.ID, AnchorID: activation.AnchorID, Window: activation.Window})
		}
	}
	return keys, err
}

// InsertActivations implements [store.Campaigns].
func (c *Control) InsertActivations(ctx context.Context, holder model.Holder, activations []model.Activation) error {
	return applyIfHolder(ctx, c, holder, activations, func(activation model.Activation) {
		if key := (activationKey{activation.AnchorID, activation.Window}); !c.activationKeys[key] {
			c.lastActivationID++
			activation.ID = c.lastActivationID
			activation.MeasurementSummary = model.MeasurementSummary{}
			c.activations = append(c.activations, activation)
			c.activationKeys[key] = true
		}
	})
}

// MergeActivationSummaries implements [store.Campaigns].
func (c *Control) MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error {
	return applyIfHolder(ctx, c, holder, summaries, func(next model.ActivationSummary) {
		if index, found := c.findActivation(next.ActivationID); found {
			mergeSummary(&c.activations[index].MeasurementSummary, next.MeasurementSummary)
		}
	})
}

func mergeSummary(summary *model.MeasurementSummary, next model.MeasurementSummary) {
	if summary.StartedAt.IsZero() || next.StartedAt.Before(summary.StartedAt) {
		summary.StartedAt = next.StartedAt
	}
	if next.FinishedAt.After(summary.FinishedAt) {
		summary.FinishedAt = next.FinishedAt
	}
	summary.DeviceCount = max(summary.DeviceCount, next.DeviceCount)
}

// ListFleetDevices implements [store.Campaigns].
func (c *Control) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	return runQuery(ctx, &c.server, func() []model.Device {
		return filterItems(slices.Collect(maps.Values(c.devices)), func(d model.Device) bool { return c.getAnchorKind(d.AnchorID) == kind })
	})
}

// InsertDevices implements [store.Campaigns].
func (c *Control) InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error {
	return applyIfHolder(ctx, c, holder, devices, func(device model.Device) {
		key := deviceKey{device.AnchorID, device.CPEID}
		if _, exists := c.devices[key]; !exists {
			c.devices[key] = device
		}
	})
}

// FindAnchors implements [store.Catalog].
func (c *Control) FindAnchors(ctx context.Context, filter store.AnchorFilter, page store.Page) ([]model.Anchor, error) {
	if len(filter.Domains) > store.MaxDomains {
		return nil, fmt.Errorf("filter has %d domains, more than MaxDomains=%d", len(filter.Domains), store.MaxDomains)
	}
	return runQuery(ctx, &c.server, func() []model.Anchor {
		return page.Slice(filter.SelectSearchMatches(filterItems(c.anchors, func(anchor model.Anchor) bool {
			return (filter.ID == 0 || anchor.ID == filter.ID) && (filter.Kind == "" || anchor.Kind == filter.Kind) &&
				(filter.AllDomains || slices.Contains(filter.Domains, anchor.DomainID))
		})))
	})
}

// CountAnchors implements [store.Catalog].
func (c *Control) CountAnchors(ctx context.Context, filter store.AnchorFilter) (int64, error) {
	anchors, err := c.FindAnchors(ctx, filter, store.Page{Limit: math.MaxInt64})
	return int64(len(anchors)), err
}

// ListAnchorActivations implements [store.Catalog].
func (c *Control) ListAnchorActivations(ctx context.Context, anchor int64, page store.Page) ([]model.Activation, error) {
	return runQuery(ctx, &c.server, func() []model.Activation {
		activations := filterItems(c.activations, func(activation model.Activation) bool { return activation.AnchorID == anchor })
		slices.SortFunc(activations, func(a, b model.Activation) int { return cmp.Compare(a.Window, b.Window) })
		return applyPage(activations, page)
	})
}

// ListAnchorDevices implements [store.Catalog].
func (c *Control) ListAnchorDevices(ctx context.Context, anchor int64, page store.Page) ([]model.Device, error) {
	return runQuery(ctx, &c.server, func() []model.Device {
		devices := filterItems(slices.Collect(maps.Values(c.devices)), func(d model.Device) bool { return d.AnchorID == anchor })
		slices.SortFunc(devices, func(a, b model.Device) int { return cmp.Compare(a.CPEID, b.CPEID) })
		return applyPage(devices, page)
	})
}
