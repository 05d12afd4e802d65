// Package stage connects the stages below it: read, rank, convert (map), insert (and commit) and finalize.
package stage

import (
	"cmp"
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
	"github.com/fccimport/fccimport/pipeline/stage/finalize"
	"github.com/fccimport/fccimport/pipeline/stage/rank"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/stage/sourcecheck"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Input runs the stages before the first insert, which an attempt and a plan share. Close it.
type Input struct {
	reader       *read.Reader
	control      store.Control
	target       store.Target
	spoolOptions spool.Options
	excludedIDs  []int64

	// SkipsArchiveCheck is set by a caller that has looked for hidden archived tests itself.
	SkipsArchiveCheck bool

	// Scan and Campaigns are set by ScanSource.
	Scan      *read.Scan
	Campaigns *model.Campaigns
	Devices   *finalize.DeviceResolver
}

// NewInput returns the input of reader's kind. It retries calls to control and target by reader's policy.
func NewInput(reader *read.Reader, control store.Control, target store.Target, spoolOptions spool.Options) *Input {
	control = store.NewRetryingControl(control, reader.Retry)
	return &Input{
		reader: reader, control: control, target: store.NewRetryingTarget(target, reader.Retry), spoolOptions: spoolOptions,
		Devices: finalize.NewDeviceResolver(reader, control),
	}
}

// CheckTables checks the tables of the control database and ClickHouse.
func (in *Input) CheckTables(ctx context.Context) error {
	if err := in.control.CheckTables(ctx); err != nil {
		return err
	}
	return in.target.CheckTable(ctx, in.reader.Kind)
}

// Close releases the spool.
func (in *Input) Close() {
	if in.Scan != nil {
		in.Scan.Close()
	}
}

// RemoveSpool deletes the spool's file, so that no later attempt resumes from it.
func (in *Input) RemoveSpool() {
	if in.Scan != nil {
		in.Scan.Spool.Remove()
	}
}

// ScanSource runs the read stage for the pass in current. It returns the newest start seen in the source.
func (in *Input) ScanSource(ctx context.Context, current *model.ImportState, options read.Options) (model.LocalTime, error) {
	targetIndex, err := in.reader.LoadTargetIndex(ctx, in.target)
	if err != nil {
		return 0, err
	}
	anchors, err := in.control.ListAnchors(ctx, current.Kind)
	if err != nil {
		return 0, err
	}
	checker := sourcecheck.New(in.reader, in.control, in.target, anchors)
	if err := checker.CheckStoredRows(ctx, targetIndex); err != nil {
		return 0, err
	}
	if !in.SkipsArchiveCheck {
		if err := checker.CheckArchivedRows(ctx, nil); err != nil {
			return 0, err
		}
	}
	options.Scope = current.Scope()
	options.Spool = in.spoolOptions
	options.FutureFrom = model.NewLocalTime(current.Now.In(in.reader.TimeConfig.Zone)) + 2*model.Day
	newestStart, err := targetIndex.FindLatestStart(ctx, options.FutureFrom)
	if err != nil {
		return 0, err
	}
	in.excludedIDs, err = in.control.ListExcludedIDs(ctx, current.Kind)
	if err != nil {
		return 0, err
	}
	if err := in.reader.CheckBranchIDs(ctx, in.excludedIDs); err != nil {
		return 0, err
	}
	options.ExcludedIDs = in.excludedIDs
	in.Scan, err = targetIndex.Scan(ctx, options)
	if err != nil {
		return 0, err
	}
	if err := in.loadCampaigns(ctx, anchors); err != nil {
		return 0, err
	}
	in.Scan.Warnings = checker.ListWarnings()
	// The highest ids may be one device's delayed uploads, so also use the newest row of the scan.
	return max(newestStart, in.Scan.LatestStart), checker.CheckScannedRows(ctx, current, in.Scan, in.Campaigns)
}

// CountBacklog counts the backlog below watermark without excludedIDs, which must be ascending. onRow may be nil.
func (in *Input) CountBacklog(ctx context.Context, watermark model.LocalTime, excludedIDs []int64,
	onRow func(row *model.Row, windowEnd model.LocalTime, isSelected bool),
) (model.Backlog, error) {
	targetIndex, err := in.reader.LoadTargetIndex(ctx, in.target)
	if err != nil {
		return model.Backlog{}, err
	}
	// With From equal to Cutoff the scope selects no row, so every missing row counts as backlog.
	scope := model.Scope{From: watermark, Cutoff: watermark, Watermark: watermark}
	in.Scan, err = targetIndex.Scan(ctx, read.Options{Scope: scope, FutureFrom: model.MaxLocalTime, ExcludedIDs: excludedIDs, Spool: in.spoolOptions, OnBacklogRow: onRow})
	if err != nil {
		return model.Backlog{}, err
	}
	anchors, err := in.control.ListAnchors(ctx, in.reader.Kind)
	if err != nil {
		return model.Backlog{}, err
	}
	if err := in.loadCampaigns(ctx, anchors); err != nil {
		return model.Backlog{}, err
	}
	counts, err := in.Scan.CountRows(in.Campaigns, model.Cursor{})
	if err != nil {
		return model.Backlog{}, err
	}
	return counts.CurrentBacklog, nil
}

// loadCampaigns must run after the scan, so that the loaded groups include the group of every scanned row.
func (in *Input) loadCampaigns(ctx context.Context, anchors []model.Anchor) (err error) {
	var groups model.Groups
	if in.Scan.Spool.RowCount() > 0 {
		groups, err = in.reader.ListGroups(ctx)
	}
	resultGroupIDs := map[int64]bool{}
	for _, anchor := range anchors {
		resultGroupIDs[anchor.GroupID] = true
	}
	for _, serial := range in.Scan.Spool.Serials() {
		resultGroupIDs[serial.GroupID] = true
	}
	if !groups.TasksMatch(resultGroupIDs) {
		groups.Durations = nil // The join of ug_task is wrong, so a match would be accidental.
	}
	in.Campaigns = model.NewCampaigns(in.reader.Kind, groups)
	in.Campaigns.SetAnchors(anchors)
	return err
}

// FindUnstorableValues lists the campaign and device values of the scanned rows that the control database cannot store.
func (in *Input) FindUnstorableValues(ctx context.Context) (values []model.UnreadableRow, err error) {
	seenGroups := map[int64]bool{}
	allSerials := in.ListCampaignSerials()
	var serials []model.CampaignSerial
	for i, serial := range in.Scan.Spool.Serials() {
		if !in.Scan.HasRows(i) {
			continue
		}
		serials = append(serials, allSerials[i])
		if campaign := in.Campaigns.GetByGroupID(serial.GroupID); !seenGroups[campaign.GroupID] && !model.IsStorable(campaign.Name.String) {
			seenGroups[campaign.GroupID] = true
			values = append(values, model.UnreadableRow{Table: "update_group", ID: campaign.GroupID, Column: "name"})
		}
	}
	devices, _, err := in.Devices.Resolve(ctx, serials)
	return append(values, in.Devices.FindUnstorableValues(devices)...), err
}

// ListCampaignSerials returns the spool's serials, with anchor ids in place of group ids. An anchor that
// does not exist yet gets a negative placeholder id, which matches no fleet.
func (in *Input) ListCampaignSerials() []model.CampaignSerial {
	groupSerials := in.Scan.Spool.Serials()
	serials := make([]model.CampaignSerial, len(groupSerials))
	placeholderIDs := map[int64]int64{}
	for i, serial := range groupSerials {
		anchorID := in.Campaigns.GetByGroupID(serial.GroupID).ID
		if anchorID == 0 {
			anchorID = cmp.Or(placeholderIDs[serial.GroupID], -int64(i+1))
			placeholderIDs[serial.GroupID] = anchorID
		}
		serials[i] = model.CampaignSerial{AnchorID: anchorID, Serial: serial.Serial}
	}
	return serials
}

// NewRanker returns the rank stage for the rows whose cursor is in (after, until].
func (in *Input) NewRanker(after, until model.Cursor) *rank.Ranker {
	scope := in.Scan.Scope
	scope.After = after
	stores := rank.Stores{Activations: in.control, Target: in.target}
	return rank.New(in.reader.Kind, stores, in.Scan.OpenRows(after, until), len(in.Scan.Spool.Serials()), scope, in.Campaigns, in.reader.TimeConfig.Zone)
}
