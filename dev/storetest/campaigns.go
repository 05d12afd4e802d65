package storetest

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

func (c controlSuite) acquireHolder(t *testing.T, kind model.Kind) model.Holder {
	t.Helper()
	claimedState := c.acquireClaim(t, kind)
	return claimedState.Holder()
}

func (c controlSuite) listAnchors(t *testing.T, kind model.Kind) []model.Anchor {
	t.Helper()
	return newResult(c.ListAnchors(t.Context(), kind)).requireValue(t)
}

func (c controlSuite) getAnchor(t *testing.T, kind model.Kind, group int64) model.Anchor {
	t.Helper()
	anchors := c.listAnchors(t, kind)
	index := slices.IndexFunc(anchors, func(anchor model.Anchor) bool { return anchor.GroupID == group })
	require.GreaterOrEqual(t, index, 0, "the anchor of group %d", group)
	return anchors[index]
}

// listActivations returns all activations of kind, sorted by anchor and window.
func (c controlSuite) listActivations(t *testing.T, kind model.Kind) []model.Activation {
	t.Helper()
	runs := convertToUTC(newResult(c.ListActivations(t.Context(), kind)).requireValue(t))
	slices.SortFunc(runs, func(a, b model.Activation) int {
		return cmp.Or(cmp.Compare(a.AnchorID, b.AnchorID), cmp.Compare(a.Window, b.Window))
	})
	return runs
}

func convertToUTC(runs []model.Activation) []model.Activation {
	for i := range runs {
		for _, timestamp := range []*time.Time{&runs[i].WindowStartAt, &runs[i].WindowEndAt, &runs[i].StartedAt, &runs[i].FinishedAt} {
			*timestamp = timestamp.UTC()
		}
	}
	return runs
}

func newActivation(anchor model.Anchor, window model.LocalTime) model.Activation {
	start := window.Time().Add(5 * time.Hour)
	return model.Activation{AnchorID: anchor.ID, DomainID: anchor.DomainID, Window: window, WindowStartAt: start, WindowEndAt: start.Add(23 * time.Hour)}
}

func newDevice(anchor model.Anchor, cpe int64, serial string) model.Device {
	return model.Device{AnchorID: anchor.ID, Serial: serial, CPEID: cpe}
}

func (c controlSuite) testAnchors(t *testing.T) {
	ctx := t.Context()
	speed := c.acquireHolder(t, model.Speed)
	latency := c.acquireHolder(t, model.Latency)
	assert.Empty(t, c.listAnchors(t, model.Speed))
	inputAnchors := []model.Anchor{
		{GroupID: math.MaxInt64, Name: newNullString(specialText + " "), DomainID: bigID, DurationSeconds: newNullInt64(-bigID), WindowTime: model.Day - model.Second},
		{GroupID: 0, Name: newNullString("null"), DomainID: -7, DurationSeconds: newNullInt64(0)},
		{GroupID: math.MinInt64, ID: 77, Kind: model.Latency},
	}
	require.NoError(t, c.InsertAnchors(ctx, speed, inputAnchors[:2]))
	first := c.listAnchors(t, model.Speed)
	require.NoError(t, c.InsertAnchors(ctx, speed, []model.Anchor{{GroupID: 0, Name: newNullString("renamed"), WindowTime: model.Second}, inputAnchors[2]}))
	require.NoError(t, c.InsertAnchors(ctx, speed, inputAnchors))
	require.NoError(t, c.InsertAnchors(ctx, latency, []model.Anchor{{GroupID: 0, DomainID: -7}}))

	actual := c.listAnchors(t, model.Speed)
	require.Len(t, actual, 3)
	assert.Subset(t, actual, first, "existing anchors are unchanged")
	assert.IsIncreasing(t, []int64{0, actual[0].ID, actual[1].ID, actual[2].ID})
	for _, expected := range inputAnchors {
		stored := c.getAnchor(t, model.Speed, expected.GroupID)
		expected.ID = stored.ID
		expected.Kind = model.Speed
		assert.Equal(t, expected, stored)
	}
	latencyAnchors := c.listAnchors(t, model.Latency)
	require.Len(t, latencyAnchors, 1)
	assert.Equal(t, model.Anchor{ID: latencyAnchors[0].ID, Kind: model.Latency, DomainID: -7}, latencyAnchors[0])
	assert.NotEqual(t, c.getAnchor(t, model.Speed, 0).ID, latencyAnchors[0].ID)
}

