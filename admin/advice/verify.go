package advice

import (
	"fmt"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

var verifyFixes = map[errcode.Code]string{
	errcode.CompareSpoolFailed:    "set FCC_SPOOL_DIR to a writable directory with that much free space",
	errcode.DateRangeEmpty:        "make --from earlier than --before",
	errcode.PassNeedsKind:         "add --kind to --pass",
	errcode.PassSelectionCombined: "use --pass without --from, --before, --campaign and --against",
	errcode.PartialMonthSelected:  "with --against, give --from and --before as the first of a month",
	errcode.PassNotCompleted:      "`fccimport passes` lists the passes",

	errcode.BaselineInvalid:      "name a file with the unchanged output of `fccimport verify --json`",
	errcode.BaselineEmpty:        "give each report its own file name, because a shell empties a file before it redirects output to it",
	errcode.BaselineIsHTML:       "name the JSON report of that verification; `fccimport verify --json --html FILE > report.json` writes both",
	errcode.BaselineHasOtherText: "in a copy, delete the lines before the line { and after the line }. Save later reports without 2>&1",
	errcode.BaselineTooLarge:     "file one report for each --kind or year",
	errcode.BaselineFailed:       `use a report with "ok": true`,
	errcode.BaselinePartial:      "use a report that was made without --pass",
	errcode.BaselineZoneDiffers:  "use a report of this import",

	errcode.KindNotImported: "import them with `fccimport run`, or select the other kind with --kind",
	errcode.NothingCompared: "check --campaign, --from and --before, and the three database URLs; `fccimport run` imports what is due",
	errcode.RowsMissing:     runAddsRows,
	errcode.LateRowsMissing: runAddsRows,
	errcode.RowsExtra: "keep these rows, which may be the only copy. Restore the latest backup of the control database, " +
		"or find out who else writes LEGACY_ETL rows",
	errcode.ControlRecordsWrong: "find out who changed the control database, and restore the archived values; " +
		"if the change is intended, or a backup was restored, record it with `fccimport archive update --accept-changes --reason TEXT`",

	errcode.RunInterrupted:         "the next `fccimport run` continues from here",
	errcode.RunSuperseded:          "`fccimport status` shows the other process; the next `fccimport run` verifies the added rows",
	errcode.BacklogRemains:         "`fccimport run` without --no-backfill imports them",
	errcode.VerificationIncomplete: "the next `fccimport run` verifies them",
}

const runAddsRows = "`fccimport run` adds them; a row of a window that is still open waits for the next day's pass"

func formatVerifyFix(code errcode.Code, values errcode.Values) string {
	addException := fmt.Sprintf("`fccimport exception add --kind %s --id ... --reason ...`", values.Kind)
	var orReimport string
	if values.PassID != 0 {
		orReimport = fmt.Sprintf(", or replace the rows with `fccimport undo --kind %s --from-pass %d` and `fccimport run`", values.Kind, values.PassID)
	}
	switch code {
	case errcode.SourceIDsRepeated:
		return "give the other row an unused id and start `fccimport run`, or accept it with " + addException
	case errcode.SourceRowsDeleted:
		return "ClickHouse has the only copy, so keep it. Prove it with `fccimport verify --against` a baseline report from before the deletion, " +
			"or accept it with " + addException
	case errcode.RowsUnproven:
		return "use a baseline report that covers them, or, with the source configured, accept them with " + addException
	case errcode.MonthsChanged:
		return "after an undo or a loss, finish the import with `fccimport run`. Otherwise restore ClickHouse from a backup"
	case errcode.RowsDifferent:
		return "if the source was edited or has reused these ids, keep the stored rows and accept the difference with " + addException +
			". If ClickHouse was changed, restore it from a backup" + orReimport
	case errcode.IterationsWrong:
		return "fix missing and extra rows first. If there are none, restore ClickHouse from a backup" + orReimport
	case errcode.ActivationsWrong, errcode.FleetsWrong:
		return "fix missing and extra rows first. If there are none, restore these records of the control database from a backup" + orReimport
	default:
		return verifyFixes[code]
	}
}
