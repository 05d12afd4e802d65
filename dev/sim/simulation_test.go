package sim

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

// stepTimeout is the timeout, in virtual time, for completing one pass including restarts.
const stepTimeout = 15 * time.Minute

// simulation simulates the three databases, the processes that use them, and the operator.
type simulation struct {
	seed       uint64
	zone       *time.Location
	staleAfter time.Duration
	wrapStores func(*pipeline.Config)
	trace      io.Writer

	legacy  *legacy
	control *memstore.Control
	target  *memstore.Target
	// If set, the source changes only between passes, so that the reference model can predict each pass.
	isSourceStable bool
	// If set, the source is purged of all stored rows before the second and third step.
	hasTotalPurges bool
	models         map[model.Kind]*referenceModel

	processes  []*process
	background sync.WaitGroup

	// mutex guards legacy and the fields below. No goroutine sleeps while holding it.
	mutex  sync.Mutex
	random *rand.Rand
	faultInjector
	spoolFiles   map[spoolPath]*spoolData
	removedSpool []byte // the content of the spool file that was removed last
	changesLeft  int
	idsReused    bool
	events       map[string]int
	violation    error
}

func newSimulation(seed uint64, zone *time.Location, wrapStores func(*pipeline.Config)) *simulation {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &simulation{
		seed: seed, zone: zone, staleAfter: pickRandom(random, 2*time.Second, maxStaleAfter), wrapStores: wrapStores,
		legacy: newLegacy(random), control: memstore.NewControl(), target: memstore.NewTarget(),
		isSourceStable: seed%2 == 1, models: map[model.Kind]*referenceModel{model.Speed: {lateByPass: map[int64]int64{}}, model.Latency: {lateByPass: map[int64]int64{}}},
		random: random, faultInjector: newFaultInjector(random), events: map[string]int{}, spoolFiles: map[spoolPath]*spoolData{},
	}
	w.target.TokenLifetime = tokenLifetime
	return w
}

