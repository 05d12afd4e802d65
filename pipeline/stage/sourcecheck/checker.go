// Package sourcecheck refuses a source whose ids do not identify the stored tests. A pass reads only the ids
// that ClickHouse lacks, so it would skip a new test with a stored id, and repeat a stored test with a new id.
package sourcecheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// maxPageRows bounds the whole rows that are held in memory.
	maxPageRows = 1024
	// A check stops searching at maxFindings, the number of ids that one exception command accepts.
	maxFindings      = 100_000
	maxMessageRanges = 20
)

// Checker checks the live source of one attempt. Call CheckStoredRows and CheckArchivedRows before the scan, and CheckScannedRows after it.
type Checker struct {
	unionReader   *read.Reader // of the live source and the archive
	reader        *read.Reader // nil if there is only an archive
	archiveReader *read.Reader // nil if there is no archive
	control       store.Control
	target        store.Target
	anchors       []model.Anchor
	campaigns     compare.Campaigns
	comparer      compare.Comparer

	acceptedFingerprints map[int64]string // by result id; nil until loaded
	// hasStoredTest is set once the source is known to have a stored test under its id.
	hasStoredTest bool
	// hasRedatedTest is set if a source row differs from the stored row with its id only in its times.
	hasRedatedTest bool
	editedIDs      []int64
}

// New returns a checker for reader's kind. control and target must retry their calls.
func New(reader *read.Reader, control store.Control, target store.Target, anchors []model.Anchor) *Checker {
	var archiveReader *read.Reader
	if source, isArchived := reader.Source.(store.ArchivedSource); isArchived {
		archiveReader = reader.WithSource(comparableArchive{source.GetArchiveSource()})
	}
	return &Checker{
		unionReader: reader, reader: reader.WithoutArchive(), archiveReader: archiveReader,
		control: control, target: target, anchors: anchors, campaigns: compare.NewCampaigns(anchors),
		comparer: compare.Comparer{Kind: reader.Kind, Mapper: convert.NewMapper(reader.Kind, reader.TimeConfig.Zone)},
	}
}

// CheckScannedRows returns an error with the code RowsRenumbered or SourceUnrelated if the rows of scan must not be stored.
func (c *Checker) CheckScannedRows(ctx context.Context, current *model.ImportState, scan *read.Scan, campaigns *model.Campaigns) error {
	if scan.Spool.RowCount() == 0 {
		return nil
	}
	if err := c.checkRenumbering(ctx, current, scan, campaigns); err != nil || c.reader == nil {
		return err
	}
	return c.checkContinuity(ctx, current, scan)
}

// IsRefusal reports whether err is the finding of a check, and not a failure to run it.
func IsRefusal(err error) bool {
	codes := []errcode.Code{errcode.SourceChanged, errcode.SourceUnrelated, errcode.IDsReused, errcode.RowsRenumbered, errcode.ArchivedTestsHidden}
	return slices.ContainsFunc(codes, func(code errcode.Code) bool { return errors.Is(err, code) })
}

// ListWarnings describes the differences that are no reason to refuse the source.
func (c *Checker) ListWarnings() []string {
	if len(c.editedIDs) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the stored id(s) %s have been edited in the source, and stay as they were stored; "+
		"a verification shows both sides, and an exception can accept the difference", formatIDs(c.editedIDs))}
}

func (c *Checker) newValues(ids []int64) errcode.Values {
	return errcode.Values{Kind: string(c.comparer.Kind), IDs: ids, Count: int64(len(ids))}
}

// formatIDs formats the first ranges of ascending ids.
func formatIDs(ids []int64) string {
	ranges := idrange.Coalesce(ids)
	if len(ranges) > maxMessageRanges {
		return idrange.Format(ranges[:maxMessageRanges]) + " and more"
	}
	return idrange.Format(ranges)
}

// readSourceRows reads the rows of at most maxPageRows ascending ids.
func (c *Checker) readSourceRows(ctx context.Context, ids []int64) (map[int64][]model.Row, error) {
	rows, err := c.reader.ReadRows(ctx, idrange.Coalesce(ids))
	rowsByID := map[int64][]model.Row{}
	for _, row := range rows {
		rowsByID[row.ID] = append(rowsByID[row.ID], row)
	}
	return rowsByID, err
}

func (c *Checker) readStoredRows(ctx context.Context, ids []int64) (map[int64][]model.StoredRow, error) {
	return bulk.Config{Kind: c.comparer.Kind, Target: c.target, Retry: c.unionReader.Retry}.ReadStoredRows(ctx, ids)
}

// getAcceptedFingerprint returns the fingerprint of id's accepted difference, or "".
func (c *Checker) getAcceptedFingerprint(ctx context.Context, id int64) (string, error) {
	if c.acceptedFingerprints != nil {
		return c.acceptedFingerprints[id], nil
	}
	exceptions, err := c.control.ListExceptions(ctx, c.comparer.Kind, store.AllRecords)
	if err != nil {
		return "", err
	}
	c.acceptedFingerprints = map[int64]string{}
	for _, exception := range exceptions {
		if exception.IsActive() && exception.Type == model.DifferenceAccepted {
			c.acceptedFingerprints[exception.ResultID] = exception.Fingerprint
		}
	}
	return c.acceptedFingerprints[id], nil
}
