package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// The reference model uses the pipeline's types but none of its logic. The expected results
// for the source's few distinct values are hard-coded here.

// wrappedBytes is the overflowed value of a 32-bit counter after 40 seconds at 1 Gbps.
const wrappedBytes = 5_000_000_000 - 1<<32

var (
	expectedAnchors = map[int64]model.Anchor{
		1: {GroupID: 1, Name: newNullString("Evening"), DomainID: 7, DurationSeconds: newNullInt64(40), WindowTime: 64_800_000},
		2: {GroupID: 2, Name: newNullString("Night"), WindowTime: 5_415_000},
		3: {GroupID: 3},
	}
	expectedDevices = map[string]model.Device{
		"a": {CPEID: 6, Manufacturer: newNullString("Maker"), Model: newNullString("Router")},
		"A": {CPEID: 2},
	}
	expectedSpeedTiers = map[string][3]model.Tier{
		"9.765/0.976": {model.Download: {Kbps: 10_000}, model.Upload: {Kbps: 1000}},
		"12/":         {model.Download: {Kbps: 12_288}, model.Upload: {Unreadable: true}},
	}

	dstEnd = time.Date(1999, 10, 31, 2, 0, 0, 0, time.UTC)
	// Virtual time begins on the evening of 31 December in the source's zone.
	latestCutoff = time.Date(1999, 12, 30, 0, 0, 0, 0, time.UTC)
)

func convertToUTC(localTime time.Time) time.Time {
	if localTime.Before(dstEnd) {
		return localTime.Add(5 * time.Hour)
	}
	return localTime.Add(6 * time.Hour)
}

func getWindowStart(row model.Row) time.Time {
	year, month, day := row.Start.Time().Date()
	start := time.Date(year, month, day, 0, 0, int(expectedAnchors[row.Campaign.Int64].WindowTime/1000), 0, time.UTC)
	if start.After(row.Start.Time()) {
		return start.AddDate(0, 0, -1)
	}
	return start
}

func buildExpectedMapped(kind model.Kind, row model.Row) model.DerivedFields {
	mapped := model.DerivedFields{StartedAt: convertToUTC(row.Start.Time()).UnixMilli()}
	if kind == model.Latency {
		mapped.Tier = model.Tier{Kbps: int32(row.LatencyTier.Int64), Unreadable: !row.LatencyTier.Valid}
		return mapped
	}
	mapped.Tier = expectedSpeedTiers[row.SpeedTier.String][row.Direction]
	if row.End != 0 {
		mapped.FinishedAt = newNullInt64(convertToUTC(row.End.Time()).UnixMilli())
	}
	if row.Bytes.Int64 >= 0 && (row.Bytes.Int64 != wrappedBytes || row.End == 0) {
		mapped.TotalBytes = row.Bytes
	}
	return mapped
}

// load is the rows that one pass or backfill stores.
type load struct {
	backfill bool
	rows     []model.Row
}

// referenceModel is the reference model of one kind's import, without faults.
type referenceModel struct {
	watermark  time.Time
	maxID      *int64
	loads      []load
	loadedIDs  []int64
	lateRows   int64
	lateByPass map[int64]int64 // used only if the source changes during passes
}

// applyRequest runs a pass over the source's rows, which are in id order.
func (m *referenceModel) applyRequest(request pipeline.Request, source []model.Row) {
	from := m.watermark
	previousMaxID := m.maxID
	cutoff := latestCutoff
	if request.Before != 0 {
		cutoff = request.Before.Time()
	}
	if !request.Backfill && cutoff.After(from) {
		m.watermark = cutoff
	}
	next := load{backfill: request.Backfill}
	for _, row := range source {
		start := row.Start.Time()
		if !start.Before(m.watermark) {
			continue
		}
		m.updateMaxID(request, row.ID)
		switch {
		case slices.Contains(m.loadedIDs, row.ID):
		case request.Backfill && m.isWindowClosed(getWindowStart(row)), !request.Backfill && !start.Before(from):
			next.rows = append(next.rows, row)
			m.loadedIDs = append(m.loadedIDs, row.ID)
		case !request.Backfill && (previousMaxID == nil || row.ID > *previousMaxID):
			m.lateRows++
		}
	}
	for _, id := range m.loadedIDs {
		if len(source) > 0 && source[0].ID <= id && id <= source[len(source)-1].ID {
			m.updateMaxID(request, id)
		}
	}
	m.loads = append(m.loads, next)
}

