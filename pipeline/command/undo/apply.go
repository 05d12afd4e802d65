package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// deletion is a plan and its lease.
type deletion struct {
	*Plan
	lease                 *state.UndoLease
	isStarted, isFinished bool
}

// applyPlans waits for insertDeadline, checks the losses again, and deletes.
func (r *Report) applyPlans(ctx context.Context, request Request, insertDeadline time.Time) error {
	if err := r.Plans[0].session.waitUntil(ctx, insertDeadline); err != nil {
		return err
	}
	for _, p := range r.Plans {
		if err := p.checkNotPreempted(ctx); err != nil {
			return err
		}
		if err := p.loadRowCounts(ctx); err != nil {
			return err
		}
	}
	if err := r.checkLosses(ctx, request, true); err != nil {
		return err
	}
	return deleteUnderLeases(ctx, r.Plans, request.Audit)
}

func deleteUnderLeases(parentCtx context.Context, plans []*Plan, audit model.AuditInfo) (err error) {
	ctx, cancel := context.WithCancelCause(parentCtx)
	var heartbeats sync.WaitGroup
	var deletions []*deletion
	defer func() {
		err = retry.ResolveCause(ctx, err)
		cancel(nil)
		heartbeats.Wait()
		for _, d := range deletions {
			err = errors.Join(err, d.releaseLease(parentCtx))
		}
	}()
	for _, p := range plans {
		options := state.Options{Store: p.session.control, Retry: p.session.policy, StaleAfter: p.session.config.StaleAfter}
		p.backfilledIDs.RemoveSet(p.OnlyCopies.purgedIDs)
		scope := state.UndoScope{FromPass: p.FromPass, LastPass: p.RemovedPassIDs().Last, OnlyCopies: p.OnlyCopies.rowsByPass, BacklogIDs: p.backfilledIDs}
		lease, err := state.BeginUndo(ctx, options, p.history, p.accounting, scope)
		if lease != nil {
			deletions = append(deletions, &deletion{Plan: p, lease: lease})
		}
		if err != nil {
			return p.wrapPreemption(err)
		}
		heartbeats.Go(func() { lease.KeepAlive(ctx, cancel) })
	}
	// The kinds are deleted concurrently, so that one long mutation does not outdate the other's comparison.
	var group errgroup.Group
	for _, d := range deletions {
		group.Go(func() error { return d.deletePasses(ctx, audit) })
	}
	return group.Wait()
}

// deletePasses marks the passes as undone only after the last delete, so that the undo can be canceled while anything is left to lose.
func (d *deletion) deletePasses(ctx context.Context, audit model.AuditInfo) error {
	if err := d.insertOrphanPasses(ctx); err != nil {
		return err
	}
	// A failure up to here rolls the undo back.
	if err := d.lease.Save(ctx); err != nil {
		return err
	}
	d.isStarted = true
	if err := d.deleteRows(ctx); err != nil {
		return err
	}
	if err := d.deleteOrphanRecords(ctx, d.lease.Lease); err != nil {
		return err
	}
	if err := d.session.undoStore.MarkUndone(ctx, d.lease.Holder(), d.FromPass, audit); err != nil {
		return err
	}
	if err := d.updateSummaries(ctx, d.lease.Lease); err != nil {
		return err
	}
	if err := d.session.config.RemoveSpool(&d.history.Current); err != nil {
		d.session.policy.Log.Warn("failed to remove the spool of an undone pass", "error", err)
	}
	d.isFinished = true
	return nil
}

// insertOrphanPasses records the passes that only ClickHouse has, before their rows are deleted.
func (d *deletion) insertOrphanPasses(ctx context.Context) error {
	for _, storedPass := range d.storedPasses {
		if storedPass.ID < d.FromPass || d.history.FindPass(storedPass.ID) != nil {
			continue
		}
		err := d.session.undoStore.InsertOrphanPass(ctx, d.lease.Holder(), model.Pass{
			ID: storedPass.ID, Backfill: storedPass.Backfill, StartedAt: storedPass.FirstDeadline, RowsImported: storedPass.Rows,
			Warnings: []string{"the control database had no record of this pass; an undo recorded its row count, with its first batch's deadline as the start"},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// getDeadline fences the mutation, which cannot be conditional on the claim. It reads the clock before it confirms
// the claim, so the deadline is at most [state.MaxSendTimeout] after any revocation.
func (d *deletion) getDeadline(ctx context.Context) (time.Time, error) {
	now, err := d.session.target.GetServerTime(ctx)
	if err != nil {
		return time.Time{}, err
	}
	return now.Add(d.lease.SendTimeout()), d.lease.Save(ctx)
}

func (d *deletion) deleteRows(ctx context.Context) error {
	s := d.session
	s.policy.Log.Info("deleting rows", "rows", d.Rows, "onlyCopies", d.OnlyCopies.Total())
	if err := s.remover.DeletePasses(ctx, d.Kind, d.RemovedPassIDs(), d.getDeadline); err != nil {
		return err
	}
	remainingPasses, err := s.remover.ListStoredPasses(ctx, d.Kind)
	if err != nil {
		return err
	}
	if index := slices.IndexFunc(remainingPasses, func(pass store.StoredPass) bool { return pass.ID >= d.firstRemovedPassID }); index >= 0 {
		return fmt.Errorf("%s has %d rows of pass %d after their deletion", d.Kind.TargetTable(), remainingPasses[index].Rows, remainingPasses[index].ID)
	}
	return nil
}

// releaseLease returns an error if the undo may be unfinished.
func (d *deletion) releaseLease(parentCtx context.Context) (err error) {
	switch {
	case d.isFinished:
		err = d.lease.CompleteUndo(parentCtx)
	case d.isStarted:
		err = d.lease.SuspendUndo(parentCtx)
	default:
		err = d.lease.RollBackUndo(parentCtx)
	}
	if err == nil && d.lease.Snapshot().UndoFrom == 0 {
		return nil
	}
	return errors.Join(err, errcode.UndoUnfinished.Errorf(errcode.Values{Kind: string(d.Kind), PassID: d.FromPass}, "the undo of %s may be unfinished", d.Kind))
}
