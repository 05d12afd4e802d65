package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// scanSnapshot records the source's rows since a pass began to scan. Its spool can span all attempts, so
// the pass has read every row in stableRows, and no row outside observedRows.
type scanSnapshot struct {
	passStart    time.Time
	stableRows   map[int64]model.Row
	observedRows []model.Row
	watermarkID  *int64 // WatermarkID at the start of the pass
}

func (s *scanSnapshot) addRow(row model.Row) { s.observedRows = append(s.observedRows, row) }

func (s *scanSnapshot) removeRows(ids ...int64) {
	for _, id := range ids {
		delete(s.stableRows, id)
	}
}

// observeStateWrite observes each written import state, to detect when the holder scans the source.
func (w *simulation) observeStateWrite(state model.ImportState) {
	w.withLock(func() {
		t := w.legacy.tables[state.Kind]
		if state.Phase == model.Surveying && !state.StartedAt.Equal(t.scan.passStart) {
			rows := w.legacy.Rows(state.Kind)
			t.scan = scanSnapshot{
				passStart: state.StartedAt, observedRows: rows, stableRows: model.IndexBy(rows, func(row model.Row) int64 { return row.ID }),
				watermarkID: model.PointerIf(state.WatermarkID.Int64, state.WatermarkID.Valid),
			}
		}
		if !t.isScanning && state.Phase == model.Surveying {
			t.storedRows = w.target.Rows(state.Kind)
		}
		if t.isScanning && state.Phase != model.Surveying {
			t.lastScan = t.scan
			t.lastScan.stableRows = maps.Clone(t.scan.stableRows)
		}
		if state.State == model.Completed {
			w.models[state.Kind].lateByPass[state.ID] = state.RowsLateSkipped
		}
		t.isScanning = state.Phase == model.Surveying
	})
}

// checkBacklog compares a completed pass's counts with the rows that it could have read.
// The lower and upper bounds are equal unless the source changed during the scan.
func (w *simulation) checkBacklog(state model.ImportState, stored map[int64]measurement) error {
	s := &w.legacy.tables[state.Kind].lastScan
	reference := w.models[state.Kind]
	isInBacklog := func(row model.Row) bool {
		_, isStored := stored[row.ID]
		return !isStored && row.Start.Time().Before(reference.watermark)
	}
	for _, count := range []struct {
		name      string
		actual    int64
		predicate func(model.Row) bool
	}{
		{"owed", state.Backlog.Rows, isInBacklog},
		{"waiting", state.Backlog.Waiting, func(row model.Row) bool { return isInBacklog(row) && !reference.isWindowClosed(getWindowStart(row)) }},
		{"late", state.RowsLateSkipped, func(row model.Row) bool {
			return isInBacklog(row) && row.Start < state.From && row.ID <= state.MaxID.Int64 && (s.watermarkID == nil || row.ID > *s.watermarkID)
		}},
	} {
		minCount := countIf(slices.Collect(maps.Values(s.stableRows)), count.predicate)
		maxCount := countIf(s.observedRows, count.predicate)
		if !state.Backlog.Counted || count.actual < minCount || count.actual > maxCount {
			return fmt.Errorf("%s pass %d counts %d rows as %s, expected %d to %d", state.Kind, state.ID, count.actual, count.name, minCount, maxCount)
		}
		w.events["rows counted as "+count.name] += int(count.actual)
	}
	return nil
}

func countIf(rows []model.Row, predicate func(model.Row) bool) (count int64) {
	for _, row := range rows {
		if predicate(row) {
			count++
		}
	}
	return count
}
