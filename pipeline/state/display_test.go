package state_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

func TestEveryDisplayStateIsDerivedByPriority(t *testing.T) {
	type record = model.ImportState
	now := time.Now()
	backlog := model.Backlog{Counted: true, Rows: 2}
	allTasks := state.TaskResults{IsVerifying: true, IsNotExact: true, HasArchiveFailed: true}
	tests := map[state.DisplayState]struct {
		current      record
		heartbeatAge time.Duration
		tasks        state.TaskResults
	}{
		state.NotStarted:     {record{State: model.Idle}, time.Hour, allTasks},
		state.Starting:       {record{ID: 1, State: model.Running, Phase: model.Waiting}, 0, allTasks},
		state.Queued:         {record{ID: 1, State: model.Running, Phase: model.Waiting, WaitingFor: "the other kind"}, 0, allTasks},
		state.Running:        {record{ID: 1, State: model.Running, Phase: model.Copying}, 4 * time.Second, allTasks},
		state.Waiting:        {record{ID: 1, State: model.Running, Phase: model.Copying, WaitingFor: "a pause"}, 0, allTasks},
		state.Stopping:       {record{ID: 1, State: model.Running, StopRequested: true, WaitingFor: "a pause"}, 0, allTasks},
		state.Unresponsive:   {record{ID: 1, State: model.Running, StopRequested: true}, 5 * time.Second, allTasks},
		state.Stale:          {record{ID: 1, State: model.Running}, 61 * time.Second, allTasks},
		state.Interrupted:    {record{ID: 1, State: model.Idle, StopRequested: true}, time.Hour, allTasks},
		state.Failed:         {record{ID: 1, State: model.Failed}, time.Hour, allTasks},
		state.Undoing:        {record{State: model.Running, UndoFrom: 1}, 0, allTasks},
		state.UndoUnfinished: {record{ID: 1, State: model.Running, UndoFrom: 1}, 5 * time.Second, allTasks},
		state.Verifying:      {record{ID: 1, State: model.Completed, Backlog: backlog}, 0, allTasks},
		state.NotExact:       {record{ID: 1, State: model.Completed, Backlog: backlog}, 0, state.TaskResults{IsNotExact: true, HasArchiveFailed: true}},
		state.ArchiveFailed:  {record{ID: 1, State: model.Completed, Backlog: backlog}, 0, state.TaskResults{HasArchiveFailed: true}},
		state.HasBacklog:     {record{ID: 1, State: model.Completed, Backlog: backlog, VerifyFrom: 1}, 0, state.TaskResults{}},
		state.Unverified:     {record{ID: 1, State: model.Completed, VerifyFrom: 1}, 0, state.TaskResults{}},
		state.Completed:      {record{ID: 1, State: model.Completed}, time.Hour, state.TaskResults{}},
	}
	assert.Len(t, state.ListDisplayStates(), len(tests))
	for _, expected := range state.ListDisplayStates() {
		test := tests[expected]
		test.current.Now = now
		test.current.HeartbeatAt = now.Add(-test.heartbeatAge)
		assert.Equal(t, expected, state.DeriveDisplayState(&test.current, time.Minute, test.tasks))
		assert.Equal(t, test.current.State == model.Completed, expected.IsCompleted(), expected)
	}
}
