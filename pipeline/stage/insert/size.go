package insert

import (
	"sync/atomic"
	"time"
)

const (
	initialBatchRows = 100_000
	// Below minAdaptiveBatchRows, insert latency no longer depends on the batch size.
	minAdaptiveBatchRows = 1000
	// The target duration of an insert is sendWindow/sendWindowDivisor.
	sendWindowDivisor = 5
	maxGrowthFactor   = 10
	// A pass has at least minBatchCount batches, unless they would be smaller than initialBatchRows.
	minBatchCount = 10
)

// Sizer adapts the batch size to the throughput, since fewer, larger parts mean fewer ClickHouse merges.
type Sizer struct {
	maxRows    int
	sendWindow time.Duration
	rowLimit   atomic.Int64
}

func newSizer(maxRows int, sendWindow time.Duration) *Sizer {
	s := &Sizer{maxRows: maxRows, sendWindow: sendWindow}
	s.setRowLimit(initialBatchRows)
	return s
}

// RowLimit returns the maximum row count of the next batch.
func (s *Sizer) RowLimit() int { return int(s.rowLimit.Load()) }

func (s *Sizer) setRowLimit(rowCount int) { s.rowLimit.Store(int64(min(max(rowCount, 1), s.maxRows))) }

// SetExpectedRows caps the batch size of a small pass, so that filling and inserting mostly overlap.
func (s *Sizer) SetExpectedRows(rowCount int) {
	s.maxRows = min(s.maxRows, max(rowCount/minBatchCount, initialBatchRows))
}

// recordSuccess adjusts the row limit after rowCount rows were inserted in elapsed.
func (s *Sizer) recordSuccess(rowCount int, elapsed time.Duration) {
	factor := min(float64(s.sendWindow/sendWindowDivisor)/float64(max(elapsed, 1)), maxGrowthFactor)
	// A small batch that was fast must not lower the limit.
	if next := int(float64(rowCount) * factor); factor < 1 || next > s.RowLimit() {
		s.setRowLimit(max(next, minAdaptiveBatchRows))
	}
}

// recordFailure records that a batch of rowCount rows was not stored, and reports whether the limit is now
// lower. Whatever the error, a batch above initialBatchRows may have hit a memory or request size limit.
func (s *Sizer) recordFailure(rowCount int, timedOut bool) bool {
	if rowCount > initialBatchRows {
		s.maxRows = initialBatchRows
	}
	if timedOut {
		s.setRowLimit(rowCount / maxGrowthFactor)
	} else {
		s.setRowLimit(s.RowLimit())
	}
	return s.RowLimit() < rowCount
}
