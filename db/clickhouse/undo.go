package clickhouse

import (
	"context"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func newPassRangeParams(passes idrange.Range) ch.Parameters {
	return ch.Parameters{"first_pass": formatInt(passes.First), "last_pass": formatInt(passes.Last)}
}

func (t *Target) ListStoredPasses(ctx context.Context, kind model.Kind) ([]store.StoredPass, error) {
	return t.collectRows(ctx, newTableQuery("ListStoredPasses", kind, ch.Parameters{}), func(rows driver.Rows, p *store.StoredPass) error {
		var deadline int64
		err := rows.Scan(&p.ID, &p.Rows, &p.First, &p.Last, &p.Backfill, &deadline)
		p.FirstDeadline = time.Unix(deadline, 0).UTC()
		return err
	})
}

func (t *Target) ListActivationsBefore(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return t.collectRows(ctx, newTableQuery("ListActivationsBefore", kind, newPassParams(pass)), scanInt)
}

func (t *Target) ListSerialsBefore(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return t.collectRows(ctx, newTableQuery("ListSerialsBefore", kind, newPassParams(pass)), func(rows driver.Rows, m *model.CampaignSerial) error {
		return rows.Scan(&m.AnchorID, &m.Serial)
	})
}

func (t *Target) ListLiveKeys(ctx context.Context, kind model.Kind, anchorIDs []int64) ([]store.SortKey, error) {
	query := newTableQuery("ListLiveKeys", kind, ch.Parameters{"anchors": formatArray(anchorIDs)})
	return t.collectRows(ctx, query, func(rows driver.Rows, key *store.SortKey) error { return rows.Scan(&key.AnchorID, &key.ActivationID) })
}
