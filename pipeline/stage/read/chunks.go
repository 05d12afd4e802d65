package read

import (
	"context"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// A probe counts ChunkRows/probeDivisor rows to estimate the id density for chunksPerProbe chunks.
	probeDivisor   = 200
	minProbeRows   = 16
	chunksPerProbe = 16
	// Ids count as dense if their average distance is at most maxDenseStep.
	maxDenseStep = 16
)

// Chunk is the set of id ranges that one query reads.
type Chunk struct {
	Ranges []idrange.Range // ascending, at most [store.MaxRanges]
	Rows   int64           // estimated row count

	storedRanges []idrange.Range // stored ids to filter out, where a scan is cheaper than excluding them in the query
}

// Chunks yields chunks in ascending id order.
type Chunks func(ctx context.Context, yield func(Chunk) error) error

// LastID returns the chunk's highest id.
func (c Chunk) LastID() int64 { return c.Ranges[len(c.Ranges)-1].Last }

func (c Chunk) splitInHalf() (first, second Chunk, ok bool) {
	first.Rows = (c.Rows + 1) / 2
	first.storedRanges = c.storedRanges
	second = first
	first.Ranges, second.Ranges = idrange.Split(c.Ranges, uint64(idrange.Width(c.Ranges)/2))
	return first, second, len(first.Ranges) > 0 && len(second.Ranges) > 0
}

// SplitRanges splits ascending id ranges into chunks of at most ChunkRows rows. It omits ranges
// that it finds empty.
func (r *Reader) SplitRanges(ranges []idrange.Range) Chunks {
	return func(ctx context.Context, yield func(Chunk) error) error {
		for remaining := range slices.Chunk(ranges, store.MaxRanges) {
			for len(remaining) > 0 {
				var err error
				remaining, err = r.splitLeadingRanges(ctx, remaining, yield)
				if err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// splitLeadingRanges yields the first chunks of remaining and returns the other ranges. Dense ranges are split
// arithmetically, without a query; only sparse ranges need a count query per chunk.
func (r *Reader) splitLeadingRanges(ctx context.Context, remaining []idrange.Range, yield func(Chunk) error) ([]idrange.Range, error) {
	chunkRows := r.ChunkRows()
	if idCount := idrange.Width(remaining); idCount <= float64(chunkRows) {
		return nil, yield(Chunk{Ranges: remaining, Rows: int64(idCount)})
	}
	sample, isLast, err := r.countRows(ctx, remaining, min(max(chunkRows/probeDivisor, minProbeRows), chunkRows))
	if err != nil || sample.Rows == 0 {
		return nil, err
	}
	step := idrange.Width(idrange.Clip(remaining, sample.Range)) / float64(sample.Rows)
	if !isLast && step <= maxDenseStep {
		remaining = idrange.Clip(remaining, idrange.Range{First: sample.First, Last: math.MaxInt64})
		for i := 0; i < chunksPerProbe && len(remaining) > 0 && err == nil; i++ {
			var head []idrange.Range
			head, remaining = idrange.Split(remaining, uint64(r.ChunkRows()))
			err = yield(Chunk{Ranges: head, Rows: max(int64(idrange.Width(head)/step), 1)})
		}
		return remaining, err
	}
	if !isLast {
		sample, isLast, err = r.countRows(ctx, remaining, chunkRows)
		if err != nil || sample.Rows == 0 {
			return nil, err
		}
	}
	if err := yield(Chunk{Ranges: idrange.Clip(remaining, sample.Range), Rows: sample.Rows}); err != nil || isLast {
		return nil, err
	}
	return idrange.Clip(remaining, idrange.Above(sample.Last)), nil
}

// countRows returns the span of the first maxRows rows in ranges; isLast is true if no rows follow.
func (r *Reader) countRows(ctx context.Context, ranges []idrange.Range, maxRows int64) (span idrange.Span, isLast bool, err error) {
	span, err = r.RunQuery(ctx, func(ctx context.Context, limit int64) (idrange.Span, int64, error) {
		span, err := r.Source.CountRows(ctx, r.Kind, ranges, min(maxRows, limit))
		isLast = span.Rows < min(maxRows, limit)
		return span, span.Rows, err
	})
	return span, isLast, err
}
