package model

import (
	"database/sql"
	"time"
)

// State is where a kind, or a pass in the history, stands.
type State string

const (
	Idle      State = "IDLE" // never started, or interrupted
	Running   State = "RUNNING"
	Completed State = "COMPLETED"
	Failed    State = "FAILED" // a person must fix something
)

// Phase is what a running pass is busy with.
type Phase string

const (
	Waiting    Phase = "WAITING" // for the other kind
	Settling   Phase = "SETTLING"
	Surveying  Phase = "SURVEYING"
	Copying    Phase = "COPYING"
	Finalising Phase = "FINALISING"
	Undoing    Phase = "UNDOING"
)

// Import is a kind's row in fcc_legacy_import.
type Import struct {
	Pass // the current or last one; its ID is 0 before the first

	Claim    string // drawn at random by each start
	Revision int64  // rises with every write

	RecordedZone string // the zone of the rows imported so far
	Watermark    Wall
	WatermarkID  sql.NullInt64
	StoredRows   int64 // what ClickHouse held when the last pass completed

	RecordedReading Reading // of the rows imported so far
	Owed            Owed    // as last counted
	SourceNewest    Wall    // the newest result that any pass has seen in the source
	HighestPassID   int64   // the highest of the kind that was undone, so that none is used again
	UndoFrom        int64   // the first pass that an unfinished undo takes back, or 0

	Phase       Phase
	Batches     uint32 // the last number used up in this pass
	Cursor      Cursor
	Pending     Pending
	RowEstimate sql.NullInt64
	Progress
	OwnRowsLost int64 // those of RowsLost that this pass had imported

	// The control database sets these, and a write ignores them.
	StopRequested bool
	VerifyFrom    int64 // the first pass that `run` has yet to verify, or 0
	HeartbeatAt   time.Time
	Now           time.Time // its clock when the row was read
}

// Pass is what the auditor's history keeps of a pass.
type Pass struct {
	ID           int64
	Kind         Kind
	Backfill     bool
	State        State
	Zone         string
	From, Cutoff Wall // From is zero for a pass that covers all earlier time
	Ceiling      sql.NullInt64
	StartedAt    time.Time
	FinishedAt   time.Time
	Attempts     int64
	Counters
	// DevicesFirstUnresolved are those of DevicesUnresolved that no earlier pass had measured.
	DevicesFirstUnresolved int64

	OwedAfter Owed          // what the pass left owed
	Worked    time.Duration // the length of its attempts, to the millisecond; zero if not recorded
	Reading   Reading
	ViewsHash string    // of the views file, if there was one
	Undone    Signature // only in the history, and zero unless the pass was undone

	RowsLost    int64 // missing from ClickHouse, and accepted as such
	Warnings    []string
	LastError   string
	ToolVersion string
	SQLHash     string
}

// IsUndone reports whether an undo has taken the pass back.
func (p *Pass) IsUndone() bool { return !p.Undone.At.IsZero() }

// Owed is the rows below the watermark that ClickHouse lacks, exceptions aside.
type Owed struct {
	Counted bool
	Rows    int64
	Waiting int64 // those that a backfill cannot take until a later pass closes their window
}

// OwedOf reads the two columns of an [Owed], of which the first is null until it is counted.
func OwedOf(rows sql.NullInt64, waiting int64) Owed { return Owed{rows.Valid, rows.Int64, waiting} }

// Total is Rows, or null if they were not counted.
func (o Owed) Total() sql.NullInt64 { return sql.NullInt64{Int64: o.Rows, Valid: o.Counted} }

// Progress is what a holder tells with each heartbeat.
type Progress struct {
	RowsPerSecond int64     // over the last seconds
	Done, Total   int64     // rows of the current phase; Total is an estimate, or 0
	WaitingFor    string    // why nothing moves, in at most 1000 characters
	ProgressAt    time.Time // by the control database's clock
}

// Throttle is what an operator has set for every command that reads results.
type Throttle struct {
	Paused bool
	// MaxRowsPerSecond, unless it is null, takes the place of the setting. Zero is no limit.
	MaxRowsPerSecond sql.NullInt64
}

// Views is the text of a views file, and its SHA-256 in hex. It is zero for none.
type Views struct{ Hash, Text string }

// Counters are the tallies of a pass.
type Counters struct {
	RowsImported       int64 `json:"rowsImported"`
	RowsSkipped        int64 `json:"rowsSkipped"`
	RowsLateSkipped    int64 `json:"rowsLateSkipped"`
	TierParseFailed    int64 `json:"tierParseFailed"`
	BytesOverflowCount int64 `json:"bytesOverflowCount"`
	DevicesUnresolved  int64 `json:"devicesUnresolved"`
}

// Rows is how many rows the pass has put into ClickHouse.
func (c Counters) Rows() int64 { return c.RowsImported + c.RowsSkipped }

// Totals are the counters summed over the passes that were not undone. DevicesUnresolved sums
// their DevicesFirstUnresolved.
type Totals struct {
	Counters
	RowsBackfilled int64 `json:"rowsBackfilled"`
}

// Pending marks a batch that may or may not be in ClickHouse. It is zero when there is none.
type Pending struct {
	LowestID int64
	End      Cursor
	Rows     int64
	SendBy   time.Time
}

// Exists reports whether a batch is pending.
func (p Pending) Exists() bool { return p.Rows > 0 }

// Holder names a claim in the writes that depend on it.
type Holder struct {
	Kind  Kind
	Claim string
}

// Holder names the row's claim.
func (i *Import) Holder() Holder { return Holder{i.Kind, i.Claim} }

// Open reports whether the pass is unfinished and has written, or may have written, a
// row. Such a pass must be resumed; any other is replaced.
func (i *Import) Open() bool {
	return i.State != Completed && (i.Batches > 0 || i.Pending.Exists())
}

// KnownRows is how many imported rows ClickHouse should hold, a pending batch aside.
func (i *Import) KnownRows() int64 {
	if i.State == Completed {
		return i.StoredRows
	}
	return i.StoredRows + i.Rows() - i.RowsLost
}

// Stale reports whether the holder has been silent for so long that its claim may be taken.
func (i *Import) Stale(after time.Duration) bool {
	return i.State == Running && i.Now.Sub(i.HeartbeatAt) > after
}

// CheckNoUndo refuses a kind whose undo is unfinished, when the two databases may disagree.
func (i *Import) CheckNoUndo() error {
	if i.UndoFrom == 0 {
		return nil
	}
	return Conflict("an undo is unfinished; finish it with `fccimport undo --kind %s --from-pass %d --yes --reason TEXT`", i.Kind, i.UndoFrom)
}

// NextBatch names the pending batch, or the one to come.
func (i *Import) NextBatch() BatchID { return BatchID{i.ID, i.Batches + 1} }
