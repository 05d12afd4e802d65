package sim

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const purgeConfirmedEvent = "total purges confirmed"

// TestPurgeSchedules forces the total purge that few other schedules reach, in both scenarios.
func TestPurgeSchedules(t *testing.T) {
	zone, err := model.LoadZone(sourceZone)
	require.NoError(t, err)
	var confirmedCount int
	for seed := range max(*schedules/40, 50) {
		synctest.Test(t, func(t *testing.T) {
			w := newSimulation(seed, zone, nil)
			w.hasTotalPurges = true
			if seed%4 == 1 {
				(&undoer{simulation: w, kind: pickRandom(w.random, model.Kinds()...)}).runScenario()
			} else {
				w.runScenario()
			}
			require.NoError(t, w.violation)
			confirmedCount += w.events[purgeConfirmedEvent]
		})
	}
	t.Logf("%9d %s", confirmedCount, purgeConfirmedEvent)
	require.Positive(t, confirmedCount)
}

// purgeStoredRows deletes the stored rows from the source, apart from pinned ones, and adds late rows.
func (w *simulation) purgeStoredRows(kind model.Kind) {
	for _, row := range w.target.Rows(kind) {
		if !w.legacy.tables[kind].pinnedIDs[row.ID] {
			w.legacy.Delete(kind, row.ID)
		}
	}
	for range 12 {
		w.legacy.insertRandomRow(kind, w.legacy.allocateID(kind), 0)
	}
}

// isPurged reports whether the latest attempt found stored rows, and the source has none of their ids.
func (l *legacy) isPurged(kind model.Kind) bool {
	storedRows := l.tables[kind].storedRows
	return len(storedRows) > 0 && !slices.ContainsFunc(l.Rows(kind), func(row model.Row) bool {
		return slices.ContainsFunc(storedRows, func(stored memstore.StoredRow) bool { return stored.ID == row.ID })
	})
}

// confirmPurge follows the advice for SourceUnrelated: it adds an exception for the id that the refusal names.
// isExpectedFailure has checked that the source is purged.
func (w *simulation) confirmPurge(kind model.Kind) {
	ctx := context.Background()
	config := pipeline.Config{Source: w.legacy, Control: w.control, Target: w.target, Zone: w.zone, StaleAfter: w.staleAfter}
	status := must(pipeline.NewService(config).GetStatus(ctx, []model.Kind{kind}))[0]
	refusal := errcode.Find(status.Err())
	// A concurrent start can cause a conflict. runUntilComplete retries, and fails at stepTimeout.
	outcome, err := exception.NewEditor(config, w.control, kind).Add(ctx, refusal.IDs, model.AuditInfo{By: "operator", Reason: "purged"})
	w.tracef("exception for the %s ids %v: %v", kind, refusal.IDs, err)
	w.withLock(func() { w.events[purgeConfirmedEvent] += len(outcome.Changed) })
}
