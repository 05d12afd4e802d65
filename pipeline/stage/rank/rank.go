// Package rank is the rank stage. The spool's merge yields rows in (start second, id) order, the
// order of the source query. A row's iteration is therefore a running count, and each campaign has
// only one open window at a time.
package rank

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Rows iterates over rows in (start second, id) order.
type Rows interface {
	Next(record *spool.Record) (more bool, err error)
}

// RankedRow is a row with its window and its rank in that window.
type RankedRow struct {
	spool.Record
	Window *model.Window
	// Rank is the row's 1-based position among the rows of its series that this ranker has seen. Its
	// iteration is Rank plus the highest stored iteration, which LoadStoredIterations sets in Window.
	Rank uint32
}

// Stores provides the highest stored iterations.
type Stores struct {
	Activations ActivationLister
	Target      interface {
		ListMaxIterations(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.MaxIteration, error)
	}
}

// Ranker numbers the rows that a scope selects.
type Ranker struct {
	kind      model.Kind
	stores    Stores
	rows      Rows
	scope     model.Scope
	campaigns *model.Campaigns
	zone      *model.Zone

	counters      []serialCounter         // indexed by spool.Record.SerialIndex
	openWindows   map[int64]*model.Window // keyed by group id
	windowsToLoad []*model.Window         // opened since the last LoadStoredIterations; may have stored rows
}

// serialCounter holds a device's row counts in the latest window in which it was measured.
type serialCounter struct {
	window    *model.Window
	windowEnd model.LocalTime
	counts    [model.Upload + 1]uint32
}

// New returns a ranker for the rows of a spool with serialCount campaign serials.
func New(kind model.Kind, stores Stores, rows Rows, serialCount int, scope model.Scope, campaigns *model.Campaigns, zone *time.Location) *Ranker {
	return &Ranker{
		kind: kind, stores: stores, rows: rows, scope: scope, campaigns: campaigns, zone: model.NewZone(zone),
		counters: make([]serialCounter, serialCount), openWindows: map[int64]*model.Window{},
	}
}

// Fill ranks the next rows into page and returns their count, which is below len(page) only at the end.
func (r *Ranker) Fill(page []RankedRow) (rowCount int, err error) {
	for rowCount < len(page) {
		row := &page[rowCount]
		if more, err := r.rows.Next(&row.Record); !more {
			return rowCount, err
		}
		counter := &r.counters[row.SerialIndex]
		if row.Start >= counter.windowEnd {
			window := r.getOrOpenWindow(&row.Row)
			*counter = serialCounter{window: window, windowEnd: window.Window + model.Day}
		}
		if r.scope.ShouldImport(&row.Row, counter.windowEnd) {
			counter.counts[row.Direction]++
			row.Window = counter.window
			row.Rank = counter.counts[row.Direction]
			rowCount++
		}
	}
	return rowCount, nil
}

func (r *Ranker) getOrOpenWindow(row *model.Row) *model.Window {
	if w := r.openWindows[row.Campaign.Int64]; w != nil && row.Start < w.Window+model.Day {
		return w
	}
	campaign := r.campaigns.GetByGroupID(row.Campaign.Int64)
	start := campaign.WindowStart(row.Start)
	w := &model.Window{
		Campaign: campaign, AnchorID: campaign.ID, DomainID: campaign.DomainID,
		Window: start, WindowStartAt: r.zone.UTC(start), WindowEndAt: r.zone.UTC(start + model.Day),
	}
	r.openWindows[row.Campaign.Int64] = w
	// Except in a backfill, only the window in which the attempt starts can have rows in ClickHouse.
	if attemptStart := max(r.scope.From, r.scope.After.Second); campaign.ID != 0 && start+model.Day > attemptStart && (start <= attemptStart || r.scope.Backfill) {
		r.windowsToLoad = append(r.windowsToLoad, w)
	}
	return w
}

// LoadStoredIterations sets the highest stored iterations in the windows opened since the last call.
// Loading them in bulk avoids one query per window in a backfill.
func (r *Ranker) LoadStoredIterations(ctx context.Context) error {
	windows := r.windowsToLoad
	r.windowsToLoad = nil
	if len(windows) == 0 {
		return nil
	}
	if err := LoadActivationIDs(ctx, r.stores.Activations, r.kind, windows); err != nil {
		return err
	}
	byActivationID := model.IndexBy(windows, func(w *model.Window) int64 { return w.ID })
	delete(byActivationID, 0)
	for activationIDs := range slices.Chunk(slices.Sorted(maps.Keys(byActivationID)), store.MaxRecords) {
		storedIterations, err := r.stores.Target.ListMaxIterations(ctx, r.kind, activationIDs)
		if err != nil {
			return err
		}
		for _, highest := range storedIterations {
			w := byActivationID[highest.ActivationID]
			if w.MaxIterations == nil {
				w.MaxIterations = map[model.Series]uint32{}
			}
			w.MaxIterations[model.Series{Serial: highest.Serial, Direction: highest.Direction}] = highest.Iteration
		}
	}
	return nil
}
