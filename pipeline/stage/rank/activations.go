package rank

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
)

// ActivationLister is the part of the control database that lists activation ids.
type ActivationLister interface {
	ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error)
}

// LoadActivationIDs sets each window's ID to that of its activation, or to 0 if none exists.
func LoadActivationIDs(ctx context.Context, control ActivationLister, kind model.Kind, windows []*model.Window) error {
	type key struct {
		anchorID int64
		window   model.LocalTime
	}
	from := windows[0].Window
	last := from
	for _, w := range windows {
		from = min(from, w.Window)
		last = max(last, w.Window)
	}
	activations, err := control.ListActivationKeys(ctx, kind, from, last+model.Second)
	byKey := model.IndexBy(activations, func(activation model.ActivationKey) key { return key{activation.AnchorID, activation.Window} })
	for _, w := range windows {
		w.ID = byKey[key{w.AnchorID, w.Window}].ID
	}
	return err
}
