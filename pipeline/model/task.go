package model

import (
	"slices"
	"time"
)

// TaskType is a type of work that reads the stored rows, and holds no claim.
type TaskType string

const (
	VerificationTask TaskType = "VERIFICATION"
	ArchiveTask      TaskType = "ARCHIVE"
)

// TaskOutcome is the state of a task.
type TaskOutcome string

const (
	TaskRunning   TaskOutcome = "RUNNING"
	TaskSucceeded TaskOutcome = "SUCCEEDED"
	TaskFailed    TaskOutcome = "FAILED"  // for a verification: not exact
	TaskAborted   TaskOutcome = "ABORTED" // ended without a result
)

// Task is a row of fcc_legacy_task: one verification, or one update of the archive, of one kind.
type Task struct {
	ID      string
	Kind    Kind
	Type    TaskType
	Scope   TaskScope
	Outcome TaskOutcome
	Detail  string

	// The control database sets these fields. Now is its time when the row was read.
	StartedAt, HeartbeatAt, FinishedAt, Now time.Time
}

// TaskScope holds the filters of a task. The zero TaskScope covers every row of the kind.
type TaskScope struct {
	From    LocalTime `json:"from,omitzero"`
	Before  LocalTime `json:"before,omitzero"`
	GroupID *int64    `json:"groupId,omitzero"`
	PassIDs []int64   `json:"passIds,omitempty"`
	// WithoutSource means that ClickHouse was compared only with a baseline report.
	WithoutSource bool `json:"withoutSource,omitzero"`
}

// Covers reports whether a task with scope s checks everything that one with scope other checks.
func (s TaskScope) Covers(other TaskScope) bool {
	coversDays := (s.From == 0 || other.From != 0 && s.From <= other.From) && (s.Before == 0 || other.Before != 0 && s.Before >= other.Before)
	coversGroup := s.GroupID == nil || other.GroupID != nil && *s.GroupID == *other.GroupID
	isUncovered := func(passID int64) bool { return !slices.Contains(s.PassIDs, passID) }
	coversPasses := len(s.PassIDs) == 0 || len(other.PassIDs) > 0 && !slices.ContainsFunc(other.PassIDs, isUncovered)
	return coversDays && coversGroup && coversPasses && (!s.WithoutSource || other.WithoutSource)
}
