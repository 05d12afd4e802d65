package verify

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

const unknownPassDetail = "the control database has no record of its pass"

// checkUnfinishedPasses reports the rows of passes that were undone or are missing from the control
// database. It skips the current pass, and passes that started after the records were loaded.
func checkUnfinishedPasses(ctx context.Context, in *input, rowsByPass map[int64]*Findings) (*Report, error) {
	part := new(Report)
	if len(rowsByPass) == 0 {
		return part, nil
	}
	states, err := in.control.ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	loaded := &in.records.state
	for passID, rows := range rowsByPass {
		switch {
		case passID > state.SelectKind(states, in.kind).ID || passID > loaded.ID && passID <= loaded.MaxUndonePassID:
			part.Extra.merge(rows)
		case loaded.Watermark == 0 && (!in.isFull() || !in.hasSource()):
			// Otherwise the comparison has found these rows in the source.
			part.NotImported.merge(rows)
		}
	}
	return part, nil
}

// checkRowAccounting reports what the comparison cannot see: rows that both databases lack, and rows outside the
// selection that may belong inside it. listedDuplicates is the number of duplicated ids that the comparison found.
func checkRowAccounting(in *input, listedDuplicates int64) *Report {
	part := new(Report)
	for _, account := range in.accounting.Passes {
		if account.Missing+account.Unaccounted == 0 || !in.mayContainPass(account.PassID, in.records.history.FindPass(account.PassID)) {
			continue
		}
		expected := account.DistinctIDs + account.Missing - account.Unaccounted
		part.RowCounts.addFinding(account.PassID, fmt.Sprintf("ClickHouse must hold %d rows of the pass, and holds %d", expected, account.DistinctIDs))
		if account.Unaccounted > 0 {
			part.rowCountCode = errcode.RowsUnaccounted
		}
	}
	if in.accounting.Duplicates > 0 && listedDuplicates == 0 {
		part.RowCounts.addFinding(in.records.state.ID, fmt.Sprintf("the passes up to this one have %d duplicate row(s)", in.accounting.Duplicates))
		part.rowCountCode = errcode.RowsDuplicated
	}
	return part
}

// hasUnaccountedRows reports whether ClickHouse has more ids of a pass than it committed.
func (in *input) hasUnaccountedRows(passID int64) bool {
	return in.accounting.SumPasses(passID).Unaccounted > 0
}

// countAbsentRows returns the rows that neither database has any more, of the passes that overlap the selected days.
func (in *input) countAbsentRows() (lostPermanently, deletedByUndo int64) {
	for _, account := range in.accounting.Passes {
		if in.overlapsPass(in.records.history.FindPass(account.PassID)) {
			lostPermanently += account.LostPermanently
			deletedByUndo += account.OnlyCopiesDeleted
		}
	}
	return lostPermanently, deletedByUndo
}

// listLosingPasses returns the accounts of the passes that have lost rows and were not undone.
func (in *input) listLosingPasses() []state.PassAccount {
	return slices.DeleteFunc(slices.Clone(in.accounting.Passes), func(account state.PassAccount) bool {
		return account.Lost == 0 || in.records.passes[account.PassID] == nil
	})
}

// listReflectedLosses returns the accounts of the passes whose lost or deleted rows control records may still reflect.
// An undo keeps the records without rows while a remaining pass has lost rows, so undone passes then count too.
func (in *input) listReflectedLosses() []state.PassAccount {
	if len(in.listLosingPasses()) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(in.accounting.Passes), func(account state.PassAccount) bool { return account.Lost+account.OnlyCopiesDeleted == 0 })
}

// countLostRows returns the number of rows of accounts that were lost, or deleted as only copies.
func countLostRows(accounts []state.PassAccount) (rows int64) {
	for _, account := range accounts {
		rows += account.Lost + account.OnlyCopiesDeleted
	}
	return rows
}

// findLastLossPass returns the id of the last pass that lost rows or accepted a loss, or 0.
func (in *input) findLastLossPass() (passID int64) {
	for _, account := range in.listLosingPasses() {
		passID = account.PassID
	}
	for _, pass := range in.records.history.Passes {
		if pass.RowsLost > 0 {
			passID = max(passID, pass.ID)
		}
	}
	return passID
}

// findMaxID returns the upper bound of the stored ids, or nil. The report records it, because a restored control database would lack it.
func (in *input) findMaxID() *int64 {
	maxID := in.computeMaxID(func(pass *model.Pass) bool { return !pass.IsUndone() })
	return model.PointerIf(maxID.Int64, maxID.Valid)
}

// findBaselineMaxID returns the upper bound of the baseline's ids. If the baseline lacks it, it is derived from the history.
func (in *input) findBaselineMaxID() sql.NullInt64 {
	if maxID := in.Baseline.getKind(in.kind).maxID; maxID.Valid || in.Baseline == nil {
		return maxID
	}
	return in.computeMaxID(func(pass *model.Pass) bool {
		// A pass that only an undo has recorded has no MaxID, and its StartedAt is later than its real start.
		mayPrecedeBaseline := in.Baseline.isCreatedAfter(pass.StartedAt) || !pass.MaxID.Valid
		return mayPrecedeBaseline && (!pass.IsUndone() || in.Baseline.precedesUndo(pass))
	})
}

// computeMaxID returns the highest MaxID of the selected passes, or null if one of them has rows and no MaxID.
func (in *input) computeMaxID(isSelected func(*model.Pass) bool) (maxID sql.NullInt64) {
	for i := range in.records.history.Passes {
		switch pass := &in.records.history.Passes[i]; {
		case !isSelected(pass):
		case pass.Rows() > 0 && !pass.MaxID.Valid:
			return sql.NullInt64{}
		default:
			maxID = model.MaxNullInt64(maxID, pass.MaxID)
		}
	}
	return maxID
}
