package undo

import (
	"context"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/finalize"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

// countOnlyCopyRecords counts the orphan anchors and devices that an import with the settings of any group would not recreate.
func (p *Plan) countOnlyCopyRecords(ctx context.Context, groups []*passGroup) error {
	anchors := slices.Clone(p.orphans.anchors)
	devices, unmeasuredDevices, err := p.splitMeasuredDevices(ctx)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if group.reader == nil {
			continue
		}
		anchors, err = removeRestorableAnchors(ctx, group.reader, anchors)
		if err != nil {
			return err
		}
		devices, err = removeRestorableDevices(ctx, group.reader, devices)
		if err != nil {
			return err
		}
	}
	for _, anchor := range anchors {
		p.OnlyCopies.Anchors++
		p.OnlyCopies.GroupIDs = insertExample(p.OnlyCopies.GroupIDs, anchor.GroupID)
	}
	for _, device := range append(devices, unmeasuredDevices...) {
		p.OnlyCopies.Devices++
		p.OnlyCopies.Serials = insertExample(p.OnlyCopies.Serials, device.Serial)
	}
	return nil
}

// splitMeasuredDevices separates the orphan devices that have no row, and that an import therefore did not write.
// Once rows are lost or deleted, any device may have had one.
func (p *Plan) splitMeasuredDevices(ctx context.Context) (measured, unmeasured []model.Device, err error) {
	if total := p.accounting.SumPasses(); len(p.orphans.devices) == 0 || p.Resumes || total.Missing+total.Lost > 0 {
		return slices.Clone(p.orphans.devices), nil, nil
	}
	serials, err := p.session.remover.ListSerialsBefore(ctx, p.Kind, math.MaxInt64)
	if err != nil {
		return nil, nil, err
	}
	isMeasured := newSet(serials)
	for _, device := range p.orphans.devices {
		if isMeasured[device.CampaignSerial] {
			measured = append(measured, device)
		} else {
			unmeasured = append(unmeasured, device)
		}
	}
	return measured, unmeasured, nil
}

func removeRestorableAnchors(ctx context.Context, reader *read.Reader, anchors []model.Anchor) ([]model.Anchor, error) {
	if len(anchors) == 0 {
		return nil, nil
	}
	groups, err := reader.ListGroups(ctx)
	if err != nil {
		return nil, err
	}
	campaigns := model.NewCampaigns(reader.Kind, groups)
	return slices.DeleteFunc(anchors, func(stored model.Anchor) bool {
		rebuilt := campaigns.GetByGroupID(stored.GroupID)
		return isRestored(stored.Name, rebuilt.Name) && isRestored(stored.DomainID, rebuilt.DomainID) &&
			isRestored(stored.DurationSeconds, rebuilt.DurationSeconds) && isRestored(stored.WindowTime, rebuilt.WindowTime)
	}), nil
}

func removeRestorableDevices(ctx context.Context, reader *read.Reader, devices []model.Device) ([]model.Device, error) {
	serials := make([]model.CampaignSerial, len(devices))
	for i := range devices {
		serials[i] = devices[i].CampaignSerial
	}
	resolved, _, err := finalize.NewDeviceResolver(reader, emptyFleets{}).Resolve(ctx, serials)
	if err != nil {
		return nil, err
	}
	bySerial := model.IndexBy(resolved, func(device model.Device) model.CampaignSerial { return device.CampaignSerial })
	return slices.DeleteFunc(devices, func(stored model.Device) bool {
		rebuilt, found := bySerial[stored.CampaignSerial]
		return found && stored.CPEID == rebuilt.CPEID && isRestored(stored.Manufacturer, rebuilt.Manufacturer) && isRestored(stored.Model, rebuilt.Model)
	}), nil
}

// isRestored reports whether replacing stored by rebuilt loses nothing. The zero value is what an import writes if the source has none.
func isRestored[T comparable](stored, rebuilt T) bool {
	var zero T
	return stored == zero || stored == rebuilt
}

// emptyFleets makes a resolver return the devices of a new import.
type emptyFleets struct{}

func (emptyFleets) ListFleetDevices(context.Context, model.Kind) ([]model.Device, error) {
	return nil, nil
}
