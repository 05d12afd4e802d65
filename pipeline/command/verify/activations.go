package verify

import (
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// activationStats aggregates the stored rows of an activation. Times are Unix milliseconds.
type activationStats struct{ startMillis, endMillis, deviceCount int64 }

// checkActivations compares each activation that starts below the watermark with its stored rows. An activation keeps
// describing its lost rows, so it may record more than is stored, by as many rows in all as were accepted as lost.
func checkActivations(in *input, statsByActivation map[store.SortKey]*activationStats) *Report {
	part := new(Report)
	zone := model.NewZone(in.engine.Zone)
	watermark := in.records.state.Watermark
	losingPasses := in.listReflectedLosses()
	var afterLoss Findings
	var impliedLostRows int64
	for id, activation := range in.records.activations {
		stats := statsByActivation[store.SortKey{AnchorID: activation.AnchorID, ActivationID: id}]
		windowEnd := activation.Window + model.Day
		// An activation that was not scanned may have all its rows outside the selection.
		isSelected := len(in.Passes) == 0 && in.selectsAnchor(activation.AnchorID) && in.containsTime(activation.Window) && in.containsTime(windowEnd-1)
		if activation.Window >= watermark || stats == nil && !isSelected {
			continue
		}
		windowColumns := validateWindow(activation, in.records.anchors[activation.AnchorID], zone)
		var summaryColumns []string
		if windowEnd <= watermark {
			summaryColumns = validateSummary(&activation.MeasurementSummary, stats)
		}
		if len(windowColumns)+len(summaryColumns) == 0 {
			continue
		}
		findings := &part.Activations
		lostRows := countImpliedLostRows(&activation.MeasurementSummary, stats)
		if len(windowColumns) == 0 && lostRows > 0 && overlapsAnyPass(activation, losingPasses, in.records) {
			findings = &afterLoss
			impliedLostRows += lostRows
		}
		findings.addFinding(id, strings.Join(append(windowColumns, summaryColumns...), ", "))
	}
	if impliedLostRows > countLostRows(losingPasses) {
		part.Activations.merge(&afterLoss)
	} else if afterLoss.Count > 0 {
		part.addNote("%d activation(s) still record the times or devices of rows that were lost", afterLoss.Count)
	}
	return part
}

func overlapsAnyPass(activation *model.Activation, accounts []state.PassAccount, records *controlRecords) bool {
	window := Selection{From: activation.Window, Before: activation.Window + model.Day}
	return slices.ContainsFunc(accounts, func(account state.PassAccount) bool {
		return window.overlapsPass(records.history.FindPass(account.PassID))
	})
}

func validateWindow(activation *model.Activation, anchor *model.Anchor, zone *model.Zone) []string {
	if anchor == nil {
		return []string{"test_id"}
	}
	return listInvalidColumns(
		columnCheck{"domain_id", activation.DomainID == anchor.DomainID},
		columnCheck{"legacy_window_start", activation.Window%model.Day == anchor.WindowTime},
		columnCheck{"window_start_at", activation.WindowStartAt.Equal(zone.UTC(activation.Window))},
		columnCheck{"window_end_at", activation.WindowEndAt.Equal(zone.UTC(activation.Window + model.Day))},
	)
}

func validateSummary(summary *model.MeasurementSummary, stats *activationStats) []string {
	switch {
	case stats == nil && summary.StartedAt.IsZero() && summary.FinishedAt.IsZero() && summary.DeviceCount == 0:
		// It was created for a batch whose rows were later deleted or excluded, and has no values to check.
		return nil
	case stats == nil:
		return []string{"it has no measurement"}
	}
	return listInvalidColumns(
		columnCheck{"started_at", summary.StartedAt.Equal(time.UnixMilli(stats.startMillis))},
		columnCheck{"finished_at", summary.FinishedAt.Equal(time.UnixMilli(stats.endMillis))},
		columnCheck{"device_count", summary.DeviceCount == stats.deviceCount},
	)
}

// countImpliedLostRows returns the least number of lost rows that explains why summary differs from stats, or 0 if no loss can.
func countImpliedLostRows(summary *model.MeasurementSummary, stats *activationStats) int64 {
	if stats == nil {
		return max(summary.DeviceCount, 1)
	}
	if summary.StartedAt.UnixMilli() > stats.startMillis || summary.FinishedAt.UnixMilli() < stats.endMillis || summary.DeviceCount < stats.deviceCount {
		return 0
	}
	return max(summary.DeviceCount-stats.deviceCount, 1)
}
