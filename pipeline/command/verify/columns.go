package verify

import (
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
)

// columnCheck is the result of validating one column.
type columnCheck struct {
	name  string
	valid bool
}

func listInvalidColumns(columns ...columnCheck) (names []string) {
	for _, column := range columns {
		if !column.valid {
			names = append(names, column.name)
		}
	}
	return names
}

// references are the control records that a stored row refers to. A field is nil if the record does not exist.
type references struct {
	anchor     *model.Anchor
	activation *model.Activation
	pass       *model.Pass
}

// findInvalidColumns validates the unhashed columns against the referenced records and the row's other columns.
// activation_id is valid if the recorded window contains the start time, a test independent of the rank stage.
func (r *references) findInvalidColumns(row *model.StoredRow, tier model.Tier) []string {
	start := row.LocalStart()
	return listInvalidColumns(
		columnCheck{"test_id", r.anchor != nil},
		columnCheck{"domain_id", r.anchor == nil || r.anchor.DomainID == row.DomainID},
		columnCheck{"activation_id", r.activation != nil && r.activation.AnchorID == row.AnchorID && isInWindow(r.activation, start)},
		columnCheck{"pass_id", r.pass != nil && r.pass.From <= start && start < r.pass.Cutoff},
		columnCheck{"backfilled", r.pass == nil || r.pass.Backfill == row.Backfilled},
		columnCheck{"tier_unreadable", tier.Unreadable == row.Tier.Unreadable},
	)
}

// tierCalculator recomputes a stored row's tier from its raw source value.
type tierCalculator struct {
	kind      model.Kind
	mapper    *convert.Mapper
	sourceRow model.Row
}

func (t *tierCalculator) computeTier(row *model.StoredRow) model.Tier {
	if t.kind == model.Latency {
		return convert.ParseLatencyTier(row.LatencyTier)
	}
	t.sourceRow.SpeedTier = row.SpeedTier
	t.sourceRow.Direction = row.Direction
	return t.mapper.Map(&t.sourceRow).Tier
}

func newTierCalculator(in *input) *tierCalculator {
	return &tierCalculator{kind: in.kind, mapper: convert.NewMapper(in.kind, in.engine.Zone)}
}

func isInWindow(activation *model.Activation, start model.LocalTime) bool {
	return activation.Window <= start && start < activation.Window+model.Day
}
