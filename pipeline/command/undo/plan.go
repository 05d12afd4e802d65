package undo

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// FirstPassID is the lowest id of a pass. Rows with a lower pass_id belong to no pass.
const FirstPassID = 1

// Plan describes what an undo would delete for one kind.
type Plan struct {
	Kind     model.Kind `json:"kind"`
	FromPass int64      `json:"fromPass"`
	// Resumes is set if an earlier undo was interrupted.
	Resumes bool   `json:"resumes"`
	Passes  []Pass `json:"passes"`
	// Numbers of records to delete.
	Rows        int64 `json:"rows"`
	Activations int   `json:"runs"`
	Devices     int   `json:"devices"`
	Anchors     int   `json:"anchors"`
	// ActivationsReopened is the number of activations whose times are reset to null.
	ActivationsReopened int `json:"runsReopened"`
	// LiveAnchors is the number of anchors that stay only because the platform's live records refer to them.
	LiveAnchors int `json:"liveAnchors"`
	// Watermark is the watermark day after the undo, in source local time.
	Watermark  *string    `json:"watermark"`
	OnlyCopies OnlyCopies `json:"onlyCopies"`
	// MissingRows counts the committed rows that ClickHouse has lost, and whose loss was not yet accepted.
	MissingRows int64 `json:"missingRows"`
	// LostPermanently counts the accepted losses that the source could not refill. They stay in the row accounting.
	LostPermanently int64 `json:"lostPermanently"`

	session            *session
	firstRemovedPassID int64
	history            *state.History
	storedPasses       []store.StoredPass
	accounting         *state.Accounting
	orphans            *orphanRecords
	backfilledIDs      *idrange.Set
}

// Pass combines the control database's and ClickHouse's data on one pass.
type Pass struct {
	ID       int64 `json:"id"`
	Backfill bool  `json:"backfill"`
	// State is empty for a pass that is missing from the control database.
	State  model.State `json:"state"`
	Undone bool        `json:"undone"`
	// KnownRows is the row count in the control database, and Rows the count in ClickHouse.
	KnownRows int64 `json:"knownRows"`
	Rows      int64 `json:"rows"`
	// Surplus is set if ClickHouse holds rows of it that the control database cannot account for.
	Surplus bool `json:"surplus"`
}

// ListPasses returns a kind's passes in id order, except undone passes that have no stored rows.
func (u *Undo) ListPasses(ctx context.Context, kind model.Kind) ([]Pass, error) {
	p, err := u.loadPlan(ctx, kind)
	if err != nil {
		return nil, err
	}
	return p.mergePasses(), nil
}

// buildPlans returns a plan for each selected kind that has something to undo.
func (u *Undo) buildPlans(ctx context.Context, request Request) (plans []*Plan, err error) {
	for _, kind := range model.Kinds() {
		if request.Kind != "" && request.Kind != kind {
			continue
		}
		p, err := u.loadPlan(ctx, kind)
		if err != nil {
			return nil, err
		}
		p.FromPass = FirstPassID
		p.firstRemovedPassID = math.MinInt64
		isDone := !p.Resumes && len(p.mergePasses()) == 0
		if request.Kind != "" {
			p.FromPass = request.FromPass
			p.firstRemovedPassID = request.FromPass
			isDone, err = p.checkFromPass()
		}
		if err != nil {
			return nil, err
		}
		// An undo of more passes could not be canceled either, and would then have to delete their only copies.
		if current := &p.history.Current; p.Resumes && p.FromPass < current.UndoFrom && !p.history.CanCancelUndo() {
			return nil, current.CheckNoUndo()
		}
		if !isDone {
			plans = append(plans, p)
		}
	}
	return plans, nil
}

func (u *Undo) loadPlan(ctx context.Context, kind model.Kind) (*Plan, error) {
	p := &Plan{Kind: kind, session: u.newSession(kind)}
	current, err := p.session.waitForLease(ctx)
	if err != nil {
		return nil, err
	}
	p.Resumes = current.UndoFrom != 0
	if err := p.loadHistory(ctx, current); err != nil {
		return nil, err
	}
	return p, p.loadRowCounts(ctx)
}

func (p *Plan) loadHistory(ctx context.Context, current *model.ImportState) (err error) {
	p.history, err = state.LoadHistoryOf(ctx, p.session.control, current)
	return err
}

func (p *Plan) loadRowCounts(ctx context.Context) (err error) {
	p.storedPasses, err = p.session.remover.ListStoredPasses(ctx, p.Kind)
	if err != nil {
		return err
	}
	p.accounting, err = state.LoadAccounting(ctx, p.session.control, p.session.target, p.history)
	return err
}

