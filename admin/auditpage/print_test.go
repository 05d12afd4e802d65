//go:build browser

package auditpage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/dev/pdftest"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestPagePrintsSummaryFirstAndMonthsLast(t *testing.T) {
	latency := newReport(model.Latency)
	for index := range 200 {
		latency.Coverage.UnreadTables = append(latency.Coverage.UnreadTables, fmt.Sprintf("results_copy_%d", index))
	}
	for campaign := range int64(300) {
		for month := 1; month <= 12; month++ {
			equalMonth := latency.Months[1]
			equalMonth.Campaign = 1000 + campaign
			equalMonth.Month = fmt.Sprintf("2023-%02d", month)
			latency.Months = append(latency.Months, equalMonth)
		}
	}
	pages := pdftest.PrintPages(t, renderPage(t, newReport(model.Speed), latency))

	for _, expected := range []string{"Passed, apart from", "Speed tests", "Latency tests", "lost permanently", "results.jitter", "Rows by campaign and month"} {
		assert.Contains(t, pages[0], expected)
	}
	findPage := func(text string) int {
		return slices.IndexFunc(pages, func(page string) bool { return strings.Contains(page, text) })
	}
	assert.Positive(t, findPage("results_copy_199"))
	assert.Contains(t, []int{1, 2, 3, 4}, findPage("E1: 3 rows"))
	assert.Greater(t, findPage("ug_id 1000"), findPage("The day that completed passes"))
	assert.Contains(t, pages[len(pages)-1], "ug_id 1299")
	assert.Less(t, len(pages), 70)
}
