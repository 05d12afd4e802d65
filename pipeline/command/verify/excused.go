package verify

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

// ExcuseType names something that was accepted, and keeps a verdict from being plain exact.
type ExcuseType string

const (
	ExceptedRows        ExcuseType = "EXCEPTED_ROWS"
	AcceptedDifferences ExcuseType = "ACCEPTED_DIFFERENCES"
	LostPermanently     ExcuseType = "LOST_PERMANENTLY"
	DeletedByUndo       ExcuseType = "DELETED_BY_UNDO"
	NeverStored         ExcuseType = "NEVER_STORED"
	ReplacedInArchive   ExcuseType = "REPLACED_IN_ARCHIVE"
	AcceptedMonths      ExcuseType = "ACCEPTED_MONTHS"
)

// Excuse counts what was accepted. Text follows the count in a sentence.
type Excuse struct {
	Type  ExcuseType `json:"type"`
	Count int64      `json:"count"`
	Text  string     `json:"text"`
}

// CountExcused returns the count of one type of excuse.
func (c *Conclusion) CountExcused(excuseType ExcuseType) int64 {
	if index := slices.IndexFunc(c.Excused, func(e Excuse) bool { return e.Type == excuseType }); index >= 0 {
		return c.Excused[index].Count
	}
	return 0
}

// Summarize compares no row. It returns the verdict of a run that has added none, which still names what was excused.
func Summarize(ctx context.Context, config pipeline.Config, kind model.Kind) (*Conclusion, error) {
	in, err := openInput(ctx, config, kind)
	if err != nil {
		return nil, err
	}
	report := new(Report)
	report.Excused, err = listExcused(ctx, in, report, false)
	if err != nil {
		return nil, err
	}
	report.setVerdict(0)
	return &report.Conclusion, nil
}

// addSourceFacts sets the report's excuses and its coverage of the source.
func addSourceFacts(ctx context.Context, in *input, report *Report) (err error) {
	report.Excused, err = listExcused(ctx, in, report, in.hasSource() && len(in.Passes) == 0)
	if err != nil || !in.hasSource() {
		return err
	}
	report.Coverage, err = in.engine.Reader.RunQuery(ctx, func(ctx context.Context, _ int64) (model.SourceCoverage, int64, error) {
		coverage, err := in.engine.Reader.Source.GetCoverage(ctx, in.kind)
		return coverage, 0, err
	})
	if err != nil {
		return fmt.Errorf("get coverage of %s: %w", in.kind.SourceTable(), err)
	}
	return nil
}

// listExcused returns what was accepted. A row that neither database has cannot be assigned to a campaign,
// so every selection counts it. hasReadUnstored tells whether report.Sums has the source rows that are not stored.
func listExcused(ctx context.Context, in *input, report *Report, hasReadUnstored bool) ([]Excuse, error) {
	absentIDs := new(idrange.Set)
	absentIDs.AddSet(in.unstoredIDs)
	for id := range in.records.excludedIDs {
		absentIDs.Add(id)
	}
	if in.hasSource() {
		if err := removeSourceIDs(ctx, in.engine.Reader, absentIDs); err != nil {
			return nil, fmt.Errorf("look up the backlog in %s: %w", in.kind.SourceTable(), err)
		}
	}
	neverStored := in.untrackedDepartures + absentIDs.Len()
	excepted := report.Sums.Excepted
	for id := range in.records.excludedIDs {
		if absentIDs.Contains(id) {
			neverStored--
		}
		if absentIDs.Contains(id) || !hasReadUnstored {
			excepted++
		}
	}
	lost, deleted := in.countAbsentRows()
	return slices.DeleteFunc([]Excuse{
		{ExceptedRows, excepted, "excluded row(s)"},
		{AcceptedDifferences, report.Accepted.Count, "accepted difference(s)"},
		{LostPermanently, lost, "row(s) lost permanently"},
		{DeletedByUndo, deleted, "row(s) whose only copy an undo deleted"},
		{NeverStored, neverStored, "backlog row(s) that left the source unstored"},
		{ReplacedInArchive, in.archiveCoverage.ReplacedTests, "archived test(s) replaced by others with their ids"},
		{AcceptedMonths, int64(len(report.AcceptedMonths)), "month(s) changed by an undo, an accepted loss or a new import"},
	}, func(e Excuse) bool { return e.Count == 0 }), nil
}

// removeSourceIDs removes the ids that the source has.
func removeSourceIDs(ctx context.Context, reader *read.Reader, ids *idrange.Set) error {
	return reader.Read(ctx, reader.SplitRanges(ids.ListRanges()), model.UnorderedFilter, new(idRemover{ids: ids}).getSink)
}

// idRemover is one sink for all readers. A row of a failed query existed too, so it discards nothing.
type idRemover struct {
	mutex sync.Mutex
	ids   *idrange.Set
}

func (r *idRemover) getSink() read.Sink                  { return r }
func (*idRemover) Begin()                                {}
func (*idRemover) End(context.Context, read.Chunk) error { return nil }

func (r *idRemover) Add(row *model.Row) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ids.RemoveRange(idrange.Range{First: row.ID, Last: row.ID})
}
