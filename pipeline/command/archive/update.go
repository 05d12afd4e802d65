package archive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/task"
)

// Options are the parameters of an update.
type Options struct {
	// Kinds are those whose results are added. Nil selects both. The snapshot always covers both.
	Kinds []model.Kind
	// AcceptChanges snapshots control records that differ from the last snapshot without explanation, and lets other
	// tests supersede archived ones that are not stored. AcceptLoss continues an archive that lacks the last recorded update, or
	// has damaged files. Either is recorded with Audit.
	AcceptChanges, AcceptLoss bool
	Audit                     model.AuditInfo
	// Progress, if set, receives the completed work and the estimated total, in rows.
	Progress func(kind model.Kind, doneRows, totalRows int64)
}

// Report is the result of an update that added a manifest.
type Report struct {
	OK       bool   `json:"ok"`
	Manifest int    `json:"manifest"`
	Hash     string `json:"hash"`
	// SourceRead is false if there is no live source, so that only the snapshot was added.
	SourceRead bool          `json:"sourceRead"`
	Kinds      []*KindReport `json:"kinds"`
}

// KindReport counts one kind's results.
type KindReport struct {
	Kind      model.Kind `json:"kind"`
	Watermark *string    `json:"watermarkDay"` // up to which the kind is archived
	RowsAdded int64      `json:"rowsAdded"`
	// RowsDifferent were not archived, because they differ from their stored copy. DifferentIDs are the lowest.
	RowsDifferent int64   `json:"rowsDifferent"`
	DifferentIDs  []int64 `json:"differentIds"`
	// RowsAbsent are stored, and had left the source before they could be archived.
	RowsAbsent int64 `json:"rowsAbsent"`
}

// Err returns an error for the rows that the source has and that were not archived.
func (r *Report) Err() error {
	var errs []error
	for _, kindReport := range r.Kinds {
		errs = append(errs, kindReport.getError())
	}
	return errors.Join(errs...)
}

func (r *KindReport) getError() error {
	if r.RowsDifferent == 0 {
		return nil
	}
	return errcode.ArchiveRowsDiffer.Errorf(errcode.Values{Kind: string(r.Kind), Count: r.RowsDifferent, IDs: r.DifferentIDs},
		"%d row(s) of %s differ from their stored copy and were not archived, among them the ids %s", r.RowsDifferent, r.Kind.SourceTable(), idrange.FormatIDs(r.DifferentIDs))
}

// update is the state of one update.
type update struct {
	Config
	Options
	policy  *retry.Policy
	control store.Control // with retries
	writer  store.ArchiveWriter

	states   []model.ImportState
	snapshot map[string]*table.Batch
	manifest model.ArchiveUpdate
	references
}

// Update adds what the archive lacks, and a snapshot of the control records. An error means that it added nothing.
func Update(ctx context.Context, config Config, options Options) (report *Report, err error) {
	if options.Kinds == nil {
		options.Kinds = model.Kinds()
	}
	u := &update{Config: config, Options: options, policy: config.newControlPolicy(), references: newReferences()}
	u.control = store.NewRetryingControl(config.Control, u.policy)
	err = u.begin(ctx)
	if u.writer != nil {
		defer func() {
			if closeErr := u.writer.Close(); closeErr != nil {
				u.getLog().Warn("cannot remove the temporary files of the archive update", "error", closeErr)
			}
		}()
	}
	if errors.Is(err, errcode.ArchiveLocked) {
		return nil, err
	}
	// The tasks begin after the snapshot was read, so that a restore does not bring back a running one.
	recordings := map[model.Kind]*task.Recording{}
	for _, kind := range options.Kinds {
		recordings[kind] = task.Begin(ctx, config.Control, u.getLog(), kind, model.ArchiveTask, model.TaskScope{})
	}
	if err == nil {
		report, err = u.writeUpdate(ctx)
	}
	for index, kind := range options.Kinds {
		switch {
		case err != nil && ctx.Err() != nil:
			recordings[kind].Abort(err)
		case err != nil:
			recordings[kind].Finish(model.TaskFailed, err.Error())
		case report.Kinds[index].RowsDifferent > 0:
			recordings[kind].Finish(model.TaskFailed, report.Kinds[index].getError().Error())
		default:
			recordings[kind].Finish(model.TaskSucceeded, report.Hash)
		}
	}
	return report, err
}

// begin locks the archive, and reads the snapshot.
func (u *update) begin(ctx context.Context) error {
	recordedHash, err := findRecordedHash(ctx, u.control)
	if err != nil {
		return err
	}
	if u.Records != nil && (recordedHash == "" || u.AcceptLoss) {
		if err := u.Archive.Create(); err != nil {
			return err
		}
	}
	u.writer, err = u.Archive.BeginUpdate()
	if err != nil {
		return err
	}
	u.states, err = u.loadStates(ctx)
	if err != nil {
		return err
	}
	u.manifest = model.ArchiveUpdate{
		InstallationID: u.states[0].InstallationID, CreatedAt: u.states[0].Now.UTC(), ToolVersion: u.ToolVersion, Zone: u.Zone.String(),
		Source: u.SourceAddress, ViewsHash: u.Views.Hash, Kinds: map[model.Kind]model.ArchiveCoverage{},
	}
	if err := u.Archive.CheckOwner(u.manifest.InstallationID, recordedHash); u.AcceptLoss && errors.Is(err, errcode.ArchiveTruncated) {
		u.recordAcceptance(err.Error())
	} else if err != nil {
		return err
	}
	if u.AcceptLoss {
		if err := u.retireDamagedFiles(ctx); err != nil {
			return err
		}
	}
	u.snapshot, err = readControlTables(ctx, u.Snapshots, u.policy)
	return err
}

