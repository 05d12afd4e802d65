package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
)

// ranking recomputes the iterations from the stored rows only. Backfilled rows follow the other
// rows without a gap. Duplicates share one rank, so they do not shift later rows.
type ranking struct {
	lastLossPassID int64 // id of the last pass that accepted a loss, or 0

	allSeries         []*series
	rankKeys          []rankKey
	hasUnsortedSeries bool
}

// series is the tests of one device and direction in an activation.
type series struct {
	seriesIndex uint32
	rowCount    uint32
	lastKey     rankKey
	needsSort   bool // rows did not arrive in sort order with iterations 1, 2, ...
	mayHaveLost bool // has rows from lastLossPassID or an earlier pass
}

// rankKey is a row's sort key within its series.
type rankKey struct {
	order     int64 // start second; for a backfilled row, backfillOrderOffset + iteration
	id        int64
	iteration uint32
	series    uint32
}

const backfillOrderOffset = 1 << 60

func compareRankKeys(a, b rankKey) int {
	if a.order != b.order {
		return cmp.Compare(a.order, b.order)
	}
	return cmp.Compare(a.id, b.id)
}

func (r *ranking) reset() {
	*r = ranking{lastLossPassID: r.lastLossPassID, allSeries: r.allSeries[:0], rankKeys: r.rankKeys[:0]}
}

func (r *ranking) addRow(seriesRef **series, row *model.StoredRow, start model.LocalTime) {
	if *seriesRef == nil {
		*seriesRef = &series{seriesIndex: uint32(len(r.allSeries))}
		r.allSeries = append(r.allSeries, *seriesRef)
	}
	s := *seriesRef
	key := rankKey{order: int64(start / model.Second), id: row.ID, iteration: row.Iteration, series: s.seriesIndex}
	if row.Backfilled {
		key.order = backfillOrderOffset + int64(row.Iteration)
	}
	s.rowCount++
	if key.iteration != s.rowCount || s.rowCount > 1 && compareRankKeys(s.lastKey, key) >= 0 {
		s.needsSort = true
		r.hasUnsortedSeries = true
	}
	s.mayHaveLost = s.mayHaveLost || r.lastLossPassID > 0 && row.PassID <= r.lastLossPassID
	s.lastKey = key
	r.rankKeys = append(r.rankKeys, key)
}

// iterationGaps counts the iteration numbers that lost rows may have left unused: a reimported row is
// numbered after the other rows.
type iterationGaps struct {
	unusedCount int64
	shiftedRows Findings // rows that are misnumbered unless a loss explains the gaps
}

// checkIterations sorts each series that needs it, and records the rows whose iteration differs from their rank.
func (r *ranking) checkIterations(misnumbered *Findings, gaps *iterationGaps) {
	if !r.hasUnsortedSeries {
		return
	}
	lists := make([][]rankKey, len(r.allSeries))
	for index, s := range r.allSeries {
		if s.needsSort {
			lists[index] = make([]rankKey, 0, s.rowCount)
		}
	}
	for _, key := range r.rankKeys {
		if lists[key.series] != nil {
			lists[key.series] = append(lists[key.series], key)
		}
	}
	for seriesIndex, list := range lists {
		slices.SortFunc(list, compareRankKeys)
		if len(list) > 0 && r.allSeries[seriesIndex].mayHaveLost && hasAscendingIterations(list) {
			gaps.unusedCount += int64(list[len(list)-1].iteration) - int64(len(list))
			findMisnumbered(list, &gaps.shiftedRows)
		} else {
			findMisnumbered(list, misnumbered)
		}
	}
}

func hasAscendingIterations(list []rankKey) bool {
	var lastIteration uint32
	for _, key := range list {
		if key.iteration <= lastIteration {
			return false
		}
		lastIteration = key.iteration
	}
	return true
}

func findMisnumbered(list []rankKey, findings *Findings) {
	var rank uint32
	for index, key := range list {
		if index == 0 || compareRankKeys(list[index-1], key) != 0 {
			rank++
		}
		if key.iteration != rank {
			findings.addFinding(key.id, fmt.Sprintf("iteration is %d, not %d", key.iteration, rank))
		}
	}
}

// checkIterations reports the misnumbered rows. Each row that was accepted as lost may have left one iteration unused.
func checkIterations(in *input, stored *scanResult) *Report {
	part := new(Report)
	part.Misnumbered.merge(&stored.misnumbered)
	if gaps := &stored.gaps; gaps.unusedCount > countLostRows(in.listLosingPasses()) {
		part.Misnumbered.merge(&gaps.shiftedRows)
	} else if gaps.unusedCount > 0 {
		part.addNote("%d iteration number(s) are unused, since their rows were lost; a refilled row comes last in its activation", gaps.unusedCount)
	}
	return part
}
