package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// DayRange is a range of days, as YYYY-MM-DD in the source's time zone.
type DayRange struct {
	FirstDay string `json:"firstDay"`
	LastDay  string `json:"lastDay"`
}

// ListBacklogDays returns the days on which a window of anchor begins that had backlog rows at the last scan.
func (s *Service) ListBacklogDays(ctx context.Context, anchor model.Anchor) ([]DayRange, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	states, err := s.config.Control.ListImportStates(ctx)
	if err != nil {
		return nil, fmt.Errorf("list import states: %w", err)
	}
	summary, err := s.loadBacklogSummary(ctx, state.SelectKind(states, anchor.Kind))
	formatDay := func(day int64) string { return (model.LocalTime(day) * model.Day).Time().Format(time.DateOnly) }
	dayRanges := []DayRange{}
	for _, days := range summary.ListDays(anchor) {
		dayRanges = append(dayRanges, DayRange{formatDay(days.First), formatDay(days.Last)})
	}
	return dayRanges, err
}

func (s *Service) loadBacklogSummary(ctx context.Context, current *model.ImportState) (state.BacklogSummary, error) {
	summary := state.DecodeBacklogSummary(current)
	if summary.UnstorableCount == 0 {
		return summary, nil
	}
	excludedIDs, err := s.config.Control.ListExcludedIDs(ctx, current.Kind)
	if err != nil {
		return summary, fmt.Errorf("list excluded ids of %s: %w", current.Kind, err)
	}
	summary.RemoveExcluded(excludedIDs)
	return summary, nil
}
