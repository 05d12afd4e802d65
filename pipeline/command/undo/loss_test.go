package undo_test

import (
	"database/sql"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestOnlyCopiesAreReportedBesideLostRows(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.purgeLatency(54)
		f.loseLatency(idrange.Range{First: 60, Last: 60})
		_, err := f.runUndo(undo.Request{DryRun: true})
		require.ErrorIs(t, err, errcode.RowsLost)
		require.ErrorIs(t, err, errcode.OnlyCopies)
		report := f.requireOnlyCopies(undo.Request{AcceptLoss: true}, 54)
		assert.Equal(t, []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, report.Plans[1].OnlyCopies.IDs)
		_, err = f.runUndo(undo.Request{OnlyCopies: 54})
		require.ErrorIs(t, err, errcode.RowsLost)
		assert.Equal(t, 62, f.countRows())
	})
}

func TestOnlyTheExactTotalOfBothKindsConfirmsTheDeletion(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.purgeLatency(54)
		f.source.Delete(model.Speed, 2)
		for _, confirmedCount := range []int64{0, 1, 54, 56} {
			f.requireOnlyCopies(undo.Request{OnlyCopies: confirmedCount}, 55)
		}
		f.requireUndo(undo.Request{OnlyCopies: 55})
		assert.Zero(t, f.countRows())
		f.importAll()
		assert.EqualValues(t, 54, f.sumLatencyAccounts().OnlyCopiesDeleted)
	})
}

func TestEditOfAnyColumnMakesAnOnlyCopy(t *testing.T) {
	edits := []func(*model.Row){
		func(row *model.Row) { row.LatencyMs = sql.NullInt64{} },
		func(row *model.Row) { row.PacketsSent = sql.NullInt64{} },
		func(row *model.Row) { row.PacketsReceived = model.NewNullInt64(0) },
		func(row *model.Row) { row.LatencyTier = model.NewNullInt64(5) },
		func(row *model.Row) { row.Status = model.NewNullInt64(1) },
		func(row *model.Row) { row.Target = newText("") },
		func(row *model.Row) { row.Campaign = model.NewNullInt64(8) },
		func(row *model.Row) { row.Serial = "A" },
		func(row *model.Row) { row.Start++ },
		func(row *model.Row) { row.Start = 0 },
	}
	withFixture(t, func(f *fixture) {
		f.importAll()
		for i, edit := range edits {
			row := newRow(model.Latency, int64(i+1))
			edit(&row)
			f.source.PutRows(model.Latency, row)
			f.requireOnlyCopies(undo.Request{DryRun: true}, row.ID)
		}
	})
}

func TestPurgeDuringTheWaitIsCounted(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		time.AfterFunc(29*time.Second, func() { f.purgeLatency(5) })
		f.requireOnlyCopies(undo.Request{}, 5)
		assert.NoError(t, f.runPass(pipeline.Request{}))
	})
}

func TestRecordsThatTheSourceCannotRestoreAreOnlyCopies(t *testing.T) {
	for name, test := range map[string]struct {
		change                           func(*fixture)
		expectedAnchors, expectedDevices int64
	}{
		"emptied tables": {func(f *fixture) {
			f.source.SetGroups(model.Latency, model.Groups{})
			f.source.SetDevices(nil, nil)
		}, 1, 1},
		"renamed campaign": {func(f *fixture) {
			f.source.SetGroups(model.Latency, model.Groups{Groups: []model.Group{{ID: 7, Name: newText("south"), LocationID: model.NewNullInt64(3)}}})
		}, 1, 0},
		"new serial": {func(f *fixture) { f.source.SetDevices([]model.CPE{{ID: 1, Serial: "b"}}, nil) }, 0, 1},
		"device that no import wrote": {func(f *fixture) {
			f.source.SetDevices([]model.CPE{{ID: 1, Serial: "a"}, {ID: 2, Serial: "live"}}, nil)
			f.control.AddDevice(model.Device{AnchorID: f.listLatencyAnchors()[0].ID, Serial: "live", CPEID: 2})
		}, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.importAll()
				test.change(f)
				onlyCopies := f.requireOnlyCopies(latencyPass, test.expectedAnchors+test.expectedDevices).Plans[0].OnlyCopies
				assert.Equal(t, test.expectedAnchors, onlyCopies.Anchors)
				assert.Len(t, f.listLatencyAnchors(), 1)
			})
		})
	}
}

func TestRecordsThatTheSourceHasSinceGainedAreNoLoss(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.source.SetGroups(model.Latency, model.Groups{})
		f.importAll()
		f.config.Source = newSource()
		f.requireUndo(undo.Request{})
		assert.Empty(t, f.listLatencyAnchors())
	})
}

