package bulk_test

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memenv"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// matched extends the statuses for the expected outcomes.
const matched = bulk.RepeatedInSource + 1

var errStreamFailed = retry.MarkTransient(errors.New("injected stream failure"))

// faultySource repeats some ids with another value, and fails every third stream after its last row.
type faultySource struct {
	*memstore.Source
	repeatedIDs map[int64]bool
	streamCount atomic.Int64
}

func (s *faultySource) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	err := s.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, func(row *model.Row) error {
		if !s.repeatedIDs[row.ID] {
			return emit(row)
		}
		other := *row
		other.Serial = "other"
		return errors.Join(emit(&other), emit(row))
	})
	if err == nil && s.streamCount.Add(1)%3 == 0 {
		return errStreamFailed
	}
	return err
}

type faultyTarget struct {
	*memstore.Target
	streamCount atomic.Int64
}

func (t *faultyTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	err := t.Target.ScanStoredRows(ctx, kind, partition, visit)
	if err == nil && t.streamCount.Add(1)%3 == 0 {
		return errStreamFailed
	}
	return err
}

// newRandomTables returns a comparison of 2,000 ids, dense and sparse, and the outcome of each. Its pass is 1 + id%2.
func newRandomTables(t *testing.T) (bulk.Config, map[int64]bulk.Status) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	source := &faultySource{Source: memstore.NewSource(), repeatedIDs: map[int64]bool{}}
	target := &faultyTarget{Target: memstore.NewTarget()}
	expected := map[int64]bulk.Status{math.MinInt64: matched, math.MaxInt64: bulk.OnlyStored}
	for id := int64(-500); len(expected) < 2000; id += 1 + max(id-500, 0)/100 {
		expected[id] = min(bulk.Status(random.IntN(12)), matched)
	}
	var storedRows []memstore.StoredRow
	for id, status := range expected {
		row := model.Row{ID: id, Campaign: model.NewNullInt64(7), Serial: string(rune('a' + id&7)), Start: model.UnixEpoch, LatencyTier: model.NewNullInt64(0)}
		stored := memstore.StoredRow{Row: row, Activation: &model.Activation{ID: id & 12, AnchorID: 1}, Batch: model.BatchID{Pass: 1 + id&1}}
		if status != bulk.OnlyInSource {
			storedRows = append(storedRows, stored)
		}
		if status == bulk.Duplicated {
			storedRows = append(storedRows, stored)
		}
		row.Status.Valid = status == bulk.Different
		source.repeatedIDs[id] = status == bulk.RepeatedInSource
		if status != bulk.OnlyStored {
			source.PutRows(model.Latency, row)
		}
	}
	target.EditRows(model.Latency, func([]memstore.StoredRow) []memstore.StoredRow { return storedRows })
	config := pipeline.Config{Source: source, Control: memstore.NewControl(), Zone: time.UTC, RetryTimeout: time.Hour, ChunkRows: 150}
	policy := config.NewPolicy(model.Latency)
	reader, err := config.NewReader(t.Context(), policy, nil, model.Latency)
	require.NoError(t, err)
	return bulk.Config{
		Kind: model.Latency, Target: target, Reader: reader, Zone: time.UTC, Retry: policy,
		Campaigns: compare.Campaigns{1: model.NewNullInt64(7)}, SpoolDir: t.TempDir(),
	}, expected
}

type recordingSink struct {
	t               *testing.T
	mutex           *sync.Mutex
	pending, actual map[int64]bulk.Status
}

func (s *recordingSink) Begin()                                 { s.pending = map[int64]bulk.Status{} }
func (s *recordingSink) AddMatch(row *model.Row, _ *bulk.Group) { s.pending[row.ID] = matched }
func (s *recordingSink) AddMismatch(m *bulk.Mismatch)           { s.pending[m.ID] = m.Status() }

func (s *recordingSink) End(context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id, status := range s.pending {
		if _, isReported := s.actual[id]; isReported {
			s.t.Errorf("id %d was reported twice", id)
		}
		s.actual[id] = status
	}
	return nil
}

