package read

import (
	"context"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// BranchLister returns the first ids in ids of each branch of a UNION ALL view, and the limit that it applied,
// which is at most maxLimit.
type BranchLister func(ids idrange.Range, maxLimit int64) (branchIDs [][]int64, limit int64, err error)

// CheckBranchIDs returns an error that names the ids outside excludedIDs that two branches of the table's view
// share. A scan cannot find them, since it does not read an id that is stored, or a row after the cutoff.
func (r *Reader) CheckBranchIDs(ctx context.Context, excludedIDs []int64) error {
	return CheckBranchIDs(r.Kind, excludedIDs, func(ids idrange.Range, maxLimit int64) ([][]int64, int64, error) {
		var limit int64
		branchIDs, err := r.RunQuery(ctx, func(ctx context.Context, chunkRows int64) ([][]int64, int64, error) {
			limit = min(maxLimit, chunkRows)
			branchIDs, err := r.Source.ListBranchIDs(ctx, r.Kind, []idrange.Range{ids}, limit)
			return branchIDs, int64(len(slices.Concat(branchIDs...))), err
		})
		return branchIDs, limit, err
	})
}

// CheckBranchIDs is [Reader.CheckBranchIDs] for any listIDs. It skips each range of ids that only one branch has,
// so its cost depends on how often the branches alternate, and not on their size. excludedIDs must be ascending.
func CheckBranchIDs(kind model.Kind, excludedIDs []int64, listIDs BranchLister) error {
	var sharedIDs []int64
	remaining := idrange.All
	var branchCount int64
	for queryCount := int64(1); !remaining.IsEmpty() && len(sharedIDs) < model.MaxReportedUnreadable; queryCount++ {
		// Disjoint branches take one query each, of one id. After that the limit grows, for interleaved ids.
		branchIDs, limit, err := listIDs(remaining, max(queryCount-branchCount, 1))
		if err != nil {
			return err
		}
		branchCount = int64(len(branchIDs))
		var ids []int64
		ids, remaining = compareBranchIDs(branchIDs, limit)
		sharedIDs = append(sharedIDs, slices.DeleteFunc(ids, func(id int64) bool {
			_, isExcluded := slices.BinarySearch(excludedIDs, id)
			return isExcluded
		})...)
	}
	if len(sharedIDs) == 0 {
		return nil
	}
	values := errcode.Values{Kind: string(kind), Name: kind.SourceTable(), IDs: sharedIDs, Count: int64(len(sharedIDs))}
	return errcode.SourceIDDuplicated.Errorf(values, "the view %s has ids in more than one UNION ALL branch, among them %s", values.Name, idrange.FormatIDs(sharedIDs))
}

// compareBranchIDs returns the ids that the lists share, as far as all are complete, and the range in which
// further ids may be shared. A list of limit ids is truncated.
func compareBranchIDs(branchIDs [][]int64, limit int64) (sharedIDs []int64, remaining idrange.Range) {
	completeUntil := int64(math.MaxInt64)
	for _, ids := range branchIDs {
		if int64(len(ids)) == limit {
			completeUntil = min(completeUntil, ids[limit-1])
		}
	}
	var comparedIDs, nextIDs []int64
	for _, ids := range branchIDs {
		end := slices.IndexFunc(ids, func(id int64) bool { return id > completeUntil })
		if end >= 0 {
			nextIDs = append(nextIDs, ids[end])
			ids = ids[:end]
		} else if int64(len(ids)) == limit && completeUntil < math.MaxInt64 {
			nextIDs = append(nextIDs, completeUntil+1)
		}
		comparedIDs = append(comparedIDs, slices.Compact(ids)...)
	}
	slices.Sort(comparedIDs)
	for i := 1; i < len(comparedIDs); i++ {
		if comparedIDs[i] == comparedIDs[i-1] {
			sharedIDs = append(sharedIDs, comparedIDs[i])
		}
	}
	remaining = idrange.Above(math.MaxInt64)
	if len(nextIDs) > 1 {
		// Below the second-lowest next id, only one branch has rows.
		slices.Sort(nextIDs)
		remaining = idrange.Range{First: nextIDs[1], Last: math.MaxInt64}
	}
	return slices.Compact(sharedIDs), remaining
}
