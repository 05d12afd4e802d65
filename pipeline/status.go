package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/task"
)

// Status is the API representation of a kind's import state. Times are in UTC, and unknown values are nil.
type Status struct {
	Kind                   model.Kind    `json:"kind"`
	State                  model.State   `json:"state"`
	Phase                  *model.Phase  `json:"phase"`
	PassID                 *int64        `json:"passId"`
	Backfill               bool          `json:"backfill"`
	StartedAt              *time.Time    `json:"startedAt"`
	HeartbeatAt            *time.Time    `json:"heartbeatAt"`
	FinishedAt             *time.Time    `json:"finishedAt"`
	Cutoff                 *time.Time    `json:"cutoff"`
	WatermarkStartedBefore *time.Time    `json:"watermarkStartedBefore"`
	WatermarkResultID      *int64        `json:"watermarkResultId"`
	PendingResultID        *int64        `json:"pendingResultId"`
	Cursor                 *CursorStatus `json:"cursor"`
	Stale                  bool          `json:"stale"`
	StopRequested          bool          `json:"stopRequested"`
	TotalRowEstimate       *int64        `json:"totalRowEstimate"`
	RowsPerSecond          *int64        `json:"rowsPerSecond"`
	ETASeconds             *int64        `json:"etaSeconds"`
	LastError              *string       `json:"lastError"`
	Warnings               []string      `json:"warnings"`
	// ErrorCode and ErrorValues describe LastError, if it has a code.
	ErrorCode   *errcode.Code  `json:"errorCode"`
	ErrorValues errcode.Values `json:"errorValues"`
	// ErrorMessage is the cause alone, and ErrorFix what the API appends to it in LastError.
	ErrorMessage *string `json:"errorMessage"`
	ErrorFix     *string `json:"errorFix"`
	model.Counters
	Totals model.Totals `json:"totals"`

	DisplayState state.DisplayState `json:"displayState"`
	Revision     int64              `json:"revision"`
	Verification task.Summary       `json:"verification"`
	Archive      task.Summary       `json:"archive"`

	Zone         string  `json:"zone"`
	CutoffDay    *string `json:"cutoffDay"`    // YYYY-MM-DD in the source's time zone
	WatermarkDay *string `json:"watermarkDay"` // the first day that is not imported
	// CutoffFixed is set if an unfinished pass has written rows, so that no start can replace it.
	CutoffFixed bool `json:"cutoffFixed"`
	// Unfinished is set if the next start resumes the pass, or the next backfill if it is one.
	Unfinished     bool  `json:"unfinished"`
	UndoUnfinished bool  `json:"undoUnfinished"`
	UndoFromPassID int64 `json:"undoFromPassId,omitzero"`
	// NeedsAcceptLoss is set if the last attempt failed because ClickHouse has lost rows.
	NeedsAcceptLoss bool `json:"needsAcceptLoss"`
	// NeedsAcceptViewsChange is set if this process can import, and has other views than the stored rows were read through.
	NeedsAcceptViewsChange bool `json:"needsAcceptViewsChange"`

	RowsStored            int64  `json:"rowsStored"`
	BacklogRows           *int64 `json:"rowsOwed"`
	BacklogRowsWaiting    *int64 `json:"rowsOwedWaiting"`
	BacklogRowsUnstorable int64  `json:"backlogRowsUnstorable"` // at the last scan
	RowsExcluded          int64  `json:"rowsExcepted"`          // rows with an active Excluded exception

	PhaseRows      *int64 `json:"phaseRows"` // read during the scan, stored while copying
	PhaseRowsTotal *int64 `json:"phaseRowsTotal"`
	// ConfiguredRate is the running holder's own limit in rows per second, where 0 is unlimited.
	ConfiguredRate *int64     `json:"configuredMaxRowsPerSecond"`
	WaitingFor     *string    `json:"waitingFor"`
	LastProgressAt *time.Time `json:"lastProgressAt"`
	// UnresponsiveSince and ClaimExpiresAt are set once a running holder has missed its heartbeats.
	UnresponsiveSince *time.Time `json:"silentSince"`
	ClaimExpiresAt    *time.Time `json:"claimExpiresAt"`
	ActiveSeconds     *float64   `json:"workedSeconds"` // excludes the time between attempts
	SourceNewestAt    *time.Time `json:"sourceNewestAt"`
}

