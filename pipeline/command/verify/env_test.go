package verify_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// testEnv has latency rows in memory. Its clock starts on 2000-01-01, and its campaigns' windows at midnight.
type testEnv struct {
	t       *testing.T
	source  *memstore.Source
	control *memstore.Control
	target  *memstore.Target
	config  pipeline.Config
}

// firstPassID is the id of the first latency pass; speed has the odd ids.
const firstPassID = 2

var (
	latencyOnly = []model.Kind{model.Latency}
	testAudit   = model.AuditInfo{By: "dba", Reason: "test"}
)

func runWithEnv(t *testing.T, test func(t *testing.T, env *testEnv)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		env := &testEnv{t: t, source: memstore.NewSource(), control: memstore.NewControl(), target: memstore.NewTarget()}
		env.config = pipeline.Config{Source: env.source, Control: env.control, Target: env.target, Zone: time.UTC}
		env.source.SetDevices([]model.CPE{{ID: 1, Serial: "a"}, {ID: 2, Serial: "b"}}, nil)
		test(t, env)
	})
}

// parseDay parses a day of 1999, such as "04-10".
func parseDay(text string) model.LocalTime {
	day, err := model.ParseDay("1999-" + text)
	if err != nil {
		panic(err)
	}
	return day
}

// newRow returns a row that starts id seconds after noon.
func newRow(id, campaign int64, serial, day string) model.Row {
	return model.Row{
		ID: id, Campaign: model.NewNullInt64(campaign), Serial: serial, Start: parseDay(day) + 12*model.Hour + model.LocalTime(id)*model.Second,
		LatencyMs: model.NewNullInt64(10 * id), LatencyTier: model.NewNullInt64(1000),
	}
}

func selectCampaign(id int64) verify.Selection {
	return verify.Selection{Campaign: sql.NullInt64{Int64: id, Valid: true}}
}

