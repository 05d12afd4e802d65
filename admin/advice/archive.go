package advice

import (
	"fmt"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func formatArchiveFix(code errcode.Code, values errcode.Values) string {
	switch code {
	case errcode.ArchiveNotFound:
		return "check FCC_ARCHIVE_DIR, and that its disk is mounted. Before a first update, create the directory; `fccimport run` does that too"
	case errcode.ArchiveDamaged:
		return "`fccimport archive verify` lists every such file; restore them from a copy of the archive. docs/archive.md has the steps if there is none"
	case errcode.ArchiveTruncated:
		return "check FCC_ARCHIVE_DIR, and restore the newest copy of the archive. If it is lost, " +
			"`fccimport archive update --accept-loss --reason TEXT` archives again what the source still has"
	case errcode.ArchiveTooNew, errcode.SnapshotTooNew:
		return "use the release of fccimport that wrote the archive, or a later one, and its `fccimport migrate`"
	case errcode.ArchiveForeign:
		return "check FCC_ARCHIVE_DIR and FCC_CONTROL_URL. To replace a lost control database, run `fccimport archive restore`"
	case errcode.ArchiveLocked:
		return "wait until that update ends"
	case errcode.ArchiveNotWritable:
		return "free disk space, or let this account write FCC_ARCHIVE_DIR, and run `fccimport archive update`; the earlier updates are intact"
	case errcode.ArchiveTimestampMode:
		return "set FCC_SOURCE_TIMESTAMPS=" + values.Name + ", or import these rows from the live source"
	case errcode.ArchiveRowsDiffer:
		return fmt.Sprintf("do not purge them. `fccimport verify --kind %s` shows both values; fix or accept each difference, and run `fccimport archive update`", values.Kind)
	case errcode.ArchivedTestsHidden:
		return "to keep both, move the new tests in the source to ids above the highest id ever used, and start `fccimport run`; " +
			"if they are already stored, first revert their pass with `fccimport undo`. If they are corrections, or the archived tests may be dropped, " +
			"record that with `fccimport archive update --accept-changes --reason TEXT`"
	case errcode.ArchiveInterrupted:
		return "run `fccimport archive update` again once the undo has finished"
	case errcode.ControlRecordsChanged:
		return "`fccimport verify` shows both values; restore the records. If the change is intended, or a backup was restored, record it with `fccimport archive update --accept-changes --reason TEXT`"
	case errcode.ControlNotEmpty:
		return "set FCC_CONTROL_URL to a new database, and run `fccimport migrate` first"
	default:
		return ""
	}
}
