package oracle

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/clickhouse"
	"github.com/fccimport/fccimport/db/mysql"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/check"
	"github.com/fccimport/fccimport/pipeline/command/plan"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

var datasetShape = legacy.Spec{
	Seed: 5, FirstDay: model.NewLocalTime(time.Date(2021, 11, 4, 0, 0, 0, 0, time.UTC)), Days: 5,
	Campaigns: 7, Devices: 4, SpeedTests: 4, LatencyTests: 10, LateFraction: 0.02,
}

// testEnv is a pipeline configuration with an empty ClickHouse database as its target.
type testEnv struct {
	pipeline.Config
	t        *testing.T
	database *servers.Database
	target   *clickhouse.Target
}

func newTestEnv(t *testing.T, source store.Source, control store.Control) *testEnv {
	t.Helper()
	database := servers.SharedClickHouse(t).CreateTestDatabase(t)
	target := servers.Open(t, database.Admin, clickhouse.Open)
	require.NoError(t, target.Migrate(t.Context()))
	zone, err := model.LoadZone(rig.Zone)
	require.NoError(t, err)
	return &testEnv{pipeline.Config{Source: source, Control: control, Target: target, Zone: zone, RetryTimeout: time.Minute}, t, database, target}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (env *testEnv) runToCompletion(request pipeline.Request) {
	env.t.Helper()
	service := pipeline.NewService(env.Config)
	defer service.Shutdown()
	must(service.Start(env.t.Context(), request))
	for {
		statuses := must(service.GetStatus(env.t.Context(), request.Kinds))
		if rig.NoneRunning(statuses) {
			for _, status := range statuses {
				require.Equal(env.t, model.Completed, status.State, "%v", model.Optional(status.LastError))
			}
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// dumpContents returns all imported data as sorted lines, with generated ids replaced by the records that they reference.
func (env *testEnv) dumpContents() (lines []string) {
	ctx := env.t.Context()
	for _, kind := range model.Kinds() {
		anchors := map[int64]string{}
		activations := map[string]string{}
		for _, anchor := range must(env.Control.ListAnchors(ctx, kind)) {
			id := anchor.ID
			anchor.ID = 0
			anchors[id] = fmt.Sprint(anchor)
		}
		for _, activation := range must(env.Control.ListActivations(ctx, kind)) {
			activations[fmt.Sprint(activation.AnchorID, "/", activation.ID)] = fmt.Sprint(anchors[activation.AnchorID], activation.DomainID, activation.WindowStartAt, activation.WindowEndAt, activation.MeasurementSummary)
		}
		for _, device := range must(env.Control.ListFleetDevices(ctx, kind)) {
			lines = append(lines, fmt.Sprint(anchors[device.AnchorID], device.Serial, device.CPEID, device.Manufacturer, device.Model))
		}
		for _, row := range must(rig.QueryRows(ctx, env.database.DB,
			"SELECT concat(test_id, '/', activation_id), toString(tuple(* EXCEPT (test_id, activation_id, pass_id, batch_no, send_by))) FROM "+kind.TargetTable())) {
			lines = append(lines, activations[row[0]]+row[1])
		}
		totals := must(pipeline.NewService(env.Config).GetStatus(ctx, []model.Kind{kind}))[0].Totals
		lines = append(lines, fmt.Sprint(kind, len(anchors), len(activations), totals.Rows(), totals.TierParseFailed, totals.BytesOverflowCount, totals.DevicesUnresolved))
	}
	slices.Sort(lines)
	return lines
}

func setUpMySQL(t *testing.T) (*mysql.Source, func() *mysql.Control) {
	t.Helper()
	source := servers.SharedMySQL(t).CreateTestSourceDatabase(t)
	require.NoError(t, legacy.Create(t.Context(), source.DB, legacy.Schema, datasetShape.Tables()...))
	return servers.Open(t, source.Admin, mysql.OpenSource), func() *mysql.Control {
		control := servers.Open(t, servers.SharedMySQL(t).CreateTestDatabase(t).Admin, mysql.OpenControl)
		require.NoError(t, control.Migrate(t.Context()))
		return control
	}
}

func TestAllVendorCombinationsStoreIdenticalData(t *testing.T) {
	allKindsRequest := pipeline.Request{Kinds: model.Kinds()}
	sourceSchema := newLegacySchema(t, datasetShape.Tables()...)
	mysqlSource, newMySQLControl := setUpMySQL(t)
	reference := newTestEnv(t, mysqlSource, newMySQLControl())
	reference.runToCompletion(allKindsRequest)
	expected := reference.dumpContents()
	require.Greater(t, len(expected), 1400)

	for _, mixedEnv := range []*testEnv{newTestEnv(t, sourceSchema.openSource(), newMySQLControl()), newTestEnv(t, mysqlSource, newSchema(t).openMigratedControl())} {
		mixedEnv.runToCompletion(allKindsRequest)
		assert.Equal(t, expected, mixedEnv.dumpContents())
	}

	controlSchema := newSchema(t)
	crashEnv := newTestEnv(t, sourceSchema.openSource(), controlSchema.openMigratedControl())
	crashCount, snapshotErrorCount := crashEnv.crashUntilComplete(sourceSchema, controlSchema)
	assert.Equal(t, expected, crashEnv.dumpContents())
	assert.Greater(t, crashCount, 5)
	assert.Positive(t, snapshotErrorCount)
}

// crashUntilComplete restarts the import until it completes. Each simulated process crashes after a random number of statements.
func (env *testEnv) crashUntilComplete(sourceSchema, controlSchema *schema) (crashCount int, snapshotErrorCount int64) {
	random := rand.New(rand.NewPCG(1, 1))
	owner := controlSchema.openAsOwner()
	for ; ; crashCount++ {
		require.Less(env.t, crashCount, 200)
		var request pipeline.Request
		for _, row := range must(owner.ListImportStates(env.t.Context())) {
			if row.State != model.Completed {
				request.Kinds = []model.Kind{row.Kind}
			}
		}
		if request.Kinds == nil {
			return crashCount, snapshotErrorCount
		}
		var controlFaults, sourceFaults faultInjector
		controlFaults.remainingSteps.Store(16 + random.Int64N(30))
		sourceFaults.remainingSteps.Store(math.MaxInt64)
		config := env.Config
		source := newSource(sourceFaults.wrapEndpoint(sourceSchema.reader), sourceSchema.name)
		control := newControl(controlFaults.wrapEndpoint(controlSchema.owner), "")
		config.Source = source
		config.Control = control
		config.BatchRows = 20 + random.IntN(60)
		config.StaleAfter = pipeline.MinStaleAfter
		service := pipeline.NewService(config)
		_, err := service.Start(env.t.Context(), request)
		for err == nil && controlFaults.remainingSteps.Load() >= 0 && !rig.NoneRunning(must(pipeline.NewService(env.Config).GetStatus(env.t.Context(), request.Kinds))) {
			time.Sleep(10 * time.Millisecond)
		}
		service.Shutdown()
		require.NoError(env.t, source.Close())
		require.NoError(env.t, control.Close())
		snapshotErrorCount += sourceFaults.snapshotErrorCount.Load()
		execStatements(env.t, owner.db, "UPDATE fcc_legacy_import SET heartbeat_at = heartbeat_at - INTERVAL '1' HOUR")
	}
}

func TestCheckPlanVerifyAndBackfill(t *testing.T) {
	sourceSchema := newLegacySchema(t, datasetShape.Tables()...)
	control := newSchema(t).openMigratedControl()
	source := sourceSchema.openSource()
	env := newTestEnv(t, source, control)
	for _, finding := range check.Run(t.Context(), env.Config, check.Databases{Source: source, Control: control, Target: env.target}, model.Kinds()) {
		assert.Equal(t, inspect.OK, finding.Level, finding.Message)
	}
	assert.EqualValues(t, 1000, must(plan.Build(t.Context(), env.Config, model.Latency, 0)).Rows)
	request := pipeline.Request{Kinds: []model.Kind{model.Latency}}
	env.runToCompletion(request)
	execStatements(t, sourceSchema.openAsOwner().db, "INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date) VALUES (5000, 101, 'late', TIMESTAMP '2021-11-05 19:00:00')")
	report := must(verify.RunKind(t.Context(), env.Config, model.Latency, verify.Options{}))
	assert.Equal(t, []verify.Finding{{ID: 5000}}, report.MissingLate.First)

	request.Backfill = true
	env.runToCompletion(request)
	report = must(verify.RunKind(t.Context(), env.Config, model.Latency, verify.Options{}))
	assert.True(t, report.OK)
	assert.EqualValues(t, 1001, report.Sums.Stored)
}
