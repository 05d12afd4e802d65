package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

// checkCoverage warns of the tables and columns that look like results of kind, and are not copied.
func checkCoverage(ctx context.Context, source store.Source, kind model.Kind) (findings []inspect.Finding) {
	coverage, err := source.GetCoverage(ctx, kind)
	if err != nil {
		return newDatabaseFailure("source", err)
	}
	if tableCount := int64(len(coverage.UnreadTables)); tableCount > 0 {
		values := errcode.Values{Kind: string(kind), Count: tableCount}
		findings = append(findings, inspect.Warnf(errcode.SourceTablesUnread, values, "%s", coverage.DescribeUnreadTables()))
	}
	if columnCount := int64(len(coverage.UncopiedColumns)); columnCount > 0 {
		values := errcode.Values{Kind: string(kind), Count: columnCount}
		findings = append(findings, inspect.Warnf(errcode.SourceColumnsUncopied, values, "%s", coverage.DescribeUncopiedColumns()))
	}
	return findings
}

// checkBranchIDs looks for ids in two branches of a UNION ALL view. It is not throttled, so it stops after
// maxQueryCount queries; each pass completes the search.
func checkBranchIDs(ctx context.Context, source store.Source, kind model.Kind, excludedIDs []int64) []inspect.Finding {
	const maxQueryCount = 100
	queryCount := 0
	err := read.CheckBranchIDs(kind, excludedIDs, func(ids idrange.Range, limit int64) ([][]int64, int64, error) {
		queryCount++
		if queryCount > maxQueryCount {
			return nil, limit, nil
		}
		branchIDs, err := source.ListBranchIDs(ctx, kind, []idrange.Range{ids}, limit)
		return branchIDs, limit, err
	})
	return newDatabaseFailure("source", err)
}

// checkJoins reads the campaign and model tables, and tests the assumed joins with the sampled rows.
func checkJoins(ctx context.Context, source store.Source, kind model.Kind, rows []model.Row) []inspect.Finding {
	groups, groupsErr := source.ListGroups(ctx, kind)
	_, modelsErr := source.ListDeviceModels(ctx)
	if err := cmp.Or(groupsErr, modelsErr); err != nil {
		return newDatabaseFailure("source", err)
	}
	groupsByID := model.IndexBy(groups.Groups, func(group model.Group) int64 { return group.ID })
	resultGroupIDs := map[int64]bool{}
	var unmatchedIDs []int64 // one for each row
	for _, row := range rows {
		if !row.Campaign.Valid {
			continue // checkUnreadableRows reports it.
		}
		resultGroupIDs[row.Campaign.Int64] = true
		if _, exists := groupsByID[row.Campaign.Int64]; !exists {
			unmatchedIDs = append(unmatchedIDs, row.Campaign.Int64)
		}
	}
	values := errcode.Values{Kind: string(kind)}
	if 2*len(unmatchedIDs) > len(rows) {
		values.Count = int64(len(unmatchedIDs))
		slices.Sort(unmatchedIDs)
		unmatchedIDs = slices.Compact(unmatchedIDs)
		return []inspect.Finding{inspect.Failf(errcode.GroupsUnmatched, values,
			"%d of %d sampled rows of %s have a ug_id that is no id of update_group, such as %v, so they would get no name, domain or schedule",
			values.Count, len(rows), kind.SourceTable(), unmatchedIDs[:min(len(unmatchedIDs), maxListedIDs)])}
	}
	// A latency test need not have a duration.
	expectsTasks := len(groups.Durations) > 0 || kind == model.Speed && !groups.HasNoTaskTables
	if expectsTasks && !groups.TasksMatch(resultGroupIDs) {
		return []inspect.Finding{inspect.Warnf(errcode.TasksUnmatched, values,
			"the %d task(s) of task_type %d do not belong to the groups that have results in %s, so no duration is stored",
			len(groups.Durations), kind.TaskType(), kind.SourceTable())}
	}
	return nil
}
