package clickhouse

import (
	"context"
	"database/sql"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (t *Target) ListActivationSizes(ctx context.Context, kind model.Kind, scope *store.StoredRowScope, sampleInterval int64) ([]store.ActivationSize, error) {
	name := "ListAllActivationSizes"
	params := ch.Parameters{}
	if scope != nil {
		name = "ListActivationSizes"
		params = ch.Parameters{
			"first_test": formatInt(scope.Anchors.First), "last_test": formatInt(scope.Anchors.Last), "passes": formatArray(scope.Passes),
			"first_ms": formatInt(int64(scope.From - model.UnixEpoch)), "last_ms": formatInt(int64(scope.Before - model.UnixEpoch - 1)),
		}
	}
	params["one_in"] = formatInt(sampleInterval)
	return t.collectRows(ctx, newTableQuery(name, kind, params), func(rows driver.Rows, size *store.ActivationSize) error {
		size.SampleIDs = nil
		return rows.Scan(&size.AnchorID, &size.ActivationID, &size.Rows, &size.SampleIDs)
	})
}

func (t *Target) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	params := ch.Parameters{
		"first_test": formatInt(partition.First.AnchorID), "first_run": formatInt(partition.First.ActivationID),
		"last_test": formatInt(partition.Last.AnchorID), "last_run": formatInt(partition.Last.ActivationID),
		"lowest_run": formatInt(partition.ActivationRange.First), "highest_run": formatInt(partition.ActivationRange.Last),
		"activations": formatArray(partition.ActivationIDs), "ids": formatArray(partition.IDs), "share": formatInt(partition.ShardIndex), "shares": formatInt(max(partition.ShardCount, 1)),
	}
	var row model.StoredRow
	destinations := []any{
		&row.ID, &row.AnchorID, &row.ActivationID, &row.DomainID, &row.PassID, &row.Backfilled, &row.Iteration,
		&row.StartedAt, &row.UTCOffset, &row.Tier.Kbps, &row.Tier.Unreadable, &row.Serial, &row.Target, &row.StatusText, &row.Fraction,
	}
	numbers := []*sql.NullInt64{&row.Status, &row.LatencyMs, &row.PacketsSent, &row.PacketsReceived, &row.LatencyTier}
	if kind == model.Speed {
		destinations = append(destinations, &row.SpeedTier, (*uint8)(&row.Direction))
		numbers = []*sql.NullInt64{&row.Status, &row.FinishedAt, &row.SpeedKbps, &row.TotalBytes, &row.LegacyBytes}
	}
	for _, number := range numbers {
		destinations = append(destinations, &number.Int64, &number.Valid)
	}
	return t.forEachRow(ctx, newTableQuery("ReadStored", kind, params), func(rows driver.Rows) error {
		if err := rows.Scan(destinations...); err != nil {
			return err
		}
		for _, number := range numbers {
			if !number.Valid {
				number.Int64 = 0 // assumeNotNull returns an arbitrary value for null.
			}
		}
		visit(&row)
		return nil
	})
}
