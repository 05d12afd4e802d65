package state

import (
	"context"
	"database/sql"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// UndoScope describes what an undo deletes.
type UndoScope struct {
	FromPass, LastPass int64
	// OnlyCopies counts, by pass, the rows that the source cannot restore.
	OnlyCopies map[int64]int64
	// BacklogIDs are the deleted rows below the remaining watermark that the source still has.
	BacklogIDs *idrange.Set
}

// UndoLease is the lease of an undo. The import state keeps its watermarks and checkpoint until
// CompleteUndo, so that an interrupted undo can be canceled.
type UndoLease struct {
	*Lease

	history *History
	rewound model.ImportState
}

// BeginUndo acquires the lease, marks the undo as unfinished and records its losses, in one write. It fails if the
// import state has changed since history was read. If the outcome is unknown, it returns both the lease and the error.
func BeginUndo(ctx context.Context, options Options, history *History, accounting *Accounting, scope UndoScope) (*UndoLease, error) {
	recorded := accounting.ledger
	if recorded.OnlyCopiesDeleted == nil {
		recorded.OnlyCopiesDeleted = map[int64]int64{}
	}
	for passID, rowCount := range scope.OnlyCopies {
		// An earlier undo of the pass has deleted at most as many of the rows that it counted as are now absent.
		account := accounting.SumPasses(passID)
		absentCount := max(account.Committed-account.Lost-account.DistinctIDs, 0)
		recorded.OnlyCopiesDeleted[passID] = rowCount + min(recorded.OnlyCopiesDeleted[passID], absentCount)
	}
	recorded.UndoneIDs.AddSet(scope.BacklogIDs)
	next := history.Current
	next.Phase = model.Undoing
	next.UndoFrom = scope.FromPass
	var err error
	next.Ledger, err = recorded.encodeLedger()
	if err != nil {
		return nil, err
	}
	rewound := history.BuildRewoundState(scope.FromPass, scope.LastPass)
	recorded.BacklogIDs.AddSet(&recorded.UndoneIDs)
	recorded.UndoneIDs = idrange.Set{}
	if rewound.Watermark == 0 { // No row is due any longer, so none is backlog.
		recorded.BacklogIDs = idrange.Set{}
		recorded.Untracked = idrange.Span{}
	}
	recorded.CommittedRows = rewound.Rows()
	rewound.Ledger, err = recorded.encodeLedger()
	if err != nil {
		return nil, err
	}
	options.StaleAfter = GetLeaseTimeout(&next, options.StaleAfter)
	lease, err := acquireLease(ctx, options, next)
	if lease == nil {
		return nil, err
	}
	return &UndoLease{lease, history, rewound}, err
}

// CompleteUndo saves the import state that the remaining passes left, and releases the lease.
func (u *UndoLease) CompleteUndo(serviceCtx context.Context) error {
	u.replaceRecord(u.rewound)
	return u.releaseLease(serviceCtx)
}

// RollBackUndo restores the import state from before BeginUndo, and releases the lease. Nothing may have been deleted.
func (u *UndoLease) RollBackUndo(serviceCtx context.Context) error {
	u.replaceRecord(u.history.Current)
	return u.releaseLease(serviceCtx)
}

// SuspendUndo releases the lease, and leaves the undo unfinished.
func (u *UndoLease) SuspendUndo(serviceCtx context.Context) error {
	u.record.State = model.Idle
	u.record.Phase = ""
	return u.releaseLease(serviceCtx)
}

func (u *UndoLease) replaceRecord(record model.ImportState) {
	record.Claim = u.record.Claim
	record.Revision = u.record.Revision
	u.record = record
}

// CanCancelUndo reports whether the passes of the unfinished undo are still in effect.
func (h *History) CanCancelUndo() bool {
	current := &h.Current
	// Version 0.2.0 rewound the import state before it deleted.
	if current.MaxUndonePassID >= current.UndoFrom && current.ID < current.UndoFrom {
		return false
	}
	return !slices.ContainsFunc(h.Passes, func(pass model.Pass) bool {
		// No earlier undo has marked the current pass, or one above MaxUndonePassID.
		return pass.ID >= current.UndoFrom && pass.IsUndone() && (pass.ID == current.ID || pass.ID > current.MaxUndonePassID)
	})
}

// CancelUndo commits the import state from before the unfinished undo. The row accounting then shows
// the rows that the undo has deleted as missing.
func (e *Edit) CancelUndo(ctx context.Context, history *History, accounting *Accounting) error {
	deleted := accounting.ledger.OnlyCopiesDeleted
	for passID, rowCount := range deleted {
		switch pass := history.FindPass(passID); {
		case pass != nil && pass.IsUndone(), pass == nil && accounting.SumPasses(passID).DistinctIDs == 0:
		case pass != nil && isInsertedByUndo(pass): // No later accounting misses these rows.
			deleted[passID] = min(rowCount, accounting.SumPasses(passID).Missing)
		default:
			delete(deleted, passID)
		}
	}
	accounting.ledger.UndoneIDs = idrange.Set{}
	var err error
	e.record.Ledger, err = accounting.ledger.encodeLedger()
	if err != nil {
		return err
	}
	e.record.UndoFrom = 0
	if pass := history.FindPass(e.record.ID); pass != nil {
		e.record.State = pass.State
	}
	return e.saveRecord(ctx)
}

// AwaitsScan reports whether a loss was accepted, and no scan has yet looked for those rows in the source.
func (a *Accounting) AwaitsScan() bool { return a.ledger.AwaitsScan }

// AcceptLoss counts the missing rows of the passes below belowPass as lost. The caller must pass the backlog
// of a complete scan to the returned tracker, which tells the rows that the source still has. BeginUndo saves the result.
func (a *Accounting) AcceptLoss(history *History, belowPass int64) *BacklogTracker {
	a.ledger.acceptLosses(slices.DeleteFunc(slices.Clone(a.Passes), func(pass PassAccount) bool { return pass.PassID >= belowPass }))
	a.ledger.AwaitsScan = true
	detached := &Lease{record: history.Current, history: history, ledger: a.ledger}
	return detached.NewBacklogTracker()
}

// BuildRewoundState recomputes the import state from the passes before fromPass. The backlog is unknown
// until the next pass counts it.
func (h *History) BuildRewoundState(fromPass, lastPass int64) model.ImportState {
	rewound := model.ImportState{Kind: h.Current.Kind, State: model.Idle, SourceNewestStart: h.Current.SourceNewestStart, MaxUndonePassID: lastPass}
	for _, pass := range h.Passes {
		if pass.ID >= fromPass || pass.IsUndone() {
			continue
		}
		rewound.Pass = pass
		rewound.RowEstimate = sql.NullInt64{}
		if pass.State != model.Completed {
			if pass.State == model.Running { // Its holder crashed.
				rewound.State = model.Idle
			}
			continue
		}
		rewound.StoredRows += pass.Rows() - pass.RowsLost
		rewound.RowEstimate = model.NewNullInt64(pass.Rows())
		if !pass.Backfill {
			rewound.Watermark = max(rewound.Watermark, pass.Cutoff)
			rewound.WatermarkID = model.MaxNullInt64(rewound.WatermarkID, pass.MaxID)
		}
		if pass.Rows() > 0 {
			rewound.RecordedZone = h.Current.RecordedZone
			rewound.RecordedTimestampMode = h.Current.RecordedTimestampMode
		}
	}
	return rewound
}
