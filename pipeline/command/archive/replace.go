package archive

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/sourcecheck"
)

// checkHiddenTests refuses to supersede an archived test that is not stored by another test with its id.
// With AcceptChanges it sets replacedIDs instead.
func (u *resultUpdate) checkHiddenTests(ctx context.Context, checker *sourcecheck.Checker, unarchivedPassIDs []int64) (err error) {
	if !u.AcceptChanges {
		return checker.CheckArchivedRows(ctx, unarchivedPassIDs)
	}
	u.replacedIDs, err = checker.FindHiddenTests(ctx, unarchivedPassIDs)
	return err
}

// replaceHiddenTests archives the live rows of replacedIDs, whatever their date, and records that for every later verdict.
func (u *resultUpdate) replaceHiddenTests(ctx context.Context, index *bulk.Index) error {
	if u.replacedIDs.IsEmpty() {
		return nil
	}
	u.coverage.ReplacedTests += u.replacedIDs.Len()
	u.recordAcceptance(fmt.Sprintf("%d archived test(s) of %s are replaced by other tests with their ids, among them %s",
		u.replacedIDs.Len(), u.state.Kind.SourceTable(), idrange.FormatIDs(u.replacedIDs.ListLowest(maxReportedIDs))))
	chunks := u.reader.SplitRanges(u.replacedIDs.ListRanges())
	return index.CompareUnstored(ctx, chunks, model.UnorderedFilter, func() bulk.Sink { return newResultSink(u, replacingRows) })
}
