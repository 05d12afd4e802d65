package verify

import (
	"cmp"
	"database/sql"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
)

// monthKey identifies a campaign and a calendar month, by its start in source local time.
type monthKey struct {
	campaign int64
	start    model.LocalTime
}

const monthLayout = "2006-01"

func (m monthKey) toMonthID() MonthID { return MonthID{m.campaign, m.start.Time().Format(monthLayout)} }

func (m monthKey) getEnd() model.LocalTime {
	return model.NewLocalTime(m.start.Time().AddDate(0, 1, 0))
}

func compareMonths(a, b monthKey) int {
	return cmp.Or(cmp.Compare(a.campaign, b.campaign), cmp.Compare(a.start, b.start))
}

// monthCache computes the start of a month, and caches the last result.
type monthCache struct{ from, before model.LocalTime }

func (c *monthCache) getMonthStart(localTime model.LocalTime) model.LocalTime {
	if localTime < c.from || localTime >= c.before {
		c.from = localTime.Truncate(model.Day) - model.LocalTime(localTime.Time().Day()-1)*model.Day
		c.before = monthKey{start: c.from}.getEnd()
	}
	return c.from
}

// rowGroupKey groups stored rows at the finest granularity that any step needs.
type rowGroupKey struct {
	monthKey
	pass        int64
	hasCampaign bool // the rows refer to an existing anchor
	inBaseline  bool // day and campaign are within the baseline's selection
	// isNewer marks an id above the maximum id of every pass before the baseline, which therefore lacks the row.
	isNewer          bool
	hasInvalidColumn bool // see findInvalidColumns
}

// rowGroup aggregates the stored rows with the same rowGroupKey. Its index is their [bulk.Group] tag.
type rowGroup struct {
	rowGroupKey
	digest   compare.Digest
	isProven bool // matches the baseline
}

// grouper computes the rowGroupKey of stored rows in one goroutine.
type grouper struct {
	records       *controlRecords
	baseline      *baselineKind
	baselineMaxID sql.NullInt64
	tiers         *tierCalculator
	months        monthCache

	// Cached from the previous row. Rows arrive grouped by activation, so these rarely change.
	referencedIDs [3]int64
	references    *references
}

func newGrouper(in *input) *grouper {
	return &grouper{records: in.records, baseline: in.Baseline.getKind(in.kind), baselineMaxID: in.findBaselineMaxID(), tiers: newTierCalculator(in)}
}

func (g *grouper) computeKey(row *model.StoredRow) rowGroupKey {
	if ids := [...]int64{row.AnchorID, row.ActivationID, row.PassID}; ids != g.referencedIDs || g.references == nil {
		g.referencedIDs = ids
		g.references = new(g.records.getReferences(row))
	}
	start := row.LocalStart()
	key := rowGroupKey{
		start: g.months.getMonthStart(start), pass: row.PassID,
		hasInvalidColumn: g.references.findInvalidColumns(row, g.tiers.computeTier(row)) != nil,
	}
	if anchor := g.references.anchor; anchor != nil {
		key.campaign = anchor.GroupID
		key.hasCampaign = true
		key.inBaseline = g.baseline.coversRow(anchor.GroupID, start)
		key.isNewer = key.inBaseline && g.baselineMaxID.Valid && row.ID > g.baselineMaxID.Int64
	}
	return key
}

// addToDigest counts values in digest, and hashes them only if the report needs digests.
func (o *Options) addToDigest(digest *compare.Digest, values *model.StoredValues) {
	if o.needsDigests() {
		digest.AddRow(compare.ComputeReportHash(values))
	} else {
		digest.RowCount++
	}
}