func (p *Plan) mergePasses() []Pass {
	byID := map[int64]Pass{}
	for _, pass := range p.history.Passes {
		if pass.State == model.Running { // Its lease has expired.
			pass.State = model.Idle
		}
		if !pass.IsUndone() {
			byID[pass.ID] = Pass{ID: pass.ID, Backfill: pass.Backfill, State: pass.State, KnownRows: pass.Rows()}
		}
	}
	for _, storedPass := range p.storedPasses {
		pass, isKnown := byID[storedPass.ID]
		if !isKnown {
			pass = Pass{ID: storedPass.ID, Backfill: storedPass.Backfill, Undone: p.history.FindPass(storedPass.ID) != nil}
		}
		pass.Rows = storedPass.Rows
		pass.Surplus = p.accounting.SumPasses(pass.ID).Unaccounted > 0
		byID[pass.ID] = pass
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Pass) int { return cmp.Compare(a.ID, b.ID) })
}

// checkFromPass rejects a FromPass that is invalid or would leave the import unable to continue.
func (p *Plan) checkFromPass() (isDone bool, err error) {
	current := &p.history.Current
	passes := p.mergePasses()
	exists := slices.ContainsFunc(passes, func(pass Pass) bool { return pass.ID == p.FromPass })
	wasUndone := !exists && p.history.FindPass(p.FromPass) != nil
	laterIndex := slices.IndexFunc(passes, func(pass Pass) bool { return pass.ID >= p.FromPass })
	surplusIndex := slices.IndexFunc(passes, func(pass Pass) bool { return pass.Surplus && pass.ID >= FirstPassID && pass.ID < p.FromPass })
	newValues := func(passID int64) errcode.Values { return errcode.Values{Kind: string(p.Kind), PassID: passID} }
	switch {
	case p.Resumes && p.FromPass == current.UndoFrom:
		return false, nil
	case p.Resumes && (p.FromPass > current.UndoFrom || !exists):
		return false, current.CheckNoUndo()
	case wasUndone && laterIndex < 0:
		return true, nil
	case wasUndone:
		return false, errcode.UndoPassUndone.Conflictf(newValues(passes[laterIndex].ID), "%s pass %d is already undone, and later passes are not", p.Kind, p.FromPass)
	case !exists && (p.FromPass != FirstPassID || laterIndex < 0):
		return false, errcode.UndoPassUnknown.Conflictf(newValues(p.FromPass), "there is no %s pass %d", p.Kind, p.FromPass)
	case surplusIndex >= 0:
		return false, errcode.UndoRangeIncomplete.Conflictf(newValues(passes[surplusIndex].ID),
			"ClickHouse also has rows of %s pass %d that the control database has no record of", p.Kind, passes[surplusIndex].ID)
	case current.ID < p.FromPass && current.IsResumable():
		return false, errcode.UndoRangeIncomplete.Conflictf(newValues(current.ID), "%s pass %d is unfinished, so it must be undone too", p.Kind, current.ID)
	}
	return false, nil
}

// RemovedPassIDs returns the range of pass ids whose rows are deleted. The upper bound prevents a
// suspended undo process from deleting the rows of later passes when it resumes.
func (p *Plan) RemovedPassIDs() idrange.Range {
	passIDs := idrange.Range{First: p.firstRemovedPassID, Last: max(p.history.Current.ID, p.history.Current.MaxUndonePassID)}
	for _, pass := range p.history.Passes {
		passIDs.Last = max(passIDs.Last, pass.ID)
	}
	for _, pass := range p.storedPasses {
		passIDs.Last = max(passIDs.Last, pass.ID)
	}
	return passIDs
}

// computeTotals computes the plan's pass list, counts and watermark.
func (p *Plan) computeTotals(ctx context.Context) (err error) {
	watermark := p.history.BuildRewoundState(p.FromPass, p.RemovedPassIDs().Last).Watermark
	p.Watermark = model.OptionalDay(watermark)
	p.Passes = []Pass{}
	p.Rows = 0
	for _, pass := range p.mergePasses() {
		if pass.ID >= p.firstRemovedPassID {
			p.Passes = append(p.Passes, pass)
			p.Rows += pass.Rows
		}
	}
	p.LostPermanently = p.accounting.SumPasses().LostPermanently
	p.orphans, err = p.findOrphanRecords(ctx, watermark)
	if err != nil {
		return err
	}
	p.Activations = len(p.orphans.activationIDs)
	p.Devices = len(p.orphans.devices)
	p.Anchors = len(p.orphans.anchors)
	p.ActivationsReopened = len(p.orphans.reopenedIDs)
	p.LiveAnchors = p.orphans.liveAnchorCount
	return nil
}
