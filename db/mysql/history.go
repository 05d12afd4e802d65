package mysql

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c *Control) ArchivePass(ctx context.Context, kind model.Kind) error {
	return c.wrapError(c.queries.ArchivePass(ctx, controldb.ArchivePassParams{Kind: string(kind), OsLogin: sqlstore.GetOSLogin()}))
}

func (c *Control) GetTotals(ctx context.Context, kind model.Kind, belowPassID int64) (model.Totals, error) {
	row, err := c.queries.GetTotals(ctx, controldb.GetTotalsParams{Kind: string(kind), BelowPassID: belowPassID})
	return model.Totals{
		RowsBackfilled: row.RowsBackfilled, RowsImported: row.RowsImported, RowsSkipped: row.RowsSkipped, RowsLateSkipped: row.RowsLateSkipped,
		TierParseFailed: row.TierParseFailed, BytesOverflowCount: row.BytesOverflowCount, DevicesUnresolved: row.DevicesUnresolved,
	}, c.wrapError(err)
}

func (c *Control) ListPasses(ctx context.Context, kind model.Kind, page store.Page) ([]model.Pass, error) {
	rows, err := c.queries.ListPasses(ctx, controldb.ListPassesParams{Kind: toNullString(kind), Limit: clampInt32(page.Limit), Offset: clampInt32(page.Offset)})
	return sqlstore.Map(rows, toPass), c.wrapError(err)
}

func toPass(row controldb.FccLegacyPass) model.Pass {
	return model.Pass{
		ID: row.PassID, Kind: model.Kind(row.Kind), Backfill: row.Backfill, State: model.State(row.State),
		Zone: row.SourceZone.String, From: toLocalTime(row.FromDay), Cutoff: toLocalTime(row.CutoffDay), MaxID: row.CeilingID,
		StartedAt: row.StartedAt.Time, FinishedAt: row.FinishedAt.Time, Attempts: row.Attempts,
		RowsImported: row.RowsImported, RowsSkipped: row.RowsSkipped, RowsLateSkipped: row.RowsLateSkipped,
		TierParseFailed: row.TierParseFailed, BytesOverflowCount: row.BytesOverflowCount, DevicesUnresolved: row.DevicesUnresolved,
		RowsLost: row.RowsLost, Warnings: sqlstore.DecodeWarnings(row.WarningList.String), LastError: row.LastError.String,
		ToolVersion: row.ToolVersion.String, SQLHash: row.SqlHash.String,
		DevicesFirstUnresolved: row.DevicesFirstUnresolved, BacklogAfter: model.NewBacklog(row.OwedAfter, row.OwedAfterWaiting),
		ActiveDuration: time.Duration(row.WorkedMs) * time.Millisecond, TimestampMode: model.TimestampMode(row.TimestampReading.String), ViewsHash: row.ViewsHash.String,
		Login: toLogin(row.OsLogin, row.DbLogin),
		Undone: model.AuditInfo{
			By: row.UndoneBy.String, At: row.UndoneAt.Time, Reason: row.UndoneReason.String, Login: toLogin(row.UndoneOsLogin, row.UndoneDbLogin),
		},
	}
}

func toLogin(osLogin, databaseLogin sql.NullString) model.Login {
	return model.Login{OS: osLogin.String, Database: databaseLogin.String}
}

func (c *Control) RecordViews(ctx context.Context, views model.Views) error {
	return c.wrapError(c.queries.RecordViews(ctx, controldb.RecordViewsParams{ViewsHash: views.Hash, ViewsText: views.Text}))
}

func (c *Control) GetViewsText(ctx context.Context, hash string) (string, error) {
	texts, err := c.queries.GetViewsText(ctx, hash)
	return strings.Join(texts, ""), c.wrapError(err)
}
