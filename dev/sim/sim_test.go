package sim

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata" // for a machine that has no zone files

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

var (
	schedules = flag.Uint64("schedules", 6000, "how many schedules to run, with seeds from 1")
	onlySeed  = flag.Uint64("seed", 0, "run only this schedule, and trace it")
)

// runSchedule runs the schedule for seed. wrapStores, if not nil, may wrap each process's stores.
func runSchedule(t *testing.T, seed uint64, wrapStores func(*pipeline.Config)) (w *simulation) {
	zone, err := model.LoadZone(sourceZone)
	require.NoError(t, err)
	defer func() {
		if panicValue := recover(); panicValue != nil {
			t.Fatalf("seed %d: %v", seed, panicValue) // Goroutines were left blocked.
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		w = newSimulation(seed, zone, wrapStores)
		if *onlySeed != 0 {
			w.trace = t.Output()
		}
		w.runScenario()
	})
	return w
}

func TestSchedules(t *testing.T) {
	first := uint64(1)
	last := *schedules
	shards := uint64(runtime.GOMAXPROCS(0))
	if *onlySeed != 0 {
		first = *onlySeed
		last = *onlySeed
		shards = 1
	} else if testing.Short() {
		last = min(last, 250)
	}
	var mutex sync.Mutex
	faults := map[fault]int{}
	coveredFaults := map[string]bool{}
	events := map[string]int{}
	startTime := time.Now()
	t.Run("shard", func(t *testing.T) {
		for shard := range shards {
			t.Run(fmt.Sprint(shard), func(t *testing.T) {
				t.Parallel()
				for seed := first + shard; seed <= last; seed += shards {
					w := runSchedule(t, seed, nil)
					require.NoError(t, w.violation, "to trace it: go test ./dev/sim -v -run 'Schedules$' -seed %d", seed)
					mutex.Lock()
					for _, injection := range w.injectedFaults {
						faults[injection.fault]++
						coveredFaults[fmt.Sprint(injection.fault, " ", injection.method)] = true
					}
					for event, count := range w.events {
						events[event] += count
					}
					mutex.Unlock()
				}
			})
		}
	})
	t.Logf("%d schedules in %s", last-first+1, time.Since(startTime).Round(100*time.Millisecond))
	for _, fault := range slices.Sorted(maps.Keys(faults)) {
		t.Logf("%9d faults: %s", faults[fault], fault)
	}
	for _, event := range slices.Sorted(maps.Keys(events)) {
		t.Logf("%9d %s", events[event], event)
	}
	if !t.Failed() && last-first >= 5000 {
		assert.Len(t, faults, len(anyCallFaults)+len(specialFaults), "every fault type must be injected")
		assert.Empty(t, findUncoveredFaults(coveredFaults), "every call failed before and after it took effect")
	}
}

// An import attempt never calls these store methods.
var notCalledByAttempts = []string{
	"CountExcluded", "GetTotals", "ListActivations", "ListExceptions", "SetPaused", "SetRate", "GetViewsText", "RequireVerification", "ClearVerification", "SetTimestampMode",
	"ListActivationSizes", "GetCoverage", "InsertTask", "RenewTask", "FinishTask", "RetireTask", "ListCurrentTasks", "ListLiveAnchorIDs", "ListLiveKeys",
}

// findUncoveredFaults returns the pairs of fault and store method that no schedule covered.
func findUncoveredFaults(coveredFaults map[string]bool) (missing []string) {
	for _, store := range []reflect.Type{reflect.TypeFor[store.Source](), reflect.TypeFor[store.Control](), reflect.TypeFor[store.Target]()} {
		for method := range store.Methods() {
			if slices.Contains(notCalledByAttempts, method.Name) {
				continue
			}
			for _, fault := range []fault{errorBeforeCall, lostReply, crashBefore, crashAfter} {
				if key := fmt.Sprint(fault, " ", store.Name(), ".", method.Name); !coveredFaults[key] {
					missing = append(missing, key)
				}
			}
		}
	}
	return missing
}

var dataCorruptionPattern = regexp.MustCompile("stored twice|holds [0-9]+ (imported )?rows|totals are|row [-0-9]+ is")

// Mutation test: disabling any of these safeguards must fail a schedule, or the simulation does not cover it.
func TestSchedulesFailWithout(t *testing.T) {
	for name, wrapStores := range map[string]func(*pipeline.Config){
		"recovery":     func(c *pipeline.Config) { c.Control = noPendingMark{c.Control} },
		"the token":    func(c *pipeline.Config) { c.Target = noToken{c.Target} },
		"the quorum":   func(c *pipeline.Config) { c.Target = noQuorum{c.Target} },
		"the deadline": func(c *pipeline.Config) { c.Target = noDeadline{c.Target} },
	} {
		t.Run(name, func(t *testing.T) {
			for seed := uint64(1); seed <= 1000; seed++ {
				if violation := runSchedule(t, seed, wrapStores).violation; violation != nil && dataCorruptionPattern.MatchString(violation.Error()) {
					t.Logf("schedule %d: %v", seed, violation)
					return
				}
			}
			t.Error("no schedule lost, duplicated or changed a row")
		})
	}
}

type noPendingMark struct{ store.Control }

func (c noPendingMark) CompareAndSwapState(ctx context.Context, next model.ImportState, since int64, staleAfter time.Duration) (bool, error) {
	next.Pending = model.PendingBatch{}
	return c.Control.CompareAndSwapState(ctx, next, since, staleAfter)
}

type noToken struct{ store.Target }

func (t noToken) InsertBatch(ctx context.Context, batch *model.Batch) error {
	changed := *batch
	changed.Token = rand.Text()
	return t.Target.InsertBatch(ctx, &changed)
}

type noDeadline struct{ store.Target }

func (t noDeadline) InsertBatch(ctx context.Context, batch *model.Batch) error {
	changed := *batch
	changed.Deadline = batch.Deadline.Add(time.Hour)
	return t.Target.InsertBatch(ctx, &changed)
}

type noQuorum struct{ store.Target }

func (noQuorum) ConfirmQuorum(context.Context, model.Kind, model.BatchID) error { return nil }
