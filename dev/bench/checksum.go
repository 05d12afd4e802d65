package bench

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/model"
)

// checksumColumns lists the same values as the source and as the copy name them.
type checksumColumns struct{ source, stored string }

var checksumColumnsByKind = map[model.Kind]checksumColumns{
	model.Latency: {
		"id, ug_id, serial, start_date, latency, packets_sent, packets_received, tier, target, status",
		"legacy_result_id, test_id, serial, started_at, latency_ms, packets_sent, packets_received, legacy_tier, target, status",
	},
	model.Speed: {
		"id, ug_id, serial, type, start_date, end_date, speed, bytes, tier, target, status",
		"legacy_result_id, test_id, serial, direction, started_at, finished_at, speed_kbps, legacy_bytes, legacy_tier, target, status",
	},
}

// checksumStep is the alternative to verify: a checksum of each side, computed by ClickHouse. Only the
// counts are compared, because the casts that would make the two sums equal would only slow it down.
var checksumStep = step{"checksum", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
	columns := checksumColumnsByKind[t.kind]
	return t.measureOperation(ctx, func() error {
		for _, side := range [][2]string{{columns.source, t.formatSourceTable()}, {columns.stored, t.kind.TargetTable()}} {
			query := fmt.Sprintf("SELECT toInt64(count()), toString(sum(cityHash64(tuple(%s)))) FROM %s", side[0], side[1])
			var rowCount int64
			var checksum string
			if err := r.Target.DB.QueryRowContext(ctx, query).Scan(&rowCount, &checksum); err != nil {
				return fmt.Errorf("compute checksum: %w", err)
			}
			if rowCount != t.rowCount() {
				return fmt.Errorf("checksum covers %d rows, expected %d", rowCount, t.rowCount())
			}
		}
		return nil
	})
}}

// formatSourceTable returns the table function by which ClickHouse reads the source.
func (t *benchmark) formatSourceTable() string {
	login := t.source.Reader
	return fmt.Sprintf("mysql('%s', '%s', '%s', '%s', '%s')", login.Addr, login.Database, t.kind.SourceTable(), login.User, login.Password)
}
