package verify

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/model"
)

func TestFindingsMergeIsOrderIndependent(t *testing.T) {
	var mergedFindings Findings
	parts := make([]Findings, 3)
	for _, id := range rand.New(rand.NewPCG(1, 2)).Perm(3000) {
		if id != 1500 && id != 1502 {
			parts[id/1000].addFinding(int64(id), "")
		}
	}
	for _, index := range []int{2, 0, 1} {
		mergedFindings.merge(&parts[index])
	}
	mergedFindings.sortAndTruncate()
	assert.EqualValues(t, 2998, mergedFindings.Count)
	assert.Equal(t, []Finding{{ID: 0}, {ID: 99}}, []Finding{mergedFindings.First[0], mergedFindings.First[len(mergedFindings.First)-1]})
	assert.Equal(t, "0-1499, 1501, 1503-2999", mergedFindings.IDs(3))
	assert.Equal(t, "0-1499, 1501 and others", mergedFindings.IDs(2))
}

func TestFindingsRangesDoNotOverflow(t *testing.T) {
	var f Findings
	for _, id := range []int64{math.MaxInt64, math.MinInt64, -2, -1, -1} {
		f.addFinding(id, "")
	}
	f.sortAndTruncate()
	assert.Equal(t, "-9223372036854775808, -2--1, 9223372036854775807", f.IDs(MaxListedFindings))
}

func TestRanking(t *testing.T) {
	type row struct {
		id, millis int64
		iteration  uint32
		backfilled bool
	}
	for name, c := range map[string]struct {
		rows           []row
		misnumberedIDs string
	}{
		"in order":                    {[]row{{5, 0, 1, false}, {4, 1000, 2, false}}, ""},
		"out of order":                {[]row{{4, 1000, 2, false}, {5, 0, 1, false}}, ""},
		"id breaks a tie":             {[]row{{5, 1, 1, false}, {4, 999, 2, false}}, "4-5"},
		"a gap":                       {[]row{{1, 0, 1, false}, {2, 1000, 3, false}}, "2"},
		"a duplicate shares its rank": {[]row{{1, 0, 1, false}, {1, 0, 1, false}, {2, 1000, 2, false}}, ""},
		"backfilled rows follow":      {[]row{{9, 0, 3, true}, {8, 9000, 2, true}, {1, 5000, 1, false}}, ""},
		"a backfilled row goes first": {[]row{{9, 0, 1, true}, {1, 5000, 2, false}}, "1, 9"},
	} {
		var r ranking
		var s *series
		for _, row := range c.rows {
			r.addRow(&s, &model.StoredRow{ID: row.id, Iteration: row.iteration, Backfilled: row.backfilled}, model.UnixEpoch+model.LocalTime(row.millis))
		}
		var misnumberedIDs Findings
		r.checkIterations(&misnumberedIDs, new(iterationGaps))
		misnumberedIDs.sortAndTruncate()
		assert.Equal(t, c.misnumberedIDs, misnumberedIDs.IDs(MaxListedFindings), name)
	}
}
