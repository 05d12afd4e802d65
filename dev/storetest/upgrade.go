package storetest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/model"
)

// BuildReleasedSchema returns the statements that reproduce a version 0.1.0 control database after
// one speed pass, and the statements that `migrate sql --from 2` prints.
func BuildReleasedSchema(t *testing.T, dialect migrations.Dialect) (released, upgrade []string) {
	t.Helper()
	return append(BuildReleasedStatements(t, dialect, 1),
		"UPDATE fcc_legacy_import SET state = 'COMPLETED', pass_id = 1, recorded_zone = 'UTC', rows_imported = 7, stored_rows = 7, devices_unresolved = 3 WHERE kind = 'SPEED'",
		`INSERT INTO fcc_legacy_pass (pass_id, kind, state, backfill, attempts, rows_imported, rows_skipped, rows_late_skipped,
			tier_parse_failed, bytes_overflow_count, devices_unresolved, rows_lost) VALUES (1, 'SPEED', 'COMPLETED', 0, 1, 7, 0, 0, 0, 0, 3, 0)`,
	), servers.SplitStatements(newResult(dialect.BuildScriptFrom(2, migrations.Topology{})).requireValue(t))
}

// RequireUpgraded asserts that store contains the upgraded data of [BuildReleasedSchema].
func RequireUpgraded(t *testing.T, store ControlStore) {
	t.Helper()
	c := controlSuite{store}
	require.NoError(t, c.CheckReady(t.Context()))
	pass := model.Pass{
		ID: 1, Kind: model.Speed, State: model.Completed, RowsImported: 7, DevicesUnresolved: 3,
		DevicesFirstUnresolved: 3, TimestampMode: model.TimestampLocal,
	}
	c.assertState(t, model.ImportState{Pass: pass, RecordedZone: "UTC", RecordedTimestampMode: model.TimestampLocal, StoredRows: 7}, "the kind that has rows")
	c.assertState(t, model.ImportState{Kind: model.Latency, State: model.Idle}, "the kind that has none")
	history := newResult(c.ListPasses(t.Context(), "", onePage)).requireValue(t)
	require.Len(t, history, 1)
	pass.Attempts = 1
	assert.Equal(t, normalizePass(pass), normalizePass(history[0]))
	assert.Zero(t, newResult(c.GetThrottle(t.Context())).requireValue(t))
	assert.Empty(t, newResult(c.ListExceptions(t.Context(), "", onePage)).requireValue(t))
}

// TestInterruptedUpgrade interrupts the second migration after statement 1, 1+step, 1+2*step and so on.
// migrate executes statements on an empty database, and then migrates it.
func TestInterruptedUpgrade(t *testing.T, dialect migrations.Dialect, step int, migrate func(t *testing.T, statements []string) ControlStore) {
	released, upgrade := BuildReleasedSchema(t, dialect)
	for executedCount := 1; executedCount < len(upgrade); executedCount += step {
		RequireUpgraded(t, migrate(t, slices.Concat(released, upgrade[:executedCount])))
	}
}
