package admin

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/task"
)

// /metrics is unauthenticated, so no label contains a campaign, a domain or an error message.
var (
	controlUp = prometheus.NewDesc("fccimport_control_up", "Whether the control database answered this scrape.", nil, nil)

	throttlePaused = prometheus.NewDesc("fccimport_throttle_paused", "Whether an operator has paused all reading of results.", nil, nil)

	importState        = newKindDesc("state", "1 for the state that the import is in.", "state")
	displayState       = newKindDesc("display_state", "1 for the state that the page and the commands show.", "state")
	importStale        = newKindDesc("stale", "Whether the import is RUNNING and its holder's claim has expired.")
	heartbeatMissed    = newKindDesc("holder_silent", "Whether the import is RUNNING and its holder has missed its heartbeats for some seconds.")
	importWaiting      = newKindDesc("waiting", "Whether the running import waits for the throttle or a database.")
	progressAge        = newKindDesc("last_progress_age_seconds", "Time since the running import last made progress. Absent unless it is running, and while it waits for the other kind.")
	rowsStored         = newKindDesc("rows_stored", "Imported rows that ClickHouse should hold.")
	backlogRows        = newKindDesc("rows_owed", "Backlog: rows below the watermark that are missing from ClickHouse. Absent until a pass has counted them.")
	backlogWaitingRows = newKindDesc("rows_owed_waiting", "Backlog rows that a backfill cannot import until a later pass closes their window.")
	unstorableRows     = newKindDesc("backlog_rows_unstorable", "Backlog rows that could not be stored at the last scan.")
	excludedRows       = newKindDesc("rows_excepted", "Rows that an exception excludes.")
	newestAge          = newKindDesc("source_newest_age_seconds", "Age of the newest result that the source had at the last scan.")
	importError        = newKindDesc("last_error", "Whether the last attempt ended with an error.")
	totalRows          = newKindDesc("rows", "Rows over all passes. Backfilled rows are among the imported and skipped ones.", "outcome")
	totalDefects       = newKindDesc("defects", "Defects of the source over all passes.", "defect")
	passRows           = newKindDesc("pass_rows", "Rows that the current or last pass has stored.")
	passEstimate       = newKindDesc("pass_rows_estimate", "Rows that the scan of the current or last pass found.")
	passWarnings       = newKindDesc("pass_warnings", "Warnings of the current or last pass.")
	passRate           = newKindDesc("rows_per_second", "Rate of the running pass over the last seconds.")
	watermarkAge       = newKindDesc("watermark_age_seconds", "Age of the watermark. Absent until a pass has completed.")

	taskRunning    = newKindDesc("task_running", "Whether a verification or an update of the archive is running.", "task")
	taskFailed     = newKindDesc("task_failed", "Whether one has failed, and none with at least its scope has succeeded since.", "task")
	taskAborted    = newKindDesc("task_aborted", "Whether the last one ended without a result.", "task")
	taskSuccessAge = newKindDesc("task_last_success_age_seconds", "Time since one last succeeded. Absent until then.", "task")
)

func newKindDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("fccimport_"+name, help, append([]string{"kind"}, labels...), nil)
}

// statusCollector queries the control database on each scrape, so all instances report the same values.
type statusCollector struct {
	service *pipeline.Service
	log     *slog.Logger
}

// Describe sends no descriptors, which avoids a control database query at startup.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (s statusCollector) Collect(metrics chan<- prometheus.Metric) {
	response, err := ReadStatus(context.Background(), s.service, model.Kinds(), true)
	if err != nil {
		s.log.Warn("failed to read import status for metrics", "error", err)
	}
	metrics <- prometheus.MustNewConstMetric(controlUp, prometheus.GaugeValue, float64(boolToInt(err == nil)))
	if err != nil {
		return
	}
	metrics <- prometheus.MustNewConstMetric(throttlePaused, prometheus.GaugeValue, float64(boolToInt(response.Throttle.Paused)))
	for _, status := range response.Imports {
		collectKind(metrics, &status)
	}
}

func collectKind(metrics chan<- prometheus.Metric, status *pipeline.Status) {
	emitGauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), append([]string{string(status.Kind)}, labels...)...)
	}
	for _, candidate := range []model.State{model.Idle, model.Running, model.Completed, model.Failed} {
		emitGauge(importState, boolToInt(status.State == candidate), string(candidate))
	}
	for _, candidate := range state.ListDisplayStates() {
		emitGauge(displayState, boolToInt(status.DisplayState == candidate), string(candidate))
	}
	for label, summary := range map[string]task.Summary{"verification": status.Verification, "archive": status.Archive} {
		emitGauge(taskRunning, boolToInt(summary.Running != nil), label)
		emitGauge(taskFailed, boolToInt(summary.Failure != nil), label)
		emitGauge(taskAborted, boolToInt(summary.Last != nil && summary.Last.Outcome == model.TaskAborted), label)
		if summary.LastSuccess != nil {
			emitGauge(taskSuccessAge, *secondsSince(summary.LastSuccess.FinishedAt), label)
		}
	}
	emitGauge(importStale, boolToInt(status.Stale))
	emitGauge(importError, boolToInt(status.LastError != nil))
	// These are gauges because totals can decrease: replacing a pass discards its counters.
	emitGauge(totalRows, status.Totals.RowsImported, "imported")
	emitGauge(totalRows, status.Totals.RowsSkipped, "skipped")
	emitGauge(totalRows, status.Totals.RowsLateSkipped, "late")
	emitGauge(totalRows, status.Totals.RowsBackfilled, "backfilled")
	emitGauge(totalDefects, status.Totals.TierParseFailed, "tier_parse_failed")
	emitGauge(totalDefects, status.Totals.BytesOverflowCount, "bytes_overflow")
	emitGauge(totalDefects, status.Totals.DevicesUnresolved, "devices_unresolved")
	emitGauge(passRows, status.Rows())
	emitGauge(passWarnings, int64(len(status.Warnings)))
	emitGauge(heartbeatMissed, boolToInt(status.UnresponsiveSince != nil))
	emitGauge(rowsStored, status.RowsStored)
	emitGauge(excludedRows, status.RowsExcluded)
	emitGauge(unstorableRows, status.BacklogRowsUnstorable)
	emitGauge(importWaiting, boolToInt(status.DisplayState == state.Waiting))
	if status.DisplayState.ExpectsProgress() && status.LastProgressAt != nil {
		emitGauge(progressAge, *secondsSince(status.LastProgressAt))
	}
	for desc, value := range map[*prometheus.Desc]*int64{
		passEstimate: status.TotalRowEstimate, passRate: status.RowsPerSecond, backlogRows: status.BacklogRows, backlogWaitingRows: status.BacklogRowsWaiting,
		watermarkAge: secondsSince(status.WatermarkStartedBefore), newestAge: secondsSince(status.SourceNewestAt),
	} {
		if value != nil {
			emitGauge(desc, *value)
		}
	}
}

// secondsSince returns the seconds elapsed since t, or nil if t is nil.
func secondsSince(t *time.Time) *int64 {
	if t == nil {
		return nil
	}
	return new(int64(time.Since(*t).Seconds()))
}

func boolToInt(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
