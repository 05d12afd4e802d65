// Package clock resolves the time zone and timestamp mode of the source's date columns.
package clock

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// ParseTimestampMode parses FCC_SOURCE_TIMESTAMPS case-insensitively. Blank text gives "", which selects automatic detection.
func ParseTimestampMode(text string) (model.TimestampMode, error) {
	switch mode := model.TimestampMode(strings.ToUpper(strings.TrimSpace(text))); mode {
	case "", model.TimestampInstant, model.TimestampLocal:
		return mode, nil
	}
	return "", fmt.Errorf("%.40q is neither instant nor local", text)
}

// GetRecordedMode returns the timestamp mode of kind's imported rows, or "" if there are none.
func GetRecordedMode(states []model.ImportState, kind model.Kind) model.TimestampMode {
	for _, state := range states {
		if state.Kind == kind && state.RecordedZone != "" {
			// Version 0.1.0 supported only TimestampLocal, and recorded no mode.
			return cmp.Or(state.RecordedTimestampMode, model.TimestampLocal)
		}
	}
	return ""
}

// ResolveTimeConfig determines the time config of kind, and sets its mode on source. It returns a
// conflict if configured contradicts states, or if the operator must select the mode.
func ResolveTimeConfig(ctx context.Context, source store.Source, states []model.ImportState, kind model.Kind, configured model.TimeConfig) (model.TimeConfig, error) {
	resolved, err := selectTimeConfig(ctx, source, states, kind, configured)
	if err == nil {
		source.SetTimestampMode(kind, resolved.TimestampMode)
	}
	return resolved, err
}

func selectTimeConfig(ctx context.Context, source store.Source, states []model.ImportState, kind model.Kind, configured model.TimeConfig) (model.TimeConfig, error) {
	recordedMode := GetRecordedMode(states, kind)
	resolved := model.TimeConfig{Zone: configured.Zone, TimestampMode: cmp.Or(recordedMode, configured.TimestampMode)}
	if err := model.CheckZone(states, configured.Zone); err != nil {
		return resolved, err
	}
	if resolved.TimestampMode != "" && cmp.Or(configured.TimestampMode, recordedMode) == resolved.TimestampMode {
		return resolved, nil
	}
	columnInfo, err := source.GetDateColumnInfo(ctx, kind)
	switch {
	case err != nil:
		return resolved, fmt.Errorf("inspect date columns of %s: %w", kind.SourceTable(), err)
	case len(columnInfo.InstantColumns) == 0:
		// If the column is later converted to TIMESTAMP, this mode still yields the same local times.
		resolved.TimestampMode = cmp.Or(resolved.TimestampMode, model.TimestampLocal)
		return resolved, nil
	case recordedMode != "":
		return resolved, errcode.TimestampModeChanged.Conflictf(errcode.Values{Kind: string(kind), Name: FormatMode(recordedMode)},
			"rows of %s were imported in the timestamp mode %s, and it is now %s, which would shift new rows against them",
			kind.SourceTable(), FormatMode(recordedMode), FormatMode(configured.TimestampMode))
	}
	resolved.TimestampMode = model.TimestampInstant
	return resolved, checkModesMatch(ctx, source, kind, configured.Zone, columnInfo)
}

// FormatMode returns mode in lowercase, as FCC_SOURCE_TIMESTAMPS is documented.
func FormatMode(mode model.TimestampMode) string { return strings.ToLower(string(mode)) }

// checkModesMatch returns a conflict unless both modes yield the same local times.
func checkModesMatch(ctx context.Context, source store.Source, kind model.Kind, zone *time.Location, columnInfo model.DateColumnInfo) error {
	sample, err := findDateSample(ctx, source, kind, zone)
	if err != nil || columnInfo.ServerMatchesZone(zone) && (sample == nil || sample.asInstant == sample.asLocal) {
		return err
	}
	var example string
	if sample != nil {
		example = fmt.Sprintf(". The %s of id %d is %s in the mode instant, and %s in the mode local", sample.column, sample.id, sample.asInstant, sample.asLocal)
	}
	column := kind.SourceTable() + "." + columnInfo.InstantColumns[0]
	return errcode.TimestampModeRequired.Conflictf(errcode.Values{Kind: string(kind), Name: column},
		"%s holds an instant, and the server (time zone %s) does not show it in the source's zone, %s%s", column, columnInfo.ServerZone, zone, example)
}
