package advice

import (
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

var checkFixes = map[errcode.Code]string{
	errcode.MigrationsDiffer:      "`fccimport migrate status` lists the migrations, and `fccimport migrate sql` prints them for a DBA",
	errcode.ControlTableMissing:   "grant SELECT, INSERT and UPDATE on it, or create it as `fccimport migrate sql` prints it",
	errcode.ControlColumnInvalid:  "have the table altered to what `fccimport migrate sql` prints",
	errcode.ControlColumnRequired: "give the column a default, or let it be null",
	errcode.ControlCharsetLimited: "use a control database in AL32UTF8",

	errcode.SpoolDirectoryUnwritable: "set FCC_SPOOL_DIR to a directory that this account may write",

	errcode.SourceBusy: "run `fccimport check` again later",
	errcode.TimestampModeUnconfirmed: "if that is right, set FCC_SOURCE_TIMESTAMPS=local; " +
		"if not, revert the import with `fccimport undo --all`, and import with FCC_SOURCE_TIMESTAMPS=instant",
	errcode.RowsInFuture: "set FCC_SOURCE_TIMEZONE to the zone of the legacy server's clock; once a row is imported, a change takes `fccimport undo`",
	errcode.GroupsUnmatched: "if ug_id refers to another table, join that table to get the update_group's id; if the campaigns were deleted, " +
		"add their ids to update_group with UNION ALL. Do either " + editViews,
	errcode.TasksUnmatched: "before the first import, correct ug_id and task_type (103 speed, 104 latency) of ug_task, or declare ug_fcc :absent, " + editViews,
	errcode.SpeedUnitWrong: "before the first import, convert the unit of speed or bytes " + editViews,
}

func formatCheckFix(code errcode.Code, values errcode.Values) string {
	switch code {
	case errcode.DatabaseUnavailable:
		return "check FCC_" + strings.ToUpper(values.Name) + "_URL, and that the server is up and the account may log in"
	case errcode.VersionUnsupported:
		return "use " + values.Name + " or later"
	default:
		return checkFixes[code]
	}
}
