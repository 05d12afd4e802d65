package clickhouse

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func newDeadlineFunc(timeout time.Duration) store.DeadlineFunc {
	return func(context.Context) (time.Time, error) { return time.Now().Add(timeout), nil }
}

func TestDeletionDeadlineAppliesToItsArrival(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		database := newMigratedDatabase(t)
		target := mustOpen(t, withProtocol(database.CreateTestAccount(t, servers.ClickHouseMigrator)), "")
		require.NoError(t, insertRows(t.Context(), target, 3, getFutureDeadline()))
		pass := idrange.Range{First: 1, Last: 1}
		for _, test := range []struct {
			timeout      time.Duration
			expectedRows string
		}{{-time.Minute, "3"}, {time.Minute, "0"}} {
			require.NoError(t, target.DeletePasses(t.Context(), model.Latency, pass, newDeadlineFunc(test.timeout)))
			// A mutation that kept now() would decide again for each part, whenever it runs.
			counts, err := rig.QueryRows(t.Context(), database.DB,
				"SELECT (SELECT count() FROM fcc_result_latency), count() FROM system.mutations WHERE database = currentDatabase() AND position(command, 'now(') > 0")
			require.NoError(t, err)
			assert.Equal(t, [][]string{{test.expectedRows, "0"}}, counts)
		}
	})
}

func TestInterruptedDeletionWaitsForSameMutation(t *testing.T) {
	database := newMigratedDatabase(t)
	target := mustOpen(t, database.CreateTestAccount(t, servers.ClickHouseMigrator), "")
	require.NoError(t, insertRows(t.Context(), target, 3, getFutureDeadline()))
	hasUnfinishedDeletion := func() bool {
		isUnfinished, err := target.HasUnfinishedDeletion(t.Context(), model.Latency)
		assert.NoError(t, err)
		return isUnfinished
	}
	pass := idrange.Range{First: 1, Last: 1}
	execStatements(t, database.DB, "SYSTEM STOP MERGES fcc_result_latency")
	require.NoError(t, target.DeletePasses(t.Context(), model.Latency, idrange.Range{First: 1, Last: 0}, nil))
	require.False(t, hasUnfinishedDeletion(), "the check of the privilege must not mutate")

	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { result <- target.DeletePasses(ctx, model.Latency, pass, newDeadlineFunc(time.Minute)) }()
	require.Eventually(t, hasUnfinishedDeletion, time.Minute, 10*time.Millisecond)
	cancel()
	require.ErrorIs(t, <-result, context.Canceled)
	ctx, cancel = context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, target.DeletePasses(ctx, model.Latency, pass, newDeadlineFunc(time.Minute)), context.DeadlineExceeded)

	execStatements(t, database.DB, "SYSTEM START MERGES fcc_result_latency")
	require.NoError(t, target.DeletePasses(t.Context(), model.Latency, pass, newDeadlineFunc(time.Minute)))
	assert.False(t, hasUnfinishedDeletion())
	counts, err := rig.QueryRows(t.Context(), database.DB,
		"SELECT (SELECT count() FROM fcc_result_latency), count() FROM system.mutations WHERE database = currentDatabase()")
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"0", "1"}}, counts)
}

func TestDeletionNeedsGrant(t *testing.T) {
	login := newMigratedDatabase(t).CreateTestAccount(t, servers.ClickHouseImporter)
	forEachProtocol(t, func(t *testing.T, withProtocol func(servers.Login) servers.Login) {
		err := mustOpen(t, withProtocol(login), "").DeletePasses(t.Context(), model.Speed, idrange.Range{First: 1, Last: 0}, nil)
		require.ErrorIs(t, err, errcode.TargetGrantMissing)
		assert.ErrorContains(t, err, "ALTER DELETE")
	})
}
