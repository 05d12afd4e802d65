package errcode

// Codes of a start and of an attempt. All but ZoneChanged set Kind.
const (
	ImportDisabled Code = "IMPORT_DISABLED"
	// ImportRunning means that another process holds the kind's lease.
	ImportRunning Code = "IMPORT_RUNNING"
	// PassUnfinished and BackfillUnfinished refuse the other type of pass. They set PassID.
	PassUnfinished     Code = "PASS_UNFINISHED"
	BackfillUnfinished Code = "BACKFILL_UNFINISHED"
	// CutoffFixed refuses another cutoff for a pass that has stored rows. Name is its cutoff day.
	CutoffFixed Code = "CUTOFF_FIXED"
	// UndoUnfinished sets PassID, the first pass that the undo reverts.
	UndoUnfinished Code = "UNDO_UNFINISHED"
	// ZoneChanged sets Name, the recorded zone.
	ZoneChanged Code = "ZONE_CHANGED"
	// ViewsChanged sets Name, the hash of the recorded views file, which is empty if there was none.
	ViewsChanged Code = "VIEWS_CHANGED"

	// RowsUnreadable and ValuesUnstorable set Count and IDs, of results and of campaigns or devices.
	RowsUnreadable   Code = "ROWS_UNREADABLE"
	ValuesUnstorable Code = "VALUES_UNSTORABLE"
)

// Codes of the row accounting. They set Kind, Count, and PassID, the first pass concerned.
const (
	// RowsLost means that ClickHouse lacks Count committed rows.
	RowsLost Code = "ROWS_LOST"
	// RowsUnaccounted means that ClickHouse has Count ids that the control database has not committed.
	RowsUnaccounted Code = "ROWS_UNACCOUNTED"
	// RowsDuplicated means that ClickHouse has Count more rows than distinct ids. Name is the table.
	RowsDuplicated Code = "ROWS_DUPLICATED"
	// LedgerDamaged means that the stored row accounting cannot be decoded.
	LedgerDamaged Code = "LEDGER_DAMAGED"
	// ImportStateDamaged means that a row was added to or deleted from fcc_legacy_import.
	ImportStateDamaged Code = "IMPORT_STATE_DAMAGED"
)
