package verify

import (
	"context"
	"database/sql"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Request is a verification of several kinds.
type Request struct {
	Kinds []model.Kind
	Options
}

// Options has the selection and the settings of a verification.
type Options struct {
	Selection
	// Baseline proves rows that are absent from the source. It may be nil.
	Baseline *Baseline
	// SkipDigests leaves the months' digests empty, which saves a SHA-256 per row. A Baseline overrides it.
	SkipDigests bool
	// ControlChecks add their findings to Report.ControlRecords.
	ControlChecks []ControlCheck
	// Progress, if set, receives the completed work and the estimated total, in rows.
	Progress func(kind model.Kind, doneRows, totalRows int64)
	// RowsInMemory and PartitionRows are as in [bulk.Config].
	RowsInMemory, PartitionRows int64
}

// ControlCheck compares the control records of kind with evidence that verify does not have.
type ControlCheck func(ctx context.Context, kind model.Kind) ([]Finding, error)

// Selection limits a verification. The zero Selection has every row.
type Selection struct {
	From, Before model.LocalTime // of start_date; zero for no bound
	Campaign     sql.NullInt64   // update_group.id
	// Passes, if not empty, selects the rows that these passes stored. The row accounting then
	// replaces the search for missing rows.
	Passes []int64
}

// Validate returns an error for options that contradict each other.
func (r *Request) Validate() error {
	isMidMonth := func(day model.LocalTime) bool { return day != 0 && day.Time().Day() != 1 }
	hasPasses := len(r.Passes) > 0
	var values errcode.Values
	switch {
	case r.Before != 0 && r.From >= r.Before:
		return errcode.DateRangeEmpty.Errorf(values, "no day is both from %s and before %s", *model.OptionalDay(r.From), *model.OptionalDay(r.Before))
	case hasPasses && len(r.Kinds) > 1:
		return errcode.PassNeedsKind.Errorf(values, "a pass belongs to one kind, and both kinds are selected")
	case hasPasses && r.Baseline != nil:
		return errcode.PassSelectionCombined.Errorf(values, "a baseline report's digests cover whole months, not passes")
	case hasPasses && (r.hasDates() || r.Campaign.Valid):
		return errcode.PassSelectionCombined.Errorf(values, "a pass is verified whole, because its row count detects its missing rows")
	case r.Baseline != nil && (isMidMonth(r.From) || isMidMonth(r.Before)):
		return errcode.PartialMonthSelected.Errorf(values, "a baseline report's digests cover whole months, and the selected days do not")
	}
	return nil
}

func (s *Selection) hasDates() bool { return s.From != 0 || s.Before != 0 }

func (s *Selection) isFull() bool { return !s.hasDates() && !s.Campaign.Valid && len(s.Passes) == 0 }

func (s *Selection) containsTime(start model.LocalTime) bool {
	return start >= s.From && (s.Before == 0 || start < s.Before)
}

func (s *Selection) containsCampaign(groupID sql.NullInt64) bool {
	return !s.Campaign.Valid || groupID == s.Campaign
}

// mayContainPass reports whether a row of the pass with id can be in s. pass is nil if it is not recorded.
func (s *Selection) mayContainPass(id int64, pass *model.Pass) bool {
	return (len(s.Passes) == 0 || slices.Contains(s.Passes, id)) && s.overlapsPass(pass)
}

func (s *Selection) overlapsPass(pass *model.Pass) bool {
	return pass == nil || s.From == 0 && s.Before == 0 || pass.Cutoff > s.From && (s.Before == 0 || pass.From < s.Before)
}

func (o *Options) needsDigests() bool { return !o.SkipDigests || o.Baseline != nil }
