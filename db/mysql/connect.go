// Package mysql implements the source and control stores for MySQL and MariaDB. sqlc generates its
// queries from sql/mysql.
package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"slices"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

var sessionStatements = sqlfiles.Load("mysql/session.sql")

// server is a connection pool and the label that prefixes its errors.
type server struct {
	db    *sql.DB
	label string
	// writable is true for the control database.
	writable bool
}

// Close closes the connection pool.
func (s *server) Close() error { return s.db.Close() }

// openPool creates a pool whose connections each run the statements named in statementNames. It does not connect.
func openPool(role string, config *mysqldriver.Config, statementNames ...string) (server, error) {
	isControl := role == sqlstore.ControlRole
	// A demoted primary keeps its connections open after its address is reassigned to the new primary.
	config.RejectReadOnly = isControl
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return server{}, fmt.Errorf("create connector for %s: %w", config.Addr, err)
	}
	db := sqlstore.OpenPool(role, sessionConnector{connector, slices.Sorted(maps.Keys(config.Params)), statementNames, !isControl})
	return server{db, fmt.Sprintf("%s database (%s/%s)", role, config.Addr, config.DBName), isControl}, nil
}

type sessionConnector struct {
	driver.Connector
	variables  []string // URL options that the driver sets as session variables
	statements []string
	isSource   bool
}

func (c sessionConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, connectError{annotateConnectError(err, c.variables)}
	}
	for _, name := range c.statements {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, sessionStatements.Get(name), nil); err != nil {
			return nil, errors.Join(fmt.Errorf("run session statement %s: %w", name, err), conn.Close())
		}
	}
	named := namedConn{conn.(driverConn)}
	if c.isSource {
		return newSourceConn(named), nil
	}
	return named, nil
}
