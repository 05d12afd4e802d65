package model

import (
	"fmt"
	"time"
)

// LocalTime is a date and time without a zone, as in the source, in milliseconds since
// 0001-01-01. Zero means unset.
type LocalTime int64

const (
	Second LocalTime = 1000
	Hour             = 3600 * Second
	Day              = 24 * Hour

	// UnixEpoch is 1970-01-01 00:00:00.
	UnixEpoch = 719162 * Day
	// MinLocalTime is 1901-01-01. Earlier dates are unreadable.
	MinLocalTime = UnixEpoch - 25202*Day
	// MaxLocalTime is 9999-12-31 23:59:59, which bounds an open interval.
	MaxLocalTime = UnixEpoch + 2932897*Day - Second

	// UnknownEndThreshold is 2262-01-01, from which an end date means "unknown".
	UnknownEndThreshold = UnixEpoch + 106651*Day
)

// NewLocalTime returns t's date and time in t's location, truncated to milliseconds.
func NewLocalTime(t time.Time) LocalTime {
	_, offset := t.Zone()
	return UnixEpoch + LocalTime(t.UnixMilli()) + LocalTime(offset)*Second
}

// ParseDay parses a date in the format YYYY-MM-DD.
func ParseDay(text string) (LocalTime, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || NewLocalTime(t) < MinLocalTime {
		return 0, fmt.Errorf("%.40q is not a date written as YYYY-MM-DD, from 1901 on", text)
	}
	return NewLocalTime(t), nil
}

// Time returns the same date and time with the location UTC. Use [Zone] to convert between zones.
func (l LocalTime) Time() time.Time { return time.UnixMilli(int64(l - UnixEpoch)).UTC() }

// Truncate rounds down to a multiple of unit.
func (l LocalTime) Truncate(unit LocalTime) LocalTime { return l - l%unit }

func (l LocalTime) String() string { return l.Time().Format("2006-01-02 15:04:05.000") }
