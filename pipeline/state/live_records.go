package state

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// LiveRecords are the ids that the platform's own activations and rows refer to.
// The platform may have added devices to the fleets of these anchors.
type LiveRecords struct{ AnchorIDs, ActivationIDs map[int64]bool }

// FindLiveRecords returns the live references to anchorIDs, which are anchors of kind.
func FindLiveRecords(ctx context.Context, control store.CampaignStore, target store.SummaryReader, kind model.Kind, anchorIDs []int64) (LiveRecords, error) {
	liveAnchorIDs, err := control.ListLiveAnchorIDs(ctx, kind)
	if err != nil {
		return LiveRecords{}, err
	}
	live := LiveRecords{map[int64]bool{}, map[int64]bool{}}
	for _, id := range liveAnchorIDs {
		live.AnchorIDs[id] = true
	}
	for chunk := range slices.Chunk(anchorIDs, store.MaxRecords) {
		keys, err := target.ListLiveKeys(ctx, kind, chunk)
		if err != nil {
			return LiveRecords{}, err
		}
		for _, key := range keys {
			live.AnchorIDs[key.AnchorID] = true
			live.ActivationIDs[key.ActivationID] = true
		}
	}
	return live, nil
}
