package mysql

import (
	"context"
	"database/sql"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c *Control) ListExceptions(ctx context.Context, kind model.Kind, page store.Page) ([]model.Exception, error) {
	rows, err := c.queries.ListExceptions(ctx, controldb.ListExceptionsParams{Kind: toNullString(kind), Limit: clampInt32(page.Limit), Offset: clampInt32(page.Offset)})
	return sqlstore.Map(rows, func(row controldb.FccLegacyException) model.Exception {
		return model.Exception{
			ID: row.ID, Kind: model.Kind(row.Kind), ResultID: row.ResultID, Type: model.ExceptionType(row.ExceptionType),
			Fingerprint: row.Fingerprint.String, Detail: row.Detail.String,
			Added: model.AuditInfo{By: row.AddedBy, At: row.AddedAt, Reason: row.AddedReason, Login: toLogin(row.AddedOsLogin, row.AddedDbLogin)},
			Withdrawn: model.AuditInfo{
				By: row.WithdrawnBy.String, At: row.WithdrawnAt.Time, Reason: row.WithdrawnReason.String,
				Login: toLogin(row.WithdrawnOsLogin, row.WithdrawnDbLogin),
			},
		}
	}), c.wrapError(err)
}

func (c *Control) ListExcludedIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	ids, err := c.queries.ListExcludedIDs(ctx, string(kind))
	return ids, c.wrapError(err)
}

func (c *Control) CountExcluded(ctx context.Context, kind model.Kind) (int64, error) {
	count, err := c.queries.CountExcluded(ctx, string(kind))
	return count, c.wrapError(err)
}

func (c *Control) InsertExceptions(ctx context.Context, state *model.ImportState, exceptions []model.Exception) error {
	return c.execBatches(exceptions, textRecordBatchSize, func(batch recordBatch[model.Exception]) error {
		return c.queries.InsertExceptions(ctx, controldb.InsertExceptionsParams{
			Kind: string(state.Kind), Claim: toNullString(state.Claim), Revision: state.Revision, OsLogin: sqlstore.GetOSLogin(), RecordCount: batch.countRecords(),

			ResultIds:      batch.listIntegers(func(e model.Exception) int64 { return e.ResultID }),
			ExceptionTypes: batch.listTexts(func(e model.Exception) string { return string(e.Type) }),
			Fingerprints:   batch.listNullableTexts(func(e model.Exception) sql.NullString { return toNullString(e.Fingerprint) }),
			Details:        batch.listNullableTexts(func(e model.Exception) sql.NullString { return toNullString(e.Detail) }),
			Authors:        batch.listTexts(func(e model.Exception) string { return e.Added.By }),
			Reasons:        batch.listTexts(func(e model.Exception) string { return e.Added.Reason }),
		})
	})
}

func (c *Control) WithdrawExceptions(ctx context.Context, state *model.ImportState, ids []int64, audit model.AuditInfo) error {
	return c.wrapError(c.queries.WithdrawExceptions(ctx, controldb.WithdrawExceptionsParams{
		Kind: string(state.Kind), Claim: toNullString(state.Claim), Revision: state.Revision,
		Ids: ids, WithdrawnBy: toNullString(audit.By), WithdrawnReason: toNullString(audit.Reason), OsLogin: toNullString(sqlstore.GetOSLogin()),
	}))
}

func (c *Control) InsertOrphanPass(ctx context.Context, holder model.Holder, pass model.Pass) error {
	return c.wrapError(c.queries.InsertOrphanPass(ctx, controldb.InsertOrphanPassParams{
		Kind: string(holder.Kind), Claim: toNullString(holder.Claim), PassID: pass.ID, Backfill: pass.Backfill,
		StartedAt: toNullTime(pass.StartedAt), RowsImported: pass.RowsImported, WarningList: toNullString(sqlstore.EncodeWarnings(pass.Warnings)),
	}))
}

func (c *Control) MarkUndone(ctx context.Context, holder model.Holder, fromPassID int64, audit model.AuditInfo) error {
	return c.wrapError(c.queries.MarkUndone(ctx, controldb.MarkUndoneParams{
		Kind: string(holder.Kind), Claim: toNullString(holder.Claim), FromPassID: fromPassID,
		UndoneBy: toNullString(audit.By), UndoneReason: toNullString(audit.Reason), OsLogin: toNullString(sqlstore.GetOSLogin()),
	}))
}

func (c *Control) ClearActivationSummaries(ctx context.Context, holder model.Holder, activationIDs []int64) error {
	return c.wrapError(c.queries.ClearActivationSummaries(ctx, controldb.ClearActivationSummariesParams{Kind: string(holder.Kind), Claim: toNullString(holder.Claim), RunIds: activationIDs}))
}

func (c *Control) DeleteActivations(ctx context.Context, holder model.Holder, activationIDs []int64) error {
	return c.wrapError(c.queries.DeleteActivations(ctx, controldb.DeleteActivationsParams{Kind: string(holder.Kind), Claim: toNullString(holder.Claim), RunIds: activationIDs}))
}

func (c *Control) DeleteDevices(ctx context.Context, holder model.Holder, anchorID int64, cpeIDs []int64) error {
	return c.wrapError(c.queries.DeleteDevices(ctx, controldb.DeleteDevicesParams{
		Kind: string(holder.Kind), Claim: toNullString(holder.Claim), AnchorID: anchorID, CpeIds: cpeIDs,
	}))
}

func (c *Control) DeleteAnchors(ctx context.Context, holder model.Holder, anchorIDs []int64) error {
	return c.wrapError(c.queries.DeleteAnchors(ctx, controldb.DeleteAnchorsParams{Kind: string(holder.Kind), Claim: toNullString(holder.Claim), AnchorIds: anchorIDs}))
}

func (c *Control) ListLiveAnchorIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	ids, err := c.queries.ListLiveAnchorIDs(ctx, toNullString(kind))
	return ids, c.wrapError(err)
}
