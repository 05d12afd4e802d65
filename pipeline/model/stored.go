package model

import "database/sql"

// StoredRow is a row in ClickHouse.
type StoredRow struct {
	StoredValues
	AnchorID, ActivationID, DomainID, PassID int64
	Iteration                                uint32
	Backfilled                               bool
}

// StoredValues are the columns that are derived from the source row only.
type StoredValues struct {
	ID     int64
	Serial string
	DerivedFields
	UTCOffset int32
	Direction Direction

	Target, SpeedTier, StatusText, Fraction sql.NullString

	Status, SpeedKbps, LegacyBytes                       sql.NullInt64
	LatencyMs, PacketsSent, PacketsReceived, LatencyTier sql.NullInt64
}

// LocalStart returns the test's start in source local time.
func (v *StoredValues) LocalStart() LocalTime {
	return LocalTimeFromUnixMilli(v.StartedAt, v.UTCOffset)
}
