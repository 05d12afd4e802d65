package memstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Control is an in-memory control database. It also implements [store.Catalog].
type Control struct {
	server
	states  map[model.Kind]*model.ImportState
	history map[int64]model.Pass

	// Anchors and activations are sorted by id.
	anchors                        []model.Anchor
	activations                    []model.Activation
	lastAnchorID, lastActivationID int64
	activationKeys                 map[activationKey]bool
	devices                        map[deviceKey]model.Device

	tasks      []taskRow
	throttle   model.Throttle
	views      map[string]string
	exceptions []exception // id is the index plus 1
}

// NewControl returns a control database in its freshly migrated state.
func NewControl() *Control {
	c := &Control{
		states: map[model.Kind]*model.ImportState{}, history: map[int64]model.Pass{},
		activationKeys: map[activationKey]bool{}, devices: map[deviceKey]model.Device{}, views: map[string]string{},
	}
	installationID := rand.Text()
	for _, kind := range model.Kinds() {
		c.states[kind] = &model.ImportState{Kind: kind, State: model.Idle, InstallationID: installationID}
	}
	return c
}

// ListImportStates implements [store.Claims].
func (c *Control) ListImportStates(ctx context.Context) ([]model.ImportState, error) {
	return runQuery(ctx, &c.server, func() (states []model.ImportState) {
		for _, kind := range model.Kinds() {
			state := *c.states[kind]
			state.Pass = clonePass(state.Pass)
			state.Now = time.Now().UTC()
			states = append(states, state)
		}
		return states
	})
}

// CompareAndSwapState implements [store.Claims].
func (c *Control) CompareAndSwapState(ctx context.Context, next model.ImportState, expectedRevision int64, staleAfter time.Duration) (bool, error) {
	return runQuery(ctx, &c.server, func() bool {
		state := c.states[next.Kind]
		isOwner := state.Claim == next.Claim && expectedRevision <= state.Revision && state.Revision <= next.Revision
		canAcquire := state.Revision == expectedRevision && (state.State != model.Running || isHeartbeatStale(state, staleAfter))
		if !isOwner && !canAcquire {
			return false
		}
		next.Pass = clonePass(next.Pass)
		next.StopRequested = isOwner && state.StopRequested
		next.HeartbeatAt = time.Now().UTC()
		next.InstallationID = state.InstallationID
		next.VerifyFrom = state.VerifyFrom
		next.Undone = model.AuditInfo{}
		*state = next
		return true
	})
}

// RecordHeartbeat implements [store.Claims].
func (c *Control) RecordHeartbeat(ctx context.Context, holder model.Holder, progress model.Progress) (stop bool, err error) {
	claimErr := store.ErrClaimLost
	err = c.executeStatement(ctx, func() {
		if state := c.states[holder.Kind]; c.isHolder(holder) {
			state.HeartbeatAt = time.Now().UTC()
			state.Progress = progress
			stop = state.StopRequested
			claimErr = nil
		}
	})
	return stop, cmp.Or(err, claimErr)
}

// RequestStop implements [store.Claims].
func (c *Control) RequestStop(ctx context.Context, kind model.Kind, staleAfter time.Duration) error {
	return c.executeStatement(ctx, func() {
		switch state := c.states[kind]; {
		case state.State != model.Running:
		case isHeartbeatStale(state, staleAfter):
			state.State = model.Idle
			state.Claim = ""
			state.Phase = ""
			state.Revision++
		default:
			state.StopRequested = true
		}
	})
}

// Login is what a Control records as the author of each pass and decision.
var Login = model.Login{OS: "tester@localhost", Database: "memstore"}

// ArchivePass implements [store.History].
func (c *Control) ArchivePass(ctx context.Context, kind model.Kind) error {
	return c.executeStatement(ctx, func() {
		if state := c.states[kind]; state.ID != 0 && state.UndoFrom == 0 {
			pass := state.Pass
			pass.Undone = c.history[pass.ID].Undone
			pass.Login = cmp.Or(c.history[pass.ID].Login, Login)
			c.history[pass.ID] = pass
		}
	})
}

