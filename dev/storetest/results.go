package storetest

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

var (
	allIDRanges = []idrange.Range{idrange.All}
	// No timestamp mode may shift a date that has no time zone.
	chicagoTimeConfig = model.TimeConfig{Zone: time.FixedZone("CST", -6*3600), TimestampMode: model.TimestampInstant}
)

// resultTable is one kind's result table in a source, with its expected rows.
type resultTable struct {
	source store.Source
	kind   model.Kind
	rows   []model.Row
}

func (r resultTable) readRows(t *testing.T, filter model.Filter, ranges ...idrange.Range) (rows []model.Row) {
	t.Helper()
	require.NoError(t, r.source.ReadRows(t.Context(), r.kind, chicagoTimeConfig, ranges, filter, func(row *model.Row) error {
		rows = append(rows, *row)
		return nil
	}))
	return rows
}

// collectDatedIDs returns the ids of rows, except those without a valid Start, whose order is unspecified.
func collectDatedIDs(rows []model.Row) []int64 {
	return collectIDs(slices.DeleteFunc(rows, func(row model.Row) bool { return row.Start < model.MinLocalTime }))
}

func collectIDs(rows []model.Row) (ids []int64) {
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func newIDRange(first, last int64) idrange.Range { return idrange.Range{First: first, Last: last} }

func (r resultTable) testBoundsAndCounts(t *testing.T) {
	bounds, found, err := r.source.GetIDBounds(t.Context(), r.kind)
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, idrange.All, bounds)

	countRows := func(limit int64, ranges ...idrange.Range) idrange.Span {
		return newResult(r.source.CountRows(t.Context(), r.kind, ranges, limit)).requireValue(t)
	}
	newSpan := func(first, last, rows int64) idrange.Span {
		return idrange.Span{Range: newIDRange(first, last), Rows: rows}
	}
	assert.Equal(t, newSpan(math.MinInt64, 0, 3), countRows(3, idrange.All))
	assert.Equal(t, newSpan(100, 107, 8), countRows(50, newIDRange(2, 199)), "fewer rows than the limit, undated ones included")
	assert.Equal(t, newSpan(101, 103, 3), countRows(50, newIDRange(101, 103)), "both ends are included")
	assert.Equal(t, newSpan(math.MaxInt64, math.MaxInt64, 1), countRows(5, newIDRange(bigID+1, math.MaxInt64)))
	assert.Equal(t, newSpan(101, 1001, 5), countRows(5, newIDRange(50, 60), newIDRange(101, 102), newIDRange(300, 300), manyIDs), "limit applies to all ranges together")
	assert.Zero(t, countRows(5, newIDRange(2, 99)))
	assert.Zero(t, countRows(5))
}

func (r resultTable) testAllFields(t *testing.T) {
	for _, filter := range []model.Filter{model.AllRowsFilter, model.UnorderedFilter} {
		rows := r.readRows(t, filter, allIDRanges...)
		require.Len(t, rows, len(r.rows))
		actual := model.IndexBy(rows, func(row model.Row) int64 { return row.ID })
		for _, expected := range r.rows {
			require.Equal(t, clearUnreadableDates(expected), clearUnreadableDates(actual[expected.ID]))
		}
	}
}

// clearUnreadableDates zeroes dates before 1901, which an adapter may return as zero.
func clearUnreadableDates(row model.Row) model.Row {
	for _, date := range []*model.LocalTime{&row.Start, &row.End} {
		if *date < model.MinLocalTime {
			*date = 0
		}
	}
	return row
}

func (r resultTable) testOrder(t *testing.T) {
	readIDs := func(ids idrange.Range) []int64 { return collectDatedIDs(r.readRows(t, model.AllRowsFilter, ids)) }
	assertEqualSlices(t, []int64{106, 105, 103, 101, 102, 104, 100}, readIDs(orderIDs), "fractional seconds are truncated, and ids break ties")
	assertEqualSlices(t, []int64{103, 102, 104}, readIDs(newIDRange(102, 104)), "both bounds are inclusive")
	assertEqualSlices(t, []int64{300, 301, 302, 303}, readIDs(serialIDs), "serials do not affect the order")
	assertEqualSlices(t, []int64{bigID}, readIDs(newIDRange(bigID, bigID)), "64-bit ids")
	assertEqualSlices(t, nil, readIDs(newIDRange(bigID-1, bigID-1)), "64-bit ids are compared exactly")
	orderedIDs := readIDs(manyIDs)
	assert.Len(t, orderedIDs, 1500)
	assert.IsDecreasing(t, orderedIDs, "ids decrease as dates increase")
}

