// Package finalize completes a pass: it updates the activations whose windows have closed, and
// extends the fleets. Both derive from
// the stored rows, so the result is independent of the number of attempts.
package finalize

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Control is the part of the control database that a Finalizer reads and writes.
type Control interface {
	ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error)
	MergeActivationSummaries(ctx context.Context, holder model.Holder, summaries []model.ActivationSummary) error
	InsertDevices(ctx context.Context, holder model.Holder, devices []model.Device) error
}

// Finalizer completes the pass of a lease.
type Finalizer struct {
	Lease   *state.Lease
	Target  store.SummaryReader
	Control Control
	Devices *DeviceResolver
	Log     *slog.Logger
}

// Run updates the activations and fleets, and returns the counts of unresolved devices.
func (f Finalizer) Run(ctx context.Context) (completion state.Completion, err error) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return f.updateClosedActivations(groupCtx) })
	group.Go(func() error { return f.extendFleets(groupCtx, &completion) })
	err = group.Wait()
	return completion, err
}

func (f Finalizer) updateClosedActivations(ctx context.Context) error {
	ids, err := f.listClosedActivations(ctx)
	if err != nil {
		return fmt.Errorf("list closed %s activations: %w", f.Lease.Holder().Kind, err)
	}
	slices.Sort(ids)
	// The control database writes one chunk while ClickHouse aggregates the next.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for activationIDs := range slices.Chunk(ids, store.MaxRecords) {
		group.Go(func() error {
			summaries, err := f.Target.ListActivationSummaries(ctx, f.Lease.Holder().Kind, activationIDs)
			if err != nil {
				return fmt.Errorf("aggregate results of %d activations: %w", len(activationIDs), err)
			}
			return f.Lease.WriteAll(ctx, summaries, f.Control.MergeActivationSummaries)
		})
	}
	return group.Wait()
}

// listClosedActivations returns the ids of the activations that a backfill added rows to, or whose window ends
// after the watermark and at or before the cutoff.
func (f Finalizer) listClosedActivations(ctx context.Context) ([]int64, error) {
	current := f.Lease.Snapshot()
	if current.Backfill {
		return f.Target.ListPassActivationIDs(ctx, current.Kind, current.ID)
	}
	firstStartEndingAfter := func(end model.LocalTime) model.LocalTime {
		return max(end, model.MinLocalTime) - model.Day + model.Second
	}
	activations, err := f.Control.ListActivationKeys(ctx, current.Kind, firstStartEndingAfter(current.From), firstStartEndingAfter(current.Cutoff))
	ids := make([]int64, len(activations))
	for i, activation := range activations {
		ids[i] = activation.ID
	}
	return ids, err
}

func (f Finalizer) extendFleets(ctx context.Context, completion *state.Completion) error {
	current := f.Lease.Snapshot()
	serials, err := f.Target.ListPassSerials(ctx, current.Kind, current.ID)
	if err != nil {
		return fmt.Errorf("list serials of pass %d: %w", current.ID, err)
	}
	devices, unresolved, err := f.Devices.Resolve(ctx, serials)
	if err != nil {
		return err
	}
	if err := model.NewUnstorableError(current.Kind, f.Devices.FindUnstorableValues(devices)); err != nil {
		return err
	}
	newlyUnresolved, err := f.filterNewSerials(ctx, unresolved)
	if err != nil {
		return err
	}
	for _, serial := range newlyUnresolved {
		f.Log.Warn("a serial is not in cpe, so it is omitted from the fleet", "testId", serial.AnchorID, "serial", serial.Serial)
	}
	completion.DevicesUnresolved = int64(len(unresolved))
	completion.DevicesFirstUnresolved = int64(len(newlyUnresolved))
	return f.Lease.WriteAll(ctx, devices, f.Control.InsertDevices)
}

// filterNewSerials returns the serials that have no rows in an earlier pass. serials must be sorted by anchor.
func (f Finalizer) filterNewSerials(ctx context.Context, serials []model.CampaignSerial) ([]model.CampaignSerial, error) {
	current := f.Lease.Snapshot()
	if current.StoredRows == 0 {
		return serials, nil
	}
	var anchorIDs []int64
	for _, serial := range serials {
		anchorIDs = append(anchorIDs, serial.AnchorID)
	}
	measured := map[model.CampaignSerial]bool{}
	for anchorChunk := range slices.Chunk(slices.Compact(anchorIDs), store.MaxRecords) {
		earlierSerials, err := f.Target.ListEarlierSerials(ctx, current.Kind, current.ID, anchorChunk)
		if err != nil {
			return nil, fmt.Errorf("list serials of passes before %d: %w", current.ID, err)
		}
		for _, serial := range earlierSerials {
			measured[serial] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(serials), func(m model.CampaignSerial) bool { return measured[m] }), nil
}
