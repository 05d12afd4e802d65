package stage

import (
	"cmp"
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/finalize"
	"github.com/fccimport/fccimport/pipeline/stage/insert"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/stage/sourcecheck"
	"github.com/fccimport/fccimport/pipeline/state"
)

// Pass runs the phases of one attempt, in the order Recover, ReadRows, CopyRows, Finalize.
type Pass struct {
	lease    *state.Lease
	input    *Input
	inserter *insert.Inserter

	backlogTracker   *state.BacklogTracker
	remainingBacklog model.Backlog
}

// NewPass returns the phases of the pass that lease holds.
func NewPass(lease *state.Lease, input *Input, inserter *insert.Inserter) *Pass {
	return &Pass{lease: lease, input: input, inserter: inserter}
}

// Recover checks the tables, commits a pending batch that ClickHouse has stored, and reconciles the row accounting.
func (p *Pass) Recover(ctx context.Context, acceptLoss bool) error {
	if err := p.input.CheckTables(ctx); err != nil {
		return err
	}
	if err := p.inserter.RecoverPendingBatch(ctx); err != nil {
		return err
	}
	return p.lease.Reconcile(ctx, p.input.target, acceptLoss)
}

// ReadRows spools all rows of the pass, or returns an error that lists the unstorable ones.
func (p *Pass) ReadRows(ctx context.Context, checkpoint read.Checkpoint) error {
	if err := p.lease.EnterPhase(ctx, model.Surveying); err != nil {
		return err
	}
	current := p.lease.Snapshot()
	p.backlogTracker = p.lease.NewBacklogTracker()
	options := read.Options{MaxReported: model.MaxReportedUnreadable, OnBacklogRow: p.backlogTracker.AddRow, Checkpoint: checkpoint}
	newestStart, err := p.input.ScanSource(ctx, current, options)
	if sourcecheck.IsRefusal(err) {
		p.input.RemoveSpool() // Its rows are those that the operator must change.
	}
	if sourcecheck.IsRefusal(err) && current.Pending.Exists() {
		// The changed source cannot rebuild the pending batch, and no exception can be added while
		// a batch is pending. Close the batch with the rows that ClickHouse has stored.
		_, closeErr := p.inserter.RetryPendingBatch(ctx, new(model.Batch))
		return cmp.Or(closeErr, err)
	} else if err != nil {
		return err
	}
	scan := p.input.Scan
	p.lease.RecordSourceExtent(scan.Scope.MaxID, newestStart)
	unstorableValues, err := p.input.FindUnstorableValues(ctx)
	if err != nil {
		return err
	}
	if err := model.NewUnstorableError(current.Kind, unstorableValues); err != nil {
		if scan.IsResumed() {
			p.input.RemoveSpool() // The rows concerned may have left the source since they were read.
		}
		return err
	}
	// Resolve the batch before failing on an unreadable row: no exception can be added while a batch is pending.
	if err := p.resolvePending(ctx); err != nil {
		return err
	}
	counts, err := scan.CountRows(p.input.Campaigns, p.lease.Snapshot().Cursor)
	if err != nil {
		return err
	}
	p.lease.RecordScan(counts.SelectedRows, counts.LateRows, counts.CurrentBacklog)
	p.lease.AddWarnings(counts.Warnings...)
	p.remainingBacklog = counts.RemainingBacklog
	return cmp.Or(p.backlogTracker.RecordScannedBacklog(), scan.Unreadable.Err(current.Kind))
}

// Finalize checks the pass's rows in ClickHouse, and updates the activations and fleets.
func (p *Pass) Finalize(ctx context.Context) (state.Completion, error) {
	if err := p.lease.EnterPhase(ctx, model.Finalizing); err != nil {
		return state.Completion{}, err
	}
	policy := p.input.reader.Retry
	defer policy.Meter.StartTimer("finalise")()
	if err := p.lease.CheckPassRows(ctx, p.input.target); err != nil {
		return state.Completion{}, err
	}
	finalizer := finalize.Finalizer{Lease: p.lease, Target: p.input.target, Control: p.input.control, Devices: p.input.Devices, Log: policy.Log}
	completion, err := finalizer.Run(ctx)
	if err != nil {
		return completion, err
	}
	completion.Backlog = p.remainingBacklog
	return completion, p.backlogTracker.RecordRemainingBacklog(ctx, p.input.target, p.input.excludedIDs)
}