func (r resultTable) testFilter(t *testing.T) {
	readIDs := func(before, orFrom model.LocalTime, ids idrange.Range) []int64 {
		return slices.Sorted(slices.Values(collectIDs(r.readRows(t, model.Filter{Before: before, OrFrom: orFrom}, ids))))
	}
	assertEqualSlices(t, []int64{101, 102, 103, 104, 105, 106, 107}, readIDs(parseLocalTime("2024-05-02"), model.MaxLocalTime, orderIDs), "Before is exclusive, and an undated row is included")
	assertEqualSlices(t, []int64{103, 105, 106, 107}, readIDs(parseLocalTime("2024-05-01 23:59:59"), model.MaxLocalTime, orderIDs), "Before need not be a midnight")
	assertEqualSlices(t, []int64{102, 103, 105, 106, 107}, readIDs(parseLocalTime("2024-05-01 23:59:59.500"), model.MaxLocalTime, orderIDs), "Before need not be a whole second")
	assertEqualSlices(t, []int64{200, 203, 208, 210, 221, 222}, readIDs(parseLocalTime("2024-06-10"), parseLocalTime("2024-06-12"), filterIDs), "OrFrom is inclusive")
	assertEqualSlices(t, []int64{221, 222}, readIDs(0, model.MaxLocalTime, filterIDs), "unreadable dates alone")
}

func (r resultTable) testRangeLists(t *testing.T) {
	assertEqualSlices(t, []int64{math.MinInt64, 103, 101, 104, bigID},
		collectIDs(r.readRows(t, model.AllRowsFilter, newIDRange(math.MinInt64, -100), newIDRange(99, 99), newIDRange(101, 101), newIDRange(103, 104), newIDRange(bigID, bigID))), "in one order")
	assert.Empty(t, r.readRows(t, model.AllRowsFilter))

	var maxRanges []idrange.Range
	var expected []int64
	for i := range int64(store.MaxRanges) {
		first := manyIDs.First + 7*i
		maxRanges = append(maxRanges, newIDRange(first, first+1))
		expected = append([]int64{first + 1, first}, expected...)
	}
	assertEqualSlices(t, expected, collectIDs(r.readRows(t, model.AllRowsFilter, maxRanges...)), "the longest list")
	assert.ElementsMatch(t, expected, collectIDs(r.readRows(t, model.UnorderedFilter, maxRanges...)), "the longest list, in any order")
	assert.EqualValues(t, len(expected), newResult(r.source.CountRows(t.Context(), r.kind, maxRanges, 1000)).requireValue(t).Rows)
}

func (r resultTable) testInterruptedStreams(t *testing.T) {
	readStream := func(ctx context.Context, emit func(*model.Row) error) error {
		return r.source.ReadRows(ctx, r.kind, chicagoTimeConfig, []idrange.Range{manyIDs}, model.AllRowsFilter, emit)
	}
	errCallback := errors.New("refused by the caller")
	emittedCount := 0
	err := readStream(t.Context(), func(*model.Row) error { emittedCount++; return errCallback })
	require.ErrorIs(t, err, errCallback)
	assert.False(t, retry.IsTransient(err), "the callback's error must not be marked transient")
	assert.Equal(t, 1, emittedCount)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	emittedCount = 0
	err = readStream(ctx, func(*model.Row) error { emittedCount++; cancel(); return nil })
	assert.True(t, err != nil || emittedCount == 1500, "a canceled read returned no error after %d of 1500 rows", emittedCount)

	assert.Len(t, r.readRows(t, model.AllRowsFilter, manyIDs), 1500, "after interrupted streams")
}
