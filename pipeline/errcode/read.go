package errcode

// Codes of the read stage. They set Kind.
const (
	// SourceChanged means that the stored ids identify other tests throughout the source. It sets IDs, a sample.
	SourceChanged Code = "SOURCE_CHANGED"
	// SourceUnrelated means that the source has none of the stored tests, and is no continuation of them.
	// IDs is the highest stored id.
	SourceUnrelated Code = "SOURCE_UNRELATED"
	// IDsReused means that Count stored ids identify other tests in the source. It sets IDs.
	IDsReused Code = "IDS_REUSED"
	// RowsRenumbered means that Count stored tests have new ids in the source. IDs are the new ids.
	RowsRenumbered Code = "ROWS_RENUMBERED"

	// SpoolFailed means that the spool file cannot be written or read. Count is the estimated size in bytes.
	SpoolFailed Code = "SPOOL_FAILED"

	// TimestampModeChanged sets Name, the recorded mode.
	TimestampModeChanged Code = "TIMESTAMP_MODE_CHANGED"
	// TimestampModeRequired means that the two timestamp modes give different local times. Name is the column.
	TimestampModeRequired Code = "TIMESTAMP_MODE_REQUIRED"
)

// ThrottleUnavailable means that the operator's throttle settings cannot be read. It sets no value.
const ThrottleUnavailable Code = "THROTTLE_UNAVAILABLE"
