package undo

import (
	"context"
	"fmt"
	"sync"

	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// findRefillableRows passes the source rows that no recorded pass holds to tracker, so that only the other
// lost rows count as lost permanently.
func (p *Plan) findRefillableRows(ctx context.Context, reader *read.Reader, tracker *state.BacklogTracker) error {
	if reader == nil {
		return tracker.RecordScannedBacklog()
	}
	excludedIDs, err := p.session.control.ListExcludedIDs(ctx, p.Kind)
	if err != nil {
		return err
	}
	current := &p.history.Current
	sink := refillSink{tracker, current, newSet(excludedIDs)}
	input := p.session.config.NewInput(reader)
	defer input.Close()
	if _, err := input.CountBacklog(ctx, max(current.Watermark, current.Cutoff), excludedIDs, sink.addRow); err != nil {
		return err
	}
	if err := p.readUnrecordedRows(ctx, reader, sink); err != nil {
		return fmt.Errorf("look up the rows of unrecorded %s passes in the source: %w", p.Kind, err)
	}
	return tracker.RecordScannedBacklog()
}

// readUnrecordedRows reads the source rows whose ids are stored by a pass that is not in effect. After a restore of
// the control database, such a pass may hold the very rows that an earlier one lacks.
func (p *Plan) readUnrecordedRows(ctx context.Context, reader *read.Reader, sink bulk.Sink) error {
	var passIDs []int64
	for _, pass := range p.accounting.Passes {
		if pass.Unaccounted > 0 && pass.Unaccounted == pass.DistinctIDs {
			passIDs = append(passIDs, pass.PassID)
		}
	}
	if len(passIDs) == 0 {
		return nil
	}
	index, err := p.session.newBulkConfig(reader, nil).BuildIndex(ctx, store.NewPassScope(passIDs...), nil)
	if err != nil {
		return err
	}
	defer index.Close()
	return index.Compare(ctx, bulk.StoredIDs, func() bulk.Sink { return sink })
}

// refillSink has nothing to discard after a failed query, because the tracker ignores a repeated row.
type refillSink struct {
	tracker     *state.BacklogTracker
	current     *model.ImportState
	excludedIDs map[int64]bool
}

func (s refillSink) addRow(row *model.Row, windowEnd model.LocalTime, isSelected bool) {
	// The rows after the cursor of an unfinished pass are not due yet.
	if isDue := row.Start < s.current.Watermark || !row.Cursor().After(s.current.Cursor); isDue && !s.excludedIDs[row.ID] {
		s.tracker.AddRow(row, windowEnd, isSelected)
	}
}

func (refillSink) Begin()                    {}
func (refillSink) End(context.Context) error { return nil }

func (s refillSink) AddMatch(row *model.Row, _ *bulk.Group) {
	s.addRow(row, row.Start+model.Day, false)
}

func (s refillSink) AddMismatch(mismatch *bulk.Mismatch) {
	if mismatch.Match != nil {
		s.AddMatch(mismatch.Match, nil)
	}
	for i := range mismatch.Unmatched {
		s.AddMatch(&mismatch.Unmatched[i], nil)
	}
}

// findBackfilledIDs collects the removed rows below the remaining watermark, which become backlog again. Without that
// record, a later scan could take them for the lost rows of an earlier pass.
func (p *Plan) findBackfilledIDs(ctx context.Context) error {
	p.backfilledIDs = new(idrange.Set)
	scope := store.NewPassScope()
	scope.Before = p.history.BuildRewoundState(p.FromPass, 0).Watermark
	for _, pass := range p.Passes {
		if pass.Backfill && pass.Rows > 0 {
			scope.Passes = append(scope.Passes, pass.ID)
		}
	}
	if len(scope.Passes) == 0 || scope.Before == 0 {
		return nil
	}
	collector := &idCollector{ids: p.backfilledIDs}
	if err := p.session.newBulkConfig(nil, nil).Scan(ctx, scope, func() bulk.Scanner { return collector }); err != nil {
		return fmt.Errorf("list the ids of backfilled %s rows: %w", p.Kind, err)
	}
	return nil
}

// idCollector is one scanner for all goroutines. A row of a failed query is stored too, so it discards nothing.
type idCollector struct {
	mutex sync.Mutex
	ids   *idrange.Set
}

func (*idCollector) Begin()     {}
func (*idCollector) End() error { return nil }

func (c *idCollector) Add(row *model.StoredRow, isInScope bool) {
	if isInScope {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.ids.Add(row.ID)
	}
}