// GetTotals implements [store.History].
func (c *Control) GetTotals(ctx context.Context, kind model.Kind, belowPass int64) (model.Totals, error) {
	return runQuery(ctx, &c.server, func() (sum model.Totals) {
		for _, pass := range c.history {
			if pass.Kind != kind || pass.State != model.Completed || pass.ID >= belowPass || pass.IsUndone() {
				continue
			}
			sum.RowsImported += pass.RowsImported
			sum.RowsSkipped += pass.RowsSkipped
			sum.RowsLateSkipped += pass.RowsLateSkipped
			sum.TierParseFailed += pass.TierParseFailed
			sum.BytesOverflowCount += pass.BytesOverflowCount
			sum.DevicesUnresolved += pass.DevicesFirstUnresolved
			if pass.Backfill {
				sum.RowsBackfilled += pass.Rows()
			}
		}
		return sum
	})
}

// ListPasses implements [store.History].
func (c *Control) ListPasses(ctx context.Context, kind model.Kind, page store.Page) ([]model.Pass, error) {
	return runQuery(ctx, &c.server, func() (passes []model.Pass) {
		for _, id := range slices.Backward(slices.Sorted(maps.Keys(c.history))) {
			if pass := c.history[id]; kind == "" || pass.Kind == kind {
				passes = append(passes, clonePass(pass))
			}
		}
		return applyPage(passes, page)
	})
}

// CheckTables implements [store.Control].
func (c *Control) CheckTables(ctx context.Context) error { return ctx.Err() }

// RequireVerification implements [store.Verifications].
func (c *Control) RequireVerification(ctx context.Context, kind model.Kind, fromPass int64) error {
	return c.executeStatement(ctx, func() { c.states[kind].VerifyFrom = cmp.Or(c.states[kind].VerifyFrom, fromPass) })
}

// ClearVerification implements [store.Verifications].
func (c *Control) ClearVerification(ctx context.Context, kind model.Kind, lastPass int64) error {
	return c.executeStatement(ctx, func() {
		if state := c.states[kind]; state.ID == lastPass {
			state.VerifyFrom = 0
		}
	})
}

// GetThrottle implements [store.Throttles].
func (c *Control) GetThrottle(ctx context.Context) (model.Throttle, error) {
	return runQuery(ctx, &c.server, func() model.Throttle { return c.throttle })
}

// SetPaused implements [store.Throttles].
func (c *Control) SetPaused(ctx context.Context, paused bool) error {
	return c.executeStatement(ctx, func() { c.throttle.Paused = paused })
}

// SetRate implements [store.Throttles].
func (c *Control) SetRate(ctx context.Context, maxRowsPerSecond sql.NullInt64) error {
	return c.executeStatement(ctx, func() { c.throttle.MaxRowsPerSecond = maxRowsPerSecond })
}

// RecordViews implements [store.ViewFiles].
func (c *Control) RecordViews(ctx context.Context, views model.Views) error {
	return c.executeStatement(ctx, func() { c.views[views.Hash] = cmp.Or(c.views[views.Hash], views.Text) })
}

// GetViewsText implements [store.ViewFiles].
func (c *Control) GetViewsText(ctx context.Context, hash string) (string, error) {
	return runQuery(ctx, &c.server, func() string { return c.views[hash] })
}

func (c *Control) isHolder(holder model.Holder) bool {
	state := c.states[holder.Kind]
	return state.State == model.Running && state.Claim == holder.Claim
}

func isHeartbeatStale(state *model.ImportState, staleAfter time.Duration) bool {
	return time.Since(state.HeartbeatAt) > staleAfter
}

func clonePass(pass model.Pass) model.Pass {
	pass.Warnings = slices.Clone(pass.Warnings)
	return pass
}
