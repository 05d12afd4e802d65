// Package convert is the map stage: it computes the stored times, tiers and byte counts.
package convert

import (
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Real sources have few distinct tier strings; these limits bound memory use for any other.
const (
	maxCachedTiers     = 4096
	maxCachedTierBytes = 256
)

// Mapper converts times, tiers and byte counts. It caches recent results and is not safe for
// concurrent use.
type Mapper struct {
	kind      model.Kind
	zone      *model.Zone
	tierCache map[string]*[model.Upload + 1]model.Tier
}

// NewMapper returns a mapper for a source whose local times are in zone.
func NewMapper(kind model.Kind, zone *time.Location) *Mapper {
	return &Mapper{kind: kind, zone: model.NewZone(zone), tierCache: map[string]*[model.Upload + 1]model.Tier{}}
}

// Map computes the stored values of a readable row.
func (m *Mapper) Map(row *model.Row) model.DerivedFields {
	mapped := model.DerivedFields{StartedAt: m.zone.UnixMilliWithFold(row.Start, row.StartRepeated)}
	if m.kind == model.Latency {
		mapped.Tier = ParseLatencyTier(row.LatencyTier)
		return mapped
	}
	mapped.Tier = m.getSpeedTier(row.SpeedTier.String, row.Direction)
	var millis int64
	if row.End >= model.MinLocalTime && row.End < model.UnknownEndThreshold {
		mapped.FinishedAt = model.NewNullInt64(m.zone.UnixMilliWithFold(row.End, row.EndRepeated))
		millis = chooseDuration(int64(row.End-row.Start), mapped.FinishedAt.Int64-mapped.StartedAt)
	}
	if !HasBytesOverflow(row.Bytes.Int64, row.SpeedKbps.Int64, millis) {
		mapped.TotalBytes = row.Bytes
	}
	return mapped
}

// chooseDuration chooses between a test's duration in local time and in UTC. They differ only across
// a UTC offset transition, which adds or subtracts an hour in one of them.
func chooseDuration(localMillis, utcMillis int64) int64 {
	if utcMillis <= 0 {
		return localMillis
	}
	return min(localMillis, utcMillis)
}

func (m *Mapper) getSpeedTier(text string, direction model.Direction) model.Tier {
	if len(text) > maxCachedTierBytes {
		return ParseSpeedTier(text, direction)
	}
	tiers := m.tierCache[text]
	if tiers == nil {
		if len(m.tierCache) == maxCachedTiers {
			clear(m.tierCache)
		}
		tiers = &[...]model.Tier{model.Download: ParseSpeedTier(text, model.Download), model.Upload: ParseSpeedTier(text, model.Upload)}
		m.tierCache[text] = tiers
	}
	return tiers[direction]
}
