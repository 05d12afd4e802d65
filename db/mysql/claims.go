package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const errNoSuchColumn = 1054

func (c *Control) ListImportStates(ctx context.Context) ([]model.ImportState, error) {
	rows, err := c.queries.ListImportStates(ctx)
	if number := errorNumber(err); number == errNoSuchTable || number == errNoSuchColumn {
		return nil, cmp.Or(c.CheckReady(ctx), c.wrapError(err))
	}
	if err == nil && len(rows) != len(model.Kinds()) {
		err = sqlstore.ErrImportRows
	}
	return sqlstore.Map(rows, toImportState), c.wrapError(err)
}

func toImportState(result controldb.ListImportStatesRow) model.ImportState {
	row := result.FccLegacyImport
	return model.ImportState{
		Pass: toPass(controldb.FccLegacyPass{
			PassID: row.PassID, Kind: row.Kind, State: row.State, Backfill: row.Backfill, SourceZone: row.SourceZone,
			FromDay: row.FromDay, CutoffDay: row.CutoffDay, CeilingID: row.CeilingID,
			StartedAt: row.StartedAt, FinishedAt: row.FinishedAt, Attempts: row.Attempts,
			RowsImported: row.RowsImported, RowsSkipped: row.RowsSkipped, RowsLateSkipped: row.RowsLateSkipped,
			TierParseFailed: row.TierParseFailed, BytesOverflowCount: row.BytesOverflowCount,
			DevicesUnresolved: row.DevicesUnresolved, RowsLost: row.RowsLost,
			WarningList: row.WarningList, LastError: row.LastError, ToolVersion: row.ToolVersion, SqlHash: row.SqlHash,
			DevicesFirstUnresolved: row.DevicesFirstUnresolved, OwedAfter: row.OwedAfter, OwedAfterWaiting: row.OwedAfterWaiting,
			WorkedMs: row.WorkedMs, TimestampReading: row.TimestampReading, ViewsHash: row.ViewsHash,
		}),
		Claim: row.Claim.String, Revision: row.Revision, RecordedZone: row.RecordedZone.String,
		Watermark: toLocalTime(row.WatermarkDay), WatermarkID: row.WatermarkResultID, StoredRows: row.StoredRows,
		Phase: model.Phase(row.Phase.String), BatchCount: uint32(row.Batches),
		Cursor: model.Cursor{Second: toLocalTime(row.CursorSecond), ID: row.CursorResultID.Int64},
		Pending: model.PendingBatch{
			MinID: row.PendingResultID.Int64, Rows: row.PendingRows, Deadline: row.PendingDeadlineAt.Time,
			End: model.Cursor{Second: toLocalTime(row.PendingEndSecond), ID: row.PendingEndID.Int64},
		},
		RowEstimate:    row.RowEstimate,
		InstallationID: row.InstallationID.String, Ledger: row.RowLedger.String, ConfiguredRate: row.ConfiguredRate,
		LastErrorCode: errcode.Code(row.LastErrorCode.String), LastErrorValues: sqlstore.DecodeErrorValues(row.LastErrorValues.String),
		RowsPerSecond: row.RowsPerSecond, Done: row.PhaseRowsDone, Total: row.PhaseRowsTotal,
		WaitingFor: row.WaitingFor.String, ProgressAt: row.ProgressAt.Time,
		RecordedTimestampMode: model.TimestampMode(row.RecordedReading.String), Backlog: model.NewBacklog(row.RowsOwed, row.RowsOwedWaiting),
		SourceNewestStart: toLocalTime(row.SourceNewest), MaxUndonePassID: row.HighestPassID, UndoFrom: row.UndoFromPassID, VerifyFrom: row.VerifyFromPassID,
		StopRequested: row.StopRequested, HeartbeatAt: row.HeartbeatAt.Time, Now: result.Clock,
	}
}

