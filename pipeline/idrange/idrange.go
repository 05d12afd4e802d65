// Package idrange is arithmetic on ranges of 64-bit ids, without overflow at the limits of int64.
//
// A range list is a []Range in ascending order whose ranges do not overlap. No function changes its arguments.
package idrange

import "math"

// Range is the inclusive range of ids from First to Last. It is empty if First > Last.
type Range struct{ First, Last int64 }

// All is every id.
var All = Range{math.MinInt64, math.MaxInt64}

var empty = Range{1, 0}

// Above returns the ids greater than id.
func Above(id int64) Range {
	if id == math.MaxInt64 {
		return empty
	}
	return Range{id + 1, math.MaxInt64}
}

// Below returns the ids less than id.
func Below(id int64) Range {
	if id == math.MinInt64 {
		return empty
	}
	return Range{math.MinInt64, id - 1}
}

// IsEmpty reports whether the range has no id.
func (r Range) IsEmpty() bool { return r.First > r.Last }

// Distance returns Last - First, which is exact for every range that is not empty.
func (r Range) Distance() uint64 { return uint64(r.Last - r.First) }

// Width returns the number of ids in the range, as a float64 because it can overflow 64 bits.
func (r Range) Width() float64 {
	if r.IsEmpty() {
		return 0
	}
	return float64(r.Distance()) + 1
}

// Contains reports whether the id lies in the range.
func (r Range) Contains(id int64) bool { return r.First <= id && id <= r.Last }

// Intersect returns the ids that are in both ranges. The result may be empty.
func (r Range) Intersect(other Range) Range {
	return Range{max(r.First, other.First), min(r.Last, other.Last)}
}

// Cover returns the smallest range that contains both ranges.
func (r Range) Cover(other Range) Range {
	if r.IsEmpty() {
		return other
	}
	if other.IsEmpty() {
		return r
	}
	return Range{min(r.First, other.First), max(r.Last, other.Last)}
}

// TakeLast returns the highest idCount ids of the range. idCount must be positive.
func (r Range) TakeLast(idCount uint64) Range {
	if r.IsEmpty() {
		return r
	}
	return Range{r.Last - int64(min(r.Distance(), idCount-1)), r.Last}
}

// Span is a row count and the range that contains the ids of those rows.
type Span struct {
	Range
	Rows int64
}

// IsContiguous reports whether the span has as many rows as ids.
func (s Span) IsContiguous() bool { return s.Rows > 0 && s.Distance() == uint64(s.Rows-1) }

// Merge returns the span that covers the rows of s and other.
func (s Span) Merge(other Span) Span {
	if s.Rows == 0 {
		return other
	}
	if other.Rows == 0 {
		return s
	}
	return Span{s.Cover(other.Range), s.Rows + other.Rows}
}
