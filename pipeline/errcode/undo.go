package errcode

// Codes of an undo. All but the first two set Kind.
const (
	// OnlyCopies means that the undo would delete Count rows and records that the source cannot restore.
	// ExpectedCount is the confirmed count. OnlyCopiesOnResume is the same for an undo that was interrupted.
	OnlyCopies         Code = "ONLY_COPIES"
	OnlyCopiesOnResume Code = "ONLY_COPIES_ON_RESUME"

	// UndoRowsLost wraps a RowsLost that refuses an undo.
	UndoRowsLost Code = "UNDO_ROWS_LOST"
	// UndoPassUnknown sets PassID, the requested pass.
	UndoPassUnknown Code = "UNDO_PASS_UNKNOWN"
	// UndoPassUndone and UndoRangeIncomplete set PassID, the first pass of an undo that is possible.
	UndoPassUndone      Code = "UNDO_PASS_UNDONE"
	UndoRangeIncomplete Code = "UNDO_RANGE_INCOMPLETE"
	// UndoPreempted means that another command changed the import state before the undo deleted anything.
	UndoPreempted Code = "UNDO_PREEMPTED"
	// UndoGrantMissing sets Name, the ClickHouse table.
	UndoGrantMissing Code = "UNDO_GRANT_MISSING"
	// UndoDeletionRunning refuses to cancel an undo whose mutation is unfinished. Name is the table.
	UndoDeletionRunning Code = "UNDO_DELETION_RUNNING"
	// UndoIrreversible refuses to cancel an undo that has recorded its passes as undone, or deleted the records of stored rows. It sets PassID.
	UndoIrreversible Code = "UNDO_IRREVERSIBLE"
)
