package oracle

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const codeNoSuchColumn = 904

func (c *Control) ListImportStates(ctx context.Context) ([]model.ImportState, error) {
	rows, err := c.queryRows(ctx, "ListImportStates", nil, func(i *model.ImportState) fields {
		return append(passFields(&i.Pass),
			scanText(&i.Claim), &i.Revision, &i.StopRequested, scanText(&i.RecordedZone), &i.WatermarkID, &i.StoredRows, scanText(&i.Phase), &i.BatchCount,
			scanInt64(&i.Cursor.ID), scanInt64(&i.Pending.MinID), scanInt64(&i.Pending.End.ID), &i.Pending.Rows,
			&i.RowEstimate, &i.RowsPerSecond, scanLocalTime(&i.Watermark), scanLocalTime(&i.Cursor.Second), scanLocalTime(&i.Pending.End.Second),
			scanInstant(&i.Pending.Deadline), scanInstant(&i.HeartbeatAt), scanInstant(&i.Now),
			scanText(&i.RecordedTimestampMode), backlogScanner{&i.Backlog}, &i.Backlog.Waiting, &i.MaxUndonePassID, &i.UndoFrom, &i.Done, &i.Total, scanText(&i.WaitingFor),
			&i.VerifyFrom, scanLocalTime(&i.SourceNewestStart), scanInstant(&i.ProgressAt),
			&i.ConfiguredRate, scanText(&i.InstallationID), scanText(&i.LastErrorCode),
			scanner[string](func(text string) { i.LastErrorValues = sqlstore.DecodeErrorValues(text) }), scanText(&i.Ledger))
	})
	if code := errorCode(err); code == codeNoSuchTable || code == codeNoSuchColumn {
		return nil, cmp.Or(c.CheckReady(ctx), err)
	} else if err == nil && len(rows) != len(model.Kinds()) {
		return nil, c.wrapError(sqlstore.ErrImportRows)
	}
	return rows, err
}

func (c *Control) CompareAndSwapState(ctx context.Context, next model.ImportState, expectedRevision int64, staleAfter time.Duration) (bool, error) {
	pending := next.Pending
	matchedRows, err := c.execStatement(ctx, "CompareAndSwapState", binds{
		"kind": string(next.Kind), "since_revision": expectedRevision, "stale_milliseconds": staleAfter.Milliseconds(),
		"claim": next.Claim, "revision": next.Revision, "state": string(next.State), "recorded_zone": next.RecordedZone,
		"watermark_day": formatLocalTime(next.Watermark), "watermark_result_id": next.WatermarkID, "stored_rows": next.StoredRows,
		"phase": string(next.Phase), "batches": int64(next.BatchCount), "cursor_second": formatLocalTime(next.Cursor.Second),
		"cursor_result_id":   sql.NullInt64{Int64: next.Cursor.ID, Valid: next.Cursor != model.Cursor{}},
		"pending_result_id":  sql.NullInt64{Int64: pending.MinID, Valid: pending.Exists()},
		"pending_end_id":     sql.NullInt64{Int64: pending.End.ID, Valid: pending.Exists()},
		"pending_end_second": formatLocalTime(pending.End.Second), "pending_rows": pending.Rows, "pending_deadline_at": formatUTCTime(pending.Deadline),
		"row_estimate": next.RowEstimate, "rows_per_second": next.RowsPerSecond,
		"pass_id": next.ID, "backfill": boolToInt(next.Backfill), "source_zone": next.Zone,
		"from_day": formatLocalTime(next.From), "cutoff_day": formatLocalTime(next.Cutoff), "ceiling_id": next.MaxID,
		"started_at": formatUTCTime(next.StartedAt), "finished_at": formatUTCTime(next.FinishedAt), "attempts": next.Attempts,
		"rows_imported": next.RowsImported, "rows_skipped": next.RowsSkipped, "rows_late_skipped": next.RowsLateSkipped,
		"tier_parse_failed": next.TierParseFailed, "bytes_overflow_count": next.BytesOverflowCount,
		"devices_unresolved": next.DevicesUnresolved, "rows_lost": next.RowsLost,
		"warning_list": sqlstore.EncodeWarnings(next.Warnings), "last_error": next.LastError,
		"tool_version": next.ToolVersion, "sql_hash": next.SQLHash,
		"recorded_reading": string(next.RecordedTimestampMode), "source_newest": formatLocalTime(next.SourceNewestStart),
		"rows_owed": next.Backlog.Total(), "rows_owed_waiting": next.Backlog.Waiting,
		"highest_pass_id": next.MaxUndonePassID, "undo_from_pass_id": next.UndoFrom,
		"phase_rows_done": next.Done, "phase_rows_total": next.Total, "waiting_for": next.WaitingFor, "progress_at": formatUTCTime(next.ProgressAt),
		"devices_first_unresolved": next.DevicesFirstUnresolved, "worked_ms": next.ActiveDuration.Milliseconds(),
		"owed_after": next.BacklogAfter.Total(), "owed_after_waiting": next.BacklogAfter.Waiting,
		"timestamp_reading": string(next.TimestampMode), "views_hash": next.ViewsHash, "configured_rate": next.ConfiguredRate,
		"last_error_code": string(next.LastErrorCode), "last_error_values": sqlstore.EncodeErrorValues(next.LastErrorValues), "row_ledger": next.Ledger,
	})
	return matchedRows == 1 && err == nil, err
}

