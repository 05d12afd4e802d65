package memstore

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// SetCoverage sets the result of GetCoverage for kind.
func (s *Source) SetCoverage(kind model.Kind, coverage model.SourceCoverage) {
	s.withLock(func() { s.coverage[kind] = coverage })
}

// GetCoverage implements [store.Source].
func (s *Source) GetCoverage(ctx context.Context, kind model.Kind) (model.SourceCoverage, error) {
	return runQuery(ctx, &s.server, func() model.SourceCoverage {
		if coverage, found := s.coverage[kind]; found {
			return coverage
		}
		return model.NewSourceCoverage()
	})
}

// SetSecondBranch makes the kind's table a UNION ALL view whose second branch has ids, ascending.
// Only ListBranchIDs reads that branch.
func (s *Source) SetSecondBranch(kind model.Kind, ids ...int64) {
	s.withLock(func() { s.branchIDs[kind] = slices.Clone(ids) })
}

// ListBranchIDs implements [store.Source].
func (s *Source) ListBranchIDs(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) ([][]int64, error) {
	return runQuery(ctx, &s.server, func() [][]int64 {
		if s.branchIDs[kind] == nil {
			return nil
		}
		var first, second []int64
		for _, ids := range ranges {
			for _, row := range s.listInRange(kind, ids) {
				first = append(first, row.ID)
			}
			second = append(second, filterItems(s.branchIDs[kind], func(id int64) bool { return ids.First <= id && id <= ids.Last })...)
		}
		return [][]int64{applyPage(first, store.Page{Limit: limit}), applyPage(second, store.Page{Limit: limit})}
	})
}
