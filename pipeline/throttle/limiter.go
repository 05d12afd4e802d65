// Package throttle decides when a query may start on the source. It limits concurrent queries and
// rows per second, and blocks during an operator's pause or while the throttle query reports busy.
package throttle

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/progress"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// Results from the control database and the throttle query are cached for this long.
	checkCacheTTL   = time.Second
	settingsTimeout = 5 * time.Second
	busyTimeout     = 30 * time.Second
)

// Config holds the limits and callbacks of a Limiter.
type Config struct {
	Readers          int
	MaxRowsPerSecond int64 // zero means no limit
	// GetThrottle reads the operator's current throttle settings.
	GetThrottle func(context.Context) (model.Throttle, error)
	// IsSourceBusy runs the throttle query. It is nil if there is none.
	IsSourceBusy func(context.Context) (bool, error)
	Log          *slog.Logger
	Meter        *progress.Meter
}

// Limiter admits source queries. It runs its checks only for a waiting query, and the throttle query
// in that query's reader slot, so it needs no connection of its own.
type Limiter struct {
	Config
	slots       *semaphore.Weighted
	readerCount atomic.Int64
	rateLimiter atomic.Pointer[rate.Limiter] // nil for no limit

	operatorCheck, sourceCheck cachedCheck
	settingsLoaded             bool
}

// NewLimiter returns a Limiter whose checks first run on demand.
func NewLimiter(config Config) *Limiter {
	l := &Limiter{Config: config, slots: semaphore.NewWeighted(int64(config.Readers))}
	l.readerCount.Store(int64(config.Readers))
	l.operatorCheck = newCachedCheck(l.checkOperatorSettings)
	l.sourceCheck = newCachedCheck(l.checkSourceBusy)
	l.setRate(config.MaxRowsPerSecond)
	return l
}

// RunQuery runs query, which examines about rowCount rows, as soon as the limits allow.
func (l *Limiter) RunQuery(ctx context.Context, rowCount int64, query func(context.Context) error) error {
	queuedAt := time.Now()
	if err := l.WaitForRows(ctx, rowCount); err != nil {
		return err
	}
	for {
		if err := l.slots.Acquire(ctx, 1); err != nil {
			return err
		}
		err := l.waitForChecks(ctx, &l.operatorCheck, &l.sourceCheck)
		if err == nil {
			call := l.Meter.BeginCall("The source has not answered yet.")
			delay := time.Since(queuedAt)
			err = retry.WithDelay(query(ctx), delay)
			call.End()
		}
		if errors.Is(err, store.ErrTooManyConnections) {
			if removed := l.tryRemoveReader(); removed {
				continue // The slot is never released, which lowers the concurrency.
			}
		}
		l.slots.Release(1)
		return err
	}
}

// tryRemoveReader decrements the reader count and returns true, unless only one reader remains.
func (l *Limiter) tryRemoveReader() bool {
	remainingReaders := l.readerCount.Add(-1)
	if remainingReaders < 1 {
		l.readerCount.Add(1)
		return false
	}
	l.Log.Warn("source connection limit reached; reducing the reader count", "readers", remainingReaders)
	return true
}

// WaitForRows blocks until the rate limit allows rowCount more rows.
func (l *Limiter) WaitForRows(ctx context.Context, rowCount int64) error {
	for {
		if err := l.WaitUntilResumed(ctx); err != nil {
			return err
		}
		limiter := l.rateLimiter.Load()
		if limiter == nil || rowCount <= 0 {
			return nil
		}
		step := min(rowCount, int64(limiter.Burst()))
		if err := limiter.WaitN(ctx, int(step)); err != nil {
			return err
		}
		rowCount -= step
	}
}

// WaitUntilResumed blocks while an operator has paused the import.
func (l *Limiter) WaitUntilResumed(ctx context.Context) error {
	return l.waitForChecks(ctx, &l.operatorCheck)
}

// ClampRowCount caps rowCount at the rows allowed in 100 ms, which keeps a rate-limited load uniform.
func (l *Limiter) ClampRowCount(rowCount int64) int64 {
	if limiter := l.rateLimiter.Load(); limiter != nil {
		return min(rowCount, max(int64(limiter.Limit())/10, 1))
	}
	return rowCount
}

// waitForChecks blocks until none of checks returns a wait reason.
func (l *Limiter) waitForChecks(ctx context.Context, checks ...*cachedCheck) error {
	var wait progress.Wait
	defer func() { wait.End() }()
	for reportedReason := ""; ; {
		var reason string
		for i := 0; i < len(checks) && reason == ""; i++ {
			var err error
			reason, err = checks[i].getReason(ctx)
			if err != nil {
				return err
			}
		}
		if reason == "" {
			return nil
		}
		if reason != reportedReason {
			wait.End()
			wait = l.Meter.BeginWait(reason)
			reportedReason = reason
			l.Log.Info("waiting", "reason", reason)
		}
		if err := retry.Sleep(ctx, checkCacheTTL/4); err != nil {
			return err
		}
	}
}

// checkOperatorSettings applies the operator's settings. After the first success it returns lastReason on a transient error.
func (l *Limiter) checkOperatorSettings(ctx context.Context, lastReason string) (string, error) {
	settings, err := retry.CallWithTimeout(ctx, settingsTimeout, l.GetThrottle)
	switch {
	case err != nil && l.settingsLoaded && retry.IsTransient(err):
		return lastReason, nil
	case err != nil && ctx.Err() != nil:
		return "", err
	case err != nil:
		return "", errcode.ThrottleUnavailable.Errorf(errcode.Values{}, "get throttle settings: %w", err)
	}
	l.settingsLoaded = true
	if settings.MaxRowsPerSecond.Valid {
		l.setRate(settings.MaxRowsPerSecond.Int64)
	} else {
		l.setRate(l.MaxRowsPerSecond)
	}
	if settings.Paused {
		return "An operator has paused the reading of the source with the throttle.", nil
	}
	return "", nil
}

func (l *Limiter) checkSourceBusy(ctx context.Context, _ string) (string, error) {
	if l.IsSourceBusy == nil {
		return "", nil
	}
	switch busy, err := retry.CallWithTimeout(ctx, busyTimeout, l.IsSourceBusy); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, store.ErrTooManyConnections) && l.readerCount.Load() > 1:
		return "", err
	case err != nil:
		return "The throttle query fails: " + err.Error(), nil //nolint:nilerr // A failing query is a reason to wait.
	case busy:
		return "The throttle query says that the source is busy.", nil
	}
	return "", nil
}

func (l *Limiter) setRate(rowsPerSecond int64) {
	if current := l.rateLimiter.Load(); rowsPerSecond <= 0 {
		l.rateLimiter.Store(nil)
	} else if current == nil || current.Limit() != rate.Limit(rowsPerSecond) {
		l.rateLimiter.Store(rate.NewLimiter(rate.Limit(rowsPerSecond), int(max(rowsPerSecond/20, 1))))
	}
}
