package oracle

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c *Control) ListExceptions(ctx context.Context, kind model.Kind, page store.Page) ([]model.Exception, error) {
	return c.queryRows(ctx, "ListExceptions", binds{"kind": string(kind), "row_offset": page.Offset, "row_limit": page.Limit},
		func(e *model.Exception) fields {
			baseFields := fields{&e.ID, scanText(&e.Kind), &e.ResultID, scanText(&e.Type), scanText(&e.Fingerprint), scanText(&e.Detail)}
			return slices.Concat(baseFields, auditFields(&e.Added), auditFields(&e.Withdrawn))
		})
}

func (c *Control) ListExcludedIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return c.queryRows(ctx, "ListExcludedIDs", binds{"kind": string(kind)}, func(id *int64) fields { return fields{id} })
}

func (c *Control) CountExcluded(ctx context.Context, kind model.Kind) (count int64, err error) {
	err = c.queryRow(ctx, "CountExcluded", binds{"kind": string(kind)}, fields{&count})
	return count, err
}

func (c *Control) InsertExceptions(ctx context.Context, state *model.ImportState, exceptions []model.Exception) error {
	return c.execBatch(ctx, "InsertExceptions", state.Holder(), len(exceptions), binds{
		"revision":       repeatValue(state.Revision, len(exceptions)),
		"result_id":      sqlstore.Map(exceptions, func(e model.Exception) int64 { return e.ResultID }),
		"exception_type": sqlstore.Map(exceptions, func(e model.Exception) string { return string(e.Type) }),
		"fingerprint":    sqlstore.Map(exceptions, func(e model.Exception) string { return e.Fingerprint }),
		"detail":         sqlstore.Map(exceptions, func(e model.Exception) string { return e.Detail }),
		"added_by":       sqlstore.Map(exceptions, func(e model.Exception) string { return e.Added.By }),
		"added_reason":   sqlstore.Map(exceptions, func(e model.Exception) string { return e.Added.Reason }),
		"os_login":       repeatValue(sqlstore.GetOSLogin(), len(exceptions)),
	})
}

func (c *Control) WithdrawExceptions(ctx context.Context, state *model.ImportState, ids []int64, audit model.AuditInfo) error {
	return c.execBatch(ctx, "WithdrawExceptions", state.Holder(), len(ids), binds{
		"revision": repeatValue(state.Revision, len(ids)), "exception_id": ids,
		"withdrawn_by": repeatValue(audit.By, len(ids)), "withdrawn_reason": repeatValue(audit.Reason, len(ids)),
		"os_login": repeatValue(sqlstore.GetOSLogin(), len(ids)),
	})
}

func (c *Control) InsertOrphanPass(ctx context.Context, holder model.Holder, pass model.Pass) error {
	return c.execWrite(ctx, "InsertOrphanPass", binds{
		"kind": string(holder.Kind), "claim": holder.Claim, "pass_id": pass.ID, "backfill": boolToInt(pass.Backfill),
		"started_at": formatUTCTime(pass.StartedAt), "rows_imported": pass.RowsImported, "warning_list": sqlstore.EncodeWarnings(pass.Warnings),
	})
}

func (c *Control) MarkUndone(ctx context.Context, holder model.Holder, fromPassID int64, audit model.AuditInfo) error {
	return c.execWrite(ctx, "MarkUndone", binds{
		"kind": string(holder.Kind), "claim": holder.Claim, "from_pass_id": fromPassID, "undone_by": audit.By, "undone_reason": audit.Reason,
		"os_login": sqlstore.GetOSLogin(),
	})
}

func (c *Control) ClearActivationSummaries(ctx context.Context, holder model.Holder, activationIDs []int64) error {
	return c.execBatch(ctx, "ClearActivationSummaries", holder, len(activationIDs), binds{"run_id": activationIDs})
}

func (c *Control) DeleteActivations(ctx context.Context, holder model.Holder, activationIDs []int64) error {
	return c.execBatch(ctx, "DeleteActivations", holder, len(activationIDs), binds{"run_id": activationIDs})
}

func (c *Control) DeleteDevices(ctx context.Context, holder model.Holder, anchorID int64, cpeIDs []int64) error {
	return c.execBatch(ctx, "DeleteDevices", holder, len(cpeIDs), binds{"anchor_id": repeatValue(anchorID, len(cpeIDs)), "cpe_id": cpeIDs})
}

func (c *Control) DeleteAnchors(ctx context.Context, holder model.Holder, anchorIDs []int64) error {
	return c.execBatch(ctx, "DeleteAnchors", holder, len(anchorIDs), binds{"anchor_id": anchorIDs})
}

func (c *Control) ListLiveAnchorIDs(ctx context.Context, kind model.Kind) ([]int64, error) {
	return c.queryRows(ctx, "ListLiveAnchorIDs", binds{"kind": string(kind)}, func(id *int64) fields { return fields{id} })
}
