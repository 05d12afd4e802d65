package main

import (
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/task"
)

// taskWording holds the words for one type of task.
type taskWording struct{ name, success, failure, command string }

func newVerificationWording(kind model.Kind) taskWording {
	return taskWording{"verification", "passed", "NOT EXACT", "verify --kind " + strings.ToLower(string(kind))}
}

func renderTasks(p *textOutput, status *pipeline.Status) {
	if status.Verification == (task.Summary{}) {
		p.printLinef("  verification: none is recorded")
	}
	renderTaskSummary(p, status.Verification, newVerificationWording(status.Kind), status.Zone)
	if status.DisplayState == state.Unverified {
		p.printLinef("  `fccimport run` has not verified its last passes yet; the next one does")
	}
	renderTaskSummary(p, status.Archive, taskWording{"archive update", "succeeded", "FAILED", "run"}, status.Zone)
}

func renderTaskSummary(p *textOutput, summary task.Summary, wording taskWording, zone string) {
	if running := summary.Running; running != nil {
		p.printLinef("  %s: running since %s, for %s", wording.name, formatSourceTime(&running.StartedAt, zone), formatScopeAndDetail(running))
	}
	if last := summary.Last; last != nil && last.Outcome != model.TaskFailed {
		outcome := wording.success
		if last.Outcome == model.TaskAborted {
			outcome = "ended without a result"
		}
		p.printLinef("  %s: %s at %s, for %s", wording.name, outcome, formatSourceTime(last.FinishedAt, zone), formatScopeAndDetail(last))
	}
	renderTaskFailure(p, summary.Failure, wording, zone)
}

func renderTaskFailure(p *textOutput, failure *task.Status, wording taskWording, zone string) {
	if failure != nil {
		p.printLinef("  %s: %s at %s, for %s", wording.name, wording.failure, formatSourceTime(failure.FinishedAt, zone), formatScopeAndDetail(failure))
		p.printLinef("    this is shown until the cause is fixed and `fccimport %s` succeeds", wording.command)
	}
}

func formatScopeAndDetail(status *task.Status) string {
	scope := "all rows"
	if len(status.PassIDs) > 0 {
		scope = "pass " + strings.ReplaceAll(strings.Trim(fmt.Sprint(status.PassIDs), "[]"), " ", ", ")
	}
	if status.GroupID != nil {
		scope += fmt.Sprintf(" of group %d", *status.GroupID)
	}
	if status.FromDay != nil {
		scope += " from " + *status.FromDay
	}
	if status.BeforeDay != nil {
		scope += " before " + *status.BeforeDay
	}
	if status.WithoutSource {
		scope += ", without the source"
	}
	if status.Detail != nil {
		scope += ": " + strings.ReplaceAll(*status.Detail, "\n", " ")
	}
	return scope
}
