package oracle

import (
	"context"
	"database/sql"
	"slices"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/model"
)

// execWrite executes the named statement and discards its row count.
func (c *Control) execWrite(ctx context.Context, name string, params binds) error {
	_, err := c.execStatement(ctx, name, params)
	return err
}

// execBatch executes the named statement for recordCount records with array binds, fenced by holder's claim.
func (c *Control) execBatch(ctx context.Context, name string, holder model.Holder, recordCount int, columns binds) error {
	if recordCount == 0 {
		return nil
	}
	columns["kind"] = repeatValue(string(holder.Kind), recordCount)
	columns["claim"] = repeatValue(holder.Claim, recordCount)
	return c.execWrite(ctx, name, columns)
}

// repeatValue returns recordCount copies of value. If one parameter is an array, the driver requires all to be arrays.
func repeatValue[T string | int64](value T, recordCount int) []T {
	return slices.Repeat([]T{value}, recordCount)
}

func (c *Control) ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error) {
	return c.queryRows(ctx, "ListAnchors", binds{"kind": string(kind)}, anchorFields)
}

func anchorFields(a *model.Anchor) fields {
	windowTime := scanner[int64](func(seconds int64) { a.WindowTime = model.LocalTime(seconds) * model.Second })
	return fields{&a.ID, &a.Name, &a.DomainID, &a.GroupID, scanText(&a.Kind), windowTime, &a.DurationSeconds}
}

func (c *Control) InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error {
	return c.execBatch(ctx, "InsertAnchors", holder, len(anchors), binds{
		"group_id":         sqlstore.Map(anchors, func(a model.Anchor) int64 { return a.GroupID }),
		"domain_id":        sqlstore.Map(anchors, func(a model.Anchor) int64 { return a.DomainID }),
		"window_seconds":   sqlstore.Map(anchors, func(a model.Anchor) int64 { return int64(a.WindowTime / model.Second) }),
		"duration_seconds": sqlstore.Map(anchors, func(a model.Anchor) sql.NullInt64 { return a.DurationSeconds }),
		"group_name":       sqlstore.Map(anchors, func(a model.Anchor) string { return a.Name.String }),
	})
}

func (c *Control) ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error) {
	return c.queryRows(ctx, "ListActivationKeys", binds{
		"kind": string(kind), "from_window": formatLocalTime(max(from, model.MinLocalTime-model.Day)), "before_window": formatLocalTime(before),
	}, func(r *model.ActivationKey) fields { return fields{&r.ID, &r.AnchorID, scanLocalTime(&r.Window)} })
}

func (c *Control) ListActivations(ctx context.Context, kind model.Kind) ([]model.Activation, error) {
	return c.queryRows(ctx, "ListActivations", binds{"kind": string(kind)}, activationFields)
}

func activationFields(r *model.Activation) fields {
	return fields{
		&r.ID, &r.AnchorID, &r.DomainID, scanInt64(&r.DeviceCount),
		scanLocalTime(&r.Window), scanInstant(&r.WindowStartAt), scanInstant(&r.WindowEndAt), scanInstant(&r.StartedAt), scanInstant(&r.FinishedAt),
	}
}

func (c *Control) InsertActivations(ctx context.Context, holder model.Holder, activations []model.Activation) error {
	return c.execBatch(ctx, "InsertActivations", holder, len(activations), binds{
		"test_id":      sqlstore.Map(activations, func(r model.Activation) int64 { return r.AnchorID }),
		"domain_id":    sqlstore.Map(activations, func(r model.Activation) int64 { return r.DomainID }),
		"window_start": sqlstore.Map(activations, func(r model.Activation) string { return formatLocalTime(r.Window) }),
		"start_time":   sqlstore.Map(activations, func(r model.Activation) string { return formatUTCTime(r.WindowStartAt) }),
		"end_time":     sqlstore.Map(activations, func(r model.Activation) string { return formatUTCTime(r.WindowEndAt) }),
	})
}

func (c *Control) MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error {
	return c.execBatch(ctx, "MergeActivationSummaries", holder, len(summaries), binds{
		"run_id":       sqlstore.Map(summaries, func(e model.ActivationSummary) int64 { return e.ActivationID }),
		"device_count": sqlstore.Map(summaries, func(e model.ActivationSummary) int64 { return e.DeviceCount }),
		"start_time":   sqlstore.Map(summaries, func(e model.ActivationSummary) string { return formatUTCTime(e.StartedAt) }),
		"end_time":     sqlstore.Map(summaries, func(e model.ActivationSummary) string { return formatUTCTime(e.FinishedAt) }),
	})
}

func (c *Control) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	return c.queryRows(ctx, "ListFleetDevices", binds{"kind": string(kind)}, deviceFields)
}

func deviceFields(d *model.Device) fields {
	return fields{&d.AnchorID, &d.CPEID, &d.Serial, &d.Manufacturer, &d.Model}
}

func (c *Control) InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error {
	return c.execBatch(ctx, "InsertDevices", holder, len(devices), binds{
		"test_id":      sqlstore.Map(devices, func(d model.Device) int64 { return d.AnchorID }),
		"cpe_id":       sqlstore.Map(devices, func(d model.Device) int64 { return d.CPEID }),
		"serial":       sqlstore.Map(devices, func(d model.Device) string { return d.Serial }),
		"manufacturer": sqlstore.Map(devices, func(d model.Device) string { return d.Manufacturer.String }),
		"model_name":   sqlstore.Map(devices, func(d model.Device) string { return d.Model.String }),
	})
}
