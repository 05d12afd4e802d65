package run_test

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/admin/admintest"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// testEnv has 2, 3 and 4 speed results on its first three days, and 5 latency results on the first.
type testEnv struct {
	*admintest.Server
	t *testing.T
}

func newTestEnv(t *testing.T, options ...admintest.Option) *testEnv {
	t.Parallel()
	env := &testEnv{Server: admintest.NewServer(t, options...), t: t}
	env.AddCampaigns(
		admintest.Campaign{GroupID: 1, Kind: model.Speed, DailyDeviceCounts: []int{2, 3, 4}},
		admintest.Campaign{GroupID: 2, Kind: model.Latency, DailyDeviceCounts: []int{5}},
	)
	for _, kind := range model.Kinds() {
		env.putRows(kind, env.Source.Rows(kind)...)
	}
	return env
}

// putRows adds rows without the fields of the other kind, as a real source returns them.
func (env *testEnv) putRows(kind model.Kind, rows ...model.Row) {
	for _, row := range rows {
		if kind == model.Speed {
			row.LatencyTier = sql.NullInt64{}
		} else {
			row.SpeedTier = sql.NullString{}
			row.Direction = model.NoDirection
		}
		env.Source.PutRows(kind, row)
	}
}

func (env *testEnv) runJob(ctx context.Context, options run.Options) run.Report {
	if options.Kinds == nil {
		options.Kinds = model.Kinds()
	}
	ctx, cancel := context.WithTimeout(ctx, admintest.Timeout)
	defer cancel()
	return run.Run(ctx, env.Config, options)
}

// requireSuccess runs a job, requires success, and returns the report for speed.
func (env *testEnv) requireSuccess(options run.Options) *run.KindReport {
	env.t.Helper()
	report := env.runJob(env.t.Context(), options)
	require.Empty(env.t, report.Problems)
	require.True(env.t, report.OK)
	return report.Kinds[0]
}

func (env *testEnv) requireFailure(options run.Options, expected errcode.Code) run.Report {
	env.t.Helper()
	report := env.runJob(env.t.Context(), options)
	require.False(env.t, report.OK)
	require.ErrorIs(env.t, report.Errors[0], expected)
	return report
}

// blockInFinalize blocks the pass after its rows are stored, and calls action once in the finalize phase.
func (env *testEnv) blockInFinalize(action func()) run.Options {
	env.Target.BlockFinalize()
	once := sync.OnceFunc(action)
	return run.Options{Progress: func(status pipeline.Status) {
		if status.Phase != nil && *status.Phase == model.Finalizing {
			once()
		}
	}}
}

func (env *testEnv) stopImports() {
	require.NoError(env.t, env.Service.Stop(env.t.Context(), model.Kinds()))
}

func getCutoff(day int) model.LocalTime {
	return model.NewLocalTime(admintest.FirstDay.AddDate(0, 0, day))
}

func TestJobImportsBackfillsAndVerifies(t *testing.T) {
	env := newTestEnv(t)
	speed := env.requireSuccess(run.Options{Before: getCutoff(2)})
	assert.EqualValues(t, 5, speed.RowsAdded)
	assert.Equal(t, []int64{1}, speed.VerifiedPasses)
	assert.Len(t, env.Target.Rows(model.Latency), 5)

	env.putRows(model.Speed, env.NewRow(1, 0, 0))
	speed = env.requireSuccess(run.Options{})
	assert.EqualValues(t, 5, speed.RowsAdded)
	assert.Equal(t, []int64{3, 5}, speed.VerifiedPasses)

	speed = env.requireSuccess(run.Options{})
	assert.Len(t, speed.Passes, 1)
	assert.Nil(t, speed.Verification)
	assert.Len(t, env.Target.Rows(model.Speed), 10)
}

func TestJobReportsOnlyBackfillableBacklog(t *testing.T) {
	env := newTestEnv(t)
	env.requireSuccess(run.Options{Before: getCutoff(2)})
	// The window of the second day is open until 18:00 on the third.
	env.putRows(model.Speed, env.NewRow(1, 0, 0), env.NewRow(1, 1, 0))
	report := env.requireFailure(run.Options{Before: getCutoff(2), NoBackfill: true}, errcode.BacklogRemains)
	assert.EqualValues(t, 1, errcode.Find(report.Errors[0]).Count)
	assert.Len(t, env.Target.Rows(model.Speed), 5)
	assert.EqualValues(t, 1, *env.requireSuccess(run.Options{Before: getCutoff(2)}).Status.BacklogRows)
	assert.EqualValues(t, 0, *env.requireSuccess(run.Options{}).Status.BacklogRows)
}

func TestJobRepeatsVerificationUntilSuccess(t *testing.T) {
	env := newTestEnv(t)
	failingCheck := func(context.Context, model.Kind) ([]verify.Finding, error) {
		return nil, errors.New("connection refused")
	}
	options := run.Options{Before: getCutoff(1), Verification: verify.Options{ControlChecks: []verify.ControlCheck{failingCheck}}}
	env.requireFailure(options, errcode.VerificationIncomplete)
	row := env.Source.Rows(model.Speed)[0]
	editedRow := row
	editedRow.SpeedKbps = model.NewNullInt64(1)
	env.Source.PutRows(model.Speed, editedRow)
	assert.Equal(t, []int64{1, 3}, env.requireFailure(run.Options{}, errcode.RowsDifferent).Kinds[0].VerifiedPasses)
	env.requireFailure(run.Options{}, errcode.RowsDifferent)
	env.Source.PutRows(model.Speed, row)
	assert.Equal(t, []int64{1, 3}, env.requireSuccess(run.Options{}).VerifiedPasses)
	assert.Empty(t, env.requireSuccess(run.Options{}).VerifiedPasses)
}

