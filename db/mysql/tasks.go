package mysql

import (
	"context"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (c *Control) InsertTask(ctx context.Context, task model.Task) error {
	return c.wrapError(c.queries.InsertTask(ctx, controldb.InsertTaskParams{
		ID: task.ID, Kind: string(task.Kind), TaskType: string(task.Type), TaskScope: sqlstore.EncodeTaskScope(task.Scope),
	}))
}

func (c *Control) RenewTask(ctx context.Context, id string) error {
	return c.wrapError(c.queries.RenewTask(ctx, id))
}

func (c *Control) FinishTask(ctx context.Context, id string, outcome model.TaskOutcome, detail string) error {
	return c.wrapError(c.queries.FinishTask(ctx, controldb.FinishTaskParams{ID: id, Outcome: string(outcome), Detail: toNullString(detail)}))
}

func (c *Control) RetireTask(ctx context.Context, id string, outcome model.TaskOutcome) error {
	return c.wrapError(c.queries.RetireTask(ctx, controldb.RetireTaskParams{ID: id, Outcome: string(outcome)}))
}

func (c *Control) ListCurrentTasks(ctx context.Context) ([]model.Task, error) {
	rows, err := c.queries.ListCurrentTasks(ctx)
	return sqlstore.Map(rows, func(row controldb.ListCurrentTasksRow) model.Task {
		task := row.FccLegacyTask
		return model.Task{
			ID: task.ID, Kind: model.Kind(task.Kind), Type: model.TaskType(task.TaskType), Scope: sqlstore.DecodeTaskScope(task.TaskScope),
			Outcome: model.TaskOutcome(task.Outcome), Detail: task.Detail.String,
			StartedAt: task.StartedAt, HeartbeatAt: task.HeartbeatAt, FinishedAt: task.FinishedAt.Time, Now: row.Clock,
		}
	}), c.wrapError(err)
}
