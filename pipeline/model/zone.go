package model

import (
	"fmt"
	"strings"
	"time"
)

// LoadZone loads an IANA time zone. It rejects host-dependent names such as Local.
func LoadZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("%.60q is not an IANA time zone name such as America/Chicago (letter case matters)", name)
	}
	return location, nil
}

// Zone converts the source's local times to UTC. It caches the offset of the last day without a
// transition, so it is not safe for concurrent use.
type Zone struct {
	location     *time.Location
	cachedDay    LocalTime
	cachedOffset LocalTime
}

// NewZone returns a converter for the location.
func NewZone(location *time.Location) *Zone { return &Zone{location: location, cachedDay: -Day} }

// UTC converts local to UTC. It returns the zero time.Time if local is zero.
func (z *Zone) UTC(local LocalTime) time.Time {
	if local == 0 {
		return time.Time{}
	}
	return time.UnixMilli(z.UnixMilli(local)).UTC()
}

// UnixMilli converts local to Unix milliseconds. An ambiguous time resolves to its first
// occurrence, and a time skipped by a transition uses the offset from before the transition.
func (z *Zone) UnixMilli(local LocalTime) int64 {
	if local < z.cachedDay || local >= z.cachedDay+Day {
		day := local.Truncate(Day)
		offsetBefore := z.offsetAt(day - Day)
		offsetAfter := z.offsetAt(day + 2*Day)
		if offsetBefore != offsetAfter {
			if z.offsetAt(local-offsetBefore) != offsetBefore && z.offsetAt(local-offsetAfter) == offsetAfter {
				return int64(local - offsetAfter - UnixEpoch)
			}
			return int64(local - offsetBefore - UnixEpoch)
		}
		z.cachedDay = day
		z.cachedOffset = offsetBefore
	}
	return int64(local - z.cachedOffset - UnixEpoch)
}

// UnixMilliWithFold is like UnixMilli, but selects the second occurrence of an ambiguous time if repeated is set.
func (z *Zone) UnixMilliWithFold(local LocalTime, repeated bool) int64 {
	if repeated {
		return int64(local - z.offsetAt(local.Truncate(Day)+2*Day) - UnixEpoch)
	}
	return z.UnixMilli(local)
}

func (z *Zone) offsetAt(utc LocalTime) LocalTime {
	_, seconds := utc.Time().In(z.location).Zone()
	return LocalTime(seconds) * Second
}
