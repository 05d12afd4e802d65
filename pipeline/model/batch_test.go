package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A batch that an earlier version left pending must be resent with the same deduplication token.
// Each expected value is the SHA-256 of the string in its comment, computed with Python's hashlib.
func TestPendingTokenGolden(t *testing.T) {
	start := NewLocalTime(time.Date(2024, 5, 9, 10, 0, 0, 0, time.UTC))
	for _, test := range []struct {
		name     string
		state    ImportState
		expected string
	}{
		{
			// SPEED{1 1} 1715299200000 {0001-01-01 00:00:00.000 0} {2024-05-08 23:59:59.000 1000000}
			name: "first batch with zero cursor",
			state: ImportState{
				ID: 1, Kind: Speed, StartedAt: time.UnixMilli(1715299200000),
				Pending: PendingBatch{End: Cursor{Second: start - 10*Hour - Second, ID: 1_000_000}},
			},
			expected: "4da90f659491a53cd5399b9af9e457ab8c38f7c4bb06fae7129eefde6a24144f",
		},
		{
			// LATENCY{4 2} 1700000000123 {2024-05-09 10:00:00.000 7} {2024-05-09 11:00:00.000 9}
			name: "second batch",
			state: ImportState{
				ID: 4, Kind: Latency, StartedAt: time.UnixMilli(1700000000123),
				BatchCount: 1, Cursor: Cursor{Second: start, ID: 7}, Pending: PendingBatch{End: Cursor{Second: start + Hour, ID: 9}},
			},
			expected: "ae19e18437c22b0849fbec9392df8a77eb6d9052c1056e498b63e5de62f0de51",
		},
	} {
		assert.Equal(t, test.expected, test.state.PendingToken(), test.name)
	}
}
