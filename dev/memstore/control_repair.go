package memstore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

type exception struct {
	model.Exception
	revision int64
}

func withTimeAndLogin(audit model.AuditInfo) model.AuditInfo {
	audit.At = time.Now().UTC()
	audit.Login = Login
	return audit
}

// ListExceptions implements [store.ExceptionList].
func (c *Control) ListExceptions(ctx context.Context, kind model.Kind, page store.Page) ([]model.Exception, error) {
	return runQuery(ctx, &c.server, func() (results []model.Exception) {
		for _, e := range slices.Backward(c.exceptions) {
			if kind == "" || e.Kind == kind {
				results = append(results, e.Exception)
			}
		}
		return applyPage(results, page)
	})
}

// ListExcludedIDs implements [store.ExceptionList].
func (c *Control) ListExcludedIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return runQuery(ctx, &c.server, func() (ids []int64) {
		for _, e := range c.exceptions {
			if e.Kind == kind && e.Type == model.Excluded && e.IsActive() {
				ids = append(ids, e.ResultID)
			}
		}
		slices.Sort(ids)
		return slices.Compact(ids)
	})
}

// CountExcluded implements [store.ExceptionList].
func (c *Control) CountExcluded(ctx context.Context, kind model.Kind) (int64, error) {
	ids, err := c.ListExcludedIDs(ctx, kind)
	return int64(len(ids)), err
}

// applyIfUnchanged applies each record if the stored claim and revision equal those of state.
func applyIfUnchanged[T any](ctx context.Context, c *Control, state *model.ImportState, records []T, apply func(T)) error {
	if err := checkLength(len(records)); err != nil {
		return err
	}
	return c.executeStatement(ctx, func() {
		if current := c.states[state.Kind]; current.Claim == state.Claim && current.Revision == state.Revision {
			for _, record := range records {
				apply(record)
			}
		}
	})
}

// InsertExceptions implements [store.ExceptionWrites].
func (c *Control) InsertExceptions(ctx context.Context, state *model.ImportState, exceptions []model.Exception) error {
	return applyIfUnchanged(ctx, c, state, exceptions, func(next model.Exception) {
		next.ID = int64(len(c.exceptions) + 1)
		next.Kind = state.Kind
		next.Added = withTimeAndLogin(next.Added)
		next.Withdrawn = model.AuditInfo{}
		isDuplicate := func(e exception) bool {
			return e.ResultID == next.ResultID && e.revision == state.Revision && e.Kind == state.Kind
		}
		if !slices.ContainsFunc(c.exceptions, isDuplicate) {
			c.exceptions = append(c.exceptions, exception{next, state.Revision})
		}
	})
}

// WithdrawExceptions implements [store.ExceptionWrites].
func (c *Control) WithdrawExceptions(ctx context.Context, state *model.ImportState, ids []int64, audit model.AuditInfo) error {
	return applyIfUnchanged(ctx, c, state, ids, func(id int64) {
		if e := &c.exceptions[id-1]; e.Kind == state.Kind && e.IsActive() {
			e.Withdrawn = withTimeAndLogin(audit)
		}
	})
}

// InsertOrphanPass implements [store.Undoing].
func (c *Control) InsertOrphanPass(ctx context.Context, holder model.Holder, pass model.Pass) error {
	return applyIfHolder(ctx, c, holder, []model.Pass{pass}, func(pass model.Pass) {
		if _, exists := c.history[pass.ID]; !exists {
			c.history[pass.ID] = model.Pass{
				ID: pass.ID, Kind: holder.Kind, State: model.Idle, Backfill: pass.Backfill, StartedAt: pass.StartedAt,
				RowsImported: pass.RowsImported, Warnings: slices.Clone(pass.Warnings),
			}
		}
	})
}

// MarkUndone implements [store.Undoing].
func (c *Control) MarkUndone(ctx context.Context, holder model.Holder, fromPass int64, audit model.AuditInfo) error {
	return applyIfHolder(ctx, c, holder, []int64{fromPass}, func(from int64) {
		for id, pass := range c.history {
			if pass.Kind == holder.Kind && id >= from && !pass.IsUndone() {
				pass.Undone = withTimeAndLogin(audit)
				c.history[id] = pass
			}
		}
	})
}

// ClearActivationSummaries implements [store.Undoing].
func (c *Control) ClearActivationSummaries(ctx context.Context, holder model.Holder, activations []int64) error {
	return applyIfHolder(ctx, c, holder, activations, func(id int64) {
		if index, found := c.findActivation(id); found {
			c.activations[index].MeasurementSummary = model.MeasurementSummary{}
		}
	})
}

// DeleteActivations implements [store.Undoing].
func (c *Control) DeleteActivations(ctx context.Context, holder model.Holder, activations []int64) error {
	return applyIfHolder(ctx, c, holder, activations, func(id int64) {
		if index, found := c.findActivation(id); found {
			delete(c.activationKeys, activationKey{c.activations[index].AnchorID, c.activations[index].Window})
			c.activations = slices.Delete(c.activations, index, index+1)
		}
	})
}

// DeleteDevices implements [store.Undoing].
func (c *Control) DeleteDevices(ctx context.Context, holder model.Holder, anchor int64, cpes []int64) error {
	return applyIfHolder(ctx, c, holder, cpes, func(cpe int64) { delete(c.devices, deviceKey{anchor, cpe}) })
}

// DeleteAnchors implements [store.Undoing].
func (c *Control) DeleteAnchors(ctx context.Context, holder model.Holder, anchors []int64) error {
	return applyIfHolder(ctx, c, holder, anchors, func(id int64) {
		c.anchors = slices.DeleteFunc(c.anchors, func(anchor model.Anchor) bool { return anchor.ID == id })
	})
}

// Backup snapshots the tables and returns a function that restores them, to simulate a failover or a restore.
func (c *Control) Backup() (restore func()) {
	var snapshot Control
	copyTables := func(to, from *Control) {
		to.states = map[model.Kind]*model.ImportState{}
		for kind, state := range from.states {
			to.states[kind] = new(*state)
		}
		to.history = maps.Clone(from.history)
		to.exceptions = slices.Clone(from.exceptions)
		to.anchors = slices.Clone(from.anchors)
		to.activations = slices.Clone(from.activations)
		to.lastAnchorID = from.lastAnchorID
		to.lastActivationID = from.lastActivationID
		to.activationKeys = maps.Clone(from.activationKeys)
		to.devices = maps.Clone(from.devices)
	}
	c.withLock(func() { copyTables(&snapshot, c) })
	return func() { c.withLock(func() { copyTables(c, &snapshot) }) }
}
