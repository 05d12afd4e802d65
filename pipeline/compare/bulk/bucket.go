package bulk

import (
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
)

const (
	// A bucket uses an array index if the mean distance between its ids is at most denseStep.
	denseStep = 8
	// Ids are scanned as one range if their mean distance is at most maxScanStep and no gap exceeds
	// maxScanGap. The source tests each row against every range, so sparser ids use point lookups.
	maxScanStep = 10
	maxScanGap  = 200
)

// bucket contains the stored rows of one id range and their match states.
type bucket struct {
	records     []hashRecord
	matchStates []matchState
	extraCopies map[int64][]int32 // for a duplicated id, the record indexes after the first

	minID       int64
	denseIndex  []int32 // record index + 1, indexed by id - minID
	sparseIndex map[int64]int32
}

type matchState uint8

const (
	notInSource matchState = iota // no source row has been seen yet
	matched
	reported // as part of a Mismatch
)

// buildIndex builds the id index that findIndex uses, and detects duplicates.
func (b *bucket) buildIndex() {
	ids := idrange.Range{First: math.MaxInt64, Last: math.MinInt64}
	for i := range b.records {
		ids = idrange.Range{First: min(ids.First, b.records[i].id), Last: max(ids.Last, b.records[i].id)}
	}
	b.minID = ids.First
	b.denseIndex = b.denseIndex[:0]
	b.sparseIndex = nil
	b.extraCopies = map[int64][]int32{}
	if rowCount := len(b.records); ids.Width() <= denseStep*float64(rowCount) {
		b.denseIndex = append(b.denseIndex, make([]int32, int(ids.Width()))...)
	} else {
		b.sparseIndex = make(map[int64]int32, rowCount)
	}
	b.matchStates = append(b.matchStates[:0], make([]matchState, len(b.records))...)
	for index := range b.records {
		switch id := b.records[index].id; {
		case b.findIndex(id) >= 0:
			b.extraCopies[id] = append(b.extraCopies[id], int32(index))
			b.matchStates[index] = reported
		case b.sparseIndex != nil:
			b.sparseIndex[id] = int32(index) + 1
		default:
			b.denseIndex[id-b.minID] = int32(index) + 1
		}
	}
}

// findIndex returns the index of the first record with id, or -1.
func (b *bucket) findIndex(id int64) int32 {
	if index := uint64(id - b.minID); index < uint64(len(b.denseIndex)) {
		return b.denseIndex[index] - 1
	}
	return b.sparseIndex[id] - 1
}

// buildIDRanges returns id ranges that cover the bucket's ids and few other ids.
func (b *bucket) buildIDRanges() (ranges []idrange.Range) {
	ids := make([]int64, 0, len(b.records))
	for offset, index := range b.denseIndex {
		if index > 0 {
			ids = append(ids, b.minID+int64(offset))
		}
	}
	for id := range b.sparseIndex {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	for len(ids) > 0 {
		clusterSize := 1
		for clusterSize < len(ids) && uint64(ids[clusterSize]-ids[clusterSize-1]) <= maxScanGap {
			clusterSize++
		}
		if span := (idrange.Range{First: ids[0], Last: ids[clusterSize-1]}); span.Width() <= maxScanStep*float64(clusterSize) {
			ranges = append(ranges, span)
		} else {
			ranges = append(ranges, idrange.Coalesce(ids[:clusterSize])...)
		}
		ids = ids[clusterSize:]
	}
	return ranges
}
