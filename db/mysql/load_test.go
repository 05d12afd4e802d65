package mysql

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// sumStatusCounters returns the sum of the session status counters that match namePattern. source must have one connection.
func sumStatusCounters(t *testing.T, source *Source, namePattern string) (sum int) {
	t.Helper()
	counters, err := rig.QueryRows(t.Context(), source.db, "SHOW SESSION STATUS WHERE Variable_name REGEXP '^("+namePattern+")$'")
	require.NoError(t, err)
	for _, counter := range counters {
		count, err := strconv.Atoi(counter[1])
		require.NoError(t, err)
		sum += count
	}
	return sum
}

func TestChunkUsesOneSeekPerRangeAndOneReadPerRow(t *testing.T) {
	// A table scan would lower these counters. Handler_read_rnd_next is excluded because it also counts the rows of SHOW STATUS.
	const readCounters = "Handler_read_(first|key|next|prev|rnd)"
	fixture := newLegacyDatabase(t)
	shape := legacy.Spec{FirstDay: model.UnixEpoch, Days: 100, Campaigns: 2, Devices: 10, SpeedTests: 10, LatencyTests: 10}
	require.NoError(t, legacy.Load(t.Context(), fixture.DB, shape.Tables()...))
	for _, viewsFile := range []string{"", buildLatencyView("id", "WHERE ug_id > 0")} {
		source := fixture.openSource(viewsFile)
		for _, kind := range model.Kinds() {
			require.NoError(t, source.CheckTables(t.Context(), kind))
			for _, singleIDCount := range []int64{0, 2, store.MaxRanges - 1} {
				ranges := []idrange.Range{{First: 501, Last: 2500}}
				for i := range singleIDCount {
					ranges = append(ranges, idrange.Range{First: 3000 + 17*i, Last: 3000 + 17*i})
				}
				rowCount := 0
				before := sumStatusCounters(t, source, readCounters)
				require.NoError(t, source.ReadRows(t.Context(), kind, model.TimeConfig{}, ranges, model.AllRowsFilter, func(*model.Row) error { rowCount++; return nil }))
				assert.EqualValues(t, 2000+singleIDCount, rowCount)
				afterRead := sumStatusCounters(t, source, readCounters)
				assert.InDelta(t, rowCount, afterRead-before, float64(len(ranges)+1), "%s with %d ranges, in a table of 20,000 rows", kind, len(ranges))

				_, err := source.CountRows(t.Context(), kind, ranges, 100)
				require.NoError(t, err)
				_, _, err = source.GetIDBounds(t.Context(), kind)
				require.NoError(t, err)
				assert.InDelta(t, 100, sumStatusCounters(t, source, readCounters)-afterRead, 10)
			}
		}
	}
}

func TestChunkUsesOneRoundTrip(t *testing.T) {
	source := newLegacyDatabase(t, "ALTER TABLE ug_fcc_latency_result MODIFY start_date TIMESTAMP NULL").openSource("")
	require.NoError(t, source.CheckTables(t.Context(), model.Latency))
	source.SetTimestampMode(model.Latency, model.TimestampInstant)
	const roundTripCounters = "Com_stmt_(prepare|execute|reprepare)|Com_set_option"
	var before int
	for chunk := range int64(11) {
		ids := []idrange.Range{{First: 100 * chunk, Last: 100*chunk + 99}}
		_, err := source.CountRows(t.Context(), model.Latency, ids, 10)
		require.NoError(t, err)
		require.NoError(t, source.ReadRows(t.Context(), model.Latency, newChicagoTimeConfig(t, model.TimestampInstant), ids, model.AllRowsFilter, nil))
		if chunk == 0 {
			before = sumStatusCounters(t, source, roundTripCounters)
		}
	}
	assert.Equal(t, 20, sumStatusCounters(t, source, roundTripCounters)-before, "expected 2 round trips (count and read) for each of 10 chunks")
}
