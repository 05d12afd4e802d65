package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	goora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/network"
)

// This file emulates Oracle and go-ora with H2. Statements are sent unchanged, except for
// their bind parameters and a few functions that H2 does not support.

// h2Database is a fixed connection pool, because each new login resets H2's Oracle mode.
type h2Database chan *pgx.Conn

// h2Dictionary emulates the data dictionary views that `check` reads. The account READER has SELECT on all tables.
var h2Dictionary = []string{
	"SET MODE Oracle",
	"CREATE VIEW product_component_version AS SELECT 'Oracle Database' AS product, '12.1.0.2.0' AS version",
	"CREATE VIEW nls_database_parameters AS SELECT 'NLS_CHARACTERSET' AS parameter, 'AL32UTF8' AS value",
	"CREATE VIEW session_privs AS SELECT 'CREATE SESSION' AS privilege",
	`CREATE VIEW all_tab_privs AS SELECT 'OWNER' AS table_schema, UPPER(table_name) AS table_name, 'SELECT' AS privilege
		FROM information_schema.tables WHERE UPPER(table_schema) = 'PUBLIC'`,
	`CREATE VIEW all_tab_columns AS SELECT 'OWNER' AS owner, UPPER(table_name) AS table_name, UPPER(column_name) AS column_name,
		DECODE(UPPER(data_type), 'NUMERIC', 'NUMBER', 'CHARACTER VARYING', 'VARCHAR2', 'TIMESTAMP', 'TIMESTAMP(3)',
			'CHARACTER', 'CHAR', 'DOUBLE PRECISION', 'BINARY_DOUBLE', UPPER(data_type)) AS data_type,
		COALESCE(numeric_scale, datetime_precision) AS data_scale, COALESCE(character_maximum_length, 22) AS data_length,
		DECODE(is_nullable, 'YES', 'Y', 'N') AS nullable, COALESCE(LENGTH(column_default), DECODE(is_identity, 'YES', 1)) AS default_length,
		character_maximum_length AS char_length FROM information_schema.columns WHERE UPPER(table_schema) = 'PUBLIC'`,
	`CREATE VIEW all_tables AS SELECT 'OWNER' AS owner, UPPER(table_name) AS table_name FROM information_schema.tables
		WHERE UPPER(table_schema) = 'PUBLIC' AND table_type = 'BASE TABLE'`,
	`CREATE VIEW all_indexes AS SELECT 'OWNER' AS owner, UPPER(index_name) AS index_name,
		DECODE(index_type_name, 'INDEX', 'NONUNIQUE', 'UNIQUE') AS uniqueness FROM information_schema.indexes`,
	`CREATE VIEW all_ind_columns AS SELECT 'OWNER' AS index_owner, UPPER(index_name) AS index_name, 'OWNER' AS table_owner,
		UPPER(table_name) AS table_name, UPPER(column_name) AS column_name, ordinal_position AS column_position FROM information_schema.index_columns`,
	`CREATE VIEW all_constraints AS SELECT 'OWNER' AS owner, UPPER(constraint_name) AS constraint_name, UPPER(table_name) AS table_name,
		LEFT(constraint_type, 1) AS constraint_type, 'ENABLED' AS status FROM information_schema.table_constraints`,
	`CREATE VIEW all_cons_columns AS SELECT 'OWNER' AS owner, UPPER(constraint_name) AS constraint_name,
		UPPER(table_name) AS table_name, UPPER(column_name) AS column_name FROM information_schema.key_column_usage`,
}

func openH2(ctx context.Context, dsn string) (h2Database, error) {
	db := make(h2Database, 8)
	var conn *pgx.Conn
	for range cap(db) {
		var err error
		conn, err = pgx.Connect(ctx, dsn)
		if err != nil {
			return nil, err
		}
		// VALUE is reserved in H2 but not in Oracle.
		if _, err := conn.Exec(ctx, "SET NON_KEYWORDS VALUE; SET LOCK_TIMEOUT 60000"); err != nil {
			return nil, err
		}
		db <- conn
	}
	for _, statement := range h2Dictionary {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return nil, fmt.Errorf("%s: %w", statement, err)
		}
	}
	return db, nil
}

func (db h2Database) newEndpoint(account string) endpoint {
	return endpoint{address: "H2", dial: func(ctx context.Context) (*abortableConn, error) {
		connCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
		return &abortableConn{&h2Session{db: db, account: account, connCtx: connCtx}, abort}, ctx.Err()
	}}
}

// h2Session implements driverConn on H2.
type h2Session struct {
	db       h2Database
	account  string
	connCtx  context.Context
	txConn   *pgx.Conn // non-nil during a transaction
	readOnly bool
}

var (
	bindOrLiteralPattern = regexp.MustCompile(`'[^']*'|:\w+`)
	intervalPattern      = regexp.MustCompile(`NUMTODSINTERVAL\((.*?), 'SECOND'\)`)
	// H2 converts a timestamp with time zone to the session time zone; Oracle keeps its stored local time.
	extractUTCPattern    = regexp.MustCompile(`SYS_EXTRACT_UTC\((r\.\w+)\)`)
	castTimestampPattern = regexp.MustCompile(`CAST\((r\.\w+) AS TIMESTAMP\(9\)\)`)
	oraCodes             = map[string]int{"23505": 1, "42S01": codeNameInUse, "42S21": 1430, "42S22": codeNoSuchColumn, "42S02": codeNoSuchTable, "42S04": codeNoSuchTable}
)

