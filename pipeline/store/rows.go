package store

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// StoredRowReader reads whole stored rows.
type StoredRowReader interface {
	// ListActivationSizes returns, in key order, each activation that has a row in scope, or all if
	// scope is nil. It samples about one id in sampleInterval.
	ListActivationSizes(ctx context.Context, kind model.Kind, scope *StoredRowScope, sampleInterval int64) ([]ActivationSize, error)
	// ScanStoredRows streams a partition's rows in any order. visit must not retain the row, but may retain its strings.
	ScanStoredRows(ctx context.Context, kind model.Kind, partition Partition, visit func(*model.StoredRow)) error
}

// StoredRowScope selects stored rows.
type StoredRowScope struct {
	Anchors      idrange.Range
	Passes       []int64 // ascending; empty selects all passes
	From, Before model.LocalTime
}

// NewPassScope returns the scope of all rows of passIDs, or of every pass if there are none.
func NewPassScope(passIDs ...int64) *StoredRowScope {
	return &StoredRowScope{Anchors: idrange.All, Passes: slices.Sorted(slices.Values(passIDs)), Before: model.MaxLocalTime}
}

// Contains reports whether s selects row. A nil scope selects every row.
func (s *StoredRowScope) Contains(row *model.StoredRow) bool {
	if s == nil {
		return true
	}
	start := row.LocalStart()
	_, isListed := slices.BinarySearch(s.Passes, row.PassID)
	return (isListed || len(s.Passes) == 0) && s.Anchors.Contains(row.AnchorID) && s.From <= start && start < s.Before
}

// SortKey is the sort key of the ClickHouse tables.
type SortKey struct{ AnchorID, ActivationID int64 }

// ActivationSize is the number of rows stored under an SortKey.
type ActivationSize struct {
	SortKey
	Rows      int64
	SampleIDs []int64 // sampled row ids
}

// Partition selects the rows with keys from First to Last.
type Partition struct {
	First, Last     SortKey
	ActivationRange idrange.Range // covers all its activation ids, so that ClickHouse can skip more data
	// ActivationIDs and IDs are filters, ignored if empty. Each has at most MaxRecords elements.
	ActivationIDs, IDs []int64
	// If ShardCount > 1, devices are split into that many shards, and the zero-based ShardIndex selects one.
	ShardIndex, ShardCount int64
}
