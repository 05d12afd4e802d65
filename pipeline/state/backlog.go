package state

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// ClickHouse lists the stored ids of at most maxLookupWidth consecutive ids at a time.
	maxLookupWidth = 500_000
	maxWarningIDs  = 20
)

// BacklogTracker collects the ids of the backlog rows that a scan finds, so that a row which later
// leaves the source unstored is known. After an accepted loss it tells the lost rows from the others.
type BacklogTracker struct {
	lease        *Lease
	maxScannedID int64

	mutex sync.Mutex
	// missingIDs are all backlog rows, and remainingIDs those that this pass does not store.
	missingIDs, remainingIDs idrange.Set
	// untrackedRows counts the rows seen in the ledger's Untracked span, up to its size.
	untrackedRows int64
	summary       summaryBuilder
	refilledRows  map[int64]int64 // by the pass that lost them
}

// NewBacklogTracker returns the tracker for a scan. It must follow Reconcile.
func (l *Lease) NewBacklogTracker() *BacklogTracker {
	return &BacklogTracker{lease: l, maxScannedID: l.history.getMaxScannedID(), refilledRows: map[int64]int64{}}
}

// getMaxScannedID returns the highest id that a completed pass has stored or counted as backlog.
func (h *History) getMaxScannedID() int64 {
	maxID := int64(math.MinInt64)
	for _, pass := range h.Passes {
		if pass.State == model.Completed && !pass.IsUndone() && pass.MaxID.Valid {
			maxID = max(maxID, pass.MaxID.Int64)
		}
	}
	return maxID
}

// AddRow records a backlog row, whose window ends at windowEnd. isSelected tells whether this pass stores it.
// It is safe for concurrent use, and ignores a repeated row.
func (t *BacklogTracker) AddRow(row *model.Row, windowEnd model.LocalTime, isSelected bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.missingIDs.Contains(row.ID) {
		return
	}
	t.missingIDs.Add(row.ID)
	t.summary.addRow(t.lease.holder.Kind, row, windowEnd)
	if !isSelected {
		t.remainingIDs.Add(row.ID)
	}
	recorded := t.lease.ledger
	current := &t.lease.record
	scope := current.Scope()
	scope.After = model.Cursor{}
	switch {
	case scope.ShouldImport(row, windowEnd) && !row.Cursor().After(current.Cursor) && t.canRefill(current.ID):
		t.refilledRows[current.ID]++
	case recorded.BacklogIDs.Contains(row.ID), recorded.DepartedIDs.Contains(row.ID):
	case recorded.Untracked.Contains(row.ID) && t.untrackedRows < t.countUntrackedRows():
		t.untrackedRows++
	case recorded.AwaitsScan && row.ID <= t.maxScannedID:
		// An earlier pass saw this id and did not leave it in the backlog, so it was stored and lost.
		if passID, found := t.findLosingPass(row); found {
			t.refilledRows[passID]++
		}
	}
}

func (t *BacklogTracker) countUntrackedRows() int64 {
	recorded := t.lease.ledger
	if current := &t.lease.record; current.Backfill {
		return max(recorded.Untracked.Rows-max(current.Rows()-recorded.CommittedRows, 0), 0)
	}
	return recorded.Untracked.Rows
}

func (t *BacklogTracker) canRefill(passID int64) bool {
	loss := t.lease.ledger.Losses[passID]
	return t.lease.ledger.AwaitsScan && loss.Refilled+t.refilledRows[passID] < loss.Lost
}

// findLosingPass returns the earliest pass that can have stored row, and has lost rows that are not yet refilled.
func (t *BacklogTracker) findLosingPass(row *model.Row) (passID int64, found bool) {
	for i := range t.lease.history.Passes {
		pass := &t.lease.history.Passes[i]
		scope := model.Scope{From: pass.From, Cutoff: pass.Cutoff, MaxID: pass.MaxID}
		if scope.Covers(row) && !pass.IsUndone() && t.canRefill(pass.ID) {
			return pass.ID, true
		}
	}
	return 0, false
}

// RecordScannedBacklog adds the backlog of a complete scan to the ledger, and fixes which lost rows are refilled.
func (t *BacklogTracker) RecordScannedBacklog() error {
	recorded := t.lease.ledger
	for passID, rows := range t.refilledRows {
		loss := recorded.Losses[passID]
		loss.Refilled += rows
		recorded.Losses[passID] = loss
	}
	recorded.AwaitsScan = false
	recorded.BacklogSummary = t.summary.buildSummary()
	recorded.UntrackedDepartures += t.countUntrackedRows() - t.untrackedRows
	recorded.Untracked = idrange.Span{}
	recorded.CommittedRows = t.lease.record.Rows()
	recorded.BacklogIDs.AddSet(&t.missingIDs)
	recorded.DepartedIDs.RemoveSet(&t.missingIDs)
	return t.lease.updateLedger()
}

// RecordRemainingBacklog runs once the pass has stored its rows. It moves the recorded backlog rows that
// are neither stored nor still missing, apart from excludedIDs, to the departed rows.
func (t *BacklogTracker) RecordRemainingBacklog(ctx context.Context, target store.StoredIDReader, excludedIDs []int64) error {
	recorded := t.lease.ledger
	var departedIDs idrange.Set
	departedIDs.AddSet(&recorded.BacklogIDs)
	departedIDs.RemoveSet(&t.missingIDs)
	if err := removeStoredIDs(ctx, target, t.lease.holder.Kind, &departedIDs); err != nil {
		return err
	}
	recorded.DepartedIDs.AddSet(&departedIDs)
	recorded.BacklogIDs = t.remainingIDs
	recorded.Untracked = idrange.Span{}
	recorded.CommittedRows = 0
	for _, excluded := range idrange.Coalesce(excludedIDs) {
		departedIDs.RemoveRange(excluded)
	}
	if rowCount := departedIDs.Len(); rowCount > 0 {
		t.lease.AddWarnings(fmt.Sprintf("%d backlog row(s) are no longer in the source below the cutoff, and were never stored, such as ids %s",
			rowCount, idrange.FormatIDs(departedIDs.ListLowest(maxWarningIDs))))
	}
	return t.lease.updateLedger()
}

// ListUnstoredBacklog returns the ids that a pass has counted as backlog and that ClickHouse still lacks. Each
// that the source lacks too, and that no exception excludes, has left the source unstored; so have departedRows others.
func (a *Accounting) ListUnstoredBacklog(ctx context.Context, target store.StoredIDReader) (ids *idrange.Set, departedRows int64, err error) {
	ids = new(idrange.Set)
	ids.AddSet(&a.ledger.BacklogIDs)
	ids.AddSet(&a.ledger.DepartedIDs)
	return ids, a.ledger.UntrackedDepartures, removeStoredIDs(ctx, target, a.Kind, ids)
}

func removeStoredIDs(ctx context.Context, target store.StoredIDReader, kind model.Kind, ids *idrange.Set) error {
	for _, cover := range ids.Cover(maxLookupWidth) {
		storedRanges, err := target.ListStoredRanges(ctx, kind, cover)
		if err != nil {
			return err
		}
		for _, stored := range storedRanges {
			ids.RemoveRange(stored)
		}
	}
	return nil
}
