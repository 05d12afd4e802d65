package sqlsource

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

// tableFormat holds the column types of a result table that affect decoding.
type tableFormat struct {
	textStatus bool
	instants   []views.Column // with their expected column names
	// mixedColumn is a date column that depends on the session time zone in only some rows.
	mixedColumn string
}

func (s *Source) getFormat(ctx context.Context, kind model.Kind) (tableFormat, error) {
	for {
		s.mutex.Lock()
		format, isCached := s.formats[kind]
		s.mutex.Unlock()
		if isCached {
			return format, nil
		}
		if err := s.CheckTables(ctx, kind); err != nil {
			return tableFormat{}, err
		}
	}
}

// SetTimestampMode implements store.Source.
func (s *Source) SetTimestampMode(kind model.Kind, mode model.TimestampMode) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.timestampModes[kind] = mode
}

// readsInUTC reports whether the kind's rows are read with the session in UTC.
func (s *Source) readsInUTC(kind model.Kind) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.timestampModes[kind] == model.TimestampInstant && len(s.formats[kind].instants) > 0
}

func (s *Source) detectFormat(ctx context.Context, kind model.Kind, table views.Table) (format tableFormat, err error) {
	status, _ := table.FindColumn("status")
	format.textStatus = status.Class != views.Integer && status.Class != views.Fractional
	var probe zoneProbe
	if table.IsView && s.dialect == views.MySQL {
		probe, err = s.probeZoneDependence(ctx, kind, format)
		if err != nil {
			return format, err
		}
	}
	for _, name := range map[model.Kind][]string{model.Speed: {"start_date", "end_date"}, model.Latency: {"start_date"}}[kind] {
		if column, _ := table.FindColumn(name); column.Class == views.Instant || probe.hasShifted[name] {
			column.Name = name
			format.instants = append(format.instants, column)
		}
		if probe.hasShifted[name] && probe.hasUnshifted[name] && !s.views.IsRecorded {
			format.mixedColumn = name
		}
	}
	return format, nil
}

// zoneProbe records, by date column, whether a sampled value moved with the session time zone and whether one did not.
type zoneProbe struct{ hasShifted, hasUnshifted map[string]bool }

// probeZoneDependence reads a sample in two session time zones. MySQL types FROM_UNIXTIME(n), a TIMESTAMP plus
// an interval, and a union of TIMESTAMP and DATETIME as DATETIME, although each holds instants.
func (s *Source) probeZoneDependence(ctx context.Context, kind model.Kind, baseFormat tableFormat) (zoneProbe, error) {
	const (
		probeOffset = "+05:43"
		probeShift  = 5*model.Hour + 43*60*model.Second
	)
	probe := zoneProbe{map[string]bool{}, map[string]bool{}}
	ranges, err := s.listProbeRanges(ctx, kind)
	if err != nil || len(ranges) == 0 {
		return probe, err
	}
	query := s.buildQuery(newReadCall(kind, ranges, model.AllRowsFilter))
	rowFormat := resultrows.Format{Kind: kind, TextStatus: baseFormat.textStatus}
	utcRows := map[int64]model.Row{}
	query.Offset = utcOffset
	if err := s.decodeRows(ctx, query, rowFormat, func(row *model.Row) error { utcRows[row.ID] = *row; return nil }); err != nil {
		return probe, err
	}
	compareDates := func(column string, utc, shifted model.LocalTime) {
		probe.hasShifted[column] = probe.hasShifted[column] || shifted-utc == probeShift
		probe.hasUnshifted[column] = probe.hasUnshifted[column] || shifted == utc && utc >= model.MinLocalTime
	}
	query.Offset = probeOffset
	err = s.decodeRows(ctx, query, rowFormat, func(row *model.Row) error {
		compareDates("start_date", utcRows[row.ID].Start, row.Start)
		compareDates("end_date", utcRows[row.ID].End, row.End)
		return nil
	})
	return probe, err
}

// listProbeRanges returns the lowest and highest ids of the table, and the first and last id of each branch of its
// view. A column that was added later is null in the oldest rows.
func (s *Source) listProbeRanges(ctx context.Context, kind model.Kind) ([]idrange.Range, error) {
	const sampleSize = 100
	firstSpan, err := s.CountRows(ctx, kind, []idrange.Range{idrange.All}, sampleSize)
	if err != nil || firstSpan.Rows == 0 {
		return nil, err
	}
	branchBounds, err := s.listBounds(ctx, kind)
	tableBounds := firstSpan.Range
	var ids []int64
	for _, bounds := range branchBounds {
		tableBounds = tableBounds.Cover(bounds)
		ids = append(ids, bounds.First, bounds.Last)
	}
	slices.Sort(ids)
	ends := idrange.Union([]idrange.Range{firstSpan.Range}, []idrange.Range{tableBounds.TakeLast(sampleSize)})
	return idrange.Union(ends, idrange.Coalesce(slices.Compact(ids))), err
}

// GetDateColumnInfo implements store.Source.
func (s *Source) GetDateColumnInfo(ctx context.Context, kind model.Kind) (model.DateColumnInfo, error) {
	format, err := s.getFormat(ctx, kind)
	if err != nil {
		return model.DateColumnInfo{}, err
	}
	dates, err := s.server.GetTimeInfo(ctx)
	for _, column := range format.instants {
		dates.InstantColumns = append(dates.InstantColumns, column.Name)
	}
	return dates, err
}