func listIDs(first, last int64) (ids []int64) {
	for id := first; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

// addRows adds rows of device "a" to the source.
func (env *testEnv) addRows(campaign int64, day string, ids ...int64) {
	for _, id := range ids {
		env.source.PutRows(model.Latency, newRow(id, campaign, "a", day))
	}
}

func (env *testEnv) editSource(edit func(*model.Row), ids ...int64) {
	for _, row := range env.source.Rows(model.Latency) {
		if slices.Contains(ids, row.ID) {
			edit(&row)
			env.source.PutRows(model.Latency, row)
		}
	}
}

func (env *testEnv) purgeSource(ids ...int64) { env.source.Delete(model.Latency, ids...) }

func (env *testEnv) editStored(edit func(*memstore.StoredRow), ids ...int64) {
	env.target.EditRows(model.Latency, func(rows []memstore.StoredRow) []memstore.StoredRow {
		for i := range rows {
			if slices.Contains(ids, rows[i].ID) {
				edit(&rows[i])
			}
		}
		return rows
	})
}

// copyStored stores a second copy of the row with id, after edit has changed it.
func (env *testEnv) copyStored(id int64, edit func(*memstore.StoredRow)) {
	env.target.EditRows(model.Latency, func(rows []memstore.StoredRow) []memstore.StoredRow {
		row := rows[slices.IndexFunc(rows, func(row memstore.StoredRow) bool { return row.ID == id })]
		edit(&row)
		return append(rows, row)
	})
}

func (env *testEnv) loseStored(ids ...int64) {
	env.target.DeleteRows(model.Latency, func(row memstore.StoredRow) bool { return slices.Contains(ids, row.ID) })
}

func (env *testEnv) runJob(options run.Options) run.Report {
	options.Kinds = latencyOnly
	time.Sleep(time.Minute)
	return run.Run(env.t.Context(), env.config, options)
}

func (env *testEnv) requireRun(options run.Options) *run.KindReport {
	env.t.Helper()
	report := env.runJob(options)
	require.Empty(env.t, report.Problems)
	return report.Kinds[0]
}

func (env *testEnv) addExceptions(ids ...int64) {
	env.t.Helper()
	_, err := exception.NewEditor(env.config, env.control, model.Latency).Add(env.t.Context(), ids, testAudit)
	require.NoError(env.t, err)
}

func (env *testEnv) withdrawExceptions(ids ...int64) {
	env.t.Helper()
	_, err := exception.NewEditor(env.config, env.control, model.Latency).Withdraw(env.t.Context(), ids, testAudit)
	require.NoError(env.t, err)
}

func (env *testEnv) withoutSource() *testEnv {
	clone := *env
	clone.config.Source = nil
	return &clone
}

// verifyKinds also checks the invariants of every report.
func (env *testEnv) verifyKinds(kinds []model.Kind, options verify.Options) *verify.Document {
	env.t.Helper()
	time.Sleep(time.Minute)
	document, err := verify.Run(env.t.Context(), env.config, verify.Request{Kinds: kinds, Options: options})
	require.NoError(env.t, err)
	require.Equal(env.t, document.OK, document.Err() == nil)
	for _, report := range document.Kinds {
		sums := report.Sums
		require.Equal(env.t, sums.SourceRows, sums.Stored+sums.Missing+sums.AtOrAfterWatermark+sums.Unreadable+sums.Excepted)
	}
	return document
}

func (env *testEnv) verifyLatency(options verify.Options) *verify.Report {
	env.t.Helper()
	return env.verifyKinds(latencyOnly, options).Kinds[0]
}

func (env *testEnv) verifyAll() *verify.Report {
	env.t.Helper()
	return env.verifyLatency(verify.Options{})
}

func (env *testEnv) verifySelection(selection verify.Selection) *verify.Report {
	env.t.Helper()
	return env.verifyLatency(verify.Options{Selection: selection})
}

func (env *testEnv) verifyAgainst(baseline *verify.Baseline) *verify.Report {
	env.t.Helper()
	return env.verifyLatency(verify.Options{Baseline: baseline})
}

// fileReport verifies, and reads the JSON back as a baseline.
func (env *testEnv) fileReport(options verify.Options) *verify.Baseline {
	env.t.Helper()
	baseline, err := verify.ReadBaseline(bytes.NewReader(env.encodeReport(options)))
	require.NoError(env.t, err)
	return baseline
}

func (env *testEnv) encodeReport(options verify.Options) []byte {
	env.t.Helper()
	text, err := json.Marshal(env.verifyKinds(latencyOnly, options))
	require.NoError(env.t, err)
	return text
}

// findings has the listed ids of each category.
type findings map[errcode.Code][]int64

func collectFindings(report *verify.Report) findings {
	collected := findings{}
	for _, category := range report.Categories() {
		for _, finding := range category.First {
			collected[category.Code] = append(collected[category.Code], finding.ID)
		}
	}
	return collected
}

// requirePass requires a report without findings, whose excuses are formatted as "TYPE=count".
func requirePass(t *testing.T, report *verify.Report, expectedResult verify.Result, expectedExcuses ...string) {
	t.Helper()
	require.Empty(t, collectFindings(report))
	require.NoError(t, report.Err())
	requireConclusion(t, &report.Conclusion, expectedResult, expectedExcuses...)
}

func requireConclusion(t *testing.T, conclusion *verify.Conclusion, expectedResult verify.Result, expectedExcuses ...string) {
	t.Helper()
	var excuses []string
	for _, excuse := range conclusion.Excused {
		excuses = append(excuses, fmt.Sprintf("%s=%d", excuse.Type, excuse.Count))
	}
	require.Equal(t, expectedExcuses, excuses)
	require.Equal(t, expectedResult, conclusion.Result)
}

// editedControl changes the control records that verify reads, and can reject writes as a read-only account does.
type editedControl struct {
	*memstore.Control
	editActivation func(*model.Activation)
	editFleets     func([]model.Device) []model.Device
	writeErr       error
}

func (c *editedControl) ListActivations(ctx context.Context, kind model.Kind) ([]model.Activation, error) {
	activations, err := c.Control.ListActivations(ctx, kind)
	for i := 0; i < len(activations) && c.editActivation != nil; i++ {
		c.editActivation(&activations[i])
	}
	return activations, err
}

func (c *editedControl) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	devices, err := c.Control.ListFleetDevices(ctx, kind)
	if c.editFleets != nil {
		devices = c.editFleets(devices)
	}
	return devices, err
}

func (c *editedControl) ClearVerification(ctx context.Context, kind model.Kind, lastPass int64) error {
	if c.writeErr != nil {
		return c.writeErr
	}
	return c.Control.ClearVerification(ctx, kind, lastPass)
}

func (env *testEnv) withControl(control editedControl) *testEnv {
	clone := *env
	control.Control = env.control
	clone.config.Control = &control
	return &clone
}
