package model

import (
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// TimeConfig specifies how the source's date columns are interpreted.
type TimeConfig struct {
	Zone          *time.Location
	TimestampMode TimestampMode
}

// TimestampMode specifies how a column that stores an instant is interpreted. Other columns ignore it.
type TimestampMode string

const (
	// TimestampInstant uses the stored instant as the time of the test.
	TimestampInstant TimestampMode = "INSTANT"
	// TimestampLocal uses the value as displayed in the server's zone as the source's local time.
	TimestampLocal TimestampMode = "LOCAL"
)

// CheckZone returns a conflict if zone differs from the RecordedZone of any of states.
func CheckZone(states []ImportState, zone *time.Location) error {
	for _, state := range states {
		if state.RecordedZone != "" && state.RecordedZone != zone.String() {
			return errcode.ZoneChanged.Conflictf(errcode.Values{Name: state.RecordedZone},
				"the stored rows were read in the time zone %s, not %s; a second zone would shift the records against each other",
				state.RecordedZone, zone)
		}
	}
	return nil
}
