package archive

import (
	"database/sql"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

const liveLatency = 1000

// fillRandomly archives several versions of scattered and repeated ids, and returns the latencies of each id's current rows.
func fillRandomly(t *testing.T, random *rand.Rand, archive *Archive, live *memstore.Source) map[int64][]int64 {
	t.Helper()
	expected := map[int64][]int64{}
	for version := range int64(4) {
		var ids []int64
		latencies := map[int64][]int64{}
		firstID := random.Int64N(200) - 100
		for range 1 + random.IntN(60) {
			id := firstID + random.Int64N(100)
			ids = append(ids, id)
			latencies[id] = append(latencies[id], version)
		}
		addUpdate(t, archive, newLatencyBatch(version, ids...))
		maps.Copy(expected, latencies)
	}
	for range random.IntN(40) {
		id := random.Int64N(300) - 100
		live.PutRows(model.Latency, model.Row{ID: id, Start: must(model.ParseDay("2021-03-09")), LatencyMs: model.NewNullInt64(liveLatency)})
		expected[id] = []int64{liveLatency}
	}
	return expected
}

func TestSourceSuppliesTheLiveRowOrElseTheNewestVersion(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		archive := newTestArchive(t)
		live := memstore.NewSource()
		expected := fillRandomly(t, random, archive, live)
		source := newTestSource(archive, live)
		sortedIDs := slices.Sorted(maps.Keys(expected))
		bounds, _, err := source.GetIDBounds(t.Context(), model.Latency)
		require.NoError(t, err)
		require.Equal(t, idrange.Range{First: sortedIDs[0], Last: sortedIDs[len(sortedIDs)-1]}, bounds)

		// Page through the ids as the reader does: no row may lie outside the spans.
		actual := map[int64][]int64{}
		limit := 1 + random.Int64N(30)
		for remaining, isLast := idrange.All, false; !isLast; {
			span := must(source.CountRows(t.Context(), model.Latency, []idrange.Range{remaining}, limit))
			if span.Rows == 0 {
				break
			}
			for _, row := range must(readRows(t.Context(), source, localConfig, model.AllRowsFilter, span.Range)) {
				require.Equal(t, row.LatencyMs.Int64 != liveLatency, row.FromArchive)
				actual[row.ID] = append(actual[row.ID], row.LatencyMs.Int64)
			}
			remaining = idrange.Above(span.Last)
			isLast = span.Rows < limit
		}
		require.Equal(t, expected, actual, "seed %d", seed)

		// The filter rejects every live row, and its archived version must not appear instead.
		filter := model.Filter{Before: must(model.ParseDay("2021-03-05")), OrFrom: model.MaxLocalTime}
		for _, row := range must(readRows(t.Context(), source, localConfig, filter, idrange.All)) {
			require.NotEqual(t, []int64{liveLatency}, expected[row.ID])
		}
	}
}

func TestAFailedLiveSourceIsNotReplacedByTheArchive(t *testing.T) {
	archive := newTestArchive(t)
	addUpdate(t, archive, newLatencyBatch(20, 1))
	live := memstore.NewSource()
	failure := errors.New("connection refused")
	live.SetFailure(failure)
	source := newTestSource(archive, live)
	rows, err := readRows(t.Context(), source, localConfig, model.AllRowsFilter, idrange.All)
	require.ErrorIs(t, err, failure)
	assert.Empty(t, rows)
	_, _, err = source.GetIDBounds(t.Context(), model.Latency)
	require.ErrorIs(t, err, failure)
	_, err = source.ListGroups(t.Context(), model.Latency)
	require.ErrorIs(t, err, failure)
	assert.Same(t, live, store.GetLiveSource(source))
	assert.Nil(t, store.GetLiveSource(newTestSource(archive, nil)))
}

func TestEachFileIsDecodedByItsOwnColumnTypes(t *testing.T) {
	archive := newTestArchive(t)
	columns := slices.Clone(latencyColumns)
	columns[3].IsInstant = true
	columns[3].InUTC = true
	columns[4].Class = table.Decimal
	columns[6].Class = table.Text
	batch := table.NewBatch(columns)
	values := newLatencyValues(2, "2021-11-07 07:30:00", 0) // the second 01:30 in Chicago
	values[4] = "20.250"
	values[6] = "Complete"
	batch.Append(values)
	addUpdate(t, archive, newLatencyBatch(20, 1), batch)
	source := newTestSource(archive, nil)

	instantConfig := model.TimeConfig{Zone: must(time.LoadLocation("America/Chicago")), TimestampMode: model.TimestampInstant}
	rows := must(readRows(t.Context(), source, instantConfig, model.AllRowsFilter, idrange.All))
	require.Len(t, rows, 2)
	assert.Equal(t, "2021-03-01 12:00:00.000", rows[0].Start.String())
	assert.Equal(t, model.NewNullInt64(0), rows[0].Status)
	assert.Equal(t, "2021-11-07 01:30:00.000", rows[1].Start.String())
	assert.True(t, rows[1].StartRepeated)
	assert.Equal(t, "20.25", rows[1].Fraction)
	assert.Equal(t, sql.NullString{String: "Complete", Valid: true}, rows[1].StatusText)

	_, err := readRows(t.Context(), source, localConfig, model.AllRowsFilter, idrange.All)
	require.ErrorIs(t, err, errcode.ArchiveTimestampMode)
}
