package store

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Target is ClickHouse. Every read sees all inserts that were acknowledged before it, and
// only rows that the import wrote, except for ListLiveKeys.
type Target interface {
	// CheckReady returns an error if the database is unreachable or not migrated.
	CheckReady(ctx context.Context) error
	// CheckTable returns an error if the table could store a batch partially, twice or after its deadline.
	CheckTable(ctx context.Context, kind model.Kind) error
	BatchStore
	RowCounter
	StoredIDReader
	StoredRowReader
	SummaryReader
}

// BatchStore inserts batches and queries their outcome.
type BatchStore interface {
	// GetServerTime returns the server time that Deadline is compared with, in whole seconds.
	GetServerTime(ctx context.Context) (time.Time, error)
	// InsertBatch stores the batch atomically. It succeeds without storing anything if the token was
	// used before, and returns a transient error once the server time is past Deadline. After an
	// error the batch may still be stored, and the slices in its columns may still be read.
	InsertBatch(ctx context.Context, batch *model.Batch) error
	// GetBatchStats returns the statistics of the stored rows of batch.
	GetBatchStats(ctx context.Context, kind model.Kind, batch model.BatchID) (model.BatchStats, error)
	// ConfirmQuorum returns a transient error until a stored batch is on as many replicas
	// as an acknowledged insert would be.
	ConfirmQuorum(ctx context.Context, kind model.Kind, batch model.BatchID) error
	// ListBatchRowIDs returns the ids of a batch's stored rows, in any order.
	ListBatchRowIDs(ctx context.Context, kind model.Kind, batch model.BatchID) ([]int64, error)
}

// RowCounter counts the stored rows.
type RowCounter interface {
	// CountRowsByPass counts the rows of passes, outside excludedBatch, which may be the zero BatchID.
	CountRowsByPass(ctx context.Context, kind model.Kind, passes idrange.Range, excludedBatch model.BatchID) (RowCounts, error)
}

// PassCount holds the row count and distinct id count of one pass in ClickHouse.
type PassCount struct{ Rows, DistinctIDs int64 }

// RowCounts has the counts of several passes together, and of each that has rows.
type RowCounts struct {
	PassCount
	ByPass map[int64]PassCount
}

// StoredIDReader queries which ids are stored.
type StoredIDReader interface {
	// ListStoredSpans splits ids into at most 65,536 buckets of step ids, and returns the span of each non-empty bucket in ascending order.
	ListStoredSpans(ctx context.Context, kind model.Kind, ids idrange.Range, step uint64) ([]idrange.Span, error)
	// ListStoredRanges returns the ranges of consecutive stored ids within ids, in ascending order.
	ListStoredRanges(ctx context.Context, kind model.Kind, ids idrange.Range) ([]idrange.Range, error)
	// SampleStoredIDs returns, in any order, the limit lowest stored ids within ids, or the highest if highest is set.
	SampleStoredIDs(ctx context.Context, kind model.Kind, ids idrange.Range, limit int64, highest bool) ([]int64, error)
}

// SummaryReader aggregates the stored rows of activations and passes. A slice argument has at most [MaxRecords] items.
type SummaryReader interface {
	ListMaxIterations(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.MaxIteration, error)
	// ListActivationSummaries omits activations that have no rows.
	ListActivationSummaries(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.ActivationSummary, error)
	// ListPassActivationIDs returns the ids of the activations to which a pass added rows.
	ListPassActivationIDs(ctx context.Context, kind model.Kind, passID int64) ([]int64, error)
	// ListPassSerials returns the distinct campaigns and serials of a pass's rows.
	ListPassSerials(ctx context.Context, kind model.Kind, passID int64) ([]model.CampaignSerial, error)
	// ListEarlierSerials is like ListPassSerials for all passes before passID, restricted to anchorIDs.
	ListEarlierSerials(ctx context.Context, kind model.Kind, passID int64, anchorIDs []int64) ([]model.CampaignSerial, error)
	// ListLiveKeys returns the distinct keys of the rows in either table that the import did not write, restricted
	// to anchorIDs, which has at most [MaxRecords] items.
	ListLiveKeys(ctx context.Context, kind model.Kind, anchorIDs []int64) ([]SortKey, error)
}
