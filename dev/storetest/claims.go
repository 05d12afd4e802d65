package storetest

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c controlSuite) testInitialState(t *testing.T) {
	require.NoError(t, c.CheckReady(t.Context()))
	require.NoError(t, c.CheckTables(t.Context()))
	for _, kind := range model.Kinds() {
		require.NoError(t, c.RequestStop(t.Context(), kind, shortStaleAfter))
		c.assertState(t, model.ImportState{Kind: kind, State: model.Idle}, "RequestStop does not change a new row")
		state := c.getState(t, kind)
		assert.False(t, state.StopRequested)
		assert.True(t, state.HeartbeatAt.IsZero())
		assert.WithinDuration(t, time.Now(), state.Now, 10*time.Minute, "the clock is read in UTC")
		assert.ErrorIs(t, newResult(c.RecordHeartbeat(t.Context(), model.Holder{Kind: kind, Claim: "unknown"}, model.Progress{})).err, store.ErrClaimLost)
	}
}

// newFullPass has a different value in every field.
func newFullPass(id int64, kind model.Kind) model.Pass {
	pass := model.Pass{
		ID: id, Kind: kind, Backfill: true, State: model.Failed, Zone: "America/Argentina/ComodRivadavia",
		From: parseLocalTime("1901-01-01"), Cutoff: parseLocalTime("1970-01-01"), MaxID: newNullInt64(math.MaxInt64),
		StartedAt: parseUTC("2024-03-10 02:30:00.999"), FinishedAt: parseUTC("2040-11-04 01:30:00.001"), Attempts: 3,
		RowsImported: bigID, RowsSkipped: 1<<32 + 1, RowsLateSkipped: 1<<32 + 2,
		TierParseFailed: 1<<32 + 3, BytesOverflowCount: 1<<32 + 4, DevicesUnresolved: 1<<32 + 5,
		RowsLost: 1<<32 + 6, LastError: specialText + strings.Repeat("📡", 2000-len([]rune(specialText))),
		ToolVersion: "v1.2.3-rc.1+dirty", SQLHash: strings.Repeat("0f", 32),
		DevicesFirstUnresolved: 1<<32 + 9, BacklogAfter: model.Backlog{Counted: true, Rows: 1<<32 + 10, Waiting: 1<<32 + 11},
		ActiveDuration: 1000*time.Hour + time.Millisecond, TimestampMode: model.TimestampInstant, ViewsHash: strings.Repeat("1e", 32),
	}
	for i := range 201 {
		pass.Warnings = append(pass.Warnings, fmt.Sprint(i, strings.Repeat(specialText, 6)))
	}
	return pass
}

var fullProgress = model.Progress{
	RowsPerSecond: 1<<32 + 7, Done: 1<<32 + 12, Total: 1<<32 + 13, WaitingFor: strings.Repeat("📡", 500), ProgressAt: parseUTC("2024-05-06 07:08:09.010"),
}

