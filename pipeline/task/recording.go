// Package task records verifications and updates of the archive in the control database, and
// summarizes them for the status.
package task

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	heartbeatInterval = 2 * time.Second
	// A RUNNING task without a heartbeat for heartbeatTimeout is reported as ABORTED.
	heartbeatTimeout = 15 * time.Second
	callTimeout      = 5 * time.Second
	finishTimeout    = 10 * time.Second
	maxDetailRunes   = 1000
)

// Recording is a running task. It logs errors of the control database and never returns them, so
// that an account with only SELECT can verify.
type Recording struct {
	tasks         store.TaskStore
	log           *slog.Logger
	task          model.Task
	stopHeartbeat context.CancelFunc
	heartbeat     sync.WaitGroup
	isInserted    bool // owned by the heartbeat goroutine until it ends
}

// Begin records a running task, and sends heartbeats until Finish or Abort is called.
func Begin(ctx context.Context, tasks store.TaskStore, log *slog.Logger, kind model.Kind, taskType model.TaskType, scope model.TaskScope) *Recording {
	r := &Recording{tasks: tasks, log: log, task: model.Task{ID: rand.Text(), Kind: kind, Type: taskType, Scope: scope}}
	ctx, r.stopHeartbeat = context.WithCancel(ctx)
	err := r.sendHeartbeat(ctx)
	if err == nil || retry.IsTransient(err) {
		r.heartbeat.Go(func() {
			for retry.Sleep(ctx, heartbeatInterval) == nil {
				_ = r.sendHeartbeat(ctx) // The next heartbeat, or Finish, repeats the write.
			}
		})
	}
	return r
}

func (r *Recording) sendHeartbeat(ctx context.Context) error {
	_, err := retry.CallWithTimeout(ctx, callTimeout, retry.WithEmptyResult(func(ctx context.Context) error {
		if r.isInserted {
			return r.tasks.RenewTask(ctx, r.task.ID)
		}
		return r.tasks.InsertTask(ctx, r.task)
	}))
	r.isInserted = r.isInserted || err == nil
	return err
}

// Abort records that the task ended without a result, because of cause.
func (r *Recording) Abort(cause error) { r.Finish(model.TaskAborted, cause.Error()) }

// Finish records the task's outcome, also after the context of Begin was canceled.
func (r *Recording) Finish(outcome model.TaskOutcome, detail string) {
	r.stopHeartbeat()
	r.heartbeat.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), finishTimeout)
	defer cancel()
	if err := r.writeOutcome(ctx, outcome, detail); err != nil {
		r.log.Warn("the outcome was not recorded, so the status will not show it", "task", r.task.Type, "outcome", outcome, "error", err)
	} else if err := r.retireSuperseded(ctx); err != nil {
		r.log.Debug("failed to retire superseded tasks", "error", err)
	}
}

func (r *Recording) writeOutcome(ctx context.Context, outcome model.TaskOutcome, detail string) error {
	// A read-only server's error is transient, so only a task that could be inserted is retried.
	if !r.isInserted {
		if err := r.sendHeartbeat(ctx); err != nil {
			return err
		}
	}
	runes := []rune(strings.ReplaceAll(detail, "\x00", ""))
	for {
		err := r.tasks.FinishTask(ctx, r.task.ID, outcome, string(runes[:min(len(runes), maxDetailRunes)]))
		if !retry.IsTransient(err) || retry.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

// retireSuperseded keeps the list of current tasks short. The summary is the same without the retired tasks.
func (r *Recording) retireSuperseded(ctx context.Context) error {
	tasks, err := r.tasks.ListCurrentTasks(ctx)
	if err != nil {
		return err
	}
	for _, superseded := range listSuperseded(selectTasks(tasks, r.task.Kind, r.task.Type)) {
		if err := r.tasks.RetireTask(ctx, superseded.ID, superseded.Outcome); err != nil {
			return err
		}
	}
	return nil
}
