package store

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// RetryingTarget is a [Target] that retries transient errors. It does not retry an insert or its quorum,
// whose outcome the insert stage must resolve, nor a stream, whose caller must discard the partial result.
type RetryingTarget struct {
	retrier
	target Target
}

// NewRetryingTarget decorates target with policy.
func NewRetryingTarget(target Target, policy *retry.Policy) Target {
	return RetryingTarget{retrier{policy}, target}
}

func (t RetryingTarget) CheckReady(ctx context.Context) error {
	return t.runCommand(ctx, "check ready", withTimeout, func(ctx context.Context) error { return t.target.CheckReady(ctx) })
}

func (t RetryingTarget) CheckTable(ctx context.Context, kind model.Kind) error {
	return t.runCommand(ctx, "check table", withTimeout, func(ctx context.Context) error { return t.target.CheckTable(ctx, kind) })
}

func (t RetryingTarget) GetServerTime(ctx context.Context) (time.Time, error) {
	return t.runQuery(ctx, "get server time", withTimeout, func(ctx context.Context) (time.Time, error) {
		return t.target.GetServerTime(ctx)
	})
}

func (t RetryingTarget) InsertBatch(ctx context.Context, batch *model.Batch) error {
	return t.target.InsertBatch(ctx, batch)
}

func (t RetryingTarget) GetBatchStats(ctx context.Context, kind model.Kind, batch model.BatchID) (model.BatchStats, error) {
	return t.runQuery(ctx, "get batch stats", withTimeout, func(ctx context.Context) (model.BatchStats, error) {
		return t.target.GetBatchStats(ctx, kind, batch)
	})
}

func (t RetryingTarget) ConfirmQuorum(ctx context.Context, kind model.Kind, batch model.BatchID) error {
	return t.target.ConfirmQuorum(ctx, kind, batch)
}

func (t RetryingTarget) ListBatchRowIDs(ctx context.Context, kind model.Kind, batch model.BatchID) ([]int64, error) {
	return t.runQuery(ctx, "list batch row ids", withoutTimeout, func(ctx context.Context) ([]int64, error) {
		return t.target.ListBatchRowIDs(ctx, kind, batch)
	})
}

func (t RetryingTarget) CountRowsByPass(ctx context.Context, kind model.Kind, passes idrange.Range, excludedBatch model.BatchID) (RowCounts, error) {
	return t.runQuery(ctx, "count rows by pass", withoutTimeout, func(ctx context.Context) (RowCounts, error) {
		return t.target.CountRowsByPass(ctx, kind, passes, excludedBatch)
	})
}

func (t RetryingTarget) ListStoredSpans(ctx context.Context, kind model.Kind, ids idrange.Range, step uint64) ([]idrange.Span, error) {
	return t.runQuery(ctx, "list stored spans", withoutTimeout, func(ctx context.Context) ([]idrange.Span, error) {
		return t.target.ListStoredSpans(ctx, kind, ids, step)
	})
}

func (t RetryingTarget) ListStoredRanges(ctx context.Context, kind model.Kind, ids idrange.Range) ([]idrange.Range, error) {
	return t.runQuery(ctx, "list stored ranges", withoutTimeout, func(ctx context.Context) ([]idrange.Range, error) {
		return t.target.ListStoredRanges(ctx, kind, ids)
	})
}

func (t RetryingTarget) SampleStoredIDs(ctx context.Context, kind model.Kind, ids idrange.Range, limit int64, highest bool) ([]int64, error) {
	return t.runQuery(ctx, "sample stored ids", withoutTimeout, func(ctx context.Context) ([]int64, error) {
		return t.target.SampleStoredIDs(ctx, kind, ids, limit, highest)
	})
}

func (t RetryingTarget) ListMaxIterations(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.MaxIteration, error) {
	return t.runQuery(ctx, "list max iterations", withoutTimeout, func(ctx context.Context) ([]model.MaxIteration, error) {
		return t.target.ListMaxIterations(ctx, kind, activationIDs)
	})
}

func (t RetryingTarget) ListActivationSummaries(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.ActivationSummary, error) {
	return t.runQuery(ctx, "list activation summaries", withoutTimeout, func(ctx context.Context) ([]model.ActivationSummary, error) {
		return t.target.ListActivationSummaries(ctx, kind, activationIDs)
	})
}

func (t RetryingTarget) ListPassActivationIDs(ctx context.Context, kind model.Kind, passID int64) ([]int64, error) {
	return t.runQuery(ctx, "list pass activation ids", withoutTimeout, func(ctx context.Context) ([]int64, error) {
		return t.target.ListPassActivationIDs(ctx, kind, passID)
	})
}

func (t RetryingTarget) ListPassSerials(ctx context.Context, kind model.Kind, passID int64) ([]model.CampaignSerial, error) {
	return t.runQuery(ctx, "list pass serials", withoutTimeout, func(ctx context.Context) ([]model.CampaignSerial, error) {
		return t.target.ListPassSerials(ctx, kind, passID)
	})
}

func (t RetryingTarget) ListLiveKeys(ctx context.Context, kind model.Kind, anchorIDs []int64) ([]SortKey, error) {
	return t.runQuery(ctx, "list live rows", withoutTimeout, func(ctx context.Context) ([]SortKey, error) {
		return t.target.ListLiveKeys(ctx, kind, anchorIDs)
	})
}

func (t RetryingTarget) ListEarlierSerials(ctx context.Context, kind model.Kind, passID int64, anchorIDs []int64) ([]model.CampaignSerial, error) {
	return t.runQuery(ctx, "list earlier serials", withoutTimeout, func(ctx context.Context) ([]model.CampaignSerial, error) {
		return t.target.ListEarlierSerials(ctx, kind, passID, anchorIDs)
	})
}
