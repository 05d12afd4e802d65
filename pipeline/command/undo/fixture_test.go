package undo_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// firstDay is in 1997, before the clock of a synctest bubble.
const firstDay = model.UnixEpoch + 10_000*model.Day

var errKilled = errors.New("the process was killed")

// fixture has one campaign and one device, 60 latency rows and 3 speed rows. A row's id is also its day.
type fixture struct {
	t       *testing.T
	source  *memstore.Source
	control *memstore.Control
	target  *memstore.Target
	config  pipeline.Config
	// sourcesByViews has the source as read through other views than config's, by their text.
	sourcesByViews map[string]store.Source
	// onDelete replaces the deletion of rows, which it may perform by calling deleteRows.
	onDelete   func(deleteRows func()) error
	isDeleting bool
}

func newText(text string) sql.NullString { return sql.NullString{String: text, Valid: true} }

func newRow(kind model.Kind, id int64) model.Row {
	row := model.Row{ID: id, Campaign: model.NewNullInt64(7), Serial: "a", Start: firstDay + model.LocalTime(id)*model.Day + 43_200*model.Second}
	if kind == model.Speed {
		row.Direction = model.Download
		row.SpeedKbps = model.NewNullInt64(1000)
	} else {
		row.LatencyMs = model.NewNullInt64(18)
		row.PacketsSent = model.NewNullInt64(60)
	}
	return row
}

func newSource() *memstore.Source {
	source := memstore.NewSource()
	for kind, rowCount := range map[model.Kind]int64{model.Speed: 3, model.Latency: 60} {
		for id := range rowCount {
			source.PutRows(kind, newRow(kind, id+1))
		}
		source.SetGroups(kind, model.Groups{Groups: []model.Group{{ID: 7, Name: newText("north"), LocationID: model.NewNullInt64(3)}}})
	}
	source.SetDevices([]model.CPE{{ID: 1, Serial: "a"}}, nil)
	return source
}

func withFixture(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, source: newSource(), control: memstore.NewControl(), target: memstore.NewTarget()}
		f.config = pipeline.Config{Source: f.source, Control: f.control, Target: f.target, Zone: time.UTC}
		test(f)
	})
}

// runPass runs a pass of each requested kind, or of both, and returns the first error.
func (f *fixture) runPass(request pipeline.Request) error {
	if request.Kinds == nil {
		request.Kinds = model.Kinds()
	}
	service := pipeline.NewService(f.config)
	defer service.Shutdown()
	if _, err := service.Start(f.t.Context(), request); err != nil {
		return err
	}
	service.Wait()
	statuses, err := service.GetStatus(f.t.Context(), request.Kinds)
	for i := range statuses {
		err = errors.Join(err, statuses[i].Err())
	}
	return err
}

func (f *fixture) importAll() { require.NoError(f.t, f.runPass(pipeline.Request{})) }

func (f *fixture) newUndo() *undo.Undo {
	return &undo.Undo{
		Config: f.config, Control: f.control, Target: hookedTarget{f.target, f}, IsImportEnabled: true,
		OpenSource: func(views model.Views) (store.Source, error) {
			if source := f.sourcesByViews[views.Text]; source != nil {
				return source, nil
			}
			return nil, errors.New("a view names an unknown table")
		},
	}
}

func (f *fixture) runUndo(request undo.Request) (*undo.Report, error) {
	request.Audit = model.AuditInfo{By: "dba", Reason: "test"}
	defer f.control.SetFailure(nil)
	return f.newUndo().Run(f.t.Context(), request)
}

func (f *fixture) requireUndo(request undo.Request) *undo.Report {
	f.t.Helper()
	report, err := f.runUndo(request)
	require.NoError(f.t, err)
	require.True(f.t, report.Done)
	return report
}

// requireOnlyCopies requires that request is refused for expectedCount only copies, and deletes no row.
func (f *fixture) requireOnlyCopies(request undo.Request, expectedCount int64) *undo.Report {
	f.t.Helper()
	rowsBefore := f.countRows()
	report, err := f.runUndo(request)
	require.Contains(f.t, []errcode.Code{errcode.OnlyCopies, errcode.OnlyCopiesOnResume}, errcode.Find(err).Code, err)
	require.Equal(f.t, expectedCount, errcode.Find(err).Count, err)
	require.Equal(f.t, rowsBefore, f.countRows())
	return report
}

func (f *fixture) countRows() int {
	return len(f.target.Rows(model.Speed)) + len(f.target.Rows(model.Latency))
}

func (f *fixture) purgeLatency(lastID int64) {
	for id := range lastID {
		f.source.Delete(model.Latency, id+1)
	}
}

func (f *fixture) loseLatency(ids idrange.Range) {
	f.target.DeleteRows(model.Latency, func(row memstore.StoredRow) bool { return ids.Contains(row.ID) })
}

func (f *fixture) loadLatencyHistory() *state.History {
	history, err := state.LoadHistory(f.t.Context(), f.control, model.Latency)
	require.NoError(f.t, err)
	return history
}

func (f *fixture) sumLatencyAccounts() state.PassAccount {
	accounting, err := state.LoadAccounting(f.t.Context(), f.control, f.target, f.loadLatencyHistory())
	require.NoError(f.t, err)
	return accounting.SumPasses()
}

func (f *fixture) listLatencyAnchors() []model.Anchor {
	anchors, err := f.control.ListAnchors(f.t.Context(), model.Latency)
	require.NoError(f.t, err)
	return anchors
}

// killAtDeletion kills the next undo once beforeKill has run in place of its deletion.
func (f *fixture) killAtDeletion(beforeKill func(deleteRows func())) {
	f.onDelete = func(deleteRows func()) error {
		f.onDelete = nil
		beforeKill(deleteRows)
		f.control.SetFailure(errKilled)
		return errKilled
	}
}

type hookedTarget struct {
	*memstore.Target
	fixture *fixture
}

func (h hookedTarget) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline store.DeadlineFunc) error {
	if passes.IsEmpty() || h.fixture.onDelete == nil {
		return h.Target.DeletePasses(ctx, kind, passes, getDeadline)
	}
	deadline, err := getDeadline(ctx)
	if err != nil {
		return err
	}
	return h.fixture.onDelete(func() {
		require.NoError(h.fixture.t, h.Target.DeletePasses(context.WithoutCancel(ctx), kind, passes, func(context.Context) (time.Time, error) { return deadline, nil }))
	})
}

func (h hookedTarget) HasUnfinishedDeletion(context.Context, model.Kind) (bool, error) {
	return h.fixture.isDeleting, nil
}

// latencyPass selects the first latency pass and all later ones.
var latencyPass = undo.Request{Kind: model.Latency, FromPass: 2}
