package resultrows

import (
	"database/sql/driver"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

func newLatencyRow(latency driver.Value) []driver.Value {
	return []driver.Value{int64(1), int64(2), []byte("a"), []byte("2024-05-01 10:00:00"), nil, nil, latency, nil, nil, nil}
}

func TestDecodeKeepsFractionAndRoundsConservatively(t *testing.T) {
	for _, c := range []struct {
		value            driver.Value
		floor, roundedUp int64
		fraction         string
	}{
		{int64(100), 100, 100, ""},
		{[]byte("100.000"), 100, 100, ""},
		{[]byte("100.400"), 100, 101, "100.4"},
		{[]byte("00100.010"), 100, 101, "100.01"},
		{"7999.99999999999999999999999999", 7999, 8000, "7999.99999999999999999999999999"},
		{".5", 0, 1, "0.5"},
		{"-0.25", -1, 0, "-0.25"},
		{"-0.00", 0, 0, ""},
		{"1.25E+3", 1250, 1250, ""},
		{"1E-3", 0, 1, "0.001"},
		{float32(100.1), 100, 101, "100.1"},
		{float32(3e9), 3_000_000_000, 3_000_000_000, ""},
		{0.30000000000000004, 0, 1, "0.30000000000000004"},
		{"9223372036854775806.5", math.MaxInt64 - 1, math.MaxInt64, "9223372036854775806.5"},
	} {
		latency, err := NewDecoder(Format{Kind: model.Latency}).Decode(newLatencyRow(c.value))
		require.NoError(t, err)
		assert.Equal(t, []any{model.NewNullInt64(c.roundedUp), c.fraction, ""}, []any{latency.LatencyMs, latency.Fraction, latency.InvalidColumn}, "%v", c.value)
		speed, err := NewDecoder(Format{Kind: model.Speed}).Decode(append(newLatencyRow(int64(1))[:8], c.value, nil, nil))
		require.NoError(t, err)
		assert.Equal(t, []any{model.NewNullInt64(c.floor), c.fraction, ""}, []any{speed.SpeedKbps, speed.Fraction, speed.InvalidColumn}, "%v", c.value)
	}
}

func TestInvalidValueMarksOnlyItsRow(t *testing.T) {
	decoder := NewDecoder(Format{Kind: model.Latency})
	for _, c := range []struct {
		columnIndex int
		value       driver.Value
		column      string
	}{
		{6, math.NaN(), "latency"}, {6, math.Inf(1), "latency"}, {6, 1e19, "latency"}, {6, "9223372036854775807.5", "latency"}, {6, "1e999999999", "latency"},
		{1, []byte("9223372036854775808"), "ug_id"}, {5, "1.5", "status"}, {7, []byte("many"), "packets_sent"}, {9, []byte{}, "tier"},
		{2, []byte("S\xfc1"), "serial"}, {2, strings.Repeat("é", 1001), "serial"}, {3, int64(5), "start_date"}, {4, int64(5), "target"},
	} {
		values := newLatencyRow(nil)
		values[c.columnIndex] = c.value
		row, err := decoder.Decode(values)
		require.NoError(t, err)
		assert.Equal(t, c.column, row.UnreadableColumn(model.Latency), "%v", c.value)
		row, err = decoder.Decode(newLatencyRow(nil))
		require.NoError(t, err)
		assert.Empty(t, row.UnreadableColumn(model.Latency))
	}
	values := newLatencyRow(nil)
	values[0] = "10.5"
	_, err := decoder.Decode(values)
	assert.ErrorContains(t, err, "ug_fcc_latency_result, id 10.5: the column id")
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "100.40", "007.5", "999999999999999999.9", "-3.20", "5."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		floor, fraction, ok := ParseNumber(text)
		if !ok {
			return
		}
		exactValue, isNumber := new(big.Rat).SetString(text)
		require.True(t, isNumber, "ParseNumber accepted the non-number %q", text)
		assert.Equal(t, new(big.Int).Div(exactValue.Num(), exactValue.Denom()).String(), big.NewInt(floor.Int64).String())
		if assert.Equal(t, exactValue.IsInt(), fraction == "") && fraction != "" {
			parsedFraction, _ := new(big.Rat).SetString(fraction)
			assert.Zero(t, exactValue.Cmp(parsedFraction))
			assert.Regexp(t, `^-?(0|[1-9]\d*)\.\d*[1-9]$`, fraction)
		}
	})
}

func TestLocalTimeConversionRoundTrips(t *testing.T) {
	// Lord Howe shifts by half an hour, Havana shifts at midnight, and Samoa skipped a day in 2011.
	for name, repeatedCount := range map[string]int{"America/Chicago": 6, "Australia/Lord_Howe": 3, "America/Havana": 6, "Pacific/Apia": 6, "UTC": 0} {
		location, err := time.LoadLocation(name)
		require.NoError(t, err)
		converter := newZoneConverter(location)
		zone := model.NewZone(location)
		seen := map[model.LocalTime]bool{}
		for instant := time.Date(2011, 1, 2, 0, 0, 0, 0, time.UTC); instant.Before(time.Date(2012, 1, 2, 0, 0, 0, 0, time.UTC)); instant = instant.Add(10 * time.Minute) {
			localTime, repeated, ok := converter.toLocal(model.NewLocalTime(instant))
			require.True(t, ok && localTime == model.NewLocalTime(instant.In(location)) && repeated == seen[localTime] && zone.UnixMilliWithFold(localTime, repeated) == instant.UnixMilli(), "%s %s", name, instant)
			seen[localTime] = true
			if repeated {
				repeatedCount--
			}
			utc := model.NewLocalTime(instant)
			require.True(t, FilterToUTC(model.Filter{Before: localTime + 1, OrFrom: model.MaxLocalTime}, location).Matches(utc) &&
				FilterToUTC(model.Filter{Before: model.MinLocalTime, OrFrom: localTime}, location).Matches(utc), "%s %s", name, instant)
		}
		assert.Zero(t, repeatedCount, name)
	}
}
