package errcode

// CompareSpoolFailed means that the row hashes, of Count bytes, could not be kept in the directory Name.
const CompareSpoolFailed Code = "COMPARE_SPOOL_FAILED"

// Codes of an invalid selection.
const (
	DateRangeEmpty Code = "DATE_RANGE_EMPTY"
	PassNeedsKind  Code = "PASS_NEEDS_KIND"
	// PassSelectionCombined refuses passes together with another filter or a baseline report.
	PassSelectionCombined Code = "PASS_SELECTION_COMBINED"
	PartialMonthSelected  Code = "PARTIAL_MONTH_SELECTED"
	// PassNotCompleted sets Kind and PassID.
	PassNotCompleted Code = "PASS_NOT_COMPLETED"
)

// Codes that refuse a baseline report.
const (
	BaselineInvalid      Code = "BASELINE_INVALID"
	BaselineEmpty        Code = "BASELINE_EMPTY"
	BaselineIsHTML       Code = "BASELINE_IS_HTML"
	BaselineHasOtherText Code = "BASELINE_HAS_OTHER_TEXT"
	BaselineTooLarge     Code = "BASELINE_TOO_LARGE"
	BaselineFailed       Code = "BASELINE_FAILED"
	BaselinePartial      Code = "BASELINE_PARTIAL"
	// BaselineZoneDiffers sets Name, the report's zone.
	BaselineZoneDiffers Code = "BASELINE_ZONE_DIFFERS"
)

// Codes of a verification's findings, beside those of the row accounting. They set Kind, Count and the lowest IDs.
// They set PassID, the first pass verified, only if the source has every test that an undo from it would delete.
const (
	KindNotImported     Code = "KIND_NOT_IMPORTED"
	RowsMissing         Code = "ROWS_MISSING"
	LateRowsMissing     Code = "LATE_ROWS_MISSING"
	SourceIDsRepeated   Code = "SOURCE_IDS_REPEATED"
	RowsExtra           Code = "ROWS_EXTRA"
	SourceRowsDeleted   Code = "SOURCE_ROWS_DELETED"
	RowsUnproven        Code = "ROWS_UNPROVEN"
	MonthsChanged       Code = "MONTHS_CHANGED"
	RowsDifferent       Code = "ROWS_DIFFERENT"
	IterationsWrong     Code = "ITERATIONS_WRONG"
	ActivationsWrong    Code = "ACTIVATIONS_WRONG"
	FleetsWrong         Code = "FLEETS_WRONG"
	ControlRecordsWrong Code = "CONTROL_RECORDS_WRONG"

	// NothingCompared means that no selected kind has a stored row in the selection. It sets no value.
	NothingCompared Code = "NOTHING_COMPARED"
)

// Codes of a run. All but RunInterrupted set Kind.
const (
	// RunInterrupted means that a signal, a stop or an unavailable database ended the run early.
	RunInterrupted Code = "RUN_INTERRUPTED"
	// RunSuperseded means that another process has taken over the import.
	RunSuperseded Code = "RUN_SUPERSEDED"
	// BacklogRemains sets Count, the rows that a backfill could import.
	BacklogRemains Code = "BACKLOG_REMAINS"
	// VerificationIncomplete means that the added rows could not be read.
	VerificationIncomplete Code = "VERIFICATION_INCOMPLETE"
)
