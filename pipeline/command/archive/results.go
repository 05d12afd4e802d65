package archive

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/stage/sourcecheck"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	maxPendingRanges = 64
	maxReportedIDs   = 20
)

// resultUpdate archives the results of one kind.
type resultUpdate struct {
	*update
	state    *model.ImportState
	previous model.ArchiveCoverage
	reader   *read.Reader // of the live source
	engine   bulk.Config
	// The active exceptions, by result id.
	exceptions map[int64]model.Exception
	// replacedIDs are those whose archived test is superseded by another test.
	replacedIDs *idrange.Set

	// mutex guards the fields below, and the update's references.
	mutex    sync.Mutex
	coverage model.ArchiveCoverage
	report   *KindReport
}

// archiveResults adds the stored rows of the passes since the last update, and then the rows that ClickHouse lacks.
func (u *resultUpdate) archiveResults(ctx context.Context, states []model.ImportState) error {
	history, targetIndex, err := u.checkStores(ctx, states)
	if err != nil {
		return err
	}
	index, err := u.indexStoredRows(ctx, history)
	if err != nil {
		return err
	}
	defer index.Close()
	if err := u.replaceHiddenTests(ctx, index); err != nil || u.state.Watermark == 0 {
		return err
	}
	if err := index.Compare(ctx, bulk.StoredIDs, func() bulk.Sink { return newResultSink(u, storedRows) }); err != nil {
		return err
	}
	futureFrom := model.NewLocalTime(u.state.Now.Add(48 * time.Hour).In(u.Zone))
	filter := model.Filter{Before: u.state.Watermark, OrFrom: futureFrom}
	if err := index.CompareUnstored(ctx, targetIndex.MissingChunks, filter, func() bulk.Sink { return newResultSink(u, unstoredRows) }); err != nil {
		return err
	}
	u.coverage.NextPassID = u.state.ID
	if u.state.State == model.Completed {
		u.coverage.NextPassID++
	}
	u.coverage.Watermark = *model.OptionalDay(u.state.Watermark)
	u.coverage.Source, err = u.reader.Retry.Do(ctx, func(ctx context.Context) (model.SourceCoverage, error) {
		return u.reader.Source.GetCoverage(ctx, u.state.Kind)
	})
	return err
}

