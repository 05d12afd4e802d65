package admin_test

import (
	"errors"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

// scrapeMetrics returns the fccimport_* series, keyed by name and labels without that prefix.
func scrapeMetrics(t *testing.T, server *admintest.Server) map[string]float64 {
	t.Helper()
	response := anonymousCaller.sendRequest(server, "GET /metrics")
	require.Equal(t, http.StatusOK, response.Code)
	values := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^fccimport_(\S+) (\S+)$`).FindAllStringSubmatch(response.Body.String(), -1) {
		value, err := strconv.ParseFloat(match[2], 64)
		require.NoError(t, err)
		values[match[1]] = value
	}
	return values
}

func TestMetricsReflectImportState(t *testing.T) {
	server := newPopulatedServer(t)
	defectiveRow := server.NewRow(northCampaign.GroupID, 0, 99)
	defectiveRow.SpeedTier.String = "fast"
	server.Source.PutRows(model.Speed, defectiveRow)
	assert.Subset(t, scrapeMetrics(t, server), map[string]float64{`state{kind="SPEED",state="IDLE"}`: 1, `retries_total{kind="SPEED"}`: 0})
	assert.NotContains(t, scrapeMetrics(t, server), `watermark_age_seconds{kind="SPEED"}`)

	server.RunImport()
	values := scrapeMetrics(t, server)
	assert.Subset(t, values, map[string]float64{
		`control_up`:                                        1,
		`state{kind="SPEED",state="IDLE"}`:                  0,
		`state{kind="SPEED",state="COMPLETED"}`:             1,
		`rows{kind="SPEED",outcome="imported"}`:             9,
		`rows{kind="LATENCY",outcome="imported"}`:           2,
		`defects{defect="tier_parse_failed",kind="SPEED"}`:  1,
		`defects{defect="devices_unresolved",kind="SPEED"}`: 1,
		`defects{defect="bytes_overflow",kind="SPEED"}`:     0,
		`pass_rows_estimate{kind="SPEED"}`:                  9,
	})
	assert.InDelta(t, 36, values[`watermark_age_seconds{kind="SPEED"}`]/time.Hour.Seconds(), 12.1)
	assert.Positive(t, values[`stage_seconds_total{kind="SPEED",stage="insert"}`])
	for series := range values {
		for _, label := range regexp.MustCompile(`(\w+)="`).FindAllStringSubmatch(series, -1) {
			assert.Contains(t, []string{"kind", "state", "stage", "outcome", "defect", "task"}, label[1])
		}
	}
}

func TestMetricsAreServedDuringControlDatabaseOutage(t *testing.T) {
	var metrics *admin.Metrics
	server := admintest.NewServer(t, func(_ *pipeline.Config, options *admin.Options) { metrics = options.Metrics })
	metrics.ObserveRetry(model.Latency)
	server.Control.Fail(errors.New("down"))
	assert.Equal(t, map[string]float64{`control_up`: 0, `retries_total{kind="SPEED"}`: 0, `retries_total{kind="LATENCY"}`: 1}, scrapeMetrics(t, server))
}

func TestAlertRulesReferenceExportedMetrics(t *testing.T) {
	rules, err := os.ReadFile("../dev/packaging/alerts.yml")
	require.NoError(t, err)
	server := newImportedServer(t)
	server.BeginTask(model.ArchiveTask, model.TaskScope{}).Finish(model.TaskSucceeded, "")
	values := scrapeMetrics(t, server)
	startPausedPass(t, server)
	maps.Copy(values, scrapeMetrics(t, server))
	exportedSeries := strings.Join(slices.Collect(maps.Keys(values)), "\n")
	referencedMetrics := regexp.MustCompile(`fccimport_(\w+)`).FindAllStringSubmatch(string(rules), -1)
	require.NotEmpty(t, referencedMetrics)
	for _, name := range referencedMetrics {
		assert.Regexp(t, `(?m)^`+name[1]+`\b`, exportedSeries)
	}
}

func TestMetricsReportBacklogAndWaitingState(t *testing.T) {
	server := newPopulatedServer(t)
	assert.NotContains(t, scrapeMetrics(t, server), `rows_owed{kind="SPEED"}`)
	requireAccepted(t, server, "POST ~/start?before=2015-01-03")
	server.WaitUntilStopped()
	// The window of the second day is open until 18:00 on the third.
	server.Source.PutRows(model.Speed, server.NewRow(northCampaign.GroupID, 0, 0), server.NewRow(northCampaign.GroupID, 0, 1), server.NewRow(northCampaign.GroupID, 1, 0))
	requireAccepted(t, server, "POST ~/start?before=2015-01-03")
	server.WaitUntilStopped()
	values := scrapeMetrics(t, server)
	assert.Subset(t, values, map[string]float64{
		`rows_stored{kind="SPEED"}`: 7, `rows_owed{kind="SPEED"}`: 3, `rows_owed_waiting{kind="SPEED"}`: 1, `rows_owed{kind="LATENCY"}`: 0,
		`throttle_paused`: 0, `waiting{kind="SPEED"}`: 0,
	})
	newestResultTime := time.Date(2015, time.January, 4, 19, 0, 0, 0, time.UTC)
	assert.InDelta(t, time.Since(newestResultTime).Seconds(), values[`source_newest_age_seconds{kind="SPEED"}`], 600)
	assert.NotContains(t, values, `last_progress_age_seconds{kind="SPEED"}`)

	startPausedPass(t, server)
	values = scrapeMetrics(t, server)
	assert.Subset(t, values, map[string]float64{`throttle_paused`: 1, `waiting{kind="SPEED"}`: 1, `holder_silent{kind="SPEED"}`: 0})
	assert.Contains(t, values, `last_progress_age_seconds{kind="SPEED"}`)
	assert.NotContains(t, values, `rows_per_second{kind="SPEED"}`)
}
