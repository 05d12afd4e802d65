package mysql

import (
	"context"
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (c *Control) ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error) {
	rows, err := c.queries.ListAnchors(ctx, toNullString(kind))
	return sqlstore.Map(rows, toAnchor), c.wrapError(err)
}

func toAnchor(row controldb.ListAnchorsRow) model.Anchor {
	return model.Anchor{
		ID: row.ID, Kind: model.Kind(row.LegacyResultKind.String), GroupID: row.LegacyUgID.Int64, Name: row.Name,
		DomainID: row.DomainID, DurationSeconds: row.DurationSeconds,
		WindowTime: model.LocalTime(row.LegacyWindowSeconds.Int64) * model.Second,
	}
}

func (c *Control) InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error {
	return c.execBatches(anchors, textRecordBatchSize, func(batch recordBatch[model.Anchor]) error {
		return c.queries.InsertAnchors(ctx, controldb.InsertAnchorsParams{
			Kind: string(holder.Kind), Claim: toNullString(holder.Claim), RecordCount: batch.countRecords(),

			GroupIds:      batch.listIntegers(func(a model.Anchor) int64 { return a.GroupID }),
			DomainIds:     batch.listIntegers(func(a model.Anchor) int64 { return a.DomainID }),
			WindowSeconds: batch.listIntegers(func(a model.Anchor) int64 { return int64(a.WindowTime / model.Second) }),
			Durations:     batch.listNullableIntegers(func(a model.Anchor) sql.NullInt64 { return a.DurationSeconds }),
			Names:         batch.listNullableTexts(func(a model.Anchor) sql.NullString { return a.Name }),
		})
	})
}

func (c *Control) ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error) {
	rows, err := c.queries.ListActivationKeys(ctx, controldb.ListActivationKeysParams{
		Kind: toNullString(kind), FromWindow: toNullLocalTime(max(from, model.MinLocalTime-model.Day)), BeforeWindow: toNullLocalTime(before),
	})
	return sqlstore.Map(rows, func(row controldb.ListActivationKeysRow) model.ActivationKey {
		return model.ActivationKey{ID: row.ID, AnchorID: row.TestID, Window: toLocalTime(row.LegacyWindowStart)}
	}), c.wrapError(err)
}

func (c *Control) ListActivations(ctx context.Context, kind model.Kind) ([]model.Activation, error) {
	rows, err := c.queries.ListActivations(ctx, toNullString(kind))
	return sqlstore.Map(rows, toActivation), c.wrapError(err)
}

func toActivation(row controldb.ListActivationsRow) model.Activation {
	return model.Activation{
		ID: row.ID, AnchorID: row.TestID, DomainID: row.DomainID, Window: toLocalTime(row.LegacyWindowStart),
		WindowStartAt: row.WindowStartAt.Time, WindowEndAt: row.WindowEndAt.Time,
		StartedAt: row.StartedAt.Time, FinishedAt: row.FinishedAt.Time, DeviceCount: row.DeviceCount.Int64,
	}
}

func (c *Control) InsertActivations(ctx context.Context, holder model.Holder, activations []model.Activation) error {
	return c.execBatches(activations, recordBatchSize, func(batch recordBatch[model.Activation]) error {
		return c.queries.InsertActivations(ctx, controldb.InsertActivationsParams{
			Kind: string(holder.Kind), Claim: toNullString(holder.Claim), RecordCount: batch.countRecords(),

			AnchorIds:    batch.listIntegers(func(a model.Activation) int64 { return a.AnchorID }),
			DomainIds:    batch.listIntegers(func(a model.Activation) int64 { return a.DomainID }),
			WindowStarts: batch.listTimes(func(a model.Activation) time.Time { return a.Window.Time() }),
			StartTimes:   batch.listTimes(func(a model.Activation) time.Time { return a.WindowStartAt }),
			EndTimes:     batch.listTimes(func(a model.Activation) time.Time { return a.WindowEndAt }),
		})
	})
}

func (c *Control) MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error {
	return c.execBatches(summaries, recordBatchSize, func(batch recordBatch[model.ActivationSummary]) error {
		return c.queries.MergeActivationSummaries(ctx, controldb.MergeActivationSummariesParams{
			Kind: string(holder.Kind), Claim: toNullString(holder.Claim), RecordCount: batch.countRecords(),

			ActivationIds: batch.listIntegers(func(s model.ActivationSummary) int64 { return s.ActivationID }),
			StartTimes:    batch.listTimes(func(s model.ActivationSummary) time.Time { return s.StartedAt }),
			EndTimes:      batch.listTimes(func(s model.ActivationSummary) time.Time { return s.FinishedAt }),
			DeviceCounts:  batch.listIntegers(func(s model.ActivationSummary) int64 { return s.DeviceCount }),
		})
	})
}

func (c *Control) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	rows, err := c.queries.ListFleetDevices(ctx, toNullString(kind))
	return sqlstore.Map(rows, toDevice), c.wrapError(err)
}

func toDevice(row controldb.FccTestDevice) model.Device {
	return model.Device{
		AnchorID: row.TestID, Serial: row.Serial, CPEID: row.CpeID, Manufacturer: row.Manufacturer, Model: row.Model,
	}
}

func (c *Control) InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error {
	return c.execBatches(devices, textRecordBatchSize, func(batch recordBatch[model.Device]) error {
		return c.queries.InsertDevices(ctx, controldb.InsertDevicesParams{
			Kind: string(holder.Kind), Claim: toNullString(holder.Claim), RecordCount: batch.countRecords(),

			AnchorIds:     batch.listIntegers(func(d model.Device) int64 { return d.AnchorID }),
			CpeIds:        batch.listIntegers(func(d model.Device) int64 { return d.CPEID }),
			Serials:       batch.listTexts(func(d model.Device) string { return d.Serial }),
			Manufacturers: batch.listNullableTexts(func(d model.Device) sql.NullString { return d.Manufacturer }),
			Models:        batch.listNullableTexts(func(d model.Device) sql.NullString { return d.Model }),
		})
	})
}