func (m *referenceModel) updateMaxID(request pipeline.Request, id int64) {
	if !request.Backfill && (m.maxID == nil || id > *m.maxID) {
		m.maxID = &id
	}
}

func (m *referenceModel) isWindowClosed(window time.Time) bool {
	return !window.AddDate(0, 0, 1).After(m.watermark)
}

// outcome is the data that an import writes, without the ids that the control database generates.
type outcome struct {
	rows    map[int64]measurement
	anchors map[int64]model.Anchor
	runs    map[runKey]model.Activation
	fleets  map[campaignSerial]model.Device
	totals  model.Totals

	unresolvedSerials map[campaignSerial]bool
}

type measurement struct {
	model.Row
	model.DerivedFields
	run        runKey
	iteration  uint32
	backfilled bool
}

type runKey struct {
	group  int64
	window model.LocalTime
}

type campaignSerial struct {
	group  int64
	serial string
}

func newOutcome() *outcome {
	return &outcome{rows: map[int64]measurement{}, anchors: map[int64]model.Anchor{}, runs: map[runKey]model.Activation{}, fleets: map[campaignSerial]model.Device{}, unresolvedSerials: map[campaignSerial]bool{}}
}

// computeOutcome computes the expected outcome after loads have been stored.
func (m *referenceModel) computeOutcome(kind model.Kind, loads []load) *outcome {
	expected := newOutcome()
	var passRows []model.Row
	for _, load := range loads {
		expected.addFleets(load.rows)
		if !load.backfill {
			passRows = append(passRows, load.rows...)
		}
	}
	// ROW_NUMBER() runs over the rows of all passes at once, and each backfill continues the numbering.
	expected.addRows(kind, load{rows: passRows})
	for _, load := range loads {
		if load.backfill {
			expected.addRows(kind, load)
			expected.totals.RowsBackfilled += int64(len(load.rows))
		}
	}
	for key, run := range expected.runs {
		if m.isWindowClosed(key.window.Time()) {
			run.MeasurementSummary = expected.computeSummary(key)
			expected.runs[key] = run
		}
	}
	return expected
}

func (o *outcome) addRows(kind model.Kind, l load) {
	slices.SortFunc(l.rows, func(a, b model.Row) int {
		return cmp.Or(cmp.Compare(a.Start.Time().Unix(), b.Start.Time().Unix()), cmp.Compare(a.ID, b.ID))
	})
	for _, row := range l.rows {
		anchor := expectedAnchors[row.Campaign.Int64]
		window := getWindowStart(row)
		anchor.Kind = kind
		next := measurement{row, buildExpectedMapped(kind, row), runKey{anchor.GroupID, model.NewLocalTime(window)}, 1, l.backfill}
		next.End = 0 // ClickHouse stores it only as FinishedAt.
		for _, earlier := range o.rows {
			if earlier.run == next.run && earlier.Serial == row.Serial && earlier.Direction == row.Direction {
				next.iteration++
			}
		}
		o.rows[row.ID] = next
		o.anchors[anchor.GroupID] = anchor
		o.runs[next.run] = model.Activation{
			DomainID: anchor.DomainID, Window: next.run.window, WindowStartAt: convertToUTC(window), WindowEndAt: convertToUTC(window.AddDate(0, 0, 1)),
		}
		o.totals.RowsImported++
		if next.Tier.Unreadable {
			o.totals.TierParseFailed++
		}
		if next.TotalBytes != row.Bytes {
			o.totals.BytesOverflowCount++
		}
	}
}

func (o *outcome) addFleets(rows []model.Row) {
	for _, row := range rows {
		key := campaignSerial{row.Campaign.Int64, row.Serial}
		if device, found := expectedDevices[row.Serial]; found {
			o.fleets[key] = device
		} else {
			o.unresolvedSerials[key] = true
		}
	}
	o.totals.DevicesUnresolved = int64(len(o.unresolvedSerials))
}

func (o *outcome) computeSummary(run runKey) model.MeasurementSummary {
	var starts, ends []int64
	serials := map[string]bool{}
	for _, row := range o.rows {
		if row.run == run {
			starts = append(starts, row.StartedAt)
			ends = append(ends, cmp.Or(row.FinishedAt.Int64, row.StartedAt))
			serials[row.Serial] = true
		}
	}
	return model.MeasurementSummary{
		StartedAt: time.UnixMilli(slices.Min(starts)).UTC(), FinishedAt: time.UnixMilli(slices.Max(ends)).UTC(), DeviceCount: int64(len(serials)),
	}
}
