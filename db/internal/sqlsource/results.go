package sqlsource

import (
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/views"
)

// formatStatementName substitutes kind into the statement name format.
func formatStatementName(format string, kind model.Kind) string {
	return fmt.Sprintf(format, map[model.Kind]string{model.Speed: "Speed", model.Latency: "Latency"}[kind])
}

// padRanges pads ranges with empty ranges to one of a few fixed lengths, so that the server has few
// distinct statements to parse.
func padRanges(ranges []idrange.Range) []idrange.Range {
	for _, length := range []int{1, 4, 16, 64, store.MaxRanges} {
		if len(ranges) <= length {
			return append(slices.Clip(ranges), slices.Repeat([]idrange.Range{{First: 2, Last: 1}}, length-len(ranges))...)
		}
	}
	return ranges
}

// RepeatLine replaces the line of statement that matches pattern with rangeCount copies, each built by formatLine.
func RepeatLine(statement string, line *regexp.Regexp, rangeCount int, separator string, formatLine func(line string, index int) string) string {
	return line.ReplaceAllStringFunc(statement, func(match string) string {
		copies := make([]string, rangeCount)
		for i := range copies {
			copies[i] = formatLine(match, i)
		}
		return strings.Join(copies, " "+separator+"\n")
	})
}

// parseIDRange parses the minimum and maximum id, which are null if there is no row.
func parseIDRange(kind model.Kind, first, last driver.Value) (ids idrange.Range, found bool, err error) {
	var bounds [2]int64
	for i, value := range []driver.Value{first, last} {
		id, ok := resultrows.ParseInteger(value)
		if !ok {
			return ids, false, resultrows.NewInvalidIntegerError(kind.SourceTable(), value, "id", value)
		}
		bounds[i] = id.Int64
		found = id.Valid
	}
	return idrange.Range{First: bounds[0], Last: bounds[1]}, found, nil
}

// GetIDBounds implements store.Source. It returns an error for an id that is null or not an int64.
func (s *Source) GetIDBounds(ctx context.Context, kind model.Kind) (ids idrange.Range, found bool, err error) {
	branchBounds, err := s.listBounds(ctx, kind)
	if err != nil || len(branchBounds) == 0 {
		return ids, false, err
	}
	ids = branchBounds[0]
	for _, bounds := range branchBounds {
		ids = ids.Cover(bounds)
	}
	return ids, true, nil
}

// listBounds returns the lowest and highest id of the table, or of each branch of its view, unless that is empty.
func (s *Source) listBounds(ctx context.Context, kind model.Kind) (branchBounds []idrange.Range, err error) {
	call := Call{Name: formatStatementName("Get%sBounds", kind), InUTC: s.readsInUTC(kind)}
	query := s.buildQuery(call)
	if branches := s.findBranches(kind.SourceTable()); len(branches) > 0 {
		query = s.buildBranchQuery(call, branches)
	}
	err = s.queryRows(ctx, query, func(values []driver.Value) error {
		if values[2] != nil {
			return resultrows.NewInvalidIntegerError(kind.SourceTable(), nil, "id", nil)
		}
		ids, found, err := parseIDRange(kind, values[0], values[1])
		if found {
			branchBounds = append(branchBounds, ids)
		}
		return err
	})
	return branchBounds, err
}

// CountRows implements store.Source.
func (s *Source) CountRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (span idrange.Span, err error) {
	if len(s.findBranches(kind.SourceTable())) > 0 {
		return s.countBranchRows(ctx, kind, ranges, limit)
	}
	call := Call{Name: formatStatementName("Count%s", kind), Ranges: padRanges(ranges), Args: []Arg{{"row_limit", limit}}, InUTC: s.readsInUTC(kind)}
	err = s.queryRows(ctx, s.buildQuery(call), func(values []driver.Value) (err error) {
		rows, _ := resultrows.ParseInteger(values[0])
		span.Rows = rows.Int64
		span.Range, _, err = parseIDRange(kind, values[1], values[2])
		return err
	})
	return span, err
}

// newReadCall returns the call that reads the rows matching filter, whose bounds it widens to whole seconds.
func newReadCall(kind model.Kind, ranges []idrange.Range, filter model.Filter) Call {
	before := (max(filter.Before, model.MinLocalTime) + model.Second - 1).Truncate(model.Second)
	return Call{Name: formatStatementName("Read%s", kind), Ranges: padRanges(ranges), Args: []Arg{
		{"before_date", min(before, model.MaxLocalTime)}, {"or_from_date", max(filter.OrFrom, model.MinLocalTime).Truncate(model.Second)},
	}}
}

// ReadRows implements store.Source.
func (s *Source) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit func(*model.Row) error) error {
	call, rowFormat, err := s.prepareRead(ctx, kind, timeConfig, ranges, filter)
	if err != nil {
		return err
	}
	if filter.AnyOrder {
		call.Name = formatStatementName("ReadUnordered%s", kind)
		call.Args = nil
	}
	return s.decodeRows(ctx, s.buildQuery(call), rowFormat, func(row *model.Row) error {
		if !filter.Matches(row.Start) {
			return nil
		}
		return emit(row)
	})
}

// prepareRead returns the call that reads at least the rows that filter selects, and the format of its result.
func (s *Source) prepareRead(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter) (Call, resultrows.Format, error) {
	sourceFormat, err := s.getFormat(ctx, kind)
	if err != nil {
		return Call{}, resultrows.Format{}, err
	}
	if sourceFormat.mixedColumn != "" && timeConfig.TimestampMode == model.TimestampInstant {
		name := kind.SourceTable() + "." + sourceFormat.mixedColumn
		return Call{}, resultrows.Format{}, errcode.SourceDatesMixed.Errorf(errcode.Values{Name: name}, "%s holds an instant in some rows and a local time in others", name)
	}
	inUTC := func(name string) bool {
		return timeConfig.TimestampMode == model.TimestampInstant && slices.ContainsFunc(sourceFormat.instants, func(c views.Column) bool { return c.Name == name })
	}
	rowFormat := resultrows.Format{Kind: kind, TextStatus: sourceFormat.textStatus, StartInUTC: inUTC("start_date"), EndInUTC: inUTC("end_date"), Zone: timeConfig.Zone}
	queryFilter := filter
	if rowFormat.StartInUTC {
		queryFilter = resultrows.FilterToUTC(model.Filter{Before: max(filter.Before, model.MinLocalTime+model.Day), OrFrom: filter.OrFrom}, timeConfig.Zone)
	}
	call := newReadCall(kind, ranges, queryFilter)
	call.Instants = sourceFormat.instants
	call.InUTC = rowFormat.StartInUTC || rowFormat.EndInUTC
	return call, rowFormat, nil
}

func (s *Source) decodeRows(ctx context.Context, query Query, format resultrows.Format, emit func(*model.Row) error) error {
	decoder := resultrows.NewDecoder(format)
	return s.forEachRow(ctx, query, func(values []driver.Value) error {
		row, err := decoder.Decode(values)
		if err != nil {
			return err
		}
		if err := emit(row); err != nil {
			return resultrows.EmitError{Err: err}
		}
		return nil
	})
}
