package state_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	kind     = model.Latency
	firstDay = model.UnixEpoch + 10_000*model.Day
)

// fixture has the ids 1 to 60, ten on each of six days.
type fixture struct {
	t       *testing.T
	source  *memstore.Source
	control *memstore.Control
	target  *memstore.Target
	views   model.Views
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, source: memstore.NewSource(), control: memstore.NewControl(), target: memstore.NewTarget()}
	for id := range int64(60) {
		f.addRow(id+1, id/10)
	}
	return f
}

func (f *fixture) addRow(id, day int64) {
	start := firstDay + model.LocalTime(day)*model.Day + model.LocalTime(id)*model.Second
	f.source.PutRows(kind, model.Row{ID: id, Campaign: model.NewNullInt64(1), Serial: "a", Start: start, LatencyMs: model.NewNullInt64(id)})
}

func (f *fixture) purgeSource(first, last int64) {
	for id := first; id <= last; id++ {
		f.source.Delete(kind, id)
	}
}

func (f *fixture) loseRows(first, last int64) {
	f.target.DeleteRows(kind, func(row memstore.StoredRow) bool { return first <= row.ID && row.ID <= last })
}

// runPass returns the error of the start, or of the attempt.
func (f *fixture) runPass(request pipeline.Request) error {
	service := pipeline.NewService(pipeline.Config{Source: f.source, Control: f.control, Target: f.target, Zone: time.UTC, Views: f.views})
	request.Kinds = []model.Kind{kind}
	if _, err := service.Start(f.t.Context(), request); err != nil {
		return err
	}
	service.Wait()
	statuses, err := service.GetStatus(f.t.Context(), request.Kinds)
	require.NoError(f.t, err)
	return statuses[0].Err()
}

// importTwoPasses stores the ids 1 to 30 in pass 2, and the others in pass 4.
func (f *fixture) importTwoPasses() {
	require.NoError(f.t, f.runPass(pipeline.Request{Before: firstDay + 3*model.Day}))
	require.NoError(f.t, f.runPass(pipeline.Request{}))
}

func (f *fixture) refillRows() {
	require.NoError(f.t, f.runPass(pipeline.Request{Backfill: true, AcceptLoss: true}))
}

func (f *fixture) loadHistory() *state.History {
	history, err := state.LoadHistory(f.t.Context(), f.control, kind)
	require.NoError(f.t, err)
	return history
}

func (f *fixture) loadAccounting() *state.Accounting {
	accounting, err := state.LoadAccounting(f.t.Context(), f.control, f.target, f.loadHistory())
	require.NoError(f.t, err)
	return accounting
}

func (f *fixture) listUnstoredBacklog() ([]int64, int64) {
	ids, departedRows, err := f.loadAccounting().ListUnstoredBacklog(f.t.Context(), f.target)
	require.NoError(f.t, err)
	return slices.Collect(ids.All()), departedRows
}

// replaceLedger overwrites the ledger. Schema version 2 had none.
func (f *fixture) replaceLedger(text string) {
	current := f.loadHistory().Current
	current.Ledger = text
	written, err := f.control.CompareAndSwapState(f.t.Context(), current, current.Revision, time.Hour)
	require.NoError(f.t, err)
	require.True(f.t, written)
}

func TestLostRowsAreSplitIntoRefilledAndPermanentByPass(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	f.purgeSource(1, 20)
	f.loseRows(1, 35)
	f.addRow(100, 1) // A late row must not count as a refill.

	err := f.runPass(pipeline.Request{AcceptLoss: true})
	require.ErrorIs(t, err, errcode.RowsLost, "a new pass never accepts a loss")
	assert.Equal(t, errcode.Values{Kind: "LATENCY", Name: "fcc_result_latency", PassID: 2, Count: 35, ExpectedCount: 60}, errcode.Find(err).Values)
	f.refillRows()

	accounting := f.loadAccounting()
	require.NoError(t, accounting.Check())
	assert.Equal(t, []state.PassAccount{
		{PassID: 2, Committed: 30, Lost: 30, Refilled: 10, LostPermanently: 20},
		{PassID: 4, Committed: 30, Lost: 5, Refilled: 5, DistinctIDs: 25},
		{PassID: 8, Committed: 16, DistinctIDs: 16},
	}, accounting.Passes)
	assert.EqualValues(t, 41, f.loadHistory().Current.StoredRows)
}

