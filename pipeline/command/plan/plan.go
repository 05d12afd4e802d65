// Package plan summarizes what a pass would store. It replaces the insert stage in a dry run.
package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
	"github.com/fccimport/fccimport/pipeline/stage/rank"
)

const (
	maxSamples = 5
	pageRows   = 256
)

// Plan is what the next pass of one kind would do. Times are in UTC.
type Plan struct {
	Kind model.Kind `json:"kind"`
	// Resumes is set for an unfinished pass. The counters then cover the whole pass, while
	// Campaigns and Samples cover only its remaining rows.
	Resumes   bool       `json:"resumes"`
	Backfill  bool       `json:"backfill"`
	Zone      string     `json:"zone"`
	From      *time.Time `json:"from"`
	Cutoff    *time.Time `json:"cutoff"`
	FromDay   *string    `json:"fromDay"` // YYYY-MM-DD in the source's time zone
	CutoffDay *string    `json:"cutoffDay"`
	MaxID     *int64     `json:"ceiling"`

	Rows               int64 `json:"rows"`
	RowsLateSkipped    int64 `json:"rowsLateSkipped"`
	TierParseFailed    int64 `json:"tierParseFailed"`
	BytesOverflowCount int64 `json:"bytesOverflowCount"`
	DevicesUnresolved  int64 `json:"devicesUnresolved"`
	RowsBeyondCutoff   int64 `json:"rowsBeyondCutoff"`
	BacklogRows        int64 `json:"rowsOwed"` // after the pass completes
	BacklogRowsWaiting int64 `json:"rowsOwedWaiting"`

	Coverage model.SourceCoverage `json:"coverage"`

	Campaigns         []*Campaign           `json:"campaigns"`
	Unreadable        []model.UnreadableRow `json:"unreadable"`     // rows that would fail the pass
	UnreadableBacklog []model.UnreadableRow `json:"unreadableOwed"` // rows that would fail a backfill
	Warnings          []string              `json:"warnings"`
	Samples           []Sample              `json:"samples"`
}

// Campaign holds the planned counts of one campaign.
type Campaign struct {
	GroupID         int64   `json:"legacyUgId"`
	Name            *string `json:"name"`
	DomainID        int64   `json:"domainId"`
	WindowTime      string  `json:"windowTime"`
	Rows            int64   `json:"rows"`
	ActivationCount int64   `json:"runs"`

	lastWindow *model.Window
}

// New returns the initial plan for the pass in state.
func New(state *model.ImportState, location *time.Location) *Plan {
	zone := model.NewZone(location)
	return &Plan{
		Kind: state.Kind, Resumes: state.Attempts > 1, Backfill: state.Backfill, Zone: state.Zone,
		From: model.OptionalTime(zone.UTC(state.From)), Cutoff: model.OptionalTime(zone.UTC(state.Cutoff)),
		FromDay: model.OptionalDay(state.From), CutoffDay: model.OptionalDay(state.Cutoff),
		MaxID: model.PointerIf(state.MaxID.Int64, state.MaxID.Valid),
		Rows:  state.Rows(), TierParseFailed: state.TierParseFailed, BytesOverflowCount: state.BytesOverflowCount,
		Campaigns: []*Campaign{}, Unreadable: []model.UnreadableRow{}, UnreadableBacklog: []model.UnreadableRow{}, Warnings: []string{}, Samples: []Sample{},
	}
}

// AddRows converts and counts all rows from ranker, whose spool has memberCount members. It
// returns, by member index, whether the member has at least one row.
func (p *Plan) AddRows(ctx context.Context, ranker *rank.Ranker, memberCount int, mapper *convert.Mapper) (hasRows []bool, err error) {
	byGroup := map[int64]*Campaign{}
	byMember := make([]*Campaign, memberCount)
	var stats model.BatchStats
	var sampleRows []rank.RankedRow
	page := make([]rank.RankedRow, pageRows)
	for filledCount := pageRows; filledCount == pageRows && ctx.Err() == nil; {
		filledCount, err = ranker.Fill(page)
		if err != nil {
			return nil, err
		}
		for i := range filledCount {
			row := &page[i]
			if groupID := row.Campaign.Int64; byMember[row.SerialIndex] == nil {
				if byGroup[groupID] == nil {
					byGroup[groupID] = newCampaign(row.Window.Campaign)
					sampleRows = append(sampleRows, *row)
				}
				byMember[row.SerialIndex] = byGroup[groupID]
			}
			byMember[row.SerialIndex].addRow(row.Window)
			stats.Add(&row.Row, new(mapper.Map(&row.Row)))
		}
	}
	if err := cmp.Or(context.Cause(ctx), ranker.LoadStoredIterations(ctx)); err != nil {
		return nil, err
	}
	for _, row := range sampleRows[:min(len(sampleRows), maxSamples)] {
		iteration := row.Rank + row.Window.MaxIterations[model.Series{Serial: row.Serial, Direction: row.Direction}]
		p.Samples = append(p.Samples, newSample(p.Kind, &model.Measurement{Row: row.Row, DerivedFields: mapper.Map(&row.Row), Activation: &row.Window.Activation, Iteration: iteration}))
	}
	p.Rows += stats.Rows
	p.TierParseFailed += stats.TierParseFailed
	p.BytesOverflowCount += stats.BytesOverflow
	for _, groupID := range slices.Sorted(maps.Keys(byGroup)) {
		p.Campaigns = append(p.Campaigns, byGroup[groupID])
		p.Warnings = append(p.Warnings, byGroup[groupID].lastWindow.Campaign.Warnings...)
	}
	for _, campaign := range byMember {
		hasRows = append(hasRows, campaign != nil)
	}
	return hasRows, nil
}

func newCampaign(c *model.Campaign) *Campaign {
	return &Campaign{
		GroupID: c.GroupID, Name: model.PointerIf(c.Name.String, c.Name.Valid), DomainID: c.DomainID, WindowTime: c.WindowTime.Time().Format(time.TimeOnly),
	}
}

func (c *Campaign) addRow(window *model.Window) {
	c.Rows++
	if window != c.lastWindow {
		c.ActivationCount++
		c.lastWindow = window
	}
}
