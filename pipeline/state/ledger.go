package state

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Each id set of a ledger is limited to maxEncodedSetBytes, so that a write fits MySQL 5.7's default packet.
const maxEncodedSetBytes = 1 << 20

// ledger is the part of the row accounting that the passes' counters lack. It is stored as JSON in
// [model.ImportState.Ledger], so that it changes atomically with the checkpoint.
type ledger struct {
	// Losses are keyed by the pass that had committed the rows.
	Losses map[int64]passLoss `json:"losses"`
	// OnlyCopiesDeleted counts, by pass, the rows that an undo deleted although the source could not restore them.
	OnlyCopiesDeleted map[int64]int64 `json:"onlyCopiesDeleted,omitempty"`
	// AwaitsScan is set from the acceptance of a loss until a scan has looked for the lost rows in the source.
	AwaitsScan bool `json:"awaitsScan,omitzero"`

	// BacklogIDs were missing from ClickHouse at a scan, and no completed pass has stored them.
	BacklogIDs idrange.Set `json:"backlogIds"`
	// DepartedIDs were in BacklogIDs, and a later scan no longer found them.
	DepartedIDs idrange.Set `json:"departedIds"`
	// UndoneIDs join BacklogIDs once the unfinished undo has deleted them.
	UndoneIDs idrange.Set `json:"undoneIds"`

	// Untracked is the backlog that is known only by its count, because it exceeds maxEncodedSetBytes or
	// schema version 2 counted it. CommittedRows is the current pass's row count when it was counted.
	Untracked     idrange.Span `json:"untracked,omitzero"`
	CommittedRows int64        `json:"committedRows,omitzero"`
	// UntrackedDepartures counts the departed rows that are not in DepartedIDs.
	UntrackedDepartures int64 `json:"untrackedDepartures,omitzero"`

	BacklogSummary BacklogSummary `json:"backlogSummary,omitzero"`
}

// passLoss counts the rows of a pass whose loss was accepted, and those of them that the source still had.
type passLoss struct {
	Lost     int64 `json:"lost"`
	Refilled int64 `json:"refilled"`
}

// decodeLedger returns the ledger of history. It derives the ledger of an import state from before schema
// version 3, which takes ClickHouse's counts.
func decodeLedger(history *History, counts store.RowCounts) (*ledger, error) {
	decoded := &ledger{Losses: map[int64]passLoss{}}
	if history.Current.Ledger == "" {
		decoded.deriveFromCounters(history, counts)
		return decoded, nil
	}
	if err := json.Unmarshal([]byte(history.Current.Ledger), decoded); err != nil {
		return nil, errcode.LedgerDamaged.Errorf(errcode.Values{Kind: string(history.Current.Kind)},
			"decode row_ledger of %s in fcc_legacy_import: %w", history.Current.Kind, err)
	}
	return decoded, nil
}

func (g *ledger) encodeLedger() (string, error) {
	dropped, err := truncateSet(&g.BacklogIDs)
	if err != nil {
		return "", err
	}
	g.Untracked = g.Untracked.Merge(dropped)
	dropped, err = truncateSet(&g.DepartedIDs)
	if err != nil {
		return "", err
	}
	g.UntrackedDepartures += dropped.Rows
	if _, err := truncateSet(&g.UndoneIDs); err != nil { // The next scan finds the others.
		return "", err
	}
	text, err := json.Marshal(g)
	return string(text), err
}

// acceptLosses records the missing rows of passes, which are in id order, as lost.
func (g *ledger) acceptLosses(passes []PassAccount) {
	// If refilled rows reappear in their first pass, a later pass's lost copies of them need no refill.
	var reappearedRows int64
	for _, pass := range passes {
		reappearedRows += g.Losses[pass.PassID].Refilled - pass.Refilled
		replacedRows := min(reappearedRows, pass.Missing)
		reappearedRows -= replacedRows
		loss := g.Losses[pass.PassID]
		loss.Lost = pass.Lost + pass.Missing
		loss.Refilled = pass.Refilled + replacedRows
		if loss == (passLoss{}) {
			delete(g.Losses, pass.PassID)
		} else {
			g.Losses[pass.PassID] = loss
		}
	}
}

// truncateSet removes the highest ids until ids fits maxEncodedSetBytes, and returns their span.
func truncateSet(ids *idrange.Set) (dropped idrange.Span, err error) {
	for {
		text, err := ids.MarshalText()
		if err != nil || len(text) <= maxEncodedSetBytes {
			return dropped, err
		}
		dropped = dropped.Merge(ids.RemoveUpperHalf())
	}
}

// deriveFromCounters attributes the losses that earlier versions recorded only as a total, in the pass
// that accepted them, to the passes that lack rows.
func (g *ledger) deriveFromCounters(history *History, counts store.RowCounts) {
	passes := slices.DeleteFunc(slices.Clone(history.Passes), func(pass model.Pass) bool { return pass.IsUndone() })
	for i, accepting := range passes {
		unattributed := accepting.RowsLost
		refilled := estimateRefilledRows(passes, i, history.Current.Backlog)
		for _, owner := range passes[:i+1] {
			if unattributed == 0 {
				break
			}
			loss := g.Losses[owner.ID]
			lost := min(unattributed, owner.Rows()-loss.Lost-counts.ByPass[owner.ID].DistinctIDs)
			if lost > 0 {
				g.Losses[owner.ID] = passLoss{loss.Lost + lost, loss.Refilled + min(lost, refilled)}
				unattributed -= lost
				refilled -= min(lost, refilled)
			}
		}
	}
	if current := &history.Current; current.Backlog.Rows > 0 {
		g.Untracked = idrange.Span{First: math.MinInt64, Last: history.getMaxScannedID(), Rows: current.Backlog.Rows}
		g.CommittedRows = current.Rows()
	}
}

// estimateRefilledRows returns by how many rows the backlog grew with the loss that passes[index] accepted.
func estimateRefilledRows(passes []model.Pass, index int, currentBacklog model.Backlog) (rows int64) {
	if index > 0 {
		rows = -passes[index-1].BacklogAfter.Rows
	}
	for _, pass := range passes[index:] {
		if pass.Backfill {
			rows += pass.Rows()
		}
		// Schema version 1 did not count the backlog, so its size shows only in the next backfill.
		if pass.State == model.Completed && (pass.BacklogAfter.Counted || pass.Backfill) {
			return max(rows+pass.BacklogAfter.Rows, 0)
		}
	}
	return max(rows+currentBacklog.Rows, 0)
}
