package memstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// ListStoredPasses implements [store.PassRemover]. It keeps no deadlines.
func (t *Target) ListStoredPasses(ctx context.Context, kind model.Kind) ([]store.StoredPass, error) {
	return runQuery(ctx, &t.server, func() []store.StoredPass {
		passes := map[int64]store.StoredPass{}
		for i := range t.rows[kind] {
			row := &t.rows[kind][i]
			passes[row.Batch.Pass] = store.StoredPass{ID: row.Batch.Pass, Backfill: row.Backfilled, Span: passes[row.Batch.Pass].Merge(newRowSpan(row))}
		}
		return slices.SortedFunc(maps.Values(passes), func(a, b store.StoredPass) int { return cmp.Compare(a.ID, b.ID) })
	})
}

func newRowSpan(row *StoredRow) idrange.Span {
	return idrange.Span{First: row.ID, Last: row.ID, Rows: 1}
}

// scanPasses visits the rows whose pass id satisfies matches.
func (t *Target) scanPasses(ctx context.Context, kind model.Kind, matches func(pass int64) bool, visit func(*StoredRow)) error {
	return t.executeStatement(ctx, func() {
		for i := range t.rows[kind] {
			if row := &t.rows[kind][i]; matches(row.Batch.Pass) {
				visit(row)
			}
		}
	})
}

func collectDistinctBefore[T comparable](ctx context.Context, t *Target, kind model.Kind, pass int64, getValue func(*StoredRow) T) ([]T, error) {
	seen := map[T]bool{}
	err := t.scanPasses(ctx, kind, func(id int64) bool { return id < pass }, func(row *StoredRow) { seen[getValue(row)] = true })
	return slices.Collect(maps.Keys(seen)), err
}

// ListActivationsBefore implements [store.PassRemover].
func (t *Target) ListActivationsBefore(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return collectDistinctBefore(ctx, t, kind, pass, func(row *StoredRow) int64 { return row.Activation.ID })
}

// ListSerialsBefore implements [store.PassRemover].
func (t *Target) ListSerialsBefore(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return collectDistinctBefore(ctx, t, kind, pass, func(row *StoredRow) model.CampaignSerial {
		return model.CampaignSerial{AnchorID: row.Activation.AnchorID, Serial: row.Serial}
	})
}

// DeletePasses implements [store.PassRemover].
func (t *Target) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline store.DeadlineFunc) error {
	if err := ctx.Err(); err != nil || passes.IsEmpty() {
		return err
	}
	deadline, err := getDeadline(ctx)
	if err != nil || getCurrentSecond().After(deadline) {
		return err
	}
	t.DeleteRows(kind, func(row StoredRow) bool { return passes.Contains(row.Batch.Pass) })
	return nil
}

// AddLiveRow adds a row that the platform wrote. Only ListLiveKeys sees it.
func (t *Target) AddLiveRow(key store.SortKey) {
	t.withLock(func() { t.liveKeys = append(t.liveKeys, key) })
}

// ListLiveKeys implements [store.SummaryReader].
func (t *Target) ListLiveKeys(ctx context.Context, _ model.Kind, anchorIDs []int64) ([]store.SortKey, error) {
	keys, err := runQuery(ctx, &t.server, func() []store.SortKey {
		return filterItems(t.liveKeys, func(key store.SortKey) bool { return slices.Contains(anchorIDs, key.AnchorID) })
	})
	return keys, cmp.Or(err, checkLength(len(anchorIDs)))
}

// HasUnfinishedDeletion implements [store.PassRemover]. DeletePasses is atomic.
func (t *Target) HasUnfinishedDeletion(ctx context.Context, _ model.Kind) (bool, error) {
	return false, ctx.Err()
}

// AddLiveActivation adds an activation that the platform wrote to an anchor. It has no legacy window, and only ListLiveAnchorIDs sees it.
func (c *Control) AddLiveActivation(anchorID int64) {
	c.withLock(func() { c.activationKeys[activationKey{anchor: anchorID}] = true })
}

// AddDevice adds a fleet device without a claim, as the platform would.
func (c *Control) AddDevice(device model.Device) {
	c.withLock(func() { c.devices[deviceKey{device.AnchorID, device.CPEID}] = device })
}

// ListLiveAnchorIDs implements [store.CampaignStore].
func (c *Control) ListLiveAnchorIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return runQuery(ctx, &c.server, func() (ids []int64) {
		for _, anchor := range c.anchors {
			if anchor.Kind == kind && c.activationKeys[activationKey{anchor: anchor.ID}] {
				ids = append(ids, anchor.ID)
			}
		}
		return ids
	})
}
