package verify

import (
	"context"
	"maps"
	"math"
	"sync"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// scanResult is what the scan of ClickHouse learns without the source.
type scanResult struct {
	index  *bulk.Index
	groups []*rowGroup
	scanFacts

	mutex        sync.Mutex // guards groups and scanFacts during the scan
	groupIndexes map[rowGroupKey]uint32
}

// scanFacts is the part of a scanResult that each partition adds to.
type scanFacts struct {
	statsByActivation map[store.SortKey]*activationStats
	// Measured devices that are in a fleet, and by pass the measured serials that are not.
	fleetDevices        map[*model.Device]bool
	serialsWithoutFleet map[passSerial]bool
	// unfinishedRows are not indexed. They are keyed by pass id; see isRowUnfinished.
	unfinishedRows map[int64]*Findings
	// acceptedHashes has the report hash of each row with an accepted difference, for its fingerprint.
	acceptedHashes map[int64]compare.ReportHash
	misnumbered    Findings
	gaps           iterationGaps
}

func newScanFacts() scanFacts {
	return scanFacts{
		statsByActivation: map[store.SortKey]*activationStats{}, fleetDevices: map[*model.Device]bool{}, serialsWithoutFleet: map[passSerial]bool{},
		unfinishedRows: map[int64]*Findings{}, acceptedHashes: map[int64]compare.ReportHash{},
	}
}

func (f *scanFacts) merge(part *scanFacts) {
	for key, partStats := range part.statsByActivation {
		if totalStats := f.statsByActivation[key]; totalStats != nil {
			partStats.startMillis = min(partStats.startMillis, totalStats.startMillis)
			partStats.endMillis = max(partStats.endMillis, totalStats.endMillis)
			partStats.deviceCount += totalStats.deviceCount
		}
		f.statsByActivation[key] = partStats
	}
	f.misnumbered.merge(&part.misnumbered)
	f.gaps.unusedCount += part.gaps.unusedCount
	f.gaps.shiftedRows.merge(&part.gaps.shiftedRows)
	maps.Copy(f.fleetDevices, part.fleetDevices)
	maps.Copy(f.serialsWithoutFleet, part.serialsWithoutFleet)
	maps.Copy(f.acceptedHashes, part.acceptedHashes)
	for pass, rows := range part.unfinishedRows {
		getOrCreate(f.unfinishedRows, pass).merge(rows)
	}
}

// scanTarget reads the selected activations. The caller must close the result's index.
func scanTarget(ctx context.Context, in *input) (result *scanResult, err error) {
	result = &scanResult{scanFacts: newScanFacts(), groupIndexes: map[rowGroupKey]uint32{}}
	result.index, err = in.engine.BuildIndex(ctx, in.buildScope(), func() bulk.Tagger {
		return &scanner{in: in, result: result, grouper: newGrouper(in), ranking: ranking{lastLossPassID: in.findLastLossPass()}}
	})
	return result, err
}

func (r *scanResult) internGroup(key rowGroupKey) uint32 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	index, found := r.groupIndexes[key]
	if !found {
		index = uint32(len(r.groups))
		r.groups = append(r.groups, &rowGroup{rowGroupKey: key})
		r.groupIndexes[key] = index
	}
	return index
}

// scanner checks partitions sequentially.
type scanner struct {
	in      *input
	result  *scanResult
	grouper *grouper
	ranking ranking

	// State of the current partition.
	scanFacts
	activations map[store.SortKey]*activationScan
	digests     map[uint32]*compare.Digest // by row group index

	// Cached from the previous row.
	activation *activationScan
	groupKey   rowGroupKey
	groupIndex uint32
	digest     *compare.Digest
}

// activationScan is the state of one activation in the current partition.
type activationScan struct {
	store.SortKey
	*activationStats
	isRanked bool // the window starts below the watermark
	bySerial map[string]*deviceScan
}

type deviceScan struct {
	series         [model.Upload + 1]*series
	isRecorded     bool
	recordedPassID int64
}

func (s *scanner) Begin() {
	s.scanFacts = newScanFacts()
	s.activations = map[store.SortKey]*activationScan{}
	s.digests = map[uint32]*compare.Digest{}
	s.activation = nil
	s.digest = nil
	s.ranking.reset()
}

func (s *scanner) Add(row *model.StoredRow, isInScope bool) (groupIndex uint32, isIndexed bool) {
	records := s.in.records
	if key := (store.SortKey{AnchorID: row.AnchorID, ActivationID: row.ActivationID}); s.activation == nil || s.activation.SortKey != key {
		s.activation = s.getActivationScan(key)
	}
	device := s.activation.updateStats(row)
	if s.activation.isRanked {
		s.ranking.addRow(&device.series[row.Direction], row, row.LocalStart())
	}
	if !isInScope {
		return 0, false
	}
	if records.isRowUnfinished(row) {
		var detail string
		if row.PassID > records.state.ID {
			detail = unknownPassDetail
		}
		getOrCreate(s.unfinishedRows, row.PassID).addFinding(row.ID, detail)
		return 0, false
	}
	if key := s.grouper.computeKey(row); s.digest == nil || key != s.groupKey {
		s.groupKey = key
		s.groupIndex = s.result.internGroup(key)
		s.digest = getOrCreate(s.digests, s.groupIndex)
	}
	s.in.addToDigest(s.digest, &row.StoredValues)
	if _, isAccepted := records.acceptedFingerprints[row.ID]; isAccepted {
		s.acceptedHashes[row.ID] = compare.ComputeReportHash(&row.StoredValues)
	}
	if s.groupKey.hasCampaign && (!device.isRecorded || device.recordedPassID != row.PassID) {
		device.isRecorded = true
		device.recordedPassID = row.PassID
		s.recordDevice(row)
	}
	return s.groupIndex, true
}

func (s *scanner) End() error {
	s.ranking.checkIterations(&s.misnumbered, &s.gaps)
	s.result.mutex.Lock()
	defer s.result.mutex.Unlock()
	s.result.merge(&s.scanFacts)
	for index, digest := range s.digests {
		s.result.groups[index].digest.Add(*digest)
	}
	return nil
}

func (s *scanner) getActivationScan(key store.SortKey) *activationScan {
	activation := s.activations[key]
	if activation == nil {
		record := s.in.records.activations[key.ActivationID]
		activation = &activationScan{
			SortKey: key, activationStats: &activationStats{startMillis: math.MaxInt64, endMillis: math.MinInt64}, bySerial: map[string]*deviceScan{},
			isRanked: record != nil && record.Window < s.in.records.state.Watermark,
		}
		s.activations[key] = activation
		s.statsByActivation[key] = activation.activationStats
	}
	return activation
}

func (r *activationScan) updateStats(row *model.StoredRow) *deviceScan {
	end := row.StartedAt
	if row.FinishedAt.Valid {
		end = row.FinishedAt.Int64
	}
	r.startMillis = min(r.startMillis, row.StartedAt)
	r.endMillis = max(r.endMillis, end)
	device := r.bySerial[row.Serial]
	if device == nil {
		device = new(deviceScan)
		r.bySerial[row.Serial] = device
		r.deviceCount++
	}
	return device
}

func (s *scanner) recordDevice(row *model.StoredRow) {
	campaignSerial := model.CampaignSerial{AnchorID: row.AnchorID, Serial: row.Serial}
	if device := s.in.records.fleets[campaignSerial]; device != nil {
		s.fleetDevices[device] = true
	} else if !s.in.records.isPassUnfinished(row.PassID) {
		s.serialsWithoutFleet[passSerial{row.PassID, campaignSerial}] = true
	}
}
