package sim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// checkKind compares the stored data of kind with the reference model, after a pass completes.
func (w *simulation) checkKind(kind model.Kind) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	stored := w.target.Rows(kind)
	reference := w.models[kind]
	actual, err := w.collectOutcome(kind, stored)
	if err != nil {
		return err
	}
	state := w.listStates()[slices.Index(model.Kinds(), kind)]
	var expected *outcome
	if w.isSourceStable {
		expected = reference.computeOutcome(kind, reference.loads)
		expected.totals.RowsLateSkipped = reference.lateRows
	} else {
		// The pass that stores each row depends on timing. The rest of the outcome is derived from that.
		loads, err := w.groupLoadsByPass(kind, stored)
		if err != nil {
			return err
		}
		expected = reference.computeOutcome(kind, loads)
		for _, lateCount := range reference.lateByPass { // checkBacklog validates these counts
			expected.totals.RowsLateSkipped += lateCount
		}
		actual.dropEmptyRecords(expected)
	}
	if actual.totals != expected.totals {
		err = fmt.Errorf("the totals are %+v, expected %+v", actual.totals, expected.totals)
	}
	return cmp.Or(
		compareMaps("row", actual.rows, expected.rows), compareMaps("anchor", actual.anchors, expected.anchors),
		compareMaps("run", actual.runs, expected.runs), compareMaps("device", actual.fleets, expected.fleets), err, w.checkBacklog(state, actual.rows))
}

func (w *simulation) collectOutcome(kind model.Kind, stored []memstore.StoredRow) (*outcome, error) {
	ctx := context.Background()
	actual := newOutcome()
	groups := map[int64]int64{}
	runs := map[model.Activation]runKey{}
	for _, anchor := range must(w.control.ListAnchors(ctx, kind)) {
		groups[anchor.ID] = anchor.GroupID
		anchor.ID = 0
		actual.anchors[anchor.GroupID] = anchor
	}
	for _, run := range must(w.control.ListActivations(ctx, kind)) {
		key := runKey{groups[run.AnchorID], run.Window}
		runs[model.Activation{ID: run.ID, AnchorID: run.AnchorID, DomainID: run.DomainID}] = key
		run.ID = 0
		run.AnchorID = 0
		actual.runs[key] = run
	}
	for _, device := range must(w.control.ListFleetDevices(ctx, kind)) {
		key := campaignSerial{groups[device.AnchorID], device.Serial}
		device.CampaignSerial = model.CampaignSerial{}
		actual.fleets[key] = device
	}
	for _, row := range stored {
		if _, seen := actual.rows[row.ID]; seen {
			return nil, fmt.Errorf("%s id %d is stored twice", kind, row.ID)
		}
		actual.rows[row.ID] = measurement{row.Row, row.DerivedFields, runs[*row.Activation], row.Iteration, row.Backfilled}
	}
	status := must(pipeline.NewService(pipeline.Config{Control: w.control, Zone: w.zone}).GetStatus(ctx, []model.Kind{kind}))[0]
	actual.totals = status.Totals
	actual.totals.RowsImported = status.Totals.Rows()
	actual.totals.RowsSkipped = 0
	return actual, nil
}

// groupLoadsByPass groups the stored ids by pass, and looks up their values in the source.
func (w *simulation) groupLoadsByPass(kind model.Kind, stored []memstore.StoredRow) (loads []load, err error) {
	byPass := map[int64]load{}
	for _, row := range stored {
		versions := w.legacy.tables[kind].rowVersions[row.ID]
		index := slices.IndexFunc(versions, func(version model.Row) bool { return version.Start == row.Start })
		if index < 0 {
			return nil, fmt.Errorf("%s id %d was never in the source", kind, row.ID)
		}
		byPass[row.Batch.Pass] = load{row.Backfilled, append(byPass[row.Batch.Pass].rows, versions[index])}
	}
	for _, pass := range slices.Sorted(maps.Keys(byPass)) {
		loads = append(loads, byPass[pass])
	}
	return loads, nil
}

// dropEmptyRecords ignores the anchors and activations created for a batch whose rows were
// deleted from the source before they were stored. Such an activation must have no summary.
func (o *outcome) dropEmptyRecords(expected *outcome) {
	maps.DeleteFunc(o.anchors, func(group int64, _ model.Anchor) bool { return expected.anchors[group].Kind == "" })
	maps.DeleteFunc(o.runs, func(key runKey, run model.Activation) bool {
		return expected.runs[key].Window == 0 && run.MeasurementSummary == model.MeasurementSummary{}
	})
}

func compareMaps[K, V comparable](label string, actual, expected map[K]V) error {
	for _, entries := range []map[K]V{actual, expected} {
		for key := range entries {
			if actual[key] != expected[key] {
				return fmt.Errorf("%s %+v is\n%+v, expected\n%+v", label, key, actual[key], expected[key])
			}
		}
	}
	return nil
}

func (w *simulation) checkNoMissingRows(kind model.Kind) error {
	stored := w.target.Rows(kind)
	w.events["rows stored"] += len(stored)
	for _, row := range w.legacy.Rows(kind) {
		if !slices.ContainsFunc(stored, func(s memstore.StoredRow) bool { return s.ID == row.ID }) {
			return fmt.Errorf("%s id %d is missing", kind, row.ID)
		}
	}
	return nil
}