func TestEachIDIsReportedOnceDespiteRetries(t *testing.T) {
	for _, partitionRows := range []int64{0, 50, 400} {
		synctest.Test(t, func(t *testing.T) {
			config, expected := newRandomTables(t)
			config.PartitionRows = partitionRows
			config.RowsInMemory = partitionRows
			index, err := config.BuildIndex(t.Context(), nil, nil)
			require.NoError(t, err)
			defer index.Close()
			actual := map[int64]bulk.Status{}
			mutex := new(sync.Mutex)
			require.NoError(t, index.Compare(t.Context(), bulk.AllIDs, func() bulk.Sink { return &recordingSink{t: t, mutex: mutex, actual: actual} }))
			assert.Equal(t, expected, actual)
		})
	}
}

func TestFindMismatchesVisitsOnlyStoredRowsInScope(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config, expected := newRandomTables(t)
		maps.DeleteFunc(expected, func(id int64, status bulk.Status) bool { return id&1 == 0 || status == bulk.OnlyInSource })
		expectedRows := len(expected)
		for _, status := range expected {
			if status == bulk.Duplicated {
				expectedRows++
			}
		}
		maps.DeleteFunc(expected, func(_ int64, status bulk.Status) bool { return status == matched })
		actual := map[int64]bulk.Status{}
		rowCount, err := config.FindMismatches(t.Context(), store.NewPassScope(2), func(m *bulk.Mismatch) {
			actual[m.ID] = m.Status()
			for _, stored := range m.Stored {
				assert.EqualValues(t, 2, stored.PassID)
				assert.Equal(t, expected[m.ID] == bulk.Duplicated || expected[m.ID] == bulk.RepeatedInSource, stored.IsMatched)
			}
		})
		require.NoError(t, err)
		assert.EqualValues(t, expectedRows, rowCount)
		assert.Equal(t, expected, actual)
	})
}

func TestMissingSpoolDirectoryHasACode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config, _ := newRandomTables(t)
		config.RowsInMemory = 1
		config.SpoolDir = filepath.Join(config.SpoolDir, "absent")
		_, err := config.BuildIndex(t.Context(), nil, nil)
		require.ErrorIs(t, err, errcode.CompareSpoolFailed)
	})
}

// sizingSink records the most text that one chunk has reported.
type sizingSink struct {
	mutex                          *sync.Mutex
	chunkBytes                     int
	maxChunkBytes, reportedIDCount *int
}

func (s *sizingSink) Begin()                           { s.chunkBytes = 0 }
func (s *sizingSink) AddMatch(*model.Row, *bulk.Group) {}
func (s *sizingSink) End(context.Context) error        { return nil }

func (s *sizingSink) AddMismatch(m *bulk.Mismatch) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.chunkBytes += len(m.Unmatched[0].Target.String)
	*s.maxChunkBytes = max(*s.maxChunkBytes, s.chunkBytes)
	*s.reportedIDCount++
}

func TestLargeUnmatchedRowsAreBufferedInSmallChunks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const rowCount = 16_000
		rows := memenv.NewRows(1, rowCount, 1)
		target := sql.NullString{String: strings.Repeat("x", 6000), Valid: true}
		for index := range rows {
			rows[index].Target = target
		}
		source := memstore.NewSource()
		source.PutRows(model.Latency, rows...)
		config := pipeline.Config{Source: source, Control: memstore.NewControl(), Zone: time.UTC}
		policy := config.NewPolicy(model.Latency)
		reader, err := config.NewReader(t.Context(), policy, nil, model.Latency)
		require.NoError(t, err)
		index, err := bulk.Config{Kind: model.Latency, Target: memstore.NewTarget(), Reader: reader, Zone: time.UTC, Retry: policy}.BuildIndex(t.Context(), nil, nil)
		require.NoError(t, err)
		defer index.Close()
		sink := sizingSink{mutex: new(sync.Mutex), maxChunkBytes: new(int), reportedIDCount: new(int)}
		require.NoError(t, index.Compare(t.Context(), bulk.AllIDs, func() bulk.Sink { return new(sink) }))
		assert.Equal(t, rowCount, *sink.reportedIDCount)
		assert.LessOrEqual(t, *sink.maxChunkBytes, 8<<20)
	})
}
