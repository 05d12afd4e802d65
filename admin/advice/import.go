package advice

import (
	"fmt"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func formatImportFix(code errcode.Code, values errcode.Values) string {
	const checkURLs = "check FCC_CLICKHOUSE_URL and FCC_CONTROL_URL. If both are right, "
	switch code {
	case errcode.ImportDisabled:
		return "set FCC_IMPORT_ENABLED=true"
	case errcode.ImportRunning:
		return "wait until it ends, or end it with `fccimport stop`"
	case errcode.PassUnfinished:
		return "finish it with `fccimport run` or a start"
	case errcode.BackfillUnfinished:
		return "finish it with `fccimport run` or another backfill"
	case errcode.CutoffFixed:
		return "finish the pass without --before"
	case errcode.UndoUnfinished:
		return fmt.Sprintf("finish it with `fccimport undo --kind %s --from-pass %d --yes --reason TEXT`, or end it with `fccimport undo --cancel`", values.Kind, values.PassID)
	case errcode.ZoneChanged:
		return fmt.Sprintf("set FCC_SOURCE_TIMEZONE=%s. If that zone is wrong, revert the import with `fccimport undo --all`", values.Name)
	case errcode.ViewsChanged:
		return formatViewsFix(values.Name) + ". If the change is intended, record it with `fccimport run --accept-views-change` (acceptViewsChange=true)"
	case errcode.RowsUnreadable:
		return fmt.Sprintf("`fccimport plan --all` lists them all. Fix the rows, convert them in the views file (FCC_SOURCE_VIEWS_FILE), "+
			"or exclude them with `fccimport exception add --kind %s --id ... --reason ...`, and start again", values.Kind)
	case errcode.ValuesUnstorable:
		return "`fccimport plan --all` lists them all. Fix them, or convert or omit them in the views file (FCC_SOURCE_VIEWS_FILE), and start again"
	case errcode.RowsLost:
		return checkURLs + "restore a later ClickHouse backup, or refill the rows with `fccimport run --accept-loss` (acceptLoss=true)"
	case errcode.RowsUnaccounted:
		return checkURLs + "restore the latest backup of the control database, or put the archive's snapshot into a new one with `fccimport archive restore`; " +
			"docs/repair.md has the steps if there is neither"
	case errcode.RowsDuplicated:
		return "drop the copies as docs/clickhouse.md describes under \"Duplicates\"; every row stays"
	case errcode.ImportStateDamaged:
		return "delete any other row, and restore a lost one from a backup, or by the INSERT that `fccimport migrate sql` prints"
	case errcode.LedgerDamaged:
		return "restore that column from a backup of the control database, or set it to NULL, which keeps each pass's count of lost rows but discards the backlog's ids"
	default:
		return ""
	}
}

func formatViewsFix(recordedHash string) string {
	if recordedHash == "" {
		return "unset FCC_SOURCE_VIEWS_FILE"
	}
	return "set FCC_SOURCE_VIEWS_FILE to the earlier file, whose text is in fcc_legacy_views under the hash " + recordedHash
}
