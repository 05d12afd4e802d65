package idrange

import (
	"cmp"
	"slices"
)

// Simplify returns a list of at most maxRanges ranges that covers a range list, by closing the narrowest gaps.
func Simplify(ranges []Range, maxRanges int) []Range {
	if len(ranges) <= maxRanges {
		return ranges
	}
	gaps := Gaps(ranges)
	slices.SortStableFunc(gaps, func(a, b Range) int { return cmp.Compare(b.Distance(), a.Distance()) })
	return Subtract([]Range{Bounds(ranges)}, Union(gaps[:min(len(gaps), maxRanges-1)]))
}
