// Package undo reverts passes, as if they had never run. It is the only package that deletes data.
//
// It counts the only copies, waits until no insert can be in flight, and counts them again, all without
// a lease: an undo that ends there blocks nothing. It then acquires the lease and deletes. Every step
// is derived from the pass history and ClickHouse, so an interrupted undo can be repeated, or canceled.
package undo

import (
	"cmp"
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Control is the control database interface that an undo uses.
type Control interface {
	store.Control
	store.UndoStore
}

// Target is the ClickHouse interface that an undo uses.
type Target interface {
	store.Target
	store.PassRemover
}

// Undo plans, applies and cancels undos.
type Undo struct {
	// Config has the settings and the source, which is nil if it no longer exists. Its zone and views
	// apply only to passes that are missing from the control database.
	Config  pipeline.Config
	Control Control
	Target  Target
	// OpenSource returns the source as read through views. The caller closes it after the undo.
	OpenSource      func(views model.Views) (store.Source, error)
	IsImportEnabled bool
}

// Request holds the parameters of an undo.
type Request struct {
	// Kind and FromPass select a pass and all later ones. An empty Kind selects every imported row of both kinds.
	Kind     model.Kind
	FromPass int64
	// AcceptLoss lets the undo continue although ClickHouse has lost rows.
	AcceptLoss bool
	// OnlyCopies is the number of only copies whose deletion is confirmed.
	OnlyCopies int64
	DryRun     bool
	Audit      model.AuditInfo
	// OnPlan, unless nil, receives the report after the first count of only copies.
	OnPlan func(*Report)
}

// Report is the result of an undo.
type Report struct {
	Plans []*Plan `json:"plans"`
	// OnlyCopies is the total of all plans, or nil if the undo ended before it was counted.
	OnlyCopies *int64 `json:"onlyCopies"`
	Done       bool   `json:"done"`
}

// Run applies request. A refusal changes nothing. The report is never nil.
func (u *Undo) Run(ctx context.Context, request Request) (*Report, error) {
	report := &Report{Plans: []*Plan{}}
	if !u.IsImportEnabled {
		return report, errcode.ImportDisabled.Conflictf(errcode.Values{}, "importing is disabled, so undone rows could not be imported again")
	}
	plans, err := u.buildPlans(ctx, request)
	if err != nil {
		return report, err
	}
	report.Plans = append(report.Plans, plans...)
	var insertDeadline time.Time
	if !request.DryRun && len(plans) > 0 {
		insertDeadline, err = fenceImports(ctx, plans)
		if err != nil {
			return report, err
		}
	}
	err = report.checkLosses(ctx, request, false)
	if report.OnlyCopies != nil && request.OnPlan != nil {
		request.OnPlan(report)
	}
	if err != nil || request.DryRun {
		return report, err
	}
	if len(plans) > 0 {
		err = report.applyPlans(ctx, request, insertDeadline)
	}
	report.Done = err == nil
	return report, err
}

// session holds the stores of one kind, which retry by one policy.
type session struct {
	undo   *Undo
	kind   model.Kind
	config pipeline.Config
	policy *retry.Policy

	control   store.Control
	target    store.Target
	undoStore store.UndoStore
	remover   store.PassRemover
	sources   map[string]store.Source // by views hash
}

func (u *Undo) newSession(kind model.Kind) *session {
	config := u.Config
	config.Control = u.Control
	config.Target = u.Target
	config.StaleAfter = cmp.Or(config.StaleAfter, pipeline.DefaultStaleAfter)
	policy := config.NewPolicy(kind)
	return &session{
		undo: u, kind: kind, config: config, policy: policy,
		control: store.NewRetryingControl(u.Control, policy), target: store.NewRetryingTarget(u.Target, policy),
		undoStore: store.NewRetryingUndoStore(u.Control, policy), remover: store.NewRetryingPassRemover(u.Target, policy),
		sources: map[string]store.Source{config.Views.Hash: config.Source},
	}
}

// waitForLease returns the import state once its lease is free or has expired.
func (s *session) waitForLease(ctx context.Context) (*model.ImportState, error) {
	isLogged := false
	states, err := state.WaitForLeases(ctx, s.control, []model.Kind{s.kind}, s.config.StaleAfter, func(held *model.ImportState) {
		if heartbeatAge := held.Now.Sub(held.HeartbeatAt); heartbeatAge > pipeline.MinStaleAfter && !isLogged {
			isLogged = true
			s.policy.Log.Info("waiting for a lease to expire", "for", (state.GetLeaseTimeout(held, s.config.StaleAfter) - heartbeatAge).Round(time.Second))
		}
	})
	if err != nil {
		return nil, err
	}
	return state.SelectKind(states, s.kind), nil
}