func (c controlSuite) testAllFields(t *testing.T) {
	other := c.getState(t, model.Speed)
	claimedState := c.acquireClaim(t, model.Latency)
	minimalState := claimedState
	c.assertState(t, minimalState, "null fields stay null")

	claimedState = model.ImportState{
		Pass: newFullPass(bigID+1, claimedState.Kind), Claim: claimedState.Claim, Revision: claimedState.Revision,
		RecordedZone: "Pacific/Apia", Watermark: parseLocalTime("2024-03-10"), WatermarkID: newNullInt64(math.MinInt64), StoredRows: bigID + 2,
		Phase: model.Finalizing, BatchCount: math.MaxUint32, Cursor: model.Cursor{Second: parseLocalTime("2024-03-10 02:30:59"), ID: -bigID},
		Pending: model.PendingBatch{
			MinID: -bigID - 2, End: model.Cursor{Second: parseLocalTime("1969-12-31 23:59:59"), ID: bigID + 4}, Rows: 1_000_000, Deadline: parseUTC("2040-01-02 03:04:05"),
		},
		RowEstimate: newNullInt64(bigID + 6), Progress: fullProgress, ConfiguredRate: bigID + 20, Ledger: strings.Repeat("ledger ", 10_000),
		LastErrorCode: errcode.RowsLost, LastErrorValues: errcode.Values{Kind: "SPEED", IDs: []int64{bigID}, Name: "é"},
		RecordedTimestampMode: model.TimestampLocal, Backlog: model.Backlog{Counted: true, Rows: 1<<32 + 14, Waiting: 1<<32 + 15},
		SourceNewestStart: parseLocalTime("2037-01-02 03:04:05.678"), MaxUndonePassID: bigID + 8, UndoFrom: bigID + 10,
		VerifyFrom: 9, StopRequested: true, HeartbeatAt: parseUTC("2001"), Now: parseUTC("2002"),
	}
	c.saveState(t, &claimedState)
	c.assertState(t, claimedState, "every field set")
	row := c.getState(t, claimedState.Kind)
	assert.Zero(t, row.VerifyFrom, "a write ignores VerifyFrom")
	assert.NotEmpty(t, row.InstallationID, "a write ignores InstallationID")
	assert.Equal(t, c.getState(t, model.Speed).InstallationID, c.getState(t, model.Latency).InstallationID)
	assert.False(t, row.StopRequested, "a write ignores the stop flag it is given")
	assert.WithinDuration(t, row.Now, row.HeartbeatAt, time.Minute, "a write ignores the heartbeat it is given")

	zeroState := minimalState
	zeroState.Revision = claimedState.Revision
	zeroState.State = model.Completed
	zeroState.MaxID = newNullInt64(0)
	zeroState.WatermarkID = newNullInt64(0)
	zeroState.RowEstimate = newNullInt64(0)
	zeroState.Backlog = model.Backlog{Counted: true}
	zeroState.BacklogAfter = model.Backlog{Counted: true}
	zeroState.Cursor = model.Cursor{Second: model.UnixEpoch}
	zeroState.Pending = model.PendingBatch{End: model.Cursor{Second: model.MinLocalTime}, Rows: 1, Deadline: parseUTC("1970")}
	c.saveState(t, &zeroState)
	c.assertState(t, zeroState, "zero is not null")

	minimalState.Revision = zeroState.Revision
	c.saveState(t, &minimalState)
	c.assertState(t, minimalState, "every field cleared")
	c.assertState(t, other, "the other kind")
}

func (c controlSuite) testConcurrentAcquire(t *testing.T) {
	idleState := c.releaseClaim(t, model.Speed)
	contenders := make([]model.ImportState, 12)
	outcomes := make([]result[bool], 12)
	var group sync.WaitGroup
	for i := range contenders {
		contenders[i] = newClaimedState(idleState)
		group.Go(func() {
			outcomes[i] = newResult(c.CompareAndSwapState(t.Context(), contenders[i], idleState.Revision, longStaleAfter))
		})
	}
	group.Wait()
	var winners []model.ImportState
	for i, outcome := range outcomes {
		if outcome.requireValue(t) {
			winners = append(winners, contenders[i])
		}
	}
	require.Len(t, winners, 1)
	c.assertState(t, winners[0], "the winner's row")
	assert.False(t, c.compareAndSwap(t, newClaimedState(winners[0]), winners[0].Revision, longStaleAfter), "acquiring an active claim")
}

func (c controlSuite) testRevisions(t *testing.T) {
	first := c.acquireClaim(t, model.Speed)
	assert.True(t, c.compareAndSwap(t, first, first.Revision-1, longStaleAfter), "the claim, repeated")
	newRevision := func(offset int64) model.ImportState {
		next := first
		next.Revision = first.Revision + offset
		next.BatchCount = uint32(offset)
		return next
	}
	assert.True(t, c.compareAndSwap(t, newRevision(1), first.Revision, longStaleAfter))
	assert.True(t, c.compareAndSwap(t, newRevision(1), first.Revision, longStaleAfter), "a write that changes nothing, repeated")
	assert.True(t, c.compareAndSwap(t, newRevision(3), first.Revision, longStaleAfter), "after one write whose reply was lost and one that never arrived")
	assert.False(t, c.compareAndSwap(t, newRevision(2), first.Revision, longStaleAfter), "an older write, delayed")
	assert.False(t, c.compareAndSwap(t, first, first.Revision-1, longStaleAfter), "the claim, delayed")
	assert.False(t, c.compareAndSwap(t, newRevision(5), first.Revision+4, longStaleAfter), "a row that has gone back to an earlier revision")
	c.assertState(t, newRevision(3), "refused writes")

	last := newRevision(4)
	last.State = model.Completed
	assert.True(t, c.compareAndSwap(t, last, last.Revision-1, longStaleAfter))
	assert.True(t, c.compareAndSwap(t, last, last.Revision-1, longStaleAfter), "the release, repeated")
	assert.False(t, c.compareAndSwap(t, newClaimedState(newRevision(3)), last.Revision-1, longStaleAfter), "acquiring a row that has changed since it was read")
	next := c.acquireClaim(t, model.Speed)
	assert.False(t, c.compareAndSwap(t, newRevision(9), last.Revision, longStaleAfter), "the former holder")
	c.assertState(t, next, "the next holder's row")
}

