package storetest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (c controlSuite) testCatalog(t *testing.T) {
	ctx := t.Context()
	sortByID := func(anchors ...model.Anchor) []model.Anchor {
		return slices.SortedFunc(slices.Values(anchors), func(a, b model.Anchor) int { return cmp.Compare(a.ID, b.ID) })
	}
	maxGroupAnchor := c.getAnchor(t, model.Speed, math.MaxInt64)
	minGroupAnchor := c.getAnchor(t, model.Speed, math.MinInt64)
	speed := c.getAnchor(t, model.Speed, 0)
	latency := c.getAnchor(t, model.Latency, 0)
	all := sortByID(maxGroupAnchor, minGroupAnchor, speed, latency)
	maxDomainList := make([]int64, store.MaxDomains)
	for i := range maxDomainList {
		maxDomainList[i] = bigID - store.MaxDomains + 1 + int64(i)
	}
	for message, test := range map[string]struct {
		filter   store.AnchorFilter
		expected []model.Anchor
	}{
		"all":                      {store.AnchorFilter{AllDomains: true}, all},
		"all, whatever the list":   {store.AnchorFilter{AllDomains: true, Domains: []int64{-7}}, all},
		"no domain":                {store.AnchorFilter{}, nil},
		"a kind":                   {store.AnchorFilter{AllDomains: true, Kind: model.Latency}, sortByID(latency)},
		"an id":                    {store.AnchorFilter{AllDomains: true, ID: minGroupAnchor.ID}, sortByID(minGroupAnchor)},
		"an id of the other kind":  {store.AnchorFilter{AllDomains: true, ID: minGroupAnchor.ID, Kind: model.Latency}, nil},
		"an unknown id":            {store.AnchorFilter{AllDomains: true, ID: bigID}, nil},
		"a domain, listed twice":   {store.AnchorFilter{Domains: []int64{-7, -7}}, sortByID(speed, latency)},
		"domains and a kind":       {store.AnchorFilter{Domains: []int64{-7, bigID}, Kind: model.Speed}, sortByID(speed, maxGroupAnchor)},
		"domains that come close":  {store.AnchorFilter{Domains: []int64{7, -77, bigID - 1}}, nil},
		"an id in another domain":  {store.AnchorFilter{Domains: []int64{-7}, ID: maxGroupAnchor.ID}, nil},
		"the last of many domains": {store.AnchorFilter{Domains: maxDomainList}, sortByID(maxGroupAnchor)},
		"part of a name, any case": {store.AnchorFilter{AllDomains: true, Search: "ULL"}, sortByID(speed)},
		"an awkward name":          {store.AnchorFilter{AllDomains: true, Search: specialText}, sortByID(maxGroupAnchor)},
		"words in any order":       {store.AnchorFilter{AllDomains: true, Search: "ll  nu speed"}, sortByID(speed)},
		"every word must match":    {store.AnchorFilter{AllDomains: true, Search: "null latency"}, nil},
		"a displayed name":         {store.AnchorFilter{AllDomains: true, Search: "Unnamed group 0", Kind: model.Latency}, sortByID(latency)},
		"the displayed domain":     {store.AnchorFilter{AllDomains: true, Search: "Super domain"}, sortByID(minGroupAnchor)},
		"wildcards are text":       {store.AnchorFilter{AllDomains: true, Search: "n_l%"}, nil},
		"a search for an id":       {store.AnchorFilter{AllDomains: true, Search: fmt.Sprint(minGroupAnchor.ID), ID: minGroupAnchor.ID}, sortByID(minGroupAnchor)},
		"a search for a group":     {store.AnchorFilter{AllDomains: true, Search: fmt.Sprint(int64(math.MinInt64))}, sortByID(minGroupAnchor)},
		"a search out of scope":    {store.AnchorFilter{Domains: []int64{bigID}, Search: "null"}, nil},
		"a live campaign's name":   {store.AnchorFilter{AllDomains: true, Search: "live"}, nil},
	} {
		assert.EqualValues(t, len(test.expected), newResult(c.CountAnchors(ctx, test.filter)).requireValue(t), message)
		assertEqualSlices(t, test.expected, newResult(c.FindAnchors(ctx, test.filter, onePage)).requireValue(t), message)
	}

	runs := c.listActivations(t, model.Speed)
	devices := newResult(c.ListAnchorDevices(ctx, maxGroupAnchor.ID, onePage)).requireValue(t)
	require.Len(t, devices, 5)
	assert.Subset(t, newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t), devices)
	for i, cpe := range []int64{math.MinInt64, 0, 10, bigID - 1, bigID} {
		assert.Equal(t, cpe, devices[i].CPEID)
	}
	for _, page := range []store.Page{onePage, {Limit: 2}, {Limit: 2, Offset: 1}, {Limit: 9, Offset: 3}, {Limit: 1, Offset: 1 << 40}} {
		message := fmt.Sprintf("%+v", page)
		assertEqualSlices(t, slicePage(all, page), newResult(c.FindAnchors(ctx, store.AnchorFilter{AllDomains: true}, page)).requireValue(t), message)
		assertEqualSlices(t, slicePage(runs, page), convertToUTC(newResult(c.ListAnchorActivations(ctx, maxGroupAnchor.ID, page)).requireValue(t)), message)
		assertEqualSlices(t, slicePage(devices, page), newResult(c.ListAnchorDevices(ctx, maxGroupAnchor.ID, page)).requireValue(t), message)
	}
	// Low ids include those of any live campaigns.
	for id := range int64(20) {
		if id == minGroupAnchor.ID || !slices.ContainsFunc(all, func(anchor model.Anchor) bool { return anchor.ID == id }) {
			assert.Empty(t, newResult(c.ListAnchorActivations(ctx, id, onePage)).requireValue(t), "runs of %d", id)
			assert.Empty(t, newResult(c.ListAnchorDevices(ctx, id, onePage)).requireValue(t), "devices of %d", id)
		}
	}
}

