package read

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// ClickHouse counts ids in this many spans per range, and lists ids only for spans with gaps.
	spansPerQuery = 1024
	// maxIDsPerQuery limits one id listing, which bounds memory use.
	maxIDsPerQuery = 500_000
	// Gaps are read in one range scan if they are separated by at most this many stored rows per gap.
	maxStoredRowsPerGap = 2
)

// TargetIndex describes which ids within the source's id bounds are stored in ClickHouse.
type TargetIndex struct {
	reader *Reader
	target store.StoredIDReader
	bounds []idrange.Range // empty if the source table is empty
	spans  []idrange.Span
}

// LoadTargetIndex reads the source's id bounds and counts the ClickHouse ids within them.
// target must retry transient errors.
func (r *Reader) LoadTargetIndex(ctx context.Context, target store.StoredIDReader) (*TargetIndex, error) {
	bounds, err := r.GetIDBounds(ctx)
	h := &TargetIndex{reader: r, target: target, bounds: bounds}
	if err == nil && len(bounds) > 0 {
		h.spans, err = h.listStoredSpans(ctx, bounds[0])
	}
	return h, err
}

func (h *TargetIndex) listStoredSpans(ctx context.Context, ids idrange.Range) ([]idrange.Span, error) {
	defer h.reader.Retry.Meter.StartTimer("survey")()
	return h.target.ListStoredSpans(ctx, h.reader.Kind, ids, ids.Distance()/spansPerQuery+1)
}

// ListSpansWithin returns the spans of the stored ids within the id bounds of reader's source.
func (h *TargetIndex) ListSpansWithin(ctx context.Context, reader *Reader) ([]idrange.Span, error) {
	if reader == h.reader {
		return h.spans, nil
	}
	other, err := reader.LoadTargetIndex(ctx, h.target)
	return other.spans, err
}

// FindLatestStart returns the latest start before futureFrom among the source's highest ids.
func (h *TargetIndex) FindLatestStart(ctx context.Context, futureFrom model.LocalTime) (latestStart model.LocalTime, err error) {
	if len(h.bounds) == 0 {
		return 0, nil
	}
	const idCount = 64
	rows, err := h.reader.ReadRows(ctx, []idrange.Range{h.bounds[0].TakeLast(idCount)})
	for _, row := range rows {
		if row.Start >= model.MinLocalTime && row.Start < futureFrom {
			latestStart = max(latestStart, row.Start)
		}
	}
	return latestStart, err
}

// MissingChunks is the [Chunks] of the ids missing from ClickHouse: before, between and after the
// stored ranges. A sink receives no row whose id is stored.
func (h *TargetIndex) MissingChunks(ctx context.Context, yield func(Chunk) error) error {
	return h.yieldMissingChunks(ctx, nil, yield)
}

func (h *TargetIndex) yieldMissingChunks(ctx context.Context, skippedRanges []idrange.Range, yield func(Chunk) error) error {
	if len(h.bounds) == 0 {
		return nil
	}
	g := &gapChunker{reader: h.reader, yield: yield, remaining: h.bounds[0], skippedRanges: skippedRanges}
	if err := h.forEachStoredRange(ctx, h.spans, g.skipStoredRange); err != nil {
		return err
	}
	return g.flushAll(ctx)
}

// forEachStoredRange calls visit for each range of consecutive stored ids in spans, in ascending order.
func (h *TargetIndex) forEachStoredRange(ctx context.Context, spans []idrange.Span, visit func(context.Context, idrange.Range) error) error {
	for len(spans) > 0 {
		span, spanCount := spans[0], 1
		var ranges []idrange.Range
		var err error
		switch {
		case span.IsContiguous():
			ranges = []idrange.Range{span.Range}
		case span.Rows > maxIDsPerQuery && span.Width() > spansPerQuery:
			var parts []idrange.Span
			parts, err = h.listStoredSpans(ctx, span.Range)
			if err == nil {
				err = h.forEachStoredRange(ctx, parts, visit)
			}
		default:
			span, spanCount = mergeSpansWithGaps(spans)
			ranges, err = h.listStoredRanges(ctx, span.Range)
		}
		for i := 0; i < len(ranges) && err == nil; i++ {
			err = visit(ctx, ranges[i])
		}
		if err != nil {
			return err
		}
		spans = spans[spanCount:]
	}
	return nil
}

