// Package bulk compares a selection of ClickHouse with the source, in flat memory.
//
// It reads each database once, in that database's key order. [Config.BuildIndex] scans ClickHouse by activation
// and keeps each row's hash by id. [Index.Compare] then reads the source by id, and compares the hashes.
package bulk

import (
	"cmp"
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	defaultPartitionRows = 200_000
	defaultRowsInMemory  = 2_000_000
)

// Config has the dependencies and limits of a comparison.
type Config struct {
	Kind   model.Kind
	Target store.StoredRowReader
	// Reader is nil if there is no source, which makes every row OnlyStored.
	Reader    *read.Reader
	Zone      *time.Location
	Campaigns compare.Campaigns
	Retry     *retry.Policy

	// Hashes spill to a file in SpoolDir if there are more than RowsInMemory rows. PartitionRows is the
	// approximate row count of one ClickHouse query. Zero selects the default.
	SpoolDir                    string
	RowsInMemory, PartitionRows int64
	// Progress, if set, receives the completed work and the estimated total, in rows. Calls do not overlap.
	Progress func(doneRows, totalRows int64)
}

func (c Config) withDefaults() Config {
	c.PartitionRows = cmp.Or(c.PartitionRows, defaultPartitionRows)
	c.RowsInMemory = cmp.Or(c.RowsInMemory, defaultRowsInMemory)
	return c
}

// NewComparer returns a comparer for one goroutine.
func (c Config) NewComparer() compare.Comparer {
	return compare.Comparer{Kind: c.Kind, Mapper: convert.NewMapper(c.Kind, c.Zone)}
}

// Group is what the index keeps of a stored row beside its id and hash.
type Group struct {
	Campaign sql.NullInt64 // null if the control database lacks the row's anchor
	PassID   int64
	Tag      uint32 // chosen by the [Tagger]
}

// Status classifies an id that is not simply stored once and equal to its one source row.
type Status uint8

const (
	Different Status = iota
	OnlyStored
	OnlyInSource
	// Duplicated means that ClickHouse has the id more than once.
	Duplicated
	// RepeatedInSource means that one source row equals the stored row, and others have the same id.
	RepeatedInSource
)

// Mismatch has the rows of both sides that share such an id.
type Mismatch struct {
	ID     int64
	Stored []Copy
	// Match is the source row that equals a copy, for a duplicated id only.
	Match *model.Row
	// Unmatched are the source rows that equal no copy.
	Unmatched []model.Row
}

// Copy is a stored row.
type Copy struct {
	*Group
	IsMatched bool // a source row equals it
}

// Status classifies m.
func (m *Mismatch) Status() Status {
	switch {
	case len(m.Stored) == 0:
		return OnlyInSource
	case len(m.Stored) > 1:
		return Duplicated
	case m.Stored[0].IsMatched:
		return RepeatedInSource
	case len(m.Unmatched) == 0:
		return OnlyStored
	}
	return Different
}

// Sink receives the results of one goroutine. It must not retain its arguments, except a Group.
type Sink interface {
	// Begin discards what was added since the last End, because a failed query is retried.
	Begin()
	// AddMatch receives a source row that equals the only stored row with its id.
	AddMatch(row *model.Row, group *Group)
	// AddMismatch receives every other id once. It also follows AddMatch for an id that is RepeatedInSource.
	AddMismatch(mismatch *Mismatch)
	// End makes the additions final.
	End(ctx context.Context) error
}

// FindMismatches compares the stored rows in scope, or all if it is nil, with their source rows, and returns
// their count. It calls visit for each mismatch that has a stored row, in any order. Calls do not overlap.
func (c Config) FindMismatches(ctx context.Context, scope *store.StoredRowScope, visit func(*Mismatch)) (storedRows int64, err error) {
	index, err := c.BuildIndex(ctx, scope, nil)
	if err != nil {
		return 0, err
	}
	defer index.Close()
	sink := &mismatchSink{visit: visit}
	return index.RowCount(), index.Compare(ctx, StoredIDs, func() Sink { return sink })
}

// mismatchSink has nothing to discard, because mismatches are added only after a query has succeeded.
type mismatchSink struct {
	mutex sync.Mutex
	visit func(*Mismatch)
}

func (*mismatchSink) Begin()                      {}
func (*mismatchSink) AddMatch(*model.Row, *Group) {}
func (*mismatchSink) End(context.Context) error   { return nil }

func (s *mismatchSink) AddMismatch(mismatch *Mismatch) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.visit(mismatch)
}
