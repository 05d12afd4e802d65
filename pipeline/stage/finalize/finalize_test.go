package finalize_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	kind     = model.Latency
	firstDay = model.UnixEpoch + 10_000*model.Day
)

// fixture has one campaign, whose windows begin at 18:00.
type fixture struct {
	t       *testing.T
	source  *memstore.Source
	control *memstore.Control
	service *pipeline.Service
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, source: memstore.NewSource(), control: memstore.NewControl()}
	f.source.SetGroups(kind, model.Groups{
		Groups:    []model.Group{{ID: 1}},
		Schedules: []model.GroupSchedule{{GroupID: 1, Expression: sql.NullString{String: "0 0 18 * * ?", Valid: true}}},
	})
	f.service = pipeline.NewService(pipeline.Config{Source: f.source, Control: f.control, Target: memstore.NewTarget(), Zone: time.UTC})
	return f
}

func (f *fixture) addRow(id int64, serial string, hour model.LocalTime) {
	f.source.PutRows(kind, model.Row{ID: id, Campaign: model.NewNullInt64(1), Serial: serial, Start: firstDay + hour*model.Hour})
}

func (f *fixture) runPass(request pipeline.Request) pipeline.Status {
	request.Kinds = []model.Kind{kind}
	_, err := f.service.Start(f.t.Context(), request)
	require.NoError(f.t, err)
	f.service.Wait()
	statuses, err := f.service.GetStatus(f.t.Context(), request.Kinds)
	require.NoError(f.t, err)
	return statuses[0]
}

// getSummary returns the first and last hour, and the device count, of the only activation.
func (f *fixture) getSummary() [3]int64 {
	activations, err := f.control.ListActivations(f.t.Context(), kind)
	require.NoError(f.t, err)
	require.Len(f.t, activations, 1)
	summary := activations[0].MeasurementSummary
	if summary.StartedAt.IsZero() {
		return [3]int64{}
	}
	return [3]int64{int64(summary.StartedAt.Sub(firstDay.Time()).Hours()), int64(summary.FinishedAt.Sub(firstDay.Time()).Hours()), summary.DeviceCount}
}

func TestActivationIsSummarizedWhenItsWindowClosesAndExtendedByABackfill(t *testing.T) {
	f := newFixture(t)
	f.addRow(1, "a", 20)
	f.addRow(2, "b", 30)
	f.runPass(pipeline.Request{Before: firstDay + model.Day})
	assert.Zero(t, f.getSummary(), "the window ends after the cutoff")

	f.runPass(pipeline.Request{})
	assert.Equal(t, [3]int64{20, 30, 2}, f.getSummary())

	f.addRow(3, "c", 19)
	f.runPass(pipeline.Request{Backfill: true})
	assert.Equal(t, [3]int64{19, 30, 3}, f.getSummary())
}

func TestFleetTakesTheHighestCPEIDAndAnUnknownSerialCountsOnce(t *testing.T) {
	f := newFixture(t)
	f.source.SetDevices([]model.CPE{{ID: 1, Serial: "a"}, {ID: 2, Serial: "a"}, {ID: 3, Serial: "B"}}, nil)
	f.addRow(1, "a", 20)
	f.addRow(2, "b", 21)
	f.addRow(3, "b", 30)
	assert.EqualValues(t, 1, f.runPass(pipeline.Request{Before: firstDay + model.Day}).DevicesUnresolved)
	status := f.runPass(pipeline.Request{})
	assert.EqualValues(t, 1, status.DevicesUnresolved)
	assert.EqualValues(t, 1, status.Totals.DevicesUnresolved)

	devices, err := f.control.ListFleetDevices(t.Context(), kind)
	require.NoError(t, err)
	assert.Equal(t, []model.Device{{AnchorID: 1, Serial: "a", CPEID: 2}}, devices)
}

func TestUnstorableModelNameFailsThePassBeforeAnyInsert(t *testing.T) {
	f := newFixture(t)
	f.source.SetDevices([]model.CPE{{ID: 1, Serial: "a", ProductClass: model.NewNullInt64(7)}},
		[]model.DeviceModel{{ProductClass: 7, Name: sql.NullString{String: "\xff", Valid: true}}})
	f.addRow(1, "a", 20)
	status := f.runPass(pipeline.Request{})
	require.ErrorIs(t, status.Err(), errcode.ValuesUnstorable)
	assert.Equal(t, []int64{7}, status.ErrorValues.IDs)
	assert.Zero(t, status.RowsStored)
}
