package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// RetryingControl is a [Control] that retries transient errors. RecordHeartbeat and GetThrottle are
// not retried, because their callers poll.
type RetryingControl struct {
	retrier
	control Control
}

// NewRetryingControl decorates control with policy.
func NewRetryingControl(control Control, policy *retry.Policy) Control {
	return RetryingControl{retrier{policy}, control}
}

func (c RetryingControl) CheckReady(ctx context.Context) error {
	return c.runCommand(ctx, "check ready", withTimeout, func(ctx context.Context) error { return c.control.CheckReady(ctx) })
}

func (c RetryingControl) CheckTables(ctx context.Context) error {
	return c.runCommand(ctx, "check tables", withTimeout, func(ctx context.Context) error { return c.control.CheckTables(ctx) })
}

func (c RetryingControl) ListImportStates(ctx context.Context) ([]model.ImportState, error) {
	return c.runQuery(ctx, "list import states", withTimeout, func(ctx context.Context) ([]model.ImportState, error) {
		return c.control.ListImportStates(ctx)
	})
}

func (c RetryingControl) CompareAndSwapState(ctx context.Context, next model.ImportState, baseRevision int64, staleAfter time.Duration) (written bool, err error) {
	return c.runQuery(ctx, "compare and swap state", withTimeout, func(ctx context.Context) (bool, error) {
		return c.control.CompareAndSwapState(ctx, next, baseRevision, staleAfter)
	})
}

func (c RetryingControl) RecordHeartbeat(ctx context.Context, holder model.Holder, progress model.Progress) (stop bool, err error) {
	return c.control.RecordHeartbeat(ctx, holder, progress)
}

func (c RetryingControl) RequestStop(ctx context.Context, kind model.Kind, staleAfter time.Duration) error {
	return c.runCommand(ctx, "request stop", withTimeout, func(ctx context.Context) error { return c.control.RequestStop(ctx, kind, staleAfter) })
}

func (c RetryingControl) ArchivePass(ctx context.Context, kind model.Kind) error {
	return c.runCommand(ctx, "archive pass", withTimeout, func(ctx context.Context) error { return c.control.ArchivePass(ctx, kind) })
}

func (c RetryingControl) GetTotals(ctx context.Context, kind model.Kind, belowPass int64) (model.Totals, error) {
	return c.runQuery(ctx, "get totals", withTimeout, func(ctx context.Context) (model.Totals, error) {
		return c.control.GetTotals(ctx, kind, belowPass)
	})
}

func (c RetryingControl) ListPasses(ctx context.Context, kind model.Kind, page Page) ([]model.Pass, error) {
	return c.runQuery(ctx, "list passes", withoutTimeout, func(ctx context.Context) ([]model.Pass, error) {
		return c.control.ListPasses(ctx, kind, page)
	})
}

func (c RetryingControl) ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error) {
	return c.runQuery(ctx, "list anchors", withoutTimeout, func(ctx context.Context) ([]model.Anchor, error) {
		return c.control.ListAnchors(ctx, kind)
	})
}

func (c RetryingControl) InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error {
	return c.runCommand(ctx, "insert anchors", withTimeout, func(ctx context.Context) error { return c.control.InsertAnchors(ctx, holder, anchors) })
}

func (c RetryingControl) ListActivations(ctx context.Context, kind model.Kind) ([]model.Activation, error) {
	return c.runQuery(ctx, "list activations", withoutTimeout, func(ctx context.Context) ([]model.Activation, error) {
		return c.control.ListActivations(ctx, kind)
	})
}

func (c RetryingControl) ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error) {
	return c.runQuery(ctx, "list activation keys", withoutTimeout, func(ctx context.Context) ([]model.ActivationKey, error) {
		return c.control.ListActivationKeys(ctx, kind, from, before)
	})
}

func (c RetryingControl) InsertActivations(ctx context.Context, holder model.Holder, activations []model.Activation) error {
	return c.runCommand(ctx, "insert activations", withTimeout, func(ctx context.Context) error { return c.control.InsertActivations(ctx, holder, activations) })
}

func (c RetryingControl) MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error {
	return c.runCommand(ctx, "merge activation summaries", withTimeout, func(ctx context.Context) error { return c.control.MergeActivationSummaries(ctx, holder, summaries) })
}

func (c RetryingControl) ListLiveAnchorIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return c.runQuery(ctx, "list anchors with live activations", withoutTimeout, func(ctx context.Context) ([]int64, error) {
		return c.control.ListLiveAnchorIDs(ctx, kind)
	})
}

func (c RetryingControl) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	return c.runQuery(ctx, "list fleet devices", withoutTimeout, func(ctx context.Context) ([]model.Device, error) {
		return c.control.ListFleetDevices(ctx, kind)
	})
}

func (c RetryingControl) InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error {
	return c.runCommand(ctx, "insert devices", withTimeout, func(ctx context.Context) error { return c.control.InsertDevices(ctx, holder, devices) })
}

func (c RetryingControl) GetThrottle(ctx context.Context) (model.Throttle, error) {
	return c.control.GetThrottle(ctx)
}

func (c RetryingControl) SetPaused(ctx context.Context, paused bool) error {
	return c.runCommand(ctx, "set paused", withTimeout, func(ctx context.Context) error { return c.control.SetPaused(ctx, paused) })
}

func (c RetryingControl) SetRate(ctx context.Context, maxRowsPerSecond sql.NullInt64) error {
	return c.runCommand(ctx, "set rate", withTimeout, func(ctx context.Context) error { return c.control.SetRate(ctx, maxRowsPerSecond) })
}

func (c RetryingControl) RecordViews(ctx context.Context, views model.Views) error {
	return c.runCommand(ctx, "record views", withTimeout, func(ctx context.Context) error { return c.control.RecordViews(ctx, views) })
}

func (c RetryingControl) GetViewsText(ctx context.Context, hash string) (string, error) {
	return c.runQuery(ctx, "get views text", withTimeout, func(ctx context.Context) (string, error) {
		return c.control.GetViewsText(ctx, hash)
	})
}

func (c RetryingControl) ListExceptions(ctx context.Context, kind model.Kind, page Page) ([]model.Exception, error) {
	return c.runQuery(ctx, "list exceptions", withoutTimeout, func(ctx context.Context) ([]model.Exception, error) {
		return c.control.ListExceptions(ctx, kind, page)
	})
}

func (c RetryingControl) ListExcludedIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return c.runQuery(ctx, "list excluded ids", withoutTimeout, func(ctx context.Context) ([]int64, error) {
		return c.control.ListExcludedIDs(ctx, kind)
	})
}

func (c RetryingControl) CountExcluded(ctx context.Context, kind model.Kind) (int64, error) {
	return c.runQuery(ctx, "count excluded", withTimeout, func(ctx context.Context) (int64, error) {
		return c.control.CountExcluded(ctx, kind)
	})
}

func (c RetryingControl) RequireVerification(ctx context.Context, kind model.Kind, fromPass int64) error {
	return c.runCommand(ctx, "require verification", withTimeout, func(ctx context.Context) error { return c.control.RequireVerification(ctx, kind, fromPass) })
}

func (c RetryingControl) ClearVerification(ctx context.Context, kind model.Kind, lastPass int64) error {
	return c.runCommand(ctx, "clear verification", withTimeout, func(ctx context.Context) error { return c.control.ClearVerification(ctx, kind, lastPass) })
}