func TestJobDoesNotVerifyServerPasses(t *testing.T) {
	env := newTestEnv(t)
	env.RunImport()
	assert.Empty(t, env.requireSuccess(run.Options{}).VerifiedPasses)
}

func TestCanceledJobReleasesLeaseAndNextJobResumes(t *testing.T) {
	env := newTestEnv(t)
	ctx, cancel := context.WithCancel(t.Context())
	options := env.blockInFinalize(cancel)
	options.Before = getCutoff(2)
	report := env.runJob(ctx, options)
	require.Len(t, report.Errors, 1)
	require.ErrorIs(t, report.Errors[0], errcode.RunInterrupted)
	assert.Equal(t, model.Idle, report.Kinds[0].Status.State)
	assert.Nil(t, report.Kinds[1].Status.PassID)
	env.Target.UnblockFinalize()

	env.requireFailure(run.Options{Kinds: []model.Kind{model.Speed}, Before: getCutoff(1)}, errcode.CutoffFixed)
	speed := env.requireSuccess(run.Options{Before: getCutoff(3)})
	assert.Equal(t, []int64{1, 3}, speed.Passes)
	assert.Equal(t, []int64{1, 3}, speed.VerifiedPasses)
	assert.EqualValues(t, 4, speed.RowsAdded)
}

func TestStopAbortsJobAndNextJobResumesBackfill(t *testing.T) {
	env := newTestEnv(t)
	env.RunImport()
	env.putRows(model.Speed, env.NewRow(1, 0, 0))
	env.Target.BlockFinalize()
	_, err := env.Service.Start(t.Context(), pipeline.Request{Kinds: []model.Kind{model.Speed}, Backfill: true})
	require.NoError(t, err)
	require.Eventually(t, func() bool { return len(env.Target.Rows(model.Speed)) == 10 }, admintest.Timeout, 5*time.Millisecond)
	env.requireFailure(run.Options{}, errcode.ImportRunning)
	env.stopImports()
	env.WaitUntilStopped()

	assert.Empty(t, env.requireFailure(env.blockInFinalize(env.stopImports), errcode.RunInterrupted).Kinds[1].Passes)
	env.Target.UnblockFinalize()
	assert.Equal(t, []int64{3}, env.requireSuccess(run.Options{NoBackfill: true}).VerifiedPasses)
}

func TestJobWaitsForLeaseExpiry(t *testing.T) {
	env := newTestEnv(t, func(config *pipeline.Config, _ *admin.Options) { config.StaleAfter = pipeline.MinStaleAfter })
	env.SimulateCrashedImport(model.Speed)
	assert.EqualValues(t, 9, env.requireSuccess(run.Options{}).RowsAdded)
}

func TestFailedKindDoesNotBlockOtherKind(t *testing.T) {
	env := newTestEnv(t)
	env.Source.PutRows(model.Speed, model.Row{ID: 99})
	report := env.requireFailure(run.Options{}, errcode.RowsUnreadable)
	assert.Len(t, report.Problems, 1)
	assert.Equal(t, []int64{2}, report.Kinds[1].VerifiedPasses)
}

func TestLostRowsAreReimportedOnlyWithAcceptLoss(t *testing.T) {
	env := newTestEnv(t)
	env.requireSuccess(run.Options{Before: getCutoff(2)})
	env.Target.DeleteRows(model.Speed, func(row memstore.StoredRow) bool { return row.ID == 1 })
	env.requireFailure(run.Options{}, errcode.RowsLost)
	assert.Len(t, env.Target.Rows(model.Speed), 4)
	env.requireSuccess(run.Options{AcceptLoss: true})
	assert.Len(t, env.Target.Rows(model.Speed), 9)
}

func TestJobRetriesUnavailableDatabaseAtStartup(t *testing.T) {
	env := newTestEnv(t, func(config *pipeline.Config, _ *admin.Options) { config.RetryTimeout = time.Minute })
	env.Target.Fail(retry.MarkTransient(errors.New("connection refused")))
	go func() {
		assert.Eventually(t, func() bool { return env.Target.ReadyCallCount.Load() > 1 }, admintest.Timeout, 5*time.Millisecond)
		env.Target.Recover()
	}()
	env.requireSuccess(run.Options{})
}

func TestJobTimesOutIfControlDatabaseIsUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := &admintest.Control{Control: memstore.NewControl()}
		target := &admintest.Target{Target: memstore.NewTarget()}
		target.BlockFinalize()
		config := pipeline.Config{
			Source: memstore.NewSource(), Control: control, Target: target, Zone: time.UTC, RetryTimeout: time.Minute, Log: slog.New(slog.DiscardHandler),
		}
		report := run.Run(t.Context(), config, run.Options{Kinds: model.Kinds(), Progress: func(pipeline.Status) {
			control.Fail(retry.MarkTransient(errors.New("connection refused")))
		}})
		require.Len(t, report.Problems, 1)
		assert.Contains(t, report.Problems[0], "connection refused")
	})
}
