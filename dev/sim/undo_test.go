package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// TestUndoSchedules runs some passes, interrupts one more, and may restore the control database from
// an earlier backup. It undoes the passes under faults, and then imports again.
func TestUndoSchedules(t *testing.T) {
	events := map[string]int{}
	for n := range max(*schedules/20, 1) {
		w := simulateUndo(t, cmp.Or(*onlySeed, 2*n+1), nil)
		require.NoError(t, w.violation, "to trace it: go test ./dev/sim -v -run UndoSchedules$ -seed %d", w.seed)
		if *onlySeed != 0 {
			return
		}
		for event, count := range w.events {
			events[event] += count
		}
	}
	for _, event := range []string{"undos repeated", "starts refused by an undo", "undos refused for a loss", "forgotten passes undone", "pending batches undone"} {
		t.Logf("%9d %s", events[event], event)
		assert.True(t, events[event] > 0 || *schedules < 5000, event)
	}
}

func TestUndoSchedulesFailWithoutTheWait(t *testing.T) {
	for seed := uint64(1); seed < 4000; seed += 2 {
		if w := simulateUndo(t, seed, func(target undo.Target) undo.Target { return &fastForwardClock{Target: target} }); w.violation != nil {
			t.Log(w.violation)
			return
		}
	}
	t.Error("no schedule failed")
}

// fastForwardClock advances an hour per call, so that every deadline appears expired.
type fastForwardClock struct {
	undo.Target
	offset time.Duration
}

func (c *fastForwardClock) GetServerTime(context.Context) (time.Time, error) {
	c.offset += time.Hour
	return time.Now().Add(c.offset), nil
}

// simulateUndo needs an odd seed, whose source changes only between passes.
func simulateUndo(t *testing.T, seed uint64, wrapStores func(undo.Target) undo.Target) (w *simulation) {
	zone, err := model.LoadZone(sourceZone)
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		w = newSimulation(seed, zone, nil)
		if *onlySeed != 0 {
			w.trace = t.Output()
		}
		(&undoer{simulation: w, kind: pickRandom(w.random, model.Kinds()...), wrapTarget: wrapStores}).runScenario()
	})
	return w
}

// undoer simulates an operator who undoes the passes of one kind.
type undoer struct {
	*simulation
	kind       model.Kind
	wrapTarget func(undo.Target) undo.Target
	steps      int
}

// checkpoint is a snapshot of the state between two passes.
type checkpoint struct {
	model   referenceModel
	outcome *outcome
	state   model.ImportState
	restore func()
}

func (u *undoer) getState() model.ImportState {
	return u.listStates()[slices.Index(model.Kinds(), u.kind)]
}

func (u *undoer) takeCheckpoint() checkpoint {
	reference := *u.models[u.kind]
	reference.loads = slices.Clone(reference.loads)
	reference.loadedIDs = slices.Clone(reference.loadedIDs)
	return checkpoint{reference, must(u.collectOutcome(u.kind, u.target.Rows(u.kind))), u.getState(), u.control.Backup()}
}

func (u *undoer) runStep(request pipeline.Request) {
	kinds := []model.Kind{u.kind}
	u.withLock(func() { u.prepareStep(kinds, u.steps, false) })
	u.steps++
	u.runUntilComplete(request, kinds)
	u.withLock(func() { u.models[u.kind].applyRequest(request, u.legacy.Rows(u.kind)) })
	u.recordViolation(u.checkKind(u.kind))
}

func (u *undoer) runScenario() {
	defer u.shutdownProcesses()
	var checkpoints []checkpoint
	for range 1 + u.random.IntN(4) {
		checkpoints = append(checkpoints, u.takeCheckpoint())
		u.runStep(pickRandom(u.random, pipeline.Request{Backfill: true}, u.newRandomCutoffRequest(), u.newRandomCutoffRequest()))
	}
	u.shutdownProcesses()
	restorePoint := checkpoints[u.random.IntN(len(checkpoints))]
	u.interruptPass()
	if u.random.IntN(3) == 0 {
		u.withLock(func() {
			for _, p := range u.processes {
				p.crashed = true
				p.retired = true
			}
		})
		restorePoint.restore()
	}
	maxPassID := u.undoAfter(restorePoint.state.ID)
	u.shutdownProcesses()
	if u.recordViolation(u.checkUndone(restorePoint, maxPassID)) {
		return
	}
	*u.models[u.kind] = restorePoint.model
	u.runStep(pipeline.Request{})
	if id := u.getState().ID; id <= maxPassID {
		u.recordViolation(fmt.Errorf("pass id %d is reused", id))
	}
	u.runStep(pipeline.Request{Backfill: true})
	u.recordViolation(u.checkNoMissingRows(u.kind))
}

