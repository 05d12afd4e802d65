package state

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// PassAccount accounts for the rows of one pass. ClickHouse must hold Committed minus Lost of them.
type PassAccount struct {
	PassID    int64 `json:"passId"`
	Committed int64 `json:"committed"`
	// Lost rows were missing from ClickHouse, and an operator accepted that. Refilled are those that the
	// source still had, so that they joined the backlog; the others are LostPermanently.
	Lost            int64 `json:"lost"`
	Refilled        int64 `json:"refilled"`
	LostPermanently int64 `json:"lostPermanently"`
	Undone          int64 `json:"undone"`

	// OnlyCopiesDeleted are the rows that an undo deleted although the source could not restore them.
	OnlyCopiesDeleted int64 `json:"onlyCopiesDeleted"`
	// DistinctIDs is what ClickHouse holds, without a pending batch.
	DistinctIDs int64 `json:"distinctIds"`
	// Missing and Unaccounted are its differences from the expected count. Both are 0 in a sound copy.
	Missing     int64 `json:"missing"`
	Unaccounted int64 `json:"unaccounted"`
}

// Accounting is the row accounting of a kind, held against ClickHouse's distinct ids.
type Accounting struct {
	Kind model.Kind
	// Passes has each pass that committed rows or has rows in ClickHouse, in id order.
	Passes []PassAccount
	// Duplicates counts the stored rows beyond the first with their id.
	Duplicates int64

	ledger *ledger
}

// LoadAccounting counts the kind's rows in ClickHouse, and compares them with history, which it does not change.
// It is correct while a pass runs, because it reads the import state again after counting.
func LoadAccounting(ctx context.Context, claims store.ClaimStore, target store.Target, history *History) (*Accounting, error) {
	before := &history.Current
	counts, err := target.CountRowsByPass(ctx, before.Kind, idrange.All, before.PendingBatchID())
	if err != nil {
		return nil, err
	}
	states, err := claims.ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	accounting, err := computeAccounting(history, counts)
	if err != nil {
		return nil, err
	}
	// Hidden rows are not lost. Any other defect of the table must not prevent a verification.
	if accounting.SumPasses().Missing > 0 {
		if err := target.CheckTable(ctx, before.Kind); errors.Is(err, errcode.TargetRowsHidden) {
			return nil, err
		}
	}
	if after := SelectKind(states, before.Kind); after.Revision != before.Revision {
		// Rows that were committed after history was read are not unaccounted.
		for i := range accounting.Passes {
			if pass := &accounting.Passes[i]; pass.PassID >= before.ID && pass.PassID <= after.ID && pass.Undone == 0 && after.UndoFrom == 0 {
				pass.Unaccounted = 0
			}
		}
	}
	return accounting, nil
}

func computeAccounting(history *History, counts store.RowCounts) (*Accounting, error) {
	decoded, err := decodeLedger(history, counts)
	if err != nil {
		return nil, err
	}
	accounting := &Accounting{Kind: history.Current.Kind, Duplicates: counts.Rows - counts.DistinctIDs, ledger: decoded}
	passIDs := slices.AppendSeq(slices.Collect(maps.Keys(counts.ByPass)), maps.Keys(decoded.OnlyCopiesDeleted))
	for _, pass := range history.Passes {
		if pass.Rows() > 0 {
			passIDs = append(passIDs, pass.ID)
		}
	}
	slices.Sort(passIDs)
	for _, id := range slices.Compact(passIDs) {
		pass := history.FindPass(id)
		if pass != nil && id > history.Current.ID && history.Current.UndoFrom == 0 && !pass.IsUndone() {
			pass = nil // The import state is older than the history, so its watermark does not cover the pass.
		}
		account := computePassAccount(id, pass, decoded.Losses[id], counts.ByPass[id].DistinctIDs)
		account.OnlyCopiesDeleted = decoded.OnlyCopiesDeleted[id]
		accounting.Passes = append(accounting.Passes, account)
	}
	return accounting, nil
}

func computePassAccount(id int64, pass *model.Pass, loss passLoss, distinctIDs int64) PassAccount {
	account := PassAccount{PassID: id, DistinctIDs: distinctIDs, Lost: loss.Lost}
	switch {
	case pass == nil:
		account.Unaccounted = distinctIDs
	case pass.IsUndone():
		account.Committed = pass.Rows()
		account.Undone = account.Committed - account.Lost
		account.Unaccounted = distinctIDs
	default:
		account.Committed = pass.Rows()
		// Rows that were accepted as lost can reappear, such as when a wrong URL is corrected.
		account.Lost = min(account.Lost, max(account.Committed-distinctIDs, 0))
		account.Missing = max(account.Committed-account.Lost-distinctIDs, 0)
		account.Unaccounted = max(distinctIDs-account.Committed, 0)
	}
	account.Refilled = min(loss.Refilled, account.Lost)
	account.LostPermanently = account.Lost - account.Refilled
	return account
}