func TestPermanentLossShrinksOnlyWhenAcceptedAgain(t *testing.T) {
	f := newFixture(t)
	f.purgeSource(7, 7)
	f.importTwoPasses()
	f.purgeSource(1, 4)
	f.loseRows(1, 4)
	f.refillRows()

	f.addRow(7, 0) // Its id commits out of order.
	require.NoError(t, f.runPass(pipeline.Request{Backfill: true}))
	assert.EqualValues(t, 4, f.loadAccounting().SumPasses().LostPermanently)

	f.addRow(3, 0) // The source is restored.
	f.refillRows()
	assert.EqualValues(t, 3, f.loadAccounting().SumPasses().LostPermanently)
}

func TestEarlierLossDoesNotExcuseALaterOne(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	f.loseRows(1, 24)
	f.refillRows()
	f.loseRows(31, 45)
	accounting := f.loadAccounting()
	require.ErrorIs(t, accounting.Check(), errcode.RowsLost)
	assert.EqualValues(t, 15, accounting.SumPasses(4).Missing)
	assert.Zero(t, accounting.SumPasses(2).Missing)
}

func TestRefillIntoAnotherDatabaseIsNoPermanentLoss(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	rightTarget := f.target
	f.target = memstore.NewTarget()
	f.refillRows()
	f.target = rightTarget
	require.ErrorIs(t, f.runPass(pipeline.Request{}), errcode.RowsLost)
	f.refillRows()
	total := f.loadAccounting().SumPasses()
	assert.Zero(t, total.LostPermanently)
	assert.EqualValues(t, 60, total.DistinctIDs)
}

// fixedCounts returns the counts of a damaged table.
type fixedCounts struct {
	store.Target
	counts   store.RowCounts
	tableErr error
}

func (c fixedCounts) CheckTable(context.Context, model.Kind) error { return c.tableErr }

func (c fixedCounts) CountRowsByPass(context.Context, model.Kind, idrange.Range, model.BatchID) (store.RowCounts, error) {
	return c.counts, nil
}

func TestHiddenRowsAreNotReportedAsLost(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	_, err := state.LoadAccounting(t.Context(), f.control, fixedCounts{tableErr: errcode.TargetRowsHidden}, f.loadHistory())
	require.ErrorIs(t, err, errcode.TargetRowsHidden)

	accounting, err := state.LoadAccounting(t.Context(), f.control, fixedCounts{tableErr: errcode.TargetColumnType}, f.loadHistory())
	require.NoError(t, err)
	require.ErrorIs(t, accounting.Check(), errcode.RowsLost)
}

func TestCheckNamesTheDamage(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	whole := store.PassCount{Rows: 30, DistinctIDs: 30}
	for name, test := range map[string]struct {
		counts                 store.RowCounts
		expectedCode           errcode.Code
		expectedCount, firstID int64
	}{
		"one id missing and its neighbor doubled": {
			store.RowCounts{Rows: 60, DistinctIDs: 59, ByPass: map[int64]store.PassCount{2: whole, 4: {Rows: 30, DistinctIDs: 29}}}, errcode.RowsDuplicated, 1, 0,
		},
		"a surplus beside an equal loss": {
			store.RowCounts{Rows: 60, DistinctIDs: 60, ByPass: map[int64]store.PassCount{2: whole, 6: whole}}, errcode.RowsUnaccounted, 30, 6,
		},
	} {
		accounting, err := state.LoadAccounting(t.Context(), f.control, fixedCounts{counts: test.counts}, f.loadHistory())
		require.NoError(t, err)
		actual := errcode.Find(accounting.Check())
		assert.Equal(t, test.expectedCode, actual.Code, name)
		assert.Equal(t, test.expectedCount, actual.Count, name)
		assert.Equal(t, test.firstID, actual.PassID, name)
	}
}

