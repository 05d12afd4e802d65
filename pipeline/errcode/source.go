package errcode

// Codes of the views file and the throttle query. The message has the line number.
const (
	// ViewsFileInvalid means that the file is empty, too long, not text, or has a wrong header.
	ViewsFileInvalid Code = "VIEWS_FILE_INVALID"
	// ViewsUnconfirmed sets Count, the number of GUESS comments.
	ViewsUnconfirmed Code = "VIEWS_UNCONFIRMED"
	// SelectInvalid means that the text is not exactly one SELECT that writes and locks nothing.
	SelectInvalid Code = "SELECT_INVALID"
	// SelectModeDependent sets Name, the sql_mode flag on which the meaning depends.
	SelectModeDependent Code = "SELECT_MODE_DEPENDENT"
	// SelectMisparsed means that the Oracle driver would take part of a string or name for a comment.
	SelectMisparsed   Code = "SELECT_MISPARSED"
	SelectCurlyQuotes Code = "SELECT_CURLY_QUOTES"
	SelectHasUse      Code = "SELECT_HAS_USE"

	ThrottleQueryFailed Code = "THROTTLE_QUERY_FAILED"
)

// Codes of the source's schema. Name is the table, or table.column.
const (
	SourceTableMissing Code = "SOURCE_TABLE_MISSING"
	// SourceTableCase means that the table exists in another letter case.
	SourceTableCase      Code = "SOURCE_TABLE_CASE"
	SourceViewUnreadable Code = "SOURCE_VIEW_UNREADABLE"
	SourceColumnMissing  Code = "SOURCE_COLUMN_MISSING"
	SourceColumnType     Code = "SOURCE_COLUMN_TYPE"
	SourceColumnPadded   Code = "SOURCE_COLUMN_PADDED"
	// SourceIntegerInvalid means that an id, or a number outside the result tables, is not an int64.
	SourceIntegerInvalid Code = "SOURCE_INTEGER_INVALID"
	SourceIDNotIndexed   Code = "SOURCE_ID_NOT_INDEXED"
	SourceIDNotUnique    Code = "SOURCE_ID_NOT_UNIQUE"
	SourceIDUntraced     Code = "SOURCE_ID_UNTRACED"
	// SourceIDDuplicated also sets Kind, Count and IDs.
	SourceIDDuplicated Code = "SOURCE_ID_DUPLICATED"
	// SourceBranchesMisaligned means that a column has different positions in the branches of a UNION ALL.
	SourceBranchesMisaligned Code = "SOURCE_BRANCHES_MISALIGNED"
	// SourceUnionNotSplit means that id ranges cannot be applied to each branch of a UNION ALL.
	SourceUnionNotSplit Code = "SOURCE_UNION_NOT_SPLIT"
	// SourceDatesMixed means that a date column is an instant in some rows and a local time in others.
	SourceDatesMixed Code = "SOURCE_DATES_MIXED"
	// SourceCharsetAmbiguous sets Name, the character set that cannot decode bytes above 127.
	SourceCharsetAmbiguous Code = "SOURCE_CHARSET_AMBIGUOUS"
	// SourceAccountWritable sets Name, the account.
	SourceAccountWritable Code = "SOURCE_ACCOUNT_WRITABLE"
	// SourceTablesUnread and SourceColumnsUncopied set Kind and Count.
	SourceTablesUnread    Code = "SOURCE_TABLES_UNREAD"
	SourceColumnsUncopied Code = "SOURCE_COLUMNS_UNCOPIED"
)

// Codes of a MySQL or Oracle server's errors.
const (
	LoginDenied Code = "LOGIN_DENIED"
	// StatementRejected means a missing object or privilege, or a value that does not fit its column.
	StatementRejected Code = "STATEMENT_REJECTED"
	ServerDiskFull    Code = "SERVER_DISK_FULL"
	// QueryLimitReached sets Name, the server's limit.
	QueryLimitReached      Code = "QUERY_LIMIT_REACHED"
	ConnectionLimitReached Code = "CONNECTION_LIMIT_REACHED"

	ControlReadOnly        Code = "CONTROL_READ_ONLY"
	PacketTooLarge         Code = "PACKET_TOO_LARGE"
	PreparedStatementLimit Code = "PREPARED_STATEMENT_LIMIT"
	ViewDefinerInvalid     Code = "VIEW_DEFINER_INVALID"
	ProxyHostgroupLocked   Code = "PROXY_HOSTGROUP_LOCKED"

	URLOptionRejected Code = "URL_OPTION_REJECTED"
	MySQLTLSRequired  Code = "MYSQL_TLS_REQUIRED"
	MySQLTLSClosed    Code = "MYSQL_TLS_CLOSED"
	MySQLTLSFailed    Code = "MYSQL_TLS_FAILED"

	OracleTLSFailed        Code = "ORACLE_TLS_FAILED"
	OracleSchemaMissing    Code = "ORACLE_SCHEMA_MISSING"
	OracleNativeEncryption Code = "ORACLE_NATIVE_ENCRYPTION"
)
