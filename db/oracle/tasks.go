package oracle

import (
	"context"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (c *Control) InsertTask(ctx context.Context, task model.Task) error {
	return c.execWrite(ctx, "InsertTask", binds{
		"task_id": task.ID, "kind": string(task.Kind), "task_type": string(task.Type), "task_scope": sqlstore.EncodeTaskScope(task.Scope),
	})
}

func (c *Control) RenewTask(ctx context.Context, id string) error {
	return c.execWrite(ctx, "RenewTask", binds{"task_id": id})
}

func (c *Control) FinishTask(ctx context.Context, id string, outcome model.TaskOutcome, detail string) error {
	return c.execWrite(ctx, "FinishTask", binds{"task_id": id, "outcome": string(outcome), "detail": detail})
}

func (c *Control) RetireTask(ctx context.Context, id string, outcome model.TaskOutcome) error {
	return c.execWrite(ctx, "RetireTask", binds{"task_id": id, "outcome": string(outcome)})
}

func (c *Control) ListCurrentTasks(ctx context.Context) ([]model.Task, error) {
	return c.queryRows(ctx, "ListCurrentTasks", nil, func(task *model.Task) fields {
		return fields{
			&task.ID, scanText(&task.Kind), scanText(&task.Type), scanner[string](func(text string) { task.Scope = sqlstore.DecodeTaskScope(text) }),
			scanText(&task.Outcome), scanText(&task.Detail),
			scanInstant(&task.StartedAt), scanInstant(&task.HeartbeatAt), scanInstant(&task.FinishedAt), scanInstant(&task.Now),
		}
	})
}
