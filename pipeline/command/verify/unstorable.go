package verify

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/finalize"
)

// groupSerial is a serial in a campaign that may have no anchor yet.
type groupSerial struct {
	group  int64
	serial string
}

// findUnstorable reports the campaign and device values that would prevent a backfill of the
// missing rows.
func findUnstorable(ctx context.Context, in *input, missingDevices map[groupSerial]bool) (*Report, error) {
	part := new(Report)
	if len(missingDevices) == 0 {
		return part, nil
	}
	groups, err := in.engine.Reader.RunQuery(ctx, func(ctx context.Context, _ int64) (model.Groups, int64, error) {
		groups, err := in.engine.Reader.Source.ListGroups(ctx, in.kind)
		return groups, int64(len(groups.Groups)), err
	})
	if err != nil {
		return nil, fmt.Errorf("list %s update groups: %w", in.kind, err)
	}
	campaigns := model.NewCampaigns(in.kind, groups)
	reportedGroups := map[int64]bool{}
	var campaignSerials []model.CampaignSerial
	for missingDevice := range missingDevices {
		campaignSerial := model.CampaignSerial{Serial: missingDevice.serial}
		if anchor := in.records.anchorsByGroup[missingDevice.group]; anchor != nil {
			campaignSerial.AnchorID = anchor.ID
		} else if !reportedGroups[missingDevice.group] && !model.IsStorable(campaigns.GetByGroupID(missingDevice.group).Name.String) {
			reportedGroups[missingDevice.group] = true
			part.Unstorable.addFinding(missingDevice.group, "update_group, column name")
		}
		campaignSerials = append(campaignSerials, campaignSerial)
	}
	resolver := finalize.NewDeviceResolver(in.engine.Reader, in.control)
	devices, _, err := resolver.Resolve(ctx, campaignSerials)
	for _, value := range resolver.FindUnstorableValues(devices) {
		part.Unstorable.addFinding(value.ID, value.Table+", column "+value.Column)
	}
	return part, err
}
