package read

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

// RowCounts classifies the rows of a scan as selected, backlog or late.
type RowCounts struct {
	SelectedRows int64
	// The backlog below the current watermark, and below the watermark after the pass.
	CurrentBacklog, RemainingBacklog model.Backlog
	LateRows                         int64
	Warnings                         []string

	lateByGroup map[int64]int64
}

// CountRows counts the rows that the pass selects after the cursor, and the remaining backlog.
func (s *Scan) CountRows(campaigns *model.Campaigns, after model.Cursor) (*RowCounts, error) {
	c := &RowCounts{CurrentBacklog: model.Backlog{Counted: true}, RemainingBacklog: model.Backlog{Counted: true}}
	scope := s.Scope
	scope.After = after
	if s.unclassifiedCount == 0 && s.droppedIDs.IsEmpty() && len(s.duplicateIDs) == 0 && s.resumedRanges == nil && after == s.Scope.After {
		c.SelectedRows = s.Spool.RowCount()
	} else if err := c.addSpooledRows(s, &scope, campaigns); err != nil {
		return nil, err
	}
	c.addBacklogCounts(&s.backlog)
	c.collectWarnings(s)
	return c, nil
}

func (c *RowCounts) addSpooledRows(s *Scan, scope *model.Scope, campaigns *model.Campaigns) error {
	return s.ForEachRow(model.MaxCursor, func(row *spool.Record) error {
		windowEnd := campaigns.GetByGroupID(row.Campaign.Int64).WindowStart(row.Start) + model.Day
		isSelected := scope.ShouldImport(&row.Row, windowEnd)
		s.reportBacklogRow(&row.Row, windowEnd, isSelected)
		if !isSelected {
			c.addToBacklog(scope, &row.Row, windowEnd)
			return nil
		}
		c.addToCurrentBacklog(scope, &row.Row, windowEnd)
		if !containsID(s.duplicateIDs, row.ID) {
			c.SelectedRows++
		}
		return nil
	})
}

func (c *RowCounts) addToBacklog(scope *model.Scope, row *model.Row, windowEnd model.LocalTime) {
	c.RemainingBacklog.Add(windowEnd > scope.Cutoff)
	c.addToCurrentBacklog(scope, row, windowEnd)
	if scope.IsLate(row) {
		c.addLateRows(row.Campaign.Int64, 1)
	}
}

func (c *RowCounts) addToCurrentBacklog(scope *model.Scope, row *model.Row, windowEnd model.LocalTime) {
	if row.Start < scope.Watermark {
		c.CurrentBacklog.Add(windowEnd > scope.Watermark)
	}
}

func (c *RowCounts) addLateRows(groupID, rowCount int64) {
	if c.lateByGroup == nil {
		c.lateByGroup = map[int64]int64{}
	}
	c.LateRows += rowCount
	c.lateByGroup[groupID] += rowCount
}

// addBacklogCounts adds the backlog of other, which must have no waiting rows.
func (c *RowCounts) addBacklogCounts(other *RowCounts) {
	c.CurrentBacklog.Rows += other.CurrentBacklog.Rows
	c.RemainingBacklog.Rows += other.RemainingBacklog.Rows
	for group, rows := range other.lateByGroup {
		c.addLateRows(group, rows)
	}
}

func (c *RowCounts) collectWarnings(s *Scan) {
	c.Warnings = slices.Clone(s.Warnings)
	addWarning := func(format string, args ...any) { c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...)) }
	if waitingCount := c.RemainingBacklog.Waiting; waitingCount > 0 {
		addWarning("%d backlog row(s) are waiting: their window is still open, so a backfill can store them only after a later pass", waitingCount)
	}
	if unreadableRows := &s.UnreadableBacklog; unreadableRows.Count > 0 {
		addWarning("%d backlog row(s) cannot be stored and will fail a backfill, such as %s", unreadableRows.Count, unreadableRows.ListRetained()[0])
	}
	if s.implausibleDateCount > 0 {
		addWarning("%d row(s) have a start_date before 1990 or in the future, among them ids %s; an exception can exclude a row that is not stored yet",
			s.implausibleDateCount, idrange.FormatIDs(s.implausibleDateIDs))
	}
	for _, group := range slices.Sorted(maps.Keys(c.lateByGroup)) {
		addWarning("campaign %d has %d late row(s), which arrived after their day was imported; they are backlog until a backfill stores them", group, c.lateByGroup[group])
	}
}
