package state_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const staleAfter = time.Minute

func acquireLease(t *testing.T, control *memstore.Control) (*state.Lease, error) {
	states, err := control.ListImportStates(t.Context())
	require.NoError(t, err)
	options := state.Options{Store: control, Retry: pipeline.Config{}.NewPolicy(kind), StaleAfter: staleAfter}
	return state.Acquire(t.Context(), options, &state.Start{Kinds: []model.Kind{kind}, Zone: time.UTC, States: states}, kind)
}

func TestExpiredLeaseIsTakenOverAndItsHolderCannotWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := memstore.NewControl()
		first, err := acquireLease(t, control)
		require.NoError(t, err)
		_, err = acquireLease(t, control)
		require.ErrorIs(t, err, errcode.ImportRunning)

		startedAt := time.Now()
		_, err = state.WaitForLeases(t.Context(), control, model.Kinds(), staleAfter, nil)
		require.NoError(t, err)
		assert.InDelta(t, staleAfter, time.Since(startedAt), float64(time.Second))
		_, err = acquireLease(t, control)
		require.NoError(t, err)
		assert.ErrorIs(t, first.EnterPhase(t.Context(), model.Copying), store.ErrClaimLost)
	})
}

func TestLiveHolderRefusesAWaiterAndSeesAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := memstore.NewControl()
		lease, err := acquireLease(t, control)
		require.NoError(t, err)
		ctx, interrupt := context.WithCancelCause(t.Context())
		go lease.KeepAlive(ctx, interrupt)
		_, err = state.WaitForLeases(t.Context(), control, model.Kinds(), staleAfter, nil)
		require.ErrorIs(t, err, errcode.ImportRunning)

		require.NoError(t, control.RequestStop(t.Context(), kind, staleAfter))
		<-ctx.Done()
		assert.ErrorIs(t, context.Cause(ctx), state.ErrStopped)
	})
}

func TestRetryOfAPendingBatchKeepsItsTokenAndCommitMovesTheCursor(t *testing.T) {
	control := memstore.NewControl()
	lease, err := acquireLease(t, control)
	require.NoError(t, err)
	newBatch := func(ids ...int64) *model.Batch {
		return &model.Batch{IDs: ids, Stats: model.BatchStats{Rows: int64(len(ids)), End: model.Cursor{Second: firstDay, ID: slices.Max(ids)}}}
	}
	original := newBatch(1, 2, 3)
	smaller := newBatch(1, 2)
	next := newBatch(3)
	require.NoError(t, lease.MarkPending(t.Context(), original, time.Now()))
	require.NoError(t, lease.MarkPending(t.Context(), smaller, time.Now()))
	assert.Equal(t, original.Token, smaller.Token)

	require.NoError(t, lease.CommitBatch(t.Context(), smaller.Stats, true))
	history, err := state.LoadHistory(t.Context(), control, kind)
	require.NoError(t, err)
	assert.Equal(t, model.Cursor{Second: firstDay, ID: 2}, history.Current.Cursor)
	assert.Equal(t, model.Counters{RowsSkipped: 2}, history.Passes[0].Counters)
	assert.False(t, history.Current.Pending.Exists())
	require.NoError(t, lease.MarkPending(t.Context(), next, time.Now()))
	assert.NotEqual(t, original.Token, next.Token)
}

func TestAbortIsFailedOnlyForAPermanentError(t *testing.T) {
	for _, test := range []struct {
		cause         error
		expectedState model.State
		expectedCode  errcode.Code
		hasError      bool
	}{
		{state.ErrStopped, model.Idle, "", false},
		{state.ErrShutdown, model.Idle, "", false},
		{retry.MarkTransient(errors.New("connection refused")), model.Idle, "", true},
		{errcode.RowsLost.Errorf(errcode.Values{}, "rows are lost"), model.Failed, errcode.RowsLost, true},
	} {
		control := memstore.NewControl()
		lease, err := acquireLease(t, control)
		require.NoError(t, err)
		require.NoError(t, lease.Abort(t.Context(), test.cause))
		history, err := state.LoadHistory(t.Context(), control, kind)
		require.NoError(t, err)
		assert.Equal(t, test.expectedState, history.Current.State, test.cause)
		assert.Equal(t, test.expectedCode, history.Current.LastErrorCode, test.cause)
		assert.Equal(t, test.hasError, history.Current.LastError != "", test.cause)
	}
}
