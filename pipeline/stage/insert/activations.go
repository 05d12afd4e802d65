package insert

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/rank"
	"github.com/fccimport/fccimport/pipeline/store"
)

const parallelInsertThreshold = 500

// Control is the part of the control database that an inserter uses, apart from its lease.
type Control interface {
	rank.ActivationLister
	ListAnchors(ctx context.Context, kind model.Kind) ([]model.Anchor, error)
	InsertAnchors(ctx context.Context, holder model.Holder, anchors []model.Anchor) error
	InsertActivations(ctx context.Context, holder model.Holder, activations []model.Activation) error
}

// ensureActivations creates the missing activation of each window. It runs only once a batch is pending, so
// that an interrupted pass leaves no activation without measurements.
func (n *Inserter) ensureActivations(ctx context.Context, windows []*model.Window) error {
	windows = slices.DeleteFunc(slices.Clone(windows), func(w *model.Window) bool { return w.ID != 0 })
	if len(windows) == 0 {
		return nil
	}
	if err := n.ensureAnchors(ctx, windows); err != nil {
		return err
	}
	activations := make([]model.Activation, len(windows))
	for i, w := range windows {
		w.AnchorID = n.getAnchorID(w.Campaign)
		activations[i] = w.Activation
	}
	if err := n.insertActivations(ctx, activations); err != nil {
		return err
	}
	if err := rank.LoadActivationIDs(ctx, n.control, n.kind, windows); err != nil {
		return err
	}
	if slices.ContainsFunc(windows, func(w *model.Window) bool { return w.ID == 0 }) {
		return store.ErrClaimLost
	}
	return nil
}

// insertActivations splits a long list across two connections, since it blocks the batch. It splits by anchor,
// so that a campaign's activation ids are still assigned in chronological order.
func (n *Inserter) insertActivations(ctx context.Context, activations []model.Activation) error {
	if len(activations) < parallelInsertThreshold {
		return n.lease.WriteAll(ctx, activations, n.control.InsertActivations)
	}
	slices.SortStableFunc(activations, func(a, b model.Activation) int { return cmp.Compare(a.AnchorID, b.AnchorID) })
	middle := slices.IndexFunc(activations, func(activation model.Activation) bool {
		return activation.AnchorID == activations[len(activations)/2].AnchorID
	})
	group, ctx := errgroup.WithContext(ctx)
	for _, half := range [][]model.Activation{activations[:middle], activations[middle:]} {
		group.Go(func() error { return n.lease.WriteAll(ctx, half, n.control.InsertActivations) })
	}
	return group.Wait()
}

func (n *Inserter) getAnchorID(c *model.Campaign) int64 { return cmp.Or(c.ID, n.anchorIDs[c.GroupID]) }

func (n *Inserter) ensureAnchors(ctx context.Context, windows []*model.Window) error {
	seenGroups := map[int64]bool{}
	var anchors []model.Anchor
	for _, w := range windows {
		if c := w.Campaign; n.getAnchorID(c) == 0 && !seenGroups[c.GroupID] {
			seenGroups[c.GroupID] = true
			anchors = append(anchors, c.Anchor)
		}
	}
	if len(anchors) == 0 {
		return nil
	}
	if err := n.lease.WriteAll(ctx, anchors, n.control.InsertAnchors); err != nil {
		return err
	}
	storedAnchors, err := n.control.ListAnchors(ctx, n.kind)
	for _, anchor := range storedAnchors {
		n.anchorIDs[anchor.GroupID] = anchor.ID
	}
	return err
}
