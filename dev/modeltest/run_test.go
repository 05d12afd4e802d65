package modeltest

import (
	"context"
	"errors"
	"maps"
	"slices"

	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

var audit = model.AuditInfo{By: "dba", Reason: "advised"}

// runKind runs `fccimport run`, and compares it with the model.
func (w *world) runKind(kind model.Kind, options run.Options, killStep int) error {
	m := w.kinds[kind]
	before := w.assessKind(kind)
	rowsBefore := w.listStoredRows(kind)
	options.Kinds = []model.Kind{kind}
	var report run.Report
	isKilled := w.faults.runProcess(runImport, killStep, func() { report = run.Run(context.Background(), w.newConfig(), options) })
	err := errors.Join(report.Errors...)
	w.logf("run %s, accepting loss %t, without backfill %t, killed %t: %v", kind, options.AcceptLoss, options.NoBackfill, isKilled, err)

	rows := w.listStoredRows(kind)
	w.require(len(rows) >= len(rowsBefore) && slices.Equal(rows[:len(rowsBefore)], rowsBefore), "run changed stored rows")
	for i, row := range rows {
		if i >= len(rowsBefore) {
			w.require(before.sourceRows[row.id] == row.measurement && !m.excludedIDs[row.id], "run stored %+v, which is no importable source row", row)
			isRepeated := slices.ContainsFunc(rows[:i], func(other storedRow) bool { return other.id == row.id || other.measurement == row.measurement })
			w.require(!isRepeated, "run stored %+v twice", row)
		}
		if (i >= len(rowsBefore) || !slices.Contains(before.storedRows, row)) && !w.isPending(kind, row) {
			m.committed[row.rowKey] = row.measurement
		}
	}
	if options.AcceptLoss && !before.hasDuplicates && len(before.unaccountedRows) == 0 && before.current.UndoFrom == 0 && !errors.Is(err, errcode.ArchiveTruncated) {
		w.require(!errors.Is(err, errcode.RowsLost), "run did not accept the loss: %v", err)
		m.acceptLoss(before)
		if !report.OK {
			m.deferLosses(before)
		}
	}
	after := w.assessKind(kind)
	w.recordBacklog(kind, before, after, report.OK)

	if report.OK {
		w.checkSuccessfulRun(before, after, &report)
	} else if !isKilled {
		isExplained := w.canRefuse(kind, before, err) || m.hasUnverifiedPasses && len(after.differingRows) > 0 || before.hasDanglingRows ||
			options.NoBackfill && len(after.backlogIDs) > 0
		w.require(isExplained, "run failed with %v, but the model has %+v", err, before)
	}
	m.hasUnverifiedPasses = !report.OK
	return err
}

// canRefuse reports whether the model has a reason for err, a refusal to read the source. An ordinary history has none.
func (w *world) canRefuse(kind model.Kind, a *assessment, err error) bool {
	return !a.isAccountingSound() || a.current.UndoFrom != 0 || a.hasReusedID() || errors.Is(err, errcode.ArchivedTestsHidden) && len(a.hiddenIDs) > 0 ||
		len(w.listRenumberedIDs(kind, a)) > 0 ||
		errors.Is(err, errcode.SourceUnrelated) && !w.hasStoredRowInLiveSource(kind) || errors.Is(err, errcode.ArchiveTruncated) && w.wasControlRestored
}

func (w *world) hasStoredRowInLiveSource(kind model.Kind) bool {
	liveRows := w.readLiveRows(kind)
	return slices.ContainsFunc(w.listStoredRows(kind), func(row storedRow) bool { return liveRows[row.id].start == row.start })
}

// recordBacklog notes the rows that the run's scans have, or may have, seen unstored.
func (w *world) recordBacklog(kind model.Kind, before, after *assessment, hasScanned bool) {
	m := w.kinds[kind]
	for id, source := range before.sourceRows {
		if !before.storedIDs[id] && source.start < after.current.Watermark {
			m.possibleBacklog[id] = true
		}
	}
	for _, id := range after.backlogIDs {
		m.certainBacklog[id] = m.certainBacklog[id] || hasScanned
	}
	maps.DeleteFunc(m.certainBacklog, func(id int64, _ bool) bool { return after.storedIDs[id] })
}

func (w *world) checkSuccessfulRun(before, after *assessment, report *run.Report) {
	w.events["successful run"]++
	w.require(after.isAccountingSound() && before.current.UndoFrom == 0, "run succeeded, but the model has %+v", after)
	w.require(!before.hasReusedID(), "run succeeded although ids were reused: %+v", before.differingRows)
	for _, id := range before.hiddenIDs {
		w.require(before.storedIDs[id] && report.Kinds[0].Verification == nil, "run succeeded although the archived test %d is hidden", id)
	}
	w.require(after.current.Watermark == getToday()-model.Day || w.isSourceLost, "the watermark is %s", after.current.Watermark)
	for _, id := range after.backlogIDs {
		// A row of the last day may be in a window that is still open.
		w.require(after.sourceRows[id].start >= after.current.Watermark-model.Day, "run succeeded without the row %d", id)
	}
	absentRows := countAbsentRows(report.Kinds[0].Conclusion)
	w.require(after.minAbsentRows <= absentRows && absentRows <= after.maxAbsentRows,
		"run's verdict is %q, expected %d to %d gone rows", report.Kinds[0].Verdict, after.minAbsentRows, after.maxAbsentRows)
}

// addExceptions adds an exception for each of ids, and compares the outcome with the model.
func (w *world) addExceptions(kind model.Kind, ids []int64) (err error) {
	m := w.kinds[kind]
	a := w.assessKind(kind)
	liveRows := w.readLiveRows(kind)
	w.faults.runProcess(changeException, 0, func() {
		_, err = exception.NewEditor(w.newConfig(), w.control, kind).Add(context.Background(), ids, audit)
	})
	w.logf("exception add %s %v: %v", kind, ids, err)
	isPossible := a.current.UndoFrom == 0 && a.current.Pending.Rows == 0 && a.isAccountingSound() && !errors.Is(err, errcode.ArchiveTruncated)
	differences := map[int64]difference{}
	for _, id := range ids {
		index := slices.IndexFunc(a.storedRows, func(row storedRow) bool { return row.id == id })
		source, isInSource := a.sourceRows[id]
		if index < 0 {
			isPossible = isPossible && (isInSource || m.excludedIDs[id])
			continue
		}
		stored := a.storedRows[index].measurement
		if source == stored && !w.isSourceLost {
			source = liveRows[id]
		}
		differences[id] = difference{stored, source}
		isPossible = isPossible && source != stored
	}
	w.require(isPossible == (err == nil), "exception add %v returned %v", ids, err)
	for _, id := range ids {
		if accepted, isStored := differences[id]; isStored && err == nil {
			m.acceptedDifferences[id] = accepted
			delete(m.excludedIDs, id)
		} else if err == nil {
			m.excludedIDs[id] = true
			delete(m.acceptedDifferences, id)
		}
	}
	return err
}

func (w *world) withdrawException(kind model.Kind, index int) {
	m := w.kinds[kind]
	ids := slices.Concat(slices.Sorted(maps.Keys(m.excludedIDs)), slices.Sorted(maps.Keys(m.acceptedDifferences)))
	if len(ids) == 0 {
		return
	}
	id := ids[index%len(ids)]
	var err error
	w.faults.runProcess(changeException, 0, func() {
		_, err = exception.NewEditor(w.newConfig(), w.control, kind).Withdraw(context.Background(), []int64{id}, audit)
	})
	w.logf("exception withdraw %s %d: %v", kind, id, err)
	if err == nil {
		delete(m.excludedIDs, id)
		delete(m.acceptedDifferences, id)
	}
}

// updateArchive requires that an update keeps every archived id, and adds every stored row that the live source confirms.
func (w *world) updateArchive(options archive.Options) (err error) {
	if w.isSourceLost {
		return nil
	}
	config := archive.Config{Config: w.newConfig(), Archive: archivestore.Open(w.archiveDirectory), Records: w.source, Snapshots: w.control}
	options.Audit = audit
	w.faults.runProcess(updateArchive, 0, func() { _, err = archive.Update(context.Background(), config, options) })
	w.logf("archive update: %v", err)
	if err != nil {
		isExplained := w.wasControlRestored || slices.ContainsFunc(model.Kinds(), func(kind model.Kind) bool { return w.canRefuse(kind, w.assessKind(kind), err) })
		w.require(isExplained, "archive update returned %v", err)
		return err
	}
	w.hasArchive = true
	w.events["archive update"]++
	for kind, m := range w.kinds {
		archivedRows := w.readArchivedRows(kind)
		liveRows := w.readLiveRows(kind)
		a := w.assessKind(kind)
		for _, id := range a.hiddenIDs {
			if archivedRows[id] != m.archivedRows[id] {
				w.require(options.AcceptChanges, "the update has superseded the only copy of %+v", m.archivedRows[id])
				m.replacedTestCount++
			}
		}
		for id, archived := range archivedRows {
			w.require(archived == m.archivedRows[id] || archived == liveRows[id], "the archive has %+v for the id %d", archived, id)
		}
		for id := range m.archivedRows {
			w.require(archivedRows[id] != measurement{}, "the archive has lost the id %d", id)
		}
		for _, row := range a.storedRows {
			isDue := liveRows[row.id] == row.measurement && a.isCompleted(row) && a.isAccountingSound()
			w.require(!isDue || archivedRows[row.id] == row.measurement, "the archive lacks %+v", row)
		}
		m.archivedRows = archivedRows
	}
	return nil
}
