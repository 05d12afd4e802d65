package throttle_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memenv"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestReadersAndRateLimitBoundSourceLoad(t *testing.T) {
	const rateLimit, rowCount = 2000, 20_000
	for _, readers := range []int{1, 2, 3} {
		synctest.Test(t, func(t *testing.T) {
			e := memenv.New(t, memenv.NewRows(1, rowCount, 1))
			e.Config.Readers = readers
			e.Config.MaxRowsPerSecond = rateLimit
			startTime := time.Now()
			require.EqualValues(t, rowCount, e.CompletePass().RowsStored)
			assert.InEpsilon(t, rateLimit, float64(e.Source.TakeReadCount())/time.Since(startTime).Seconds(), 0.05)

			e = memenv.New(t, memenv.NewRows(1, 2000, 1))
			e.Config.Readers = readers
			e.Config.ChunkRows = 100
			e.CompletePass()
			_, peakQueries := e.Source.TakeLoad()
			assert.EqualValues(t, readers, peakQueries)
		})
	}
}

func TestBackfillRateLimitIgnoresStoredIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := memenv.New(t, memenv.NewRows(1, 20_000, 1))
		e.Config.MaxRowsPerSecond = 10_000
		lateRows := append(e.DeleteRows(100, 100), e.DeleteRows(19_000, 19_000)...)
		e.CompletePass()
		e.PutRows(lateRows...)
		startTime := time.Now()
		assert.EqualValues(t, 2, e.Run(pipeline.Request{Backfill: true}).RowsImported)
		assert.Less(t, time.Since(startTime), time.Second, "of virtual time")
	})
}

// loadedSource returns load as the throttle query's result, or an error if load is negative.
type loadedSource struct {
	store.Source
	load atomic.Int64
}

func (s *loadedSource) IsBusy(context.Context, string) (bool, error) {
	if s.load.Load() < 0 {
		return false, errors.New("no such table")
	}
	return s.load.Load() > 0, nil
}

func TestNoReadsWhileThrottledOrPaused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rowCount = 60_000
		e := memenv.New(t, memenv.NewRows(1, rowCount, 1))
		source := &loadedSource{Source: e.Source}
		e.Config.Source = source
		e.Config.MaxRowsPerSecond = 1000
		e.Config.ThrottleQuery = "SELECT load"
		e.Start(pipeline.Request{})
		var readCount int64
		for reason, setCondition := range map[string]func(on int64){
			"the source is busy":     source.load.Store,
			"fails: no such table":   func(on int64) { source.load.Store(-on) },
			"An operator has paused": func(on int64) { require.NoError(t, e.Control.SetPaused(t.Context(), on == 1)) },
		} {
			time.Sleep(12 * time.Second)
			activeStatus := e.GetStatus()
			assert.Nil(t, activeStatus.WaitingFor)
			assert.Equal(t, model.Surveying, *activeStatus.Phase)
			assert.InEpsilon(t, 1000, *activeStatus.RowsPerSecond, 0.1)
			assert.InEpsilon(t, (rowCount-*activeStatus.PhaseRows)/1000, *activeStatus.ETASeconds, 0.1)

			setCondition(1)
			time.Sleep(2 * time.Second)
			readCount += e.Source.TakeReadCount()
			time.Sleep(20 * time.Minute)
			waitingStatus := e.GetStatus()
			assert.Zero(t, e.Source.TakeReadCount())
			assert.Contains(t, *waitingStatus.WaitingFor, reason)
			assert.Nil(t, waitingStatus.RowsPerSecond)
			assert.False(t, waitingStatus.Stale)
			assert.WithinDuration(t, time.Now().Add(-20*time.Minute), *waitingStatus.LastProgressAt, 3*time.Second)
			setCondition(0)
		}
		require.NoError(t, e.Control.SetRate(t.Context(), model.NewNullInt64(0)))
		time.Sleep(3 * time.Second)
		assert.EqualValues(t, rowCount, e.GetStatus().RowsStored, "the rate limit is removed")
		assert.Less(t, readCount+e.Source.TakeReadCount(), int64(rowCount*11/10), "rows are not read again after a pause")
	})
}

// droppingSource loses its connection at its first two reads, and is busy for an hour between them.
type droppingSource struct {
	store.Source
	readCount int
	busyUntil time.Time
}

func (s *droppingSource) IsBusy(context.Context, string) (bool, error) {
	return time.Now().Before(s.busyUntil), nil
}

func (s *droppingSource) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	s.readCount++
	if s.readCount > 2 {
		return s.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, emit)
	}
	if s.readCount == 1 {
		time.Sleep(2 * time.Second)
		s.busyUntil = time.Now().Add(time.Hour)
	}
	return retry.MarkTransient(errors.New("connection reset"))
}

func TestThrottleWaitDoesNotConsumeRetryBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := memenv.New(t, memenv.NewRows(1, 20, 1))
		source := &droppingSource{Source: e.Source}
		e.Config.Source = source
		e.Config.Readers = 1
		e.Config.RetryTimeout = pipeline.DefaultRetryTimeout
		e.Config.ThrottleQuery = "SELECT load"
		e.CompletePass()
		assert.True(t, time.Now().After(source.busyUntil))
	})
}

type deniedControl struct{ store.Control }

func (deniedControl) GetThrottle(context.Context) (model.Throttle, error) {
	return model.Throttle{}, errors.New("access denied")
}

func TestNoReadsWithoutThrottleSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := memenv.New(t, memenv.NewRows(1, 20, 1))
		e.Config.Control = deniedControl{e.Control}
		require.ErrorIs(t, e.Run(pipeline.Request{}).Err(), errcode.ThrottleUnavailable)
		assert.Zero(t, e.Source.TakeReadCount())
	})
}
