package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// MaxReportedUnreadable is the maximum number of unreadable rows that an error lists.
const MaxReportedUnreadable = 20

// UnreadableRow identifies a source row that cannot be stored unchanged, and the invalid column.
type UnreadableRow struct {
	Table    string `json:"table"`
	ID       int64  `json:"id"`
	Campaign *int64 `json:"legacyUgId"`
	Column   string `json:"column"` // "id" for a duplicate id
	// IsOversized means that the value exceeds MaxValueBytes.
	IsOversized bool `json:"oversized,omitempty"`
}

// DescribeUnreadable describes a row that has an [Row.UnreadableColumn] or an oversized one.
func (r *Row) DescribeUnreadable(kind Kind) UnreadableRow {
	column := r.UnreadableColumn(kind)
	return UnreadableRow{kind.SourceTable(), r.ID, PointerIf(r.Campaign.Int64, r.Campaign.Valid), cmp.Or(column, r.FindOversizedColumn()), column == ""}
}

func (u UnreadableRow) String() string {
	switch {
	case u.Column == "id":
		return fmt.Sprintf("id %d (column id: more than one row has it)", u.ID)
	case u.IsOversized:
		return fmt.Sprintf("id %d (column %s: longer than %d bytes)", u.ID, u.Column, MaxValueBytes)
	case u.Campaign != nil:
		return fmt.Sprintf("id %d (campaign %d, column %s)", u.ID, *u.Campaign, u.Column)
	case strings.HasSuffix(u.Table, "_result"):
		return fmt.Sprintf("id %d (campaign null, column %s)", u.ID, u.Column)
	}
	return fmt.Sprintf("id %d (table %s, column %s)", u.ID, u.Table, u.Column)
}

// UnreadableRows counts unreadable rows, and keeps those with the lowest ids.
type UnreadableRows struct {
	Limit int // maximum number of rows retained; zero selects MaxReportedUnreadable
	Count int64
	rows  []UnreadableRow
}

func (u *UnreadableRows) getLimit() int { return cmp.Or(u.Limit, MaxReportedUnreadable) }

// Add counts rows.
func (u *UnreadableRows) Add(rows ...UnreadableRow) {
	u.Count += int64(len(rows))
	u.rows = append(u.rows, rows...)
	if len(u.rows)/2 > u.getLimit() {
		u.rows = u.ListRetained()
	}
}

// ListRetained returns at most Limit rows, ordered by table and id. It is empty only if Count is 0.
func (u *UnreadableRows) ListRetained() []UnreadableRow {
	slices.SortStableFunc(u.rows, func(a, b UnreadableRow) int { return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.ID, b.ID)) })
	return u.rows[:min(len(u.rows), u.getLimit())]
}

// Err returns the error that fails the pass, which never skips a row implicitly. It is nil if Count is 0.
func (u *UnreadableRows) Err(kind Kind) error {
	if u.Count == 0 {
		return nil
	}
	var descriptions []string
	values := errcode.Values{Kind: string(kind), Count: u.Count}
	for _, row := range u.ListRetained() {
		descriptions = append(descriptions, row.String())
		values.IDs = append(values.IDs, row.ID)
	}
	if u.rows[0].Table != kind.SourceTable() {
		return errcode.ValuesUnstorable.Errorf(values, "%d campaign or device value(s) are not UTF-8 text of at most %d characters: %s",
			u.Count, maxTextRunes, strings.Join(descriptions, ", "))
	}
	return errcode.RowsUnreadable.Errorf(values, "%s has %d unreadable row(s): %s", kind.SourceTable(), u.Count, strings.Join(descriptions, ", "))
}

// NewUnstorableError returns the error for campaign and device values that cannot be stored, or nil if there are none.
func NewUnstorableError(kind Kind, values []UnreadableRow) error {
	rows := UnreadableRows{Limit: MaxReportedUnreadable}
	rows.Add(values...)
	return rows.Err(kind)
}
