package oracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/sijms/go-ora/v2/network"
)

var errSimulatedCrash = errors.New("simulated process crash")

// faultInjector injects faults into the connections of one simulated process.
type faultInjector struct {
	remainingSteps     atomic.Int64 // decremented before and after each statement; the process crashes when it is negative
	snapshotErrorCount atomic.Int64 // number of queries that failed with ORA-01555
}

const rowsPerSnapshot = 150

func (f *faultInjector) wrapEndpoint(dbEndpoint endpoint) endpoint {
	return endpoint{address: dbEndpoint.address, dial: func(ctx context.Context) (*abortableConn, error) {
		conn, err := dbEndpoint.dial(ctx)
		if err == nil {
			conn.driverConn = faultyConn{conn.driverConn, f}
		}
		return conn, err
	}}
}

type faultyConn struct {
	driverConn
	*faultInjector
}

func (c faultyConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stepCost := int64(1)
	if query == statements.Get("RecordHeartbeat") {
		stepCost = 0 // Heartbeats follow the clock, so on a slow server they alone would use up the steps.
	}
	if c.remainingSteps.Add(-stepCost) < 0 {
		return nil, errSimulatedCrash
	}
	result, err := c.driverConn.ExecContext(ctx, query, args)
	if c.remainingSteps.Add(-stepCost) < 0 {
		return nil, errSimulatedCrash
	}
	return result, err
}

func (c faultyConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if !strings.Contains(query, "start_text") {
		return c.driverConn.PrepareContext(ctx, query)
	}
	return preparedQuery{queryer: expiringQueryer(c), query: query}, nil
}

type expiringQueryer faultyConn

func (q expiringQueryer) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := q.driverConn.QueryContext(ctx, query, args)
	return &expiringRows{Rows: rows, faultInjector: q.faultInjector}, err
}

type expiringRows struct {
	driver.Rows
	*faultInjector
	fetchedRows int
}

func (r *expiringRows) Next(values []driver.Value) error {
	r.fetchedRows++
	if r.fetchedRows > rowsPerSnapshot {
		r.snapshotErrorCount.Add(1)
		return network.NewOracleError(1555)
	}
	return r.Rows.Next(values)
}
