package bench

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/pipeline/model"
)

// workload describes a source dataset and the steps measured on it.
type workload struct {
	name, description string
	kind              model.Kind
	shape             legacy.Spec
	steps             []step
	optIn             bool

	// The remaining fields are optional.
	rounds, bufferPoolMB int
	schema, alteration   string
	edit                 columnEdit
	views                string
	copyParts            copyParts
}

// CaseNames returns the names of all workloads.
func CaseNames() (names []string) {
	for _, w := range buildWorkloads(100) {
		names = append(names, w.name)
	}
	return names
}

// StepNames returns the names of all steps.
func StepNames() (names []string) {
	for _, w := range buildWorkloads(100) {
		for _, s := range w.steps {
			if !slices.Contains(names, s.name) {
				names = append(names, s.name)
			}
		}
	}
	return names
}

const smallCampaignID = "999"

// withSmallCampaign assigns every 100th row to smallCampaignID for up to 7 days, from the middle of shape.
func withSmallCampaign(shape legacy.Spec) columnEdit {
	rowsPerDay := int64(shape.RowsPerDay(model.Latency))
	firstDayIndex := int64(shape.Days / 2)
	return columnEdit{"ug_id", func(row int64, value *sql.NullString) {
		if day := (row - 1) / rowsPerDay; day >= firstDayIndex && day < firstDayIndex+7 && row%100 == 0 {
			value.String = smallCampaignID
		}
	}}
}

var withFractions = columnEdit{"latency", func(row int64, value *sql.NullString) { value.String += fmt.Sprintf(".%03d", row*389%1000) }}

var withWideTargets = columnEdit{"target", func(row int64, value *sql.NullString) { value.String = strings.Repeat(fmt.Sprintf("%012d", row), 500) }}

const fractionalView = `-- name: ug_fcc_latency_result
SELECT id, ug_id, serial, start_date, rtt_ms AS latency, packets_sent, packets_received, tier, target, status
FROM ug_fcc_latency_result
`

func buildWorkloads(percent int) []workload {
	firstDay := model.NewLocalTime(time.Date(2021, 2, 1, 0, 0, 0, 0, time.UTC))
	newShape := func(days, campaigns, devices, latencyTests int) legacy.Spec {
		return legacy.Spec{Seed: 1, FirstDay: firstDay, Days: max(days*percent/100, 1), Campaigns: campaigns, Devices: devices, LatencyTests: latencyTests}
	}
	baseShape := newShape(28, 8, 50, 360)
	largeShape := newShape(280, 8, 50, 360)
	speedShape := newShape(1095, 50, 3, 0)
	speedShape.SpeedTests = 12
	shuffledShape := baseShape
	shuffledShape.Shuffled = true
	largeShuffledShape := largeShape
	largeShuffledShape.Shuffled = true
	lateShape := baseShape
	lateShape.LateFraction = 0.001
	comparisonSteps := []step{insertSelectStep, fullImportStep}
	postImportSteps := slices.Concat(
		[]step{checksumStep, verifyStep, verifyDayStep, verifyCampaignStep, undoCheckStep, checkStep, passesStep, apiListsStep, idleRunStep},
		archiveSteps, []step{incrementalRunStep, archiveDayStep})
	quarterPoolMB := max(1024*percent/100, 32)
	newCampaignWorkload := func(name string, days int) workload {
		return workload{
			name: name, description: "1,000 campaigns, " + strconv.Itoa(days) + " days", kind: model.Latency, shape: newShape(days, 1000, 1, 25), rounds: 1,
			steps: []step{fullImportStep, verifyMergedStep, undoCheckStep, apiListsStep},
		}
	}
	return []workload{
		{
			name: "latency", description: "in time order, primary key only", kind: model.Latency, shape: baseShape, edit: withSmallCampaign(baseShape),
			steps: slices.Concat(comparisonSteps, postImportSteps, []step{fullRunStep, planStep, highLatencyImportStep, polledImportStep}),
		},
		{
			name: "large", description: "in a table four times the buffer pool", kind: model.Latency, shape: largeShape, edit: withSmallCampaign(largeShape),
			steps: slices.Concat(comparisonSteps, postImportSteps, []step{archiveDecadeStep, fullRunStep, planStep}), rounds: 1, bufferPoolMB: quarterPoolMB,
		},
		{name: "speed", description: "50 campaigns over 3 years", kind: model.Speed, shape: speedShape, steps: append(comparisonSteps, checksumStep, verifyStep, apiListsStep, fullRunStep)},
		{name: "devices", description: "3,000 devices, a million rows a day", kind: model.Latency, shape: newShape(4, 1, 3000, 360), steps: comparisonSteps},
		{
			name: "fractional", description: "DECIMAL latency through a views file", kind: model.Latency, shape: baseShape, steps: comparisonSteps,
			schema: strings.Replace(legacy.Schema, "latency INT", "latency DECIMAL(9, 3)", 1), edit: withFractions,
			alteration: "ALTER TABLE ug_fcc_latency_result CHANGE latency rtt_ms DECIMAL(9, 3)", views: fractionalView, copyParts: fractionalParts,
		},
		{name: "shuffled", description: "ids unrelated to dates", kind: model.Latency, shape: shuffledShape, steps: comparisonSteps, rounds: 1},
		newCampaignWorkload("campaigns", 4),
		newCampaignWorkload("campaigns-long", 32),
		{
			name: "wide", description: "a distinct target of 6 KB in each row", kind: model.Latency, shape: newShape(8, 4, 50, 40), rounds: 1,
			schema: strings.ReplaceAll(legacy.Schema, "target VARCHAR(255)", "target TEXT"), edit: withWideTargets, steps: []step{fullImportStep, verifyStep, planStep},
		},
		{name: "small", description: "a trial", kind: model.Latency, shape: newShape(10, 2, 5, 10), steps: append(comparisonSteps, checksumStep, verifyStep, undoCheckStep, checkStep, passesStep, apiListsStep, idleRunStep, fullRunStep, planStep)},

		{
			name: "large-shuffled", description: "ids unrelated to dates, in a table four times the buffer pool", kind: model.Latency, shape: largeShuffledShape,
			steps: []step{fullImportStep}, rounds: 1, bufferPoolMB: quarterPoolMB, optIn: true,
		},
		{
			name: "replicas", description: "into the three replicas of FCC_TEST_REPLICA_URLS", kind: model.Latency, shape: baseShape, optIn: true,
			steps: append(comparisonSteps, replicatedImportStep),
		},
		{name: "late", description: "0.1% of rows reported weeks late", kind: model.Latency, shape: lateShape, steps: comparisonSteps, optIn: true},
		{
			name: "indexed", description: "with an index on ug_id", kind: model.Latency, shape: baseShape, steps: comparisonSteps, optIn: true,
			alteration: "CREATE INDEX by_group ON ug_fcc_latency_result (ug_id)",
		},
		{
			name: "bounds", description: "other ways to read it, and a paced import", kind: model.Latency, shape: baseShape, optIn: true,
			steps: append(comparisonSteps, rateLimitedImportStep, proxiedImportStep, pagingStep, fullScanStep),
		},
	}
}

func (w workload) rowsPerDay() int64 { return int64(w.shape.RowsPerDay(w.kind)) }

func (w workload) rowCount() int64 { return int64(w.shape.Days) * w.rowsPerDay() }

// formatDay returns the date n days after shape.FirstDay, as YYYY-MM-DD.
func (w workload) formatDay(n int) string {
	return w.shape.FirstDay.Time().AddDate(0, 0, n).Format(time.DateOnly)
}
