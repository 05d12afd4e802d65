package errcode

// Codes of a change of exceptions. All set Kind.
const (
	// ExceptionIDUnknown, ExceptionNoDifference and ExceptionNotFound set Count and IDs.
	ExceptionIDUnknown    Code = "EXCEPTION_ID_UNKNOWN"
	ExceptionNoDifference Code = "EXCEPTION_NO_DIFFERENCE"
	ExceptionNotFound     Code = "EXCEPTION_NOT_FOUND"
	// ExceptionBatchPending means that a batch is pending, so the stored ids are not known.
	ExceptionBatchPending Code = "EXCEPTION_BATCH_PENDING"
	// ExceptionPreempted means that another command changed the import state during the change.
	ExceptionPreempted Code = "EXCEPTION_PREEMPTED"
)
