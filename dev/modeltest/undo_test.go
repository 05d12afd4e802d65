package modeltest

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (w *world) newUndo() *undo.Undo {
	config := w.newConfig()
	config.Source = w.openUndoSource()
	return &undo.Undo{Config: config, Control: faultyControl{w.control, w.faults}, Target: faultyTarget{w.target, w.faults}, IsImportEnabled: true}
}

// inventory has everything of one kind that an undo can delete.
type inventory struct {
	rows    []storedRow
	anchors []model.Anchor
	devices []model.Device
}

func (w *world) takeInventory(kind model.Kind) inventory {
	ctx := context.Background()
	return inventory{w.listStoredRows(kind), must(w.control.ListAnchors(ctx, kind)), must(w.control.ListFleetDevices(ctx, kind))}
}

// countDeletedOnlyCopies counts what has disappeared since before, and is not in the source.
func (w *world) countDeletedOnlyCopies(kind model.Kind, before inventory) (count int64) {
	after := w.takeInventory(kind)
	sourceRows := w.readSourceRows(kind)
	for _, row := range before.rows {
		if !slices.Contains(after.rows, row) && sourceRows[row.id] != row.measurement {
			count++
		}
	}
	source := w.openSource(w.source)
	groups := must(source.ListGroups(context.Background(), kind)).Groups
	for _, anchor := range before.anchors {
		isInSource := slices.ContainsFunc(groups, func(group model.Group) bool { return group.ID == anchor.GroupID && group.Name == anchor.Name })
		if !slices.Contains(after.anchors, anchor) && anchor.Name.Valid && !isInSource {
			count++
		}
	}
	cpes := must(source.ListCPEs(context.Background(), 0, 100))
	for _, device := range before.devices {
		if !slices.Contains(after.devices, device) && !slices.Contains(cpes, model.CPE{ID: device.CPEID, Serial: device.Serial}) {
			count++
		}
	}
	return count
}

// countOnlyCopies returns the total that a dry run reports.
func (w *world) countOnlyCopies(request undo.Request) (count int64) {
	request.DryRun = true
	w.faults.runProcess(undoPasses, 0, func() {
		if report, _ := w.newUndo().Run(context.Background(), request); report.OnlyCopies != nil { // A refusal has the total too.
			count = *report.OnlyCopies
		}
	})
	return count
}

// runUndo runs an undo, and requires that the only copies that it deletes are the confirmed ones.
func (w *world) runUndo(request undo.Request, killStep int) (err error) {
	inventories := map[model.Kind]inventory{}
	assessments := map[model.Kind]*assessment{}
	for _, kind := range model.Kinds() {
		inventories[kind] = w.takeInventory(kind)
		assessments[kind] = w.assessKind(kind)
	}
	request.Audit = audit
	var report *undo.Report
	isKilled := w.faults.runProcess(undoPasses, killStep, func() { report, err = w.newUndo().Run(context.Background(), request) })
	w.logf("undo %q from %d, confirming %d, accepting loss %t, killed %t: %v", request.Kind, request.FromPass, request.OnlyCopies, request.AcceptLoss, isKilled, err)
	var deletedCount int64
	for _, kind := range model.Kinds() {
		deletedCount += w.countDeletedOnlyCopies(kind, inventories[kind])
	}
	w.require(deletedCount <= request.OnlyCopies, "undo deleted %d only copies, but %d were confirmed", deletedCount, request.OnlyCopies)
	if err == nil {
		w.events["successful undo"]++
		w.events["only copy deleted"] += int(deletedCount)
		w.require(deletedCount == *report.OnlyCopies, "undo reported %d only copies, and deleted %d", *report.OnlyCopies, deletedCount)
		w.require(deletedCount == 0 || deletedCount == request.OnlyCopies, "undo deleted %d only copies, but %d were confirmed", deletedCount, request.OnlyCopies)
	}
	for _, kind := range model.Kinds() {
		index := slices.IndexFunc(report.Plans, func(plan *undo.Plan) bool { return plan.Kind == kind })
		before := assessments[kind]
		current := w.getState(kind)
		// Fencing is one write. Any further one that was not rolled back has begun the deletion.
		hasBegun := index >= 0 && (err == nil || isKilled && current.Revision > before.current.Revision+1)
		if hasBegun {
			w.recordUndo(kind, before, inventories[kind].rows, request)
		} else {
			w.require(slices.Equal(w.listStoredRows(kind), inventories[kind].rows), "an undo that had not begun changed the %s rows", kind)
			w.require(current.UndoFrom == before.current.UndoFrom, "an undo that had not begun blocks %s", kind)
		}
	}
	return err
}

