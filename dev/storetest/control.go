package storetest

import (
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// ControlStore combines the interfaces that a control database adapter implements.
type ControlStore interface {
	store.Control
	store.Catalog
	store.ExceptionWriter
	store.UndoStore
}

// TestControl tests a [ControlStore]. It calls newStore twice, for a migrated store with no imports.
// The store should contain some of the platform's live campaigns, which no method may return.
func TestControl(t *testing.T, newStore func(*testing.T) ControlStore) {
	t.Run("claims", func(t *testing.T) {
		c := controlSuite{newStore(t)}
		t.Run("as migrated", c.testInitialState)
		t.Run("every field", c.testAllFields)
		t.Run("concurrent acquisition", c.testConcurrentAcquire)
		t.Run("revisions", c.testRevisions)
		t.Run("heartbeat", c.testHeartbeat)
		t.Run("stop flag", c.testStopFlag)
		t.Run("stale takeover", c.testStaleTakeover)
		t.Run("stop of a stale row", c.testStaleStop)
		t.Run("verifications", c.testVerifications)
		t.Run("tasks", c.testTasks)
		t.Run("throttle", c.testThrottle)
		t.Run("views files", c.testViewsFiles)
		t.Run("exceptions", c.testExceptions)
		t.Run("canceled context", c.testCanceledContext)
	})
	t.Run("records", func(t *testing.T) {
		c := controlSuite{newStore(t)}
		t.Run("history", c.testHistory)
		// Each subtest depends on the records of the previous ones, so the first failure ends the sequence.
		for _, subtest := range []struct {
			name string
			run  func(*testing.T)
		}{
			{"anchors", c.testAnchors},
			{"runs", c.testActivations},
			{"summaries", c.testSummaries},
			{"fleets", c.testFleets},
			{"fencing", c.testFencing},
			{"catalog", c.testCatalog},
			{"longest lists", c.testMaxListSizes},
			{"undoing passes", c.testUndoPasses},
			{"undoing records", c.testUndoRecords},
		} {
			if !t.Run(subtest.name, subtest.run) {
				return
			}
		}
	})
}

const (
	// After sleeping for expiryDelay, a claim is stale under shortStaleAfter, but not under longStaleAfter.
	shortStaleAfter = 200 * time.Millisecond
	expiryDelay     = 300 * time.Millisecond
	longStaleAfter  = time.Hour
)

type controlSuite struct{ ControlStore }

func (c controlSuite) getState(t *testing.T, kind model.Kind) model.ImportState {
	t.Helper()
	rows := newResult(c.ListImportStates(t.Context())).requireValue(t)
	require.Len(t, rows, 2)
	return rows[slices.Index(model.Kinds(), kind)]
}

func (c controlSuite) compareAndSwap(t *testing.T, next model.ImportState, since int64, staleAfter time.Duration) bool {
	t.Helper()
	return newResult(c.CompareAndSwapState(t.Context(), next, since, staleAfter)).requireValue(t)
}

// saveState writes a holder's next revision.
func (c controlSuite) saveState(t *testing.T, claimedState *model.ImportState) {
	t.Helper()
	claimedState.Revision++
	require.True(t, c.compareAndSwap(t, *claimedState, claimedState.Revision-1, longStaleAfter), "the holder's own write")
}

// releaseClaim sets the state of kind to idle, regardless of its holder.
func (c controlSuite) releaseClaim(t *testing.T, kind model.Kind) model.ImportState {
	t.Helper()
	state := c.getState(t, kind)
	if state.State == model.Running {
		state.State = model.Idle
		c.saveState(t, &state)
	}
	return state
}

// acquireClaim acquires the claim of kind, regardless of its holder.
func (c controlSuite) acquireClaim(t *testing.T, kind model.Kind) model.ImportState {
	t.Helper()
	next := newClaimedState(c.releaseClaim(t, kind))
	require.True(t, c.compareAndSwap(t, next, next.Revision-1, longStaleAfter), "acquiring an idle row")
	return next
}

// newClaimedState returns the next revision of state, with a new claim.
func newClaimedState(state model.ImportState) model.ImportState {
	return model.ImportState{
		ID: state.ID, Kind: state.Kind, State: model.Running,
		Claim: rand.Text(), Revision: state.Revision + 1, Phase: model.Waiting,
	}
}

// normalizeState clears the fields of state that a write ignores, and converts its times to UTC for comparison.
func normalizeState(state model.ImportState) model.ImportState {
	state.StopRequested = false
	state.HeartbeatAt = time.Time{}
	state.Now = time.Time{}
	state.VerifyFrom = 0
	state.InstallationID = ""
	state.ProgressAt = state.ProgressAt.UTC()
	state.Pass = normalizePass(state.Pass)
	state.Pending.Deadline = state.Pending.Deadline.UTC()
	return state
}

func normalizePass(pass model.Pass) model.Pass {
	pass.StartedAt = pass.StartedAt.UTC()
	pass.FinishedAt = pass.FinishedAt.UTC()
	pass.Undone.At = pass.Undone.At.UTC()
	pass.Warnings = append([]string{}, pass.Warnings...)
	return pass
}

func (c controlSuite) assertState(t *testing.T, expected model.ImportState, message string) {
	t.Helper()
	assert.Equal(t, normalizeState(expected), normalizeState(c.getState(t, expected.Kind)), message)
}

func (c controlSuite) testCanceledContext(t *testing.T) {
	claimedState := c.acquireClaim(t, model.Speed)
	ctx := newCanceledContext(t)
	kind := claimedState.Kind
	holder := claimedState.Holder()
	assertAllFailed(t, map[string]error{
		"CheckReady": c.CheckReady(ctx), "RequestStop": c.RequestStop(ctx, kind, longStaleAfter), "ArchivePass": c.ArchivePass(ctx, kind),
		"ListImportStates":      newResult(c.ListImportStates(ctx)).err,
		"CompareAndSwapState":   newResult(c.CompareAndSwapState(ctx, claimedState, claimedState.Revision, longStaleAfter)).err,
		"RecordHeartbeat":       newResult(c.RecordHeartbeat(ctx, holder, model.Progress{})).err,
		"GetTotals":             newResult(c.GetTotals(ctx, kind, 1)).err,
		"ListPasses":            newResult(c.ListPasses(ctx, kind, onePage)).err,
		"ListAnchors":           newResult(c.ListAnchors(ctx, kind)).err,
		"InsertAnchors":         c.InsertAnchors(ctx, holder, []model.Anchor{{GroupID: 1}}),
		"ListActivations":       newResult(c.ListActivations(ctx, kind)).err,
		"ListActivationKeys":    newResult(c.ListActivationKeys(ctx, kind, model.MinLocalTime, model.MaxLocalTime)).err,
		"ListFleetDevices":      newResult(c.ListFleetDevices(ctx, kind)).err,
		"FindAnchors":           newResult(c.FindAnchors(ctx, store.AnchorFilter{AllDomains: true}, onePage)).err,
		"ListAnchorActivations": newResult(c.ListAnchorActivations(ctx, 1, onePage)).err,
		"ListAnchorDevices":     newResult(c.ListAnchorDevices(ctx, 1, onePage)).err,
	})
	assert.NotErrorIs(t, newResult(c.RecordHeartbeat(ctx, holder, model.Progress{})).err, store.ErrClaimLost, "a canceled heartbeat must not report a lost claim")
}

// LiveCampaign is vendor-neutral SQL that inserts one of the platform's own campaigns into a control database.
var LiveCampaign = []string{
	"INSERT INTO fcc_test (name, source, state, domain_id) VALUES ('live', 'ACS_STREAM', 'ACTIVE', 7)",
	"INSERT INTO fcc_activation (test_id, source, state, device_count) SELECT id, source, 'RUNNING', 9 FROM fcc_test WHERE name = 'live'",
	"INSERT INTO fcc_activation (test_id, source, state, device_count) SELECT id, source, 'FINISHED', 9 FROM fcc_test WHERE name = 'live'",
	"INSERT INTO fcc_test_device (test_id, cpe_id, serial) SELECT id, 1, 'live' FROM fcc_test WHERE name = 'live'",
}