// mergeSpansWithGaps merges the leading spans, up to the last one with gaps that fits in maxIDsPerQuery.
func mergeSpansWithGaps(spans []idrange.Span) (mergedSpan idrange.Span, spanCount int) {
	var prefix idrange.Span
	for i, span := range spans {
		prefix = prefix.Merge(span)
		if i > 0 && prefix.Rows > maxIDsPerQuery {
			break
		}
		if !span.IsContiguous() {
			mergedSpan = prefix
			spanCount = i + 1
		}
	}
	return mergedSpan, spanCount
}

func (h *TargetIndex) listStoredRanges(ctx context.Context, ids idrange.Range) ([]idrange.Range, error) {
	defer h.reader.Retry.Meter.StartTimer("survey")()
	return h.target.ListStoredRanges(ctx, h.reader.Kind, ids)
}

// estimateMissingAfter estimates how many ids greater than id are missing from ClickHouse.
func (h *TargetIndex) estimateMissingAfter(id int64) float64 {
	idCount := h.bounds[0].Intersect(idrange.Above(id)).Width()
	for _, span := range h.spans {
		if span.First > id {
			idCount -= float64(span.Rows)
		}
	}
	return max(idCount, 0)
}

// gapChunker converts the gaps between stored ids into chunks.
type gapChunker struct {
	reader    *Reader
	yield     func(Chunk) error
	remaining idrange.Range // the ids that are neither in a gap nor skipped

	skippedRanges []idrange.Range // need not be read, like stored ids

	gaps []idrange.Range
	// The accumulated dense gaps as a single range, and the stored ids within that range.
	scanRange, storedInScan []idrange.Range
}

func (g *gapChunker) skipStoredRange(ctx context.Context, storedRange idrange.Range) error {
	g.addGap(g.remaining.Intersect(idrange.Below(storedRange.First)))
	g.remaining = g.remaining.Intersect(idrange.Above(storedRange.Last))
	if len(g.gaps) < store.MaxRanges {
		return nil
	}
	return g.flushGaps(ctx)
}

func (g *gapChunker) addGap(gap idrange.Range) {
	g.gaps = append(g.gaps, idrange.Subtract([]idrange.Range{gap}, g.skippedRanges)...)
}

func (g *gapChunker) flushAll(ctx context.Context) error {
	g.addGap(g.remaining)
	if err := g.flushGaps(ctx); err != nil {
		return err
	}
	return g.flushScanRange(ctx)
}

// flushGaps adds the buffered gaps to scanRange if they are dense, and otherwise yields them as ranges.
func (g *gapChunker) flushGaps(ctx context.Context) error {
	gaps := g.gaps
	g.gaps = nil
	maxStoredRows := float64(maxStoredRowsPerGap * len(gaps))
	if len(g.scanRange) > 0 && len(gaps) > 0 && int64(len(g.storedInScan)) < g.reader.ChunkRows() {
		if storedRanges := idrange.Gaps(append(g.scanRange[:1:1], gaps...)); idrange.Width(storedRanges) <= maxStoredRows {
			g.scanRange[0].Last = gaps[len(gaps)-1].Last
			g.storedInScan = append(g.storedInScan, storedRanges...)
			return nil
		}
	}
	if err := g.flushScanRange(ctx); err != nil {
		return err
	}
	if storedRanges := idrange.Gaps(gaps); len(storedRanges) > 0 && idrange.Width(storedRanges) <= maxStoredRows {
		g.scanRange = []idrange.Range{idrange.Bounds(gaps)}
		g.storedInScan = storedRanges
		return nil
	}
	return g.reader.SplitRanges(gaps)(ctx, g.yield)
}

func (g *gapChunker) flushScanRange(ctx context.Context) error {
	scanRange := g.scanRange
	storedRanges := g.storedInScan
	g.scanRange = nil
	g.storedInScan = nil
	return g.reader.SplitRanges(scanRange)(ctx, func(chunk Chunk) error {
		chunk.storedRanges = storedRanges
		return g.yield(chunk)
	})
}
