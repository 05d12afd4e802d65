package errcode

// Codes of findings on a database. Name is the object concerned.
const (
	// CheckPassed is the code of a finding that needs no attention.
	CheckPassed Code = "CHECK_PASSED"
	// DatabaseUnavailable sets Name to source, control or clickhouse.
	DatabaseUnavailable Code = "DATABASE_UNAVAILABLE"
	// VersionUnsupported sets Name, the oldest supported product and version.
	VersionUnsupported Code = "VERSION_UNSUPPORTED"
	MigrationsDiffer   Code = "MIGRATIONS_DIFFER"

	ControlGrantMissing   Code = "CONTROL_GRANT_MISSING"
	ControlTableMissing   Code = "CONTROL_TABLE_MISSING"
	ControlColumnInvalid  Code = "CONTROL_COLUMN_INVALID"
	ControlColumnRequired Code = "CONTROL_COLUMN_REQUIRED"
	ControlKeyConflicts   Code = "CONTROL_KEY_CONFLICTS"
	ControlKeyMissing     Code = "CONTROL_KEY_MISSING"
	// ControlNotDurable means that the server may lose a committed write.
	ControlNotDurable Code = "CONTROL_NOT_DURABLE"
	// ControlCharsetLimited sets Name, a character set that does not cover Unicode.
	ControlCharsetLimited Code = "CONTROL_CHARSET_LIMITED"

	SpoolDirectoryUnwritable Code = "SPOOL_DIRECTORY_UNWRITABLE"
)

// Codes of findings on the sampled rows. All but SourceBusy set Kind.
const (
	SourceBusy Code = "SOURCE_BUSY"
	// ZoneDiffersFromServer informs that dates without a zone are read in another zone than the server's.
	ZoneDiffersFromServer Code = "ZONE_DIFFERS_FROM_SERVER"
	// TimestampModeUnconfirmed means that version 0.1.0 read instants as local times.
	TimestampModeUnconfirmed Code = "TIMESTAMP_MODE_UNCONFIRMED"
	// RowsInFuture and GroupsUnmatched set Count.
	RowsInFuture    Code = "ROWS_IN_FUTURE"
	GroupsUnmatched Code = "GROUPS_UNMATCHED"
	TasksUnmatched  Code = "TASKS_UNMATCHED"
	SpeedUnitWrong  Code = "SPEED_UNIT_WRONG"
)
