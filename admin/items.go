package admin

import (
	"database/sql"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// List is one page of a paginated list. A page with fewer items than the limit is the last.
type List[Item any] struct {
	Items []Item `json:"items"`
	Total *int64 `json:"total,omitempty"` // item count over all pages; set only for campaigns
}

func newList[Record, Item any](records []Record, toItem func(Record) Item) List[Item] {
	items := make([]Item, len(records))
	for i, record := range records {
		items[i] = toItem(record)
	}
	return List[Item]{Items: items}
}

// Campaign is the API representation of an anchor.
type Campaign struct {
	ID              int64      `json:"id"`
	LegacyUgID      int64      `json:"legacyUgId"`
	Kind            model.Kind `json:"kind"`
	Name            *string    `json:"name"`
	DisplayName     string     `json:"displayName"`
	DomainID        int64      `json:"domainId"`
	DurationSeconds *int64     `json:"durationSeconds"`
	WindowTime      string     `json:"windowTime"` // in the source time zone
}

func newCampaign(anchor model.Anchor) Campaign {
	return Campaign{
		ID: anchor.ID, LegacyUgID: anchor.GroupID, Kind: anchor.Kind, Name: toStringPointer(anchor.Name), DomainID: anchor.DomainID,
		DisplayName:     store.FormatAnchorName(anchor),
		DurationSeconds: model.PointerIf(anchor.DurationSeconds.Int64, anchor.DurationSeconds.Valid),
		WindowTime:      anchor.WindowTime.Time().Format(time.TimeOnly),
	}
}

// Activation is one window of a campaign. StartedAt, FinishedAt and DeviceCount are nil until a
// pass has covered the whole window.
type Activation struct {
	ID            int64      `json:"id"`
	CampaignID    int64      `json:"campaignId"`
	DomainID      int64      `json:"domainId"`
	Day           string     `json:"day"` // start date of the window in the source time zone
	WindowStartAt time.Time  `json:"windowStartAt"`
	WindowEndAt   time.Time  `json:"windowEndAt"`
	StartedAt     *time.Time `json:"startedAt"`
	FinishedAt    *time.Time `json:"finishedAt"`
	DeviceCount   *int64     `json:"deviceCount"`
}

func newActivation(activation model.Activation) Activation {
	return Activation{
		ID: activation.ID, CampaignID: activation.AnchorID, DomainID: activation.DomainID, Day: activation.Window.Time().Format(time.DateOnly),
		WindowStartAt: activation.WindowStartAt.UTC(), WindowEndAt: activation.WindowEndAt.UTC(),
		StartedAt: model.OptionalTime(activation.StartedAt), FinishedAt: model.OptionalTime(activation.FinishedAt),
		DeviceCount: model.Optional(activation.DeviceCount),
	}
}

// Device is a member of a campaign's fleet.
type Device struct {
	CPEID        int64   `json:"cpeId"`
	Serial       string  `json:"serial"`
	Manufacturer *string `json:"manufacturer"`
	Model        *string `json:"model"`
}

func newDevice(device model.Device) Device {
	return Device{CPEID: device.CPEID, Serial: device.Serial, Manufacturer: toStringPointer(device.Manufacturer), Model: toStringPointer(device.Model)}
}

func toStringPointer(text sql.NullString) *string { return model.PointerIf(text.String, text.Valid) }
