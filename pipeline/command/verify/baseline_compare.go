package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
)

// changedMonth is a baseline month that ClickHouse no longer matches.
type changedMonth struct {
	monthKey
	baselineRows int64
	// currentRows excludes newerRows, which cannot be in the baseline and so must not make up for a lost row.
	currentRows, newerRows int64
	// originalRows are those of currentRows that were stored before the baseline.
	originalRows int64
}

// markProvenMonths sets isProven on the groups that the baseline proves, and returns the baseline's other months.
func markProvenMonths(in *input, groups []*rowGroup) (changedMonths []changedMonth) {
	baseline := in.Baseline.getKind(in.kind)
	byMonth := map[monthKey][]*rowGroup{}
	for _, group := range groups {
		if group.inBaseline {
			byMonth[group.monthKey] = append(byMonth[group.monthKey], group)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(baseline.months), compareMonths) {
		olderGroups := slices.DeleteFunc(slices.Clone(byMonth[key]), func(group *rowGroup) bool { return group.isNewer })
		if !in.containsMonth(key) || markProvenGroups(byMonth[key], baseline.months[key]) || markProvenGroups(olderGroups, baseline.months[key]) {
			continue
		}
		month := changedMonth{monthKey: key, baselineRows: baseline.months[key].StoredRows}
		for _, group := range byMonth[key] {
			if group.isNewer {
				month.newerRows += group.digest.RowCount
				continue
			}
			month.currentRows += group.digest.RowCount
			if in.Baseline.followsPass(in.records.passes[group.pass]) {
				month.originalRows += group.digest.RowCount
			}
		}
		changedMonths = append(changedMonths, month)
	}
	return changedMonths
}

func (s *Selection) containsMonth(key monthKey) bool {
	return s.containsTime(key.start) && s.containsCampaign(model.NewNullInt64(key.campaign))
}

// markProvenGroups looks for the baseline month among the groups of a prefix of the passes. The digest
// identifies the prefix, so no clocks are compared.
func markProvenGroups(groups []*rowGroup, baselineMonth Month) bool {
	slices.SortFunc(groups, func(a, b *rowGroup) int { return cmp.Compare(a.pass, b.pass) })
	var sum compare.Digest
	for index, group := range groups {
		sum.Add(group.digest)
		if sum.RowCount == baselineMonth.StoredRows && sum.String() == baselineMonth.StoredDigest {
			for _, group := range groups[:index+1] {
				group.isProven = true
			}
			return true
		}
	}
	return false
}

// checkChangedMonths accepts a changed month if it was imported again or a recorded removal explains it, each of its rows is
// in the source or accepted, and the row accounting covers the rows that it lacks. It repeats the months that the baseline accepted.
func checkChangedMonths(in *input, changedMonths []changedMonth, monthsWithOrphans map[monthKey]bool) *Report {
	baseline := in.Baseline.getKind(in.kind)
	isExplained := map[monthKey]bool{}
	var missingRows int64
	hasRemoval := len(changedMonths) > 0 && hasRecordedRemoval(in)
	for _, month := range changedMonths {
		isImported := in.records.state.Watermark >= min(month.getEnd(), baseline.before)
		// The rows show which months were affected; a restored control database may lack the passes that stored them.
		lacksOriginalRows := month.originalRows < month.baselineRows
		// Without maxID, a late row could take the place of a lost one.
		isRefilled := baseline.maxID.Valid && month.currentRows >= month.baselineRows
		if isImported && !monthsWithOrphans[month.monthKey] && lacksOriginalRows && (hasRemoval || isRefilled) {
			isExplained[month.monthKey] = true
			missingRows += max(month.baselineRows-month.currentRows, 0)
		}
	}
	lost, deleted := in.countAbsentRows()
	// A lost row that joined the backlog may have been purged or excluded before a backfill stored it.
	unstored := min(in.accounting.SumPasses().Refilled, in.unstoredIDs.Len()+in.untrackedDepartures+int64(len(in.records.excludedIDs)))
	isAccounted := missingRows <= lost+deleted+unstored-baseline.absentRows
	part := new(Report)
	for _, month := range changedMonths {
		if isExplained[month.monthKey] && (isAccounted || month.currentRows >= month.baselineRows) {
			part.AcceptedMonths = append(part.AcceptedMonths, month.toMonthID())
		} else {
			part.ChangedMonths.addFinding(month.campaign, month.describeChange())
		}
	}
	for _, id := range baseline.acceptedMonths {
		start, _ := time.Parse(monthLayout, id.Month) // A damaged month is repeated as it is.
		if in.isFull() || in.containsMonth(monthKey{id.Campaign, model.NewLocalTime(start)}) {
			part.AcceptedMonths = append(part.AcceptedMonths, id)
		}
	}
	slices.SortFunc(part.AcceptedMonths, func(a, b MonthID) int {
		return cmp.Or(cmp.Compare(a.Campaign, b.Campaign), cmp.Compare(a.Month, b.Month))
	})
	part.AcceptedMonths = slices.Compact(part.AcceptedMonths)
	return part
}

func (m *changedMonth) describeChange() string {
	name := m.toMonthID().Month
	switch {
	case m.currentRows == m.baselineRows:
		return fmt.Sprintf("%s: its %d rows have another digest", name, m.currentRows)
	case m.newerRows > 0:
		return fmt.Sprintf("%s: the report has %d rows, and ClickHouse %d and %d newer ones", name, m.baselineRows, m.currentRows, m.newerRows)
	}
	return fmt.Sprintf("%s: the report has %d rows, and ClickHouse %d", name, m.baselineRows, m.currentRows)
}

// hasRecordedRemoval reports whether an undo or an accepted loss has followed the baseline.
func hasRecordedRemoval(in *input) bool {
	return slices.ContainsFunc(in.records.history.Passes, func(pass model.Pass) bool {
		return in.Baseline.precedesUndo(&pass) || in.Baseline.precedesLoss(&pass)
	})
}

// precedesUndo reports whether pass was undone after the baseline was created.
func (b *Baseline) precedesUndo(pass *model.Pass) bool { return !pass.Undone.At.Before(b.VerifiedAt) }

// precedesLoss reports whether pass accepted a loss, and finished after the baseline was created.
func (b *Baseline) precedesLoss(pass *model.Pass) bool {
	return pass.RowsLost > 0 && !pass.FinishedAt.Before(b.VerifiedAt)
}

// followsPass reports whether pass, which may be nil, stored its rows before the baseline was created.
func (b *Baseline) followsPass(pass *model.Pass) bool {
	return pass != nil && b.isCreatedAfter(pass.StartedAt) && !b.precedesLoss(pass)
}