func (u *undoer) newRandomCutoffRequest() pipeline.Request {
	return pipeline.Request{Before: model.NewLocalTime(firstDay.AddDate(0, 0, 1+u.random.IntN(dayCount)))}
}

// interruptPass kills a process during a pass, possibly with an insert in flight.
func (u *undoer) interruptPass() {
	var p *process
	var pause time.Duration
	u.withLock(func() {
		u.faultsLeft = 3
		u.odds = 10
		p = u.pickProcess()
		pause = u.randomDuration(400 * time.Millisecond)
	})
	_, _ = p.service.Start(context.Background(), pipeline.Request{Kinds: []model.Kind{u.kind}}) // An injected fault may fail it.
	time.Sleep(pause)
	p.simulateCrash()
	u.withLock(func() { u.odds = 30 })
}

// undoAfter retries the undo until it succeeds, and returns the highest pass id that had rows or a record.
func (u *undoer) undoAfter(keptPassID int64) (maxPassID int64) {
	u.withLock(func() { u.faultsLeft = u.random.IntN(6) })
	var sourceLostRow bool
	var confirmedCount int64
	for _, stored := range u.target.Rows(u.kind) {
		// A batch on one replica may be lost, and it may be the only evidence of an orphan pass.
		var mayBeLost bool
		u.withLock(func() { mayBeLost = u.onOneReplica[stored.Batch] })
		if !mayBeLost {
			maxPassID = max(maxPassID, stored.Batch.Pass)
		}
		sourceLostRow = sourceLostRow || stored.Batch.Pass > keptPassID && !slices.ContainsFunc(u.legacy.Rows(u.kind), func(row model.Row) bool {
			return row.ID == stored.ID && row.Start == stored.Start
		})
	}
	row := u.getState()
	u.countEvent("forgotten passes undone", maxPassID > row.ID)
	u.countEvent("pending batches undone", row.Pending.Exists())
	for startTime := time.Now(); !u.recordViolation(nil); time.Sleep(100 * time.Millisecond) {
		err := u.undoOnce(keptPassID, confirmedCount)
		u.tracef("undo after pass %d, confirming %d only copies: %v", keptPassID, confirmedCount, err)
		switch refused := errors.Is(err, errcode.OnlyCopies) || errors.Is(err, errcode.OnlyCopiesOnResume); {
		case refused && !sourceLostRow, err == nil && sourceLostRow && confirmedCount == 0:
			u.recordViolation(fmt.Errorf("undo with sourceLostRow=%t and confirmedCount=%d returned %w", sourceLostRow, confirmedCount, err))
		case err == nil:
			return max(maxPassID, row.ID)
		case time.Since(startTime) > stepTimeout:
			u.recordViolation(fmt.Errorf("undo did not finish within %s: %w", stepTimeout, err))
		case refused:
			confirmedCount = errcode.Find(err).Count
			u.countEvent("undos refused for a loss", true)
		default:
			u.countEvent("undos repeated", true)
			u.checkStartIsRejected()
		}
	}
	return maxPassID
}

func (u *undoer) countEvent(event string, hasOccurred bool) {
	if hasOccurred {
		u.withLock(func() { u.events[event]++ })
	}
}

func (u *undoer) checkStartIsRejected() {
	if u.getState().UndoFrom == 0 {
		return
	}
	service := pipeline.NewService(pipeline.Config{Source: u.legacy, Control: u.control, Target: u.target, Zone: u.zone, StaleAfter: time.Nanosecond})
	defer service.Shutdown()
	if _, err := service.Start(context.Background(), pipeline.Request{Kinds: []model.Kind{u.kind}}); !errcode.IsConflict(err) {
		u.recordViolation(fmt.Errorf("expected ConflictError from Start during an unfinished undo, got %w", err))
	}
	u.countEvent("starts refused by an undo", true)
}

