package auditpage_test

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/auditpage"
	"github.com/fccimport/fccimport/dev/literal"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/views"
)

var (
	decisionTime = time.Date(2025, 3, 4, 5, 6, 7, 0, time.UTC)
	jobLogin     = model.Login{OS: "fccimport@batch1", Database: "importer@batch1"}
	danaAudit    = model.AuditInfo{By: "Dana", At: decisionTime, Reason: "Lab device", Login: model.Login{OS: "dana@batch1", Database: "dba@batch1"}}
)

// newReport returns a report that passed, with a baseline, exceptions, a loss, an undo and omissions.
func newReport(kind model.Kind) *verify.Report {
	watermark := literal.LocalTime("2024-06-01")
	newMonth := func(name string, sourceRows, storedRows int64, sourceDigest string) verify.Month {
		return verify.Month{
			Campaign: 101, Name: new("North"), TestID: new(int64(1)), Month: name, SourceRows: sourceRows, StoredRows: storedRows,
			SourceDigest: strings.Repeat(sourceDigest, 64), StoredDigest: strings.Repeat("a", 64),
		}
	}
	months := []verify.Month{newMonth("2024-03", 0, 1720, "0"), newMonth("2024-04", 3000, 3000, "a"), newMonth("2024-05", 477, 478, "b")}
	months[0].ProvenByReport = 1720
	months[2].AcceptedIDs = []int64{40}
	return &verify.Report{
		Kind: kind, OK: true, SourceRead: true, StoredRows: 5198, ProvenByReport: 1720, Months: months,
		Result: verify.ExactApartFrom, Verdict: "exact apart from 3 excluded row(s) and more", Excused: []verify.Excuse{
			{Count: 3, Text: "excluded row(s)"}, {Count: 1, Text: "accepted difference(s)"}, {Count: 2, Text: "row(s) lost permanently"},
		},
		Sums:     verify.Sums{SourceRows: 4480, Stored: 3477, AtOrAfterWatermark: 1000, Excepted: 3},
		Coverage: model.SourceCoverage{UnreadTables: []string{"results_2019"}, UncopiedColumns: []string{"results.jitter"}},
		Accounts: []state.PassAccount{
			{PassID: 1, Committed: 5205, Lost: 7, Refilled: 5, LostPermanently: 2, DistinctIDs: 5198}, {PassID: 5, Committed: 9, Undone: 9},
		},
		History: verify.History{
			Watermark: watermark,
			Passes: []model.Pass{
				{ID: 1, State: model.Completed, Cutoff: watermark, FinishedAt: decisionTime, Zone: "UTC", ToolVersion: "v1"},
				{ID: 5, State: model.Completed, From: watermark, Cutoff: watermark, Zone: "UTC", ToolVersion: "v2", Login: jobLogin, Undone: danaAudit},
			},
			Exceptions: []model.Exception{
				{ResultID: 7, Type: model.Excluded, Added: danaAudit}, {ResultID: 8, Type: model.Excluded, Added: danaAudit},
				{ResultID: 11, Type: model.Excluded, Added: danaAudit},
				{ResultID: 40, Type: model.DifferenceAccepted, Detail: "latency_ms", Added: danaAudit, Withdrawn: danaAudit},
				{ResultID: 40, Type: model.DifferenceAccepted, Detail: "deleted from the source", Added: danaAudit},
			},
		},
	}
}

func newDocument(reports ...*verify.Report) *verify.Document {
	document := &verify.Document{
		Kinds: reports, VerifiedAt: decisionTime, Zone: "UTC", Source: new("mysql://legacy/ftacs"), Control: "mysql://control/fcc", Target: "clickhouse://ch/fcc",
		Archive: &verify.ArchiveID{Manifest: 12, ManifestHash: strings.Repeat("c", 64)},
	}
	document.OK = reports[0].OK && reports[0].StoredRows > 0
	return document
}

func renderPage(t *testing.T, reports ...*verify.Report) string {
	t.Helper()
	return renderDocument(t, newDocument(reports...))
}

func renderDocument(t *testing.T, document *verify.Document) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, auditpage.Write(&page, document, views.File{}))
	return page.String()
}

var (
	cellEndPattern = regexp.MustCompile(`</(td|th|li|caption|h\d|p|strong)>`)
	tagPattern     = regexp.MustCompile(`<[^>]*>`)
)

// extractText returns the text of the element with id, with "|" after each cell or paragraph.
func extractText(t *testing.T, page, id string) string {
	t.Helper()
	match := regexp.MustCompile(`(?s)id="` + id + `"[^>]*>(.*?)(</section>|<nav>)`).FindStringSubmatch(page)
	require.NotNil(t, match, id)
	text := html.UnescapeString(tagPattern.ReplaceAllString(cellEndPattern.ReplaceAllString(match[1], "|"), ""))
	return strings.NewReplacer(" | ", "|", "| ", "|", " |", "|").Replace(strings.Join(strings.Fields(text), " "))
}