func TestEachPassIsComparedThroughItsViewsAndZone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		scaledSource := newSource()
		for _, row := range scaledSource.Rows(model.Latency) {
			row.LatencyMs.Int64 *= 1000
			scaledSource.PutRows(model.Latency, row)
		}
		f.config.Zone = time.FixedZone("Etc/GMT-9", 9*3600)
		require.NoError(t, f.runPass(pipeline.Request{Before: firstDay + 21*model.Day}))
		f.config.Source = scaledSource
		f.config.Views = model.Views{Hash: "5ca1ed", Text: "scaled"}
		require.NoError(t, f.runPass(pipeline.Request{AcceptViewsChange: true}))

		f.config.Zone = time.UTC
		f.config.Source = memstore.NewSource()
		f.config.Views = model.Views{Hash: "07e4", Text: "other"}
		f.sourcesByViews = map[string]store.Source{"": f.source}
		report := f.requireOnlyCopies(undo.Request{}, 40)
		assert.Len(t, report.Plans[1].OnlyCopies.Uncompared, 1)
		f.sourcesByViews["scaled"] = scaledSource
		f.requireUndo(undo.Request{})
	})
}

func TestEverythingIsAnOnlyCopyWithoutASource(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.config.Source = nil
		f.requireOnlyCopies(latencyPass, 60+1+1)
	})
}

func TestPermanentLossesOutlastAnUndo(t *testing.T) {
	for _, isAcceptedByUndo := range []bool{false, true} {
		withFixture(t, func(f *fixture) {
			f.importAll()
			f.loseLatency(idrange.Range{First: 1, Last: 25})
			f.purgeLatency(20)
			if !isAcceptedByUndo {
				require.NoError(t, f.runPass(pipeline.Request{Backfill: true, AcceptLoss: true}))
			}
			f.requireUndo(undo.Request{AcceptLoss: isAcceptedByUndo})
			f.importAll()
			total := f.sumLatencyAccounts()
			assert.Equal(t, []int64{20, 5, 40, 0}, []int64{total.LostPermanently, total.Refilled, total.DistinctIDs, total.Missing}, isAcceptedByUndo)
		})
	}
}

func TestRowsInAnUnrecordedPassAreNotLostPermanently(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		restoreControl := f.control.Backup()
		f.requireUndo(latencyPass)
		f.importAll()
		restoreControl()
		f.requireUndo(undo.Request{Kind: model.Latency, FromPass: 4, AcceptLoss: true})
		total := f.sumLatencyAccounts()
		assert.Equal(t, []int64{60, 0}, []int64{total.Refilled, total.LostPermanently})
	})
}

func TestRecordsOfLostRowsStayWithTheirPass(t *testing.T) {
	withFixture(t, func(f *fixture) {
		require.NoError(t, f.runPass(pipeline.Request{Before: firstDay + 21*model.Day}))
		f.importAll()
		f.loseLatency(idrange.Range{First: 1, Last: 20})
		f.source.SetDevices(nil, nil)
		plan := f.requireUndo(undo.Request{Kind: model.Latency, FromPass: 4, AcceptLoss: true}).Plans[0]
		assert.Equal(t, []int{40, 0, 0}, []int{plan.Activations, plan.Devices, plan.Anchors})
	})
}

func TestUndoneRefillDoesNotHideAPermanentLoss(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.loseLatency(idrange.Range{First: 1, Last: 4})
		f.purgeLatency(2)
		refill := pipeline.Request{Kinds: []model.Kind{model.Latency}, Backfill: true, AcceptLoss: true}
		require.NoError(t, f.runPass(refill))
		f.requireUndo(undo.Request{Kind: model.Latency, FromPass: 4})
		require.NoError(t, f.runPass(refill))
		assert.EqualValues(t, 2, f.sumLatencyAccounts().LostPermanently)
	})
}

func TestLostRefillOfRestoredRowIsNoPermanentLoss(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		backup := slices.Clone(f.target.Rows(model.Latency))
		f.loseLatency(idrange.Range{First: 3, Last: 3})
		require.NoError(t, f.runPass(pipeline.Request{Backfill: true, AcceptLoss: true}))
		f.target.EditRows(model.Latency, func([]memstore.StoredRow) []memstore.StoredRow { return backup })
		f.requireUndo(undo.Request{Kind: model.Latency, FromPass: f.loadLatencyHistory().Current.ID, AcceptLoss: true})
		assert.Zero(t, f.sumLatencyAccounts().LostPermanently)
	})
}
