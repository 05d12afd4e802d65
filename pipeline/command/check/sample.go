package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/clock"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// A sample is sampleRangeCount ranges of rowsPerSampleRange rows, so its cost is independent of table size.
	sampleRangeCount   = 8
	rowsPerSampleRange = 1000
	// A start up to maxClockSkew in the future is attributed to unsynchronized clocks.
	maxClockSkew = 10 * time.Minute
	// With fewer than minUnitSamples tests, the speed unit is not checked.
	minUnitSamples = 10
	// A message lists at most maxListedIDs ids.
	maxListedIDs = 5
)

// readSampleRows returns a sample of the rows outside excludedIDs, in id order.
func readSampleRows(ctx context.Context, source store.Source, kind model.Kind, timeConfig model.TimeConfig, excludedIDs []int64) (rows []model.Row, err error) {
	ranges, err := clock.SampleRanges(ctx, source, kind, sampleRangeCount, rowsPerSampleRange)
	if err != nil {
		return nil, err
	}
	err = source.ReadRows(ctx, kind, timeConfig, ranges, model.AllRowsFilter, func(row *model.Row) error {
		if _, isExcluded := slices.BinarySearch(excludedIDs, row.ID); !isExcluded {
			rows = append(rows, *row)
		}
		return nil
	})
	slices.SortFunc(rows, func(a, b model.Row) int { return cmp.Compare(a.ID, b.ID) })
	return rows, err
}

// checkSampleRows checks rows for evidence that an assumption about the source's values is wrong.
func checkSampleRows(kind model.Kind, rows []model.Row, now time.Time) []inspect.Finding {
	findings := slices.Concat(checkFutureRows(kind, rows, now), checkUnreadableRows(kind, rows), checkSpeedUnit(rows))
	if len(findings) == 0 {
		return []inspect.Finding{inspect.NewSuccess("no problems found in %d sampled rows of %s", len(rows), kind.SourceTable())}
	}
	return findings
}

func checkFutureRows(kind model.Kind, rows []model.Row, now time.Time) []inspect.Finding {
	var count int64
	var latest model.Row
	for _, row := range rows {
		if row.Start > model.NewLocalTime(now.Add(maxClockSkew)) {
			count++
			if row.Start > latest.Start {
				latest = row
			}
		}
	}
	if count == 0 {
		return nil
	}
	return []inspect.Finding{inspect.Warnf(errcode.RowsInFuture, errcode.Values{Kind: string(kind), Count: count},
		"%d sampled row(s) of %s are dated in the future: id %d started at %s, and in %s it is %s",
		count, kind.SourceTable(), latest.ID, latest.Start, now.Location(), now.Format(time.DateTime))}
}

// defectDescriptions maps a column name to the description of the values that make a row unreadable.
var defectDescriptions = map[string]string{
	"start_date": "a null, zero or pre-1901 start_date",
	"ug_id":      "a ug_id that is null or not a 64-bit integer",
	"serial":     "a serial that is null, empty, too long or not UTF-8",
	"type":       "a type other than 1 (download) and 2 (upload)",
}

func checkUnreadableRows(kind model.Kind, rows []model.Row) (findings []inspect.Finding) {
	byColumn := map[string][]int64{}
	for _, row := range rows {
		if column := row.UnreadableColumn(kind); column != "" {
			byColumn[column] = append(byColumn[column], row.ID)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(byColumn)) {
		ids := byColumn[column]
		defect := cmp.Or(defectDescriptions[column], "a value of "+column+" that cannot be stored unchanged")
		values := errcode.Values{Kind: string(kind), Name: column, Count: int64(len(ids)), IDs: ids[:min(len(ids), maxListedIDs)]}
		findings = append(findings, inspect.Failf(errcode.RowsUnreadable, values,
			"%d sampled row(s) of %s have %s, among them ids %v", values.Count, kind.SourceTable(), defect, values.IDs))
	}
	return findings
}

// checkSpeedUnit detects a constant factor between the recorded speeds and those implied by bytes and duration.
func checkSpeedUnit(rows []model.Row) []inspect.Finding {
	var ratios []float64
	for _, row := range rows {
		if row.SpeedKbps.Int64 > 0 && row.Bytes.Int64 > 0 && row.Start >= model.MinLocalTime && row.End > row.Start {
			impliedKbps := float64(row.Bytes.Int64) * 8 / float64(row.End-row.Start)
			ratios = append(ratios, impliedKbps/float64(row.SpeedKbps.Int64))
		}
	}
	if len(ratios) < minUnitSamples {
		return nil
	}
	slices.Sort(ratios)
	low := ratios[len(ratios)/4]
	median := ratios[len(ratios)/2]
	high := ratios[len(ratios)*3/4]
	if median > 0.5 && median < 2 || high > 2*low {
		return nil
	}
	return []inspect.Finding{inspect.Warnf(errcode.SpeedUnitWrong, errcode.Values{Kind: string(model.Speed)},
		"in %s, bytes and duration imply %.4g times the recorded speed, so speed may not be in Kbps", model.Speed.SourceTable(), median)}
}
