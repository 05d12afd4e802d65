package exception

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// getExcludedIDs returns the ascending ids that are excluded after the change, and whether the change affects them.
func (c *change) getExcludedIDs() (ids []int64, changed bool) {
	activeAfterChange := maps.Clone(c.activeExceptions)
	for _, exception := range c.withdrawals {
		delete(activeAfterChange, exception.ResultID)
		changed = changed || exception.Type == model.Excluded
	}
	for _, exception := range c.additions {
		activeAfterChange[exception.ResultID] = exception
		changed = changed || exception.Type == model.Excluded
	}
	for id, exception := range activeAfterChange {
		if exception.Type == model.Excluded {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, changed
}

// applyChange writes the change, and returns the resulting records for the result ids in affected.
func (e *Editor) applyChange(ctx context.Context, c *change, affected []model.Exception) (outcome Outcome, err error) {
	outcome.Backlog = c.current.Backlog
	if len(affected) == 0 {
		return outcome, nil
	}
	excludedIDs, changesBacklog := c.getExcludedIDs()
	if changesBacklog && c.current.Watermark != 0 {
		outcome.Backlog, err = e.countBacklog(ctx, c, excludedIDs)
		if err != nil {
			return Outcome{}, err
		}
	}
	edit, err := state.BeginEdit(ctx, e.control, e.config.StaleAfter, *c.current, changesBacklog)
	if err != nil {
		return Outcome{}, e.wrapPreemption(err)
	}
	if err := e.writeExceptions(ctx, c, edit.Snapshot()); err != nil {
		return Outcome{}, err
	}
	if err := edit.Commit(ctx, outcome.Backlog); err != nil {
		return Outcome{}, e.wrapPreemption(err)
	}
	outcome.Changed, err = e.loadLatestExceptions(ctx, affected)
	return outcome, err
}

// countBacklog counts the backlog without excludedIDs, which must be ascending.
func (e *Editor) countBacklog(ctx context.Context, c *change, excludedIDs []int64) (model.Backlog, error) {
	reader, err := e.newReader(ctx, c)
	if err != nil {
		return model.Backlog{}, err
	}
	input := e.config.NewInput(reader)
	defer input.Close()
	return input.CountBacklog(ctx, c.current.Watermark, excludedIDs, nil)
}

func (e *Editor) wrapPreemption(err error) error {
	if errors.Is(err, store.ErrClaimLost) {
		return errcode.ExceptionPreempted.Conflictf(errcode.Values{Kind: string(e.kind)}, "another command has changed the %s import state", e.kind)
	}
	return err
}

// writeExceptions withdraws before it adds, so that no row ever has two active exceptions.
func (e *Editor) writeExceptions(ctx context.Context, c *change, claimed *model.ImportState) error {
	for chunk := range slices.Chunk(c.withdrawals, store.MaxRecords) {
		ids := make([]int64, len(chunk))
		for i, exception := range chunk {
			ids[i] = exception.ID
		}
		if err := e.writer.WithdrawExceptions(ctx, claimed, ids, c.auditInfo); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(c.additions, store.MaxRecords) {
		if err := e.writer.InsertExceptions(ctx, claimed, chunk); err != nil {
			return err
		}
	}
	return nil
}

// loadLatestExceptions returns the latest exception for each result id in affected.
func (e *Editor) loadLatestExceptions(ctx context.Context, affected []model.Exception) ([]model.Exception, error) {
	exceptions, err := e.control.ListExceptions(ctx, e.kind, store.AllRecords)
	byResultID := map[int64]model.Exception{}
	for _, exception := range slices.Backward(exceptions) {
		byResultID[exception.ResultID] = exception
	}
	records := make([]model.Exception, len(affected))
	for i, exception := range affected {
		records[i] = byResultID[exception.ResultID]
	}
	return records, err
}
