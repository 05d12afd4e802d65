package plan

import (
	"database/sql"
	"strconv"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Sample holds one row's source values (Before) and ClickHouse values (After), by column name.
type Sample struct {
	Before map[string]*string `json:"before"`
	After  map[string]*string `json:"after"`
}

func newSample(kind model.Kind, m *model.Measurement) Sample {
	formatNumber := func(n sql.NullInt64) *string { return model.PointerIf(strconv.FormatInt(n.Int64, 10), n.Valid) }
	formatText := func(s sql.NullString) *string { return model.PointerIf(s.String, s.Valid) }
	formatInstant := func(millis sql.NullInt64) *string {
		return model.PointerIf(time.UnixMilli(millis.Int64).UTC().Format(time.RFC3339Nano), millis.Valid)
	}
	sample := Sample{Before: map[string]*string{}, After: map[string]*string{}}
	copyColumn := func(from, to string, value *string) {
		sample.Before[from] = value
		sample.After[to] = value
	}

	copyColumn("id", "legacy_result_id", formatNumber(model.NewNullInt64(m.ID)))
	copyColumn("serial", "serial", new(m.Serial))
	copyColumn("target", "target", formatText(m.Target))
	copyColumn("status", "status", formatNumber(m.Status))
	sample.After["legacy_status"] = formatText(m.StatusText)
	if m.StatusText.Valid {
		sample.Before["status"] = formatText(m.StatusText)
	}
	// copyMetric copies a latency or speed. A fractional value is also stored unchanged in a legacy_ column.
	copyMetric := func(from, to string, value sql.NullInt64) {
		copyColumn(from, to, formatNumber(value))
		sample.After["legacy_"+from] = model.Optional(m.Fraction)
		if m.Fraction != "" {
			sample.Before[from] = new(m.Fraction)
		}
	}
	sample.Before["ug_id"] = formatNumber(m.Campaign)
	sample.After["domain_id"] = formatNumber(model.NewNullInt64(m.Activation.DomainID))
	sample.Before["start_date"] = new(m.Start.String())
	sample.After["started_at"] = formatInstant(model.NewNullInt64(m.StartedAt))
	sample.After["window_start_at"] = formatInstant(model.NewNullInt64(m.Activation.WindowStartAt.UnixMilli()))
	sample.After["iteration"] = formatNumber(model.NewNullInt64(int64(m.Iteration)))
	sample.After["tier_kbps"] = formatNumber(model.NewNullInt64(int64(m.Tier.Kbps)))
	if kind == model.Latency {
		copyMetric("latency", "latency_ms", m.LatencyMs)
		copyColumn("packets_sent", "packets_sent", formatNumber(m.PacketsSent))
		copyColumn("packets_received", "packets_received", formatNumber(m.PacketsReceived))
		copyColumn("tier", "legacy_tier", formatNumber(m.LatencyTier))
		return sample
	}
	copyMetric("speed", "speed_kbps", m.SpeedKbps)
	copyColumn("bytes", "legacy_bytes", formatNumber(m.Bytes))
	copyColumn("tier", "legacy_tier", formatText(m.SpeedTier))
	sample.Before["type"] = formatNumber(model.NewNullInt64(int64(m.Direction)))
	sample.After["direction"] = new(m.Direction.String())
	sample.Before["end_date"] = model.PointerIf(m.End.String(), m.End != 0)
	sample.After["finished_at"] = formatInstant(m.FinishedAt)
	sample.After["total_bytes"] = formatNumber(m.TotalBytes)
	return sample
}
