package read

import (
	"context"
	"database/sql"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/progress"
	"github.com/fccimport/fccimport/pipeline/spool"
)

const (
	// No FCC test ran before 1990, so an earlier date indicates an uninitialized clock.
	plausibleFrom         = model.UnixEpoch + 7305*model.Day
	maxImplausibleDateIDs = 20
)

// A resumed scan reads a chunk's absent ids again if there is at most one for this many rows.
const minRowsPerRecheckedID = 20

// scanStats holds the statistics collected from rows, apart from the spool's contents.
type scanStats struct {
	maxID           sql.NullInt64   // highest id below the cutoff
	LatestStart     model.LocalTime // latest start below the cutoff
	hasArchivedRows bool
	// Spooled rows that may be out of scope. CountRows classifies them once the campaigns are loaded.
	unclassifiedCount int64
	// The unreadable rows' contribution to the backlog.
	backlog              RowCounts
	implausibleDateCount int64
	implausibleDateIDs   []int64 // at most maxImplausibleDateIDs
}

// addDate counts an implausible date, and reports whether it lists the row's id.
func (s *scanStats) addDate(row *model.Row, futureFrom model.LocalTime) (isListed bool) {
	if row.Start >= plausibleFrom && row.Start < futureFrom {
		return false
	}
	s.implausibleDateCount++
	s.addImplausibleDateIDs(row.ID)
	return s.implausibleDateCount <= maxImplausibleDateIDs
}

// addImplausibleDateIDs retains the lowest ids.
func (s *scanStats) addImplausibleDateIDs(ids ...int64) {
	s.implausibleDateIDs = append(s.implausibleDateIDs, ids...)
	slices.Sort(s.implausibleDateIDs)
	s.implausibleDateIDs = s.implausibleDateIDs[:min(len(s.implausibleDateIDs), maxImplausibleDateIDs)]
}

func (s *scanStats) addRowBelowCutoff(row *model.Row) {
	s.hasArchivedRows = s.hasArchivedRows || row.FromArchive
	s.LatestStart = max(s.LatestStart, row.Start)
	s.maxID = model.MaxNullInt64(s.maxID, model.NewNullInt64(row.ID))
}

func (s *scanStats) addStats(other *scanStats) {
	s.maxID = model.MaxNullInt64(s.maxID, other.maxID)
	s.LatestStart = max(s.LatestStart, other.LatestStart)
	s.hasArchivedRows = s.hasArchivedRows || other.hasArchivedRows
	s.unclassifiedCount += other.unclassifiedCount
	s.backlog.addBacklogCounts(&other.backlog)
	s.implausibleDateCount += other.implausibleDateCount
	s.addImplausibleDateIDs(other.implausibleDateIDs...)
}

// scanSink validates the rows of one reader goroutine and writes them to the spool.
type scanSink struct {
	scan   *Scan
	writer *spool.Writer
	meter  *progress.Meter

	// State of the current chunk.
	scanStats
	ids                               []int64 // below the cutoff
	spooledIDs, unspooledIDs          []int64
	unreadableRows, unreadableBacklog []model.UnreadableRow
	afterCutoffCount                  int64
}

func (k *scanSink) Begin() {
	k.writer.Discard()
	k.scanStats = scanStats{}
	k.ids = k.ids[:0]
	k.spooledIDs = k.spooledIDs[:0]
	k.unspooledIDs = k.unspooledIDs[:0]
	k.unreadableRows = nil
	k.unreadableBacklog = nil
	k.afterCutoffCount = 0
}

func (k *scanSink) Add(row *model.Row) {
	if k.classifyRow(row) {
		k.writer.Add(row)
		k.spooledIDs = append(k.spooledIDs, row.ID)
	} else {
		k.unspooledIDs = append(k.unspooledIDs, row.ID)
	}
}

