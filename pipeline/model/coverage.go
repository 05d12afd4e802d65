package model

import "strings"

// SourceCoverage names the results in the source's schema that the import of one kind does not copy.
// It covers only what the source account can see. The lists are sorted, and not nil.
type SourceCoverage struct {
	// UnreadTables resemble the kind's result table, and no query names them.
	UnreadTables []string `json:"unreadTables"`
	// UncopiedColumns are the columns of the result tables, as table.column, that are not stored in ClickHouse.
	UncopiedColumns []string `json:"uncopiedColumns"`
	// ServerViews are the views on the server through which results are read. They may read UnreadTables, or omit columns.
	ServerViews []string `json:"serverViews"`
}

// NewSourceCoverage returns the coverage of a source that is copied completely.
func NewSourceCoverage() SourceCoverage {
	return SourceCoverage{UnreadTables: []string{}, UncopiedColumns: []string{}, ServerViews: []string{}}
}

// ListOmissions returns a sentence for the unread tables and one for the uncopied columns, if there are any.
func (c SourceCoverage) ListOmissions() (sentences []string) {
	if len(c.UnreadTables) > 0 {
		sentences = append(sentences, c.DescribeUnreadTables())
	}
	if len(c.UncopiedColumns) > 0 {
		sentences = append(sentences, c.DescribeUncopiedColumns())
	}
	return sentences
}

// DescribeUnreadTables returns the sentence that names UnreadTables.
func (c SourceCoverage) DescribeUnreadTables() string {
	sentence := "these tables look like result tables and are not read: " + strings.Join(c.UnreadTables, ", ")
	if len(c.ServerViews) > 0 {
		sentence += " (unless the server's view " + strings.Join(c.ServerViews, " or ") + " reads them)"
	}
	return sentence
}

// DescribeUncopiedColumns returns the sentence that names UncopiedColumns.
func (c SourceCoverage) DescribeUncopiedColumns() string {
	return "these result columns are not copied to ClickHouse: " + strings.Join(c.UncopiedColumns, ", ")
}
