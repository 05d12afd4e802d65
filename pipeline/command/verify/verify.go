package verify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/task"
)

// Run verifies each kind. Differences are in the document, whose Err gives the exit status; an error
// means that verification did not complete. config.Source may be nil if the request has a baseline.
func Run(ctx context.Context, config pipeline.Config, request Request) (*Document, error) {
	if err := request.Validate(); err != nil {
		return nil, err
	}
	document := &Document{
		ToolVersion: config.ToolVersion, SQLHash: config.SQLHash, Zone: config.Zone.String(),
		VerifiedAt: time.Now().UTC().Truncate(time.Second), ViewsHash: model.Optional(config.Views.Hash),
	}
	if request.Baseline != nil {
		document.Against = &request.Baseline.BaselineID
	}
	for _, kind := range request.Kinds {
		report, err := RunKind(ctx, config, kind, request.Options)
		if err != nil {
			return nil, err
		}
		document.Kinds = append(document.Kinds, report)
	}
	document.OK = document.Err() == nil
	var err error
	document.Archive, err = loadArchiveID(config.ArchiveAuditor)
	return document, err
}

// RunKind verifies one kind, and records the outcome in the control database if the account may write.
func RunKind(ctx context.Context, config pipeline.Config, kind model.Kind, options Options) (*Report, error) {
	options.Passes = slices.Compact(slices.Sorted(slices.Values(options.Passes)))
	if config.ArchiveAuditor != nil {
		options.ControlChecks = append(slices.Clip(options.ControlChecks), newSnapshotCheck(config.ArchiveAuditor))
	}
	archiveNotes, err := listArchiveNotes(config.ArchiveAuditor)
	if err != nil {
		return nil, err
	}
	in, err := loadInput(ctx, config, kind, options)
	if err != nil {
		return nil, err
	}
	if err := in.checkPreconditions(); err != nil {
		return nil, err
	}
	recorder := task.Begin(ctx, config.Control, in.engine.Retry.Log, kind, model.VerificationTask, model.TaskScope{
		From: options.From, Before: options.Before, GroupID: model.PointerIf(options.Campaign.Int64, options.Campaign.Valid),
		PassIDs: options.Passes, WithoutSource: config.Source == nil,
	})
	report, err := buildReport(ctx, in)
	switch {
	case err != nil:
		recorder.Abort(err)
		return nil, err
	case !report.OK:
		recorder.Finish(model.TaskFailed, report.describeFailure())
	case report.Result == NothingCompared && !options.isFull():
		recorder.Finish(model.TaskAborted, report.Verdict)
	default:
		recorder.Finish(model.TaskSucceeded, report.Verdict)
		if options.isFull() {
			report.Notes = append(report.Notes, clearUnverifiedMark(ctx, config.Control, in)...)
		}
	}
	report.Notes = append(report.Notes, archiveNotes...)
	return report, nil
}

func buildReport(ctx context.Context, in *input) (*Report, error) {
	stored, err := scanTarget(ctx, in)
	if err != nil {
		return nil, err
	}
	defer stored.index.Close()
	changedMonths := markProvenMonths(in, stored.groups)
	compared, err := compareWithSource(ctx, in, stored)
	if err != nil {
		return nil, err
	}
	report := in.newReport()
	report.StoredRows = stored.index.RowCount()
	report.MaxID = in.findMaxID()
	report.merge(&compared.report)
	report.merge(checkIterations(in, stored))
	report.merge(checkActivations(in, stored.statsByActivation))
	report.merge(checkChangedMonths(in, changedMonths, compared.monthsWithOrphans))
	report.merge(checkRowAccounting(in, compared.report.Duplicated.Count))
	for _, check := range []func() (*Report, error){
		func() (*Report, error) { return checkUnfinishedPasses(ctx, in, stored.unfinishedRows) },
		func() (*Report, error) { return findUnstorable(ctx, in, compared.missingDevices) },
		func() (*Report, error) { return checkFleets(ctx, in, stored) },
		func() (*Report, error) { return findHiddenTests(ctx, in) },
		func() (*Report, error) { return runControlChecks(ctx, in) },
	} {
		part, err := check()
		if err != nil {
			return nil, err
		}
		report.merge(part)
	}
	report.Months, err = buildMonths(ctx, in, stored, compared)
	if err != nil {
		return nil, err
	}
	if err := explainDifferences(ctx, in, &report.Different); err != nil {
		return nil, err
	}
	if err := addSourceFacts(ctx, in, report); err != nil {
		return nil, err
	}
	report.Notes = append(report.Notes, in.listNotes()...)
	report.setVerdict(in.findSafeUndoPass(compared.onlyStoredCount, report))
	return report, nil
}

func runControlChecks(ctx context.Context, in *input) (*Report, error) {
	part := new(Report)
	for _, check := range in.ControlChecks {
		findings, err := check(ctx, in.kind)
		if err != nil {
			return nil, fmt.Errorf("check control records of %s: %w", in.kind, err)
		}
		for _, finding := range findings {
			part.ControlRecords.addFinding(finding.ID, finding.Detail)
		}
	}
	return part, nil
}

// clearUnverifiedMark releases the passes that an interrupted run left unverified, since a full verification has
// passed. It returns a note if that fails, as it does for a read-only account.
func clearUnverifiedMark(ctx context.Context, control store.VerificationStore, in *input) (notes []string) {
	current := &in.records.state
	if current.VerifyFrom == 0 || current.VerifyFrom > current.ID || current.VerifyFrom == current.ID && current.State != model.Completed {
		return nil
	}
	// It is not retried, because a read-only server's error is transient.
	ctx, cancel := context.WithTimeout(ctx, in.engine.Retry.CallTimeout())
	defer cancel()
	err := control.ClearVerification(ctx, in.kind, current.ID)
	if err == nil && current.State != model.Completed {
		err = control.RequireVerification(ctx, in.kind, current.ID)
	}
	if err == nil {
		return nil
	}
	return []string{fmt.Sprintf("the passes from %d are still marked as unverified, so the next import compares them with the source again. "+
		"A verification with an account that may write clears the mark, after a purge with this report as its baseline (%v)", current.VerifyFrom, err)}
}
