package sqlsource

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

// Each query on a UNION ALL view is a single statement over all branches. It therefore has one snapshot, and
// sees a row exactly once even while that row is moved to another table.
const unionAll = "\nUNION ALL\n"

const noRowsFilter = "1 = 0"

// findBranches returns the branches of table's view, or nil if the view is queried as a whole.
func (s *Source) findBranches(table string) []views.Branch {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.isMisaligned[table] {
		return nil
	}
	return s.views.FindBranches(table)
}

// applyViews substitutes the views into text. If there are ranges, it restricts each branch of a UNION ALL
// to them, and returns the arguments of those conditions.
func (s *Source) applyViews(text string, ranges []idrange.Range) (string, []driver.NamedValue) {
	var args []driver.NamedValue
	text = views.ReplaceTables(text, func(table string) string {
		branches := s.findBranches(table)
		if len(branches) == 0 || len(ranges) == 0 {
			view, _ := s.views.FindView(table)
			return view.Select
		}
		var selects []string
		for _, branch := range branches {
			filter, filterArgs := s.server.BuildRangeFilter(branch.IDColumn, ranges)
			selects = append(selects, branch.BuildSelect(filter))
			args = appendArgs(args, filterArgs)
		}
		return strings.Join(selects, unionAll)
	})
	return text, args
}

// appendArgs appends and renumbers the arguments of a later part of a statement. A named argument is bound once.
func appendArgs(args, laterArgs []driver.NamedValue) []driver.NamedValue {
	isBound := map[string]bool{}
	for _, arg := range args {
		isBound[arg.Name] = true
	}
	for _, arg := range laterArgs {
		if arg.Name == "" || !isBound[arg.Name] {
			arg.Ordinal = len(args) + 1
			args = append(args, arg)
		}
	}
	return args
}

// buildBranchQuery repeats the statement of call, which reads only ids, for each of branches.
func (s *Source) buildBranchQuery(call Call, branches []views.Branch) Query {
	text, branchArgs := s.server.BuildSQL(call)
	var args []driver.NamedValue
	for range branches {
		args = appendArgs(args, branchArgs)
	}
	return newQuery(call, repeatForBranches(text, branches), args)
}

// repeatForBranches joins a copy of statement for each of branches, with the branch's ids in place of the table.
func repeatForBranches(statement string, branches []views.Branch) string {
	var copies []string
	for i, branch := range branches {
		text := strings.Replace(statement, "0 AS branch_index", fmt.Sprint(i, " AS branch_index"), 1)
		copies = append(copies, views.ReplaceTables(text, func(table string) string {
			if table == "dual" {
				return ""
			}
			return branch.BuildIDSelect()
		}))
	}
	return strings.Join(copies, unionAll)
}

// ListBranchIDs implements store.Source.
func (s *Source) ListBranchIDs(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) ([][]int64, error) {
	branches := s.findBranches(kind.SourceTable())
	if len(branches) == 0 {
		return nil, ctx.Err()
	}
	call := Call{Name: "ListBranchIDs", Ranges: padRanges(ranges), Args: []Arg{{"row_limit", limit}}, InUTC: s.readsInUTC(kind)}
	branchIDs := make([][]int64, len(branches))
	err := s.forEachRow(ctx, s.buildBranchQuery(call, branches), func(values []driver.Value) error {
		index, _ := resultrows.ParseInteger(values[0])
		id, ok := resultrows.ParseInteger(values[1])
		if !ok {
			return resultrows.NewInvalidIntegerError(kind.SourceTable(), values[1], "id", values[1])
		}
		branchIDs[index.Int64] = append(branchIDs[index.Int64], id.Int64)
		return nil
	})
	for _, ids := range branchIDs {
		slices.Sort(ids)
	}
	return branchIDs, err
}

// countBranchRows is CountRows for a UNION ALL view. It counts in segments that begin at the first id of each
// branch, so that a branch whose ids all follow the first limit rows is not read.
func (s *Source) countBranchRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (span idrange.Span, err error) {
	branchIDs, err := s.ListBranchIDs(ctx, kind, ranges, 1)
	if err != nil {
		return span, err
	}
	firstIDs := slices.Compact(slices.Sorted(slices.Values(slices.Concat(branchIDs...))))
	for i := 0; i < len(firstIDs) && span.Rows < limit; i++ {
		segment := idrange.Range{First: firstIDs[i], Last: idrange.All.Last}
		if i+1 < len(firstIDs) {
			segment.Last = firstIDs[i+1] - 1
		}
		branchIDs, err = s.ListBranchIDs(ctx, kind, idrange.Clip(ranges, segment), limit-span.Rows)
		if err != nil {
			return span, err
		}
		ids := slices.Sorted(slices.Values(slices.Concat(branchIDs...)))
		if rowCount := min(int64(len(ids)), limit-span.Rows); rowCount > 0 {
			span = span.Merge(idrange.Span{First: ids[0], Last: ids[rowCount-1], Rows: rowCount})
		}
	}
	return span, nil
}

// findMisalignedColumn describes the first column of expected that is at another position in one of branches
// than in the first, or returns "". UNION ALL matches columns by position, so its values would be those of another.
func (s *Source) findMisalignedColumn(ctx context.Context, expected views.ExpectedTable, branches []views.Branch) (string, error) {
	var firstColumns []views.Column
	for i, branch := range branches {
		columns, err := s.describeQuery(ctx, Query{Name: "DescribeView", Text: branch.BuildSelect(noRowsFilter)})
		if err != nil {
			return "", err
		}
		if i == 0 {
			firstColumns = columns
		}
		for _, expectedColumn := range expected.Columns {
			hasName := func(column views.Column) bool { return strings.EqualFold(column.Name, expectedColumn.Name) }
			position := slices.IndexFunc(firstColumns, hasName)
			isRequired := expectedColumn.Name == "id" && !branch.HasPositionalID
			if !hasName(columns[position]) && (isRequired || slices.ContainsFunc(columns, hasName)) {
				return fmt.Sprintf("column %d is %s in branch 1, and %s in branch %d", position+1, expectedColumn.Name, columns[position].Name, i+1), nil
			}
		}
	}
	return "", nil
}
