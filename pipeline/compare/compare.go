// Package compare is the one comparison of a source row with a stored row, over every stored column.
// Package bulk applies it to whole tables.
package compare

import (
	"database/sql"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Mapper derives the stored times, tier and byte count of a row. [convert.Mapper] implements it.
type Mapper interface {
	Map(row *model.Row) model.DerivedFields
}

// Comparer compares rows of one kind. Like its Mapper, it is not safe for concurrent use.
type Comparer struct {
	Kind   model.Kind
	Mapper Mapper
}

// ExpectValues returns the values that ClickHouse must hold for row.
func (c Comparer) ExpectValues(row *model.Row) model.StoredValues {
	derived := c.Mapper.Map(row)
	return NewStoredValues(row, &derived)
}

// NewStoredValues combines a source row and its derived fields.
func NewStoredValues(row *model.Row, derived *model.DerivedFields) model.StoredValues {
	values := model.StoredValues{DerivedFields: *derived}
	copySourceValues(&values, row)
	return values
}

// copySourceValues completes v, which has the derived fields of row. A composite literal would be built and then copied.
func copySourceValues(v *model.StoredValues, row *model.Row) {
	v.ID = row.ID
	v.Serial = row.Serial
	v.UTCOffset = model.UTCOffset(row.Start, v.StartedAt)
	v.Direction = row.Direction
	v.Target = row.Target
	v.Status = row.Status
	v.StatusText = row.StatusText
	v.Fraction = sql.NullString{String: row.Fraction, Valid: row.Fraction != ""}
	v.SpeedTier = row.SpeedTier
	v.SpeedKbps = row.SpeedKbps
	v.LegacyBytes = row.Bytes
	v.LatencyMs = row.LatencyMs
	v.PacketsSent = row.PacketsSent
	v.PacketsReceived = row.PacketsReceived
	v.LatencyTier = row.LatencyTier
}

// FindIncomparableColumn returns the column that prevents comparing row with a stored row, or "". A serial that is
// invalid for a fleet is still comparable: it is read unchanged, and version 0.1.0 stored such rows.
func (c Comparer) FindIncomparableColumn(row *model.Row) string {
	if row.InvalidColumn != "serial" {
		return row.UnreadableColumn(c.Kind)
	}
	rowCopy := *row
	rowCopy.InvalidColumn = ""
	return rowCopy.UnreadableColumn(c.Kind)
}

// IsEqual reports whether row equals stored in every column. campaign is the update group id of the stored row's
// anchor. It is null, and not compared, if the control database lacks that anchor.
func (c Comparer) IsEqual(row *model.Row, stored *model.StoredValues, campaign sql.NullInt64) bool {
	return row.ID == stored.ID && c.IsEqualApartFromID(row, stored, campaign)
}

// IsEqualApartFromID is IsEqual for every column but the id.
func (c Comparer) IsEqualApartFromID(row *model.Row, stored *model.StoredValues, campaign sql.NullInt64) bool {
	if !c.canEqual(row, campaign) {
		return false
	}
	expected := c.ExpectValues(row)
	expected.ID = stored.ID
	return HashValues(&expected) == HashValues(stored)
}

// HasHash is IsEqual for a stored row of which only the hash was kept.
func (c Comparer) HasHash(row *model.Row, stored Hash, campaign sql.NullInt64) bool {
	if !c.canEqual(row, campaign) {
		return false
	}
	var expected model.StoredValues
	expected.DerivedFields = c.Mapper.Map(row)
	copySourceValues(&expected, row)
	return HashValues(&expected) == stored
}

func (c Comparer) canEqual(row *model.Row, campaign sql.NullInt64) bool {
	return (!campaign.Valid || row.Campaign == campaign) && c.FindIncomparableColumn(row) == ""
}

// Campaigns maps an anchor id to its update group id. A missing anchor maps to null.
type Campaigns map[int64]sql.NullInt64

// NewCampaigns indexes anchors.
func NewCampaigns(anchors []model.Anchor) Campaigns {
	campaigns := make(Campaigns, len(anchors))
	for i := range anchors {
		campaigns[anchors[i].ID] = model.NewNullInt64(anchors[i].GroupID)
	}
	return campaigns
}