func (c controlSuite) testHeartbeat(t *testing.T) {
	claimedState := c.acquireClaim(t, model.Speed)
	sendHeartbeat := func(holder model.Holder) result[bool] {
		return newResult(c.RecordHeartbeat(t.Context(), holder, model.Progress{}))
	}
	renewsHeartbeat := func(action func()) bool {
		before := c.getState(t, claimedState.Kind).HeartbeatAt
		time.Sleep(20 * time.Millisecond)
		action()
		return c.getState(t, claimedState.Kind).HeartbeatAt.After(before)
	}
	assert.True(t, renewsHeartbeat(func() { assert.False(t, sendHeartbeat(claimedState.Holder()).requireValue(t)) }), "a heartbeat")
	assert.True(t, renewsHeartbeat(func() { c.saveState(t, &claimedState) }), "a write")
	assert.False(t, renewsHeartbeat(func() { require.NoError(t, c.RequestStop(t.Context(), claimedState.Kind, longStaleAfter)) }), "a stop")
	assert.False(t, renewsHeartbeat(func() {
		assert.ErrorIs(t, sendHeartbeat(model.Holder{Kind: claimedState.Kind, Claim: "another"}).err, store.ErrClaimLost)
	}), "a heartbeat with another claim")
	for range 20 {
		sendHeartbeat(claimedState.Holder()).requireValue(t) // Two heartbeats within one clock tick change no column.
	}
	c.assertState(t, claimedState, "heartbeats")
	newResult(c.RecordHeartbeat(t.Context(), claimedState.Holder(), fullProgress)).requireValue(t)
	claimedState.Progress = fullProgress
	c.assertState(t, claimedState, "a heartbeat stores the progress")
	require.ErrorIs(t, sendHeartbeat(model.Holder{Kind: model.Latency, Claim: claimedState.Claim}).err, store.ErrClaimLost)
	c.releaseClaim(t, claimedState.Kind)
	assert.ErrorIs(t, sendHeartbeat(claimedState.Holder()).err, store.ErrClaimLost, "after the release")
}

func (c controlSuite) testStopFlag(t *testing.T) {
	claimedState := c.acquireClaim(t, model.Speed)
	other := c.acquireClaim(t, model.Latency)
	isStopRequested := func(state model.ImportState) bool {
		stop := newResult(c.RecordHeartbeat(t.Context(), state.Holder(), model.Progress{})).requireValue(t)
		assert.Equal(t, stop, c.getState(t, state.Kind).StopRequested)
		return stop
	}
	for range 2 {
		require.NoError(t, c.RequestStop(t.Context(), claimedState.Kind, longStaleAfter))
	}
	assert.True(t, isStopRequested(claimedState))
	assert.False(t, isStopRequested(other))
	c.assertState(t, claimedState, "a stop of a live holder")

	c.saveState(t, &claimedState)
	assert.True(t, isStopRequested(claimedState), "after the holder's write")
	time.Sleep(expiryDelay)
	claimedState.Revision++
	assert.True(t, c.compareAndSwap(t, claimedState, claimedState.Revision-1, shortStaleAfter))
	assert.True(t, isStopRequested(claimedState), "after a write by a holder with a stale heartbeat")
	assert.False(t, isStopRequested(c.acquireClaim(t, claimedState.Kind)), "after a new claim")
}