func (c *Control) CompareAndSwapState(ctx context.Context, next model.ImportState, expectedRevision int64, staleAfter time.Duration) (bool, error) {
	pending := next.Pending
	matchedRows, err := c.queries.CompareAndSwapState(ctx, controldb.CompareAndSwapStateParams{
		Kind: string(next.Kind), SinceRevision: expectedRevision, StaleMicroseconds: staleAfter.Microseconds(),
		Claim: toNullString(next.Claim), Revision: next.Revision, State: string(next.State),
		RecordedZone: toNullString(next.RecordedZone), WatermarkDay: toNullLocalTime(next.Watermark),
		WatermarkResultID: next.WatermarkID, StoredRows: next.StoredRows,
		Phase: toNullString(next.Phase), Batches: int64(next.BatchCount),
		CursorSecond:     toNullLocalTime(next.Cursor.Second),
		CursorResultID:   sql.NullInt64{Int64: next.Cursor.ID, Valid: next.Cursor != model.Cursor{}},
		PendingResultID:  sql.NullInt64{Int64: pending.MinID, Valid: pending.Exists()},
		PendingEndSecond: toNullLocalTime(pending.End.Second),
		PendingEndID:     sql.NullInt64{Int64: pending.End.ID, Valid: pending.Exists()},
		PendingRows:      pending.Rows, PendingDeadlineAt: toNullTime(pending.Deadline),
		RowEstimate: next.RowEstimate, RowsPerSecond: next.RowsPerSecond, RowLedger: toNullString(next.Ledger), ConfiguredRate: next.ConfiguredRate,
		LastErrorCode: toNullString(next.LastErrorCode), LastErrorValues: toNullString(sqlstore.EncodeErrorValues(next.LastErrorValues)),
		PassID: next.ID, Backfill: next.Backfill, SourceZone: toNullString(next.Zone),
		FromDay: toNullLocalTime(next.From), CutoffDay: toNullLocalTime(next.Cutoff), CeilingID: next.MaxID,
		StartedAt: toNullTime(next.StartedAt), FinishedAt: toNullTime(next.FinishedAt), Attempts: next.Attempts,
		RowsImported: next.RowsImported, RowsSkipped: next.RowsSkipped, RowsLateSkipped: next.RowsLateSkipped,
		TierParseFailed: next.TierParseFailed, BytesOverflowCount: next.BytesOverflowCount,
		DevicesUnresolved: next.DevicesUnresolved, RowsLost: next.RowsLost,
		WarningList: toNullString(sqlstore.EncodeWarnings(next.Warnings)), LastError: toNullString(next.LastError),
		ToolVersion: toNullString(next.ToolVersion), SqlHash: toNullString(next.SQLHash),
		RecordedReading: toNullString(next.RecordedTimestampMode), SourceNewest: toNullLocalTime(next.SourceNewestStart),
		RowsOwed: next.Backlog.Total(), RowsOwedWaiting: next.Backlog.Waiting, HighestPassID: next.MaxUndonePassID, UndoFromPassID: next.UndoFrom,
		PhaseRowsDone: next.Done, PhaseRowsTotal: next.Total, WaitingFor: toNullString(next.WaitingFor), ProgressAt: toNullTime(next.ProgressAt),
		DevicesFirstUnresolved: next.DevicesFirstUnresolved, WorkedMs: next.ActiveDuration.Milliseconds(),
		OwedAfter: next.BacklogAfter.Total(), OwedAfterWaiting: next.BacklogAfter.Waiting,
		TimestampReading: toNullString(next.TimestampMode), ViewsHash: toNullString(next.ViewsHash),
	})
	return matchedRows == 1, c.wrapError(err)
}

func (c *Control) RecordHeartbeat(ctx context.Context, holder model.Holder, progress model.Progress) (bool, error) {
	matchedRows, err := c.queries.RecordHeartbeat(ctx, controldb.RecordHeartbeatParams{
		Kind: string(holder.Kind), Claim: toNullString(holder.Claim),
		RowsPerSecond: progress.RowsPerSecond, PhaseRowsDone: progress.Done, PhaseRowsTotal: progress.Total,
		WaitingFor: toNullString(progress.WaitingFor), ProgressAt: toNullTime(progress.ProgressAt),
	})
	if err != nil {
		return false, c.wrapError(err)
	}
	if matchedRows == 0 {
		return false, store.ErrClaimLost
	}
	stopRequested, err := c.queries.GetStopRequested(ctx, string(holder.Kind))
	return stopRequested, c.wrapError(err)
}

func (c *Control) RequestStop(ctx context.Context, kind model.Kind, staleAfter time.Duration) error {
	err := c.queries.ReleaseStaleClaim(ctx, controldb.ReleaseStaleClaimParams{Kind: string(kind), StaleMicroseconds: staleAfter.Microseconds()})
	if err != nil {
		return c.wrapError(err)
	}
	return c.wrapError(c.queries.RequestStop(ctx, string(kind)))
}

func (c *Control) RequireVerification(ctx context.Context, kind model.Kind, fromPassID int64) error {
	return c.wrapError(c.queries.RequireVerification(ctx, controldb.RequireVerificationParams{Kind: string(kind), FromPassID: fromPassID}))
}

func (c *Control) ClearVerification(ctx context.Context, kind model.Kind, lastPassID int64) error {
	return c.wrapError(c.queries.ClearVerification(ctx, controldb.ClearVerificationParams{Kind: string(kind), LastPassID: lastPassID}))
}

func (c *Control) GetThrottle(ctx context.Context) (model.Throttle, error) {
	row, err := c.queries.GetThrottle(ctx)
	return model.Throttle(row), c.wrapError(err)
}

func (c *Control) SetPaused(ctx context.Context, paused bool) error {
	return c.wrapError(c.queries.SetPaused(ctx, paused))
}

func (c *Control) SetRate(ctx context.Context, maxRowsPerSecond sql.NullInt64) error {
	return c.wrapError(c.queries.SetRate(ctx, maxRowsPerSecond))
}
