package undo

import (
	"context"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// orphanRecords lists the control records that must be deleted or updated to match the remaining passes.
type orphanRecords struct {
	anchors         []model.Anchor
	devices         []model.Device
	activationIDs   []int64
	reopenedIDs     []int64
	closedSummaries map[int64]model.MeasurementSummary // activations that stay closed, whose time range may shrink
	liveAnchorCount int
}

func newSet[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// findOrphanRecords derives the orphans from the remaining rows, because a record does not store which pass created it.
func (p *Plan) findOrphanRecords(ctx context.Context, watermark model.LocalTime) (*orphanRecords, error) {
	s := p.session
	keptActivationIDs, err := s.remover.ListActivationsBefore(ctx, p.Kind, p.firstRemovedPassID)
	if err != nil {
		return nil, err
	}
	keptSerials, err := s.remover.ListSerialsBefore(ctx, p.Kind, p.firstRemovedPassID)
	if err != nil {
		return nil, err
	}
	anchors, err := s.control.ListAnchors(ctx, p.Kind)
	if err != nil {
		return nil, err
	}
	activations, err := s.control.ListActivations(ctx, p.Kind)
	if err != nil {
		return nil, err
	}
	devices, err := s.control.ListFleetDevices(ctx, p.Kind)
	if err != nil {
		return nil, err
	}
	live, err := state.FindLiveRecords(ctx, s.control, s.target, p.Kind, listAnchorIDs(anchors))
	if err != nil {
		return nil, err
	}
	lost, err := p.findRecordsOfLostRows(ctx, activations, devices, watermark)
	if err != nil {
		return nil, err
	}
	keptActivationIDs = append(keptActivationIDs, lost.activationIDs...)
	keptSerials = append(keptSerials, lost.serials...)
	anchors = slices.DeleteFunc(anchors, func(anchor model.Anchor) bool { return lost.anchorIDs[anchor.ID] })
	orphans := &orphanRecords{closedSummaries: map[int64]model.MeasurementSummary{}}
	orphans.classifyActivations(slices.DeleteFunc(activations, func(a model.Activation) bool { return live.ActivationIDs[a.ID] }), newSet(keptActivationIDs), watermark)
	orphans.classifyCampaigns(anchors, devices, keptSerials, live.AnchorIDs)
	return orphans, nil
}

func listAnchorIDs(anchors []model.Anchor) (ids []int64) {
	for _, anchor := range anchors {
		ids = append(ids, anchor.ID)
	}
	return ids
}

func (o *orphanRecords) classifyActivations(activations []model.Activation, keptIDs map[int64]bool, watermark model.LocalTime) {
	for _, activation := range activations {
		switch {
		case !keptIDs[activation.ID]:
			o.activationIDs = append(o.activationIDs, activation.ID)
		case activation.Window+model.Day <= watermark:
			o.closedSummaries[activation.ID] = activation.MeasurementSummary
		case !activation.StartedAt.IsZero():
			o.reopenedIDs = append(o.reopenedIDs, activation.ID)
		}
	}
}

// classifyCampaigns keeps the whole fleet of a live anchor, because a device record does not store who wrote it.
func (o *orphanRecords) classifyCampaigns(anchors []model.Anchor, devices []model.Device, keptSerials []model.CampaignSerial, liveAnchorIDs map[int64]bool) {
	isKeptSerial := newSet(keptSerials)
	keptAnchorIDs := map[int64]bool{}
	for _, serial := range keptSerials {
		keptAnchorIDs[serial.AnchorID] = true
	}
	o.devices = slices.DeleteFunc(devices, func(device model.Device) bool {
		return isKeptSerial[device.CampaignSerial] || liveAnchorIDs[device.AnchorID]
	})
	for _, anchor := range anchors {
		switch {
		case keptAnchorIDs[anchor.ID]:
		case liveAnchorIDs[anchor.ID]:
			o.liveAnchorCount++
		default:
			o.anchors = append(o.anchors, anchor)
		}
	}
}

// deleteOrphanRecords deletes anchors last, because activations and devices are looked up by anchor.
func (p *Plan) deleteOrphanRecords(ctx context.Context, lease *state.Lease) error {
	undoStore := p.session.undoStore
	if err := lease.WriteAll(ctx, p.orphans.activationIDs, undoStore.DeleteActivations); err != nil {
		return err
	}
	cpeIDsByAnchor := map[int64][]int64{}
	for _, device := range p.orphans.devices {
		cpeIDsByAnchor[device.AnchorID] = append(cpeIDsByAnchor[device.AnchorID], device.CPEID)
	}
	for _, anchorID := range slices.Sorted(maps.Keys(cpeIDsByAnchor)) {
		err := lease.WriteAll(ctx, cpeIDsByAnchor[anchorID], func(ctx context.Context, holder model.Holder, cpeIDs []int64) error {
			return undoStore.DeleteDevices(ctx, holder, anchorID, cpeIDs)
		})
		if err != nil {
			return err
		}
	}
	return lease.WriteAll(ctx, listAnchorIDs(p.orphans.anchors), undoStore.DeleteAnchors)
}

// updateSummaries clears the summary of each reopened activation, and recomputes those that differ from the remaining rows.
func (p *Plan) updateSummaries(ctx context.Context, lease *state.Lease) error {
	s := p.session
	for activationIDs := range slices.Chunk(slices.Sorted(maps.Keys(p.orphans.closedSummaries)), store.MaxRecords) {
		summaries, err := s.target.ListActivationSummaries(ctx, p.Kind, activationIDs)
		if err != nil {
			return err
		}
		summaries = slices.DeleteFunc(summaries, func(current model.ActivationSummary) bool {
			previous := p.orphans.closedSummaries[current.ActivationID]
			return previous.StartedAt.Equal(current.StartedAt) && previous.FinishedAt.Equal(current.FinishedAt) && previous.DeviceCount == current.DeviceCount
		})
		changedIDs := make([]int64, len(summaries))
		for i, summary := range summaries {
			changedIDs[i] = summary.ActivationID
		}
		if err := lease.WriteAll(ctx, changedIDs, s.undoStore.ClearActivationSummaries); err != nil {
			return err
		}
		if err := lease.WriteAll(ctx, summaries, s.control.MergeActivationSummaries); err != nil {
			return err
		}
	}
	return lease.WriteAll(ctx, p.orphans.reopenedIDs, s.undoStore.ClearActivationSummaries)
}
