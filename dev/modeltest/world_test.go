package modeltest

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const hour = 3600 * model.Second

// measurement is what the model knows of a row, apart from its id. Each generated one has its own value.
type measurement struct {
	groupID int64
	serial  string
	start   model.LocalTime
	value   int64
}

func newMeasurement(row *model.Row) measurement {
	return measurement{row.Campaign.Int64, row.Serial, row.Start, row.LatencyMs.Int64 + row.SpeedKbps.Int64}
}

func (m measurement) toRow(kind model.Kind, id int64) model.Row {
	row := model.Row{ID: id, Campaign: model.NewNullInt64(m.groupID), Serial: m.serial, Start: m.start}
	if kind == model.Speed {
		row.Direction = model.Download
		row.SpeedKbps = model.NewNullInt64(m.value)
	} else {
		row.LatencyMs = model.NewNullInt64(m.value)
	}
	return row
}

// rowKey identifies a stored row, apart from duplicates.
type rowKey struct{ passID, id int64 }

type storedRow struct {
	rowKey
	measurement
	batch        model.BatchID
	activationID int64
}

// violation is the panic value of a failed property.
type violation struct{ error }

// world has the stores of one history, and the model of each kind.
type world struct {
	source  *memstore.Source
	control *memstore.Control
	target  *memstore.Target
	faults  *faultInjector
	kinds   map[model.Kind]*kindModel

	groups    []model.Group
	cpes      []model.CPE
	lastValue int64

	archiveDirectory   string
	hasArchive         bool
	isSourceLost       bool
	restoreControl     func() // nil without a backup
	wasControlRestored bool
	trace              []string
	events             map[string]int
}

func newWorld(removedGuard guard, archiveDirectory string, events map[string]int) *world {
	w := &world{
		source: memstore.NewSource(), control: memstore.NewControl(), target: memstore.NewTarget(),
		kinds: map[model.Kind]*kindModel{}, archiveDirectory: archiveDirectory, events: events,
		groups: []model.Group{{ID: 1, Name: newText("north")}, {ID: 2, Name: newText("south")}},
		cpes:   []model.CPE{{ID: 1, Serial: "a"}, {ID: 2, Serial: "b"}, {ID: 3, Serial: "c"}},
	}
	w.faults = &faultInjector{world: w, removedGuard: removedGuard}
	w.publishRecords()
	for _, kind := range model.Kinds() {
		w.kinds[kind] = newKindModel()
		for _, daysAgo := range []int64{34, 33, 33, 5, 4, 4, 3, 1} { // The clock begins on a first of January.
			w.addMeasurement(kind, w.kinds[kind].maxID+1, daysAgo)
		}
	}
	return w
}

func newText(text string) sql.NullString { return sql.NullString{String: text, Valid: true} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(violation{fmt.Errorf("unexpected error: %w", err)})
	}
	return value
}

func (w *world) require(condition bool, format string, args ...any) {
	if !condition {
		panic(violation{fmt.Errorf(format, args...)})
	}
}

func (w *world) logf(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf(format, args...))
}

// publishRecords writes the campaigns and devices to the source. The windows of group 2 begin at 06:00.
func (w *world) publishRecords() {
	groups := model.Groups{Groups: w.groups}
	if slices.ContainsFunc(w.groups, func(group model.Group) bool { return group.ID == 2 }) {
		groups.Schedules = []model.GroupSchedule{{GroupID: 2, Expression: newText("0 0 6 * * ?")}}
	}
	for _, kind := range model.Kinds() {
		w.source.SetGroups(kind, groups)
	}
	w.source.SetDevices(w.cpes, nil)
}

func getToday() model.LocalTime { return model.NewLocalTime(time.Now().UTC()).Truncate(model.Day) }

