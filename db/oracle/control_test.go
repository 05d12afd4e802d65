package oracle

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sijms/go-ora/v2/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestConcurrentMigrationsAreSerialized(t *testing.T) {
	s := newSchema(t)
	require.ErrorIs(t, s.openAsOwner().CheckReady(t.Context()), errcode.SchemaOutdated)
	var lockHolderCount atomic.Int32
	var wg sync.WaitGroup
	for range 3 {
		control := s.openAsOwner()
		wg.Go(func() {
			assert.NoError(t, control.WithMigrationLock(t.Context(), func() error {
				defer lockHolderCount.Add(-1)
				assert.EqualValues(t, 1, lockHolderCount.Add(1))
				time.Sleep(50 * time.Millisecond)
				return control.Migrate(t.Context())
			}))
		})
	}
	wg.Wait()
	// Simulate an interruption before the versions were recorded.
	execStatements(t, s.openAsOwner().db, "DELETE FROM fcc_legacy_version WHERE version_id > 0")
	rows, err := s.openMigratedControl().ListImportStates(t.Context())
	require.NoError(t, err)
	assert.Len(t, rows, 2)
}

func TestSecondMigrationResumesAfterInterruption(t *testing.T) {
	storetest.TestInterruptedUpgrade(t, migrations.Oracle, 4, func(t *testing.T, statements []string) storetest.ControlStore {
		s := newSchema(t)
		execStatements(t, s.openAsOwner().db, statements...)
		return s.openMigratedControl()
	})
}

func TestVersionTable(t *testing.T) {
	storetest.TestVersionTable(t, func(t *testing.T) (*sql.DB, storetest.Schema) {
		control := newSchema(t).openAsOwner()
		return control.db, control
	})
}

// createDeniedConn rejects every CREATE, as Oracle does for an account without the privilege, even if the table exists.
type createDeniedConn struct{ driverConn }

func (c createDeniedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	const codeInsufficientPrivileges = 1031
	if strings.HasPrefix(query, "CREATE") {
		return nil, network.NewOracleError(codeInsufficientPrivileges)
	}
	return c.driverConn.ExecContext(ctx, query, args)
}

func TestMigrateNeedsNoCreatePrivilegeAfterScript(t *testing.T) {
	s := newSchema(t)
	restrictedEndpoint := s.owner
	restrictedEndpoint.dial = func(ctx context.Context) (*abortableConn, error) {
		conn, err := s.owner.dial(ctx)
		if err == nil {
			conn.driverConn = createDeniedConn{conn.driverConn}
		}
		return conn, err
	}
	control := closeOnCleanup(t, newControl(restrictedEndpoint, ""))
	migrate := func() error {
		return control.WithMigrationLock(t.Context(), func() error { return control.Migrate(t.Context()) })
	}
	require.ErrorIs(t, migrate(), errcode.MigrationDenied)

	script, err := migrations.Oracle.BuildScript()
	require.NoError(t, err)
	execStatements(t, s.openAsOwner().db, servers.SplitStatements(script)...)
	require.NoError(t, migrate())
	findings, err := control.Inspect(t.Context(), model.Kinds())
	require.NoError(t, err)
	assert.Contains(t, findings, inspect.NewSuccess("the schema is up to date"))
	for _, finding := range findings {
		assert.Equal(t, inspect.OK, finding.Level, finding)
	}
}

func TestCheckTablesValidatesPlatformTables(t *testing.T) {
	control := newSchema(t).openMigratedControl()
	execStatements(t, control.db, "ALTER TABLE fcc_activation DROP CONSTRAINT fcc_activation_window_uk", "ALTER TABLE fcc_test DROP COLUMN duration_seconds")
	assert.Regexp(t, `fcc_test.duration_seconds is missing.*fcc_activation has no unique key on \(legacy_test_id, legacy_window_start\)`,
		control.CheckTables(t.Context()))
}

func TestUndoCannotDeleteLiveCampaign(t *testing.T) {
	ctx := t.Context()
	control := newSchema(t).openMigratedControl()
	execStatements(t, control.db, storetest.LiveCampaign...)
	state := model.ImportState{Kind: model.Speed, State: model.Running, Claim: "undo", Revision: 1}
	written, err := control.CompareAndSwapState(ctx, state, 0, time.Hour)
	require.NoError(t, err)
	require.True(t, written)
	holder := state.Holder()
	liveIDs := []int64{1, 2}
	require.NoError(t, errors.Join(control.ClearActivationSummaries(ctx, holder, liveIDs), control.DeleteActivations(ctx, holder, liveIDs),
		control.DeleteDevices(ctx, holder, 1, liveIDs), control.DeleteAnchors(ctx, holder, liveIDs)))
	var remainingRows int
	require.NoError(t, control.db.QueryRowContext(ctx, storetest.LiveCampaignRows).Scan(&remainingRows))
	assert.Equal(t, 4, remainingRows)
}
