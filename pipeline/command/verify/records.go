package verify

import (
	"context"
	"slices"
	"sort"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// controlRecords is a snapshot of the control database's records for one kind, indexed by id.
type controlRecords struct {
	state           model.ImportState
	history         *state.History
	passes          map[int64]*model.Pass // excludes undone passes
	watermarkPasses []*model.Pass         // completed passes that advanced the watermark, oldest first

	exceptions []model.Exception // oldest first
	// Active exceptions: the excluded ids, and the fingerprint of each accepted difference.
	excludedIDs          map[int64]bool
	acceptedFingerprints map[int64]string

	// Set by loadCampaigns.
	campaigns      compare.Campaigns
	anchorList     []model.Anchor
	anchors        map[int64]*model.Anchor
	anchorsByGroup map[int64]*model.Anchor
	activations    map[int64]*model.Activation
	fleets         map[model.CampaignSerial]*model.Device
}

// loadHistory reads the passes and exceptions of current's kind.
func loadHistory(ctx context.Context, control store.Control, current *model.ImportState) (*controlRecords, error) {
	history, err := state.LoadHistoryOf(ctx, control, current)
	if err != nil {
		return nil, err
	}
	exceptions, err := control.ListExceptions(ctx, current.Kind, store.AllRecords)
	if err != nil {
		return nil, err
	}
	slices.Reverse(exceptions)
	r := &controlRecords{
		state: *current, history: history, passes: map[int64]*model.Pass{},
		exceptions: exceptions, excludedIDs: map[int64]bool{}, acceptedFingerprints: map[int64]string{},
	}
	for i := range history.Passes {
		if pass := &history.Passes[i]; !pass.IsUndone() && pass.ID <= current.ID {
			r.passes[pass.ID] = pass
			if pass.State == model.Completed && !pass.Backfill && pass.Cutoff > pass.From {
				r.watermarkPasses = append(r.watermarkPasses, pass)
			}
		}
	}
	for _, exception := range exceptions {
		switch {
		case !exception.IsActive():
		case exception.Type == model.Excluded:
			r.excludedIDs[exception.ResultID] = true
		default:
			r.acceptedFingerprints[exception.ResultID] = exception.Fingerprint
		}
	}
	return r, nil
}

// loadCampaigns reads the anchors, activations and fleets.
func (r *controlRecords) loadCampaigns(ctx context.Context, control store.Control) error {
	anchors, err := control.ListAnchors(ctx, r.state.Kind)
	if err != nil {
		return err
	}
	activations, err := control.ListActivations(ctx, r.state.Kind)
	if err != nil {
		return err
	}
	devices, err := control.ListFleetDevices(ctx, r.state.Kind)
	if err != nil {
		return err
	}
	r.anchorList = anchors
	r.campaigns = compare.NewCampaigns(anchors)
	r.anchors = indexBy(anchors, func(a *model.Anchor) int64 { return a.ID })
	r.anchorsByGroup = indexBy(anchors, func(a *model.Anchor) int64 { return a.GroupID })
	r.activations = indexBy(activations, func(activation *model.Activation) int64 { return activation.ID })
	r.fleets = indexBy(devices, func(d *model.Device) model.CampaignSerial { return d.CampaignSerial })
	return nil
}

// getOrCreate returns the map's value for key, inserting a new zero value if there is none.
func getOrCreate[K comparable, V any](entries map[K]*V, key K) *V {
	value := entries[key]
	if value == nil {
		value = new(V)
		entries[key] = value
	}
	return value
}

func indexBy[T any, K comparable](items []T, key func(*T) K) map[K]*T {
	byKey := make(map[K]*T, len(items))
	for i := range items {
		byKey[key(&items[i])] = &items[i]
	}
	return byKey
}

func (r *controlRecords) getReferences(row *model.StoredRow) references {
	return references{r.anchors[row.AnchorID], r.activations[row.ActivationID], r.passes[row.PassID]}
}

// isPassUnfinished reports whether pass is in progress, or started after the records were loaded.
func (r *controlRecords) isPassUnfinished(pass int64) bool {
	return pass > r.state.ID || pass == r.state.ID && r.isPassInProgress()
}

// isPassInProgress reports whether the last pass may have stored rows above the watermark. A pass that failed
// before its first batch has not, so a row with its id is from a pass missing from the control database.
func (r *controlRecords) isPassInProgress() bool {
	return r.state.State == model.Running || r.state.IsResumable()
}

// isLateRow reports whether row.ID is above the MaxID of the pass that covered the row's day.
func (r *controlRecords) isLateRow(row *model.Row) bool {
	index := sort.Search(len(r.watermarkPasses), func(i int) bool { return r.watermarkPasses[i].Cutoff > row.Start })
	return index < len(r.watermarkPasses) && (!r.watermarkPasses[index].MaxID.Valid || row.ID > r.watermarkPasses[index].MaxID.Int64)
}

// isRowUnfinished reports whether a stored row is beyond the watermark because its pass has not completed.
func (r *controlRecords) isRowUnfinished(row *model.StoredRow) bool {
	return row.LocalStart() >= r.state.Watermark && r.isPassUnfinished(row.PassID)
}