func TestRowsCommittedDuringTheCountAreAccountedFor(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.runPass(pipeline.Request{Before: firstDay + 3*model.Day}))
	earlierHistory := f.loadHistory()
	require.NoError(t, f.runPass(pipeline.Request{}))
	accounting, err := state.LoadAccounting(t.Context(), f.control, f.target, earlierHistory)
	require.NoError(t, err)
	assert.NoError(t, accounting.Check())
}

func TestBacklogThatLeavesTheSourceStaysRecorded(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	for id := int64(101); id <= 105; id++ {
		f.addRow(id, 2)
	}
	require.NoError(t, f.runPass(pipeline.Request{}))
	ids, _ := f.listUnstoredBacklog()
	assert.Equal(t, []int64{101, 102, 103, 104, 105}, ids)

	f.purgeSource(101, 103)
	f.addRow(106, 2) // It must not offset a purged row.
	require.NoError(t, f.runPass(pipeline.Request{Backfill: true}))
	assert.Len(t, f.loadHistory().Current.Warnings, 1)
	require.NoError(t, f.runPass(pipeline.Request{}))
	ids, _ = f.listUnstoredBacklog()
	assert.Equal(t, []int64{101, 102, 103}, ids)
	assert.Empty(t, f.loadHistory().Current.Warnings)
}

func TestLedgerIsDerivedFromTheCountersOfVersion2(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	f.purgeSource(1, 20)
	f.loseRows(1, 25)
	f.refillRows()
	f.addRow(101, 2)
	f.addRow(102, 2)
	require.NoError(t, f.runPass(pipeline.Request{}))
	f.replaceLedger("")
	expected := state.PassAccount{PassID: 2, Committed: 30, Lost: 25, Refilled: 5, LostPermanently: 20, DistinctIDs: 5}
	assert.Equal(t, expected, f.loadAccounting().Passes[0])

	f.purgeSource(101, 101)
	require.NoError(t, f.runPass(pipeline.Request{Backfill: true}))
	assert.Equal(t, expected, f.loadAccounting().Passes[0])
	ids, departedRows := f.listUnstoredBacklog()
	assert.Empty(t, ids)
	assert.EqualValues(t, 1, departedRows)
}

func TestDamagedLedgerIsRefused(t *testing.T) {
	f := newFixture(t)
	f.importTwoPasses()
	f.replaceLedger(`{"backlogIds": "AAAA"}`)
	require.ErrorIs(t, f.runPass(pipeline.Request{}), errcode.LedgerDamaged)
	f.replaceLedger("")
	assert.NoError(t, f.runPass(pipeline.Request{}))
}

func TestViewsChangeIsRefusedWhileRowsAreStored(t *testing.T) {
	f := newFixture(t)
	f.views = model.Views{Hash: "aa", Text: "SELECT 1"}
	require.NoError(t, f.runPass(pipeline.Request{Before: firstDay}))
	f.views = model.Views{Hash: "bb", Text: "SELECT 2"}
	require.NoError(t, f.runPass(pipeline.Request{}), "no row was stored through the first views")
	text, err := f.control.GetViewsText(t.Context(), "bb")
	require.NoError(t, err)
	assert.Equal(t, "SELECT 2", text)

	f.views = model.Views{}
	for _, request := range []pipeline.Request{{}, {Backfill: true}} {
		err := f.runPass(request)
		require.ErrorIs(t, err, errcode.ViewsChanged)
		assert.Equal(t, "bb", errcode.Find(err).Name)
	}
	require.NoError(t, f.runPass(pipeline.Request{AcceptViewsChange: true}))
	assert.Len(t, f.loadHistory().Current.Warnings, 1)
	assert.NoError(t, f.runPass(pipeline.Request{}))
}
