package read

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

// This many resumed rows are compared with the source, and the implausibly dated ones as well.
const resumeSampleRows = 64

// Checkpoint names the spool file in which a scan saves its progress. The zero value saves none.
type Checkpoint struct {
	Name string
	// Identity describes everything that determines the scan's rows. A file with another identity is discarded.
	Identity string
}

// openSpool falls back to an anonymous spool, since a pass does not depend on its checkpoints.
func (h *TargetIndex) openSpool(options Options) *spool.Spool {
	if options.Checkpoint.Name == "" {
		return spool.New(options.Spool)
	}
	opened, err := spool.Open(options.Spool, options.Checkpoint.Name, options.Checkpoint.Identity)
	if err != nil {
		h.reader.Retry.Log.Warn("cannot open the spool file; reading will not be resumable", "error", err)
		return spool.New(options.Spool)
	}
	return opened
}

// resumeScan adopts the rows that earlier attempts have spooled, apart from those that are now stored, excluded
// or purged. It discards them all if a sample has changed in the source.
func (h *TargetIndex) resumeScan(ctx context.Context, s *Scan) error {
	resumedRanges := s.Spool.ListResumedRanges()
	if len(resumedRanges) == 0 {
		return nil
	}
	err := h.forEachStoredRange(ctx, h.spans, func(_ context.Context, stored idrange.Range) error {
		s.droppedIDs.AddRange(stored.Intersect(idrange.Bounds(resumedRanges)))
		return nil
	})
	if err != nil {
		return err
	}
	sample, err := s.adoptResumedRows(idrange.Bounds(h.bounds))
	if err != nil {
		return err
	}
	missingCount, changedCount, err := h.recheckRows(ctx, s, sample)
	if err != nil {
		return err
	}
	if changedCount > 0 || missingCount > 0 && missingCount == len(sample) {
		h.reader.Retry.Log.Info("the source has changed since the spool was written; reading it again")
		s.scanStats = scanStats{}
		s.droppedIDs = idrange.Set{}
		return s.Spool.Reset()
	}
	s.resumedRanges = resumedRanges
	h.reader.Retry.Meter.BeginPhase(s.Spool.RowCount(), 0)
	h.reader.Retry.Log.Info("resuming from the spool", "rows", s.Spool.RowCount())
	return nil
}

// adoptResumedRows adds the spooled rows to the statistics, and returns a sample of them by id.
func (s *Scan) adoptResumedRows(sourceBounds idrange.Range) (map[int64]model.Row, error) {
	sample := map[int64]model.Row{}
	var rowIndex int64
	sampleInterval := s.Spool.RowCount()/resumeSampleRows + 1
	err := s.ForEachRow(model.MaxCursor, func(row *spool.Record) error {
		if !sourceBounds.Contains(row.ID) || containsID(s.options.ExcludedIDs, row.ID) {
			s.droppedIDs.Add(row.ID)
			return nil
		}
		isListed := s.addDate(&row.Row, s.options.FutureFrom)
		if isListed || rowIndex%sampleInterval == 0 {
			sample[row.ID] = row.Row
		}
		rowIndex++
		s.addRowBelowCutoff(&row.Row)
		return nil
	})
	return sample, err
}

// recheckRows reads spooled rows again, and drops those that the source no longer has.
func (h *TargetIndex) recheckRows(ctx context.Context, s *Scan, spooled map[int64]model.Row) (missingCount, changedCount int, err error) {
	rows, err := h.reader.ReadRows(ctx, idrange.Coalesce(slices.Sorted(maps.Keys(spooled))))
	if err != nil {
		return 0, 0, err
	}
	current := model.IndexBy(rows, func(row model.Row) int64 { return row.ID })
	for id, row := range spooled {
		currentRow, found := current[id]
		row.FromArchive = currentRow.FromArchive // The spool does not keep it.
		if !found {
			s.droppedIDs.Add(id)
			missingCount++
		} else if currentRow != row {
			changedCount++
		}
	}
	return missingCount, changedCount, nil
}

// finishResumedScan drops the spooled rows that were renumbered between attempts, and thus read twice.
// It also finds the serials that still have a row.
func (h *TargetIndex) finishResumedScan(ctx context.Context, s *Scan) error {
	const pageRows = 1024
	s.hasRows = make([]bool, len(s.Spool.Serials()))
	seed := maphash.MakeSeed()
	var second model.LocalTime
	idsByHash := map[uint64]int64{} // of the rows in second
	equalRows := map[int64]model.Row{}
	recheckEqualRows := func() error {
		_, _, err := h.recheckRows(ctx, s, equalRows)
		clear(equalRows)
		return err
	}
	err := s.ForEachRow(model.MaxCursor, func(record *spool.Record) error {
		s.hasRows[record.SerialIndex] = true
		if rowSecond := record.Cursor().Second; rowSecond != second {
			second = rowSecond
			clear(idsByHash)
		}
		row := record.Row
		row.ID = 0
		hash := maphash.Comparable(seed, row)
		if earlierID, found := idsByHash[hash]; found {
			row.ID = earlierID
			equalRows[earlierID] = row
			equalRows[record.ID] = record.Row
		}
		idsByHash[hash] = record.ID
		if len(equalRows) < pageRows {
			return nil
		}
		return recheckEqualRows()
	})
	if err != nil {
		return err
	}
	return recheckEqualRows()
}

// IsResumed reports whether the scan has rows that an earlier attempt read.
func (s *Scan) IsResumed() bool { return s.resumedRanges != nil }

// CanHaveArchivedRows reports whether a row may come from the archive. A spool does not record that.
func (s *Scan) CanHaveArchivedRows() bool { return s.hasArchivedRows || s.IsResumed() }

// HasRows reports whether a serial of the spool, given by its index, can still have a row in the scan.
func (s *Scan) HasRows(serialIndex int) bool { return s.hasRows == nil || s.hasRows[serialIndex] }
