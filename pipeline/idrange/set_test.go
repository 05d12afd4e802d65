package idrange

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSetKeepsSignedOrderThroughEncoding(t *testing.T) {
	ids := []int64{math.MinInt64, -7, -1, 0, 1, 1 << 40, math.MaxInt64}
	var original, decoded Set
	for _, id := range slices.Backward(ids) {
		original.Add(id)
	}
	text, err := original.MarshalText()
	require.NoError(t, err)
	require.NoError(t, decoded.UnmarshalText(text))
	assert.Equal(t, ids, slices.Collect(decoded.All()))
	assert.Equal(t, []Range{{math.MinInt64, math.MinInt64}, {-7, 0}, {1, 1}, {1 << 40, 1 << 40}, {math.MaxInt64, math.MaxInt64}}, decoded.Cover(8))

	assert.Equal(t, Span{Range{0, math.MaxInt64}, 4}, decoded.RemoveUpperHalf())
	decoded.RemoveRange(Range{-7, -2})
	assert.Equal(t, []int64{math.MinInt64, -1}, decoded.ListLowest(5))
	assert.Error(t, decoded.UnmarshalText(text[:len(text)-4]))
}
