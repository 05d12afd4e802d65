package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// History is a kind's import state and all its passes.
type History struct {
	Current model.ImportState
	// Passes are in id order, and include the current pass and undone passes.
	Passes []model.Pass
}

// LoadHistory reads the history of kind.
func LoadHistory(ctx context.Context, control Store, kind model.Kind) (*History, error) {
	states, err := control.ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	return LoadHistoryOf(ctx, control, SelectKind(states, kind))
}

// LoadHistoryOf reads the passes of an import state that was read before.
func LoadHistoryOf(ctx context.Context, control store.HistoryStore, current *model.ImportState) (*History, error) {
	passes, err := control.ListPasses(ctx, current.Kind, store.AllRecords)
	if err != nil {
		return nil, err
	}
	// A canceled undo leaves the records that it inserted for unrecorded passes. Their rows remain unaccounted.
	passes = slices.DeleteFunc(passes, func(pass model.Pass) bool {
		return isInsertedByUndo(&pass) && !pass.IsUndone() && (current.UndoFrom == 0 || pass.ID < current.UndoFrom)
	})
	if current.ID != 0 && !slices.ContainsFunc(passes, func(pass model.Pass) bool { return pass.ID == current.ID }) {
		passes = append(passes, current.Pass)
	}
	for i := range passes {
		passes[i] = MergeCurrentPass(passes[i], current)
	}
	slices.SortFunc(passes, func(a, b model.Pass) int { return cmp.Compare(a.ID, b.ID) })
	return &History{Current: *current, Passes: passes}, nil
}

func isInsertedByUndo(pass *model.Pass) bool {
	return pass.Attempts == 0 && pass.State == model.Idle && pass.Zone == ""
}

// MergeCurrentPass returns the latest record of an archived pass of current's kind. The history is
// written only when an attempt starts or ends, so the import state is more recent, unless an undo has overwritten it.
func MergeCurrentPass(archived model.Pass, current *model.ImportState) model.Pass {
	if archived.ID == current.ID && current.UndoFrom == 0 && !archived.IsUndone() {
		pass := current.Pass
		pass.Login = archived.Login
		return pass
	}
	if archived.State == model.Running { // Its holder crashed.
		archived.State = model.Idle
	}
	return archived
}

// FindPass returns the pass with id, or nil.
func (h *History) FindPass(id int64) *model.Pass {
	index, found := slices.BinarySearchFunc(h.Passes, id, func(pass model.Pass, id int64) int { return cmp.Compare(pass.ID, id) })
	if !found {
		return nil
	}
	return &h.Passes[index]
}

// ListPassIDsFrom returns firstID and the ids of all later passes.
func (h *History) ListPassIDsFrom(firstID int64) []int64 {
	ids := []int64{firstID}
	for _, pass := range h.Passes {
		if pass.ID > firstID {
			ids = append(ids, pass.ID)
		}
	}
	return ids
}
