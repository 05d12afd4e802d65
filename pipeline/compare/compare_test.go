package compare_test

import (
	"database/sql"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
)

var campaign = model.NewNullInt64(7)

func newComparer() compare.Comparer {
	return compare.Comparer{Kind: model.Latency, Mapper: convert.NewMapper(model.Latency, time.UTC)}
}

func newRow() model.Row {
	return model.Row{ID: 3, Campaign: campaign, Serial: "ab", Start: model.UnixEpoch + 1, LatencyMs: model.NewNullInt64(20), LatencyTier: model.NewNullInt64(5)}
}

// forEachChange calls visit once for each field of value, while that field has another value.
func forEachChange(value reflect.Value, name string, visit func(name string)) {
	original := reflect.ValueOf(value.Interface())
	switch {
	case value.Type() == reflect.TypeFor[sql.NullInt64](), value.Type() == reflect.TypeFor[sql.NullString]():
		forEachChange(value.FieldByName("Valid"), name, visit)
		return
	case value.Kind() == reflect.Struct:
		for field, fieldValue := range value.Fields() {
			forEachChange(fieldValue, field.Name, visit)
		}
		return
	case value.Kind() == reflect.Bool:
		value.SetBool(!value.Bool())
	case value.Kind() == reflect.String:
		value.SetString(value.String() + " ")
	case value.CanInt():
		value.SetInt(value.Int() + 1)
	default:
		value.SetUint(value.Uint() + 1)
	}
	visit(name)
	value.Set(original)
}

func TestEveryStoredColumnIsCompared(t *testing.T) {
	comparer := newComparer()
	row := newRow()
	stored := model.StoredValues{ID: 3, Serial: "ab", StartedAt: 1, Tier: model.Tier{Kbps: 5}, LatencyMs: row.LatencyMs, LatencyTier: row.LatencyTier}
	require.True(t, comparer.IsEqual(&row, &stored, campaign))
	require.Empty(t, comparer.ListDifferences(&row, &stored, campaign))
	fieldCount := 0
	forEachChange(reflect.ValueOf(&stored).Elem(), "", func(name string) {
		fieldCount++
		assert.False(t, comparer.IsEqual(&row, &stored, campaign), name)
		assert.False(t, comparer.HasHash(&row, compare.HashValues(&stored), campaign), name)
		assert.Equal(t, name == "ID", comparer.IsEqualApartFromID(&row, &stored, campaign), name)
		assert.Equal(t, name != "ID", len(comparer.ListDifferences(&row, &stored, campaign)) == 1, name)
	})
	assert.Equal(t, 20, fieldCount)
}

func TestCampaignIsComparedIfKnown(t *testing.T) {
	comparer := newComparer()
	row := newRow()
	stored := comparer.ExpectValues(&row)
	campaigns := compare.NewCampaigns([]model.Anchor{{ID: 1, GroupID: 8}})
	assert.False(t, comparer.IsEqual(&row, &stored, campaigns[1]))
	assert.Equal(t, []compare.Difference{{Column: "test_id", Source: "of campaign 7", Stored: "of campaign 8"}}, comparer.ListDifferences(&row, &stored, campaigns[1]))
	assert.True(t, comparer.IsEqual(&row, &stored, campaigns[2]))
	row.InvalidColumn = "latency"
	assert.False(t, comparer.IsEqual(&row, &stored, campaign), "an unreadable row equals nothing")
}

// Recorded exceptions depend on these values, which were computed in Python from the layout of version 0.2.0.
func TestFingerprintsMatchGoldenValues(t *testing.T) {
	comparer := newComparer()
	row := newRow()
	stored := compare.ComputeReportHash(new(comparer.ExpectValues(&row)))
	row.LatencyMs.Int64 = 21
	assert.Equal(t, "0bd85c91d7ce936c940fb7f1b55adad5", comparer.ComputeFingerprint(stored, 7, false, nil))
	assert.Equal(t, "cabc102e1f6f142ef7017aca561f856e", comparer.ComputeFingerprint(stored, 7, false, []model.Row{row}))
	assert.Equal(t, "a4bd34469e9fd77fefe2a35cf80f4242", comparer.ComputeFingerprint(stored, 7, true, []model.Row{row}))
}
