package insert

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// newWarmedUpSizer returns a sizer for a pass of passRows rows, after two fast inserts.
func newWarmedUpSizer(maxRows, passRows int) *Sizer {
	s := newSizer(maxRows, 30*time.Second)
	s.SetExpectedRows(passRows)
	for range 2 {
		s.recordSuccess(s.RowLimit(), time.Millisecond)
	}
	return s
}

func TestRowLimitGrowsToMaxRowsOrTenthOfPass(t *testing.T) {
	assert.Equal(t, 1_000_000, newWarmedUpSizer(1_000_000, 40_000_000).RowLimit())
	assert.Equal(t, 400_000, newWarmedUpSizer(1_000_000, 4_000_000).RowLimit())
	assert.Equal(t, 100_000, newWarmedUpSizer(1_000_000, 200_000).RowLimit())
	assert.Equal(t, 500, newWarmedUpSizer(500, 40_000_000).RowLimit())
}

func TestFailedLargeBatchLowersRowLimitPermanently(t *testing.T) {
	s := newWarmedUpSizer(1_000_000, 40_000_000)
	assert.True(t, s.recordFailure(1_000_000, false))
	s.recordSuccess(s.RowLimit(), time.Millisecond)
	assert.Equal(t, 100_000, s.RowLimit())
	assert.False(t, s.recordFailure(100_000, false), "a failure without a timeout must not lower the limit below initialBatchRows")
	assert.True(t, s.recordFailure(100_000, true))
	assert.Equal(t, 10_000, s.RowLimit())
}
