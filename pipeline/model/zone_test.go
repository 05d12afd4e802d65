package model_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

func TestZoneConversion(t *testing.T) {
	for _, test := range []struct{ zone, local, expected string }{
		{"UTC", "1901-01-01 00:00:00.001", "1901-01-01 00:00:00.001"},
		{"Asia/Kathmandu", "2024-01-01 00:00", "2023-12-31 18:15"},

		{"America/Chicago", "2024-03-10 01:59:59.999", "2024-03-10 07:59:59.999"},
		{"America/Chicago", "2024-03-10 02:00", "2024-03-10 08:00"}, // skipped
		{"America/Chicago", "2024-03-10 02:59:59.999", "2024-03-10 08:59:59.999"},
		{"America/Chicago", "2024-03-10 03:00", "2024-03-10 08:00"},
		{"America/Chicago", "2024-11-03 01:00", "2024-11-03 06:00"}, // ambiguous
		{"America/Chicago", "2024-11-03 01:59:59.999", "2024-11-03 06:59:59.999"},
		{"America/Chicago", "2024-11-03 02:00", "2024-11-03 08:00"},

		{"Europe/Berlin", "2024-03-31 02:30", "2024-03-31 01:30"},
		{"Europe/Berlin", "2024-10-27 02:30", "2024-10-27 00:30"},
		{"America/Havana", "2024-03-10 00:00", "2024-03-10 05:00"}, // a skipped midnight

		{"Australia/Lord_Howe", "2024-10-06 02:15", "2024-10-05 15:45"}, // half an hour skipped
		{"Australia/Lord_Howe", "2024-10-06 02:30", "2024-10-05 15:30"},
		{"Australia/Lord_Howe", "2024-04-07 01:45", "2024-04-06 14:45"}, // ambiguous half hour
		{"Australia/Lord_Howe", "2024-04-07 02:00", "2024-04-06 15:30"},

		{"Pacific/Apia", "2011-12-29 23:59:59", "2011-12-30 09:59:59"},
		{"Pacific/Apia", "2011-12-30 12:00", "2011-12-30 22:00"}, // a day skipped
		{"Pacific/Apia", "2011-12-31 00:00", "2011-12-30 10:00"},
	} {
		assert.Equal(t, parseUTC(test.expected), model.NewZone(loadZone(t, test.zone)).UTC(parseLocalTime(test.local)), "%s in %s", test.local, test.zone)
	}
	assert.True(t, model.NewZone(time.UTC).UTC(0).IsZero())
}

// One Zone per location converts local times around every offset transition in random order,
// which also exercises its cached offset.
func TestZoneConversionAroundEveryTransition(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, name := range []string{
		"America/New_York", "America/Anchorage", "America/St_Johns", "America/Sao_Paulo", "Europe/Dublin", "Africa/Casablanca",
		"Australia/Lord_Howe", "Antarctica/Troll", "Pacific/Apia", "Pacific/Kwajalein", "Pacific/Kiritimati", "Pacific/Guam",
	} {
		location := loadZone(t, name)
		converter := model.NewZone(location)
		transitionCount := 0
		for current := parseUTC("1901-02").In(location); ; transitionCount++ {
			_, transition := current.ZoneBounds()
			if transition.IsZero() || transition.Year() > 2030 {
				break
			}
			_, oldOffset := current.Zone()
			_, newOffset := transition.Zone()
			offsetBefore := time.Duration(oldOffset) * time.Second
			offsetAfter := time.Duration(newOffset) * time.Second
			// The new offset applies from the first local time that is neither skipped nor ambiguous.
			firstUnambiguous := transition.UTC().Add(max(offsetBefore, offsetAfter))
			for range 40 {
				distance := []int64{-1, 0, random.Int64N(4*3_600_000) - 2*3_600_000, random.Int64N(6*86_400_000) - 3*86_400_000}[random.IntN(4)]
				localTime := firstUnambiguous.Add(time.Duration(distance) * time.Millisecond)
				offset := offsetAfter
				if distance < 0 {
					offset = offsetBefore
				}
				require.Equal(t, localTime.Add(-offset), converter.UTC(model.NewLocalTime(localTime)), "%s in %s", localTime, name)
			}
			current = transition
		}
		assert.Positive(t, transitionCount, name)
	}
}

func TestLoadZoneRejectsNonIANANames(t *testing.T) {
	for _, name := range []string{"", " ", "Local", "localtime", "+02:00", "Chicago", "../UTC"} {
		_, err := model.LoadZone(name)
		require.ErrorContains(t, err, "IANA", "%q", name)
	}
	assert.Equal(t, "America/Chicago", loadZone(t, " America/Chicago\n").String())
}

func TestLocalTime(t *testing.T) {
	assert.Equal(t, parseUTC("1901"), model.MinLocalTime.Time())
	assert.Equal(t, parseUTC("1970"), model.UnixEpoch.Time())
	assert.Equal(t, parseUTC("9999-12-31 23:59:59"), model.MaxLocalTime.Time())
	assert.Equal(t, "2024-06-30 19:00:00.123", model.NewLocalTime(parseUTC("2024-07-01 00:00:00.123").In(loadZone(t, "America/Chicago"))).String())
	assert.Equal(t, "1969-12-31 23:59:59.000", parseLocalTime("1969-12-31 23:59:59.999").Truncate(model.Second).String())

	day, err := model.ParseDay("2024-02-29")
	require.NoError(t, err)
	assert.Equal(t, parseUTC("2024-02-29"), day.Time())
	for _, invalidDay := range []string{"", "2023-02-29", "2024-2-9", "1900-12-31", "2024-02-29 00:00:00"} {
		_, err := model.ParseDay(invalidDay)
		assert.ErrorContains(t, err, "YYYY-MM-DD", "%q", invalidDay)
	}
}
