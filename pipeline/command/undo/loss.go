package undo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
)

// maxExamples limits each list of [OnlyCopies].
const maxExamples = 10

// OnlyCopies counts what an undo would delete and a new import could not restore. The lists have the lowest values.
type OnlyCopies struct {
	Rows     int64    `json:"rows"`
	IDs      []int64  `json:"ids"`
	Anchors  int64    `json:"campaigns"`
	GroupIDs []int64  `json:"groupIds"`
	Devices  int64    `json:"devices"`
	Serials  []string `json:"serials"`
	// Uncompared has the reason for each set of passes whose rows could not be compared, and so all count.
	Uncompared []string `json:"uncompared"`

	rowsByPass map[int64]int64
	purgedIDs  *idrange.Set // those that the source lacks
}

// Total returns the number of rows, anchors and devices.
func (o *OnlyCopies) Total() int64 { return o.Rows + o.Anchors + o.Devices }

// String lists the counts and their examples.
func (o *OnlyCopies) String() string {
	var parts []string
	if o.Rows > 0 {
		parts = append(parts, fmt.Sprintf("%d row(s), such as ids %s", o.Rows, idrange.FormatIDs(o.IDs)))
	}
	if o.Anchors > 0 {
		parts = append(parts, fmt.Sprintf("%d campaign record(s), such as update groups %s", o.Anchors, idrange.FormatIDs(o.GroupIDs)))
	}
	if o.Devices > 0 {
		parts = append(parts, fmt.Sprintf("%d device record(s), such as serials %q", o.Devices, o.Serials))
	}
	return strings.Join(append(parts, o.Uncompared...), "; ")
}

// checkLosses counts the only copies and the missing rows of every plan, and returns a conflict unless request covers both.
// If isFinal is set, it also prepares what the undo records in each plan's accounting.
func (r *Report) checkLosses(ctx context.Context, request Request, isFinal bool) error {
	var total int64
	var refusals []error
	for _, p := range r.Plans {
		if err := p.countLosses(ctx, isFinal); err != nil {
			return err
		}
		total += p.OnlyCopies.Total()
		if p.MissingRows > 0 && !request.AcceptLoss {
			refusals = append(refusals, p.newRowsLostError())
		}
	}
	r.OnlyCopies = &total
	// With none left, any count is accepted, so that the same command finishes an interrupted undo.
	if total > 0 && total != request.OnlyCopies {
		refusals = slices.Insert(refusals, 0, r.newOnlyCopiesError(request.OnlyCopies))
	}
	return errors.Join(refusals...)
}

func (r *Report) newOnlyCopiesError(confirmedCount int64) error {
	code := errcode.OnlyCopies
	var details []string
	for _, p := range r.Plans {
		if p.Resumes {
			code = errcode.OnlyCopiesOnResume
		}
		if p.OnlyCopies.Total() > 0 {
			details = append(details, fmt.Sprintf("%s: %s", p.Kind, &p.OnlyCopies))
		}
	}
	summary := fmt.Sprintf("the undo would delete %d only copies, which the source lacks or has with other values", *r.OnlyCopies)
	if confirmedCount != 0 {
		summary += fmt.Sprintf(", but %d were confirmed", confirmedCount)
	}
	return code.Conflictf(errcode.Values{Count: *r.OnlyCopies, ExpectedCount: confirmedCount}, "%s. %s", summary, strings.Join(details, ". "))
}

func (p *Plan) newRowsLostError() error {
	values := errcode.Values{Kind: string(p.Kind), Count: p.MissingRows, Name: p.Kind.TargetTable()}
	cause := errcode.RowsLost.Errorf(values, "%s in ClickHouse lacks %d committed row(s)", values.Name, values.Count)
	return errcode.UndoRowsLost.Conflictf(values, "%w", cause)
}

// countLosses repeats until ClickHouse is unchanged, because a pending batch may be stored, or lost with its only replica, meanwhile.
func (p *Plan) countLosses(ctx context.Context, isFinal bool) error {
	for {
		countedPasses := p.storedPasses
		if err := p.countLossesOnce(ctx, isFinal); err != nil {
			return err
		}
		storedPasses, err := p.session.remover.ListStoredPasses(ctx, p.Kind)
		if err != nil || slices.Equal(storedPasses, countedPasses) {
			return err
		}
		if err := p.loadRowCounts(ctx); err != nil {
			return err
		}
	}
}

func (p *Plan) countLossesOnce(ctx context.Context, isFinal bool) error {
	if err := p.computeTotals(ctx); err != nil {
		return err
	}
	groups, err := p.openPassGroups(ctx)
	if err != nil {
		return err
	}
	// An interrupted undo has itself deleted rows of its passes.
	belowPass := int64(math.MaxInt64)
	if p.Resumes {
		belowPass = p.history.Current.UndoFrom
	}
	p.MissingRows = 0
	for _, pass := range p.accounting.Passes {
		if pass.PassID < belowPass {
			p.MissingRows += pass.Missing
		}
	}
	if isFinal && (p.MissingRows > 0 || p.accounting.AwaitsScan()) {
		if err := p.findRefillableRows(ctx, groups[len(groups)-1].reader, p.accounting.AcceptLoss(p.history, belowPass)); err != nil {
			return err
		}
	}
	p.OnlyCopies = OnlyCopies{
		IDs: []int64{}, GroupIDs: []int64{}, Serials: []string{}, Uncompared: []string{},
		rowsByPass: map[int64]int64{}, purgedIDs: new(idrange.Set),
	}
	if err := p.countOnlyCopyRecords(ctx, groups); err != nil {
		return err
	}
	if isFinal {
		if err := p.findBackfilledIDs(ctx); err != nil {
			return err
		}
	}
	return p.countOnlyCopyRows(ctx, groups)
}
