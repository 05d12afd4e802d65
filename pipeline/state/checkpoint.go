package state

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

const (
	maxWarnings       = 200
	maxLastErrorRunes = 2000
	maxErrorValueIDs  = 20
	maxErrorNameRunes = 255
)

// EnterPhase saves the pass's next phase, and resets the progress meter for it.
func (l *Lease) EnterPhase(ctx context.Context, phase model.Phase) error {
	l.options.Retry.Log.Info("entering phase", "phase", phase)
	l.activeSince = cmp.Or(l.activeSince, time.Now())
	l.record.Phase = phase
	if phase == model.Copying {
		l.options.Retry.Meter.BeginPhase(l.record.Rows(), l.record.RowEstimate.Int64)
	} else {
		l.options.Retry.Meter.BeginPhase(0, 0)
	}
	return l.Save(ctx)
}

// SetTimestampMode records how the attempt interprets date columns that store an instant.
func (l *Lease) SetTimestampMode(mode model.TimestampMode) { l.record.TimestampMode = mode }

// RecordSourceExtent fixes the pass's maximum id, and advances the newest start seen in the source.
func (l *Lease) RecordSourceExtent(maxID sql.NullInt64, newestStart model.LocalTime) {
	l.record.MaxID = maxID
	l.record.SourceNewestStart = max(l.record.SourceNewestStart, newestStart)
}

// RecordScan records how many rows the pass has yet to store, and the backlog and late rows that the scan found.
func (l *Lease) RecordScan(selectedRows, lateRows int64, backlog model.Backlog) {
	if l.record.Watermark != 0 {
		l.record.Backlog = backlog
	}
	l.record.RowsLateSkipped = lateRows
	l.record.RowEstimate = model.NewNullInt64(l.record.Rows() + selectedRows)
}

// MarkPending saves that batch may reach ClickHouse from now until its deadline, and sets the batch's
// id, token and deadline. A retry keeps the end cursor, and thus the token, of the first try.
func (l *Lease) MarkPending(ctx context.Context, batch *model.Batch, serverTime time.Time) error {
	record := &l.record
	end := batch.Stats.End
	if record.Pending.Exists() {
		end = record.Pending.End
	}
	record.RecordedZone = record.Zone
	record.RecordedTimestampMode = record.TimestampMode
	record.Pending = model.PendingBatch{
		MinID: slices.Min(batch.IDs), End: end, Rows: batch.Stats.Rows, Deadline: serverTime.Add(l.SendTimeout()).Truncate(time.Second),
	}
	batch.BatchID = record.NextBatchID()
	batch.Backfilled = record.Backfill
	batch.Token = record.PendingToken()
	batch.Deadline = record.Pending.Deadline
	return l.Save(ctx)
}

// SkipBatchNumber gives the pending batch a new number, and thus a new token.
func (l *Lease) SkipBatchNumber() { l.record.BatchCount++ }

// CommitBatch is the commit stage. A single write advances the cursor past the stored batch, adds its
// statistics and clears the pending marker. isRecovered means that the insert was not acknowledged.
func (l *Lease) CommitBatch(ctx context.Context, stats model.BatchStats, isRecovered bool) error {
	defer l.options.Retry.Meter.StartTimer("commit")()
	record := &l.record
	record.AddBatch(stats, isRecovered)
	if record.Backfill {
		record.Backlog.Rows = max(record.Backlog.Rows-stats.Rows, record.Backlog.Waiting)
	}
	if stats.Rows > 0 {
		record.Cursor = stats.End
	}
	record.BatchCount++
	record.Pending = model.PendingBatch{}
	l.options.Retry.Meter.AddRows(stats.Rows)
	// If a stop cancels this write, the write that releases the lease persists the same values.
	return l.Save(ctx)
}

// AddWarnings logs each new warning, and stores up to maxWarnings of them in the pass's history.
func (l *Lease) AddWarnings(warnings ...string) {
	for _, warning := range warnings {
		if slices.Contains(l.record.Warnings, warning) {
			continue
		}
		l.options.Retry.Log.Warn(warning)
		if warningCount := len(l.record.Warnings); warningCount < maxWarnings {
			l.record.Warnings = append(l.record.Warnings, warning)
		} else if warningCount == maxWarnings {
			l.record.Warnings = append(l.record.Warnings, "further warnings are only in the log")
		}
	}
}

// Completion is the result of a pass whose rows are all stored.
type Completion struct {
	Backlog                                   model.Backlog
	DevicesUnresolved, DevicesFirstUnresolved int64
}

// Complete advances the watermarks, marks the pass COMPLETED and releases the lease, in one write.
func (l *Lease) Complete(serviceCtx context.Context, completion Completion) error {
	record := &l.record
	if !record.Backfill {
		record.Watermark = max(record.Watermark, record.Cutoff)
		record.WatermarkID = model.MaxNullInt64(record.WatermarkID, record.MaxID)
	}
	record.StoredRows = record.ExpectedRowCount()
	record.Backlog = completion.Backlog
	record.DevicesUnresolved = completion.DevicesUnresolved
	record.DevicesFirstUnresolved = completion.DevicesFirstUnresolved
	return l.endAttempt(serviceCtx, model.Completed)
}

// Abort releases the lease of an unfinished pass. The pass is IDLE if cause is a stop, a shutdown or a
// transient error, and otherwise FAILED.
func (l *Lease) Abort(serviceCtx context.Context, cause error) error {
	if errors.Is(cause, ErrStopped) || errors.Is(cause, ErrShutdown) {
		return l.endAttempt(serviceCtx, model.Idle)
	}
	setLastError(&l.record, cause)
	if retry.IsTransient(cause) {
		return l.endAttempt(serviceCtx, model.Idle)
	}
	return l.endAttempt(serviceCtx, model.Failed)
}

func (l *Lease) endAttempt(serviceCtx context.Context, outcome model.State) error {
	l.updateActiveDuration()
	l.activeSince = time.Time{}
	l.record.State = outcome
	l.record.Phase = ""
	l.record.FinishedAt = l.toControlTime(time.Now())
	l.record.BacklogAfter = l.record.Backlog
	return l.releaseLease(serviceCtx)
}

func setLastError(record *model.ImportState, cause error) {
	coded := errcode.Find(cause)
	coded.IDs = coded.IDs[:min(len(coded.IDs), maxErrorValueIDs)]
	coded.Name = truncateRunes(coded.Name, maxErrorNameRunes)
	record.LastError = truncateRunes(cause.Error(), maxLastErrorRunes)
	record.LastErrorCode = coded.Code
	record.LastErrorValues = coded.Values
}
