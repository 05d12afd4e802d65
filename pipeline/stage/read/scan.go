package read

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

// A row estimate above maxPlausibleRows results from a jump in the ids, and is discarded.
const maxPlausibleRows = 5e9

// Options configures a scan.
type Options struct {
	Scope       model.Scope
	FutureFrom  model.LocalTime // this date and later ones are implausible
	ExcludedIDs []int64         // ascending
	// CountAfterCutoff also reads and counts the rows at or after the cutoff.
	CountAfterCutoff bool
	// MaxReported is the number of unreadable rows to retain. All are counted.
	MaxReported int
	// OnBacklogRow, unless nil, is called for each row that is backlog now or after the pass, concurrently and
	// possibly more than once. isSelected tells whether the pass stores it.
	OnBacklogRow func(row *model.Row, windowEnd model.LocalTime, isSelected bool)
	Spool        spool.Options
	Checkpoint   Checkpoint
}

// Scan holds the validated source rows below the cutoff that are missing from ClickHouse.
type Scan struct {
	Scope      model.Scope // with MaxID set, if there is a row below the cutoff
	Spool      *spool.Spool
	Unreadable model.UnreadableRows
	// UnreadableBacklog are unreadable rows outside the scope. They fail a backfill, but not this pass.
	UnreadableBacklog model.UnreadableRows
	AfterCutoffCount  int64 // rows at or after the cutoff, if Options.CountAfterCutoff is set
	// Warnings precede those of CountRows.
	Warnings []string

	kind    model.Kind
	options Options
	mutex   sync.Mutex
	scanStats
	// droppedIDs are spooled, but no longer part of the scan: they are stored, excluded or purged by now.
	droppedIDs   idrange.Set
	duplicateIDs []int64 // ascending

	// These are set only if the scan resumed a spool.
	resumedRanges []idrange.Range
	hasRows       []bool // by serial index
}

// Scan reads the missing rows. The caller must close the result.
func (h *TargetIndex) Scan(ctx context.Context, options Options) (*Scan, error) {
	s := &Scan{Scope: options.Scope, Spool: h.openSpool(options), kind: h.reader.Kind, options: options}
	s.Unreadable.Limit = options.MaxReported
	s.UnreadableBacklog.Limit = options.MaxReported
	if err := h.fillSpool(ctx, s); err != nil {
		defer s.Close()
		progress := h.reader.Retry.Meter.Snapshot()
		return nil, s.wrapSpoolError(err, max(progress.Total, progress.Done, s.Spool.RowCount()))
	}
	slices.Sort(s.duplicateIDs)
	if !s.Scope.MaxID.Valid {
		s.Scope.MaxID = model.MaxNullInt64(s.maxID, s.Scope.WatermarkID)
		if len(h.spans) > 0 { // A backfill may have stored ids above WatermarkID.
			s.Scope.MaxID = model.MaxNullInt64(s.Scope.MaxID, model.NewNullInt64(h.spans[len(h.spans)-1].Last))
		}
	}
	return s, nil
}

func (h *TargetIndex) fillSpool(ctx context.Context, s *Scan) error {
	if err := h.resumeScan(ctx, s); err != nil {
		return err
	}
	filter := model.Filter{Before: max(s.Scope.Cutoff, model.MinLocalTime), OrFrom: s.options.FutureFrom}
	if s.options.CountAfterCutoff {
		filter = model.AllRowsFilter
	}
	err := h.reader.Read(ctx, h.listUnreadChunks(s), filter, func() Sink {
		return &scanSink{scan: s, writer: s.Spool.NewWriter(), meter: h.reader.Retry.Meter}
	})
	if err != nil || s.resumedRanges == nil {
		return err
	}
	return h.finishResumedScan(ctx, s)
}