// checkStores makes the checks of a pass, because a row that ClickHouse lacks is archived without a comparison.
func (u *resultUpdate) checkStores(ctx context.Context, states []model.ImportState) (history *state.History, targetIndex *read.TargetIndex, err error) {
	kind := u.state.Kind
	policy := u.NewPolicy(kind)
	control := store.NewRetryingControl(u.Control, policy)
	target := store.NewRetryingTarget(u.Target, policy)
	if err := state.CheckViews(u.state, u.Views.Hash); err != nil {
		return nil, nil, err
	}
	liveConfig := u.Config.Config
	liveConfig.Source = store.GetLiveSource(u.Source)
	u.reader, err = liveConfig.NewReader(ctx, policy, states, kind)
	if err != nil {
		return nil, nil, err
	}
	history, err = state.LoadHistoryOf(ctx, control, u.state)
	if err != nil {
		return nil, nil, err
	}
	accounting, err := state.LoadAccounting(ctx, control, target, history)
	if err != nil {
		return nil, nil, err
	}
	if err := accounting.Check(); err != nil {
		return nil, nil, err
	}
	anchors, err := control.ListAnchors(ctx, kind)
	if err != nil {
		return nil, nil, err
	}
	if err := u.loadExceptions(ctx, control); err != nil {
		return nil, nil, err
	}
	targetIndex, err = u.reader.LoadTargetIndex(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	unionReader := u.reader.WithSource(u.Source)
	if err := u.checkSource(ctx, unionReader); err != nil {
		return nil, nil, err
	}
	if err := u.checkHiddenTests(ctx, sourcecheck.New(unionReader, control, target, anchors), history.ListPassIDsFrom(u.previous.NextPassID)); err != nil {
		return nil, nil, err
	}
	u.reader.Source = recordingSource{liveConfig.Source, u.Records}
	u.engine = bulk.Config{Kind: kind, Target: u.Target, Reader: u.reader, Zone: u.Zone, Campaigns: compare.NewCampaigns(anchors), Retry: policy, SpoolDir: u.SpoolDir}
	if u.Progress != nil {
		u.engine.Progress = func(doneRows, totalRows int64) { u.Progress(kind, doneRows, totalRows) }
	}
	return history, targetIndex, nil
}

// checkSource refuses reused, renumbered and foreign ids, through the scan of a pass that selects no row.
func (u *resultUpdate) checkSource(ctx context.Context, unionReader *read.Reader) error {
	emptyPass := *u.state
	emptyPass.From = emptyPass.Watermark
	emptyPass.Cutoff = emptyPass.Watermark
	input := u.NewInput(unionReader)
	input.SkipsArchiveCheck = true
	defer input.Close()
	_, err := input.ScanSource(ctx, &emptyPass, read.Options{})
	return err
}

func (u *resultUpdate) loadExceptions(ctx context.Context, control store.ExceptionReader) error {
	exceptions, err := control.ListExceptions(ctx, u.state.Kind, store.AllRecords)
	u.exceptions = map[int64]model.Exception{}
	for _, exception := range slices.Backward(exceptions) {
		if exception.IsActive() {
			u.exceptions[exception.ResultID] = exception
		}
	}
	return err
}

// indexStoredRows indexes the rows of the passes that are not covered, and those that an earlier update had to skip.
func (u *resultUpdate) indexStoredRows(ctx context.Context, history *state.History) (*bulk.Index, error) {
	skippedIDs, err := u.listSkippedIDs(ctx)
	if err != nil {
		return nil, err
	}
	var scope *store.StoredRowScope
	if len(skippedIDs) > 0 && u.state.Watermark != 0 {
		u.coverage.PendingIDs = nil
		u.coverage.StaleIDs = nil
		u.coverage.AbsentRows = 0
	} else if u.previous.NextPassID > 0 {
		scope = store.NewPassScope(history.ListPassIDsFrom(u.previous.NextPassID)...)
	}
	return u.engine.BuildIndex(ctx, scope, func() bulk.Tagger { return rowSelector{u.state.Watermark, u.previous.NextPassID, skippedIDs} })
}

// listSkippedIDs returns the ids that earlier updates skipped, or nil if the source has none of them.
func (u *resultUpdate) listSkippedIDs(ctx context.Context) ([]idrange.Range, error) {
	kind := u.state.Kind
	archivedIDs, err := intersectArchived(ctx, u.Archive, kind.SourceTable(), u.previous.PendingIDs)
	if err != nil {
		return nil, err
	}
	skippedIDs := idrange.Union(idrange.Subtract(u.previous.PendingIDs, archivedIDs), u.previous.StaleIDs)
	for ranges := range slices.Chunk(skippedIDs, store.MaxRanges) {
		span, err := u.reader.RunQuery(ctx, func(ctx context.Context, _ int64) (idrange.Span, int64, error) {
			span, err := u.reader.Source.CountRows(ctx, kind, ranges, 1)
			return span, span.Rows, err
		})
		if err != nil {
			return nil, fmt.Errorf("look for skipped rows in %s: %w", kind.SourceTable(), err)
		}
		if span.Rows > 0 {
			return skippedIDs, nil
		}
	}
	return nil, nil
}

// rowSelector is the [bulk.Tagger] of an update.
type rowSelector struct {
	watermark  model.LocalTime
	nextPassID int64
	skippedIDs []idrange.Range
}

func (rowSelector) Begin()     {}
func (rowSelector) End() error { return nil }

func (s rowSelector) Add(row *model.StoredRow, _ bool) (tag uint32, isIndexed bool) {
	return 0, row.LocalStart() < s.watermark && (row.PassID >= s.nextPassID || idrange.Contains(s.skippedIDs, row.ID))
}