// translateQuery replaces each bind parameter with a literal of the type that go-ora would send. Array binds
// produce one statement per element.
func (s *h2Session) translateQuery(query string, args []driver.NamedValue) (string, error) {
	elementCount := 1
	arrayCount := 0
	for _, arg := range args {
		if array := reflect.ValueOf(arg.Value); array.Kind() == reflect.Slice {
			elementCount = array.Len()
			arrayCount++
		}
		if !regexp.MustCompile(":" + arg.Name + `\b`).MatchString(query) {
			return "", fmt.Errorf("the statement has no bind parameter :%s", arg.Name)
		}
	}
	if arrayCount != 0 && arrayCount != len(args) {
		return "", fmt.Errorf("%d of %d parameters are arrays; go-ora requires all or none", arrayCount, len(args))
	}
	const localTimeFormat = "CAST(LEFT(TO_CHAR(%s, 'YYYY-MM-DD HH24:MI:SS.FF9'), 29) AS TIMESTAMP(9))"
	query = castTimestampPattern.ReplaceAllString(query, fmt.Sprintf(localTimeFormat, "$1"))
	query = extractUTCPattern.ReplaceAllString(query, fmt.Sprintf(localTimeFormat, "$1 AT TIME ZONE 'UTC'"))
	query = strings.NewReplacer("SYS_EXTRACT_UTC(SYSTIMESTAMP)", "LOCALTIMESTAMP(6)", "SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')", "'OWNER'",
		"SYS_CONTEXT('USERENV', 'SESSION_USER')", "'"+s.account+"'").Replace(intervalPattern.ReplaceAllString(query, "($1) * INTERVAL '1' SECOND"))
	boundQueries := make([]string, elementCount)
	for elementIndex := range boundQueries {
		boundQueries[elementIndex] = bindOrLiteralPattern.ReplaceAllStringFunc(query, func(match string) string {
			for _, arg := range args {
				if match == ":"+arg.Name || match[0] == ':' && arg.Name == "" {
					return formatH2Literal(arg.Value, elementIndex)
				}
			}
			return match
		})
	}
	return strings.Join(boundQueries, ";"), nil
}

func formatH2Literal(value driver.Value, elementIndex int) string {
	if array := reflect.ValueOf(value); array.Kind() == reflect.Slice {
		value = must(driver.DefaultParameterConverter.ConvertValue(array.Index(elementIndex).Interface()))
	}
	quoteString := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	switch value := value.(type) {
	case int64:
		return fmt.Sprintf("CAST(%d AS BIGINT)", value)
	case string:
		if value != "" {
			return "CAST(" + quoteString(value) + " AS VARCHAR)"
		}
	}
	return "CAST(NULL AS VARCHAR)"
}

// runStatement runs one statement. Like go-ora, it returns every value as text.
func (s *h2Session) runStatement(query string, args []driver.NamedValue) (*h2Rows, error) {
	if s.connCtx.Err() != nil {
		return nil, driver.ErrBadConn
	}
	switch {
	case strings.HasPrefix(query, "ALTER SESSION"):
		return &h2Rows{}, nil
	case query == "SET TRANSACTION READ ONLY" && s.readOnly:
		return nil, network.NewOracleError(1453)
	case query == "SET TRANSACTION READ ONLY", query == "ROLLBACK":
		s.readOnly = query != "ROLLBACK"
		return &h2Rows{}, nil
	case strings.HasSuffix(query, ";"):
		return nil, network.NewOracleError(911)
	}
	text, err := s.translateQuery(query, args)
	if err != nil {
		return nil, err
	}
	conn := s.txConn
	if conn == nil {
		conn = <-s.db
		defer func() { s.db <- conn }()
	}
	result, err := queryAllRows(context.WithoutCancel(s.connCtx), conn, text)
	if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok && oraCodes[serverErr.Code] != 0 {
		return nil, network.NewOracleError(oraCodes[serverErr.Code])
	}
	return result, err
}

func (s *h2Session) ExecContext(_ context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := s.runStatement(query, args)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(result.affectedRows), nil
}

func (s *h2Session) QueryContext(_ context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return s.runStatement(query, args)
}

func (s *h2Session) CheckNamedValue(arg *driver.NamedValue) error {
	return new(goora.Connection).CheckNamedValue(arg)
}

func (s *h2Session) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	s.txConn = <-s.db
	_, err := s.txConn.Exec(ctx, "BEGIN")
	return s, err
}

func (s *h2Session) endTransaction(statement string) error {
	if s.txConn == nil {
		return nil
	}
	_, err := s.txConn.Exec(context.WithoutCancel(s.connCtx), statement)
	s.db <- s.txConn
	s.txConn = nil
	return err
}

func (s *h2Session) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	return preparedQuery{queryer: s, query: query}, nil
}

func (s *h2Session) Commit() error                       { return s.endTransaction("COMMIT") }
func (s *h2Session) Rollback() error                     { return s.endTransaction("ROLLBACK") }
func (s *h2Session) Close() error                        { return s.Rollback() }
func (s *h2Session) Ping(context.Context) error          { return s.connCtx.Err() }
func (s *h2Session) ResetSession(context.Context) error  { return nil }
func (s *h2Session) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }
func (s *h2Session) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }

// preparedQuery is a driver.Stmt that supports only QueryContext.
type preparedQuery struct {
	driver.Stmt
	queryer driver.QueryerContext
	query   string
}

func (p preparedQuery) Close() error { return nil }

func (p preparedQuery) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return p.queryer.QueryContext(ctx, p.query, args)
}