// listUnreadChunks is MissingChunks without the resumed ranges. It updates the estimated total with each
// chunk, because chunks are dispatched in order but may complete in any order.
func (h *TargetIndex) listUnreadChunks(s *Scan) Chunks {
	dispatchedRows := s.Spool.RowCount()
	return func(ctx context.Context, yield func(Chunk) error) error {
		return h.yieldMissingChunks(ctx, s.resumedRanges, func(chunk Chunk) error {
			dispatchedRows += chunk.Rows
			var total int64
			remainingIDs := max(h.estimateMissingAfter(chunk.LastID())-idrange.Width(idrange.Clip(s.resumedRanges, idrange.Above(chunk.LastID()))), 0)
			if remainingRows := remainingIDs * float64(chunk.Rows) / idrange.Width(chunk.Ranges); remainingRows <= maxPlausibleRows {
				total = dispatchedRows + int64(remainingRows)
			}
			h.reader.Retry.Meter.SetTotal(total)
			return yield(chunk)
		})
	}
}

func (s *Scan) reportBacklogRow(row *model.Row, windowEnd model.LocalTime, isSelected bool) {
	if s.options.OnBacklogRow != nil && (!isSelected || row.Start < s.options.Scope.Watermark) {
		s.options.OnBacklogRow(row, windowEnd, isSelected)
	}
}

// Close releases the spool.
func (s *Scan) Close() { s.Spool.Close() }

// wrapSpoolError gives a [spool.FileError] its code and the disk space for rowCount rows. It removes the
// file, which is damaged or fills its disk.
func (s *Scan) wrapSpoolError(err error, rowCount int64) error {
	fileErr, ok := errors.AsType[*spool.FileError](err)
	if !ok || errors.Is(err, errcode.SpoolFailed) {
		return err
	}
	s.Spool.Remove()
	values := errcode.Values{Kind: string(s.kind), Count: int64(1.1 * fileErr.BytesPerRow * float64(rowCount))}
	return errcode.SpoolFailed.Errorf(values, "the spool file of the %s rows failed: %w", s.kind, err)
}

// ExcludeIDs removes from the scan the ids that a pending batch was found to have stored.
func (s *Scan) ExcludeIDs(ids []int64) {
	for _, id := range ids {
		s.droppedIDs.Add(id)
	}
}

// ForEachRow visits the rows up to the cursor until in order, including those with duplicate ids.
func (s *Scan) ForEachRow(until model.Cursor, visit func(*spool.Record) error) error {
	rows := &Rows{scan: s, merger: s.Spool.Merge(model.Cursor{}), until: until}
	var record spool.Record
	for {
		if more, err := rows.Next(&record); !more {
			return err
		}
		if err := visit(&record); err != nil {
			return err
		}
	}
}

// Rows iterates over a scan's rows in (start second, id) order.
type Rows struct {
	scan       *Scan
	merger     *spool.Merger
	until      model.Cursor
	skippedIDs []int64 // ascending; skipped in addition to the scan's droppedIDs
}

// OpenRows returns an iterator that starts at or before the cursor after, and ends at until, inclusive.
func (s *Scan) OpenRows(after, until model.Cursor) *Rows {
	return &Rows{scan: s, merger: s.Spool.Merge(after), until: until, skippedIDs: s.duplicateIDs}
}

// Next decodes the next row, and reports whether there was one.
func (r *Rows) Next(record *spool.Record) (bool, error) {
	for {
		more, err := r.merger.Next(record)
		if err != nil {
			return false, r.scan.wrapSpoolError(err, r.scan.Spool.RowCount())
		}
		if !more || record.Cursor().After(r.until) {
			return false, nil
		}
		if (r.scan.droppedIDs.IsEmpty() || !r.scan.droppedIDs.Contains(record.ID)) && !containsID(r.skippedIDs, record.ID) {
			return true, nil
		}
	}
}

// containsID avoids the binary search for most rows, since sortedIDs is usually empty or below id.
func containsID(sortedIDs []int64, id int64) (found bool) {
	if len(sortedIDs) > 0 && id <= sortedIDs[len(sortedIDs)-1] {
		_, found = slices.BinarySearch(sortedIDs, id)
	}
	return found
}