func (c controlSuite) testActivations(t *testing.T) {
	ctx := t.Context()
	speed := c.acquireHolder(t, model.Speed)
	anchor := c.getAnchor(t, model.Speed, math.MaxInt64)
	latencyAnchor := c.getAnchor(t, model.Latency, 0)
	var expected []model.Activation
	for _, window := range []string{"1900-12-31 18:00:00", "1970-01-01 00:00:00", "2011-12-30 23:59:59", "2011-12-31 23:59:59", "2040-03-11 02:30:00"} {
		expected = append(expected, newActivation(anchor, parseLocalTime(window)))
	}
	// Where a zone skipped a day, two windows begin at the same moment.
	expected[2].WindowStartAt = expected[3].WindowStartAt
	expected[2].WindowEndAt = expected[3].WindowStartAt

	runWithIgnoredFields := expected[1]
	changedRun := expected[4]
	runWithIgnoredFields.ID = 77
	runWithIgnoredFields.MeasurementSummary = model.MeasurementSummary{StartedAt: parseUTC("2001"), FinishedAt: parseUTC("2002"), DeviceCount: 3}
	changedRun.WindowEndAt = parseUTC("2041")
	require.NoError(t, c.InsertActivations(ctx, speed, []model.Activation{expected[4], runWithIgnoredFields}))
	first := c.listActivations(t, model.Speed)
	for range 2 {
		require.NoError(t, c.InsertActivations(ctx, speed, []model.Activation{expected[3], changedRun, expected[0], expected[2]}))
	}
	require.NoError(t, c.InsertActivations(ctx, c.acquireHolder(t, model.Latency), []model.Activation{newActivation(latencyAnchor, expected[1].Window)}))

	actual := c.listActivations(t, model.Speed)
	require.Len(t, actual, len(expected))
	assert.Subset(t, actual, first, "existing activations are unchanged")
	ids := map[int64]bool{0: true}
	for i, run := range actual {
		expected[i].ID = run.ID
		ids[run.ID] = true
	}
	assert.Len(t, ids, len(expected)+1, "ids differ, and none is 0")
	assert.Equal(t, expected, actual)
	assert.Len(t, c.listActivations(t, model.Latency), 1)

	listRunKeys := func(from, before model.LocalTime) []model.ActivationKey {
		return newResult(c.ListActivationKeys(ctx, model.Speed, from, before)).requireValue(t)
	}
	var keys []model.ActivationKey
	for _, run := range expected {
		keys = append(keys, model.ActivationKey{ID: run.ID, AnchorID: run.AnchorID, Window: run.Window})
	}
	assertSameElements(t, keys, listRunKeys(0, model.MaxLocalTime), "all of the kind")
	assertSameElements(t, keys[1:3], listRunKeys(expected[1].Window, expected[3].Window), "from is inclusive and before is exclusive")
	assertSameElements(t, keys[2:4], listRunKeys(expected[1].Window+model.Second, expected[3].Window+model.Second), "one-second precision")
}

func (c controlSuite) testSummaries(t *testing.T) {
	speed := c.acquireHolder(t, model.Speed)
	expected := c.listActivations(t, model.Speed)
	newSummary := func(start, finish string, devices int64) model.MeasurementSummary {
		return model.MeasurementSummary{StartedAt: parseUTC(start), FinishedAt: parseUTC(finish), DeviceCount: devices}
	}
	assertWidened := func(run int, input, expectedSummary model.MeasurementSummary, message string) {
		require.NoError(t, c.MergeActivationSummaries(t.Context(), speed, []model.ActivationSummary{{ActivationID: expected[run].ID, MeasurementSummary: input}}))
		expected[run].MeasurementSummary = expectedSummary
		assert.Equal(t, expected, c.listActivations(t, model.Speed), message)
	}
	extremeSummary := newSummary("1901-01-01 00:00:00.001", "2261-12-31 23:59:59.999", 1<<32)
	assertWidened(0, extremeSummary, extremeSummary, "the extremes")
	initialSummary := newSummary("1970-01-01 00:00:00.000", "1970-01-01 00:00:00.500", 5)
	assertWidened(1, initialSummary, initialSummary, "set")
	assertWidened(1, initialSummary, initialSummary, "repeated")
	assertWidened(1, newSummary("1970-01-01 00:00:00.001", "1970-01-01 00:00:00.499", 4), initialSummary, "never narrowed")
	assertWidened(1, newSummary("1969-12-31 23:59:59.999", "1970-01-01 00:00:00.100", 1),
		newSummary("1969-12-31 23:59:59.999", "1970-01-01 00:00:00.500", 5), "only the start widens")
	assertWidened(1, newSummary("1970-01-01 00:00:00.200", "1970-01-01 00:00:00.501", 6),
		newSummary("1969-12-31 23:59:59.999", "1970-01-01 00:00:00.501", 6), "the end and the count widen")
}

