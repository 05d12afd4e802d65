package state

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Request holds the parameters of a start.
type Request struct {
	Kinds    []model.Kind
	Backfill bool
	// Before is an upper bound on the cutoff. Zero means no bound.
	Before model.LocalTime
	// AcceptLoss lets a backfill or a resumed pass continue although ClickHouse has lost rows.
	AcceptLoss bool
	// AcceptViewsChange lets a pass read through other views than the stored rows were read through.
	AcceptViewsChange bool
	// ExpectedRevision, unless nil, refuses the start if the import state has changed since a client read it.
	ExpectedRevision *int64
}

// Environment is what a pass records about the process that runs it.
type Environment struct {
	Zone                            *time.Location
	ViewsHash, ToolVersion, SQLHash string
	ConfiguredRate                  int64
	// MaxCutoffs bounds the cutoff of a new pass, for the kinds that it has.
	MaxCutoffs map[model.Kind]model.LocalTime
}

// Start is a request, and the import states of both kinds on which it is decided.
type Start struct {
	Request
	Environment
	States []model.ImportState
}

// Check rejects a start as a whole, before any lease is acquired.
func (s *Start) Check() error {
	for _, current := range s.States {
		if s.Before == 0 || !slices.Contains(s.Kinds, current.Kind) || !current.IsResumable() || current.Backfill {
			continue
		}
		if ComputeCutoff(current.StartedAt, s.Zone, s.Before, current.Watermark) != current.Cutoff {
			day := current.Cutoff.Time().Format(time.DateOnly)
			return errcode.CutoffFixed.Conflictf(errcode.Values{Kind: string(current.Kind), PassID: current.ID, Name: day},
				"unfinished %s pass %d has stored rows, so its cutoff %s cannot change", current.Kind, current.ID, day)
		}
	}
	return model.CheckZone(s.States, s.Zone)
}

// Acquire acquires the lease of kind, and resumes its unfinished pass or begins a new one.
func Acquire(ctx context.Context, options Options, start *Start, kind model.Kind) (*Lease, error) {
	current := SelectKind(start.States, kind)
	if err := cmp.Or(checkRevision(current, start.ExpectedRevision), current.CheckNoUndo(), CheckAvailable(current, options.StaleAfter)); err != nil {
		return nil, err
	}
	next, err := start.BuildNextState(kind)
	if err != nil {
		return nil, err
	}
	viewsErr := CheckViews(current, start.ViewsHash)
	if viewsErr != nil && !start.AcceptViewsChange {
		return nil, viewsErr
	}
	options.Retry.Log = options.Retry.Log.With("pass", next.ID)
	if viewsErr != nil {
		next.Warnings = append(next.Warnings, fmt.Sprintf("a change of the views file was accepted: its hash was %s, and is %s",
			cmp.Or(current.ViewsHash, "none"), cmp.Or(start.ViewsHash, "none")))
	}
	lease, err := acquireLease(ctx, options, next)
	if err != nil {
		return nil, err
	}
	return lease, nil
}

// CheckViews returns a conflict if the kind has stored rows, and its last attempt had other views.
func CheckViews(current *model.ImportState, viewsHash string) error {
	// RecordedZone is set with the first batch, and cleared when all rows are undone.
	if current.RecordedZone == "" || current.ViewsHash == viewsHash {
		return nil
	}
	return errcode.ViewsChanged.Conflictf(errcode.Values{Kind: string(current.Kind), Name: current.ViewsHash},
		"the views file has the hash %.12s, but the stored %s rows were read with the hash %.12s; other views could store other values",
		cmp.Or(viewsHash, "none"), current.Kind, cmp.Or(current.ViewsHash, "none"))
}

// BuildNextState returns the import state that the start would write for kind: the current pass if it
// is unfinished, and otherwise a new pass.
func (s *Start) BuildNextState(kind model.Kind) (model.ImportState, error) {
	next := *SelectKind(s.States, kind)
	values := errcode.Values{Kind: string(kind), PassID: next.ID}
	switch {
	case !next.IsResumable() && s.continuesPass(&next):
		next = replacePass(&next, next.Pass)
		next.MaxID = sql.NullInt64{} // Only a stored row fixes it.
	case !next.IsResumable():
		next = replacePass(&next, s.newPass(&next))
	case next.Backfill && !s.Backfill:
		return next, errcode.BackfillUnfinished.Conflictf(values, "%s backfill %d is unfinished", kind, next.ID)
	case !next.Backfill && s.Backfill:
		return next, errcode.PassUnfinished.Conflictf(values, "%s pass %d is unfinished", kind, next.ID)
	}
	next.State = model.Running
	next.Phase = model.Waiting
	next.LastError = ""
	next.LastErrorCode = ""
	next.LastErrorValues = errcode.Values{}
	next.FinishedAt = time.Time{}
	next.ToolVersion = s.ToolVersion
	next.SQLHash = s.SQLHash
	next.ViewsHash = s.ViewsHash
	next.ConfiguredRate = s.ConfiguredRate
	next.Attempts++
	return next, nil
}

// continuesPass reports whether the start requests nothing other than the unfinished pass in current.
func (s *Start) continuesPass(current *model.ImportState) bool {
	isSameCutoff := s.Before == 0 || s.Backfill || ComputeCutoff(current.StartedAt, s.Zone, s.Before, current.Watermark) == current.Cutoff
	return current.IsUnfinished() && current.Backfill == s.Backfill && current.Zone == s.Zone.String() && isSameCutoff
}

// replacePass returns the fields of current that outlast a pass, with another pass and no checkpoint.
func replacePass(current *model.ImportState, pass model.Pass) model.ImportState {
	return model.ImportState{
		Pass: pass, Revision: current.Revision, Now: current.Now, InstallationID: current.InstallationID,
		RecordedZone: current.RecordedZone, RecordedTimestampMode: current.RecordedTimestampMode,
		Watermark: current.Watermark, WatermarkID: current.WatermarkID, StoredRows: current.StoredRows,
		Backlog: current.Backlog, Ledger: current.Ledger, SourceNewestStart: current.SourceNewestStart, MaxUndonePassID: current.MaxUndonePassID,
	}
}

func (s *Start) newPass(current *model.ImportState) model.Pass {
	var id int64
	for _, other := range s.States {
		id = max(id, other.ID+1, other.MaxUndonePassID+1)
	}
	// Speed passes get odd ids and latency passes even ids, so the two kinds allocate ids independently.
	id += (id + 1 + int64(slices.Index(model.Kinds(), current.Kind))) % 2
	pass := model.Pass{ID: id, Kind: current.Kind, Backfill: s.Backfill, Zone: s.Zone.String(), StartedAt: current.Now.Truncate(time.Millisecond)}
	if s.Backfill {
		pass.Cutoff = current.Watermark
	} else {
		pass.From = current.Watermark
		pass.Cutoff = ComputeCutoff(current.Now, s.Zone, s.Before, current.Watermark)
		if maxCutoff, isBounded := s.MaxCutoffs[current.Kind]; isBounded {
			pass.Cutoff = max(min(pass.Cutoff, maxCutoff), current.Watermark)
		}
	}
	return pass
}

// ComputeCutoff returns the local midnight that starts the day before startedAt, at most before (unless
// zero) and at least watermark. Every window with a row below it has ended, for any window time.
func ComputeCutoff(startedAt time.Time, zone *time.Location, before, watermark model.LocalTime) model.LocalTime {
	midnight := model.NewLocalTime(startedAt.In(zone)).Truncate(model.Day) - model.Day
	if before != 0 {
		midnight = min(midnight, before)
	}
	return max(midnight, watermark)
}
