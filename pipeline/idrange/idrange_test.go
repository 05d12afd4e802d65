package idrange

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// generateIDs returns a random ascending subset of the ids around zero and at both limits of int64.
func generateIDs(random *rand.Rand) (ids []int64) {
	density := random.Float64()
	for _, first := range []int64{math.MinInt64, -4, math.MaxInt64 - 7} {
		for offset := range int64(8) {
			if random.Float64() < density {
				ids = append(ids, first+offset)
			}
		}
	}
	return ids
}

func filterIDs(ids []int64, isSelected func(int64) bool) (selected []int64) {
	for _, id := range ids {
		if isSelected(id) {
			selected = append(selected, id)
		}
	}
	return selected
}

func TestRangeListsMatchSetsOfIDs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		leftIDs := generateIDs(random)
		rightIDs := generateIDs(random)
		left := Coalesce(leftIDs)
		right := Coalesce(rightIDs)
		requireIDs := func(expected []int64, actual []Range, operation string) {
			require.True(t, slices.Equal(expected, slices.Collect(IDs(actual))), "%s of %v and %v is %v", operation, left, right, actual)
			require.False(t, slices.ContainsFunc(actual, Range.IsEmpty), operation)
		}
		requireIDs(filterIDs(leftIDs, func(id int64) bool { return slices.Contains(rightIDs, id) }), Intersect(left, right), "Intersect")
		requireIDs(filterIDs(leftIDs, func(id int64) bool { return !slices.Contains(rightIDs, id) }), Subtract(left, right), "Subtract")
		requireIDs(slices.Compact(slices.Sorted(slices.Values(slices.Concat(leftIDs, rightIDs)))), Union(right, left), "Union")
		require.Equal(t, []Range{All}, Union(left, Subtract([]Range{All}, left)))
		require.InDelta(t, len(leftIDs), Width(left), 0)
		require.Len(t, Gaps(left), max(len(left)-1, 0))
		require.Empty(t, Intersect(Gaps(left), left))

		idCount := random.IntN(len(leftIDs) + 1)
		head, tail := Split(left, uint64(idCount))
		requireIDs(leftIDs[:idCount], head, "Split")
		requireIDs(leftIDs[idCount:], tail, "Split")
		for _, limit := range rightIDs {
			require.Equal(t, slices.Contains(leftIDs, limit), Contains(left, limit))
			requireIDs(filterIDs(leftIDs, func(id int64) bool { return id > limit }), Clip(left, Above(limit)), "Clip")
			requireIDs(filterIDs(leftIDs, func(id int64) bool { return id < limit }), Clip(left, Below(limit)), "Clip")
		}
		parsed, err := Parse(Format(left))
		require.NoError(t, err)
		requireIDs(leftIDs, parsed, "Parse")
		requireIDs(leftIDs, left, "an argument")
	}
}

func TestRangeOfAllIDs(t *testing.T) {
	assert.InDelta(t, math.Pow(2, 64), All.Width(), 0)
	assert.Equal(t, Range{math.MaxInt64 - 2, math.MaxInt64}, All.TakeLast(3))
	assert.Equal(t, Range{4, 5}, Range{4, 5}.TakeLast(3))
	head, tail := Split([]Range{All}, 1<<63)
	assert.Equal(t, []Range{{math.MinInt64, -1}}, head)
	assert.Equal(t, []Range{{0, math.MaxInt64}}, tail)
	assert.Equal(t, Range{4, 5}, Bounds(nil).Cover(Range{4, 5}))
}

func TestParse(t *testing.T) {
	ranges, err := Parse("\uFEFF12, 007\r\n10 - 12 ,, 3..4 -5--4")
	require.NoError(t, err)
	assert.Equal(t, []Range{{-5, -4}, {3, 4}, {7, 7}, {10, 12}}, ranges)
	assert.Equal(t, "-5--4,3-4,7,10-12", Format(ranges))
	for _, text := range []string{"seven", "1.5", "5-", "9-7"} {
		_, err := Parse(text)
		require.ErrorContains(t, err, text)
	}
	_, err = Parse("9223372036854775808")
	assert.ErrorIs(t, err, ErrOverflow)
}
