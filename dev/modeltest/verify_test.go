package modeltest

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// verifyKind runs a full verification, optionally against the filed report, and compares it with the model.
func (w *world) verifyKind(kind model.Kind, usesBaseline, filesReport bool) error {
	m := w.kinds[kind]
	a := w.assessKind(kind)
	request := verify.Request{Kinds: []model.Kind{kind}}
	var filed *baseline
	if usesBaseline && m.baseline != nil {
		filed = m.baseline
		request.Baseline = filed.report
	}
	document, err := w.runVerification(request)
	w.logf("verify %s, against a report %t: %v", kind, filed != nil, err)
	w.require((a.current.UndoFrom != 0) == (errcode.Find(err).Code == errcode.UndoUnfinished), "verify with UndoFrom=%d returned %v", a.current.UndoFrom, err)
	if document == nil {
		w.require(a.current.UndoFrom != 0 || !a.isAccountingSound() || errcode.Find(err).Code == errcode.ArchiveTruncated, "verify was refused: %v", err)
		return err
	}
	report := document.Kinds[0]
	w.events["verdict "+string(report.Result)]++
	w.checkVerdict(kind, a, filed, report, err)
	if err == nil {
		m.hasUnverifiedPasses = m.hasUnverifiedPasses && a.current.State != model.Completed
	}
	if err == nil && filesReport {
		w.fileReport(kind, a, document)
	}
	return err
}

func (w *world) runVerification(request verify.Request) (document *verify.Document, err error) {
	w.faults.runProcess(verifyRows, 0, func() { document, err = verify.Run(context.Background(), w.newConfig(), request) })
	if err != nil {
		return nil, err
	}
	return document, document.Err()
}

// isCompleted reports whether row's pass has completed. A verification covers only such rows.
func (a *assessment) isCompleted(row storedRow) bool {
	return row.passID != a.current.ID || a.current.State == model.Completed
}

func (w *world) checkVerdict(kind model.Kind, a *assessment, filed *baseline, report *verify.Report, exitErr error) {
	var changedMonths map[monthKey]bool
	differingRows := slices.Clone(a.differingRows)
	if filed != nil {
		changedMonths = filed.listChangedMonths(a.storedRows)
		differingRows = slices.DeleteFunc(differingRows, func(row storedRow) bool {
			_, isInSource := a.sourceRows[row.id]
			isProven := !isInSource && filed.rows[row.id] == row.measurement && !changedMonths[row.getMonth()]
			_, hasException := w.kinds[kind].acceptedDifferences[row.id]
			if isProven && (filed.acceptedIDs[row.id] || hasException) { // A report proves only that the row is unchanged.
				a.acceptedIDs[row.id] = true
			}
			return isProven
		})
	}
	mustFail := !a.isAccountingSound() || a.hasDanglingRows && !a.current.IsResumable() || len(a.backlogIDs) > 0 || slices.ContainsFunc(differingRows, a.isCompleted) ||
		!slices.ContainsFunc(a.storedRows, a.isCompleted) || len(a.hiddenIDs) > 0
	w.require(!mustFail || exitErr != nil, "the verdict is %q, but the model has %+v", report.Verdict, a)
	// A changed month fails or is excused, depending on its cause. The rows of an unfinished pass may or may not be compared.
	mayFail := len(changedMonths) > 0 || a.current.IsResumable()
	w.require(mustFail || mayFail || exitErr == nil, "verify returned %v, but the model has %+v", exitErr, a)
	if exitErr != nil {
		return
	}
	absentRows := countAbsentRows(&report.Conclusion)
	w.require(a.minAbsentRows <= absentRows && absentRows <= a.maxAbsentRows, "the verdict is %q, expected %d to %d gone rows", report.Verdict, a.minAbsentRows, a.maxAbsentRows)
	replacedCount := w.kinds[kind].replacedTestCount
	w.require(report.CountExcused(verify.ReplacedInArchive) == replacedCount, "the verdict is %q, expected %d replaced tests", report.Verdict, replacedCount)
	w.require(len(changedMonths) == 0 || report.Result != verify.Exact, "the verdict is plain exact, although the baseline report differs")
	if !a.current.IsResumable() {
		w.require(report.CountExcused(verify.AcceptedDifferences) == int64(len(a.acceptedIDs)), "the verdict is %q, expected %d accepted differences", report.Verdict, len(a.acceptedIDs))
		w.checkExceptedCount(kind, a, report)
	}
	w.require((report.Result == verify.Exact) == (len(report.Excused) == 0), "the result is %s with the excuses %v", report.Result, report.Excused)
}

