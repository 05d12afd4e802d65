package task_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/task"
)

// fixture is a control database whose task writes fail while writeErr is set.
type fixture struct {
	*memstore.Control
	t        *testing.T
	log      bytes.Buffer
	writeErr error
}

func (f *fixture) InsertTask(ctx context.Context, record model.Task) error {
	if f.writeErr != nil {
		return f.writeErr
	}
	return f.Control.InsertTask(ctx, record)
}

func runWithFixture(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) { test(&fixture{Control: memstore.NewControl(), t: t}) })
}

func (f *fixture) beginVerification(ctx context.Context, scope model.TaskScope) *task.Recording {
	time.Sleep(time.Second)
	return task.Begin(ctx, f, slog.New(slog.NewTextHandler(&f.log, nil)), model.Speed, model.VerificationTask, scope)
}

func (f *fixture) recordVerification(scope model.TaskScope, outcome model.TaskOutcome, detail string) {
	f.beginVerification(f.t.Context(), scope).Finish(outcome, detail)
}

func (f *fixture) listTasks() []model.Task {
	tasks, err := f.ListCurrentTasks(f.t.Context())
	require.NoError(f.t, err)
	return tasks
}

func (f *fixture) getSummary() task.Summary {
	return task.Summarize(f.listTasks(), model.Speed, model.VerificationTask)
}

func TestOnlyASuccessWithAtLeastItsScopeResolvesAFailure(t *testing.T) {
	type scope = model.TaskScope
	const day = model.UnixEpoch
	for name, test := range map[string]struct {
		failed, succeeded scope
		isResolved        bool
	}{
		"both unfiltered":          {scope{}, scope{}, true},
		"unfiltered after filters": {scope{From: day, GroupID: new(int64(0)), PassIDs: []int64{3}, WithoutSource: true}, scope{}, true},
		"a pass after all rows":    {scope{}, scope{PassIDs: []int64{3}}, false},
		"another pass":             {scope{PassIDs: []int64{3}}, scope{PassIDs: []int64{5}}, false},
		"fewer passes":             {scope{PassIDs: []int64{3, 5}}, scope{PassIDs: []int64{5}}, false},
		"more passes":              {scope{PassIDs: []int64{3}}, scope{PassIDs: []int64{3, 5}}, true},
		"a later first day":        {scope{From: day}, scope{From: day + model.Day}, false},
		"an earlier last day":      {scope{Before: day + model.Day}, scope{Before: day}, false},
		"a bound after none":       {scope{From: day}, scope{From: day, Before: day + model.Day}, false},
		"the same days":            {scope{From: day, Before: day + model.Day}, scope{From: day, Before: day + model.Day}, true},
		"group 0 after all rows":   {scope{}, scope{GroupID: new(int64(0))}, false},
		"another group":            {scope{GroupID: new(int64(1))}, scope{GroupID: new(int64(2))}, false},
		"the same group":           {scope{GroupID: new(int64(1))}, scope{GroupID: new(int64(1))}, true},
		"without the source":       {scope{}, scope{WithoutSource: true}, false},
	} {
		runWithFixture(t, func(f *fixture) {
			f.recordVerification(test.failed, model.TaskFailed, "1 row differs")
			f.recordVerification(test.succeeded, model.TaskSucceeded, "")
			summary := f.getSummary()
			assert.Equal(t, test.isResolved, summary.Failure == nil, name)
			assert.Equal(t, model.TaskSucceeded, summary.Last.Outcome, name)
		})
	}
}

func TestAFailureOutlastsAbortedConcurrentAndNarrowerTasks(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		concurrent := f.beginVerification(f.t.Context(), model.TaskScope{})
		f.recordVerification(model.TaskScope{}, model.TaskFailed, "wide")
		concurrent.Finish(model.TaskSucceeded, "")
		f.beginVerification(f.t.Context(), model.TaskScope{}).Abort(errors.New("connection refused"))
		for passID := range int64(20) {
			f.recordVerification(model.TaskScope{PassIDs: []int64{passID}}, model.TaskFailed, "narrow")
			f.recordVerification(model.TaskScope{PassIDs: []int64{passID}}, model.TaskSucceeded, "")
		}
		assert.Equal(t, "wide", *f.getSummary().Failure.Detail)
		assert.Len(t, f.listTasks(), 2, "superseded tasks are retired")
		assert.Zero(t, task.Summarize(f.listTasks(), model.Latency, model.VerificationTask))
		assert.Zero(t, task.Summarize(f.listTasks(), model.Speed, model.ArchiveTask))
	})
}

func TestATaskRunsOnlyWhileItSendsHeartbeats(t *testing.T) {
	runWithFixture(t, func(f *fixture) {
		ctx, kill := context.WithCancel(f.t.Context())
		f.beginVerification(ctx, model.TaskScope{})
		time.Sleep(time.Hour)
		assert.NotNil(t, f.getSummary().Running)
		assert.Nil(t, f.getSummary().Last)
		kill()
		time.Sleep(20 * time.Second)
		assert.Nil(t, f.getSummary().Running)
		assert.Equal(t, model.TaskAborted, f.getSummary().Last.Outcome)
	})
}

func TestAReadOnlyAccountGetsOneWarningAndNoDelay(t *testing.T) {
	for _, writeErr := range []error{errors.New("INSERT command denied"), retry.MarkTransient(errors.New("the server is read-only"))} {
		runWithFixture(t, func(f *fixture) {
			f.writeErr = writeErr
			startedAt := time.Now()
			f.recordVerification(model.TaskScope{}, model.TaskSucceeded, "")
			assert.Equal(t, time.Second, time.Since(startedAt))
			assert.Equal(t, 1, bytes.Count(f.log.Bytes(), []byte("level=WARN")))
			assert.Zero(t, f.getSummary())
		})
	}
}
