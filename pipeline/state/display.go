package state

import (
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// A holder sends two heartbeats per second, and is reported as unresponsive after this long without one.
const heartbeatTimeout = 4 * time.Second

// DisplayState is the one state that the page, the metrics and every command show for a kind or a pass.
type DisplayState string

const (
	NotStarted DisplayState = "NOT_STARTED"

	Starting DisplayState = "STARTING"
	Queued   DisplayState = "QUEUED" // behind the other kind
	Running  DisplayState = "RUNNING"
	Waiting  DisplayState = "WAITING" // for the throttle or a database
	Stopping DisplayState = "STOPPING"
	// Unresponsive means that the holder has missed heartbeats, and Stale that its claim has also expired.
	Unresponsive DisplayState = "UNRESPONSIVE"
	Stale        DisplayState = "STALE"

	Interrupted DisplayState = "INTERRUPTED"
	Failed      DisplayState = "FAILED"

	Undoing        DisplayState = "UNDOING"
	UndoUnfinished DisplayState = "UNDO_UNFINISHED"
	Undone         DisplayState = "UNDONE" // only for a pass

	// In these states the last pass has completed. The first that applies is shown.
	Verifying     DisplayState = "VERIFYING"
	NotExact      DisplayState = "NOT_EXACT"
	ArchiveFailed DisplayState = "ARCHIVE_FAILED"
	HasBacklog    DisplayState = "BACKLOG"
	Unverified    DisplayState = "UNVERIFIED" // `run` ended before it had verified its passes
	Completed     DisplayState = "COMPLETED"
)

// ListDisplayStates returns every state that a kind can have.
func ListDisplayStates() []DisplayState {
	return []DisplayState{
		NotStarted, Starting, Queued, Running, Waiting, Stopping, Unresponsive, Stale, Interrupted, Failed, Undoing, UndoUnfinished,
		Verifying, NotExact, ArchiveFailed, HasBacklog, Unverified, Completed,
	}
}

// IsCompleted reports whether the last pass has completed.
func (d DisplayState) IsCompleted() bool {
	return d == Verifying || d == NotExact || d == ArchiveFailed || d == HasBacklog || d == Unverified || d == Completed
}

// ExpectsProgress reports whether work has begun and has not ended, whether or not its holder responds.
func (d DisplayState) ExpectsProgress() bool {
	return d == Stale || d.IsHeld() && d != Starting && d != Queued
}

// IsHeld reports whether a pass or an undo holds the claim, so that the state can change without an operator.
func (d DisplayState) IsHeld() bool {
	return d == Starting || d == Queued || d == Running || d == Waiting || d == Stopping || d == Unresponsive || d == Undoing
}

// TaskResults is what the verifications and the archive of a kind add to its display state.
type TaskResults struct{ IsVerifying, IsNotExact, HasArchiveFailed bool }

// IsUnresponsive reports whether current is RUNNING, and its holder has missed heartbeats.
func IsUnresponsive(current *model.ImportState, staleAfter time.Duration) bool {
	return current.IsStale(min(heartbeatTimeout, staleAfter))
}

// DeriveDisplayState returns the display state of a kind.
func DeriveDisplayState(current *model.ImportState, staleAfter time.Duration, tasks TaskResults) DisplayState {
	switch {
	case current.UndoFrom != 0 && current.State == model.Running && !IsUnresponsive(current, staleAfter):
		return Undoing
	case current.UndoFrom != 0:
		return UndoUnfinished
	case current.ID == 0:
		return NotStarted
	case current.State == model.Running:
		return deriveRunningState(current, staleAfter)
	case current.State != model.Completed:
		return deriveEndState(&current.Pass)
	case tasks.IsVerifying:
		return Verifying
	case tasks.IsNotExact:
		return NotExact
	case tasks.HasArchiveFailed:
		return ArchiveFailed
	case current.Backlog.Rows > 0:
		return HasBacklog
	case current.VerifyFrom != 0:
		return Unverified
	}
	return Completed
}

// DerivePassDisplayState returns the display state of pass, a result of MergeCurrentPass for current.
func DerivePassDisplayState(pass *model.Pass, current *model.ImportState, staleAfter time.Duration) DisplayState {
	switch {
	case pass.IsUndone():
		return Undone
	case pass.State == model.Running:
		return deriveRunningState(current, staleAfter)
	}
	return deriveEndState(pass)
}

func deriveEndState(pass *model.Pass) DisplayState {
	switch {
	case pass.State == model.Failed:
		return Failed
	case pass.State != model.Completed:
		return Interrupted
	case pass.BacklogAfter.Rows > 0:
		return HasBacklog
	}
	return Completed
}

func deriveRunningState(current *model.ImportState, staleAfter time.Duration) DisplayState {
	switch {
	case current.IsStale(staleAfter):
		return Stale
	case IsUnresponsive(current, staleAfter):
		return Unresponsive
	case current.StopRequested:
		return Stopping
	case current.Phase == model.Waiting && current.WaitingFor != "":
		return Queued
	case current.Phase == model.Waiting:
		return Starting
	case current.WaitingFor != "":
		return Waiting
	}
	return Running
}