func countAbsentRows(conclusion *verify.Conclusion) int64 {
	return conclusion.CountExcused(verify.LostPermanently) + conclusion.CountExcused(verify.DeletedByUndo) + conclusion.CountExcused(verify.NeverStored)
}

func (w *world) checkExceptedCount(kind model.Kind, a *assessment, report *verify.Report) {
	var dueCount int64
	for id := range w.kinds[kind].excludedIDs {
		if !a.storedIDs[id] && a.sourceRows[id].start < a.current.Watermark {
			dueCount++
		}
	}
	count := report.CountExcused(verify.ExceptedRows)
	w.require(dueCount <= count && count <= int64(len(w.kinds[kind].excludedIDs)), "the verdict is %q, expected %d excluded rows", report.Verdict, dueCount)
}

func (w *world) fileReport(kind model.Kind, a *assessment, document *verify.Document) {
	filed := &baseline{
		report: must(verify.ReadBaseline(bytes.NewReader(must(json.Marshal(document))))), watermark: a.current.Watermark,
		rows: map[int64]measurement{}, acceptedIDs: a.acceptedIDs,
	}
	for _, row := range a.storedRows {
		if a.isCompleted(row) {
			filed.rows[row.id] = row.measurement
		}
	}
	w.kinds[kind].baseline = filed
}

// verifySelection verifies one campaign or the pass of one stored row. It must fail for a fault within the
// selection, and pass if the kind has none.
func (w *world) verifySelection(kind model.Kind, index int, isByPass bool) {
	a := w.assessKind(kind)
	if len(a.storedRows) == 0 {
		return
	}
	selected := a.storedRows[index%len(a.storedRows)]
	request := verify.Request{Kinds: []model.Kind{kind}}
	contains := func(key rowKey, content measurement) bool { return content.groupID == selected.groupID }
	if isByPass {
		request.Passes = []int64{selected.passID}
		contains = func(key rowKey, _ measurement) bool { return key.passID == selected.passID }
	} else {
		request.Campaign = model.NewNullInt64(selected.groupID)
	}
	document, err := w.runVerification(request)
	w.logf("verify %s %+v: %v", kind, request.Selection, err)
	hasFault := slices.ContainsFunc(a.differingRows, func(row storedRow) bool { return contains(row.rowKey, row.measurement) && a.isCompleted(row) }) ||
		slices.ContainsFunc(a.unacceptedLoss, func(key rowKey) bool { return contains(key, w.kinds[kind].committed[key]) }) ||
		slices.ContainsFunc(a.backlogIDs, func(id int64) bool { return contains(rowKey{}, a.sourceRows[id]) })
	w.require(!hasFault || err != nil, "the selection %+v passed, but the model has %+v", request.Selection, a)
	isSound := a.isAccountingSound() && !a.hasDanglingRows && len(a.differingRows)+len(a.backlogIDs)+len(a.hiddenIDs) == 0 && a.current.UndoFrom == 0 && !a.current.IsResumable() &&
		(document != nil || errcode.Find(err).Code != errcode.ArchiveTruncated)
	w.require(!isSound || err == nil, "the selection %+v failed with %v, but the model has no fault", request.Selection, err)
}
