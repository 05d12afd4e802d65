package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// explainDifferences rereads the listed rows, of which only hashes were kept, and names their differing columns.
func explainDifferences(ctx context.Context, in *input, different *Findings) error {
	different.trimFirst()
	var ids []int64
	for _, finding := range different.First {
		ids = append(ids, finding.ID)
	}
	rows := newInspector(in)
	if err := rows.loadRows(ctx, ids); err != nil {
		return err
	}
	for index, id := range ids {
		finding := &different.First[index]
		for i := 0; i < len(rows.stored[id]) && finding.Detail == ""; i++ {
			*finding = rows.describeDifference(&rows.stored[id][i])
		}
		finding.Detail = cmp.Or(finding.Detail, "it changed while it was verified")
	}
	return nil
}

// inspector holds the complete rows of some ids.
type inspector struct {
	in       *input
	comparer compare.Comparer
	tiers    *tierCalculator
	stored   map[int64][]model.StoredRow
	source   map[int64][]model.Row
}

func newInspector(in *input) *inspector {
	return &inspector{in: in, comparer: in.engine.NewComparer(), tiers: newTierCalculator(in)}
}

// loadRows reads ids, which must be ascending.
func (p *inspector) loadRows(ctx context.Context, ids []int64) (err error) {
	p.stored, err = p.in.engine.ReadStoredRows(ctx, ids)
	if err != nil || !p.in.hasSource() {
		return err
	}
	rows, err := p.in.engine.Reader.ReadRows(ctx, idrange.Coalesce(ids))
	if err != nil {
		return fmt.Errorf("read %d rows of %s by id: %w", len(ids), p.in.kind.SourceTable(), err)
	}
	p.source = map[int64][]model.Row{}
	for _, row := range rows {
		p.source[row.ID] = append(p.source[row.ID], row)
	}
	return nil
}

func (p *inspector) hasMatch(stored *model.StoredRow) bool {
	campaign := p.in.records.campaigns[stored.AnchorID]
	return slices.ContainsFunc(p.source[stored.ID], func(row model.Row) bool { return p.comparer.IsEqual(&row, &stored.StoredValues, campaign) })
}

// describeDifference returns a finding that lists the mismatched and the invalid columns of stored.
func (p *inspector) describeDifference(stored *model.StoredRow) Finding {
	finding := Finding{ID: stored.ID}
	if source := p.source[stored.ID]; len(source) > 0 && !p.hasMatch(stored) {
		if column := p.comparer.FindIncomparableColumn(&source[0]); column != "" {
			return Finding{ID: stored.ID, Detail: "the source's " + column + " has become unreadable"}
		}
		finding.Values = p.comparer.ListDifferences(&source[0], &stored.StoredValues, p.in.records.campaigns[stored.AnchorID])
	}
	var columns []string
	for _, difference := range finding.Values {
		columns = append(columns, difference.Column)
	}
	references := p.in.records.getReferences(stored)
	for _, column := range references.findInvalidColumns(stored, p.tiers.computeTier(stored)) {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	finding.Detail = strings.Join(columns, ", ")
	return finding
}
