package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// refusingServer is a connector and a connection that answers every statement with err.
type refusingServer struct {
	driver.Connector
	driver.Conn
	err error
}

func (s refusingServer) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (s refusingServer) Prepare(string) (driver.Stmt, error)          { return nil, s.err }
func (refusingServer) Close() error                                   { return nil }

func TestDeniedMigrationLockHasCode(t *testing.T) {
	for number, isDenied := range map[uint16]bool{1105: true, 1235: true, 1213: false} {
		db := sql.OpenDB(refusingServer{err: &mysqldriver.MySQLError{Number: number}})
		control := &Control{db: db}
		err := control.WithMigrationLock(t.Context(), func() error { return errors.New("migrated without the lock") })
		assert.Equal(t, number, errorNumber(err))
		assert.Equal(t, isDenied, errors.Is(err, errcode.MigrationLockDenied), err)
		assert.NoError(t, db.Close())
	}
}