func (c controlSuite) testFleets(t *testing.T) {
	ctx := t.Context()
	speed := c.acquireHolder(t, model.Speed)
	anchor := c.getAnchor(t, model.Speed, math.MaxInt64)
	other := c.getAnchor(t, model.Speed, 0)
	deviceWithModel := newDevice(anchor, math.MinInt64, specialText)
	deviceWithModel.Manufacturer = newNullString(specialText)
	deviceWithModel.Model = newNullString("null")
	expected := []model.Device{
		newDevice(anchor, bigID, collidingSerials[0]), newDevice(anchor, bigID-1, collidingSerials[1]), newDevice(anchor, 0, collidingSerials[2]),
		newDevice(anchor, 10, collidingSerials[3]), deviceWithModel, newDevice(other, bigID, collidingSerials[0]),
	}
	require.NoError(t, c.InsertDevices(ctx, speed, expected[:2]))
	for range 2 {
		require.NoError(t, c.InsertDevices(ctx, speed, append([]model.Device{newDevice(anchor, bigID, "renamed")}, expected[1:]...)))
	}
	latencyDevices := []model.Device{newDevice(c.getAnchor(t, model.Latency, 0), bigID, collidingSerials[0])}
	require.NoError(t, c.InsertDevices(ctx, c.acquireHolder(t, model.Latency), latencyDevices))
	assertSameElements(t, expected, newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t), "speed")
	assertSameElements(t, latencyDevices, newResult(c.ListFleetDevices(ctx, model.Latency)).requireValue(t), "latency")
}

func (c controlSuite) testFencing(t *testing.T) {
	ctx := t.Context()
	anchors := c.listAnchors(t, model.Speed)
	runs := c.listActivations(t, model.Speed)
	fleets := newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t)
	assertNoChange := func(holder model.Holder, message string) {
		wideSummary := model.MeasurementSummary{StartedAt: parseUTC("1902"), FinishedAt: parseUTC("2200"), DeviceCount: 99}
		require.NoError(t, c.InsertAnchors(ctx, holder, []model.Anchor{{GroupID: 404}}), message)
		require.NoError(t, c.InsertActivations(ctx, holder, []model.Activation{newActivation(anchors[0], parseLocalTime("2004-04-04"))}), message)
		require.NoError(t, c.MergeActivationSummaries(ctx, holder, []model.ActivationSummary{{ActivationID: runs[1].ID, MeasurementSummary: wideSummary}, {ActivationID: runs[2].ID, MeasurementSummary: wideSummary}}), message)
		require.NoError(t, c.InsertDevices(ctx, holder, []model.Device{newDevice(anchors[0], 404, "fenced")}), message)
		assertEqualSlices(t, anchors, c.listAnchors(t, model.Speed), message)
		assertEqualSlices(t, runs, c.listActivations(t, model.Speed), message)
		assertSameElements(t, fleets, newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t), message)
	}
	formerHolder := c.acquireHolder(t, model.Speed)
	c.releaseClaim(t, model.Speed)
	assertNoChange(formerHolder, "a released claim")
	c.acquireClaim(t, model.Speed)
	assertNoChange(formerHolder, "a claim that was replaced")
	assertNoChange(model.Holder{Kind: model.Speed, Claim: c.acquireHolder(t, model.Latency).Claim}, "the other kind's claim")
}
