package model

import "time"

// DateColumnInfo describes a result table's date columns and the source server's time zone.
type DateColumnInfo struct {
	// InstantColumns lists those of start_date and end_date whose type stores an instant, not a local time.
	InstantColumns []string
	// ServerZone is the server's name for its time zone.
	ServerZone string
	// ServerTimeSamples holds sample instants from the last year, each with the server's UTC offset.
	ServerTimeSamples []time.Time
}

// ServerMatchesZone reports whether the server's UTC offset equals that of zone at every sample.
func (d DateColumnInfo) ServerMatchesZone(zone *time.Location) bool {
	for _, sample := range d.ServerTimeSamples {
		if NewLocalTime(sample) != NewLocalTime(sample.In(zone)) {
			return false
		}
	}
	return true
}
