package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// The limits keep the ledger small, because every status request reads it.
const (
	maxUnstorableRows = 1000
	maxDayRanges      = 5000
)

// BacklogSummary describes the backlog that the last complete scan found. It serves only the display.
type BacklogSummary struct {
	// Days holds, by group id, the days on which a window with a storable backlog row begins, as multiples of [model.Day].
	Days map[int64][]idrange.Range `json:"days,omitempty"`
	// Unstorable holds at most maxUnstorableRows of the UnstorableCount rows.
	Unstorable      []unstorableRow `json:"unstorable,omitempty"`
	UnstorableCount int64           `json:"unstorableCount,omitzero"`
}

type unstorableRow struct {
	ID      int64           `json:"id"`
	GroupID int64           `json:"groupId"`
	Start   model.LocalTime `json:"start"`
}

// DecodeBacklogSummary returns the summary in current's ledger, or an empty one if there is no backlog
// or the ledger is damaged, which the next pass reports.
func DecodeBacklogSummary(current *model.ImportState) BacklogSummary {
	var decoded struct {
		Summary BacklogSummary `json:"backlogSummary"`
	}
	if current.Backlog.Rows == 0 || json.Unmarshal([]byte(current.Ledger), &decoded) != nil {
		return BacklogSummary{}
	}
	return decoded.Summary
}

// RemoveExcluded removes the unstorable rows that an exception has excluded since the scan. excludedIDs is sorted.
func (s *BacklogSummary) RemoveExcluded(excludedIDs []int64) {
	countBefore := len(s.Unstorable)
	s.Unstorable = slices.DeleteFunc(s.Unstorable, func(row unstorableRow) bool {
		_, found := slices.BinarySearch(excludedIDs, row.ID)
		return found
	})
	s.UnstorableCount -= int64(countBefore - len(s.Unstorable))
}

// ListDays returns the ranges of days on which a window of anchor with a backlog row begins.
func (s *BacklogSummary) ListDays(anchor model.Anchor) []idrange.Range {
	var days []int64
	for _, row := range s.Unstorable {
		if row.GroupID == anchor.GroupID {
			days = append(days, int64((row.Start-anchor.WindowTime)/model.Day))
		}
	}
	slices.Sort(days)
	return idrange.Union(s.Days[anchor.GroupID], idrange.Coalesce(slices.Compact(days)))
}

// summaryBuilder collects a BacklogSummary from the rows of a scan.
type summaryBuilder struct {
	summary BacklogSummary
	days    map[int64]*idrange.Set
}

func (b *summaryBuilder) addRow(kind model.Kind, row *model.Row, windowEnd model.LocalTime) {
	groupID := row.Campaign.Int64
	if row.UnreadableColumn(kind) != "" {
		b.summary.UnstorableCount++
		if len(b.summary.Unstorable) < maxUnstorableRows {
			b.summary.Unstorable = append(b.summary.Unstorable, unstorableRow{row.ID, groupID, row.Start})
		}
		return
	}
	if b.days == nil {
		b.days = map[int64]*idrange.Set{}
	}
	if b.days[groupID] == nil {
		b.days[groupID] = new(idrange.Set)
	}
	b.days[groupID].Add(int64(windowEnd/model.Day) - 1)
}

// buildSummary merges the days of a group into one range once maxDayRanges is reached.
func (b *summaryBuilder) buildSummary() BacklogSummary {
	summary := b.summary
	slices.SortFunc(summary.Unstorable, func(a, b unstorableRow) int { return cmp.Compare(a.ID, b.ID) })
	summary.Days = map[int64][]idrange.Range{}
	rangeCount := 0
	for _, groupID := range slices.Sorted(maps.Keys(b.days)) {
		days := slices.Collect(b.days[groupID].All())
		ranges := idrange.Coalesce(days)
		if rangeCount+len(ranges) > maxDayRanges {
			ranges = []idrange.Range{{First: days[0], Last: days[len(days)-1]}}
		}
		rangeCount += len(ranges)
		summary.Days[groupID] = ranges
	}
	return summary
}
