package idrange

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Append adds ids to a range list, and merges it with the last range if they overlap or are adjacent.
// ids must not start before the last range. Like the built-in append, it may reuse ranges.
func Append(ranges []Range, ids Range) []Range {
	if ids.IsEmpty() {
		return ranges
	}
	last := len(ranges) - 1
	if last < 0 || ids.First > ranges[last].Last && ids.First-1 != ranges[last].Last {
		return append(ranges, ids)
	}
	ranges[last].Last = max(ranges[last].Last, ids.Last)
	return ranges
}

// Coalesce merges ascending ids into ranges of consecutive ids.
func Coalesce(ids []int64) (ranges []Range) {
	for _, id := range ids {
		ranges = Append(ranges, Range{id, id})
	}
	return ranges
}

// IDs iterates over the ids of a range list.
func IDs(ranges []Range) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, r := range ranges {
			for id := r.First; id <= r.Last; id++ {
				if !yield(id) {
					return
				}
				if id == r.Last {
					break
				}
			}
		}
	}
}

// Width returns the number of ids in a range list.
func Width(ranges []Range) (idCount float64) {
	for _, r := range ranges {
		idCount += r.Width()
	}
	return idCount
}

// Bounds returns the smallest range that contains a range list. It is empty if the list is.
func Bounds(ranges []Range) Range {
	if len(ranges) == 0 {
		return empty
	}
	return Range{ranges[0].First, ranges[len(ranges)-1].Last}
}

// Contains reports whether a range list contains id, by binary search.
func Contains(ranges []Range, id int64) bool {
	index := searchRanges(ranges, id)
	return index < len(ranges) && ranges[index].First <= id
}

// searchRanges returns the index of the first range that ends at or after id.
func searchRanges(ranges []Range, id int64) int {
	return sort.Search(len(ranges), func(i int) bool { return ranges[i].Last >= id })
}

// Clip returns the part of a range list that lies within ids.
func Clip(ranges []Range, ids Range) (parts []Range) {
	for _, r := range ranges[searchRanges(ranges, ids.First):] {
		part := r.Intersect(ids)
		if part.IsEmpty() {
			break
		}
		parts = append(parts, part)
	}
	return parts
}

// Split splits a range list after its first idCount ids.
func Split(ranges []Range, idCount uint64) (head, tail []Range) {
	for i, r := range ranges {
		if idCount == 0 {
			return head, ranges[i:]
		}
		if r.Distance() >= idCount {
			boundary := r.First + int64(idCount)
			return append(head, Range{r.First, boundary - 1}), append([]Range{{boundary, r.Last}}, ranges[i+1:]...)
		}
		head = append(head, r)
		idCount -= r.Distance() + 1
	}
	return head, nil
}

// Gaps returns the ids between the ranges of a range list.
func Gaps(ranges []Range) []Range { return Subtract([]Range{Bounds(ranges)}, ranges) }

// Union returns the shortest range list with the ids of all lists, whose ranges may overlap and be in any order.
func Union(lists ...[]Range) (union []Range) {
	ranges := slices.Concat(lists...)
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.First, b.First) })
	for _, r := range ranges {
		union = Append(union, r)
	}
	return union
}

// Intersect returns the ids that are in both range lists.
func Intersect(ranges, other []Range) (parts []Range) {
	for _, r := range ranges {
		parts = append(parts, Clip(other, r)...)
	}
	return parts
}

// Subtract returns the ids of the range list ranges that are not in the range list removed.
func Subtract(ranges, removed []Range) (parts []Range) {
	for _, remainder := range ranges {
		for _, overlap := range Clip(removed, remainder) {
			parts = Append(parts, remainder.Intersect(Below(overlap.First)))
			remainder = remainder.Intersect(Above(overlap.Last))
		}
		parts = Append(parts, remainder)
	}
	return parts
}