func (u *update) loadStates(ctx context.Context) ([]model.ImportState, error) {
	states, err := u.control.ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	for index := range states {
		if err := states[index].CheckNoUndo(); err != nil {
			return nil, err
		}
	}
	return states, model.CheckZone(states, u.Zone)
}

func (u *update) recordAcceptance(findings ...string) {
	if u.manifest.Accepted == nil {
		u.manifest.Accepted = &model.ArchiveAcceptance{By: u.Audit.By, Reason: u.Audit.Reason}
	}
	u.manifest.Accepted.Findings = append(u.manifest.Accepted.Findings, findings...)
}

func (u *update) writeUpdate(ctx context.Context) (*Report, error) {
	if err := u.checkSnapshot(ctx); err != nil {
		return nil, err
	}
	report := &Report{SourceRead: u.Records != nil}
	var reader *read.Reader
	for _, kind := range u.Kinds {
		results := &resultUpdate{
			update: u, state: state.SelectKind(u.states, kind), previous: u.manifest.Kinds[kind], coverage: u.manifest.Kinds[kind],
			report: &KindReport{Kind: kind, DifferentIDs: []int64{}}, replacedIDs: new(idrange.Set),
		}
		// After an undo of every pass no row is due, but archived tests may have to be replaced.
		if u.Records != nil && (results.state.Watermark != 0 || u.AcceptChanges && results.previous.NextPassID > 0) {
			if err := results.archiveResults(ctx, u.states); err != nil {
				return nil, err
			}
			reader = results.reader
		}
		u.manifest.Kinds[kind] = results.coverage
		results.report.Watermark = model.Optional(results.coverage.Watermark)
		results.report.RowsAbsent = results.coverage.AbsentRows
		report.Kinds = append(report.Kinds, results.report)
	}
	if err := u.archiveReferences(ctx, reader); err != nil {
		return nil, err
	}
	head, err := u.commit(ctx)
	if err != nil {
		return nil, err
	}
	report.OK = report.Err() == nil
	report.Manifest = head.Number
	report.Hash = head.Hash
	return report, nil
}

// checkSnapshot refuses unexplained changes, which the new snapshot would otherwise turn into evidence.
func (u *update) checkSnapshot(ctx context.Context) error {
	const maxListedChanges = 5
	head, err := u.Archive.LoadHead()
	if err != nil {
		return err
	}
	if head.Number == 0 && u.Records == nil {
		return errcode.ArchiveNotFound.Errorf(errcode.Values{}, "the archive has no manifest, and there is no live source to begin it from")
	} else if head.Number == 0 {
		return nil
	}
	maps.Copy(u.manifest.Kinds, head.Kinds)
	changes, err := u.compareWithSnapshot(ctx, u.policy, head, u.snapshot)
	if err != nil || len(changes) == 0 {
		return err
	}
	var findings []string
	for _, change := range changes {
		findings = append(findings, change.String())
		if coverage, isCovered := u.manifest.Kinds[change.Kind]; isCovered && change.Table == passTable && change.Change != "added" {
			// A control database from an older backup uses pass ids again.
			coverage.NextPassID = min(coverage.NextPassID, change.ID)
			u.manifest.Kinds[change.Kind] = coverage
		}
	}
	if !u.AcceptChanges {
		return errcode.ControlRecordsChanged.Conflictf(errcode.Values{Count: int64(len(changes))},
			"%d control record(s) differ from the archive's last snapshot, and no pass, exception or undo explains it:\n%s",
			len(changes), strings.Join(findings[:min(len(findings), maxListedChanges)], "\n"))
	}
	u.recordAcceptance(findings...)
	return nil
}

func (u *update) commit(ctx context.Context) (model.ArchiveHead, error) {
	for _, spec := range controlTables {
		if err := u.writer.PutSnapshot(spec.Name, u.snapshot[spec.Name], spec.getPart); err != nil {
			return model.ArchiveHead{}, err
		}
	}
	// Only an undo deletes, so without one the tables that were read one after another are consistent.
	states, err := u.loadStates(ctx)
	if err != nil {
		return model.ArchiveHead{}, err
	}
	for index, current := range states {
		if earlier := u.states[index]; current.MaxUndonePassID != earlier.MaxUndonePassID || current.ID < earlier.ID {
			return model.ArchiveHead{}, errcode.ArchiveInterrupted.Conflictf(errcode.Values{Kind: string(current.Kind)}, "an undo of %s ran during the update", current.Kind)
		}
	}
	head, err := u.writer.Commit(u.manifest)
	if err != nil {
		return head, fmt.Errorf("commit the archive update: %w", err)
	}
	return head, nil
}
