package model

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// BatchID identifies a batch by its pass id and its 1-based number in that pass.
type BatchID struct {
	Pass   int64
	Number uint32
}

// Batch is the rows of one insert.
type Batch struct {
	BatchID
	Columns
	Windows    []*Window // indexed by Columns.WindowIndexes
	Stats      BatchStats
	Backfilled bool
	Token      string    // ClickHouse stores at most one block with this token
	Deadline   time.Time // ClickHouse rejects the block after this second, by its own clock
}

// Window is an activation whose rows are being imported. The activation's ids are 0 until resolved.
type Window struct {
	Activation
	Campaign *Campaign
	// MaxIterations is the highest iteration of each series among the rows already in ClickHouse.
	MaxIterations map[Series]uint32
}

// Series is the key by which iterations are counted within a window.
type Series struct {
	Serial    string
	Direction Direction
}

// BatchStats counts a batch's rows and conversion failures.
type BatchStats struct {
	Rows, TierParseFailed, BytesOverflow int64
	End                                  Cursor // cursor of the last row
}

// Add counts row. Rows must be added in cursor order.
func (s *BatchStats) Add(row *Row, derived *DerivedFields) {
	s.Rows++
	s.End = row.Cursor()
	if derived.Tier.Unreadable {
		s.TierParseFailed++
	}
	if row.Bytes.Valid && !derived.TotalBytes.Valid {
		s.BytesOverflow++
	}
}

// PendingToken returns the pending batch's deduplication token. It hashes the cursor range, not the
// row ids, so a batch that is rebuilt (smaller, or from a changed source) deduplicates against the original.
// The hash input depends on the field order of BatchID and Cursor, and on LocalTime.String.
func (s *ImportState) PendingToken() string {
	hashInput := fmt.Sprint(s.Kind, s.NextBatchID(), s.StartedAt.UnixMilli(), s.Cursor, s.Pending.End)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(hashInput)))
}
