package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// reuseIDs reassigns every source id to a different test, as after a TRUNCATE, and adds a row. Under any
// faults, passes and backfills must then store nothing, and fail with the source mismatch error.
func (w *simulation) reuseIDs(kind model.Kind) {
	storedCount := len(w.target.Rows(kind))
	rows := w.legacy.Rows(kind)
	if len(rows) < 3 {
		return
	}
	request := pipeline.Request{Kinds: []model.Kind{kind}}
	w.withLock(func() {
		for _, state := range rows {
			state.Start += 7 * model.Second
			w.legacy.PutRows(kind, state)
		}
		w.legacy.insertRandomRow(kind, w.legacy.allocateID(kind), dayCount+1)
		w.idsReused = true
		w.faultsLeft = w.random.IntN(4)
		request.Backfill = w.random.IntN(2) == 0
		w.events["tables with reused ids"]++
	})
	previousState := w.listStates()[slices.Index(model.Kinds(), kind)]
	for startTime := time.Now(); !w.recordViolation(nil); time.Sleep(w.staleAfter) {
		state := w.listStates()[slices.Index(model.Kinds(), kind)]
		switch {
		case len(w.target.Rows(kind)) != storedCount || state.ID != previousState.ID && state.State == model.Completed:
			w.recordViolation(fmt.Errorf("%s pass %d continued although the source ids were reused", kind, state.ID))
		case state.LastErrorCode == errcode.SourceChanged:
			return
		case time.Since(startTime) > stepTimeout:
			w.recordViolation(fmt.Errorf("%s did not fail within %s", kind, stepTimeout))
		}
		var p *process
		w.withLock(func() { p = w.pickProcess() })
		_, _ = p.service.Start(context.Background(), request) // An injected fault may fail it.
	}
}
