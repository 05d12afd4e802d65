package undo_test

import (
	"context"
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

func TestUndoIsRefusedWhileImportingIsDisabled(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		command := f.newUndo()
		command.IsImportEnabled = false
		_, err := command.Run(f.t.Context(), undo.Request{})
		require.ErrorIs(t, err, errcode.ImportDisabled)
		assert.Equal(t, 63, f.countRows())
	})
}

func TestDryRunWritesNothing(t *testing.T) {
	withFixture(t, func(f *fixture) {
		require.NoError(t, f.runPass(pipeline.Request{Before: firstDay + 21*model.Day}))
		f.importAll()
		historyBefore := f.loadLatencyHistory()
		report, err := f.runUndo(undo.Request{Kind: model.Latency, FromPass: 4, DryRun: true})
		require.NoError(t, err)
		plan := report.Plans[0]
		assert.Equal(t, []int{40, 40, 0, 0}, []int{int(plan.Rows), plan.Activations, plan.Devices, plan.Anchors})
		assert.Equal(t, "1997-06-09", *plan.Watermark)
		assert.False(t, report.Done)
		assert.Equal(t, historyBefore, f.loadLatencyHistory())
		assert.Equal(t, 63, f.countRows())
	})
}

func TestLiveRecordsAreKept(t *testing.T) {
	for _, hasLiveRow := range []bool{false, true} {
		withFixture(t, func(f *fixture) {
			f.importAll()
			anchors := f.listLatencyAnchors()
			var expectedActivationIDs []int64
			if hasLiveRow {
				expectedActivationIDs = []int64{f.target.Rows(model.Latency)[0].Activation.ID}
				f.target.AddLiveRow(store.SortKey{AnchorID: anchors[0].ID, ActivationID: expectedActivationIDs[0]})
			} else {
				f.control.AddLiveActivation(anchors[0].ID)
			}
			f.control.AddDevice(model.Device{AnchorID: anchors[0].ID, Serial: "live", CPEID: 2})
			assert.Equal(t, 1, f.requireUndo(undo.Request{}).Plans[1].LiveAnchors)
			assert.Equal(t, anchors, f.listLatencyAnchors())
			devices, err := f.control.ListFleetDevices(f.t.Context(), model.Latency)
			require.NoError(t, err)
			assert.Len(t, devices, 2)
			activations, err := f.control.ListActivations(f.t.Context(), model.Latency)
			require.NoError(t, err)
			var activationIDs []int64
			for _, activation := range activations {
				activationIDs = append(activationIDs, activation.ID)
			}
			assert.Equal(t, expectedActivationIDs, activationIDs)
		})
	}
}

func TestRowsOfNoPassAreKeptUnlessAllIsUndone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		foreignRow := f.target.Rows(model.Speed)[0]
		foreignRow.ID = 99
		foreignRow.Batch = model.BatchID{}
		f.target.StoreBlock(memstore.Block{Kind: model.Speed, Token: "foreign", Rows: []memstore.StoredRow{foreignRow}})
		f.requireUndo(undo.Request{Kind: model.Speed, FromPass: 1})
		assert.Equal(t, []memstore.StoredRow{foreignRow}, f.target.Rows(model.Speed))
		f.requireOnlyCopies(undo.Request{}, 1)
	})
}

func TestInvalidFirstPassIsRefused(t *testing.T) {
	withFixture(t, func(f *fixture) {
		requireRefusal := func(fromPass int64, expectedCode errcode.Code, expectedPassID int64) {
			t.Helper()
			_, err := f.runUndo(undo.Request{Kind: model.Latency, FromPass: fromPass})
			require.ErrorIs(t, err, expectedCode)
			assert.Equal(t, expectedPassID, errcode.Find(err).PassID)
		}
		restoreControl := f.control.Backup()
		require.NoError(t, f.runPass(pipeline.Request{Before: firstDay + 21*model.Day}))
		f.importAll()
		requireRefusal(3, errcode.UndoPassUnknown, 3)
		restoreControl()
		requireRefusal(4, errcode.UndoRangeIncomplete, 2)
		f.requireUndo(latencyPass)
		assert.Empty(t, f.requireUndo(latencyPass).Plans)
		require.NoError(t, f.runPass(pipeline.Request{Kinds: []model.Kind{model.Latency}}))
		requireRefusal(2, errcode.UndoPassUndone, 6)
	})
}

func TestKillDuringTheWaitBlocksNothing(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		time.AfterFunc(10*time.Second, func() { f.control.SetFailure(errKilled) })
		_, err := f.runUndo(undo.Request{})
		require.ErrorIs(t, err, errKilled)
		require.NoError(t, f.runPass(pipeline.Request{}))
		assert.Equal(t, 63, f.countRows())
	})
}

func TestPassDuringTheWaitPreemptsTheUndo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		time.AfterFunc(10*time.Second, func() { assert.NoError(t, f.runPass(pipeline.Request{Kinds: []model.Kind{model.Latency}})) })
		_, err := f.runUndo(undo.Request{})
		require.ErrorIs(t, err, errcode.UndoPreempted)
		assert.Equal(t, 63, f.countRows())
		assert.NoError(t, f.runPass(pipeline.Request{}))
	})
}