// SumPasses adds up the accounts of the passes whose id is in passIDs, or of all if passIDs is empty.
func (a *Accounting) SumPasses(passIDs ...int64) (total PassAccount) {
	for _, pass := range a.Passes {
		if len(passIDs) > 0 && !slices.Contains(passIDs, pass.PassID) {
			continue
		}
		total.Committed += pass.Committed
		total.Lost += pass.Lost
		total.Refilled += pass.Refilled
		total.LostPermanently += pass.LostPermanently
		total.Undone += pass.Undone
		total.OnlyCopiesDeleted += pass.OnlyCopiesDeleted
		total.DistinctIDs += pass.DistinctIDs
		total.Missing += pass.Missing
		total.Unaccounted += pass.Unaccounted
	}
	return total
}

// Check returns an error with the code RowsDuplicated, RowsUnaccounted or RowsLost, the first that applies.
func (a *Accounting) Check() error {
	total := a.SumPasses()
	table := a.Kind.TargetTable()
	values := errcode.Values{Kind: string(a.Kind), Name: table}
	switch {
	case a.Duplicates > 0:
		values.Count = a.Duplicates
		return errcode.RowsDuplicated.Errorf(values, "%s in ClickHouse has %d duplicate row(s) beside its %d distinct ids", table, a.Duplicates, total.DistinctIDs)
	case total.Unaccounted > 0:
		values.Count = total.Unaccounted
		values.PassID = a.Passes[slices.IndexFunc(a.Passes, func(pass PassAccount) bool { return pass.Unaccounted > 0 })].PassID
		return errcode.RowsUnaccounted.Errorf(values, "%s in ClickHouse has %d imported row(s) that the control database has no record of, the first in pass %d",
			table, values.Count, values.PassID)
	case total.Missing > 0:
		values.Count = total.Missing
		values.ExpectedCount = total.DistinctIDs + total.Missing
		values.PassID = a.Passes[slices.IndexFunc(a.Passes, func(pass PassAccount) bool { return pass.Missing > 0 })].PassID
		return errcode.RowsLost.Errorf(values, "%s in ClickHouse lacks %d of the %d committed row(s), the first in pass %d",
			table, values.Count, values.ExpectedCount, values.PassID)
	}
	return nil
}

// Reconcile holds the row accounting against ClickHouse before an attempt inserts. If acceptLoss is
// set, a backfill or a resumed pass records lost rows instead of failing.
func (l *Lease) Reconcile(ctx context.Context, target store.RowCounter, acceptLoss bool) error {
	record := &l.record
	history, err := LoadHistoryOf(ctx, l.options.Store, record)
	if err != nil {
		return err
	}
	counts, err := target.CountRowsByPass(ctx, record.Kind, idrange.All, record.PendingBatchID())
	if err != nil {
		return err
	}
	accounting, err := computeAccounting(history, counts)
	if err != nil {
		return err
	}
	// A new pass must not advance the watermark before a backfill has looked for the lost rows.
	acceptLoss = acceptLoss && (record.Backfill || record.IsResumable())
	if err := accounting.Check(); err != nil && (!acceptLoss || !errors.Is(err, errcode.RowsLost)) {
		return err
	}
	l.history = history
	l.ledger = accounting.ledger
	l.ledger.acceptLosses(accounting.Passes)
	total := accounting.SumPasses()
	if total.Missing > 0 {
		l.AddWarnings(fmt.Sprintf("the loss of %d row(s) in ClickHouse was accepted; those that the source still has are backlog until a backfill stores them", total.Missing))
	}
	// Accepting again looks for rows that have since returned to the source.
	l.ledger.AwaitsScan = l.ledger.AwaitsScan || acceptLoss && total.Missing+total.LostPermanently > 0
	record.RowsLost = min(record.RowsLost, total.Lost) + total.Missing
	record.StoredRows = counts.DistinctIDs - record.Rows() + record.RowsLost
	return l.updateLedger()
}

func (l *Lease) updateLedger() error {
	text, err := l.ledger.encodeLedger()
	if err != nil {
		return err
	}
	l.record.Ledger = text
	return nil
}

// CheckPassRows returns an error unless the pass has committed every row that it selected, and
// ClickHouse holds each of them once.
func (l *Lease) CheckPassRows(ctx context.Context, target store.RowCounter) error {
	record := &l.record
	if record.Rows() != record.RowEstimate.Int64 {
		return fmt.Errorf("pass %d selected %d rows, and committed %d", record.ID, record.RowEstimate.Int64, record.Rows())
	}
	counts, err := target.CountRowsByPass(ctx, record.Kind, idrange.Range{First: record.ID, Last: record.ID}, model.BatchID{})
	if err != nil {
		return err
	}
	account := computePassAccount(record.ID, &record.Pass, l.ledger.Losses[record.ID], counts.DistinctIDs)
	accounting := Accounting{Kind: record.Kind, Passes: []PassAccount{account}, Duplicates: counts.Rows - counts.DistinctIDs}
	return accounting.Check()
}
