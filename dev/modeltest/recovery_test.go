package modeltest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const maxAdviceSteps = 25

// operator follows the advice of each refusal.
type operator struct {
	*world
	kind      model.Kind
	stepCount int
	// copiedRows were saved in another table, as docs/repair.md advises for rows that the control database has no record of.
	copiedRows []storedRow
}

// recoverKind requires that run and verify reach exit 0, and that every stored measurement survives.
func (w *world) recoverKind(kind model.Kind) {
	o := &operator{world: w, kind: kind}
	o.repairDamagedValues()
	rowsBefore := w.listStoredRows(kind)
	for {
		err := w.runKind(kind, run.Options{}, 0)
		if err == nil {
			err = w.verifyKind(kind, false, false)
		}
		// Without a source, an empty table cannot be filled.
		if err == nil || w.isSourceLost && errors.Is(err, errcode.NothingCompared) {
			o.requireSurvival(rowsBefore)
			return
		}
		o.followAdvice(err)
	}
}

func (o *operator) requireSurvival(rowsBefore []storedRow) {
	rows := append(o.listStoredRows(o.kind), o.copiedRows...)
	sourceRows := o.readSourceRows(o.kind)
	for _, expected := range rowsBefore {
		isStored := slices.ContainsFunc(rows, func(row storedRow) bool { return row.measurement == expected.measurement })
		o.require(isStored || sourceRows[expected.id] == expected.measurement, "following the advice lost %+v", expected)
	}
}

func (o *operator) followAdvice(err error) {
	o.stepCount++
	o.require(o.stepCount <= maxAdviceSteps, "following the advice does not reach exit 0: %s", advice.FormatError(err))
	codedErrors := errcode.FindAll(err)
	o.require(len(codedErrors) > 0, "the error has no code: %v", err)
	// The advice for a derived record is to fix the rows first.
	isDerived := func(coded *errcode.Error) bool {
		return coded.Code == errcode.IterationsWrong || coded.Code == errcode.ActivationsWrong || coded.Code == errcode.FleetsWrong
	}
	coded := codedErrors[max(slices.IndexFunc(codedErrors, func(coded *errcode.Error) bool { return !isDerived(coded) }), 0)]
	o.require(advice.FormatFix(coded.Code, coded.Values) != "", "%s has no advice", string(coded.Code))
	o.events["advice for "+string(coded.Code)]++
	// The advice for rows without their records is to import them again.
	if a := o.assessKind(o.kind); a.hasDanglingRows && a.isAccountingSound() && a.current.UndoFrom == 0 {
		o.undoUnrecordedRows(slices.MinFunc(a.storedRows, func(x, y storedRow) int { return cmp.Compare(x.passID, y.passID) }).passID)
		return
	}
	var nextErr error
	switch coded.Code {
	case errcode.UndoUnfinished:
		nextErr = o.runUndo(undo.Request{Kind: o.kind, FromPass: coded.PassID, AcceptLoss: true}, 0)
	case errcode.UndoIrreversible:
		o.undoUnrecordedRows(coded.PassID)
	case errcode.OnlyCopiesOnResume:
		nextErr = o.cancelUndo(o.kind)
	case errcode.RowsLost:
		nextErr = o.runKind(o.kind, run.Options{AcceptLoss: true}, 0)
	case errcode.RowsDuplicated:
		o.dropDuplicates()
	case errcode.RowsUnaccounted, errcode.RowsExtra:
		o.undoUnrecordedPasses()
	case errcode.SourceChanged, errcode.SourceUnrelated, errcode.IDsReused, errcode.RowsRenumbered, errcode.RowsDifferent, errcode.SourceRowsDeleted:
		nextErr = o.addExceptions(o.kind, coded.IDs)
	case errcode.RowsMissing, errcode.LateRowsMissing, errcode.KindNotImported, errcode.NothingCompared:
		o.advanceDays(1)
	case errcode.ArchivedTestsHidden:
		o.moveNewTests(coded.IDs)
	case errcode.ArchiveTruncated:
		nextErr = o.updateArchive(archive.Options{AcceptLoss: true})
	case errcode.VerificationIncomplete:
		nextErr = codedErrors[len(codedErrors)-1]
	default:
		o.require(false, "no step follows from %s", advice.FormatError(err))
	}
	o.require(nextErr == nil || errcode.Find(nextErr).Code != coded.Code, "the advice for %s leads to %v", string(coded.Code), nextErr)
	if nextErr != nil {
		o.followAdvice(nextErr)
	}
}

// moveNewTests moves the live rows with ids to unused ids, which uncovers their archived tests.
func (o *operator) moveNewTests(ids []int64) {
	m := o.kinds[o.kind]
	liveRows := o.readLiveRows(o.kind)
	for _, id := range ids {
		m.maxID++
		o.logf("move the %s id %d to %d", o.kind, id, m.maxID)
		o.source.Delete(o.kind, id)
		o.source.PutRows(o.kind, liveRows[id].toRow(o.kind, m.maxID))
	}
}

// repairDamagedValues stands for restoring the changed rows from a backup of ClickHouse.
func (o *operator) repairDamagedValues() {
	o.target.EditRows(o.kind, func(rows []memstore.StoredRow) []memstore.StoredRow {
		for i := range rows {
			if value, isDamaged := o.kinds[o.kind].undamagedValues[rowKey{rows[i].Batch.Pass, rows[i].ID}]; isDamaged {
				setValue(o.kind, &rows[i], value)
			}
		}
		return rows
	})
}

// dropDuplicates keeps the copy with the highest pass id, as docs/clickhouse.md does.
func (o *operator) dropDuplicates() {
	o.logf("drop the duplicates of %s", o.kind)
	o.target.EditRows(o.kind, func(rows []memstore.StoredRow) []memstore.StoredRow {
		slices.SortStableFunc(rows, func(a, b memstore.StoredRow) int {
			return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(b.Batch.Pass, a.Batch.Pass))
		})
		return slices.CompactFunc(rows, func(a, b memstore.StoredRow) bool { return a.ID == b.ID })
	})
}

func (o *operator) undoUnrecordedPasses() {
	passes := must(o.newUndo().ListPasses(context.Background(), o.kind))
	index := slices.IndexFunc(passes, func(pass undo.Pass) bool { return pass.Surplus })
	o.require(index >= 0, "undo lists no pass with unrecorded rows: %+v", passes)
	o.undoUnrecordedRows(passes[index].ID)
}

// undoUnrecordedRows confirms only copies, once they are saved, only if the control database has no record of some rows.
func (o *operator) undoUnrecordedRows(fromPass int64) {
	request := undo.Request{Kind: o.kind, FromPass: fromPass, AcceptLoss: true}
	err := o.runUndo(request, 0)
	if errors.Is(err, errcode.UndoRangeIncomplete) {
		request.FromPass = errcode.Find(err).PassID
		err = o.runUndo(request, 0)
	}
	a := o.assessKind(o.kind)
	hasUnrecordedRows := a.hasDanglingRows || slices.ContainsFunc(must(o.newUndo().ListPasses(context.Background(), o.kind)), func(pass undo.Pass) bool { return pass.Surplus })
	if hasUnrecordedRows && (errors.Is(err, errcode.OnlyCopies) || errors.Is(err, errcode.OnlyCopiesOnResume)) {
		o.copiedRows = append(o.copiedRows, o.listStoredRows(o.kind)...)
		request.OnlyCopies = errcode.Find(err).Count
		err = o.runUndo(request, 0)
	}
	o.require(err == nil, "the unrecorded passes cannot be undone: %v", err)
}
