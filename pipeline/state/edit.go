package state

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Edit is a change of a kind's exceptions. It sets a new claim and revision without marking the import
// state as running, so that its writes are no-ops once a pass or another edit has begun.
type Edit struct {
	claims     store.ClaimStore
	staleAfter time.Duration
	record     model.ImportState
}

// BeginEdit claims current, which must be available. If the edit changes the backlog, it clears the
// count, so that an interrupted edit leaves no stale one.
func BeginEdit(ctx context.Context, claims store.ClaimStore, staleAfter time.Duration, current model.ImportState, changesBacklog bool) (*Edit, error) {
	current.Claim = rand.Text()
	if changesBacklog {
		current.Backlog = model.Backlog{}
	}
	if current.State == model.Running {
		current.State = model.Idle
		current.Phase = ""
		current.Progress = model.Progress{ProgressAt: current.ProgressAt}
	}
	edit := &Edit{claims: claims, staleAfter: staleAfter, record: current}
	return edit, edit.saveRecord(ctx)
}

// Snapshot returns a copy of the import state, on which the edit's writes are conditional.
func (e *Edit) Snapshot() *model.ImportState { return new(e.record) }

// Commit records the backlog after the edit. It returns [store.ErrClaimLost] if a write may have been a no-op.
func (e *Edit) Commit(ctx context.Context, backlog model.Backlog) error {
	e.record.Backlog = backlog
	return e.saveRecord(ctx)
}

func (e *Edit) saveRecord(ctx context.Context) error {
	e.record.Revision++
	written, err := e.claims.CompareAndSwapState(ctx, e.record, e.record.Revision-1, e.staleAfter)
	if err == nil && !written {
		return store.ErrClaimLost
	}
	return err
}
