package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/finalize"
	"github.com/fccimport/fccimport/pipeline/state"
)

type passSerial struct {
	pass int64
	model.CampaignSerial
}

// checkFleets compares the fleets with the measured devices. The cpe table changes, so a measured
// serial may be in no fleet, but only up to its pass's DevicesUnresolved.
func checkFleets(ctx context.Context, in *input, stored *scanResult) (*Report, error) {
	part, err := findUnmeasuredDevices(ctx, in, stored.fleetDevices)
	if err != nil || !in.hasSource() {
		return part, err
	}
	byPass := map[int64][]model.CampaignSerial{}
	serialsWithoutFleet := map[model.CampaignSerial]bool{}
	for entry := range stored.serialsWithoutFleet {
		byPass[entry.pass] = append(byPass[entry.pass], entry.CampaignSerial)
		serialsWithoutFleet[entry.CampaignSerial] = true
	}
	resolver := finalize.NewDeviceResolver(in.engine.Reader, in.control)
	devices, unresolved, err := resolver.Resolve(ctx, slices.Collect(maps.Keys(serialsWithoutFleet)))
	if err != nil {
		return nil, fmt.Errorf("resolve %d %s serials that are in no fleet: %w", len(serialsWithoutFleet), in.kind, err)
	}
	missingSerials := findMissingFleetSerials(in.records, byPass, devices, unresolved)
	if len(missingSerials) > 0 {
		// A serial that has left cpe may have been a later serial of a fleet device that has changed since.
		hasChangedDevice, err := findChangedFleets(ctx, resolver, in.records)
		if err != nil {
			return nil, fmt.Errorf("resolve the %s fleets: %w", in.kind, err)
		}
		unresolved = slices.DeleteFunc(unresolved, func(m model.CampaignSerial) bool { return hasChangedDevice[m.AnchorID] })
		missingSerials = findMissingFleetSerials(in.records, byPass, devices, unresolved)
	}
	for campaignSerial := range missingSerials {
		part.Fleets.addFinding(campaignSerial.AnchorID, fmt.Sprintf("serial %q was measured, and is missing from the fleet", campaignSerial.Serial))
	}
	if newDevices := slices.DeleteFunc(devices, func(d model.Device) bool { return missingSerials[d.CampaignSerial] }); len(newDevices) > 0 {
		part.addNote("%d measured serial(s) are in no fleet and now in cpe, such as %q in test %d; no more than were counted as unresolved",
			len(newDevices), newDevices[0].Serial, newDevices[0].AnchorID)
	}
	return part, nil
}

// findUnmeasuredDevices reports the fleet devices that have no stored row. Each lost row may have been a device's only one.
func findUnmeasuredDevices(ctx context.Context, in *input, measuredDevices map[*model.Device]bool) (*Report, error) {
	part := new(Report)
	if in.hasDates() || len(in.Passes) > 0 || in.records.state.IsResumable() {
		return part, nil
	}
	serialsByAnchor := map[int64][]string{}
	for campaignSerial, device := range in.records.fleets {
		if !measuredDevices[device] && in.selectsAnchor(campaignSerial.AnchorID) {
			serialsByAnchor[campaignSerial.AnchorID] = append(serialsByAnchor[campaignSerial.AnchorID], campaignSerial.Serial)
		}
	}
	if len(serialsByAnchor) == 0 {
		return part, nil
	}
	anchorIDs := slices.Sorted(maps.Keys(serialsByAnchor))
	live, err := state.FindLiveRecords(ctx, in.control, in.target, in.kind, anchorIDs)
	if err != nil {
		return nil, fmt.Errorf("find the live records of %d %s anchors: %w", len(anchorIDs), in.kind, err)
	}
	for _, anchorID := range anchorIDs {
		if live.AnchorIDs[anchorID] {
			part.addNote("%d fleet device(s) of test %d have no imported measurement; the platform has live records in that test", len(serialsByAnchor[anchorID]), anchorID)
			continue
		}
		for _, serial := range serialsByAnchor[anchorID] {
			part.Fleets.addFinding(anchorID, fmt.Sprintf("serial %q is in the fleet, and has no measurement", serial))
		}
	}
	if deviceCount := part.Fleets.Count; deviceCount > 0 && deviceCount <= countLostRows(in.listReflectedLosses()) {
		part.Fleets = Findings{}
		part.addNote("%d fleet device(s) have no measurement, since their rows were lost", deviceCount)
	}
	return part, nil
}

// findChangedFleets returns the anchors with a fleet device whose cpe row is deleted or has another serial.
func findChangedFleets(ctx context.Context, resolver *finalize.DeviceResolver, records *controlRecords) (map[int64]bool, error) {
	// Without an anchor, a serial is in no fleet, so the resolver looks it up.
	var serials []model.CampaignSerial
	for campaignSerial := range records.fleets {
		serials = append(serials, model.CampaignSerial{Serial: campaignSerial.Serial})
	}
	devices, _, err := resolver.Resolve(ctx, serials)
	bySerial := model.IndexBy(devices, func(device model.Device) string { return device.Serial })
	anchorIDs := map[int64]bool{}
	for campaignSerial, device := range records.fleets {
		if current, found := bySerial[campaignSerial.Serial]; !found || current.CPEID != device.CPEID {
			anchorIDs[campaignSerial.AnchorID] = true
		}
	}
	return anchorIDs, err
}

// findMissingFleetSerials returns the serials that their pass should have added to a fleet. Of the serials in byPass,
// devices are in cpe and unresolved are not; the others belong to a device that is in the fleet under an earlier serial.
func findMissingFleetSerials(records *controlRecords, byPass map[int64][]model.CampaignSerial, devices []model.Device,
	unresolved []model.CampaignSerial,
) map[model.CampaignSerial]bool {
	isInCPE := map[model.CampaignSerial]bool{}
	for _, campaignSerial := range unresolved {
		isInCPE[campaignSerial] = false
	}
	for _, device := range devices {
		isInCPE[device.CampaignSerial] = true
	}
	hasFleet := map[int64]bool{}
	for campaignSerial := range records.fleets {
		hasFleet[campaignSerial.AnchorID] = true
	}
	missingSerials := map[model.CampaignSerial]bool{}
	for passID, campaignSerials := range byPass {
		campaignSerials = slices.DeleteFunc(slices.Clone(campaignSerials), func(m model.CampaignSerial) bool { _, isListed := isInCPE[m]; return !isListed })
		if pass := records.passes[passID]; pass == nil || int64(len(campaignSerials)) <= pass.DevicesUnresolved {
			continue
		}
		anyInCPE := slices.ContainsFunc(campaignSerials, func(m model.CampaignSerial) bool { return isInCPE[m] })
		for _, campaignSerial := range campaignSerials {
			// A fleet device may have had the serial for a while, so its absence from cpe proves nothing.
			if isInCPE[campaignSerial] || !anyInCPE && !hasFleet[campaignSerial.AnchorID] {
				missingSerials[campaignSerial] = true
			}
		}
	}
	return missingSerials
}
