package store

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
)

// TaskStore accesses the table fcc_legacy_task. It takes every time from the database's clock.
type TaskStore interface {
	// InsertTask stores the id, kind, type and scope of a RUNNING task, unless the id exists.
	InsertTask(ctx context.Context, task model.Task) error
	// RenewTask renews the heartbeat of a RUNNING task, and reverses RetireTask for it.
	RenewTask(ctx context.Context, id string) error
	// FinishTask sets the outcome of a RUNNING task, and reverses RetireTask for it.
	FinishTask(ctx context.Context, id string, outcome model.TaskOutcome, detail string) error
	// RetireTask omits a task from ListCurrentTasks, provided that it still has this outcome.
	RetireTask(ctx context.Context, id string, outcome model.TaskOutcome) error
	// ListCurrentTasks lists the tasks of both kinds that are not retired, earliest start first.
	ListCurrentTasks(ctx context.Context) ([]model.Task, error)
}
