package storetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// clearLogin asserts that the store set both logins, and then clears them.
func clearLogin(t *testing.T, login *model.Login) {
	t.Helper()
	assert.NotEmpty(t, login.OS)
	assert.NotEmpty(t, login.Database)
	*login = model.Login{}
}

func (c controlSuite) testHistory(t *testing.T) {
	ctx := t.Context()
	archivePass := func(pass model.Pass) model.Pass {
		claimedState := c.acquireClaim(t, pass.Kind)
		claimedState.Pass = pass
		c.saveState(t, &claimedState)
		for range 2 {
			require.NoError(t, c.ArchivePass(ctx, pass.Kind))
		}
		return normalizePass(pass)
	}
	listPasses := func(kind model.Kind, page store.Page) (all []model.Pass) {
		for _, pass := range newResult(c.ListPasses(ctx, kind, page)).requireValue(t) {
			clearLogin(t, &pass.Login)
			all = append(all, normalizePass(pass))
		}
		return all
	}
	newCounters := func(unit int64) model.Counters {
		return model.Counters{
			RowsImported: unit, RowsSkipped: 2 * unit, RowsLateSkipped: 3 * unit,
			TierParseFailed: 4 * unit, BytesOverflowCount: 5 * unit, DevicesUnresolved: 6 * unit,
		}
	}
	newMinimalPass := func(id int64, kind model.Kind, state model.State, unit int64) model.Pass {
		pass := model.Pass{ID: id, Kind: kind, State: state, Zone: "UTC", StartedAt: parseUTC("2024-05-01"), Attempts: 1, Counters: newCounters(unit)}
		pass.DevicesUnresolved = 7 * unit
		pass.DevicesFirstUnresolved = 6 * unit // Totals count a device once.
		return pass
	}
	getTotals := func(kind model.Kind, below int64) model.Totals {
		return newResult(c.GetTotals(ctx, kind, below)).requireValue(t)
	}

	require.NoError(t, c.ArchivePass(ctx, model.Speed))
	assert.Empty(t, listPasses("", onePage), "a row that has had no pass")
	assert.Zero(t, getTotals(model.Speed, 100))

	archivedPass := archivePass(newFullPass(1, model.Speed))
	assertEqualSlices(t, []model.Pass{archivedPass}, listPasses("", onePage), "every field")
	first := archivePass(newMinimalPass(1, model.Speed, model.Completed, 1))
	assertEqualSlices(t, []model.Pass{first}, listPasses("", onePage), "every field is overwritten")

	replacedPass := archivePass(newMinimalPass(3, model.Speed, model.Running, 10))
	backfill := newMinimalPass(11, model.Speed, model.Completed, 1<<40)
	backfill.Backfill = true
	backfill = archivePass(backfill)
	archivePass(newMinimalPass(4, model.Latency, model.Running, 100))
	latency := archivePass(newFullPass(4, model.Latency))

	assertEqualSlices(t, []model.Pass{backfill, latency, replacedPass, first}, listPasses("", onePage), "both kinds")
	assertEqualSlices(t, []model.Pass{latency}, listPasses(model.Latency, onePage), "one kind")
	assertEqualSlices(t, []model.Pass{latency, replacedPass}, listPasses("", store.Page{Limit: 2, Offset: 1}), "a page")
	assertEqualSlices(t, []model.Pass{first}, listPasses(model.Speed, store.Page{Limit: 2, Offset: 2}), "the last page")
	assertEqualSlices(t, nil, listPasses("", store.Page{Limit: 2, Offset: 4}), "past the end")

	assert.Equal(t, model.Totals{Counters: newCounters(1)}, getTotals(model.Speed, 11))
	assert.Equal(t, model.Totals{Counters: newCounters(1<<40 + 1), RowsBackfilled: 3 << 40}, getTotals(model.Speed, 12))
	assert.Zero(t, getTotals(model.Latency, 12), "a pass that failed")
}

func (c controlSuite) testViewsFiles(t *testing.T) {
	ctx := t.Context()
	views := model.Views{Hash: strings.Repeat("ab", 32), Text: strings.Repeat("-- "+specialText+"\r\n", 5000)}
	assert.Empty(t, newResult(c.GetViewsText(ctx, views.Hash)).requireValue(t))
	require.NoError(t, c.RecordViews(ctx, views))
	require.NoError(t, c.RecordViews(ctx, model.Views{Hash: views.Hash, Text: "other"}))
	assert.Equal(t, views.Text, newResult(c.GetViewsText(ctx, views.Hash)).requireValue(t))
	assert.Empty(t, newResult(c.GetViewsText(ctx, "ab")).requireValue(t))
}