func pickRandom[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// pickBySeed selects one of choices by seed, so the result is constant within a schedule.
func pickBySeed[T any](seed uint64, choices ...T) T { return choices[seed%uint64(len(choices))] }

func (w *simulation) withLock(action func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	action()
}

func (w *simulation) tracef(format string, args ...any) {
	if w.trace != nil {
		_, _ = fmt.Fprintln(w.trace, time.Now().Format("04:05.000000"), fmt.Sprintf(format, args...))
	}
}

// recordViolation records the first non-nil violation, and reports whether one has been recorded.
func (w *simulation) recordViolation(violation error) (hasViolation bool) {
	w.withLock(func() {
		if w.violation == nil && violation != nil {
			w.violation = fmt.Errorf("seed %d: %w", w.seed, violation)
		}
		hasViolation = w.violation != nil
	})
	return hasViolation
}

// runAfter runs action after delay, in a goroutine that shutdownProcesses waits for.
func (w *simulation) runAfter(delay time.Duration, action func()) {
	w.background.Go(func() {
		time.Sleep(delay)
		action()
	})
}

// runScenario runs a few passes and backfills, then a pass and a backfill that import all remaining rows.
func (w *simulation) runScenario() {
	kinds := pickRandom(w.random, model.Kinds(), model.Kinds()[:1], model.Kinds()[1:])
	var requests []pipeline.Request
	for range w.random.IntN(4) {
		if w.random.IntN(4) == 0 {
			requests = append(requests, pipeline.Request{Backfill: true})
		} else {
			requests = append(requests, pipeline.Request{Before: model.NewLocalTime(firstDay.AddDate(0, 0, 1+w.random.IntN(dayCount)))})
		}
	}
	requests = append(requests, pipeline.Request{}, pipeline.Request{Backfill: true})
	for step, request := range requests {
		w.withLock(func() { w.prepareStep(kinds, step, step == len(requests)-1) })
		w.tracef("step %d: backfill %t, before %s", step, request.Backfill, request.Before)
		w.runUntilComplete(request, kinds)
		for _, kind := range kinds {
			w.withLock(func() { w.models[kind].applyRequest(request, w.legacy.Rows(kind)) })
			w.recordViolation(w.checkKind(kind))
		}
		if w.recordViolation(nil) {
			break
		}
	}
	w.shutdownProcesses()
	for _, kind := range kinds {
		w.recordViolation(w.checkKind(kind))
		w.recordViolation(w.checkNoMissingRows(kind))
	}
	if w.random.IntN(4) == 0 {
		w.reuseIDs(kinds[0])
		w.shutdownProcesses()
	}
}

func (w *simulation) shutdownProcesses() {
	w.withLock(func() { w.faultsLeft = 0 })
	for _, p := range w.processes {
		w.withLock(func() { p.retired = true })
		p.service.Shutdown()
	}
	w.background.Wait()
}

// prepareStep mutates the source before step, and sets the step's fault and mutation budgets.
func (w *simulation) prepareStep(kinds []model.Kind, step int, last bool) {
	for _, kind := range kinds {
		if step == 0 {
			w.legacy.insertInitialRows(kind)
		}
		if w.hasTotalPurges && (step == 1 || step == 2) {
			w.purgeStoredRows(kind)
		}
		for range w.random.IntN(5) {
			w.legacy.applyRandomMutation(kind, nil)
		}
	}
	w.faultsLeft = w.random.IntN(8)
	w.changesLeft = 0
	if !w.isSourceStable && !last {
		w.changesLeft = w.random.IntN(12)
	}
}

// runUntilComplete restarts request, as an operator would, until the pass of each of kinds completes.
func (w *simulation) runUntilComplete(request pipeline.Request, kinds []model.Kind) {
	previousStates := w.listStates()
	for startTime := time.Now(); !w.recordViolation(nil); {
		request.Kinds = nil
		var isClaimed bool
		for i, state := range w.listStates() {
			if slices.Contains(kinds, state.Kind) && (state.ID == previousStates[i].ID || state.State != model.Completed) {
				request.Kinds = append(request.Kinds, state.Kind)
				if state.State == model.Failed && state.LastErrorCode == errcode.SourceUnrelated {
					w.confirmPurge(state.Kind)
				}
				isClaimed = isClaimed || state.State == model.Running && state.Now.Sub(state.HeartbeatAt) < w.staleAfter/2
			}
		}
		if len(request.Kinds) == 0 {
			return
		}
		if time.Since(startTime) > stepTimeout {
			w.recordViolation(fmt.Errorf("%v did not complete within %s", request.Kinds, stepTimeout))
		}
		var starters []*process
		var pause time.Duration
		w.withLock(func() {
			pause = w.randomDuration(time.Second)
			if !isClaimed || w.random.IntN(8) == 0 {
				for range pickRandom(w.random, 1, 1, 1, 2) {
					starters = append(starters, w.pickProcess())
				}
			}
		})
		var starts sync.WaitGroup
		for _, p := range slices.Compact(starters) {
			starts.Go(func() {
				claimed, err := p.service.Start(context.Background(), request)
				w.tracef("process %d started %v: %v", p.number, claimed, err)
			})
		}
		starts.Wait()
		time.Sleep(pause)
	}
}

func (w *simulation) listStates() []model.ImportState {
	return must(w.control.ListImportStates(context.Background()))
}

func (w *simulation) randomDuration(maxDuration time.Duration) time.Duration {
	return time.Duration(1 + w.random.Int64N(int64(maxDuration)))
}

// pickProcess returns the newest process or, more often, a new one with random settings.
func (w *simulation) pickProcess() *process {
	if count := len(w.processes); count > 0 && !w.processes[count-1].retired && w.random.IntN(3) == 0 {
		return w.processes[count-1]
	}
	p := &process{simulation: w, number: len(w.processes) + 1}
	config := pipeline.Config{
		Source: faultySource{p, w.legacy}, Control: faultyControl{p, w.control}, Target: faultyTarget{p, w.target}, Zone: w.zone,
		StaleAfter: w.staleAfter, RetryTimeout: pickRandom(w.random, 0, time.Second, 20*time.Second, 20*time.Second),
		BatchRows: pickRandom(w.random, 1, 2, 3, 5, 8, 1000), Readers: pickRandom(w.random, 1, 2, 3),
		ChunkRows: pickRandom[int64](w.random, 5, 20, 1000, 1000), ThrottleQuery: pickRandom(w.random, "", "", "busy"),
		Spool: spool.Options{MaxMemoryBytes: pickRandom[int64](w.random, 1, 100, 0), Storage: spoolStorage{p, pickRandom(w.random, 0, 0, 0, 1)}}, SourceID: pickRandom(w.random, "primary", "primary", "primary", "replica"), Views: pickRandom(w.random, model.Views{}, model.Views{Hash: "h", Text: "views"}),
	}
	if w.wrapStores != nil {
		w.wrapStores(&config)
	}
	w.tracef("process %d: batches of %d, chunks of %d, %d readers, retries for %s",
		p.number, config.BatchRows, config.ChunkRows, config.Readers, config.RetryTimeout)
	p.service = pipeline.NewService(config)
	w.processes = append(w.processes, p)
	return p
}

// must panics on err. It is for the memory stores, which do not fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
