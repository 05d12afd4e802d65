package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// PassRecord is the API representation of a pass. Times are in UTC, and unknown values are nil.
type PassRecord struct {
	ID         int64       `json:"id"`
	Kind       model.Kind  `json:"kind"`
	Backfill   bool        `json:"backfill"`
	Outcome    model.State `json:"outcome"`
	Zone       string      `json:"zone"`
	From       *time.Time  `json:"from"`
	Cutoff     *time.Time  `json:"cutoff"`
	MaxID      *int64      `json:"ceiling"`
	StartedAt  time.Time   `json:"startedAt"`
	FinishedAt *time.Time  `json:"finishedAt"`
	Attempts   int64       `json:"attempts"`
	model.Counters
	RowsLost    int64    `json:"rowsLost"`
	Warnings    []string `json:"warnings"`
	LastError   *string  `json:"lastError"`
	ToolVersion string   `json:"toolVersion"`
	SQLHash     string   `json:"sqlHash"`

	DisplayState state.DisplayState `json:"displayState"`

	FromDay            *string      `json:"fromDay"` // YYYY-MM-DD in the source's time zone
	CutoffDay          *string      `json:"cutoffDay"`
	BacklogRows        *int64       `json:"rowsOwed"` // at the end of the pass
	BacklogRowsWaiting *int64       `json:"rowsOwedWaiting"`
	ActiveSeconds      *float64     `json:"workedSeconds"`
	UnresponsiveSince  *time.Time   `json:"silentSince"`
	ViewsHash          *string      `json:"viewsHash"`
	UndoneAt           *time.Time   `json:"undoneAt"`
	UndoneBy           *string      `json:"undoneBy"`
	UndoReason         *string      `json:"undoReason"`
	Login              *model.Login `json:"login"`
	UndoLogin          *model.Login `json:"undoLogin"`
}

// ListPasses lists the history of the kinds, newest first.
func (s *Service) ListPasses(ctx context.Context, kinds []model.Kind, page store.Page) ([]PassRecord, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var kindFilter model.Kind
	if len(kinds) == 1 {
		kindFilter = kinds[0]
	}
	passes, err := s.config.Control.ListPasses(ctx, kindFilter, page)
	if err != nil {
		return nil, fmt.Errorf("list passes of %v: %w", kinds, err)
	}
	states, err := s.config.Control.ListImportStates(ctx)
	if err != nil {
		return nil, fmt.Errorf("list import states: %w", err)
	}
	records := make([]PassRecord, len(passes))
	for i, archived := range passes {
		current := state.SelectKind(states, archived.Kind)
		pass := state.MergeCurrentPass(archived, current)
		var unresponsiveSince *time.Time
		if pass.State == model.Running {
			unresponsiveSince = s.getUnresponsiveSince(current)
		}
		zone := s.resolveZone(pass.Zone)
		records[i] = PassRecord{
			ID: pass.ID, Kind: pass.Kind, Backfill: pass.Backfill, Outcome: pass.State, Zone: pass.Zone,
			DisplayState: state.DerivePassDisplayState(&pass, current, s.config.StaleAfter),
			From:         model.OptionalTime(zone.UTC(pass.From)), Cutoff: model.OptionalTime(zone.UTC(pass.Cutoff)),
			MaxID:     model.PointerIf(pass.MaxID.Int64, pass.MaxID.Valid),
			StartedAt: pass.StartedAt.UTC(), FinishedAt: model.OptionalTime(pass.FinishedAt), Attempts: pass.Attempts,
			Counters: pass.Counters, RowsLost: pass.RowsLost, Warnings: append([]string{}, pass.Warnings...),
			LastError: model.Optional(pass.LastError), ToolVersion: pass.ToolVersion, SQLHash: pass.SQLHash,
			FromDay: model.OptionalDay(pass.From), CutoffDay: model.OptionalDay(pass.Cutoff), UnresponsiveSince: unresponsiveSince,
			BacklogRows: model.PointerIf(pass.BacklogAfter.Rows, pass.BacklogAfter.Counted), BacklogRowsWaiting: model.PointerIf(pass.BacklogAfter.Waiting, pass.BacklogAfter.Counted),
			ActiveSeconds: model.Optional(pass.ActiveDuration.Seconds()), ViewsHash: model.Optional(pass.ViewsHash),
			UndoneAt: model.OptionalTime(pass.Undone.At), UndoneBy: model.Optional(pass.Undone.By), UndoReason: model.Optional(pass.Undone.Reason),
			Login: model.Optional(pass.Login), UndoLogin: model.Optional(pass.Undone.Login),
		}
	}
	return records, nil
}
