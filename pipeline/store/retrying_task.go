package store

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
)

// The writes of a task are not retried: its recording repeats them, and must not delay a read-only account.

func (c RetryingControl) InsertTask(ctx context.Context, task model.Task) error {
	return c.control.InsertTask(ctx, task)
}

func (c RetryingControl) RenewTask(ctx context.Context, id string) error {
	return c.control.RenewTask(ctx, id)
}

func (c RetryingControl) FinishTask(ctx context.Context, id string, outcome model.TaskOutcome, detail string) error {
	return c.control.FinishTask(ctx, id, outcome, detail)
}

func (c RetryingControl) RetireTask(ctx context.Context, id string, outcome model.TaskOutcome) error {
	return c.control.RetireTask(ctx, id, outcome)
}

func (c RetryingControl) ListCurrentTasks(ctx context.Context) ([]model.Task, error) {
	return c.runQuery(ctx, "list current tasks", withTimeout, c.control.ListCurrentTasks)
}
