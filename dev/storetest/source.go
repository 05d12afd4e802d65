package storetest

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// TestSource tests a [store.Source]. It calls newSource twice, once with an empty fixture.
func TestSource(t *testing.T, newSource func(*testing.T, Fixture) store.Source) {
	t.Run("empty", func(t *testing.T) { testEmptySource(t, newSource(t, Fixture{})) })

	fixture := newFullFixture()
	source := newSource(t, fixture)
	for _, kind := range model.Kinds() {
		table := resultTable{source, kind, fixture.Results[kind]}
		t.Run(string(kind), func(t *testing.T) {
			t.Run("bounds and counts", table.testBoundsAndCounts)
			t.Run("every field", table.testAllFields)
			t.Run("order", table.testOrder)
			t.Run("filter", table.testFilter)
			t.Run("lists of ranges", table.testRangeLists)
			t.Run("interrupted streams", table.testInterruptedStreams)
			t.Run("groups", func(t *testing.T) {
				groups := newResult(source.ListGroups(t.Context(), kind)).requireValue(t)
				assert.Equal(t, model.Groups{Groups: fixture.Groups, Durations: fixture.Durations[kind], Schedules: fixture.Schedules}, groups)
			})
		})
	}
	t.Run("devices", func(t *testing.T) {
		listCPEs := func(from, limit int64) []model.CPE {
			return newResult(source.ListCPEs(t.Context(), from, limit)).requireValue(t)
		}
		assertEqualSlices(t, fixture.CPEs, listCPEs(math.MinInt64, 100), "all")
		assertEqualSlices(t, fixture.CPEs[1:3], listCPEs(0, 2), "a page begins at its id")
		assertEqualSlices(t, fixture.CPEs[4:], listCPEs(bigID+1, 2), "ids are compared exactly")
		assertSameElements(t, fixture.Models, newResult(source.ListDeviceModels(t.Context())).requireValue(t), "models")
	})
	t.Run("canceled context", func(t *testing.T) {
		ctx := newCanceledContext(t)
		kind := model.Speed
		ignoreRow := func(*model.Row) error { return nil }
		_, _, boundsErr := source.GetIDBounds(ctx, kind)
		assertAllFailed(t, map[string]error{
			"CheckReady": source.CheckReady(ctx), "CheckTables": source.CheckTables(ctx, kind), "GetIDBounds": boundsErr,
			"CountRows":         newResult(source.CountRows(ctx, kind, allIDRanges, 1)).err,
			"ReadRows":          source.ReadRows(ctx, kind, chicagoTimeConfig, allIDRanges, model.AllRowsFilter, ignoreRow),
			"GetDateColumnInfo": newResult(source.GetDateColumnInfo(ctx, kind)).err,
			"IsBusy":            newResult(source.IsBusy(ctx, "SELECT 0 FROM dual")).err,
			"ListGroups":        newResult(source.ListGroups(ctx, kind)).err,
			"ListCPEs":          newResult(source.ListCPEs(ctx, 0, 1)).err,
			"ListDeviceModels":  newResult(source.ListDeviceModels(ctx)).err,
		})
	})
}

func testEmptySource(t *testing.T, source store.Source) {
	ctx := t.Context()
	require.NoError(t, source.CheckReady(ctx))
	for _, kind := range model.Kinds() {
		require.NoError(t, source.CheckTables(ctx, kind))
		_, found, err := source.GetIDBounds(ctx, kind)
		require.NoError(t, err)
		assert.False(t, found)
		table := resultTable{source: source, kind: kind}
		assert.Zero(t, newResult(source.CountRows(ctx, kind, allIDRanges, 10)).requireValue(t).Rows)
		assert.Empty(t, table.readRows(t, model.AllRowsFilter, allIDRanges...))
		assert.Empty(t, newResult(source.GetDateColumnInfo(ctx, kind)).requireValue(t).InstantColumns)
		groups := newResult(source.ListGroups(ctx, kind)).requireValue(t)
		assert.Zero(t, len(groups.Groups)+len(groups.Durations)+len(groups.Schedules))
	}
	assert.Empty(t, newResult(source.ListCPEs(ctx, math.MinInt64, 10)).requireValue(t))
	assert.Empty(t, newResult(source.ListDeviceModels(ctx)).requireValue(t))
}
