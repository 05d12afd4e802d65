package sourcecheck

import (
	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
)

// identity tells a correction of a test from another test. It depends on neither the zone nor the id.
type identity struct {
	start model.LocalTime
	// content covers the campaign, the serial and the measured values.
	content testKey
}

func newIdentity(start model.LocalTime, values model.StoredValues, groupID int64) identity {
	values.DerivedFields = model.DerivedFields{}
	values.UTCOffset = 0
	return identity{start, newTestKey(values, groupID)}
}

func getRowIdentity(row *model.Row) identity {
	return newIdentity(row.Start, compare.NewStoredValues(row, &model.DerivedFields{}), row.Campaign.Int64)
}

// isSameTest reports whether a correction of either the times or the other columns explains the difference.
func (i identity) isSameTest(other identity) bool {
	return i.start == other.start || i.content == other.content
}
