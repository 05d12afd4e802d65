package main

import (
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Limits on the text output per finding category. The JSON output lists more.
const (
	maxRangesShown  = 12
	maxDetailsShown = 10
)

func renderVerification(p *textOutput, document *verify.Document) {
	if document.Against != nil {
		p.printLinef("Against the baseline report of %s.", document.Against.VerifiedAt.Format(time.RFC3339))
	}
	if archive := document.Archive; archive != nil && document.Source == nil {
		p.printLinef("From the archive alone, whose update %d has the hash %s.", archive.Manifest, archive.ManifestHash)
	} else if archive != nil {
		p.printLinef("With the archive, whose update %d has the hash %s.", archive.Manifest, archive.ManifestHash)
	}
	if document.ViewsHash != nil {
		p.printLinef("Through the views file %.12s, so what that changes or omits is not seen.", *document.ViewsHash)
	}
	for _, report := range document.Kinds {
		renderKindReport(p, report)
	}
}

func renderKindReport(p *textOutput, report *verify.Report) {
	heading := report.Verdict
	if len(report.Excused) > 0 && report.OK {
		heading += ","
	}
	if day := model.OptionalDay(report.History.Watermark); day != nil {
		heading += fmt.Sprintf(" below the watermark %s (%s)", *day, report.History.Zone)
	}
	if selection := report.Selection(); selection != "" {
		heading += "; " + selection
	}
	p.printLinef("%s: %s", report.Kind, heading)
	for _, omission := range report.Coverage.ListOmissions() {
		p.printLinef("  %s", omission)
	}
	if sums := report.Sums; report.SourceRead {
		p.printLinef("  %d source rows = %d stored + %d missing + %d at or after the watermark + %d unreadable + %d excluded",
			sums.SourceRows, sums.Stored, sums.Missing, sums.AtOrAfterWatermark, sums.Unreadable, sums.Excepted)
	}
	if report.ArchivedRows > 0 {
		p.printLinef("  %d of the source rows were read from the archive", report.ArchivedRows)
	}
	if report.ProvenByReport > 0 {
		p.printLinef("  %d of %d stored rows are proved by the baseline report alone", report.ProvenByReport, report.StoredRows)
	}
	if report.Accepted.Count > 0 {
		p.printLinef("  accepted differences: %d (%s)", report.Accepted.Count, report.Accepted.IDs(maxRangesShown))
	}
	for _, category := range report.Categories() {
		if category.Count == 0 {
			continue
		}
		p.printLinef("  %s: %d (%s)", category.Title, category.Count, category.IDs(maxRangesShown))
		details := category.Details()
		for _, detail := range details[:min(len(details), maxDetailsShown)] {
			p.printLinef("    %s  %s", detail.IDs, detail.Text)
		}
		if len(details) > maxDetailsShown {
			p.printLinef("    and more; --json and --html name the first %d", verify.MaxListedFindings)
		}
	}
	for _, note := range report.Notes {
		p.printLinef("  note: %s", note)
	}
}