func TestVerdictListsAllThatWasExcusedOrNotCopied(t *testing.T) {
	verdict := extractText(t, renderPage(t, newReport(model.Latency)), "verdict")
	for _, expected := range []string{
		"Passed, apart from what is listed here|Latency tests: exact apart from what is excused|",
		"Checked: 5,198 rows in ClickHouse, of tests before 2024-06-01. Compared with the baseline report alone: 1,720.|",
		"Excused: 3 excluded rows.|Excused: 1 accepted difference.|Excused: 2 rows lost permanently.|",
		"Not copied: 1,000 rows in the source dated 2024-06-01 or later", "results_2019", "results.jitter", "Only one of the two kinds",
	} {
		assert.Contains(t, verdict, expected)
	}
}

func TestFailedReportGivesReasons(t *testing.T) {
	report := newReport(model.Speed)
	report.OK = false
	report.Conclusion = verify.Conclusion{Verdict: "NOT EXACT", Reasons: []verify.Reason{{Count: 1200, Text: "missing from ClickHouse"}}}
	page := renderPage(t, report)
	assert.Regexp(t, `^Failed: the copy is not proved exact\|Speed tests: NOT EXACT\|.*\|Failed: missing from ClickHouse: 1,200 `, extractText(t, page, "verdict"))
	assert.Contains(t, extractText(t, page, "months"), "|2024-03|0|1,720|Differs|", "a failed report marks no month as proved")

	emptyReport := &verify.Report{Kind: model.Speed, OK: true}
	assert.Regexp(t, `^Failed: there was no row to compare\|`, extractText(t, renderPage(t, emptyReport), "verdict"))
}

func TestRowCountsOfBothSidesAddUp(t *testing.T) {
	counts := extractText(t, renderPage(t, newReport(model.Latency)), "counts")
	assert.Contains(t, counts, "|In both the source and ClickHouse|3,477|Missing from ClickHouse|0|Not imported: dated 2024-06-01 or later|1,000|"+
		"Unreadable|0|Excluded by an exception|3|Total in the source|4,480|")
	assert.Regexp(t, `\|In both the source and ClickHouse\|3,477\|[^|]*baseline report alone\|1,720\|[^|]*\|1\|Total checked\|5,198\|`, counts)
}

func TestDifferingMonthIsTiedToItsActiveException(t *testing.T) {
	page := renderPage(t, newReport(model.Speed), newReport(model.Latency))
	assert.Contains(t, extractText(t, page, "exceptions"), "|E1: 3 rows excluded from the copy|Added|2025-03-04 05:06:07 UTC, by Dana "+
		"(logins: OS dana@batch1, database dba@batch1). Reason: Lab device|Source id|7-8, 11|E2: 1 row accepted as different from the source (withdrawn)|")
	findings := extractText(t, page, "findings")
	assert.Regexp(t, `\|2024-05\|477\|478\|Exception E3 .*\|2024-05\|477\|478\|Exception E6 `, findings)
	assert.NotRegexp(t, "2024-0[34]", findings)
	assert.Regexp(t, `\|2024-03\|0\|1,720\|Baseline\|a+\|2024-04\|3,000\|3,000\|Equal\|a+\|2024-05\|477\|478\|Exception E3\|a+\|All\|3,477\|5,198\|`,
		extractText(t, page, "months"))
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		assert.Equal(t, 1, strings.Count(page, `id="`+link[1]+`"`), link[1])
	}
}

func TestPassesShowLoginsAndRowAccounting(t *testing.T) {
	passes := extractText(t, renderPage(t, newReport(model.Speed)), "passes")
	for _, expected := range []string{
		"Pass numbers skip", "|not recorded; version v1", "|OS fccimport@batch1, database importer@batch1; version v2",
		"|1|5,205|5|2|0|5,198|", "|5|9|0|0|9|0|", "|Pass 5|2025-03-04 05:06:07 UTC, by Dana (logins: OS dana@batch1, database dba@batch1)",
	} {
		assert.Contains(t, passes, expected)
	}
}

func TestArchiveAsOnlySource(t *testing.T) {
	report := newReport(model.Speed)
	report.ArchivedRows = 4480
	document := newDocument(report)
	document.Source = nil
	page := renderDocument(t, document)
	assert.Regexp(t, `The source archive supplied 4,480 rows.*The live source was not read`, extractText(t, page, "verdict"))
	assert.Contains(t, extractText(t, page, "compared"), "|Update 12, whose manifest has SHA-256 "+strings.Repeat("c", 64)+"|")
	assert.Contains(t, extractText(t, page, "counts"), "|Total in the source|4,480|")
	assert.Contains(t, extractText(t, page, "months"), "|2024-04|3,000|3,000|Equal|")
	assert.NotContains(t, page, "source-sql")
}

func TestDatabaseTextStaysText(t *testing.T) {
	const text = "<script>\u202e"
	report := newReport(model.Speed)
	report.Months[0].Name = new(text)
	report.Coverage.UnreadTables = []string{text}
	report.History.Passes[0].Login.OS = text
	report.History.Exceptions[0].Added = model.AuditInfo{By: text, Reason: text}
	report.History.Exceptions[0].Detail = text
	page := renderPage(t, report)
	assert.NotContains(t, page, "<script")
	assert.NotContains(t, page, "\u202e")
	assert.Equal(t, 7, strings.Count(page, "&lt;script&gt;\ufffd"))
}
