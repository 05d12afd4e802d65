package task

import (
	"cmp"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Summary is the API representation of a kind's tasks of one type.
type Summary struct {
	Running     *Status `json:"running"`
	Last        *Status `json:"last"` // the last one that ended, with any outcome
	LastSuccess *Status `json:"lastSuccess"`
	// Failure is the last failure that no later task with at least its scope has superseded.
	Failure *Status `json:"failure"`
}

// Status is the API representation of a task. Times are in UTC, and filters that are not set are nil.
type Status struct {
	Outcome    model.TaskOutcome `json:"outcome"`
	StartedAt  time.Time         `json:"startedAt"`
	FinishedAt *time.Time        `json:"finishedAt"`
	Detail     *string           `json:"detail"`

	FromDay       *string `json:"fromDay"`
	BeforeDay     *string `json:"beforeDay"`
	GroupID       *int64  `json:"legacyUgId"`
	PassIDs       []int64 `json:"passIds"`
	WithoutSource bool    `json:"withoutSource"`
}

// Summarize returns the summary of those current tasks that have kind and taskType.
func Summarize(current []model.Task, kind model.Kind, taskType model.TaskType) (summary Summary) {
	tasks := selectTasks(current, kind, taskType)
	for _, task := range tasks {
		status := newStatus(task)
		if status.Outcome == model.TaskRunning {
			summary.Running = status
			continue
		}
		summary.Last = status
		if task.Outcome == model.TaskSucceeded {
			summary.LastSuccess = status
		}
		if isUnresolvedFailure(task, tasks) {
			summary.Failure = status
		}
	}
	return summary
}

func newStatus(task model.Task) *Status {
	if isAbandoned(task) {
		task.Outcome = model.TaskAborted
		task.FinishedAt = task.HeartbeatAt
		task.Detail = "its process stopped sending heartbeats"
	}
	return &Status{
		Outcome: task.Outcome, StartedAt: task.StartedAt.UTC(), FinishedAt: model.OptionalTime(task.FinishedAt), Detail: model.Optional(task.Detail),
		FromDay: model.OptionalDay(task.Scope.From), BeforeDay: model.OptionalDay(task.Scope.Before), GroupID: task.Scope.GroupID,
		PassIDs: append([]int64{}, task.Scope.PassIDs...), WithoutSource: task.Scope.WithoutSource,
	}
}

// selectTasks returns the tasks with kind and taskType, in the order of their last write.
func selectTasks(current []model.Task, kind model.Kind, taskType model.TaskType) []model.Task {
	tasks := slices.DeleteFunc(slices.Clone(current), func(task model.Task) bool { return task.Kind != kind || task.Type != taskType })
	slices.SortStableFunc(tasks, func(a, b model.Task) int {
		return cmp.Or(a.FinishedAt, a.HeartbeatAt).Compare(cmp.Or(b.FinishedAt, b.HeartbeatAt))
	})
	return tasks
}

func isAbandoned(task model.Task) bool {
	return task.Outcome == model.TaskRunning && task.Now.Sub(task.HeartbeatAt) > heartbeatTimeout
}

// isUnresolvedFailure reports whether task failed, and none of tasks has checked its scope again. One
// that began before the failure ended may have read the rows before they changed, so it does not count.
func isUnresolvedFailure(task model.Task, tasks []model.Task) bool {
	return task.Outcome == model.TaskFailed && !slices.ContainsFunc(tasks, func(later model.Task) bool {
		hasResult := later.Outcome == model.TaskSucceeded || later.Outcome == model.TaskFailed
		isLater := later.StartedAt.After(task.StartedAt) && !later.StartedAt.Before(task.FinishedAt)
		return hasResult && isLater && later.Scope.Covers(task.Scope)
	})
}

// listSuperseded returns those of tasks, a result of selectTasks, that no later summary can show. Failures
// come first, so that an interrupted caller never keeps a failure and retires the task that resolved it.
func listSuperseded(tasks []model.Task) []model.Task {
	var failures, others []model.Task
	var hasLaterEnd, hasLaterSuccess bool
	for _, task := range slices.Backward(tasks) {
		if task.Outcome == model.TaskRunning && !isAbandoned(task) {
			continue
		}
		isSuccess := task.Outcome == model.TaskSucceeded
		switch {
		case !hasLaterEnd, isSuccess && !hasLaterSuccess, isUnresolvedFailure(task, tasks):
		case task.Outcome == model.TaskFailed:
			failures = append(failures, task)
		default:
			others = append(others, task)
		}
		hasLaterEnd = true
		hasLaterSuccess = hasLaterSuccess || isSuccess
	}
	return append(failures, others...)
}
