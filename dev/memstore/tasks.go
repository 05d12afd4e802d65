package memstore

import (
	"context"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

type taskRow struct {
	model.Task
	isRetired bool
}

// InsertTask implements [store.TaskStore].
func (c *Control) InsertTask(ctx context.Context, task model.Task) error {
	return c.executeStatement(ctx, func() {
		if !slices.ContainsFunc(c.tasks, func(row taskRow) bool { return row.ID == task.ID }) {
			now := time.Now().UTC()
			c.tasks = append(c.tasks, taskRow{
				ID: task.ID, Kind: task.Kind, Type: task.Type, Scope: task.Scope, Outcome: model.TaskRunning, StartedAt: now, HeartbeatAt: now,
			})
		}
	})
}

// RenewTask implements [store.TaskStore].
func (c *Control) RenewTask(ctx context.Context, id string) error {
	return c.updateTask(ctx, id, model.TaskRunning, func(row *taskRow) {
		row.HeartbeatAt = time.Now().UTC()
		row.isRetired = false
	})
}

// FinishTask implements [store.TaskStore].
func (c *Control) FinishTask(ctx context.Context, id string, outcome model.TaskOutcome, detail string) error {
	return c.updateTask(ctx, id, model.TaskRunning, func(row *taskRow) {
		row.Outcome = outcome
		row.Detail = detail
		row.FinishedAt = time.Now().UTC()
		row.isRetired = false
	})
}

// RetireTask implements [store.TaskStore].
func (c *Control) RetireTask(ctx context.Context, id string, outcome model.TaskOutcome) error {
	return c.updateTask(ctx, id, outcome, func(row *taskRow) { row.isRetired = true })
}

// ListCurrentTasks implements [store.TaskStore].
func (c *Control) ListCurrentTasks(ctx context.Context) ([]model.Task, error) {
	return runQuery(ctx, &c.server, func() (tasks []model.Task) {
		for _, row := range c.tasks {
			if !row.isRetired {
				row.Now = time.Now().UTC()
				tasks = append(tasks, row.Task)
			}
		}
		return tasks
	})
}

func (c *Control) updateTask(ctx context.Context, id string, outcome model.TaskOutcome, update func(*taskRow)) error {
	return c.executeStatement(ctx, func() {
		if index := slices.IndexFunc(c.tasks, func(row taskRow) bool { return row.ID == id && row.Outcome == outcome }); index >= 0 {
			update(&c.tasks[index])
		}
	})
}