func slicePage[T any](items []T, page store.Page) (part []T) {
	for i, item := range items {
		if int64(i) >= page.Offset && int64(len(part)) < page.Limit {
			part = append(part, item)
		}
	}
	return part
}

func (c controlSuite) testMaxListSizes(t *testing.T) {
	ctx := t.Context()
	latency := c.acquireHolder(t, model.Latency)
	anchors := make([]model.Anchor, store.MaxRecords)
	for i := range anchors {
		anchors[i] = model.Anchor{Kind: model.Latency, GroupID: bigID + int64(i), Name: newNullString(fmt.Sprint(specialText, i)), DomainID: int64(i)}
	}
	require.NoError(t, c.InsertAnchors(ctx, latency, anchors))
	stored := c.listAnchors(t, model.Latency)[1:]
	var runs []model.Activation
	var devices []model.Device
	for i, anchor := range stored {
		runs = append(runs, newActivation(anchor, parseLocalTime("2030-01-01")+model.LocalTime(i)*model.Second))
		devices = append(devices, newDevice(anchor, int64(i), fmt.Sprint(specialText, i)))
		stored[i].ID = 0
	}
	assertSameElements(t, anchors, stored, "anchors")

	require.NoError(t, c.InsertActivations(ctx, latency, runs))
	addedRuns := c.listActivations(t, model.Latency)[1:]
	require.Len(t, addedRuns, store.MaxRecords)
	summaries := make([]model.ActivationSummary, len(runs))
	for i := range runs {
		start := runs[i].WindowStartAt.Add(time.Millisecond)
		runs[i].ID = addedRuns[i].ID
		runs[i].MeasurementSummary = model.MeasurementSummary{StartedAt: start, FinishedAt: start.Add(time.Hour), DeviceCount: int64(i + 1)}
		summaries[i] = model.ActivationSummary{ActivationID: runs[i].ID, MeasurementSummary: runs[i].MeasurementSummary}
	}
	require.NoError(t, c.MergeActivationSummaries(ctx, latency, summaries))
	assertSameElements(t, runs, c.listActivations(t, model.Latency)[1:], "runs")
	for i := range 3 {
		summaries[i].StartedAt = runs[i].StartedAt.Add(499 * time.Millisecond)
		summaries[i].FinishedAt = runs[i].FinishedAt.Add(999 * time.Millisecond)
		runs[i].FinishedAt = summaries[i].FinishedAt
	}
	require.NoError(t, c.MergeActivationSummaries(ctx, latency, summaries[:3]))
	assertSameElements(t, runs, c.listActivations(t, model.Latency)[1:], "several runs, widened at one end")

	before := newResult(c.ListFleetDevices(ctx, model.Latency)).requireValue(t)
	require.NoError(t, c.InsertDevices(ctx, latency, devices))
	assertSameElements(t, append(before, devices...), newResult(c.ListFleetDevices(ctx, model.Latency)).requireValue(t), "devices")
}
