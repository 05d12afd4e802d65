package undo

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const clockPollInterval = 250 * time.Millisecond

// fenceImports checks the grants, and revokes the claim of every former holder. It returns the time, on
// ClickHouse's clock, after which no batch of theirs can be stored.
func fenceImports(ctx context.Context, plans []*Plan) (insertDeadline time.Time, err error) {
	for _, p := range plans {
		if err := p.session.checkGrants(ctx); err != nil {
			return time.Time{}, err
		}
		if _, err := p.fenceImport(ctx); err != nil {
			return time.Time{}, err
		}
	}
	// A holder that is missing from the control database may have an insert in flight, even if no batch is pending.
	fencedAt, err := plans[0].session.target.GetServerTime(ctx)
	return fencedAt.Add(state.MaxSendTimeout), err
}

// fenceImport replaces the claim without marking the import as running, and reloads the history.
func (p *Plan) fenceImport(ctx context.Context) (*state.Edit, error) {
	current := p.history.Current
	edit, err := state.BeginEdit(ctx, p.session.control, state.GetLeaseTimeout(&current, p.session.config.StaleAfter), current, false)
	if err != nil {
		return nil, p.wrapPreemption(err)
	}
	return edit, p.loadHistory(ctx, edit.Snapshot())
}

// checkNotPreempted returns an error if another command has written the import state since fenceImport.
func (p *Plan) checkNotPreempted(ctx context.Context) error {
	states, err := p.session.control.ListImportStates(ctx)
	if err == nil && state.SelectKind(states, p.Kind).Revision != p.history.Current.Revision {
		err = store.ErrClaimLost
	}
	return p.wrapPreemption(err)
}

func (p *Plan) wrapPreemption(err error) error {
	if errors.Is(err, store.ErrClaimLost) || errors.Is(err, errcode.ImportRunning) {
		return errcode.UndoPreempted.Conflictf(errcode.Values{Kind: string(p.Kind)}, "another command has changed the %s import state; nothing was deleted", p.Kind)
	}
	return err
}

// checkGrants runs each delete with an empty selection, to detect a missing grant before any change.
func (s *session) checkGrants(ctx context.Context) error {
	unusedHolder := model.Holder{Kind: s.kind, Claim: "grant check"}
	unusedIDs := []int64{0}
	err := cmp.Or(s.undoStore.DeleteActivations(ctx, unusedHolder, unusedIDs), s.undoStore.DeleteDevices(ctx, unusedHolder, 0, unusedIDs),
		s.undoStore.DeleteAnchors(ctx, unusedHolder, unusedIDs))
	if err == nil {
		return s.remover.DeletePasses(ctx, s.kind, idrange.Range{First: 1, Last: 0}, nil)
	}
	if retry.IsTransient(err) || ctx.Err() != nil {
		return err
	}
	return errcode.UndoGrantMissing.Errorf(errcode.Values{Kind: string(s.kind), Name: s.kind.TargetTable()}, "check the grants of an undo: %w", err)
}

// waitUntil returns once ClickHouse's clock has passed deadline.
func (s *session) waitUntil(ctx context.Context, deadline time.Time) error {
	for isFirstPoll := true; ; isFirstPoll = false {
		now, err := s.target.GetServerTime(ctx)
		if err != nil || now.After(deadline) {
			return err
		}
		if isFirstPoll {
			s.policy.Log.Info("waiting until no batch or deletion can still reach ClickHouse", "for", deadline.Sub(now)+time.Second)
		}
		if err := retry.Sleep(ctx, clockPollInterval); err != nil {
			return err
		}
	}
}
