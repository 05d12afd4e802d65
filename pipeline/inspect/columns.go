package inspect

import (
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/views"
)

// SourceTable is a table that an import reads, as the source's adapter found it.
type SourceTable struct {
	views.ExpectedTable
	Actual   views.Table     // has no columns if the table is not visible to the account
	ViewLine int             // line in the views file, or 0 if the table is read directly
	IDOrigin *views.IDOrigin // set only for a readable result table
	Err      error           // why the view, or the table's ids, cannot be read
	Grant    string          // GRANT statement that would make the table readable
	// OtherCaseName is the name of a table that differs from a missing one only in letter case.
	OtherCaseName string
	// Misalignment describes a column whose position differs between the branches of a UNION ALL view.
	Misalignment string
}

// formatLocation returns the suffix of a message that locates the table's view, if it has one.
func (t SourceTable) formatLocation() string {
	if t.ViewLine == 0 {
		return ""
	}
	return fmt.Sprintf(" (line %d of the views file)", t.ViewLine)
}

// IsReadable reports whether every expected column exists with a compatible type.
func (t SourceTable) IsReadable() bool { return JoinFailures(t.checkColumns()) == nil }

// checkTable returns the failure of a table or view whose columns are unknown.
func (t SourceTable) checkTable() []Finding {
	values := errcode.Values{Name: t.Name}
	switch {
	case t.Err != nil && t.IDOrigin == nil:
		finding := NewErrorFinding(fmt.Errorf("the view %s%s cannot be read: %w", t.Name, t.formatLocation(), t.Err), errcode.SourceViewUnreadable, values)
		if finding.Code == errcode.StatementRejected { // Its fix is to run this check.
			finding = Failf(errcode.SourceViewUnreadable, values, "%s", finding.Message)
		}
		return []Finding{finding}
	case len(t.Actual.Columns) > 0:
		return nil
	case t.OtherCaseName != "":
		return []Finding{Failf(errcode.SourceTableCase, values, "the table %s is named %s, and the server distinguishes letter case", t.Name, t.OtherCaseName)}
	}
	return []Finding{Failf(errcode.SourceTableMissing, values, "the table %s does not exist, or the account may not read it", t.Name).WithFix("%s", t.Grant)}
}

func (t SourceTable) checkColumns() []Finding {
	findings := t.checkTable()
	if len(findings) > 0 {
		return findings
	}
	for _, expected := range t.Columns {
		values := errcode.Values{Name: t.Name + "." + expected.Name}
		subject := "the column " + values.Name + t.formatLocation()
		switch column, found := t.Actual.FindColumn(expected.Name); {
		case !found:
			findings = append(findings, Failf(errcode.SourceColumnMissing, values, "%s is missing", subject))
		case !expected.Requirement.Accepts(column.Class):
			findings = append(findings, Failf(errcode.SourceColumnType, values, "%s has the type %s, and must be %s", subject, column.Type, expected.Requirement))
		case column.Class == views.PaddedText:
			findings = append(findings, Warnf(errcode.SourceColumnPadded, values, "%s is a CHAR, so its values are stored with the spaces that pad them", subject))
		}
	}
	return findings
}

func (t SourceTable) checkIDColumn() (findings []Finding) {
	if t.IDOrigin == nil {
		return nil
	}
	values := errcode.Values{Name: t.Name}
	subject := t.Name + t.formatLocation()
	if t.Err != nil {
		findings = append(findings, NewErrorFinding(t.Err, errcode.SourceViewUnreadable, values))
	}
	if t.Misalignment != "" {
		return append(findings, Failf(errcode.SourceBranchesMisaligned, values, "UNION ALL matches columns by position, but in %s %s", subject, t.Misalignment))
	}
	const noIndexFormat = "a range of ids of %s is not read by an index, so each chunk would read the whole table: %s"
	switch {
	case t.IDOrigin.NoIndexReason != "" && t.ViewLine > 0:
		return append(findings, Failf(errcode.SourceIDNotIndexed, values, noIndexFormat, subject, t.IDOrigin.NoIndexReason))
	case t.IDOrigin.NoIndexReason != "":
		return append(findings, Warnf(errcode.SourceIDNotIndexed, values, noIndexFormat, subject, t.IDOrigin.NoIndexReason))
	case t.IDOrigin.HasUnsplitUnion:
		return append(findings, Warnf(errcode.SourceUnionNotSplit, values,
			"the UNION in %s cannot be restricted branch by branch, so some queries read all its rows, and an id in two branches may go unnoticed", subject))
	case !t.IDOrigin.Known:
		return append(findings, Infof(errcode.SourceIDUntraced, values, "the ids of %s come through a view whose keys cannot be seen; they must be unique and indexed", subject))
	case !t.IDOrigin.Unique:
		return append(findings, Warnf(errcode.SourceIDNotUnique, values, "no key makes %s.id unique", t.Name))
	}
	return findings
}

// InspectSourceTables reports missing or mistyped tables and columns, and checks the id columns.
func InspectSourceTables(tables []SourceTable) (findings []Finding) {
	for _, table := range tables {
		findings = slices.Concat(findings, table.checkColumns(), table.checkIDColumn())
	}
	if JoinFailures(findings) == nil {
		findings = slices.Insert(findings, 0, NewSuccess("every table and column is there, with the right type"))
	}
	return findings
}
