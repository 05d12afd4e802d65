package storetest

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// clearStoreFields asserts that the store set At to the current time and set Login, and returns auditInfo with both cleared.
func clearStoreFields(t *testing.T, auditInfo model.AuditInfo) model.AuditInfo {
	t.Helper()
	if auditInfo.By != "" {
		assert.WithinDuration(t, time.Now(), auditInfo.At, 10*time.Minute)
		auditInfo.At = time.Time{}
		clearLogin(t, &auditInfo.Login)
	}
	return auditInfo
}

func (c controlSuite) testExceptions(t *testing.T) {
	ctx := t.Context()
	listExceptions := func(kind model.Kind, page store.Page) []model.Exception {
		all := newResult(c.ListExceptions(ctx, kind, page)).requireValue(t)
		for i := range all {
			all[i].Added = clearStoreFields(t, all[i].Added)
			all[i].Withdrawn = clearStoreFields(t, all[i].Withdrawn)
		}
		return all
	}
	listExcludedIDs := func(kind model.Kind) []int64 {
		ids := newResult(c.ListExcludedIDs(ctx, kind)).requireValue(t)
		assert.Len(t, ids, int(newResult(c.CountExcluded(ctx, kind)).requireValue(t)))
		return ids
	}
	addedAudit := model.AuditInfo{By: specialText, Reason: strings.Repeat("é", 1000)}
	speed := c.acquireClaim(t, model.Speed)
	latency := c.acquireClaim(t, model.Latency)
	expected := []model.Exception{
		{Kind: model.Speed, ResultID: math.MaxInt64, Type: model.Excluded, Added: addedAudit},
		{Kind: model.Speed, ResultID: 5, Type: model.DifferenceAccepted, Fingerprint: strings.Repeat("f", 32), Detail: specialText, Added: addedAudit},
		{Kind: model.Speed, ResultID: math.MinInt64, Type: model.Excluded, Added: addedAudit},
		{Kind: model.Latency, ResultID: 5, Type: model.Excluded, Added: addedAudit},
	}
	for range 2 {
		require.NoError(t, c.InsertExceptions(ctx, &speed, expected[:3]))
		require.NoError(t, c.InsertExceptions(ctx, &latency, expected[3:]))
	}
	actual := listExceptions("", onePage)
	require.Len(t, actual, len(expected))
	slices.Reverse(expected)
	for i := range expected {
		expected[i].ID = actual[i].ID
	}
	assert.Equal(t, expected, actual, "each once, newest first")
	assert.Equal(t, expected[2:], listExceptions(model.Speed, store.Page{Limit: 5, Offset: 1}))
	assert.Equal(t, []int64{math.MinInt64, math.MaxInt64}, listExcludedIDs(model.Speed))

	earlierState := speed
	otherClaimState := speed
	withdrawnAudit := model.AuditInfo{By: "dba", Reason: specialText}
	c.saveState(t, &speed)
	otherClaimState.Claim = "another"
	otherClaimState.Revision = speed.Revision
	for _, staleState := range []*model.ImportState{&earlierState, &otherClaimState} {
		require.NoError(t, c.InsertExceptions(ctx, staleState, []model.Exception{{ResultID: 404, Type: model.Excluded, Added: addedAudit}}))
		require.NoError(t, c.WithdrawExceptions(ctx, staleState, []int64{expected[1].ID}, withdrawnAudit))
	}
	assert.Equal(t, expected, listExceptions("", onePage), "writes after the row has changed")

	require.NoError(t, c.WithdrawExceptions(ctx, &speed, []int64{expected[0].ID, expected[1].ID}, withdrawnAudit))
	require.NoError(t, c.WithdrawExceptions(ctx, &speed, []int64{expected[1].ID}, addedAudit))
	expected[1].Withdrawn = withdrawnAudit
	assert.Equal(t, expected, listExceptions("", onePage), "withdrawn once, and only the row's own kind")
	assert.Equal(t, []int64{math.MaxInt64}, listExcludedIDs(model.Speed))
	assert.Equal(t, []int64{5}, listExcludedIDs(model.Latency))

	require.NoError(t, c.InsertExceptions(ctx, &speed, expected[1:2]))
	assert.Equal(t, []int64{math.MinInt64, math.MaxInt64}, listExcludedIDs(model.Speed), "added again")
}

