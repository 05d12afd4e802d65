package plan

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Build runs the read, rank and convert stages of the next or the resumable pass. It writes to no database.
func Build(ctx context.Context, config pipeline.Config, kind model.Kind, before model.LocalTime) (*Plan, error) {
	policy := config.NewPolicy(kind)
	target := store.NewRetryingTarget(config.Target, policy)
	states, err := store.NewRetryingControl(config.Control, policy).ListImportStates(ctx)
	if err != nil {
		return nil, err
	}
	next, err := buildNextState(ctx, target, config.NewStart(states, pipeline.Request{Kinds: []model.Kind{kind}, Before: before}))
	if err != nil {
		return nil, err
	}
	reader, err := config.NewReader(ctx, policy, states, kind)
	if err != nil {
		return nil, err
	}
	input := config.NewInput(reader)
	defer input.Close()
	if err := input.CheckTables(ctx); err != nil {
		return nil, err
	}
	if _, err := input.ScanSource(ctx, &next, read.Options{CountAfterCutoff: true, MaxReported: math.MaxInt}); err != nil {
		return nil, err
	}
	next.MaxID = input.Scan.Scope.MaxID
	p := New(&next, config.Zone)
	p.Coverage, err = policy.Do(ctx, func(ctx context.Context) (model.SourceCoverage, error) { return config.Source.GetCoverage(ctx, kind) })
	if err != nil {
		return nil, err
	}
	if err := state.CheckViews(state.SelectKind(states, kind), config.Views.Hash); err != nil {
		p.Warnings = append(p.Warnings, "a start would be refused: "+err.Error())
	}
	if err := p.addScan(ctx, input, next.Cursor); err != nil {
		return nil, err
	}
	hasRows, err := p.AddRows(ctx, input.NewRanker(next.Cursor, model.MaxCursor), len(input.Scan.Spool.Serials()), convert.NewMapper(kind, config.Zone))
	if err != nil {
		return nil, err
	}
	storedSerials, err := target.ListPassSerials(ctx, kind, next.ID)
	if err != nil {
		return nil, err
	}
	p.DevicesUnresolved, err = countUnresolvedDevices(ctx, input, storedSerials, hasRows)
	return p, err
}

// buildNextState returns the import state that the next start, or a resumed backfill, would begin with.
func buildNextState(ctx context.Context, target store.BatchStore, start *state.Start) (model.ImportState, error) {
	current := state.SelectKind(start.States, start.Kinds[0])
	start.Backfill = current.IsResumable() && current.Backfill
	if err := cmp.Or(current.CheckNoUndo(), start.Check()); err != nil {
		return model.ImportState{}, err
	}
	next, err := start.BuildNextState(current.Kind)
	if err != nil || !next.Pending.Exists() {
		return next, err
	}
	// The scan skips the rows of a pending batch that ClickHouse has stored, so count them here.
	stats, err := target.GetBatchStats(ctx, next.Kind, next.NextBatchID())
	next.AddBatch(stats, true)
	return next, err
}

func (p *Plan) addScan(ctx context.Context, input *stage.Input, cursor model.Cursor) error {
	unstorableValues, err := input.FindUnstorableValues(ctx)
	if err != nil {
		return err
	}
	scan := input.Scan
	counts, err := scan.CountRows(input.Campaigns, cursor)
	if err != nil {
		return err
	}
	p.RowsBeyondCutoff = scan.AfterCutoffCount
	p.RowsLateSkipped = counts.LateRows
	p.BacklogRows = counts.RemainingBacklog.Rows
	p.BacklogRowsWaiting = counts.RemainingBacklog.Waiting
	p.Unreadable = append(append(p.Unreadable, scan.Unreadable.ListRetained()...), unstorableValues...)
	p.UnreadableBacklog = append(p.UnreadableBacklog, scan.UnreadableBacklog.ListRetained()...)
	p.Warnings = append(p.Warnings, counts.Warnings...)
	return nil
}

// countUnresolvedDevices counts the serials of the whole pass that resolve to no fleet device.
func countUnresolvedDevices(ctx context.Context, input *stage.Input, storedSerials []model.CampaignSerial, hasRows []bool) (int64, error) {
	serials := model.IndexBy(storedSerials, func(serial model.CampaignSerial) model.CampaignSerial { return serial })
	for i, serial := range input.ListCampaignSerials() {
		if hasRows[i] {
			serials[serial] = serial
		}
	}
	_, unresolvedSerials, err := input.Devices.Resolve(ctx, slices.Collect(maps.Keys(serials)))
	return int64(len(unresolvedSerials)), err
}
