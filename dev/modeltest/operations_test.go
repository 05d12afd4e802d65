package modeltest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/model"
)

type operationType string

const (
	runImport       operationType = "run"
	verifyRows      operationType = "verify"
	verifySelection operationType = "verify a selection"
	changeException operationType = "exception"
	undoPasses      operationType = "undo"
	cancelUndo      operationType = "cancel undo"
	updateArchive   operationType = "archive update"

	advanceClock   operationType = "advance days"
	purgeRows      operationType = "purge"
	editRow        operationType = "edit"
	addLateRow     operationType = "late row"
	renumberRows   operationType = "renumber"
	reuseIDs       operationType = "restore source"
	changeDevice   operationType = "change device"
	changeCampaign operationType = "change campaign"
	loseSource     operationType = "lose source"

	backUpControl operationType = "back up or restore control"
	backUpTarget  operationType = "back up or restore ClickHouse"
	loseRows      operationType = "lose rows"
	damageRow     operationType = "damage row"
)

// operation is one step of a history. Its type gives the other fields their meaning, in any state.
type operation struct {
	Type operationType
	Kind model.Kind
	// Index selects a row or a pass, modulo their count.
	Index, Count, Variant, KillStep int
}

func (o operation) GoString() string {
	return fmt.Sprintf("{%q, %q, %d, %d, %d, %d}", o.Type, o.Kind, o.Index, o.Count, o.Variant, o.KillStep)
}

// A type that is listed twice is twice as frequent.
var operationTypes = []operationType{
	runImport, verifyRows, purgeRows, undoPasses, advanceClock, changeException, editRow, addLateRow, loseRows, runImport, verifyRows, undoPasses,
	verifySelection, cancelUndo, renumberRows, reuseIDs, changeDevice, changeCampaign, backUpControl, backUpTarget, damageRow, runImport,
	updateArchive, loseSource, backUpControl, backUpTarget, verifyRows, runImport,
}

var operationGenerator = rapid.Custom(func(t *rapid.T) operation {
	// rapid favors the ends of a range, so a wide range is folded.
	drawBelow := func(limit int, label string) int { return rapid.IntRange(0, 1<<20).Draw(t, label) % limit }
	return operation{
		Type:  operationTypes[drawBelow(len(operationTypes), "type")],
		Kind:  []model.Kind{model.Latency, model.Latency, model.Latency, model.Speed}[drawBelow(4, "kind")],
		Index: drawBelow(12, "index"), Count: 1 + drawBelow(10, "count"), Variant: drawBelow(8, "variant"), KillStep: max(drawBelow(30, "kill step")-16, 0),
	}
})

// Most histories begin with an import, so that their operations find stored rows. Nesting the lists makes them longer than rapid's default.
var historyGenerator = rapid.Custom(func(t *rapid.T) []operation {
	history := slices.Concat(rapid.SliceOfN(rapid.SliceOfN(operationGenerator, 1, 6), 1, 8).Draw(t, "operations")...)
	if rapid.IntRange(0, 7).Draw(t, "start") < 7 {
		history = slices.Insert(history, 0, operation{Type: runImport, Kind: model.Latency})
	}
	return history
})

func (w *world) applyOperation(op operation) {
	w.logf("- %#v", op)
	// Each command's error has been compared with the model.
	switch op.Type {
	case runImport:
		options := run.Options{AcceptLoss: op.Variant%2 == 1, NoBackfill: op.Variant == 2 || op.Variant == 4}
		if options.AcceptLoss { // The model could not tell whether a killed run has accepted the loss.
			op.KillStep = 0
		}
		_ = w.runKind(op.Kind, options, op.KillStep)
	case verifyRows:
		_ = w.verifyKind(op.Kind, op.Variant%2 == 1, op.Variant < 6)
	case verifySelection:
		w.verifySelection(op.Kind, op.Index, op.Variant%2 == 1)
	case changeException:
		w.applyException(op)
	case undoPasses:
		w.applyUndo(op)
	case cancelUndo:
		_ = w.cancelUndo(op.Kind)
	case updateArchive:
		_ = w.updateArchive(archive.Options{AcceptChanges: op.Variant == 7})
	case advanceClock:
		w.advanceDays(1 + op.Count%3)
	case backUpControl, backUpTarget, loseRows, damageRow:
		w.damageStores(op)
	default:
		w.changeSource(op)
	}
}

// selectItems returns up to op.Count consecutive items from op.Index on.
func selectItems[T any](items []T, op operation) []T {
	if len(items) == 0 {
		return nil
	}
	items = items[op.Index%len(items):]
	return items[:min(op.Count, len(items))]
}

func (w *world) applyException(op operation) {
	a := w.assessKind(op.Kind)
	ids := slices.Clone(a.backlogIDs)
	for _, row := range a.differingRows {
		ids = append(ids, row.id)
	}
	slices.Sort(ids)
	switch {
	case op.Variant >= 6:
		w.withdrawException(op.Kind, op.Index)
	case op.Variant == 5 || len(ids) == 0:
		_ = w.addExceptions(op.Kind, []int64{int64(op.Index)})
	default:
		_ = w.addExceptions(op.Kind, selectItems(slices.Compact(ids), op))
	}
}

