package sim

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

var (
	errNetwork      = retry.MarkTransient(errors.New("connection reset"))
	errNoQuorum     = retry.MarkTransient(errors.New("the quorum is not confirmed"))
	errQueryTimeout = retry.MarkTransient(store.ErrQueryTimeout)
	errCrashed      = errors.New("simulated process has crashed")
)

// process is one instance of the importer. simulation.mutex guards crashed, retired and frozenUntil.
type process struct {
	*simulation
	number  int
	service *pipeline.Service

	crashed, retired bool
	frozenUntil      time.Time
}

// call describes a call to a store.
type call struct {
	method        string
	kind          model.Kind
	detail        int64   // distinguishes simultaneous calls
	specialFaults []fault // call-specific faults, which the caller implements
}

// simulateLatency sleeps for a duration derived from c and the current time. Calls thus arrive
// sequentially, in an order determined by the seed and not by Go's scheduler.
func (p *process) simulateLatency(c call) {
	hash := uint64(time.Now().UnixNano()) + uint64(p.number)<<48 + uint64(c.detail)*1_000_003 + uint64(len(c.kind))<<40
	for i := range len(c.method) {
		hash = hash*31 + uint64(c.method[i])
	}
	latency := time.Duration(rand.NewPCG(p.seed, hash).Uint64() % uint64(10*time.Millisecond))
	time.Sleep(latency)
	for p.waitWhileFrozen() {
		time.Sleep(latency)
	}
}

func (p *process) waitWhileFrozen() (wasFrozen bool) {
	var remaining time.Duration
	p.withLock(func() {
		if now := time.Now(); p.frozenUntil.After(now) {
			remaining = p.frozenUntil.Sub(now)
		}
	})
	time.Sleep(remaining)
	return remaining > 0
}

// invoke runs action with a randomly injected fault. A call-specific fault is passed to action.
func (p *process) invoke(ctx context.Context, c call, action func(ctx context.Context, special fault, delay time.Duration) error) error {
	p.simulateLatency(c)
	selectedFault, delay, err := p.beginCall(ctx, c)
	if err != nil {
		return err
	}
	switch selectedFault {
	case errorBeforeCall, outage:
		return errNetwork
	case crashBefore:
		p.simulateCrash()
		return errCrashed
	case stall:
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	case freezeBefore:
		p.simulateFreeze(c, delay)
		ctx = context.WithoutCancel(ctx) // The request is sent before the process detects the timeout.
	case stopRequest:
		p.background.Go(func() { _ = p.service.Stop(context.Background(), model.Kinds()) }) // An injected fault may fail it.
	case shutdown:
		p.withLock(func() { p.retired = true })
		p.background.Go(p.service.Shutdown)
	default: // Other faults apply during or after the call.
	}
	err = action(ctx, selectedFault, delay)
	switch selectedFault {
	case lostReply:
		return errNetwork
	case crashAfter:
		p.simulateCrash()
		return errCrashed
	case freezeAfter:
		p.simulateFreeze(c, delay)
	default: // Other faults have already been applied.
	}
	return err
}

// beginCall selects the fault for c, and may mutate the source first.
func (p *process) beginCall(ctx context.Context, c call) (selectedFault fault, delay time.Duration, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.crashed {
		return "", 0, errCrashed
	}
	if ctx.Err() != nil {
		return "", 0, ctx.Err()
	}
	if p.changesLeft > 0 && c.kind != "" && p.random.IntN(12) == 0 {
		p.changesLeft--
		p.events["changes to the source during a pass"]++
		p.tracef("%s source: %s", c.kind, p.legacy.applyRandomMutation(c.kind, p.listStates()))
	}
	p.events["store calls"]++
	selectedFault = p.selectFault(c)
	if selectedFault != "" {
		delay = p.randomDuration(pickRandom(p.random, 2*p.staleAfter, maxDelay))
	}
	if p.trace != nil {
		p.tracef("process %d %s %s %d %s", p.number, c.kind, c.method, c.detail, selectedFault)
	}
	return selectedFault, delay, nil
}

func (p *process) simulateCrash() {
	p.withLock(func() {
		p.crashed = true
		p.retired = true
	})
}

func (p *process) simulateFreeze(c call, duration time.Duration) {
	p.withLock(func() { p.frozenUntil = time.Now().Add(duration) })
	p.simulateLatency(c)
}

// callForResult wraps invoke for a call with a result and no call-specific faults. On error it returns the zero value.
func callForResult[T any](ctx context.Context, p *process, c call, action func(context.Context) (T, error)) (T, error) {
	var result, zero T
	err := p.invoke(ctx, c, func(ctx context.Context, _ fault, _ time.Duration) (err error) {
		result, err = action(ctx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

func (p *process) callForError(ctx context.Context, c call, action func(context.Context) error) error {
	return p.invoke(ctx, c, func(ctx context.Context, _ fault, _ time.Duration) error { return action(ctx) })
}
