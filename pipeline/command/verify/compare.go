package verify

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// compareResult is what the comparison with the source learns.
type compareResult struct {
	mutex sync.Mutex // guards compareFacts during the comparison
	compareFacts
}

// compareFacts is the part of a compareResult that each chunk adds to.
type compareFacts struct {
	report Report
	// exactRows counts, by row group index, the valid stored rows that equal their source row. inexactIDs are the other
	// stored rows, and inexactDigests cover the other source rows.
	exactRows      map[uint32]int64
	inexactIDs     *idrange.Set
	inexactDigests map[monthKey]*compare.Digest

	provenRows  map[monthKey]int64
	acceptedIDs map[monthKey][]int64
	// onlyStoredCount counts the stored ids that the source lacks. The orphans are those that are neither
	// proven nor accepted, by pass id.
	onlyStoredCount   int64
	orphans           map[int64]*Findings
	monthsWithOrphans map[monthKey]bool
	missingDevices    map[groupSerial]bool // the devices of the missing rows
}

func newCompareFacts() compareFacts {
	return compareFacts{
		exactRows: map[uint32]int64{}, inexactIDs: new(idrange.Set), inexactDigests: map[monthKey]*compare.Digest{},
		provenRows: map[monthKey]int64{}, acceptedIDs: map[monthKey][]int64{},
		orphans: map[int64]*Findings{}, monthsWithOrphans: map[monthKey]bool{}, missingDevices: map[groupSerial]bool{},
	}
}

func (f *compareFacts) merge(part *compareFacts) {
	f.report.merge(&part.report)
	f.inexactIDs.AddSet(part.inexactIDs)
	f.onlyStoredCount += part.onlyStoredCount
	for index, rowCount := range part.exactRows {
		f.exactRows[index] += rowCount
	}
	for key, digest := range part.inexactDigests {
		getOrCreate(f.inexactDigests, key).Add(*digest)
	}
	for key, rowCount := range part.provenRows {
		f.provenRows[key] += rowCount
	}
	for key, ids := range part.acceptedIDs {
		f.acceptedIDs[key] = append(f.acceptedIDs[key], ids...)
	}
	for pass, rows := range part.orphans {
		getOrCreate(f.orphans, pass).merge(rows)
	}
	maps.Copy(f.monthsWithOrphans, part.monthsWithOrphans)
	maps.Copy(f.missingDevices, part.missingDevices)
}

// compareWithSource compares the scanned rows with the source. A full verification reads every source id.
// One of days or of a campaign reads the stored ids, and then the ids that are missing from ClickHouse.
func compareWithSource(ctx context.Context, in *input, stored *scanResult) (*compareResult, error) {
	result := &compareResult{compareFacts: newCompareFacts()}
	dueBefore := state.ComputeCutoff(time.Now(), in.engine.Zone, 0, 0)
	newSink := func() bulk.Sink {
		return &classifier{in: in, stored: stored, result: result, comparer: in.engine.NewComparer(), baseline: in.Baseline.getKind(in.kind), dueBefore: dueBefore}
	}
	extent := bulk.StoredIDs
	if in.isFull() {
		extent = bulk.AllIDs
	}
	if err := stored.index.Compare(ctx, extent, newSink); err != nil {
		return nil, err
	}
	if in.hasSource() && (in.hasDates() || in.Campaign.Valid) {
		targetIndex, err := in.engine.Reader.LoadTargetIndex(ctx, in.target)
		if err != nil {
			return nil, err
		}
		filter := model.Filter{Before: cmp.Or(in.Before, model.MaxLocalTime), OrFrom: model.MaxLocalTime}
		if err := stored.index.CompareUnstored(ctx, targetIndex.MissingChunks, filter, newSink); err != nil {
			return nil, err
		}
	}
	classifyOrphans(in, result.orphans, &result.report)
	return result, nil
}

// classifyOrphans distinguishes rows deleted from the source from rows that the import never wrote.
func classifyOrphans(in *input, orphansByPass map[int64]*Findings, report *Report) {
	for passID, orphans := range orphansByPass {
		switch {
		case in.hasUnaccountedRows(passID):
			report.Extra.merge(orphans)
		case in.Baseline != nil:
			report.Unproven.merge(orphans)
		default:
			report.Deleted.merge(orphans)
		}
	}
}
