package undo

import (
	"context"
	"errors"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// Cancellation is the result of canceling one kind's unfinished undo.
type Cancellation struct {
	Kind     model.Kind `json:"kind"`
	FromPass int64      `json:"fromPass"`
	// MissingRows counts the committed rows that ClickHouse lacks, such as those that the undo has deleted.
	MissingRows int64 `json:"missingRows"`
}

// Cancel ends the unfinished undos of kinds, and keeps every row and record that they have not deleted. It does not read the source.
func (u *Undo) Cancel(ctx context.Context, kinds []model.Kind) (cancellations []Cancellation, err error) {
	for _, kind := range kinds {
		p, cancelErr := u.loadPlan(ctx, kind)
		if cancelErr == nil && !p.Resumes {
			continue
		}
		if cancelErr == nil {
			cancelErr = p.cancelUndo(ctx)
		}
		if cancelErr != nil {
			err = errors.Join(err, cancelErr)
			continue
		}
		cancellations = append(cancellations, Cancellation{kind, p.history.Current.UndoFrom, p.accounting.SumPasses().Missing})
	}
	return cancellations, err
}

func (p *Plan) cancelUndo(ctx context.Context) error {
	edit, err := p.fenceImport(ctx)
	if err != nil {
		return err
	}
	values := errcode.Values{Kind: string(p.Kind), PassID: p.history.Current.UndoFrom, Name: p.Kind.TargetTable()}
	if !p.history.CanCancelUndo() {
		return errcode.UndoIrreversible.Conflictf(values, "the %s passes from %d are already recorded as undone", p.Kind, values.PassID)
	}
	// A suspended undo may have yet to send its deletion.
	fencedAt, err := p.session.target.GetServerTime(ctx)
	if err != nil {
		return err
	}
	if err := p.session.waitUntil(ctx, fencedAt.Add(state.MaxSendTimeout)); err != nil {
		return err
	}
	isDeleting, err := p.session.remover.HasUnfinishedDeletion(ctx, p.Kind)
	if err != nil {
		return err
	}
	if isDeleting {
		return errcode.UndoDeletionRunning.Conflictf(values, "the mutation that deletes from %s is unfinished", values.Name)
	}
	if err := p.loadRowCounts(ctx); err != nil {
		return err
	}
	hasRecords, err := p.hasRecordsOfStoredRows(ctx)
	if err != nil {
		return err
	}
	if !hasRecords {
		return errcode.UndoIrreversible.Conflictf(values, "%s has rows whose activations the undo has deleted, as after a restore", values.Name)
	}
	return p.wrapPreemption(edit.CancelUndo(ctx, p.history, p.accounting))
}

// hasRecordsOfStoredRows reports whether each committed row still has its activation. An import could not tell that other rows are stored.
func (p *Plan) hasRecordsOfStoredRows(ctx context.Context) (bool, error) {
	if p.accounting.SumPasses().Unaccounted > 0 { // No import starts until those rows are resolved.
		return true, nil
	}
	storedIDs, err := p.session.remover.ListActivationsBefore(ctx, p.Kind, p.history.Current.ID+1)
	if err != nil {
		return false, err
	}
	activations, err := p.session.control.ListActivations(ctx, p.Kind)
	missingIDs := newSet(storedIDs)
	for _, activation := range activations {
		delete(missingIDs, activation.ID)
	}
	return len(missingIDs) == 0, err
}
