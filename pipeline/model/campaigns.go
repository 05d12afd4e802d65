package model

import "fmt"

// Campaign is an existing anchor or, if ID is 0, the anchor to create for the group's first row.
type Campaign struct {
	Anchor
	Warnings []string // set only for an anchor that does not exist yet
}

// WindowStart returns the start of the campaign's window that contains start.
func (c *Campaign) WindowStart(start LocalTime) LocalTime { return WindowStart(start, c.WindowTime) }

// Campaigns maps group ids to campaigns. It is not safe for concurrent use.
type Campaigns struct {
	kind      Kind
	byGroup   map[int64]*Campaign
	groups    map[int64]Group
	durations map[int64]GroupDuration
	schedules map[int64]GroupSchedule
}

// NewCampaigns returns a Campaigns that derives new campaigns from the source's groups.
func NewCampaigns(kind Kind, sourceGroups Groups) *Campaigns {
	return &Campaigns{
		kind:      kind,
		byGroup:   map[int64]*Campaign{},
		groups:    IndexBy(sourceGroups.Groups, func(g Group) int64 { return g.ID }),
		durations: IndexBy(sourceGroups.Durations, func(d GroupDuration) int64 { return d.GroupID }),
		schedules: IndexBy(sourceGroups.Schedules, func(s GroupSchedule) int64 { return s.GroupID }),
	}
}

// SetAnchors registers existing anchors, which override the source's group data.
func (c *Campaigns) SetAnchors(anchors []Anchor) {
	for _, anchor := range anchors {
		c.byGroup[anchor.GroupID] = &Campaign{Anchor: anchor}
	}
}

// GetByGroupID returns the campaign of groupID, deriving and caching it on first use.
func (c *Campaigns) GetByGroupID(groupID int64) *Campaign {
	if cached := c.byGroup[groupID]; cached != nil {
		return cached
	}
	group, exists := c.groups[groupID]
	campaign := &Campaign{Kind: c.kind, GroupID: groupID, Name: group.Name, DurationSeconds: c.durations[groupID].Seconds}
	if !IsSuperDomain(group.LocationID.Int64) {
		campaign.DomainID = group.LocationID.Int64
	}
	if !exists {
		campaign.Warnings = append(campaign.Warnings, fmt.Sprintf(
			"campaign %d is no longer in update_group; its anchor has no name and belongs to the super domain", groupID))
	}
	expression := c.schedules[groupID].Expression.String
	windowTime, err := ParseWindowTime(expression)
	campaign.WindowTime = windowTime
	if err != nil {
		campaign.Warnings = append(campaign.Warnings, fmt.Sprintf(
			"the windows of campaign %d begin at 00:00:00, because of its cron expression %.80q: %v", groupID, expression, err))
	}
	c.byGroup[groupID] = campaign
	return campaign
}
