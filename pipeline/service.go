package pipeline

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/state"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// Timeout of a database call made for an API or CLI request.
	requestTimeout = 5 * time.Second
	// Maximum timeout of the ClickHouse readiness check in Start. ClickHouse Cloud suspends idle services.
	targetResumeTimeout = 45 * time.Second
)

// Service starts, stops and reports on imports. It runs one kind at a time.
type Service struct {
	config     Config
	serviceCtx context.Context
	shutdown   context.CancelCauseFunc
	semaphore  chan struct{}
	workers    sync.WaitGroup

	mutex    sync.Mutex
	attempts map[*attempt]bool
}

// NewService returns an idle service. Only Start begins an import.
func NewService(config Config) *Service {
	serviceCtx, shutdown := context.WithCancelCause(context.Background())
	return &Service{config: config.withDefaults(), serviceCtx: serviceCtx, shutdown: shutdown, semaphore: make(chan struct{}, 1), attempts: map[*attempt]bool{}}
}

// CheckReady returns an error for each database that is unreachable or not migrated.
func (s *Service) CheckReady(ctx context.Context) error { return s.checkDatabases(ctx, requestTimeout) }

func (s *Service) checkDatabases(ctx context.Context, targetTimeout time.Duration) error {
	var errs [3]error
	var checks sync.WaitGroup
	checks.Go(func() {
		_, errs[0] = retry.CallWithTimeout(ctx, requestTimeout, retry.WithEmptyResult(s.config.Control.CheckReady))
	})
	checks.Go(func() {
		_, errs[1] = retry.CallWithTimeout(ctx, requestTimeout, retry.WithEmptyResult(s.config.Source.CheckReady))
	})
	checks.Go(func() {
		_, errs[2] = retry.CallWithTimeout(ctx, targetTimeout, retry.WithEmptyResult(s.config.Target.CheckReady))
	})
	checks.Wait()
	return errors.Join(errs[:]...)
}

// Start acquires the lease of each available kind in request, and imports those kinds in the background.
// If it acquires none, it returns a conflict or the error of an unavailable database.
func (s *Service) Start(ctx context.Context, request Request) ([]model.Kind, error) {
	if err := s.checkDatabases(ctx, min(max(s.config.RetryTimeout, requestTimeout), targetResumeTimeout)); err != nil {
		return nil, err
	}
	if err := s.checkTimeConfigs(ctx, request.Kinds); err != nil {
		return nil, err
	}
	if !s.tryAddWorker() {
		return nil, state.ErrShutdown
	}
	defer s.workers.Done()
	// Ignore the caller's cancellation, which could leave an acquired lease without a running attempt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*requestTimeout)
	defer cancel()
	states, err := s.config.Control.ListImportStates(ctx)
	if err != nil {
		return nil, fmt.Errorf("list import states: %w", err)
	}
	start := s.config.NewStart(states, request)
	if err := start.Check(); err != nil {
		return nil, err
	}
	var acquiredKinds []model.Kind
	var conflicts []error
	var acquireErr error
	var previousDone <-chan struct{}
	for _, kind := range model.Kinds() {
		if !slices.Contains(request.Kinds, kind) {
			continue
		}
		switch a, err := s.acquireAttempt(ctx, start, kind); {
		case err == nil:
			acquiredKinds = append(acquiredKinds, kind)
			previousDone = s.launchAttempt(a, previousDone)
		case errcode.IsConflict(err):
			conflicts = append(conflicts, err)
		default:
			s.config.Log.Warn("failed to acquire the lease", "kind", kind, "error", err)
			acquireErr = err
		}
	}
	if len(acquiredKinds) > 0 {
		return acquiredKinds, nil
	}
	return nil, cmp.Or(acquireErr, errors.Join(conflicts...))
}

// checkTimeConfigs fails fast if the time zone or timestamp mode conflicts with the imported rows. It
// ignores other source errors, because each attempt repeats the check with retries.
func (s *Service) checkTimeConfigs(ctx context.Context, kinds []model.Kind) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	states, err := s.config.Control.ListImportStates(ctx)
	if err != nil {
		return fmt.Errorf("list import states: %w", err)
	}
	for _, kind := range kinds {
		if _, err := s.config.resolveTimeConfig(ctx, states, kind); errcode.IsConflict(err) {
			return err
		}
	}
	return nil
}

// tryAddWorker increments s.workers, which blocks Shutdown until Done. It returns false once shutdown has begun.
func (s *Service) tryAddWorker() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.serviceCtx.Err() != nil {
		return false
	}
	s.workers.Add(1)
	return true
}

