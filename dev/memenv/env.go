// Package memenv runs the import of latency results on the in-memory stores, for the tests of single packages.
package memenv

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/model"
)

// FirstDay precedes the virtual time of testing/synctest by two months.
var FirstDay = model.NewLocalTime(time.Date(1999, 11, 1, 0, 0, 0, 0, time.UTC))

// Kinds selects the kind that an Env imports.
var Kinds = []model.Kind{model.Latency}

// NewRow returns a result of device "a" in campaign 1, which starts the given number of seconds after FirstDay.
func NewRow(id, seconds int64) model.Row {
	return model.Row{ID: id, Campaign: model.NewNullInt64(1), Serial: "a", Start: FirstDay + model.LocalTime(seconds)*model.Second}
}

// NewRows returns results one second apart, with ids from first to last in increments of step.
func NewRows(first, last, step int64) (rows []model.Row) {
	for id := first; id <= last; id += step {
		rows = append(rows, NewRow(id, int64(len(rows))))
	}
	return rows
}

// Env holds the three databases. Each start is a new process with the current Config.
type Env struct {
	Source  *MeteredSource
	Control *memstore.Control
	Target  *memstore.Target
	Config  pipeline.Config

	t *testing.T
}

// New returns an environment whose source has rows.
func New(t *testing.T, rows []model.Row) *Env {
	e := &Env{Source: &MeteredSource{Source: memstore.NewSource()}, Control: memstore.NewControl(), Target: memstore.NewTarget(), t: t}
	e.Config = pipeline.Config{Source: e.Source, Control: e.Control, Target: e.Target, Zone: time.UTC}
	e.PutRows(rows...)
	return e
}

// PutRows adds or replaces source rows.
func (e *Env) PutRows(rows ...model.Row) { e.Source.PutRows(model.Latency, rows...) }

// EditRows edits the source rows with ids from first to last. edit may change a row's id.
func (e *Env) EditRows(first, last int64, edit func(*model.Row)) {
	rows := e.DeleteRows(first, last)
	for i := range rows {
		edit(&rows[i])
	}
	e.PutRows(rows...)
}

// DeleteRows deletes and returns the source rows with ids from first to last.
func (e *Env) DeleteRows(first, last int64) (rows []model.Row) {
	var ids []int64
	for _, row := range e.Source.Rows(model.Latency) {
		if first <= row.ID && row.ID <= last {
			rows = append(rows, row)
			ids = append(ids, row.ID)
		}
	}
	e.Source.Delete(model.Latency, ids...)
	return rows
}

// Start starts request, and returns its service.
func (e *Env) Start(request pipeline.Request) *pipeline.Service {
	e.t.Helper()
	service := pipeline.NewService(e.Config)
	e.t.Cleanup(service.Shutdown)
	request.Kinds = Kinds
	_, err := service.Start(e.t.Context(), request)
	require.NoError(e.t, err)
	return service
}

// Run runs request until its attempt ends, and returns the status.
func (e *Env) Run(request pipeline.Request) *pipeline.Status {
	e.t.Helper()
	e.Start(request).Wait()
	return e.GetStatus()
}

// CompletePass requires a start without parameters to complete.
func (e *Env) CompletePass() *pipeline.Status {
	e.t.Helper()
	status := e.Run(pipeline.Request{})
	require.Equal(e.t, model.Completed, status.State, "%v", status.Err())
	return status
}

// GetStatus returns the status as another process sees it.
func (e *Env) GetStatus() *pipeline.Status {
	e.t.Helper()
	statuses, err := pipeline.NewService(e.Config).GetStatus(e.t.Context(), Kinds)
	require.NoError(e.t, err)
	return &statuses[0]
}

var auditInfo = model.AuditInfo{By: "tester", Reason: "test"}

// AddExceptions adds an exception for each of the ascending ids.
func (e *Env) AddExceptions(ids ...int64) {
	e.t.Helper()
	_, err := exception.NewEditor(e.Config, e.Control, model.Latency).Add(e.t.Context(), ids, auditInfo)
	require.NoError(e.t, err)
}

// WithdrawExceptions withdraws the exception of each of the ascending ids.
func (e *Env) WithdrawExceptions(ids ...int64) {
	e.t.Helper()
	_, err := exception.NewEditor(e.Config, e.Control, model.Latency).Withdraw(e.t.Context(), ids, auditInfo)
	require.NoError(e.t, err)
}

// GetStoredRows returns the stored rows by id, and fails the test on a duplicate id.
func (e *Env) GetStoredRows() map[int64]memstore.StoredRow {
	e.t.Helper()
	rows := e.Target.Rows(model.Latency)
	rowsByID := model.IndexBy(rows, func(row memstore.StoredRow) int64 { return row.ID })
	require.Len(e.t, rows, len(rowsByID), "an id is stored twice")
	return rowsByID
}

// ListStoredIDs returns the ascending stored ids.
func (e *Env) ListStoredIDs() []int64 { return slices.Sorted(maps.Keys(e.GetStoredRows())) }
