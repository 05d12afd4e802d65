package idrange

import (
	"encoding/base64"
	"fmt"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/klauspost/compress/zstd"
)

// Set is a compressed set of ids, for sets too large or too scattered for a list of ranges. The zero Set is empty.
type Set struct{ bitmap roaring64.Bitmap }

// Flipping the sign bit maps ids to keys in the same order.
const signBit = 1 << 63

// Add inserts id.
func (s *Set) Add(id int64) { s.bitmap.Add(uint64(id) ^ signBit) }

// AddRange inserts the ids in r.
func (s *Set) AddRange(r Range) {
	if !r.IsEmpty() {
		s.bitmap.AddRange(uint64(r.First)^signBit, uint64(r.Last)^signBit)
		s.Add(r.Last)
	}
}

// IsEmpty reports whether the set has no id.
func (s *Set) IsEmpty() bool { return s.bitmap.IsEmpty() }

// Contains reports whether id is in the set.
func (s *Set) Contains(id int64) bool { return s.bitmap.Contains(uint64(id) ^ signBit) }

// Len returns the number of ids.
func (s *Set) Len() int64 { return int64(s.bitmap.GetCardinality()) }

// AddSet inserts the ids of other.
func (s *Set) AddSet(other *Set) { s.bitmap.Or(&other.bitmap) }

// RemoveSet removes the ids of other.
func (s *Set) RemoveSet(other *Set) { s.bitmap.AndNot(&other.bitmap) }

// RemoveRange removes the ids in r.
func (s *Set) RemoveRange(r Range) {
	s.bitmap.RemoveRange(uint64(r.First)^signBit, uint64(r.Last)^signBit)
	s.bitmap.Remove(uint64(r.Last) ^ signBit)
}

// All yields the ids in ascending order. The set must not change meanwhile.
func (s *Set) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for keys := s.bitmap.Iterator(); keys.HasNext(); {
			if !yield(int64(keys.Next() ^ signBit)) {
				return
			}
		}
	}
}

// ListRanges returns the ascending ranges of consecutive ids.
func (s *Set) ListRanges() (ranges []Range) {
	for id := range s.All() {
		ranges = Append(ranges, Range{First: id, Last: id})
	}
	return ranges
}

// ListLowest returns the limit lowest ids.
func (s *Set) ListLowest(limit int) (ids []int64) {
	for id := range s.All() {
		if len(ids) == limit {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// Cover returns ascending ranges that contain every id, each at most maxWidth wide.
func (s *Set) Cover(maxWidth uint64) (ranges []Range) {
	for id := range s.All() {
		if last := len(ranges) - 1; last >= 0 && uint64(id-ranges[last].First) < maxWidth {
			ranges[last].Last = id
		} else {
			ranges = append(ranges, Range{id, id})
		}
	}
	return ranges
}

// RemoveUpperHalf removes the higher half of the ids of a set that is not empty, and returns their span.
func (s *Set) RemoveUpperHalf() Span {
	count := s.Len()
	middle, _ := s.bitmap.Select(uint64(count / 2)) // The rank is below the cardinality.
	removed := Span{Range{int64(middle ^ signBit), int64(s.bitmap.Maximum() ^ signBit)}, count - count/2}
	s.RemoveRange(removed.Range)
	return removed
}

// One encoder and decoder serve all sets, because each allocates megabytes of tables. Both fail only for invalid options.
var (
	setEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	setDecoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
)

// MarshalText encodes the set as a portable 64-bit Roaring bitmap, compressed by Zstandard, in base64.
func (s *Set) MarshalText() ([]byte, error) {
	if s.Len() == 0 {
		return nil, nil
	}
	s.bitmap.RunOptimize()
	encoded, err := s.bitmap.ToBytes()
	if err != nil {
		return nil, fmt.Errorf("encode id set: %w", err)
	}
	return base64.StdEncoding.AppendEncode(nil, setEncoder.EncodeAll(encoded, nil)), nil
}

// UnmarshalText reverses MarshalText.
func (s *Set) UnmarshalText(text []byte) error {
	*s = Set{}
	if len(text) == 0 {
		return nil
	}
	compressed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return fmt.Errorf("decode id set: %w", err)
	}
	encoded, err := setDecoder.DecodeAll(compressed, nil)
	if err != nil {
		return fmt.Errorf("decompress id set: %w", err)
	}
	return s.bitmap.UnmarshalBinary(encoded)
}