func (w *world) applyUndo(op operation) {
	request := undo.Request{AcceptLoss: op.Count%2 == 0}
	if passes := must(w.newUndo().ListPasses(context.Background(), op.Kind)); op.Index < 9 && len(passes) > 0 {
		request.Kind = op.Kind
		request.FromPass = passes[op.Index%len(passes)].ID
	}
	if op.Variant > 0 {
		request.OnlyCopies = w.countOnlyCopies(request)
	}
	switch op.Variant {
	case 6:
		request.OnlyCopies++
	case 7:
		defer time.AfterFunc(20*time.Second, func() { w.source.Delete(op.Kind, int64(op.Count)) }).Stop()
	}
	_ = w.runUndo(request, op.KillStep)
}

func (w *world) changeSource(op operation) {
	m := w.kinds[op.Kind]
	liveRows := w.readLiveRows(op.Kind)
	ids := slices.Sorted(maps.Keys(liveRows))
	switch {
	case w.isSourceLost:
	case op.Type == loseSource:
		w.isSourceLost = w.hasArchive
	case op.Type == purgeRows:
		w.source.Delete(op.Kind, selectItems(ids, op)...)
	case op.Type == addLateRow:
		w.addMeasurement(op.Kind, m.maxID+1, []int64{2, 3, 4, 5, 33}[op.Index%5])
	case op.Type == editRow && len(ids) > 0:
		id := ids[op.Index%len(ids)]
		edited := liveRows[id]
		w.lastValue++
		edited.value = w.lastValue
		w.source.PutRows(op.Kind, edited.toRow(op.Kind, id))
	case op.Type == renumberRows:
		for _, id := range selectItems(ids, op) {
			m.maxID++
			w.source.Delete(op.Kind, id)
			w.source.PutRows(op.Kind, liveRows[id].toRow(op.Kind, m.maxID))
		}
	case op.Type == reuseIDs: // A restored source gives its highest ids to new tests.
		for _, id := range ids[max(len(ids)-op.Count, 0):] {
			w.addMeasurement(op.Kind, id, 0)
		}
	case op.Type == changeDevice || op.Type == changeCampaign:
		w.changeRecord(op)
	}
}

func (w *world) changeRecord(op operation) {
	w.lastValue++
	name := fmt.Sprint("name ", w.lastValue)
	isDeletion := op.Variant%2 == 1
	switch {
	case op.Type == changeDevice && len(w.cpes) > 0 && isDeletion:
		w.cpes = slices.Delete(w.cpes, op.Index%len(w.cpes), op.Index%len(w.cpes)+1)
	case op.Type == changeDevice && len(w.cpes) > 0:
		w.cpes[op.Index%len(w.cpes)].Serial = name
	case op.Type == changeCampaign && len(w.groups) > 0 && isDeletion:
		w.groups = slices.Delete(w.groups, op.Index%len(w.groups), op.Index%len(w.groups)+1)
	case op.Type == changeCampaign && len(w.groups) > 0:
		w.groups[op.Index%len(w.groups)].Name = newText(name)
	}
	w.publishRecords()
}

func setValue(kind model.Kind, row *memstore.StoredRow, value int64) {
	if kind == model.Speed {
		row.SpeedKbps.Int64 = value
	} else {
		row.LatencyMs.Int64 = value
	}
}

func (w *world) damageStores(op operation) {
	m := w.kinds[op.Kind]
	selected := selectItems(w.listStoredRows(op.Kind), op)
	switch {
	case op.Type == backUpControl && w.restoreControl != nil:
		w.restoreControl()
		w.restoreControl = nil
		w.wasControlRestored = true
	case op.Type == backUpControl:
		w.backUpControl()
	case op.Type == backUpTarget && m.targetBackup != nil:
		w.target.EditRows(op.Kind, func([]memstore.StoredRow) []memstore.StoredRow { return m.targetBackup })
		m.targetBackup = nil
	case op.Type == backUpTarget:
		m.targetBackup = append([]memstore.StoredRow{}, w.target.Rows(op.Kind)...)
	case len(selected) == 0:
	case op.Type == loseRows:
		w.target.DeleteRows(op.Kind, func(row memstore.StoredRow) bool {
			return slices.ContainsFunc(selected, func(lost storedRow) bool { return lost.id == row.ID })
		})
	default:
		w.target.EditRows(op.Kind, func(rows []memstore.StoredRow) []memstore.StoredRow {
			row := &rows[op.Index%len(rows)]
			if op.Variant%2 == 1 {
				return append(rows, *row)
			}
			if _, isDamaged := m.undamagedValues[selected[0].rowKey]; !isDamaged {
				m.undamagedValues[selected[0].rowKey] = selected[0].value
			}
			setValue(op.Kind, row, -selected[0].value)
			return rows
		})
	}
}

func (w *world) backUpControl() {
	restoreTables := w.control.Backup()
	backups := map[model.Kind]records{}
	for kind, m := range w.kinds {
		backups[kind] = m.clone()
	}
	w.restoreControl = func() {
		restoreTables()
		for kind, m := range w.kinds {
			m.records = backups[kind]
		}
	}
}