// Err returns the error of the last attempt, with its code and values, or nil.
func (s *Status) Err() error {
	switch {
	case s.ErrorMessage == nil:
		return nil
	case s.ErrorCode == nil:
		return errors.New(*s.ErrorMessage)
	}
	return s.ErrorCode.Errorf(s.ErrorValues, "%s", *s.ErrorMessage)
}

// CursorStatus is the last row that an unfinished pass has committed.
type CursorStatus struct {
	StartSecond time.Time `json:"startSecond"`
	ResultID    int64     `json:"resultId"`
}

// GetStatus returns the status of each of kinds. It queries only the control database.
func (s *Service) GetStatus(ctx context.Context, kinds []model.Kind) ([]Status, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	states, err := s.config.Control.ListImportStates(ctx)
	if err != nil {
		return nil, fmt.Errorf("list import states: %w", err)
	}
	tasks, err := s.config.Control.ListCurrentTasks(ctx)
	if err != nil {
		return nil, fmt.Errorf("list current tasks: %w", err)
	}
	var statuses []Status
	for _, current := range states {
		if !slices.Contains(kinds, current.Kind) {
			continue
		}
		status := s.buildStatus(&current)
		if err := s.loadCounts(ctx, &current, &status); err != nil {
			return nil, err
		}
		status.Verification = task.Summarize(tasks, current.Kind, model.VerificationTask)
		status.Archive = task.Summarize(tasks, current.Kind, model.ArchiveTask)
		status.DisplayState = state.DeriveDisplayState(&current, s.config.StaleAfter, state.TaskResults{
			IsVerifying: status.Verification.Running != nil, IsNotExact: status.Verification.Failure != nil, HasArchiveFailed: status.Archive.Failure != nil,
		})
		statuses = append(statuses, status)
	}
	return statuses, nil
}

// loadCounts sets the fields of status that take the history or the exceptions.
func (s *Service) loadCounts(ctx context.Context, current *model.ImportState, status *Status) error {
	earlierTotals, err := s.config.Control.GetTotals(ctx, current.Kind, current.ID)
	if err != nil {
		return fmt.Errorf("get totals of %s: %w", current.Kind, err)
	}
	status.Totals = addPassToTotals(earlierTotals, &current.Pass)
	status.RowsExcluded, err = s.config.Control.CountExcluded(ctx, current.Kind)
	if err != nil {
		return fmt.Errorf("count excluded rows of %s: %w", current.Kind, err)
	}
	summary, err := s.loadBacklogSummary(ctx, current)
	status.BacklogRowsUnstorable = min(summary.UnstorableCount, current.Backlog.Rows-current.Backlog.Waiting)
	return err
}