// classifyRow counts row, and reports whether it belongs in the spool.
func (k *scanSink) classifyRow(row *model.Row) (isSpooled bool) {
	kind := k.scan.kind
	options := &k.scan.options
	scope := &options.Scope
	if containsID(options.ExcludedIDs, row.ID) {
		return false
	}
	if row.Start < model.MinLocalTime {
		k.unreadableRows = append(k.unreadableRows, row.DescribeUnreadable(kind))
		return false
	}
	k.addDate(row, options.FutureFrom)
	if row.Start >= scope.Cutoff {
		k.afterCutoffCount++
		return false
	}
	k.ids = append(k.ids, row.ID)
	k.addRowBelowCutoff(row)
	switch inScope := scope.Covers(row); {
	case row.UnreadableColumn(kind) == "" && row.FindOversizedColumn() == "":
		if !inScope || scope.Backfill || !row.Cursor().After(scope.After) {
			k.unclassifiedCount++
		}
		return true
	case inScope:
		k.unreadableRows = append(k.unreadableRows, row.DescribeUnreadable(kind))
		k.backlog.addToCurrentBacklog(scope, row, 0)
		k.scan.reportBacklogRow(row, 0, true)
	default:
		k.unreadableBacklog = append(k.unreadableBacklog, row.DescribeUnreadable(kind))
		k.backlog.addToBacklog(scope, row, 0)
		k.scan.reportBacklogRow(row, 0, false)
	}
	return false
}

func (k *scanSink) End(_ context.Context, chunk Chunk) error {
	s := k.scan
	k.meter.AddRows(chunk.Rows)
	duplicateIDs := k.findDuplicateIDs()
	var completedRanges []idrange.Range
	if s.Spool.IsNamed() && len(duplicateIDs) == 0 {
		completedRanges = k.listCompletedRanges(chunk)
	}
	if err := k.writer.Commit(completedRanges); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, id := range duplicateIDs {
		s.Unreadable.Add(model.UnreadableRow{Table: s.kind.SourceTable(), ID: id, Column: "id"})
	}
	s.duplicateIDs = append(s.duplicateIDs, duplicateIDs...)
	s.Unreadable.Add(k.unreadableRows...)
	s.UnreadableBacklog.Add(k.unreadableBacklog...)
	s.AfterCutoffCount += k.afterCutoffCount
	s.addStats(&k.scanStats)
	return nil
}

// listCompletedRanges returns the ids that a resumed scan need not read. It must read every row that is not
// spooled, so that a fix or a withdrawn exception takes effect. Where that is cheap, it also looks for late rows.
func (k *scanSink) listCompletedRanges(chunk Chunk) []idrange.Range {
	bounds := idrange.Bounds(chunk.Ranges)
	slices.Sort(k.unspooledIDs)
	unreadRanges := idrange.Coalesce(k.unspooledIDs)
	requestedRanges := idrange.Subtract(chunk.Ranges, chunk.storedRanges)
	if absentCount := idrange.Width(requestedRanges) - float64(len(k.ids)); absentCount > 0 && absentCount*minRowsPerRecheckedID <= float64(len(k.ids)) {
		slices.Sort(k.ids)
		unreadRanges = idrange.Union(unreadRanges, idrange.Subtract(requestedRanges, idrange.Coalesce(k.ids)))
	}
	// An id that is both spooled and unspooled is a duplicate, whose spooled row must not be resumed.
	if len(k.unspooledIDs) > 0 && slices.ContainsFunc(k.spooledIDs, func(id int64) bool { return containsID(k.unspooledIDs, id) }) {
		return nil
	}
	// The ids between the chunk's ranges are stored or resumed.
	return idrange.Subtract([]idrange.Range{bounds}, unreadRanges)
}

// findDuplicateIDs returns the ids that occur more than once. All rows with the same id are in one chunk.
func (k *scanSink) findDuplicateIDs() (duplicateIDs []int64) {
	// A bitset of the low 16 bits avoids the sort unless two ids collide, which dense ids never do.
	var seen [1 << 10]uint64
	var hasCollision bool
	for _, id := range k.ids {
		word := &seen[uint16(id)/64]
		bit := uint64(1) << (id & 63)
		hasCollision = hasCollision || *word&bit != 0
		*word |= bit
	}
	if !hasCollision {
		return nil
	}
	slices.Sort(k.ids)
	for i := 1; i < len(k.ids); i++ {
		if k.ids[i] == k.ids[i-1] {
			duplicateIDs = append(duplicateIDs, k.ids[i])
		}
	}
	return slices.Compact(duplicateIDs)
}
