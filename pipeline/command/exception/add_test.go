package exception_test

import (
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

func newSpeedRow(id, speedKbps int64) model.Row {
	start := model.UnixEpoch + 18_000*model.Day + model.LocalTime(id)*model.Second
	return model.Row{ID: id, Campaign: model.NewNullInt64(7), Serial: "a", Start: start, Direction: model.Download, SpeedKbps: model.NewNullInt64(speedKbps)}
}

// importSpeedRows stores the ids 1 to 4.
func importSpeedRows(t *testing.T) (*memstore.Source, *memstore.Control, *exception.Editor) {
	t.Helper()
	source := memstore.NewSource()
	config, control := importSpeedRowsFrom(t, source)
	return source, control, exception.NewEditor(config, control, model.Speed)
}

func importSpeedRowsFrom(t *testing.T, source *memstore.Source) (pipeline.Config, *memstore.Control) {
	t.Helper()
	control := memstore.NewControl()
	source.PutRows(model.Speed, newSpeedRow(1, 100), newSpeedRow(2, 100), newSpeedRow(3, 100), newSpeedRow(4, 100))
	config := pipeline.Config{Source: source, Control: control, Target: memstore.NewTarget(), Zone: time.UTC}
	service := pipeline.NewService(config)
	defer service.Shutdown()
	_, err := service.Start(t.Context(), pipeline.Request{Kinds: []model.Kind{model.Speed}})
	require.NoError(t, err)
	service.Wait()
	require.Equal(t, model.Completed, loadSpeedState(t, control).State)
	return config, control
}

func TestAddRecordsTypeDetailAndReleasedFingerprint(t *testing.T) {
	source, _, editor := importSpeedRows(t)
	source.Delete(model.Speed, 1)
	unreadableRow := newSpeedRow(6, 100)
	unreadableRow.Serial = ""
	source.PutRows(model.Speed, newSpeedRow(2, 99), newSpeedRow(5, 100), unreadableRow, newSpeedRow(7, 100))
	outcome, err := editor.Add(t.Context(), []int64{1, 2, 5, 6}, testAuditInfo)
	require.NoError(t, err)
	var actual [][3]string
	for _, added := range outcome.Changed {
		actual = append(actual, [3]string{string(added.Type), added.Fingerprint, added.Detail})
	}
	// Version 0.2.0 computed these fingerprints.
	assert.Equal(t, [][3]string{
		{"DIFFERENCE_ACCEPTED", "49383c5b00b9b10f54ff463700c8b49b", "deleted from the source"},
		{"DIFFERENCE_ACCEPTED", "ae6acd459b9af2ff30587a89d0aaa49a", "speed_kbps: source 99, stored 100"},
		{"LEFT_OUT", "", "not stored; its start_date is 2019-04-14 00:00:05.000"},
		{"LEFT_OUT", "", "serial is unreadable"},
	}, actual)
	assert.Equal(t, model.Backlog{Counted: true, Rows: 1}, outcome.Backlog)
}

func TestAddReplacesExceptionOnlyAfterFurtherEdit(t *testing.T) {
	source, control, editor := importSpeedRows(t)
	for _, step := range []struct{ speedKbps, expectedCount int64 }{{99, 1}, {99, 1}, {98, 2}} {
		source.PutRows(model.Speed, newSpeedRow(2, step.speedKbps))
		_, err := editor.Add(t.Context(), []int64{2}, testAuditInfo)
		require.NoError(t, err)
		exceptions, err := control.ListExceptions(t.Context(), model.Speed, store.AllRecords)
		require.NoError(t, err)
		require.Len(t, exceptions, int(step.expectedCount))
		for i := range exceptions {
			assert.Equal(t, i == 0, exceptions[i].IsActive())
		}
	}
}

func TestRejectedIDChangesNothing(t *testing.T) {
	source, control, editor := importSpeedRows(t)
	source.Delete(model.Speed, 1)
	_, unknownErr := editor.Add(t.Context(), []int64{1, 8, 9}, testAuditInfo)
	_, matchingErr := editor.Add(t.Context(), []int64{1, 3}, testAuditInfo)
	_, withdrawErr := editor.Withdraw(t.Context(), []int64{1}, testAuditInfo)
	for _, test := range []struct {
		err         error
		code        errcode.Code
		expectedIDs []int64
	}{
		{unknownErr, errcode.ExceptionIDUnknown, []int64{8, 9}},
		{matchingErr, errcode.ExceptionNoDifference, []int64{3}},
		{withdrawErr, errcode.ExceptionNotFound, []int64{1}},
	} {
		require.ErrorIs(t, test.err, test.code)
		assert.Equal(t, test.expectedIDs, errcode.Find(test.err).IDs)
	}
	exceptions, err := control.ListExceptions(t.Context(), model.Speed, store.AllRecords)
	require.NoError(t, err)
	assert.Empty(t, exceptions)
}

func TestChangeIsRefusedWhileStoredIDsAreUnknown(t *testing.T) {
	for code, edit := range map[errcode.Code]func(*model.ImportState){
		errcode.ImportRunning:         func(current *model.ImportState) { current.State = model.Running },
		errcode.UndoUnfinished:        func(current *model.ImportState) { current.UndoFrom = 1 },
		errcode.ExceptionBatchPending: func(current *model.ImportState) { current.Pending.Rows = 1 },
	} {
		source, control, editor := importSpeedRows(t)
		source.Delete(model.Speed, 1)
		updateState(t, control, edit)
		_, err := editor.Add(t.Context(), []int64{1}, testAuditInfo)
		assert.ErrorIs(t, err, code)
	}
}

// archivedSource has the rows that live has lost.
type archivedSource struct {
	store.Source
	live store.Source
}

func (s archivedSource) GetLiveSource() store.Source    { return s.live }
func (s archivedSource) GetArchiveSource() store.Source { return s.Source }

func TestPurgeOfAnArchivedRowCanBeConfirmed(t *testing.T) {
	config, control := importSpeedRowsFrom(t, memstore.NewSource())
	live := memstore.NewSource()
	live.PutRows(model.Speed, newSpeedRow(2, 100))
	config.Source = archivedSource{config.Source, live}
	editor := exception.NewEditor(config, control, model.Speed)
	outcome, err := editor.Add(t.Context(), []int64{1}, testAuditInfo)
	require.NoError(t, err)
	assert.Equal(t, "deleted from the source", outcome.Changed[0].Detail)
	_, err = editor.Add(t.Context(), []int64{2}, testAuditInfo)
	assert.ErrorIs(t, err, errcode.ExceptionNoDifference)
}