// testUndoPasses depends on testHistory, which archived the speed passes 1, 3 and 11.
func (c controlSuite) testUndoPasses(t *testing.T) {
	ctx := t.Context()
	claimedState := c.acquireClaim(t, model.Speed)
	listPasses := func() []model.Pass {
		all := newResult(c.ListPasses(ctx, "", onePage)).requireValue(t)
		for i := range all {
			all[i].Undone = clearStoreFields(t, all[i].Undone)
			all[i] = normalizePass(all[i])
		}
		return all
	}
	expected := listPasses()
	auditInfo := model.AuditInfo{By: "dba", Reason: specialText}
	orphanPass := model.Pass{
		ID: 13, Kind: model.Speed, State: model.Idle, Backfill: true, StartedAt: parseUTC("2024-05-02"),
		RowsImported: bigID, Warnings: []string{"forgotten"},
	}
	replacedHolder := model.Holder{Kind: model.Speed, Claim: "another"}
	require.NoError(t, c.InsertOrphanPass(ctx, replacedHolder, orphanPass))
	require.NoError(t, c.MarkUndone(ctx, replacedHolder, 1, auditInfo))
	claimedState.UndoFrom = 3
	c.saveState(t, &claimedState)
	require.NoError(t, c.ArchivePass(ctx, model.Speed))
	assert.Equal(t, expected, listPasses(), "writes with another claim, and ArchivePass during an undo, change nothing")

	for _, id := range []int64{13, 13, 11} {
		pass := orphanPass
		pass.ID = id
		require.NoError(t, c.InsertOrphanPass(ctx, claimedState.Holder(), pass))
	}
	require.NoError(t, c.MarkUndone(ctx, claimedState.Holder(), 3, auditInfo))
	require.NoError(t, c.MarkUndone(ctx, claimedState.Holder(), 3, model.AuditInfo{By: "later", Reason: "again"}))
	expected = slices.Insert(expected, 0, orphanPass)
	expected[0].Undone = auditInfo
	expected[1].Undone = auditInfo
	expected[3].Undone = auditInfo
	assert.Equal(t, expected, listPasses())
	assert.EqualValues(t, 1, newResult(c.GetTotals(ctx, model.Speed, 100)).requireValue(t).RowsImported, "only pass 1 counts")
}

func (c controlSuite) testUndoRecords(t *testing.T) {
	ctx := t.Context()
	maxGroupAnchor := c.getAnchor(t, model.Speed, math.MaxInt64)
	other := c.getAnchor(t, model.Speed, math.MinInt64)
	anchors := c.listAnchors(t, model.Speed)
	runs := c.listActivations(t, model.Speed)
	fleets := newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t)
	undoRecords := func(holder model.Holder, message string) {
		require.NoError(t, c.ClearActivationSummaries(ctx, holder, []int64{runs[1].ID}))
		require.NoError(t, c.DeleteActivations(ctx, holder, []int64{runs[len(runs)-1].ID, bigID}))
		require.NoError(t, c.DeleteDevices(ctx, holder, maxGroupAnchor.ID, []int64{bigID, 404}))
		require.NoError(t, c.DeleteAnchors(ctx, holder, []int64{other.ID, bigID}))
		if message != "" {
			assertEqualSlices(t, anchors, c.listAnchors(t, model.Speed), message)
			assertEqualSlices(t, runs, c.listActivations(t, model.Speed), message)
			assertSameElements(t, fleets, newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t), message)
		}
	}
	formerHolder := c.acquireHolder(t, model.Speed)
	c.releaseClaim(t, model.Speed)
	undoRecords(formerHolder, "a released claim")
	holder := c.acquireHolder(t, model.Speed)
	undoRecords(formerHolder, "a claim that was replaced")

	undoRecords(holder, "")
	runs[1].MeasurementSummary = model.MeasurementSummary{}
	assertEqualSlices(t, runs[:len(runs)-1], c.listActivations(t, model.Speed), "runs")
	assertEqualSlices(t, slices.DeleteFunc(anchors, func(a model.Anchor) bool { return a == other }), c.listAnchors(t, model.Speed), "anchors")
	assertSameElements(t, slices.DeleteFunc(fleets, func(d model.Device) bool { return d.AnchorID == maxGroupAnchor.ID && d.CPEID == bigID }),
		newResult(c.ListFleetDevices(ctx, model.Speed)).requireValue(t), "the other campaign keeps that device")

	// These ids match any live campaign. The caller checks afterward that it is intact.
	lowIDs := []int64{1, 2}
	require.NoError(t, c.ClearActivationSummaries(ctx, holder, lowIDs))
	require.NoError(t, c.DeleteActivations(ctx, holder, lowIDs))
	require.NoError(t, c.DeleteDevices(ctx, holder, 1, lowIDs))
	require.NoError(t, c.DeleteAnchors(ctx, holder, lowIDs))
}

// LiveCampaignRows is a query that counts the rows inserted by [LiveCampaign]. It must return 4.
const LiveCampaignRows = `SELECT (SELECT COUNT(*) FROM fcc_test WHERE name = 'live')
	+ (SELECT COUNT(*) FROM fcc_activation WHERE source = 'ACS_STREAM' AND device_count = 9)
	+ (SELECT COUNT(*) FROM fcc_test_device WHERE serial = 'live') FROM dual`
