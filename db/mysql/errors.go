package mysql

import (
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

const (
	errSortAborted       = 1028
	errAccessDenied      = 1045
	errHostgroupLocked   = 9006 // ProxySQL
	errTableDenied       = 1142
	errNoSuchTable       = 1146
	errAccountLimit      = 1226
	errMaxStatementTime  = 1969 // MariaDB
	errMaxExecutionTime  = 3024
	errInsecureTransport = 3159
)

var transientErrorNumbers = []uint16{
	1041, 1135, errAccountLimit, // out of memory or threads, or the hourly query limit
	1053, 1152, 1927, 3032, 3169, 4031, // shutting down or offline, or the connection was closed
	1158, 1159, 1160, 1161, // network errors and timeouts
	1205, 1213, 3100, 3101, // lock wait, deadlock, or a conflict within a replication group
	errSortAborted, 1317, // the query was killed
	1047, 1290, 1836, // not ready or read-only, as during a failover
	1412, 1615, // a table definition changed during the statement
	2002, 2003, 2006, 2013, 9001, 9002, // MySQL Router or ProxySQL cannot reach the server
}

var (
	connectionLimitNumbers = []uint16{1040, 1203}
	// Errors for the SET statement that the driver builds from unrecognized URL options.
	sessionVariableErrorNumbers = []uint16{1054, 1064, 1193, 1227, 1229, 1231, 1232, 1238, 1298, 1621}
)

var errorCodes = sqlstore.ErrorCodes[uint16]{
	errcode.LoginDenied:            {1044, errAccessDenied, 1049, 1130, 1820, 1862, 3118},
	errcode.StatementRejected:      {errTableDenied, 1143, errNoSuchTable, 1054, 1048, 1264, 1364, 1366, 1406},
	errcode.ServerDiskFull:         {3, 1021, 1114},
	errcode.PacketTooLarge:         {1153},
	errcode.PreparedStatementLimit: {1461},
}

// definerErrorNumbers are those of a statement on a view whose definer is missing, locked or without privileges.
var definerErrorNumbers = []uint16{errAccessDenied, 1356, 1449}

// connectError is an error of the login or the session setup, as opposed to one of a later statement.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// wrapError prefixes err with the database label and marks it as transient if it is retryable.
func (s *server) wrapError(err error) error {
	number := errorNumber(err)
	_, isConnectError := errors.AsType[connectError](err)
	switch {
	case slices.Contains(definerErrorNumbers, number) && !isConnectError:
		err = errcode.ViewDefinerInvalid.Errorf(errcode.Values{},
			"the login succeeded, but a view on the server has a definer that no longer exists, or refers to something that its definer cannot read: %w", err)
	case number == errHostgroupLocked:
		err = errcode.ProxyHostgroupLocked.Errorf(errcode.Values{},
			"ProxySQL locked the connection to one hostgroup when fccimport set session variables such as max_length_for_sort_data, "+
				"and then routed a query to another: %w", err)
	case number == errMaxExecutionTime, number == errSortAborted && strings.Contains(err.Error(), "execution time"):
		err = sqlstore.WrapLimitError("max_execution_time", err)
	case number == errMaxStatementTime:
		err = sqlstore.WrapLimitError("max_statement_time", err)
	case slices.Contains(connectionLimitNumbers, number), number == errAccountLimit && strings.Contains(err.Error(), "connections"):
		err = sqlstore.WrapConnectionLimitError(err)
	case s.writable && errors.Is(err, driver.ErrBadConn):
		// The driver replaces the server's error with ErrBadConn so that database/sql reconnects.
		err = errcode.ControlReadOnly.Errorf(errcode.Values{}, "%w: the server closed the connection or is read-only", err)
	default:
		err = errorCodes.AddCode(err, number)
	}
	return sqlstore.WrapError(s.label, err, errors.Is(err, mysqldriver.ErrInvalidConn) || slices.Contains(transientErrorNumbers, number))
}

// annotateConnectError gives a code to a connection error that a URL option causes or resolves.
func annotateConnectError(err error, variables []string) error {
	switch number := errorNumber(err); {
	case len(variables) > 0 && slices.Contains(sessionVariableErrorNumbers, number):
		// Omit the server's message: it quotes the value, which may be a secret.
		return errcode.URLOptionRejected.Errorf(errcode.Values{},
			"the URL option %s is not a driver option, and the server rejects it as a session variable (error %d)", strings.Join(variables, " or "), number)
	case number == errInsecureTransport:
		return errcode.MySQLTLSRequired.Errorf(errcode.Values{}, "%w", err)
	case errors.Is(err, io.ErrUnexpectedEOF): // Outside the TLS handshake, the driver returns ErrInvalidConn.
		return errcode.MySQLTLSClosed.Errorf(errcode.Values{}, "the server closed the connection during the TLS handshake: %w", err)
	case errors.Is(err, mysqldriver.ErrNoTLS), sqlstore.IsTLSError(err):
		return errcode.MySQLTLSFailed.Errorf(errcode.Values{}, "%w", err)
	}
	return err
}

// errorNumber returns the MySQL error number in err, or 0 if it has none.
func errorNumber(err error) uint16 {
	if serverErr, ok := errors.AsType[*mysqldriver.MySQLError](err); ok {
		return serverErr.Number
	}
	return 0
}
