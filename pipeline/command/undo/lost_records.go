package undo

import (
	"context"
	"math"

	"github.com/fccimport/fccimport/pipeline/model"
)

// lostRowRecords are the control records that may belong to the lost rows of a remaining pass.
type lostRowRecords struct {
	activationIDs []int64
	anchorIDs     map[int64]bool
	serials       []model.CampaignSerial
}

// findRecordsOfLostRows returns the records below watermark that have no stored row. While a loss is not accepted, those
// rows may return from a backup, so it returns every record below watermark.
func (p *Plan) findRecordsOfLostRows(ctx context.Context, activations []model.Activation, devices []model.Device, watermark model.LocalTime) (lostRowRecords, error) {
	lost := lostRowRecords{anchorIDs: map[int64]bool{}}
	var missingCount, lostCount int64
	for _, account := range p.accounting.Passes {
		if pass := p.history.FindPass(account.PassID); account.PassID < p.FromPass && pass != nil && !pass.IsUndone() {
			missingCount += account.Missing
			lostCount += account.Lost
		}
	}
	if missingCount+lostCount == 0 {
		return lost, nil
	}
	storedActivationIDs, err := p.session.remover.ListActivationsBefore(ctx, p.Kind, math.MaxInt64)
	if err != nil {
		return lost, err
	}
	storedSerials, err := p.session.remover.ListSerialsBefore(ctx, p.Kind, math.MaxInt64)
	if err != nil {
		return lost, err
	}
	hasRows := newSet(storedActivationIDs)
	for _, activation := range activations {
		if activation.Window < watermark && (missingCount > 0 || !hasRows[activation.ID]) {
			lost.activationIDs = append(lost.activationIDs, activation.ID)
			lost.anchorIDs[activation.AnchorID] = true
		}
	}
	isMeasured := newSet(storedSerials)
	for _, device := range devices {
		if !isMeasured[device.CampaignSerial] || missingCount > 0 && lost.anchorIDs[device.AnchorID] {
			lost.serials = append(lost.serials, device.CampaignSerial)
		}
	}
	return lost, nil
}