func TestUndoThatDeletedNothingCanBeCanceled(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.purgeLatency(2)
		historyBefore := f.loadLatencyHistory()
		f.killAtDeletion(func(func()) {})
		_, err := f.runUndo(undo.Request{Kind: model.Latency, FromPass: 2, OnlyCopies: 2})
		require.ErrorIs(t, err, errcode.UndoUnfinished)
		f.purgeLatency(54)
		require.ErrorIs(t, f.runPass(pipeline.Request{Kinds: []model.Kind{model.Latency}}), errcode.UndoUnfinished)
		_, err = f.runUndo(latencyPass)
		require.ErrorIs(t, err, errcode.OnlyCopiesOnResume)

		f.isDeleting = true
		_, err = f.newUndo().Cancel(f.t.Context(), model.Kinds())
		require.ErrorIs(t, err, errcode.UndoDeletionRunning)
		f.isDeleting = false
		cancellations, err := f.newUndo().Cancel(f.t.Context(), model.Kinds())
		require.NoError(t, err)
		assert.Equal(t, []undo.Cancellation{{Kind: model.Latency, FromPass: 2}}, cancellations)
		history := f.loadLatencyHistory()
		assert.Equal(t, historyBefore.Passes, history.Passes)
		assert.Equal(t, historyBefore.Current.Watermark, history.Current.Watermark)
		assert.Zero(t, f.sumLatencyAccounts().OnlyCopiesDeleted)
		require.NoError(t, f.runPass(pipeline.Request{}))
		assert.Equal(t, 63, f.countRows())
	})
}

func TestPartialDeletionCanBeCanceledAndRefilled(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.killAtDeletion(func(func()) { f.loseLatency(idrange.Range{First: 31, Last: 60}) })
		_, err := f.runUndo(latencyPass)
		require.ErrorIs(t, err, errcode.UndoUnfinished)
		f.purgeLatency(10)
		f.requireOnlyCopies(latencyPass, 10)
		cancellations, err := f.newUndo().Cancel(f.t.Context(), model.Kinds())
		require.NoError(t, err)
		assert.EqualValues(t, 30, cancellations[0].MissingRows)
		require.NoError(t, f.runPass(pipeline.Request{Backfill: true, AcceptLoss: true}))
		assert.Equal(t, 63, f.countRows())
	})
}

func TestSameCommandFinishesAnInterruptedUndo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.purgeLatency(5)
		f.killAtDeletion(func(deleteRows func()) { deleteRows() })
		request := undo.Request{Kind: model.Latency, FromPass: 2, OnlyCopies: 5}
		_, err := f.runUndo(request)
		require.ErrorIs(t, err, errcode.UndoUnfinished)
		assert.True(t, f.requireUndo(request).Plans[0].Resumes)
		assert.Empty(t, f.listLatencyAnchors())
		total := f.sumLatencyAccounts()
		assert.Equal(t, []int64{60, 5, 0}, []int64{total.Undone, total.OnlyCopiesDeleted, total.Lost})
	})
}

func TestDeletionOfSuspendedUndoHasNoEffectAfterCancel(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		var sendDeletion func()
		f.killAtDeletion(func(deleteRows func()) { sendDeletion = deleteRows })
		_, err := f.runUndo(latencyPass)
		require.ErrorIs(t, err, errcode.UndoUnfinished)
		cancellations, err := f.newUndo().Cancel(f.t.Context(), model.Kinds())
		require.NoError(t, err)
		require.Len(t, cancellations, 1)
		sendDeletion()
		assert.Equal(t, 63, f.countRows())
	})
}

// killingControl kills the undo once it has marked the passes as undone.
type killingControl struct{ *memstore.Control }

func (c killingControl) MarkUndone(ctx context.Context, holder model.Holder, fromPass int64, audit model.AuditInfo) error {
	defer c.SetFailure(errKilled)
	return c.Control.MarkUndone(ctx, holder, fromPass, audit)
}

func (f *fixture) killAfterMarking(request undo.Request) {
	defer f.control.SetFailure(nil)
	command := f.newUndo()
	command.Control = killingControl{f.control}
	_, err := command.Run(f.t.Context(), request)
	require.ErrorIs(f.t, err, errKilled)
}

func TestUndoThatCannotBeCanceledMustFinishBeforeEarlierPassesAreUndone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.importAll()
		lastPass := undo.Request{Kind: model.Latency, FromPass: f.loadLatencyHistory().Current.ID}
		f.killAfterMarking(lastPass)
		for _, request := range []undo.Request{latencyPass, {}} {
			_, err := f.runUndo(request)
			require.ErrorIs(t, err, errcode.UndoUnfinished)
			assert.Equal(t, lastPass.FromPass, errcode.Find(err).PassID)
		}
		f.requireUndo(lastPass)
		f.requireUndo(latencyPass)
	})
}

func TestMarkedPassBelowAnEarlierUndoPreventsCancellation(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.importAll()
		f.importAll()
		f.requireUndo(undo.Request{Kind: model.Latency, FromPass: f.loadLatencyHistory().Current.ID})
		f.killAfterMarking(latencyPass)
		_, err := f.newUndo().Cancel(f.t.Context(), model.Kinds())
		require.ErrorIs(t, err, errcode.UndoIrreversible)
		f.requireUndo(latencyPass)
	})
}