func (s *Service) acquireAttempt(ctx context.Context, start *state.Start, kind model.Kind) (*attempt, error) {
	policy := s.config.NewPolicy(kind)
	control := store.NewRetryingControl(s.config.Control, policy)
	if views := s.config.Views; views.Hash != "" {
		if err := control.RecordViews(ctx, views); err != nil {
			return nil, err
		}
	}
	lease, err := state.Acquire(ctx, state.Options{Store: control, Retry: policy, StaleAfter: s.config.StaleAfter}, start, kind)
	if err != nil {
		return nil, err
	}
	return &attempt{config: &s.config, start: start, lease: lease, policy: policy}, nil
}

// launchAttempt runs the attempt in a goroutine once previous, if not nil, is closed. The returned
// channel is closed when the attempt's work has ended, before its lease is released.
func (s *Service) launchAttempt(a *attempt, previousDone <-chan struct{}) <-chan struct{} {
	done := make(chan struct{})
	s.setAttemptActive(a, true)
	s.workers.Go(func() {
		defer s.setAttemptActive(a, false)
		ctx, interrupt := context.WithCancelCause(s.serviceCtx)
		defer interrupt(nil)
		// The heartbeat has its own context, so that it continues while a stopped attempt finishes its batch.
		heartbeatCtx, stopHeartbeat := context.WithCancel(context.Background())
		defer stopHeartbeat()
		s.workers.Go(func() { a.lease.KeepAlive(heartbeatCtx, interrupt) })
		a.lease.ArchivePass(ctx)
		completion, err := s.runExclusively(ctx, a, previousDone)
		cause := retry.ResolveCause(ctx, err)
		close(done)
		a.releaseLease(s.serviceCtx, completion, cause)
	})
	return done
}

func (s *Service) runExclusively(ctx context.Context, a *attempt, previousDone <-chan struct{}) (state.Completion, error) {
	wait := a.policy.Meter.BeginWait("The other kind is being imported first.")
	defer wait.End()
	if previousDone != nil {
		select {
		case <-previousDone:
		case <-ctx.Done():
			return state.Completion{}, context.Cause(ctx)
		}
	}
	select {
	case s.semaphore <- struct{}{}:
	case <-ctx.Done():
		return state.Completion{}, context.Cause(ctx)
	}
	wait.End()
	defer func() { <-s.semaphore }()
	return a.runPhases(ctx)
}

func (s *Service) setAttemptActive(a *attempt, running bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if running {
		s.attempts[a] = true
	} else {
		delete(s.attempts, a)
	}
}

// Stop requests that the holder of each kind stop after its current batch.
func (s *Service) Stop(ctx context.Context, kinds []model.Kind) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Iterate in reverse, so that a waiting kind is stopped before the running one releases the semaphore.
	for _, kind := range slices.Backward(kinds) {
		if err := s.config.Control.RequestStop(ctx, kind, s.config.StaleAfter); err != nil {
			return fmt.Errorf("request stop of %s: %w", kind, err)
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for a := range s.attempts {
		a.lease.TriggerHeartbeat()
	}
	return nil
}

// StopPass is Stop for one kind, and returns a conflict unless its current pass is passID.
func (s *Service) StopPass(ctx context.Context, kind model.Kind, passID int64) error {
	states, err := retry.CallWithTimeout(ctx, requestTimeout, s.config.Control.ListImportStates)
	if err != nil {
		return fmt.Errorf("list import states: %w", err)
	}
	if err := state.CheckCurrentPass(state.SelectKind(states, kind), passID); err != nil {
		return err
	}
	return s.Stop(ctx, []model.Kind{kind})
}

// GetConfiguredRate returns this process's own limit in rows per second, where 0 is unlimited, or nil if it cannot import.
func (s *Service) GetConfiguredRate() *int64 {
	return model.PointerIf(int64(s.config.MaxRowsPerSecond), s.config.Source != nil)
}

// GetThrottle returns the operator's throttle settings.
func (s *Service) GetThrottle(ctx context.Context) (model.Throttle, error) {
	return retry.CallWithTimeout(ctx, requestTimeout, s.config.Control.GetThrottle)
}

// SetPaused pauses or resumes the reading of results on all instances, within about one second.
func (s *Service) SetPaused(ctx context.Context, paused bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.config.Control.SetPaused(ctx, paused)
}

// SetRate sets [model.Throttle.MaxRowsPerSecond] for all instances, within about one second.
func (s *Service) SetRate(ctx context.Context, maxRowsPerSecond sql.NullInt64) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.config.Control.SetRate(ctx, maxRowsPerSecond)
}

// Wait blocks until this process's attempts have released their leases. It must not run concurrently with Start.
func (s *Service) Wait() { s.workers.Wait() }

// Shutdown cancels this process's attempts and blocks until they have released their leases.
func (s *Service) Shutdown() {
	s.mutex.Lock()
	s.shutdown(state.ErrShutdown)
	s.mutex.Unlock()
	s.workers.Wait()
}
