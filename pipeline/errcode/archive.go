package errcode

// Codes of the archive.
const (
	// ArchiveNotFound means that the directory Name does not exist, or has no manifest although one is needed.
	ArchiveNotFound Code = "ARCHIVE_NOT_FOUND"
	// ArchiveDamaged means that the file Name is missing, added or differs from its hash.
	ArchiveDamaged Code = "ARCHIVE_DAMAGED"
	// ArchiveTruncated means that no manifest has the hash Name.
	ArchiveTruncated Code = "ARCHIVE_TRUNCATED"
	// ArchiveTooNew means that the manifest Name has a later format version.
	ArchiveTooNew Code = "ARCHIVE_TOO_NEW"
	// ArchiveForeign means that the archive belongs to the installation Name, and the control database to another.
	ArchiveForeign Code = "ARCHIVE_FOREIGN"
	// ArchiveLocked means that another process is updating the archive.
	ArchiveLocked Code = "ARCHIVE_LOCKED"
	// ArchiveNotWritable means that a write to the directory Name failed.
	ArchiveNotWritable Code = "ARCHIVE_NOT_WRITABLE"
	// ArchiveTimestampMode means that rows of Kind were archived in the timestamp mode Name, and are read in the other.
	ArchiveTimestampMode Code = "ARCHIVE_TIMESTAMP_MODE"
	// ArchiveRowsDiffer means that Count rows of Kind, among them IDs, were not archived because they differ from ClickHouse.
	ArchiveRowsDiffer Code = "ARCHIVE_ROWS_DIFFER"
	// ArchivedTestsHidden means that Count archived tests of Kind are not stored, and the live source has reused their ids. IDs are the lowest.
	ArchivedTestsHidden Code = "ARCHIVED_TESTS_HIDDEN"
	// ArchiveInterrupted means that an undo ran during an update.
	ArchiveInterrupted Code = "ARCHIVE_INTERRUPTED"
	// ControlRecordsChanged means that Count control records differ from the last snapshot without explanation.
	ControlRecordsChanged Code = "CONTROL_RECORDS_CHANGED"
	// ControlNotEmpty refuses a restore because the table Name has rows of an import.
	ControlNotEmpty Code = "CONTROL_NOT_EMPTY"
	// SnapshotTooNew refuses a restore because the control database lacks the table or column Name.
	SnapshotTooNew Code = "SNAPSHOT_TOO_NEW"
)
