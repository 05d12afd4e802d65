package clickhouse

import (
	"context"
	"maps"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (t *Target) CountRowsByPass(ctx context.Context, kind model.Kind, passes idrange.Range, excludedBatch model.BatchID) (store.RowCounts, error) {
	type group struct {
		isTotal bool
		passID  int64
		store.PassCount
	}
	params := newIDRangeParams(passes)
	maps.Copy(params, newBatchParams(excludedBatch))
	groups, err := t.collectRows(ctx, newTableQuery("CountRowsByPass", kind, params), func(rows driver.Rows, g *group) error {
		return rows.Scan(&g.isTotal, &g.passID, &g.Rows, &g.DistinctIDs)
	})
	counts := store.RowCounts{ByPass: map[int64]store.PassCount{}}
	for _, g := range groups {
		if g.isTotal {
			counts.PassCount = g.PassCount
		} else {
			counts.ByPass[g.passID] = g.PassCount
		}
	}
	return counts, err
}
