package memstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Source is a legacy database, which a test may change while it is being read.
type Source struct {
	server
	results map[model.Kind][]model.Row // in id order
	groups  map[model.Kind]model.Groups
	cpes    []model.CPE // in id order
	models  []model.DeviceModel
	busy    bool

	coverage  map[model.Kind]model.SourceCoverage
	branchIDs map[model.Kind][]int64 // see SetSecondBranch
}

// NewSource returns an empty source.
func NewSource() *Source {
	return &Source{
		results: map[model.Kind][]model.Row{}, groups: map[model.Kind]model.Groups{},
		coverage: map[model.Kind]model.SourceCoverage{}, branchIDs: map[model.Kind][]int64{},
	}
}

// PutRows adds results, and replaces those with the same ids.
func (s *Source) PutRows(kind model.Kind, rows ...model.Row) {
	s.withLock(func() {
		for _, row := range rows {
			if index, exists := s.findRow(kind, row.ID); exists {
				s.results[kind][index] = row
			} else {
				s.results[kind] = slices.Insert(s.results[kind], index, row)
			}
		}
	})
}

// Delete removes results.
func (s *Source) Delete(kind model.Kind, ids ...int64) {
	s.withLock(func() {
		s.results[kind] = slices.DeleteFunc(s.results[kind], func(row model.Row) bool { return slices.Contains(ids, row.ID) })
	})
}

// Rows returns the kind's results in id order.
func (s *Source) Rows(kind model.Kind) (rows []model.Row) {
	s.withLock(func() { rows = slices.Clone(s.results[kind]) })
	return rows
}

// SetGroups sets what Groups returns for a kind.
func (s *Source) SetGroups(kind model.Kind, groups model.Groups) {
	s.withLock(func() { s.groups[kind] = cloneGroups(groups) })
}

// SetDevices replaces the devices and their models.
func (s *Source) SetDevices(cpes []model.CPE, models []model.DeviceModel) {
	s.withLock(func() {
		s.cpes = slices.SortedFunc(slices.Values(cpes), func(a, b model.CPE) int { return cmp.Compare(a.ID, b.ID) })
		s.models = slices.Clone(models)
	})
}

// CheckTables implements [store.Source].
func (s *Source) CheckTables(ctx context.Context, _ model.Kind) error { return ctx.Err() }

// GetDateColumnInfo implements [store.Source]. No column holds an instant.
func (s *Source) GetDateColumnInfo(ctx context.Context, _ model.Kind) (model.DateColumnInfo, error) {
	return model.DateColumnInfo{}, ctx.Err()
}

// SetTimestampMode implements [store.Source].
func (*Source) SetTimestampMode(model.Kind, model.TimestampMode) {}

// SetBusy sets the result of every throttle query.
func (s *Source) SetBusy(busy bool) { s.withLock(func() { s.busy = busy }) }

// IsBusy implements [store.Source].
func (s *Source) IsBusy(ctx context.Context, _ string) (bool, error) {
	return runQuery(ctx, &s.server, func() bool { return s.busy })
}

// CountRows implements [store.Source].
func (s *Source) CountRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (idrange.Span, error) {
	if err := checkRanges(ranges); err != nil {
		return idrange.Span{}, err
	}
	return runQuery(ctx, &s.server, func() (span idrange.Span) {
		for _, ids := range ranges {
			span = span.Merge(computeSpan(applyPage(s.listInRange(kind, ids), store.Page{Limit: limit - span.Rows})))
		}
		return span
	})
}

// ReadRows implements [store.Source]. Like a query, it works on a snapshot.
func (s *Source) ReadRows(ctx context.Context, kind model.Kind, _ model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit func(*model.Row) error) error {
	if err := checkRanges(ranges); err != nil {
		return err
	}
	rows, err := runQuery(ctx, &s.server, func() (rows []model.Row) {
		for _, ids := range ranges {
			rows = append(rows, filterItems(s.listInRange(kind, ids), func(row model.Row) bool { return filter.Matches(row.Start) })...)
		}
		return rows
	})
	if err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b model.Row) int {
		return cmp.Or(cmp.Compare(a.Start/model.Second, b.Start/model.Second), cmp.Compare(a.ID, b.ID))
	})
	if filter.AnyOrder {
		slices.Reverse(rows) // Exposes a caller that relies on the order.
	}
	return emitRows(ctx, rows, emit)
}

// checkRanges enforces the real adapters' preconditions: at most store.MaxRanges ranges, ascending and disjoint.
func checkRanges(ranges []idrange.Range) error {
	if len(ranges) > store.MaxRanges {
		return fmt.Errorf("list has %d ranges, more than MaxRanges=%d", len(ranges), store.MaxRanges)
	}
	for i := 1; i < len(ranges); i++ {
		if ranges[i].First <= ranges[i-1].Last {
			return fmt.Errorf("range %v overlaps or precedes the previous range %v", ranges[i], ranges[i-1])
		}
	}
	return nil
}

// GetIDBounds implements [store.Source].
func (s *Source) GetIDBounds(ctx context.Context, kind model.Kind) (idrange.Range, bool, error) {
	span, err := runQuery(ctx, &s.server, func() idrange.Span { return computeSpan(s.results[kind]) })
	return span.Range, span.Rows > 0, err
}

// ListGroups implements [store.Source].
func (s *Source) ListGroups(ctx context.Context, kind model.Kind) (model.Groups, error) {
	return runQuery(ctx, &s.server, func() model.Groups { return cloneGroups(s.groups[kind]) })
}

// ListCPEs implements [store.Source].
func (s *Source) ListCPEs(ctx context.Context, from, limit int64) ([]model.CPE, error) {
	return runQuery(ctx, &s.server, func() []model.CPE {
		return applyPage(filterItems(s.cpes, func(cpe model.CPE) bool { return cpe.ID >= from }), store.Page{Limit: limit})
	})
}

// ListDeviceModels implements [store.Source].
func (s *Source) ListDeviceModels(ctx context.Context) ([]model.DeviceModel, error) {
	return runQuery(ctx, &s.server, func() []model.DeviceModel { return slices.Clone(s.models) })
}

func (s *Source) findRow(kind model.Kind, id int64) (int, bool) {
	return slices.BinarySearchFunc(s.results[kind], id, func(row model.Row, id int64) int { return cmp.Compare(row.ID, id) })
}

func (s *Source) listInRange(kind model.Kind, ids idrange.Range) []model.Row {
	first, _ := s.findRow(kind, ids.First)
	end, exists := s.findRow(kind, ids.Last)
	if exists {
		end++
	}
	return s.results[kind][first:max(first, end)]
}

// emitRows zeroes each row after emit returns, to expose a caller that retains the pointer.
func emitRows(ctx context.Context, rows []model.Row, emit func(*model.Row) error) error {
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := emit(&rows[i]); err != nil {
			return err
		}
		rows[i] = model.Row{}
	}
	return nil
}

func computeSpan(rows []model.Row) idrange.Span {
	if len(rows) == 0 {
		return idrange.Span{}
	}
	return idrange.Span{First: rows[0].ID, Last: rows[len(rows)-1].ID, Rows: int64(len(rows))}
}

func cloneGroups(g model.Groups) model.Groups {
	g.Groups = slices.Clone(g.Groups)
	g.Durations = slices.Clone(g.Durations)
	g.Schedules = slices.Clone(g.Schedules)
	return g
}
