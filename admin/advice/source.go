package advice

import "github.com/fccimport/fccimport/pipeline/errcode"

const (
	editViews      = "in the views file (FCC_SOURCE_VIEWS_FILE); `fccimport views draft` writes that file (docs/source.md)"
	fixColumnsView = "add each missing column, as NULL if there is none, and convert each other type, " + editViews
)

var sourceFixes = map[errcode.Code]string{
	errcode.ViewsFileInvalid:  "correct the file as docs/source.md describes; `fccimport views draft` writes a new one",
	errcode.ViewsUnconfirmed:  "check each line that has a GUESS comment, and then delete the comment",
	errcode.SelectMisparsed:   "split the string between the two characters, as in '-' || '-'; for a quoted name, rename it in a view on the server",
	errcode.SelectCurlyQuotes: "replace each curly quote with a straight apostrophe ('), in a plain text editor",
	errcode.SelectHasUse:      "delete the USE statement. The schema is that of FCC_SOURCE_URL (on Oracle, FCC_SOURCE_SCHEMA); name any other as schema.table",

	errcode.ThrottleQueryFailed: "correct FCC_THROTTLE_QUERY, or grant what it reads (docs/throttle.md)",

	errcode.SourceTableMissing: "if the table has another name or letter case, grant SELECT on that name instead, and map it " + editViews,
	errcode.SourceTableCase:    "map the name " + editViews,
	errcode.SourceViewUnreadable: "correct the view in FCC_SOURCE_VIEWS_FILE, or grant SELECT on the tables that it names; " +
		"`fccimport views sql` prints the statements",
	errcode.SourceColumnMissing:  fixColumnsView,
	errcode.SourceColumnType:     fixColumnsView,
	errcode.SourceColumnPadded:   "wrap the column in RTRIM " + editViews,
	errcode.SourceIntegerInvalid: "convert the column, or omit the row, " + editViews,
	errcode.SourceIDNotIndexed:   "select an indexed column as id, with no GROUP BY, DISTINCT or LIMIT, " + editViews,
	errcode.SourceIDNotUnique:    "`fccimport plan` names each duplicate id; omit such rows " + editViews,
	errcode.SourceIDDuplicated: "if the rows are copies, omit one of each with a WHERE clause in the views file (FCC_SOURCE_VIEWS_FILE). " +
		"If they are different tests, have the row that is not stored renumbered",
	errcode.SourceBranchesMisaligned: "list the columns in each branch of the view, in the same order and under the same names, instead of *",
	errcode.SourceUnionNotSplit:      "write the view as SELECT ... UNION ALL SELECT ..., with no outer query, WITH or ORDER BY (docs/source.md)",
	errcode.SourceDatesMixed: "make the column a local time in every branch, with CONVERT_TZ(column, @@session.time_zone, 'ZONE') on each instant, " +
		"or set FCC_SOURCE_TIMESTAMPS=local if the server shows local times",
	errcode.SourceCharsetAmbiguous: "add the character set in which the application writes to FCC_SOURCE_URL, such as ?charset=WE8MSWIN1252 or ?charset=AL32UTF8; " +
		"for pure ASCII either will do",
	errcode.SourceAccountWritable: "fccimport's connections are read-only in any case, but an auditor will expect an account that holds only SELECT",
	errcode.SourceTablesUnread:    "if they hold results, add each as a UNION ALL branch " + editViews,
	errcode.SourceColumnsUncopied: "if one of them is a result column under another name, map it " + editViews,

	errcode.LoginDenied:            "check the user, password and database in the URL, and that the account is not locked or expired",
	errcode.StatementRejected:      "`fccimport check` names what an import needs granted or changed",
	errcode.ServerDiskFull:         "free disk space on that server, and start again",
	errcode.QueryLimitReached:      "if this persists, ask the DBA to raise that limit for this account",
	errcode.ConnectionLimitReached: "if this persists, close other sessions or raise the limit",
	errcode.ControlReadOnly:        "FCC_CONTROL_URL must point to the primary",
	errcode.PacketTooLarge:         "raise the server's max_allowed_packet to 4 MB or more",
	errcode.PreparedStatementLimit: "have the DBA raise max_prepared_stmt_count with SET GLOBAL, to at least 1,000 above the status Prepared_stmt_count",
	errcode.ViewDefinerInvalid: "have the DBA recreate the view with a DEFINER that exists and may read its tables (SHOW CREATE VIEW names the present one), " +
		"or read its tables through the views file (FCC_SOURCE_VIEWS_FILE)",
	errcode.ProxyHostgroupLocked: "point the URL at the MySQL server itself, or add a ProxySQL rule that routes every statement of this account to one hostgroup",

	errcode.URLOptionRejected: "remove or correct that option",
	errcode.MySQLTLSRequired:  "add tls=true to the URL's options",
	errcode.MySQLTLSClosed:    "if the server lacks TLS 1.2, remove the URL's tls options, or set tls=false",
	errcode.MySQLTLSFailed:    "set the URL option tls_ca=FILE to trust a private CA, or tls=false to disable TLS",

	errcode.OracleTLSFailed:        "check the port, and that the URL option WALLET names a wallet with the server's CA certificate",
	errcode.OracleSchemaMissing:    "check FCC_SOURCE_SCHEMA, or the control URL's schema option",
	errcode.OracleNativeEncryption: "the driver does not support the server's native encryption; connect to the TCPS port with the URL option SSL=true",
}

// sqlModeFixes gives, for each sql_mode flag, a spelling that means the same with and without it.
var sqlModeFixes = map[string]string{
	"ANSI_QUOTES":              "write a string in apostrophes, and a name in backticks",
	"PIPES_AS_CONCAT":          "write CONCAT(a, b), or OR",
	"NO_BACKSLASH_ESCAPES":     "double an apostrophe, write a backslash as CHAR(92 USING utf8mb4), use ESCAPE '!' with LIKE, and [.] in a regular expression",
	"HIGH_NOT_PRECEDENCE":      "put the whole condition in parentheses: NOT (a = b)",
	"REAL_AS_FLOAT":            "cast to DOUBLE or DECIMAL",
	"IGNORE_SPACE":             "delete the space between the function's name and its parenthesis",
	"TIME_TRUNCATE_FRACTIONAL": "cast to DATETIME(6) or TIME(6), which keep every digit",
}

func formatSourceFix(code errcode.Code, values errcode.Values) string {
	if code == errcode.SelectModeDependent {
		return sqlModeFixes[values.Name]
	}
	return sourceFixes[code]
}
