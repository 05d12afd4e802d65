package bench

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/model"
)

// copyStatement uses synthetic campaign and activation ids, and the same window time for every campaign.
const copyStatement = `INSERT INTO %s (test_id, activation_id, domain_id, serial, iteration, started_at, utc_offset,
	target, status, source, legacy_result_id, pass_id, batch_no, backfilled, legacy_tier, tier_kbps, tier_unreadable, %s)
SELECT ug_id, ug_id * 100000 + toUInt32(toDate(start_date - INTERVAL 18 HOUR)) AS run, 0, serial,
	row_number() OVER (PARTITION BY run, serial %s ORDER BY toStartOfSecond(start_date), id), start_date, timeZoneOffset(start_date),
	target, status, 'LEGACY_ETL', id, 1, 1, 0, tier, %s
FROM %s
SETTINGS session_timezone = '%s', max_insert_threads = 2`

// copyParts holds the kind-specific SQL fragments of copyStatement.
type copyParts struct{ columns, partition, values string }

var fractionalParts = copyParts{
	"latency_ms, legacy_latency, packets_sent, packets_received", "",
	"ifNull(tier, 0), tier IS NULL, toInt64(ceil(rtt_ms)), if(rtt_ms = ceil(rtt_ms), NULL, toString(rtt_ms)), packets_sent, packets_received",
}

var defaultParts = map[model.Kind]copyParts{
	model.Latency: {"latency_ms, packets_sent, packets_received", "", "ifNull(tier, 0), tier IS NULL, latency, packets_sent, packets_received"},
	model.Speed: {
		"direction, finished_at, speed_kbps, total_bytes, legacy_bytes", ", type",
		`toInt32(ceil(ifNull(toDecimal64OrNull(splitByChar('/', ifNull(tier, ''))[type], 6) AS half, 0) * 1024)), half IS NULL,
		assumeNotNull(type), end_date, speed, if(bytes < 0 OR bytes = 2147483647, NULL, bytes), bytes`,
	},
}

const (
	pageRows         = 10_000
	sampledPageCount = 3
)

var (
	insertSelectStep = step{"statement", false, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		parts := cmp.Or(t.copyParts, defaultParts[t.kind])
		if err := resetPeakMemory(t.lab.ClickHouse.PID()); err != nil {
			return result{}, err
		}
		measurement, err := t.measureOperation(ctx, func() error {
			_, err := r.Target.DB.ExecContext(ctx, fmt.Sprintf(copyStatement, t.kind.TargetTable(), parts.columns, parts.partition, parts.values,
				t.formatSourceTable(), rig.Zone))
			return err
		})
		if err != nil {
			return measurement, err
		}
		_, measurement.peakBytes, err = readProcessUsage(t.lab.ClickHouse.PID())
		measurement.note = "the memory is ClickHouse's"
		return measurement, errors.Join(err, t.requireRows(ctx, r, t.rowCount()))
	}}

	pagingStep = step{"paging", false, func(ctx context.Context, t *benchmark, _ *rig.Rig) (result, error) {
		page := fmt.Sprintf("SELECT * FROM %s WHERE ug_id = 101 ORDER BY serial, TO_SECONDS(start_date), id LIMIT %d", t.kind.SourceTable(), pageRows)
		measurement, err := t.measureQuery(ctx, page, sampledPageCount)
		scale := float64(t.rowCount()) / pageRows / sampledPageCount
		measurement.seconds *= scale
		measurement.mysqlCPU *= scale
		measurement.mysqlReads *= scale
		measurement.note = fmt.Sprintf("scaled up from %d pages of %d; reading only", sampledPageCount, pageRows)
		return measurement, err
	}}

	fullScanStep = step{"scan", false, func(ctx context.Context, t *benchmark, _ *rig.Rig) (result, error) {
		return t.measureQuery(ctx, "SELECT * FROM "+t.kind.SourceTable(), 1)
	}}
)

// measureQuery measures query, executed repetitions times with its rows discarded.
func (t *benchmark) measureQuery(ctx context.Context, query string, repetitions int) (result, error) {
	return t.measureOperation(ctx, func() error {
		for range repetitions {
			if err := discardRows(ctx, t.source.DB, query); err != nil {
				return err
			}
		}
		return nil
	})
}

func discardRows(ctx context.Context, db *sql.DB, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return fmt.Errorf("execute %q: %w", query, err)
	}
	// Close drains the remaining rows from the connection without decoding them.
	if err := rows.Close(); err != nil { //nolint:sqlclosecheck // Close is the measured operation.
		return fmt.Errorf("drain rows of %q: %w", query, err)
	}
	return rows.Err()
}
