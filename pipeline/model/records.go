package model

import (
	"database/sql"
	"slices"
	"time"
)

// Groups holds the source's campaign data. Each slice is ordered by its table's id,
// because the row with the lowest id takes precedence.
type Groups struct {
	Groups    []Group
	Durations []GroupDuration
	Schedules []GroupSchedule
	// HasNoTaskTables is set if the views file declares ug_task or ug_fcc absent.
	HasNoTaskTables bool
}

// Group is a row of update_group.
type Group struct {
	ID         int64
	Name       sql.NullString
	LocationID sql.NullInt64
}

// GroupDuration is a row of ug_fcc under a group's task of one kind.
type GroupDuration struct {
	GroupID int64
	Seconds sql.NullInt64
}

// GroupSchedule is a row of ug_reactivate.
type GroupSchedule struct {
	GroupID    int64
	Expression sql.NullString
}

// CPE is a current device record of the source.
type CPE struct {
	ID           int64
	Serial       string
	ProductClass sql.NullInt64
}

// DeviceModel describes the devices of one product class.
type DeviceModel struct {
	ProductClass       int64
	Manufacturer, Name sql.NullString
}

// Anchor is the archived campaign that one group's results of one kind belong to.
type Anchor struct {
	ID              int64
	Kind            Kind
	GroupID         int64
	Name            sql.NullString
	DomainID        int64
	DurationSeconds sql.NullInt64
	WindowTime      LocalTime // offset from midnight
}

// ActivationKey maps an anchor and a window start to an activation id.
type ActivationKey struct {
	ID, AnchorID int64
	Window       LocalTime
}

// Activation is one window of a campaign.
type Activation struct {
	ID, AnchorID, DomainID     int64
	Window                     LocalTime // window start in the source's local time
	WindowStartAt, WindowEndAt time.Time
	MeasurementSummary         // zero until a completed pass has covered the window
}

// MeasurementSummary aggregates the measurements of an activation.
type MeasurementSummary struct {
	StartedAt, FinishedAt time.Time
	DeviceCount           int64
}

// ActivationSummary pairs an activation id with its measurement summary.
type ActivationSummary struct {
	ActivationID int64
	MeasurementSummary
}

// MaxIteration is the highest stored iteration of one serial and direction in an activation.
type MaxIteration struct {
	ActivationID int64
	Serial       string
	Direction    Direction
	Iteration    uint32
}

// CampaignSerial is a serial that was measured in a campaign.
type CampaignSerial struct {
	AnchorID int64
	Serial   string
}

// Device is a member of a campaign's fleet.
type Device struct {
	CampaignSerial
	CPEID               int64
	Manufacturer, Model sql.NullString
}

// IsSuperDomain reports whether id is one of the platform's two ids for its root domain.
func IsSuperDomain(id int64) bool { return id == 0 || id == -1 }

// IndexBy indexes items by key. For duplicate keys it keeps the first item.
func IndexBy[T any, K comparable](items []T, key func(T) K) map[K]T {
	index := make(map[K]T, len(items))
	for _, item := range slices.Backward(items) {
		index[key(item)] = item
	}
	return index
}
