package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

func TestComputeCutoff(t *testing.T) {
	parseDay := func(text string) model.LocalTime {
		parsed, _ := model.ParseDay(text) // An empty string gives zero, which means unset.
		return parsed
	}
	for _, test := range []struct{ zone, startedAt, before, watermark, expected string }{
		{"UTC", "2024-05-10T00:00:00Z", "", "", "2024-05-09"},
		{"UTC", "2024-05-10T23:59:59.999Z", "", "", "2024-05-09"},
		{"America/Chicago", "2024-05-10T04:59:59Z", "", "", "2024-05-08"},
		{"America/Chicago", "2024-05-10T05:00:00Z", "", "", "2024-05-09"},
		{"Pacific/Kiritimati", "2024-05-10T10:00:00Z", "", "", "2024-05-10"},
		// DST transitions: the previous day has 23 hours in the first case, the current day 25 in the second.
		{"America/Chicago", "2024-03-11T05:30:00Z", "", "", "2024-03-10"},
		{"America/Chicago", "2024-11-04T05:30:00Z", "", "", "2024-11-02"},

		{"UTC", "2024-05-10T12:00:00Z", "2024-04-01", "", "2024-04-01"},
		{"UTC", "2024-05-10T12:00:00Z", "2024-05-10", "", "2024-05-09"},
		{"UTC", "2024-05-10T12:00:00Z", "2024-04-01", "2024-04-15", "2024-04-15"},
		{"UTC", "2024-05-10T12:00:00Z", "", "2024-06-01", "2024-06-01"},
	} {
		zone, err := model.LoadZone(test.zone)
		require.NoError(t, err)
		startedAt, err := time.Parse(time.RFC3339, test.startedAt)
		require.NoError(t, err)
		assert.Equal(t, test.expected+" 00:00:00.000", ComputeCutoff(startedAt, zone, parseDay(test.before), parseDay(test.watermark)).String(), "%+v", test)
	}
}
