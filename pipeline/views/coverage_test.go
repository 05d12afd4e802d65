package views

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const latencyColumns = "id ug_id serial:text start_date:date target:text status latency packets_sent packets_received tier"

func newYearlyCatalog() Catalog {
	return newCatalog(MySQL, "ug_fcc_latency_result",
		newTable("ug_fcc_latency_result", latencyColumns+" jitter"),
		newTable("ug_fcc_latency_result_2022", strings.Replace(latencyColumns, " packets_sent", "", 1)),
		newTable("old_pings", "no campaign_id sn:text tested_at:date rtt outcome"),
		newTable("speed_archive", "id ug_id serial:text start_date:date target:text status type end_date:date speed bytes tier:text"),
		newTable("cpe_2022", "id serial:text product_class_id"),
		newTable("audit_log", "id serial:text created:date message:text status"))
}

func TestCoverageNamesUnreadTablesAndUncopiedColumns(t *testing.T) {
	catalog := newYearlyCatalog()
	assert.Equal(t, []string{"speed_archive"}, File{}.FindCoverage(model.Speed, catalog).UnreadTables)
	for view, expected := range map[string][2]string{
		"": {"old_pings ug_fcc_latency_result_2022", "ug_fcc_latency_result.jitter"},
		"SELECT * FROM ug_fcc_latency_result UNION ALL SELECT * FROM ftacs.ug_fcc_latency_result_2022":               {"old_pings", "ug_fcc_latency_result.jitter"},
		"SELECT * FROM (SELECT * FROM ug_fcc_latency_result UNION ALL SELECT * FROM `ug_fcc_latency_result_2022`) u": {"old_pings", "ug_fcc_latency_result.jitter"},
		"SELECT no AS id, campaign_id ug_id, c.serial, tested_at AS start_date, rtt * 2 AS latency, outcome FROM old_pings JOIN cpe c ON c.product_class_id = sn": {
			"ug_fcc_latency_result ug_fcc_latency_result_2022", "old_pings.outcome old_pings.sn",
		},
		"SELECT id, ug_id, serial, start_date, NULL AS target, status, jitter AS latency, packets_sent, packets_received, tier FROM ug_fcc_latency_result": {
			"old_pings ug_fcc_latency_result_2022", "ug_fcc_latency_result.latency ug_fcc_latency_result.target",
		},
	} {
		var file File
		if view != "" {
			file = mustReadFile(t, MySQL, "-- name: ug_fcc_latency_result\n"+view)
		}
		coverage := file.FindCoverage(model.Latency, catalog)
		assert.Equal(t, expected, [2]string{strings.Join(coverage.UnreadTables, " "), strings.Join(coverage.UncopiedColumns, " ")}, view)
	}
	assert.Equal(t, model.NewSourceCoverage(), File{}.FindCoverage(model.Latency, newCatalog(MySQL, "")))
}

func TestCoverageNamesServerViews(t *testing.T) {
	view := newTable("ug_fcc_latency_result", latencyColumns)
	view.IsView = true
	coverage := File{}.FindCoverage(model.Latency, newCatalog(MySQL, view.Name, view, newTable("pings", latencyColumns)))
	assert.Equal(t, model.SourceCoverage{UnreadTables: []string{"pings"}, UncopiedColumns: []string{}, ServerViews: []string{view.Name}}, coverage)
}

func TestDraftOffersUnreadTablesAndUncopiedColumns(t *testing.T) {
	catalog := newYearlyCatalog()
	draft := GenerateDraft(catalog)
	_, err := Read(strings.NewReader(draft), MySQL)
	require.ErrorIs(t, err, errcode.ViewsUnconfirmed)

	file := mustReadFile(t, MySQL, regexp.MustCompile(`-- GUESS.*`).ReplaceAllString(draft, ""))
	for _, kind := range model.Kinds() {
		assert.Empty(t, file.FindCoverage(kind, catalog).UnreadTables, kind)
	}
	assert.Equal(t, []string{"ug_fcc_latency_result.jitter"}, file.FindCoverage(model.Latency, catalog).UncopiedColumns)
	branches := file.FindBranches("ug_fcc_latency_result")
	require.Len(t, branches, 3)
	assert.Contains(t, branches[0].BuildSelect(""), "t.jitter\n")
	assert.Regexp(t, "(?s)NULL AS packets_sent,.*NULL AS `jitter`\n", branches[1].BuildSelect(""))
	assert.Equal(t, "t.no", branches[2].IDColumn)

	assert.Regexp(t, "no views file is needed.\n-- .*: jitter\n$",
		GenerateDraft(newCatalog(MySQL, "ug_fcc_latency_result", newTable("ug_fcc_latency_result", latencyColumns+" jitter"))))
}
