package bulk

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

// Extent selects the source rows that a comparison reads.
type Extent uint8

const (
	// StoredIDs reads the ids of the index only, so that nothing is OnlyInSource.
	StoredIDs Extent = iota
	// AllIDs reads the whole source table. A row that the index lacks is OnlyInSource.
	AllIDs
)

// Compare reads the source and reports each id to a sink. It calls newSink for each goroutine, possibly
// concurrently. It consumes the index, so it can be called once.
func (x *Index) Compare(ctx context.Context, extent Extent, newSink func() Sink) error {
	var bounds []idrange.Range
	workerCount := 2
	if reader := x.config.Reader; reader != nil {
		var err error
		bounds, err = reader.GetIDBounds(ctx)
		if err != nil {
			return fmt.Errorf("get id bounds of %s: %w", x.config.Kind.SourceTable(), err)
		}
		// Each bucket is read by several readers concurrently.
		workerCount = max(workerCount, reader.Limiter.Readers/2)
	}
	return runInParallel(ctx, workerCount, len(x.hashes.startIDs), func() func(context.Context, int) error {
		stored := new(bucket)
		return func(ctx context.Context, index int) (err error) {
			stored.records, err = x.hashes.drainBucket(index, stored.records[:0])
			if err != nil {
				return err
			}
			stored.buildIndex()
			ranges := idrange.Clip(bounds, x.hashes.getIDRange(index))
			if extent == StoredIDs {
				ranges = idrange.Intersect(stored.buildIDRanges(), ranges)
			}
			return x.compareBucket(ctx, stored, ranges, extent, newSink)
		}
	})
}

// CompareUnstored reports the source rows of chunks that filter selects as OnlyInSource. The caller knows that
// ClickHouse lacks their ids.
func (x *Index) CompareUnstored(ctx context.Context, chunks read.Chunks, filter model.Filter, newSink func() Sink) error {
	return x.config.Reader.Read(ctx, chunks, filter, func() read.Sink { return x.newMatcher(new(bucket), AllIDs, newSink()) })
}

func (x *Index) compareBucket(ctx context.Context, stored *bucket, ranges []idrange.Range, extent Extent, newSink func() Sink) error {
	if reader := x.config.Reader; len(ranges) > 0 {
		err := reader.Read(ctx, reader.SplitRanges(ranges), model.UnorderedFilter, func() read.Sink { return x.newMatcher(stored, extent, newSink()) })
		if err != nil {
			return fmt.Errorf("read %s: %w", x.config.Kind.SourceTable(), err)
		}
	}
	remainder := x.newMatcher(stored, extent, newSink())
	remainder.Begin()
	for index := range stored.records {
		if stored.matchStates[index] == notInSource {
			remainder.rowCount++
			remainder.reportMismatch(stored.records[index].id, nil)
		}
	}
	return remainder.End(ctx, read.Chunk{})
}

// matcher compares one reader's source rows with a bucket. Matchers share the bucket, but read disjoint ids.
type matcher struct {
	index    *Index
	stored   *bucket
	extent   Extent
	sink     Sink
	comparer compare.Comparer
	mismatch Mismatch // reused

	// State of the current chunk.
	rowCount       int64
	matchedIndexes []int32 // record indexes in the bucket
	unmatchedRows  []model.Row
	unmatchedBytes int
}

var _ read.BufferingSink = (*matcher)(nil)

func (x *Index) newMatcher(stored *bucket, extent Extent, sink Sink) *matcher {
	return &matcher{index: x, stored: stored, extent: extent, sink: sink, comparer: x.config.NewComparer()}
}

func (m *matcher) Begin() {
	for _, index := range m.matchedIndexes {
		m.stored.matchStates[index] = notInSource
	}
	m.rowCount = 0
	m.matchedIndexes = m.matchedIndexes[:0]
	clear(m.unmatchedRows) // Releases their text.
	m.unmatchedRows = m.unmatchedRows[:0]
	m.unmatchedBytes = 0
	m.sink.Begin()
}

func (m *matcher) GetBufferedBytes() int { return m.unmatchedBytes }

func (m *matcher) Add(row *model.Row) {
	index := m.stored.findIndex(row.ID)
	switch {
	case index < 0 && m.extent == StoredIDs:
		return
	case index >= 0 && m.stored.matchStates[index] == notInSource && m.stored.extraCopies[row.ID] == nil && m.isEqual(row, index):
		m.stored.matchStates[index] = matched
		m.matchedIndexes = append(m.matchedIndexes, index)
		m.sink.AddMatch(row, m.getGroup(index))
	default:
		m.unmatchedRows = append(m.unmatchedRows, *row)
		m.unmatchedBytes += len(row.Serial) + len(row.Target.String) + len(row.StatusText.String) + len(row.SpeedTier.String) + len(row.Fraction)
	}
	m.rowCount++
}

func (m *matcher) getGroup(index int32) *Group {
	return m.index.groups[m.stored.records[index].groupIndex]
}

func (m *matcher) isEqual(row *model.Row, index int32) bool {
	return m.comparer.HasHash(row, m.stored.records[index].hash, m.getGroup(index).Campaign)
}

func (m *matcher) End(ctx context.Context, _ read.Chunk) error {
	slices.SortStableFunc(m.unmatchedRows, func(a, b model.Row) int { return cmp.Compare(a.ID, b.ID) })
	for rows := m.unmatchedRows; len(rows) > 0; {
		rowCount := 1
		for rowCount < len(rows) && rows[rowCount].ID == rows[0].ID {
			rowCount++
		}
		m.reportMismatch(rows[0].ID, rows[:rowCount])
		rows = rows[rowCount:]
	}
	m.matchedIndexes = m.matchedIndexes[:0]
	m.index.addProgress(0, m.rowCount)
	return m.sink.End(ctx)
}

// reportMismatch passes the stored copies of id and its unmatched source rows to the sink.
func (m *matcher) reportMismatch(id int64, rows []model.Row) {
	m.mismatch = Mismatch{ID: id, Stored: m.mismatch.Stored[:0], Unmatched: rows}
	if first := m.stored.findIndex(id); first >= 0 {
		if extraCopies := m.stored.extraCopies[id]; extraCopies == nil {
			m.mismatch.Stored = append(m.mismatch.Stored, Copy{m.getGroup(first), m.stored.matchStates[first] == matched})
		} else {
			m.matchCopies(append([]int32{first}, extraCopies...), rows)
		}
		m.stored.matchStates[first] = reported
	}
	m.sink.AddMismatch(&m.mismatch)
}

// matchCopies compares each copy of a duplicated id with rows.
func (m *matcher) matchCopies(indexes []int32, rows []model.Row) {
	for _, index := range indexes {
		rowIndex := slices.IndexFunc(rows, func(row model.Row) bool { return m.isEqual(&row, index) })
		m.mismatch.Stored = append(m.mismatch.Stored, Copy{m.getGroup(index), rowIndex >= 0})
		if rowIndex >= 0 && m.mismatch.Match == nil {
			m.mismatch.Match = &rows[rowIndex]
			m.mismatch.Unmatched = slices.Concat(rows[:rowIndex], rows[rowIndex+1:])
		}
	}
}
