package model

import (
	"cmp"
	"database/sql"
	"math"
)

// Row is a result row of the source. Fields of the other kind are zero.
type Row struct {
	ID       int64
	Campaign sql.NullInt64
	Serial   string    // empty for null
	Start    LocalTime // zero for a null or invalid date
	Target   sql.NullString
	Status   sql.NullInt64

	StatusText sql.NullString // replaces Status if the source column has a text type
	// Fraction is a latency or speed that is not a whole number, as plain decimal text without
	// trailing zeros. LatencyMs is then rounded up, or SpeedKbps down.
	Fraction string
	// StartRepeated and EndRepeated mark the second occurrence of an ambiguous local time. Only
	// a column that stores an instant can distinguish the two occurrences.
	StartRepeated, EndRepeated bool
	// InvalidColumn names a column whose value cannot be stored unchanged, if there is one.
	InvalidColumn string
	// FromArchive is set if the archive supplied the row because the live source lacks its id.
	FromArchive bool
	// Records has the whole rows of this row's query. Only an update of the archive sets it.
	Records *RecordBatch

	Direction Direction
	End       LocalTime // zero for a null or invalid date
	SpeedKbps sql.NullInt64
	Bytes     sql.NullInt64
	SpeedTier sql.NullString

	LatencyMs       sql.NullInt64
	PacketsSent     sql.NullInt64
	PacketsReceived sql.NullInt64
	LatencyTier     sql.NullInt64
}

// UnreadableColumn returns the name of the column that prevents the row's import, or "".
func (r *Row) UnreadableColumn(kind Kind) string {
	switch {
	case r.InvalidColumn != "":
		return r.InvalidColumn
	case r.Start < MinLocalTime:
		return "start_date"
	case !r.Campaign.Valid:
		return "ug_id"
	case r.Serial == "":
		return "serial"
	case kind == Speed && r.Direction == NoDirection:
		return "type"
	}
	return ""
}

// Cursor returns the row's position in the read order.
func (r *Row) Cursor() Cursor { return Cursor{Second: r.Start.Truncate(Second), ID: r.ID} }

// Cursor is a position in the order (start second, id), in which a whole pass is read. The
// zero Cursor comes before every row.
type Cursor struct {
	Second LocalTime
	ID     int64
}

// After reports whether c sorts after other.
func (c Cursor) After(other Cursor) bool {
	return c.Second > other.Second || c.Second == other.Second && c.ID > other.ID
}

// MaxCursor sorts after every row.
var MaxCursor = Cursor{MaxLocalTime, math.MaxInt64}

// Compare orders cursors.
func (c Cursor) Compare(other Cursor) int {
	return cmp.Or(cmp.Compare(c.Second, other.Second), cmp.Compare(c.ID, other.ID))
}

// Measurement is a ranked and converted row, ready for insertion into ClickHouse.
type Measurement struct {
	Row
	DerivedFields
	Activation *Activation
	Iteration  uint32
}

// DerivedFields holds the values that the convert stage derives from a Row. Times are Unix milliseconds.
type DerivedFields struct {
	StartedAt  int64
	FinishedAt sql.NullInt64
	TotalBytes sql.NullInt64
	Tier       Tier
}

// UTCOffset returns the source's UTC offset at a test's start, in seconds. It is stored so
// that the local time can be reconstructed from ClickHouse.
func UTCOffset(start LocalTime, startedAt int64) int32 {
	return int32((start - UnixEpoch - LocalTime(startedAt)) / Second)
}

// NewNullInt64 returns n as a valid sql.NullInt64.
func NewNullInt64(n int64) sql.NullInt64 { return sql.NullInt64{Int64: n, Valid: true} }

// Tier is the contracted speed that a measurement is compared with.
type Tier struct {
	Kbps       int32
	Unreadable bool
}

// Filter is the pass predicate: start_date < Before, or start_date >= OrFrom, or no readable date.
type Filter struct {
	Before LocalTime
	OrFrom LocalTime // selects dates far in the future; MaxLocalTime disables it
	// AnyOrder spares the source the sort, and makes it send the rows of all dates.
	AnyOrder bool
}

// AllRowsFilter matches every row, regardless of its date.
var AllRowsFilter = Filter{Before: MaxLocalTime, OrFrom: MaxLocalTime}

// UnorderedFilter is AllRowsFilter for a caller that needs no order.
var UnorderedFilter = Filter{Before: MaxLocalTime, OrFrom: MaxLocalTime, AnyOrder: true}

// Matches evaluates the predicate that each dialect implements in SQL.
func (f Filter) Matches(start LocalTime) bool {
	return start < max(f.Before, MinLocalTime) || start >= f.OrFrom
}

// LocalTimeFromUnixMilli reconstructs a stored row's local start time from startedAt (Unix milliseconds) and utcOffset (seconds).
func LocalTimeFromUnixMilli(startedAt int64, utcOffset int32) LocalTime {
	return UnixEpoch + LocalTime(startedAt) + LocalTime(utcOffset)*Second
}
