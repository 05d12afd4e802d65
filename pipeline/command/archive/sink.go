package archive

import (
	"context"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// rowClass is the part of the source that a sink receives.
type rowClass uint8

const (
	storedRows    rowClass = iota
	unstoredRows           // each update reads them again
	replacingRows          // the rows of replacedIDs, which the other sinks skip
)

// resultSink archives the rows of one query at a time. It is the [bulk.Sink] of an update.
type resultSink struct {
	update *resultUpdate
	class  rowClass

	records                              *model.RecordBatch
	acceptedIDs, differentIDs, absentIDs []int64
	exceptedRows                         map[int64][]model.Row // the rows that differ and have an exception
	references
}

// references are the campaigns and devices that results refer to.
type references struct {
	groupIDs map[int64]bool
	serials  map[string]bool
}

func newReferences() references { return references{map[int64]bool{}, map[string]bool{}} }

func newResultSink(update *resultUpdate, class rowClass) *resultSink {
	return &resultSink{update: update, class: class}
}

func (s *resultSink) Begin() {
	*s = resultSink{
		update: s.update, class: s.class, acceptedIDs: s.acceptedIDs[:0], exceptedRows: map[int64][]model.Row{}, references: newReferences(),
	}
}

func (s *resultSink) AddMatch(row *model.Row, _ *bulk.Group) { s.acceptRow(row) }

func (s *resultSink) acceptRow(row *model.Row) {
	if s.class != replacingRows && s.update.replacedIDs.Contains(row.ID) {
		return
	}
	s.records = row.Records
	s.acceptedIDs = append(s.acceptedIDs, row.ID)
	s.serials[row.Serial] = true
	if row.Campaign.Valid {
		s.groupIDs[row.Campaign.Int64] = true
	}
}

func (s *resultSink) acceptRows(rows []model.Row) {
	for index := range rows {
		s.acceptRow(&rows[index])
	}
}

func (s *resultSink) AddMismatch(mismatch *bulk.Mismatch) {
	exception, hasException := s.update.exceptions[mismatch.ID]
	isBelowWatermark := func(row model.Row) bool { return row.Start < s.update.state.Watermark }
	switch {
	case mismatch.Match != nil:
		s.acceptRow(mismatch.Match)
		s.acceptRows(mismatch.Unmatched)
	case mismatch.Status() == bulk.RepeatedInSource:
		s.acceptRows(mismatch.Unmatched)
	case mismatch.Status() == bulk.OnlyInSource:
		if hasException || s.class == replacingRows || slices.ContainsFunc(mismatch.Unmatched, isBelowWatermark) {
			s.acceptRows(mismatch.Unmatched)
		}
	case len(mismatch.Unmatched) == 0:
		s.absentIDs = append(s.absentIDs, mismatch.ID)
	case hasException && exception.Type == model.DifferenceAccepted:
		s.exceptedRows[mismatch.ID] = slices.Clone(mismatch.Unmatched)
	default:
		s.differentIDs = append(s.differentIDs, mismatch.ID)
	}
}

// acceptExceptedRows accepts the rows whose difference is still the one that their exception accepts.
func (s *resultSink) acceptExceptedRows(ctx context.Context) error {
	engine := s.update.engine
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(s.exceptedRows)), store.MaxRecords) {
		rowsByID, err := engine.ReadStoredRows(ctx, ids)
		if err != nil {
			return err
		}
		comparer := engine.NewComparer()
		for _, id := range ids {
			isAccepted := slices.ContainsFunc(rowsByID[id], func(stored model.StoredRow) bool {
				hash := compare.ComputeReportHash(&stored.StoredValues)
				return comparer.ComputeFingerprint(hash, engine.Campaigns[stored.AnchorID].Int64, false, s.exceptedRows[id]) == s.update.exceptions[id].Fingerprint
			})
			if isAccepted {
				s.acceptRows(s.exceptedRows[id])
			} else {
				s.differentIDs = append(s.differentIDs, id)
			}
		}
	}
	return nil
}

func (s *resultSink) End(ctx context.Context) error {
	if err := s.acceptExceptedRows(ctx); err != nil {
		return err
	}
	if err := s.recordSkippedRows(ctx); err != nil || s.records == nil {
		return err
	}
	u := s.update
	tableName := u.state.Kind.SourceTable()
	records := selectRecords(s.records, coalesceIDs(s.acceptedIDs))
	s.records = nil
	if s.class == unstoredRows {
		var err error
		records, err = selectChangedRecords(ctx, u.Archive, tableName, records)
		if err != nil || records.Len() == 0 {
			return err
		}
	}
	u.mutex.Lock()
	u.report.RowsAdded += int64(records.Len())
	maps.Copy(u.groupIDs, s.groupIDs)
	maps.Copy(u.serials, s.serials)
	u.mutex.Unlock()
	return u.writer.AddRecords(tableName, records.Batch)
}

// recordSkippedRows notes the stored rows that were not archived, for the next update.
func (s *resultSink) recordSkippedRows(ctx context.Context) error {
	if len(s.absentIDs)+len(s.differentIDs) == 0 {
		return nil
	}
	u := s.update
	absentIDs := coalesceIDs(s.absentIDs)
	differentIDs := coalesceIDs(s.differentIDs)
	archivedIDs, err := intersectArchived(ctx, u.Archive, u.state.Kind.SourceTable(), idrange.Union(absentIDs, differentIDs))
	absentIDs = idrange.Subtract(absentIDs, archivedIDs)
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.coverage.AbsentRows += int64(idrange.Width(absentIDs))
	u.coverage.PendingIDs = idrange.Simplify(idrange.Union(u.coverage.PendingIDs, absentIDs, differentIDs), maxPendingRanges)
	u.coverage.StaleIDs = idrange.Union(u.coverage.StaleIDs, idrange.Intersect(differentIDs, archivedIDs))
	u.report.RowsDifferent += int64(len(s.differentIDs))
	lowestIDs := slices.Sorted(slices.Values(slices.Concat(u.report.DifferentIDs, s.differentIDs)))
	u.report.DifferentIDs = append([]int64{}, lowestIDs[:min(len(lowestIDs), maxReportedIDs)]...)
	return err
}