func (s *Service) buildStatus(current *model.ImportState) Status {
	zoneName := cmp.Or(current.RecordedZone, current.Zone, s.config.Zone.String())
	zone := s.resolveZone(zoneName)
	status := Status{
		Kind: current.Kind, State: current.State, Phase: model.Optional(current.Phase), PassID: model.Optional(current.ID), Backfill: current.Backfill,
		StartedAt: model.OptionalTime(current.StartedAt), HeartbeatAt: model.OptionalTime(current.HeartbeatAt), FinishedAt: model.OptionalTime(current.FinishedAt),
		Cutoff:                 model.OptionalTime(zone.UTC(current.Cutoff)),
		WatermarkStartedBefore: model.OptionalTime(zone.UTC(current.Watermark)),
		WatermarkResultID:      model.PointerIf(current.WatermarkID.Int64, current.WatermarkID.Valid),
		PendingResultID:        model.PointerIf(current.Pending.MinID, current.Pending.Exists()),
		Stale:                  current.IsStale(s.config.StaleAfter),
		StopRequested:          current.State == model.Running && current.StopRequested,
		TotalRowEstimate:       model.PointerIf(current.RowEstimate.Int64, current.RowEstimate.Valid),
		LastError:              model.Optional(current.LastError),
		Warnings:               append([]string{}, current.Warnings...),
		Counters:               current.Counters,
		ErrorCode:              model.Optional(current.LastErrorCode),
		ErrorMessage:           model.Optional(current.LastError),
		Revision:               current.Revision,
		ErrorValues:            current.LastErrorValues,

		Zone: zoneName, CutoffDay: model.OptionalDay(current.Cutoff), WatermarkDay: model.OptionalDay(current.Watermark),
		Unfinished: current.IsUnfinished(), CutoffFixed: current.IsResumable(), UndoUnfinished: current.UndoFrom != 0, UndoFromPassID: current.UndoFrom,
		NeedsAcceptLoss:        current.State == model.Failed && current.LastErrorCode == errcode.RowsLost,
		NeedsAcceptViewsChange: s.config.Source != nil && state.CheckViews(current, s.config.Views.Hash) != nil,
		RowsStored:             current.ExpectedRowCount(),
		BacklogRows:            model.PointerIf(current.Backlog.Rows, current.Backlog.Counted),
		BacklogRowsWaiting:     model.PointerIf(current.Backlog.Waiting, current.Backlog.Counted),
		LastProgressAt:         model.OptionalTime(current.ProgressAt), UnresponsiveSince: s.getUnresponsiveSince(current),
		ActiveSeconds:  model.Optional(current.ActiveDuration.Seconds()),
		SourceNewestAt: model.OptionalTime(zone.UTC(current.SourceNewestStart)),
	}
	if current.Cursor != (model.Cursor{}) && current.State != model.Completed {
		status.Cursor = &CursorStatus{zone.UTC(current.Cursor.Second), current.Cursor.ID}
	}
	if status.UndoUnfinished {
		// The undo's lease overwrote the pass's State, so a completed pass would appear resumable.
		status.RowsStored = current.StoredRows
		status.Unfinished = false
		status.CutoffFixed = false
		status.Cursor = nil
		status.TotalRowEstimate = nil
	}
	if status.UnresponsiveSince != nil {
		status.ClaimExpiresAt = new(current.HeartbeatAt.Add(s.config.StaleAfter).UTC())
		status.WaitingFor = new("The holder has stopped sending heartbeats. Once its claim has expired, a start takes over.")
	} else if current.State == model.Running {
		status.setProgress(&current.Progress)
		status.ConfiguredRate = model.PointerIf(current.ConfiguredRate, !status.UndoUnfinished)
	}
	return status
}

func (s *Status) setProgress(progress *model.Progress) {
	s.WaitingFor = model.Optional(progress.WaitingFor)
	if progress.Total == 0 && progress.Done == 0 {
		return
	}
	s.PhaseRows = new(progress.Done)
	s.RowsPerSecond = model.Optional(progress.RowsPerSecond)
	if progress.Total == 0 {
		return
	}
	s.PhaseRowsTotal = new(max(progress.Total, progress.Done))
	if rate := progress.RowsPerSecond; rate > 0 {
		s.ETASeconds = new((max(progress.Total-progress.Done, 0) + rate - 1) / rate)
	}
}

// getUnresponsiveSince returns HeartbeatAt if a running holder has missed its heartbeats, or else nil.
func (s *Service) getUnresponsiveSince(current *model.ImportState) *time.Time {
	return model.PointerIf(current.HeartbeatAt.UTC(), state.IsUnresponsive(current, s.config.StaleAfter))
}

// resolveZone returns the named zone that a pass recorded, or the configured zone if name cannot be loaded.
func (s *Service) resolveZone(name string) *model.Zone {
	if name != s.config.Zone.String() {
		if location, err := model.LoadZone(name); err == nil {
			return model.NewZone(location)
		}
	}
	return model.NewZone(s.config.Zone)
}

func addPassToTotals(t model.Totals, pass *model.Pass) model.Totals {
	t.RowsImported += pass.RowsImported
	t.RowsSkipped += pass.RowsSkipped
	t.RowsLateSkipped += pass.RowsLateSkipped
	t.TierParseFailed += pass.TierParseFailed
	t.BytesOverflowCount += pass.BytesOverflowCount
	t.DevicesUnresolved += pass.DevicesFirstUnresolved
	if pass.Backfill {
		t.RowsBackfilled += pass.Rows()
	}
	return t
}
