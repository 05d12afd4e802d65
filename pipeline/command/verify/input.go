package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// input is what every step of one kind's verification reads. No step changes it.
type input struct {
	Options
	kind       model.Kind
	control    store.Control // retries
	target     store.Target  // retries
	engine     bulk.Config   // its Reader is nil if there is no source
	records    *controlRecords
	accounting *state.Accounting
	// unstoredIDs were backlog at some time, and are not stored. untrackedDepartures others have left the source.
	unstoredIDs         *idrange.Set
	untrackedDepartures int64
	archiveCoverage     model.ArchiveCoverage // zero without an archive
}

// openInput returns an input with the stores, the history and the row accounting, but no campaign.
func openInput(ctx context.Context, config pipeline.Config, kind model.Kind) (*input, error) {
	policy := config.NewPolicy(kind)
	in := &input{
		kind: kind, control: store.NewRetryingControl(config.Control, policy), target: store.NewRetryingTarget(config.Target, policy),
		engine: bulk.Config{Kind: kind, Target: config.Target, Zone: config.Zone, Retry: policy, SpoolDir: config.SpoolDir},
	}
	// Read the state first, so that the later reads include every record below its watermark.
	states, err := in.control.ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	current := state.SelectKind(states, kind)
	if err := cmp.Or(current.CheckNoUndo(), model.CheckZone(states, config.Zone)); err != nil {
		return nil, err
	}
	if config.Source != nil {
		in.engine.Reader, err = config.NewReader(ctx, policy, states, kind)
		if err != nil {
			return nil, err
		}
	}
	if config.ArchiveAuditor != nil {
		head, err := config.ArchiveAuditor.LoadHead()
		if err != nil {
			return nil, err
		}
		in.archiveCoverage = head.Kinds[kind]
	}
	in.records, err = loadHistory(ctx, in.control, current)
	if err != nil {
		return nil, err
	}
	in.accounting, err = state.LoadAccounting(ctx, in.control, in.target, in.records.history)
	if err != nil {
		return nil, err
	}
	in.unstoredIDs, in.untrackedDepartures, err = in.accounting.ListUnstoredBacklog(ctx, in.target)
	return in, err
}

func loadInput(ctx context.Context, config pipeline.Config, kind model.Kind, options Options) (*input, error) {
	in, err := openInput(ctx, config, kind)
	if err != nil {
		return nil, err
	}
	if err := in.records.loadCampaigns(ctx, in.control); err != nil {
		return nil, err
	}
	in.Options = options
	in.engine.Campaigns = in.records.campaigns
	in.engine.RowsInMemory = options.RowsInMemory
	in.engine.PartitionRows = options.PartitionRows
	if options.Progress != nil {
		in.engine.Progress = func(doneRows, totalRows int64) { options.Progress(kind, doneRows, totalRows) }
	}
	return in, nil
}

func (in *input) checkPreconditions() error {
	for _, id := range in.Passes {
		if pass := in.records.passes[id]; pass == nil || pass.State != model.Completed {
			return errcode.PassNotCompleted.Errorf(errcode.Values{Kind: string(in.kind), PassID: id}, "%s has no completed pass %d", in.kind, id)
		}
	}
	if zone := in.engine.Zone.String(); in.Baseline != nil && in.Baseline.Zone.String() != zone {
		return errcode.BaselineZoneDiffers.Errorf(errcode.Values{Name: in.Baseline.Zone.String()},
			"the baseline report was made in the time zone %s, and the rows are in %s", in.Baseline.Zone, zone)
	}
	// Without its control records, no statement about a stored row would be true.
	if len(in.records.history.Passes) == 0 {
		return in.accounting.Check()
	}
	return nil
}

func (in *input) hasSource() bool { return in.engine.Reader != nil }

// buildScope returns the selection as ClickHouse sees it, or nil for every row.
func (in *input) buildScope() *store.StoredRowScope {
	if in.isFull() {
		return nil
	}
	scope := &store.StoredRowScope{Anchors: idrange.All, Passes: in.Passes, From: in.From, Before: cmp.Or(in.Before, model.MaxLocalTime)}
	if anchor := in.records.anchorsByGroup[in.Campaign.Int64]; in.Campaign.Valid && anchor != nil {
		scope.Anchors = idrange.Range{First: anchor.ID, Last: anchor.ID}
	} else if in.Campaign.Valid {
		scope.Anchors = idrange.Range{First: 1, Last: 0}
	}
	return scope
}

func (in *input) selectsAnchor(id int64) bool { return in.containsCampaign(in.records.campaigns[id]) }

func (in *input) newReport() *Report {
	zone := model.NewZone(in.engine.Zone)
	current := &in.records.state
	return &Report{
		Kind: in.kind, Campaign: model.PointerIf(in.Campaign.Int64, in.Campaign.Valid), Passes: append([]int64{}, in.Passes...),
		From: model.OptionalTime(zone.UTC(in.From)), Before: model.OptionalTime(zone.UTC(in.Before)), FromDay: in.From, BeforeDay: in.Before,
		Watermark: model.OptionalTime(zone.UTC(current.Watermark)), SourceRead: in.hasSource(),
		Accounts: append([]state.PassAccount{}, in.accounting.Passes...), Notes: []string{}, AcceptedMonths: []MonthID{},
		History: History{
			Watermark: current.Watermark, Zone: in.engine.Zone.String(), Reading: current.RecordedTimestampMode,
			Passes: in.records.history.Passes, Exceptions: in.records.exceptions,
		},
	}
}

// listNotes returns the limits of the verification.
func (in *input) listNotes() (notes []string) {
	if in.records.state.Watermark == 0 {
		notes = append(notes, "no pass has completed, so no row is below the watermark")
	}
	if in.records.isPassInProgress() {
		notes = append(notes, "a pass is unfinished; verify again once it has completed")
	}
	if in.Baseline != nil && in.Baseline.kinds[in.kind] == nil {
		notes = append(notes, "the baseline report does not cover "+string(in.kind))
	}
	switch {
	case !in.hasSource():
		notes = append(notes, "the source was not read: ClickHouse was compared only with the baseline report")
	case in.hasDates() || in.Campaign.Valid:
		notes = append(notes, "a row that is stored under another day or campaign than those selected shows only in a full verify")
	}
	return notes
}

// findSafeUndoPass returns the first pass verified, if the source has every test that an undo from it would delete, and otherwise 0.
func (in *input) findSafeUndoPass(onlyStoredCount int64, report *Report) int64 {
	if !in.hasSource() || in.hasDates() || in.Campaign.Valid || onlyStoredCount+report.Extra.Count+report.Accepted.Count > 0 || report.mayHaveReusedIDs() {
		return 0
	}
	var firstPassID int64
	for _, account := range in.accounting.Passes {
		isSelected := len(in.Passes) == 0 || slices.Contains(in.Passes, account.PassID)
		switch {
		case account.DistinctIDs == 0:
		case account.Unaccounted > 0, !isSelected && firstPassID != 0, in.records.isPassUnfinished(account.PassID):
			return 0
		case isSelected && firstPassID == 0:
			firstPassID = account.PassID
		}
	}
	return firstPassID
}