func (w *world) addMeasurement(kind model.Kind, id, daysAgo int64) {
	w.lastValue++
	added := measurement{groupID: 1 + w.lastValue%2, serial: "unlisted", value: w.lastValue}
	if len(w.cpes) > 0 {
		added.serial = w.cpes[w.lastValue%int64(len(w.cpes))].Serial
	}
	added.start = getToday() - model.LocalTime(daysAgo)*model.Day + 12*hour + model.LocalTime(w.lastValue)*model.Second
	w.source.PutRows(kind, added.toRow(kind, id))
	w.kinds[kind].maxID = max(w.kinds[kind].maxID, id)
}

// advanceDays moves the clock, and measures once per day and kind.
func (w *world) advanceDays(dayCount int) {
	for range dayCount {
		time.Sleep(24 * time.Hour)
		for _, kind := range model.Kinds() {
			if !w.isSourceLost {
				w.addMeasurement(kind, w.kinds[kind].maxID+1, 1)
			}
		}
	}
}

// openSource returns the live source together with the archive, if there is one.
func (w *world) openSource(live store.Source) store.Source {
	if w.isSourceLost {
		live = nil
	}
	if !w.hasArchive {
		return live
	}
	opened := archivestore.Open(w.archiveDirectory)
	return archivestore.NewSource(opened, live, func(ctx context.Context) error { return archive.CheckOwner(ctx, opened, w.control) })
}

func (w *world) newConfig() pipeline.Config {
	config := pipeline.Config{
		Source: w.openSource(w.source), Control: faultyControl{w.control, w.faults}, Target: faultyTarget{w.target, w.faults},
		Zone: time.UTC, StaleAfter: pipeline.MinStaleAfter, RetryTimeout: time.Minute, BatchRows: 3, Readers: 1,
	}
	if w.hasArchive {
		config.ArchiveAuditor = rowAuditor{archivestore.Open(w.archiveDirectory)}
	}
	return config
}

// rowAuditor compares no control record, since the model has none of the snapshot.
type rowAuditor struct{ *archivestore.Archive }

func (rowAuditor) ListUnexplainedChanges(context.Context) ([]model.ControlChange, error) {
	return nil, nil
}

// The following methods observe the stores.

func (w *world) listStoredRows(kind model.Kind) (rows []storedRow) {
	for _, row := range w.target.Rows(kind) {
		rows = append(rows, storedRow{rowKey{row.Batch.Pass, row.ID}, newMeasurement(&row.Row), row.Batch, row.Activation.ID})
	}
	return rows
}

func (w *world) readLiveRows(kind model.Kind) map[int64]measurement {
	rows := map[int64]measurement{}
	for _, row := range w.source.Rows(kind) {
		if !w.isSourceLost {
			rows[row.ID] = newMeasurement(&row)
		}
	}
	return rows
}

// readSourceRows returns the live rows, and the archived rows whose ids they lack.
func (w *world) readSourceRows(kind model.Kind) map[int64]measurement {
	rows := w.readLiveRows(kind)
	for id, archived := range w.kinds[kind].archivedRows {
		if _, isLive := rows[id]; !isLive {
			rows[id] = archived
		}
	}
	return rows
}

func (w *world) readArchivedRows(kind model.Kind) map[int64]measurement {
	rows := map[int64]measurement{}
	timeConfig := model.TimeConfig{Zone: time.UTC, TimestampMode: model.TimestampLocal}
	source := archivestore.NewSource(archivestore.Open(w.archiveDirectory), nil, nil)
	must(0, source.ReadRows(context.Background(), kind, timeConfig, []idrange.Range{idrange.All}, model.AllRowsFilter, func(row *model.Row) error {
		rows[row.ID] = newMeasurement(row)
		return nil
	}))
	return rows
}

func (w *world) getState(kind model.Kind) *model.ImportState {
	return state.SelectKind(must(w.control.ListImportStates(context.Background())), kind)
}

func (w *world) isPending(kind model.Kind, row storedRow) bool {
	current := w.getState(kind)
	return current.Pending.Rows > 0 && row.batch == model.BatchID{Pass: current.ID, Number: current.BatchCount + 1}
}