func (c *Control) RecordHeartbeat(ctx context.Context, holder model.Holder, progress model.Progress) (stopRequested bool, err error) {
	matchedRows, err := c.execStatement(ctx, "RecordHeartbeat", binds{
		"kind": string(holder.Kind), "claim": holder.Claim,
		"rows_per_second": progress.RowsPerSecond, "phase_rows_done": progress.Done, "phase_rows_total": progress.Total,
		"waiting_for": progress.WaitingFor, "progress_at": formatUTCTime(progress.ProgressAt),
	})
	if err != nil {
		return false, err
	}
	if matchedRows == 0 {
		return false, store.ErrClaimLost
	}
	err = c.queryRow(ctx, "GetStopRequested", binds{"kind": string(holder.Kind)}, fields{&stopRequested})
	return stopRequested, err
}

func (c *Control) RequestStop(ctx context.Context, kind model.Kind, staleAfter time.Duration) error {
	_, err := c.execStatement(ctx, "ReleaseStaleClaim", binds{"kind": string(kind), "stale_milliseconds": staleAfter.Milliseconds()})
	if err == nil {
		_, err = c.execStatement(ctx, "RequestStop", binds{"kind": string(kind)})
	}
	return err
}

func (c *Control) RequireVerification(ctx context.Context, kind model.Kind, fromPassID int64) error {
	return c.execWrite(ctx, "RequireVerification", binds{"kind": string(kind), "from_pass_id": fromPassID})
}

func (c *Control) ClearVerification(ctx context.Context, kind model.Kind, lastPassID int64) error {
	return c.execWrite(ctx, "ClearVerification", binds{"kind": string(kind), "last_pass_id": lastPassID})
}

func (c *Control) GetThrottle(ctx context.Context) (throttle model.Throttle, err error) {
	err = c.queryRow(ctx, "GetThrottle", nil, fields{&throttle.Paused, &throttle.MaxRowsPerSecond})
	return throttle, err
}

func (c *Control) SetPaused(ctx context.Context, paused bool) error {
	return c.execWrite(ctx, "SetPaused", binds{"paused": boolToInt(paused)})
}

func (c *Control) SetRate(ctx context.Context, maxRowsPerSecond sql.NullInt64) error {
	return c.execWrite(ctx, "SetRate", binds{"max_rows_per_second": maxRowsPerSecond})
}
