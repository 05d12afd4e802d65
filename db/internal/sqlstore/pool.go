package sqlstore

import (
	"database/sql"
	"database/sql/driver"
	"time"
)

// ControlRole is the control database's name in errors. The other role is the source.
const ControlRole = "control"

// ReadTimeout is the default time without a server response after which a connection is treated
// as lost. The URL can override it.
const ReadTimeout = 15 * time.Minute

const (
	// The maximum of 64 readers, plus 4 for the throttle query and the probes.
	maxSourceConnections  = 64 + 4
	maxControlConnections = 16
)

// OpenPool returns a pool with the connection limit for role.
func OpenPool(role string, connector driver.Connector) *sql.DB {
	db := sql.OpenDB(connector)
	maxConnections := maxSourceConnections
	if role == ControlRole {
		maxConnections = maxControlConnections
		// A process that only reads would otherwise stay connected to a demoted primary.
		db.SetConnMaxLifetime(time.Minute)
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}
