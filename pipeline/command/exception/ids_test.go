package exception

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseIDsAcceptsListsAndRanges(t *testing.T) {
	for text, expected := range map[string][]int64{
		"7":                    {7},
		" 12, 7\r\n10 - 12 ,,": {7, 10, 11, 12},
		"\uFEFF007 3..4":       {3, 4, 7},
		"-5--4 -1":             {-5, -4, -1},
		"9223372036854775806-9223372036854775807": {math.MaxInt64 - 1, math.MaxInt64},
	} {
		actual, err := ParseIDs([]string{text})
		require.NoError(t, err, text)
		assert.Equal(t, expected, actual, text)
	}
	maxIDList, err := ParseIDs([]string{"1-99999", "0"})
	require.NoError(t, err)
	assert.Len(t, maxIDList, MaxIDs)
}

func TestParseIDsRejectsInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		",": "at least one", "seven": `"seven" is neither`, "1.5": "neither", "5-": "neither", "9-7": "backwards",
		"9223372036854775813": "with a view", "0,1-100000": "at most 100000", "-9223372036854775808-9223372036854775807": "at most",
	} {
		_, err := ParseIDs([]string{text})
		assert.ErrorContains(t, err, expected, text)
	}
}
