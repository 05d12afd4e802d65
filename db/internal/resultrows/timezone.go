package resultrows

import (
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// zoneConverter converts UTC to local time in a zone. It caches the offset of one UTC day.
type zoneConverter struct {
	location  *time.Location
	zone      *model.Zone
	cachedDay model.LocalTime // a UTC day with no offset transition near it
	offset    model.LocalTime
}

func newZoneConverter(location *time.Location) *zoneConverter {
	return &zoneConverter{location: location, zone: model.NewZone(location)}
}

// toLocal converts utc to local time. repeated is set for the second occurrence of an ambiguous
// local time. ok is false if localTime and repeated do not round-trip to utc.
func (c *zoneConverter) toLocal(utc model.LocalTime) (localTime model.LocalTime, repeated, ok bool) {
	if utc < model.MinLocalTime {
		return 0, false, true
	}
	day := utc.Truncate(model.Day)
	if day == c.cachedDay {
		return utc + c.offset, false, true
	}
	offset := c.getOffset(utc)
	if c.getOffset(day-model.Day) == offset && c.getOffset(day+2*model.Day) == offset {
		c.cachedDay = day
		c.offset = offset
	}
	localTime = utc + offset
	instant := int64(utc - model.UnixEpoch)
	repeated = c.zone.UnixMilli(localTime) != instant
	return localTime, repeated, c.zone.UnixMilliWithFold(localTime, repeated) == instant
}

func (c *zoneConverter) getOffset(utc model.LocalTime) model.LocalTime {
	return model.NewLocalTime(utc.Time().In(c.location)) - utc
}

// FilterToUTC converts filter from local time in location to UTC. The result selects every row that
// filter does, and one more hour near an offset transition.
func FilterToUTC(filter model.Filter, location *time.Location) model.Filter {
	c := newZoneConverter(location)
	getOffsetRange := func(w model.LocalTime) (minOffset, maxOffset model.LocalTime) {
		before := c.getOffset(w - model.Day)
		after := c.getOffset(w + model.Day)
		return min(before, after), max(before, after)
	}
	minOffset, _ := getOffsetRange(filter.Before)
	_, maxOffset := getOffsetRange(filter.OrFrom)
	return model.Filter{Before: min(filter.Before-minOffset, model.MaxLocalTime), OrFrom: min(filter.OrFrom-maxOffset, model.MaxLocalTime)}
}
