package model

import "database/sql"

// Scope selects which of the rows missing from ClickHouse an attempt imports. The others are backlog.
type Scope struct {
	Backfill     bool
	From, Cutoff LocalTime
	MaxID        sql.NullInt64
	After        Cursor
	// Watermark and WatermarkID are those set by earlier passes.
	Watermark   LocalTime
	WatermarkID sql.NullInt64
}

// Scope returns the scope of the remainder of the current pass.
func (s *ImportState) Scope() Scope {
	return Scope{s.Backfill, s.From, s.Cutoff, s.MaxID, s.Cursor, s.Watermark, s.WatermarkID}
}

// Covers reports whether row starts in [From, Cutoff) and its id is at most MaxID.
func (s *Scope) Covers(row *Row) bool {
	return s.From <= row.Start && row.Start < s.Cutoff && s.isWithinMaxID(row.ID)
}

func (s *Scope) isWithinMaxID(id int64) bool { return !s.MaxID.Valid || id <= s.MaxID.Int64 }

// ShouldImport reports whether this pass has yet to store row. A backfill assigns iterations after all
// stored rows of the activation, so it skips a window to which later passes will add rows.
func (s *Scope) ShouldImport(row *Row, windowEnd LocalTime) bool {
	return s.Covers(row) && row.Cursor().After(s.After) && (!s.Backfill || windowEnd <= s.Cutoff)
}

// IsLate reports whether a missing row was added to the source after its day was imported.
func (s *Scope) IsLate(row *Row) bool {
	return row.Start < s.From && s.isWithinMaxID(row.ID) && (!s.WatermarkID.Valid || row.ID > s.WatermarkID.Int64)
}

// Add counts one backlog row.
func (b *Backlog) Add(waiting bool) {
	b.Rows++
	if waiting {
		b.Waiting++
	}
}

// MaxNullInt64 returns the greater of a and b. Null is less than every value.
func MaxNullInt64(a, b sql.NullInt64) sql.NullInt64 {
	if !a.Valid || b.Valid && b.Int64 > a.Int64 {
		return b
	}
	return a
}