// recordUndo updates the model for an undo that has passed its checks.
func (w *world) recordUndo(kind model.Kind, before *assessment, rowsBefore []storedRow, request undo.Request) {
	m := w.kinds[kind]
	if undoFrom := before.current.UndoFrom; undoFrom != 0 {
		before.unacceptedLoss = slices.DeleteFunc(before.unacceptedLoss, func(key rowKey) bool { return key.passID >= undoFrom })
	}
	w.require(request.AcceptLoss || len(before.unacceptedLoss) == 0, "undo ignored the lost rows %v", before.unacceptedLoss)
	before.sourceRows = w.readSourceRows(kind)
	if len(before.unacceptedLoss) > 0 {
		w.recordBacklog(kind, before, before, false)
		m.acceptLoss(before)
	}
	for _, row := range rowsBefore {
		m.possiblyAbsentCount += int64(m.deletedOnlyCopies[row.rowKey])
		delete(m.deletedOnlyCopies, row.rowKey)
		if m.acceptedLosses[row.rowKey] { // A restore has brought it back.
			m.possiblyAbsentCount++
			delete(m.acceptedLosses, row.rowKey)
		}
		if row.passID >= request.FromPass && before.sourceRows[row.id] != row.measurement {
			m.confirmedOnlyCopies[row.rowKey]++
		} else { // An interrupted undo has not deleted it, and it is no longer an only copy.
			m.possiblyAbsentCount += int64(m.confirmedOnlyCopies[row.rowKey])
			delete(m.confirmedOnlyCopies, row.rowKey)
		}
	}
	for _, row := range rowsBefore {
		if _, isInSource := before.sourceRows[row.id]; row.passID >= request.FromPass && isInSource {
			m.possibleBacklog[row.id] = true
		}
	}
	current := w.getState(kind)
	if current.UndoFrom != 0 {
		return
	}
	isRemoved := func(row storedRow) bool { return row.passID >= request.FromPass }
	w.require(slices.Equal(w.listStoredRows(kind), slices.DeleteFunc(rowsBefore, isRemoved)), "undo from pass %d left other %s rows", request.FromPass, kind)
	for key, confirmationCount := range m.confirmedOnlyCopies {
		m.deletedOnlyCopies[key] += confirmationCount
	}
	clear(m.confirmedOnlyCopies)
	maps.DeleteFunc(m.committed, func(key rowKey, _ measurement) bool { return key.passID >= request.FromPass })
	if current.Watermark == 0 { // No row is due.
		clear(m.certainBacklog)
	}
}

func (w *world) cancelUndo(kind model.Kind) (err error) {
	before := w.takeInventory(kind)
	w.faults.runProcess(cancelUndo, 0, func() { _, err = w.newUndo().Cancel(context.Background(), []model.Kind{kind}) })
	w.logf("undo --cancel %s: %v", kind, err)
	w.require(slices.Equal(before.rows, w.listStoredRows(kind)), "canceling an undo changed rows")
	if err == nil {
		w.require(w.getState(kind).UndoFrom == 0, "the canceled undo is unfinished")
		clear(w.kinds[kind].confirmedOnlyCopies)
	} else {
		w.require(errors.Is(err, errcode.UndoIrreversible), "undo --cancel returned %v", err)
	}
	return err
}
