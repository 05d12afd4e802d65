package oracle

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c *Control) ArchivePass(ctx context.Context, kind model.Kind) error {
	return c.execWrite(ctx, "ArchivePass", binds{"kind": string(kind), "os_login": sqlstore.GetOSLogin()})
}

func (c *Control) GetTotals(ctx context.Context, kind model.Kind, belowPassID int64) (totals model.Totals, err error) {
	err = c.queryRow(ctx, "GetTotals", binds{"kind": string(kind), "below_pass_id": belowPassID}, append(counterFields(&totals.Counters), &totals.RowsBackfilled))
	return totals, err
}

func (c *Control) ListPasses(ctx context.Context, kind model.Kind, page store.Page) ([]model.Pass, error) {
	return c.queryRows(ctx, "ListPasses", binds{"kind": string(kind), "row_offset": page.Offset, "row_limit": page.Limit},
		func(p *model.Pass) fields {
			return slices.Concat(passFields(p), auditFields(&p.Undone), loginFields(&p.Login))
		})
}

func counterFields(c *model.Counters) fields {
	return fields{&c.RowsImported, &c.RowsSkipped, &c.RowsLateSkipped, &c.TierParseFailed, &c.BytesOverflowCount, &c.DevicesUnresolved}
}

func passFields(p *model.Pass) fields {
	leadingFields := fields{
		&p.ID, scanText(&p.Kind), scanText(&p.State), &p.Backfill, scanText(&p.Zone), &p.MaxID, &p.Attempts,
		scanLocalTime(&p.From), scanLocalTime(&p.Cutoff), scanInstant(&p.StartedAt), scanInstant(&p.FinishedAt),
	}
	warnings := scanner[string](func(list string) { p.Warnings = sqlstore.DecodeWarnings(list) })
	activeDuration := scanner[int64](func(ms int64) { p.ActiveDuration = time.Duration(ms) * time.Millisecond })
	return append(append(leadingFields, counterFields(&p.Counters)...), &p.RowsLost, warnings, scanText(&p.LastError), scanText(&p.ToolVersion), scanText(&p.SQLHash),
		&p.DevicesFirstUnresolved, backlogScanner{&p.BacklogAfter}, &p.BacklogAfter.Waiting, activeDuration, scanText(&p.TimestampMode), scanText(&p.ViewsHash))
}

func auditFields(s *model.AuditInfo) fields {
	return append(fields{scanText(&s.By), scanInstant(&s.At), scanText(&s.Reason)}, loginFields(&s.Login)...)
}

func loginFields(login *model.Login) fields {
	return fields{scanText(&login.OS), scanText(&login.Database)}
}

func (c *Control) RecordViews(ctx context.Context, views model.Views) error {
	const codeKeyExists = 1
	if err := c.execWrite(ctx, "RecordViews", binds{"views_hash": views.Hash, "views_text": views.Text}); errorCode(err) != codeKeyExists {
		return err
	}
	return nil
}

func (c *Control) GetViewsText(ctx context.Context, hash string) (string, error) {
	texts, err := c.queryRows(ctx, "GetViewsText", binds{"views_hash": hash}, func(s *string) fields { return fields{scanText(s)} })
	return strings.Join(texts, ""), err
}
