package read

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// findSharedBranchIDs runs CheckBranchIDs on branches, and returns the ids that it names and the number that it read.
func findSharedBranchIDs(branches [][]int64, excludedIDs []int64, chunkRows int64) (sharedIDs []int64, readCount int) {
	err := CheckBranchIDs(model.Latency, excludedIDs, func(ids idrange.Range, maxLimit int64) (lists [][]int64, limit int64, err error) {
		limit = min(maxLimit, chunkRows)
		for _, branch := range branches {
			first, _ := slices.BinarySearch(branch, ids.First)
			list := slices.Clone(branch[first:min(first+int(limit), len(branch))])
			readCount += len(list)
			lists = append(lists, list)
		}
		return lists, limit, nil
	})
	return errcode.Find(err).IDs, readCount
}

func TestCheckBranchIDsNamesEverySharedID(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 1))
	for range 500 {
		branches := make([][]int64, 2+random.IntN(3))
		firstID := []int64{math.MinInt64, -50, math.MaxInt64 - 99}[random.IntN(3)]
		var expectedIDs, excludedIDs []int64
		owner := 0
		for offset := range int64(100) {
			id := firstID + offset
			if random.IntN(6) == 0 {
				owner = random.IntN(len(branches))
			}
			branches[owner] = append(branches[owner], id)
			if duplicate := random.IntN(40); duplicate < len(branches) && duplicate != owner {
				branches[duplicate] = append(branches[duplicate], id)
				if random.IntN(4) == 0 {
					excludedIDs = append(excludedIDs, id)
				} else {
					expectedIDs = append(expectedIDs, id)
				}
			}
		}
		actualIDs, _ := findSharedBranchIDs(branches, excludedIDs, 1+random.Int64N(20))
		require.Equal(t, expectedIDs, actualIDs, "%v", branches)
	}
}

func TestCheckBranchIDsSkipsIDsOfOneBranch(t *testing.T) {
	years := make([][]int64, 4)
	for id := range int64(400_000) {
		year := id / 100_000
		if id == 250_000 || id == 399_000 { // late uploads, moved to the table of their date
			year = 0
		}
		years[year] = append(years[year], id)
	}
	sharedIDs, readCount := findSharedBranchIDs(years, nil, 64_000)
	assert.Empty(t, sharedIDs)
	assert.Less(t, readCount, 100)
}
