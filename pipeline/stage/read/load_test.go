package read_test

import (
	"context"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memenv"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestSourceLimitsAreHandledWithoutRetry(t *testing.T) {
	for name, setLimit := range map[string]func(*memenv.MeteredSource){
		"one connection": func(m *memenv.MeteredSource) { m.MaxConnections = 1 },
		"a time limit":   func(m *memenv.MeteredSource) { m.MaxRowsPerQuery = 150 },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := memenv.New(t, memenv.NewRows(1, 5000, 1))
				setLimit(e.Source)
				e.Config.Readers = 4
				e.Config.ChunkRows = 1000
				e.CompletePass()
				assert.Len(t, e.GetStoredRows(), 5000)
			})
		})
	}
}

// overloadedSource times out on reads of more than 150 rows until overloadEnd. Each read takes a second.
type overloadedSource struct {
	store.Source
	overloadEnd  time.Time
	maxChunkRows atomic.Int64
}

func (s *overloadedSource) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	time.Sleep(time.Second)
	span, err := s.CountRows(ctx, kind, ranges, math.MaxInt64)
	if err != nil {
		return err
	}
	if span.Rows > 150 && time.Now().Before(s.overloadEnd) {
		return retry.MarkTransient(store.ErrQueryTimeout)
	}
	s.maxChunkRows.Store(max(s.maxChunkRows.Load(), span.Rows))
	return s.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, emit)
}

func TestChunkSizeRecoversAfterTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := memenv.New(t, memenv.NewRows(1, 80_000, 1))
		source := &overloadedSource{Source: e.Source, overloadEnd: time.Now().Add(time.Minute)}
		e.Config.Source = source
		e.Config.Readers = 1
		e.Config.ChunkRows = 1000
		assert.EqualValues(t, 80_000, e.CompletePass().RowsStored)
		assert.EqualValues(t, 1000, source.maxChunkRows.Load())
	})
}

func TestQueryTimeoutIsMetWithSkewedIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := memenv.New(t, append(memenv.NewRows(100, 100_000, 100), memenv.NewRow(math.MaxInt64, 0)))
		e.Config.Source = &overloadedSource{Source: e.Source, overloadEnd: time.Now().AddDate(1, 0, 0)}
		e.CompletePass()
		assert.Len(t, e.GetStoredRows(), 1001)
	})
}

// Each distribution returns the difference between consecutive ids.
var idDistributions = map[string]func(*rand.Rand) int64{
	"no gaps":         func(*rand.Rand) int64 { return 1 },
	"every second id": func(*rand.Rand) int64 { return 2 },
	"every tenth id":  func(*rand.Rand) int64 { return 10 },
	"far apart":       func(*rand.Rand) int64 { return 1 << 40 },
	"half at random":  func(r *rand.Rand) int64 { return 1 + r.Int64N(2) },
	"small gaps":      func(r *rand.Rand) int64 { return 1 + r.Int64N(20)/19*r.Int64N(50) },
	"a few huge gaps": func(r *rand.Rand) int64 { return 1 + r.Int64N(3000)/2999<<55 },
}

func TestWorkFollowsMissingRowCount(t *testing.T) {
	const rowCount = 30_000
	for name, getIDStep := range idDistributions {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(1, 2))
				id := int64(math.MinInt64)
				var onTimeRows, lateRows []model.Row
				var gapCount int64
				for i := range int64(rowCount) {
					if random.IntN(500) == 0 {
						lateRows = append(lateRows, memenv.NewRow(id, i))
					} else {
						onTimeRows = append(onTimeRows, memenv.NewRow(id, i))
					}
					step := getIDStep(random)
					id += step
					gapCount += min(step-1, 1)
				}
				e := memenv.New(t, onTimeRows)
				e.Config.ChunkRows = 4000
				e.CompletePass()
				if readCount := e.Source.TakeReadCount(); name != "far apart" {
					assert.Less(t, float64(readCount), 1.1*rowCount)
				}
				e.PutRows(lateRows...)
				for _, request := range []pipeline.Request{{}, {Backfill: true}} {
					status := e.Run(request)
					assert.Less(t, e.Source.TakeReadCount(), 2*(int64(len(lateRows))+gapCount)+1000)
					assert.EqualValues(t, rowCount, status.RowsStored+*status.BacklogRows)
				}
				assert.Len(t, e.GetStoredRows(), rowCount)
			})
		})
	}
}

func TestExceptionAmongUnreadableBacklogRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := memenv.New(t, memenv.NewRows(1, 10, 1))
		e.CompletePass()
		e.PutRows(memenv.NewRows(11, 12, 1)...)
		e.EditRows(11, 12, func(row *model.Row) { row.Serial = "" })
		require.EqualValues(t, 2, *e.CompletePass().BacklogRows)
		e.AddExceptions(11)
		assert.EqualValues(t, 1, *e.GetStatus().BacklogRows)
	})
}
