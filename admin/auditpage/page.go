// Package auditpage renders a verification report as one self-contained, printable HTML page.
package auditpage

import (
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/views"
)

//go:embed templates
var templateFiles embed.FS

var pageTemplate = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"number": humanize.Comma, "rows": formatRowCount, "utc": formatUTC, "day": formatDay, "title": formatTitle,
	"text": sanitizeText, "abbreviate": abbreviateText, "sentence": formatSentence, "excuse": formatExcuse, "sql": formatSQL,
}).ParseFS(templateFiles, "templates/*"))

type pageData struct {
	*verify.Document
	ViewsText string
	Sections  []section
}

// section is the template data for one kind.
type section struct {
	*verify.Report
	Campaigns            []campaign
	DifferingMonths      []month
	Decisions            []decision
	Undos                []undo
	SourceSQL, TargetSQL string
}

// Write renders the page to out. file contains the views through which the source was read.
func Write(out io.Writer, document *verify.Document, file views.File) error {
	page := pageData{Document: document, ViewsText: file.Record.Text}
	nextDecisionNumber := 1
	for _, report := range document.Kinds {
		s := section{Report: report, Undos: groupByUndo(report.History.Passes)}
		s.Decisions = groupByDecision(report.History.Exceptions, nextDecisionNumber)
		nextDecisionNumber += len(s.Decisions)
		months := explainMonths(report, s.Decisions)
		s.Campaigns = groupByCampaign(months)
		s.DifferingMonths = slices.DeleteFunc(months, func(m month) bool { return !m.needsExplanation() })
		var err error
		s.SourceSQL, s.TargetSQL, err = buildRecountSQL(report, file)
		if err != nil {
			return err
		}
		page.Sections = append(page.Sections, s)
	}
	return pageTemplate.Execute(out, page)
}

// IsQualified reports whether anything was excused, or the source has tables or columns that are not copied.
func (p pageData) IsQualified() bool {
	return slices.ContainsFunc(p.Kinds, func(report *verify.Report) bool {
		return len(report.Excused) > 0 || len(report.Coverage.ListOmissions()) > 0
	})
}

// HasFindings distinguishes the two ways to fail: a finding, or no row to compare.
func (p pageData) HasFindings() bool {
	return slices.ContainsFunc(p.Kinds, func(report *verify.Report) bool { return !report.OK })
}

// IsFiltered reports whether only some rows were selected.
func (p pageData) IsFiltered() bool { return slices.ContainsFunc(p.Kinds, (*verify.Report).IsFiltered) }

// ShortVerdict is the verdict without its list of excuses.
func (s section) ShortVerdict() string {
	if verdict, _, found := strings.Cut(s.Verdict, "apart from"); found {
		return verdict + "apart from what is excused"
	}
	return s.Verdict
}

// UnpairedRows counts the checked rows that neither the source nor the baseline report covers.
func (s section) UnpairedRows() int64 { return s.StoredRows - s.Sums.Stored - s.ProvenByReport }