// undoOnce undoes every pass after keptPassID, in a new process.
func (u *undoer) undoOnce(keptPassID, confirmedCount int64) error {
	ctx := context.Background()
	var p *process
	var retryFor time.Duration
	u.withLock(func() {
		p = &process{simulation: u.simulation, number: len(u.processes) + 1}
		retryFor = pickRandom(u.random, 0, 20*time.Second)
		p.retired = true
		p.service = pipeline.NewService(pipeline.Config{Control: faultyControl{p, u.control}, Zone: u.zone})
		u.processes = append(u.processes, p)
	})
	control := faultyControl{p, u.control}
	var target undo.Target = faultyUndoTarget{faultyTarget{p, u.target}}
	if u.wrapTarget != nil {
		target = u.wrapTarget(target)
	}
	config := pipeline.Config{Source: faultySource{p, u.legacy}, Control: control, Zone: u.zone, StaleAfter: u.staleAfter, RetryTimeout: retryFor, ChunkRows: 7}
	command := undo.Undo{Config: config, Control: faultyUndoControl{control}, Target: target, IsImportEnabled: true}
	command.OpenSource = func(model.Views) (store.Source, error) { return config.Source, nil }
	passes, err := command.ListPasses(ctx, u.kind)
	if err != nil {
		return err
	}
	from := u.getState().UndoFrom
	if index := slices.IndexFunc(passes, func(pass undo.Pass) bool { return pass.ID > keptPassID }); from == 0 && index >= 0 {
		from = passes[index].ID
	} else if from == 0 {
		return u.waitForDelayedBatches(keptPassID)
	}
	_, err = command.Run(ctx, undo.Request{Kind: u.kind, FromPass: from, OnlyCopies: confirmedCount, Audit: model.AuditInfo{By: "operator", Reason: "simulated"}})
	return err
}

// waitForDelayedBatches handles the case with no pass to undo. The first batch of an orphan pass may still
// become visible; the next start would detect it, and the operator would undo it then.
func (u *undoer) waitForDelayedBatches(keptPassID int64) error {
	if u.getState().MaxUndonePassID > keptPassID {
		return nil
	}
	time.Sleep(2 * maxDelay)
	if u.getState().ID > keptPassID || slices.ContainsFunc(u.target.Rows(u.kind), func(row memstore.StoredRow) bool { return row.Batch.Pass > keptPassID }) {
		return fmt.Errorf("a pass after pass %d became visible", keptPassID)
	}
	return nil
}

func (u *undoer) checkUndone(expected checkpoint, maxPassID int64) error {
	actual, err := u.collectOutcome(u.kind, u.target.Rows(u.kind))
	if err != nil {
		return err
	}
	formatState := func(row model.ImportState) string {
		return fmt.Sprint(row.Watermark, row.WatermarkID, row.RecordedZone, row.RecordedTimestampMode, row.ExpectedRowCount(), row.IsResumable(), row.UndoFrom, row.ID, row.State)
	}
	if row := u.getState(); formatState(row) != formatState(expected.state) || actual.totals != expected.outcome.totals {
		return fmt.Errorf("state after undo is %s %+v, expected %s %+v", formatState(row), actual.totals, formatState(expected.state), expected.outcome.totals)
	}
	history := must(u.control.ListPasses(context.Background(), u.kind, store.Page{Limit: 1000}))
	for _, pass := range history {
		if pass.IsUndone() != (pass.ID > expected.state.ID) {
			return fmt.Errorf("pass %d is marked as undone: %t", pass.ID, pass.IsUndone())
		}
	}
	if maxPassID > 0 && (len(history) == 0 || history[0].ID < maxPassID) {
		return fmt.Errorf("pass %d is missing from the history", maxPassID)
	}
	return cmp.Or(compareMaps("row", actual.rows, expected.outcome.rows), compareMaps("anchor", actual.anchors, expected.outcome.anchors),
		compareMaps("run", actual.runs, expected.outcome.runs), compareMaps("device", actual.fleets, expected.outcome.fleets))
}
