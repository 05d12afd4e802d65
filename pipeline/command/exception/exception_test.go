package exception_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

var testAuditInfo = model.AuditInfo{By: "dba", Reason: "corrected"}

// hookedControl calls beforeWrite before each write.
type hookedControl struct {
	*memstore.Control
	beforeWrite func(method string) error
}

func (w hookedControl) CompareAndSwapState(ctx context.Context, next model.ImportState, expectedRevision int64, staleAfter time.Duration) (bool, error) {
	if err := w.beforeWrite("CompareAndSwapState"); err != nil {
		return false, err
	}
	return w.Control.CompareAndSwapState(ctx, next, expectedRevision, staleAfter)
}

func (w hookedControl) WithdrawExceptions(ctx context.Context, row *model.ImportState, ids []int64, auditInfo model.AuditInfo) error {
	if err := w.beforeWrite("WithdrawExceptions"); err != nil {
		return err
	}
	return w.Control.WithdrawExceptions(ctx, row, ids, auditInfo)
}

func loadSpeedState(t *testing.T, control *memstore.Control) model.ImportState {
	t.Helper()
	states, err := control.ListImportStates(t.Context())
	require.NoError(t, err)
	return states[0]
}

func updateState(t *testing.T, control *memstore.Control, edit func(*model.ImportState)) model.ImportState {
	t.Helper()
	row := loadSpeedState(t, control)
	row.Revision++
	edit(&row)
	written, err := control.CompareAndSwapState(t.Context(), row, row.Revision-1, time.Hour)
	require.NoError(t, err)
	require.True(t, written)
	return row
}

// withdrawException withdraws the exception of the only source row, which is below the watermark.
func withdrawException(t *testing.T, beforeWrite func(control *memstore.Control, method string) error) (*memstore.Control, bool, error) {
	t.Helper()
	control := memstore.NewControl()
	source := memstore.NewSource()
	day := model.UnixEpoch + 20_000*model.Day
	source.PutRows(model.Speed, model.Row{ID: 7, Campaign: model.NewNullInt64(1), Serial: "a", Start: day, Direction: model.Download})
	row := updateState(t, control, func(row *model.ImportState) {
		row.Claim = "earlier"
		row.Watermark = day + 9*model.Day
		row.Backlog = model.Backlog{Counted: true}
	})
	require.NoError(t, control.InsertExceptions(t.Context(), &row, []model.Exception{{ResultID: 7, Type: model.Excluded, Added: testAuditInfo}}))
	hooked := hookedControl{control, func(method string) error { return beforeWrite(control, method) }}
	editor := exception.NewEditor(pipeline.Config{Source: source, Control: hooked, Target: memstore.NewTarget(), Zone: time.UTC}, hooked, model.Speed)
	_, withdrawErr := editor.Withdraw(t.Context(), []int64{7}, testAuditInfo)
	exceptions, err := control.ListExceptions(t.Context(), model.Speed, store.Page{Limit: 9})
	require.NoError(t, err)
	return control, exceptions[0].IsActive(), withdrawErr
}

func TestChangeConflictsWithConcurrentPass(t *testing.T) {
	for _, triggerMethod := range []string{"CompareAndSwapState", "WithdrawExceptions"} {
		control, isActive, err := withdrawException(t, func(control *memstore.Control, method string) error {
			if method == triggerMethod {
				updateState(t, control, func(row *model.ImportState) {
					row.State = model.Running
					row.Claim = "a pass"
				})
			}
			return nil
		})
		require.ErrorIs(t, err, errcode.ExceptionPreempted, triggerMethod)
		assert.True(t, isActive, triggerMethod)
		assert.Equal(t, "a pass", loadSpeedState(t, control).Claim, triggerMethod)
	}
}

func TestInterruptedChangeLeavesNoStaleBacklog(t *testing.T) {
	for allowedWrites, expected := range []model.Backlog{{Counted: true}, {}, {}, {Counted: true, Rows: 1}} {
		writeCount := 0
		control, isActive, err := withdrawException(t, func(*memstore.Control, string) error {
			writeCount++
			if writeCount > allowedWrites {
				return errors.New("killed")
			}
			return nil
		})
		assert.Equal(t, allowedWrites < 3, err != nil, err)
		assert.Equal(t, allowedWrites < 2, isActive)
		assert.Equal(t, expected, loadSpeedState(t, control).Backlog, "after %d writes", allowedWrites)
	}
}
