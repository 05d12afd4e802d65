package idrange

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSimplifyClosesTheNarrowestGaps(t *testing.T) {
	ranges := []Range{{All.First, 1}, {3, 4}, {100, 100}, {110, 120}, {All.Last, All.Last}}
	assert.Equal(t, ranges, Simplify(ranges, 5))
	assert.Equal(t, []Range{{All.First, 4}, {100, 120}, {All.Last, All.Last}}, Simplify(ranges, 3))
	assert.Equal(t, []Range{All}, Simplify(ranges, 1))
}
