package compare

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Difference is a column's source value and stored value. Strings are quoted.
type Difference struct {
	Column string `json:"column"`
	Source string `json:"source"`
	Stored string `json:"stored"`
}

// differences collects the columns whose values differ.
type differences []Difference

func appendDifference[T comparable](diffs *differences, column string, source, stored T, format func(T) string) {
	if source != stored {
		*diffs = append(*diffs, Difference{Column: column, Source: format(source), Stored: format(stored)})
	}
}

func formatValue[T any](value T) string { return fmt.Sprint(value) }

func formatQuoted(text string) string { return fmt.Sprintf("%.200q", text) }

func formatInstant(millis int64) string {
	return time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z")
}

func formatNullable(valid bool, text string) string {
	if !valid {
		return "null"
	}
	return text
}

func formatNullInt(n sql.NullInt64) string { return formatNullable(n.Valid, formatValue(n.Int64)) }
func formatNullInstant(n sql.NullInt64) string {
	return formatNullable(n.Valid, formatInstant(n.Int64))
}
func formatNullString(t sql.NullString) string {
	return formatNullable(t.Valid, formatQuoted(t.String))
}

// ListDifferences returns the columns in which a comparable row differs from stored. campaign is as for IsEqual.
func (c Comparer) ListDifferences(row *model.Row, stored *model.StoredValues, campaign sql.NullInt64) []Difference {
	source := c.ExpectValues(row)
	var diffs differences
	appendDifference(&diffs, "serial", source.Serial, stored.Serial, formatQuoted)
	appendDifference(&diffs, "started_at", source.StartedAt, stored.StartedAt, formatInstant)
	appendDifference(&diffs, "utc_offset", source.UTCOffset, stored.UTCOffset, formatValue)
	appendDifference(&diffs, "tier_kbps", source.Tier.Kbps, stored.Tier.Kbps, formatValue)
	appendDifference(&diffs, "tier_unreadable", source.Tier.Unreadable, stored.Tier.Unreadable, formatValue)
	appendDifference(&diffs, "legacy_tier", source.SpeedTier, stored.SpeedTier, formatNullString)
	appendDifference(&diffs, "legacy_tier", source.LatencyTier, stored.LatencyTier, formatNullInt)
	appendDifference(&diffs, "target", source.Target, stored.Target, formatNullString)
	appendDifference(&diffs, "status", source.Status, stored.Status, formatNullInt)
	appendDifference(&diffs, "legacy_status", source.StatusText, stored.StatusText, formatNullString)
	appendDifference(&diffs, "direction", source.Direction, stored.Direction, model.Direction.String)
	appendDifference(&diffs, "finished_at", source.FinishedAt, stored.FinishedAt, formatNullInstant)
	appendDifference(&diffs, "speed_kbps", source.SpeedKbps, stored.SpeedKbps, formatNullInt)
	appendDifference(&diffs, "total_bytes", source.TotalBytes, stored.TotalBytes, formatNullInt)
	appendDifference(&diffs, "legacy_bytes", source.LegacyBytes, stored.LegacyBytes, formatNullInt)
	appendDifference(&diffs, "latency_ms", source.LatencyMs, stored.LatencyMs, formatNullInt)
	appendDifference(&diffs, "legacy_"+strings.ToLower(string(c.Kind)), source.Fraction, stored.Fraction, formatNullString)
	appendDifference(&diffs, "packets_sent", source.PacketsSent, stored.PacketsSent, formatNullInt)
	appendDifference(&diffs, "packets_received", source.PacketsReceived, stored.PacketsReceived, formatNullInt)
	if campaign.Valid {
		appendDifference(&diffs, "test_id", row.Campaign.Int64, campaign.Int64, func(id int64) string { return "of campaign " + formatValue(id) })
	}
	return diffs
}