func (c controlSuite) testStaleTakeover(t *testing.T) {
	claimedState := c.acquireClaim(t, model.Speed)
	require.NoError(t, c.RequestStop(t.Context(), claimedState.Kind, longStaleAfter))
	time.Sleep(expiryDelay)
	state := c.getState(t, claimedState.Kind)
	assert.Greater(t, state.Now.Sub(state.HeartbeatAt), shortStaleAfter)

	successor := newClaimedState(claimedState)
	assert.False(t, c.compareAndSwap(t, successor, claimedState.Revision, longStaleAfter), "the heartbeat is newer than staleAfter")
	assert.False(t, c.compareAndSwap(t, successor, claimedState.Revision-1, shortStaleAfter), "changed since it was read")
	assert.True(t, c.compareAndSwap(t, successor, claimedState.Revision, shortStaleAfter))
	assert.False(t, c.getState(t, claimedState.Kind).StopRequested)

	require.ErrorIs(t, newResult(c.RecordHeartbeat(t.Context(), claimedState.Holder(), model.Progress{})).err, store.ErrClaimLost)
	time.Sleep(expiryDelay)
	claimedState.Revision += 2
	assert.False(t, c.compareAndSwap(t, claimedState, claimedState.Revision-2, shortStaleAfter), "the former holder, although its successor is stale too")
	c.assertState(t, successor, "the new holder's row")
}

func (c controlSuite) testStaleStop(t *testing.T) {
	claimedState := c.acquireClaim(t, model.Speed)
	claimedState.BatchCount = 4
	claimedState.Cursor = model.Cursor{Second: parseLocalTime("2024-05-01 18:00:01"), ID: 9}
	claimedState.Pending = model.PendingBatch{MinID: 10, End: model.Cursor{Second: parseLocalTime("2024-05-01 18:00:02"), ID: 12}, Rows: 3, Deadline: parseUTC("2024-06-01")}
	c.saveState(t, &claimedState)
	time.Sleep(expiryDelay)
	for range 2 {
		require.NoError(t, c.RequestStop(t.Context(), claimedState.Kind, shortStaleAfter))
	}
	expected := claimedState
	expected.State = model.Idle
	expected.Claim = ""
	expected.Phase = ""
	expected.Revision = claimedState.Revision + 1
	c.assertState(t, expected, "the cursor and the pending batch are preserved")

	claimedState.Revision++
	assert.False(t, c.compareAndSwap(t, claimedState, claimedState.Revision-1, shortStaleAfter), "the former holder")
	require.ErrorIs(t, newResult(c.RecordHeartbeat(t.Context(), claimedState.Holder(), model.Progress{})).err, store.ErrClaimLost)
	assert.True(t, c.compareAndSwap(t, newClaimedState(expected), expected.Revision, longStaleAfter))
	assert.False(t, c.getState(t, claimedState.Kind).StopRequested)
}

func (c controlSuite) testVerifications(t *testing.T) {
	ctx := t.Context()
	claimedState := c.acquireClaim(t, model.Speed)
	claimedState.ID = 7
	c.saveState(t, &claimedState)
	require.NoError(t, c.RequireVerification(ctx, claimedState.Kind, 5))
	require.NoError(t, c.RequireVerification(ctx, claimedState.Kind, 7))
	require.NoError(t, c.ClearVerification(ctx, claimedState.Kind, 5))
	c.saveState(t, &claimedState)
	assert.EqualValues(t, 5, c.getState(t, claimedState.Kind).VerifyFrom, "VerifyFrom keeps its first value until the last pass is verified")
	assert.Zero(t, c.getState(t, model.Latency).VerifyFrom)
	require.NoError(t, c.ClearVerification(ctx, claimedState.Kind, 7))
	assert.Zero(t, c.getState(t, claimedState.Kind).VerifyFrom)
	c.assertState(t, claimedState, "the revision is unchanged")
}

func (c controlSuite) testThrottle(t *testing.T) {
	assert.Zero(t, newResult(c.GetThrottle(t.Context())).requireValue(t))
	assertThrottle := func(err error, expected model.Throttle) {
		t.Helper()
		require.NoError(t, err)
		assert.Equal(t, expected, newResult(c.GetThrottle(t.Context())).requireValue(t))
	}
	assertThrottle(c.SetPaused(t.Context(), true), model.Throttle{Paused: true})
	assertThrottle(c.SetRate(t.Context(), newNullInt64(bigID)), model.Throttle{Paused: true, MaxRowsPerSecond: newNullInt64(bigID)})
	assertThrottle(c.SetPaused(t.Context(), false), model.Throttle{MaxRowsPerSecond: newNullInt64(bigID)})
	assertThrottle(c.SetRate(t.Context(), newNullInt64(0)), model.Throttle{MaxRowsPerSecond: newNullInt64(0)})
	assertThrottle(c.SetRate(t.Context(), sql.NullInt64{}), model.Throttle{})
}
