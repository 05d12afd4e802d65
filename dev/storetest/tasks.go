package storetest

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

func (c controlSuite) testTasks(t *testing.T) {
	ctx := t.Context()
	listTasks := func() []model.Task { return newResult(c.ListCurrentTasks(ctx)).requireValue(t) }
	require.Empty(t, listTasks())
	scope := model.TaskScope{From: parseLocalTime("2020-01-01"), GroupID: new(int64(0)), PassIDs: []int64{1, bigID}, WithoutSource: true}
	task := model.Task{ID: "first", Kind: model.Latency, Type: model.VerificationTask, Scope: scope}
	require.NoError(t, c.InsertTask(ctx, task))
	require.NoError(t, c.InsertTask(ctx, model.Task{ID: "first", Kind: model.Speed, Type: model.ArchiveTask}))
	require.Len(t, listTasks(), 1)
	started := listTasks()[0]
	assert.WithinDuration(t, time.Now(), started.StartedAt, time.Minute)
	assert.WithinDuration(t, started.StartedAt, started.Now, time.Minute)
	task.Outcome = model.TaskRunning
	task.StartedAt = started.StartedAt
	task.HeartbeatAt = started.StartedAt
	task.Now = started.Now
	assert.Equal(t, task, started)

	require.NoError(t, c.RetireTask(ctx, "first", model.TaskRunning))
	require.Empty(t, listTasks())
	time.Sleep(5 * time.Millisecond)
	require.NoError(t, c.RenewTask(ctx, "first"))
	require.Len(t, listTasks(), 1)
	assert.True(t, listTasks()[0].HeartbeatAt.After(started.HeartbeatAt))

	detail := specialText + strings.Repeat("é", 900)
	require.NoError(t, c.InsertTask(ctx, model.Task{ID: "second", Kind: model.Speed, Type: model.ArchiveTask}))
	require.NoError(t, c.FinishTask(ctx, "first", model.TaskFailed, detail))
	require.NoError(t, c.FinishTask(ctx, "first", model.TaskSucceeded, ""))
	require.NoError(t, c.RetireTask(ctx, "first", model.TaskRunning))
	tasks := listTasks()
	require.Len(t, tasks, 2)
	assert.Equal(t, model.TaskFailed, tasks[0].Outcome)
	assert.Equal(t, detail, tasks[0].Detail)
	assert.True(t, tasks[0].FinishedAt.After(started.StartedAt))
	assert.Equal(t, model.TaskRunning, tasks[1].Outcome)
	assert.Zero(t, tasks[1].Scope)
}
