package clock

import (
	"context"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Sample several id ranges, so that both standard time and daylight saving time are likely to occur.
const (
	sampleRangeCount   = 6
	sampleRowsPerRange = 20
)

// dateSample is one date column of one row, as local time in both timestamp modes.
type dateSample struct {
	id                 int64
	column             string
	asInstant, asLocal model.LocalTime
}

// findDateSample returns a sampled date on which the two modes differ, or else any sampled date, or else nil.
func findDateSample(ctx context.Context, source store.Source, kind model.Kind, zone *time.Location) (sample *dateSample, err error) {
	ranges, err := SampleRanges(ctx, source, kind, sampleRangeCount, sampleRowsPerRange)
	if err != nil || len(ranges) == 0 {
		return nil, err
	}
	instantRows := map[int64]model.Row{}
	err = source.ReadRows(ctx, kind, model.TimeConfig{Zone: zone, TimestampMode: model.TimestampInstant}, ranges, model.AllRowsFilter, func(row *model.Row) error {
		instantRows[row.ID] = *row
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read sample of %s in instant mode: %w", kind.SourceTable(), err)
	}
	err = source.ReadRows(ctx, kind, model.TimeConfig{Zone: zone, TimestampMode: model.TimestampLocal}, ranges, model.AllRowsFilter, func(row *model.Row) error {
		instantRow := instantRows[row.ID]
		for _, date := range []dateSample{{row.ID, "end_date", instantRow.End, row.End}, {row.ID, "start_date", instantRow.Start, row.Start}} {
			// Prefer the newest date, which is the easiest for an operator to verify.
			if min(date.asInstant, date.asLocal) >= model.MinLocalTime && (date.asInstant != date.asLocal || sample == nil || sample.asInstant == sample.asLocal) {
				sample = &date
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read sample of %s in local mode: %w", kind.SourceTable(), err)
	}
	return sample, nil
}

// SampleRanges returns up to rangeCount evenly spaced id ranges of rowsPerRange rows each, and one
// more range at the highest id. The cost is independent of the table size.
func SampleRanges(ctx context.Context, source store.Source, kind model.Kind, rangeCount, rowsPerRange uint64) (ranges []idrange.Range, err error) {
	bounds, found, err := source.GetIDBounds(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("get id bounds of %s: %w", kind.SourceTable(), err)
	}
	if !found {
		return nil, nil
	}
	width := uint64(bounds.Last - bounds.First)
	lastRange := idrange.Range{First: bounds.Last - int64(min(width, rowsPerRange-1)), Last: bounds.Last}
	for rangeIndex := range rangeCount {
		first := bounds.First + int64(width/rangeCount*rangeIndex)
		if len(ranges) > 0 {
			first = max(first, ranges[len(ranges)-1].Last+1)
		}
		if first >= lastRange.First {
			break
		}
		span, err := source.CountRows(ctx, kind, []idrange.Range{{First: first, Last: lastRange.First - 1}}, int64(rowsPerRange))
		if err != nil {
			return nil, fmt.Errorf("count rows of %s from id %d: %w", kind.SourceTable(), first, err)
		}
		if span.Rows > 0 {
			ranges = append(ranges, span.Range)
		}
	}
	return append(ranges, lastRange), nil
}
