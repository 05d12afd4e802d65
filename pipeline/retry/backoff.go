package retry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/fccimport/fccimport/pipeline/progress"
)

// Policy holds the retry time limit, and the logger and meter that record retries.
type Policy struct {
	MaxElapsed time.Duration // maximum time without progress; zero disables retries
	Log        *slog.Logger
	Meter      *progress.Meter
}

// CallTimeout returns the timeout of a constant-time call: MaxElapsed clamped to [5s, 30s].
func (p *Policy) CallTimeout() time.Duration {
	return min(max(p.MaxElapsed, 5*time.Second), 30*time.Second)
}

// Backoff delays the retries of one operation, and tracks how long it has been failing.
type Backoff struct {
	policy       *Policy
	failingSince time.Time
	intervals    backoff.ExponentialBackOff
	wait         progress.Wait
}

// NewBackoff returns the backoff state for one operation. Call Reset when the operation ends.
func (p *Policy) NewBackoff() *Backoff {
	// No jitter: there are few concurrent callers, and simulation seeds must be reproducible.
	return &Backoff{policy: p, intervals: backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: 2 * time.Second}}
}

// Reset clears the failure timer and ends the reported wait.
func (b *Backoff) Reset() {
	b.failingSince = time.Time{}
	b.wait.End()
}

// Wait sleeps before the next retry. It returns an error if err is not transient, ctx is canceled or MaxElapsed is exceeded.
func (b *Backoff) Wait(ctx context.Context, err error) error {
	err = ResolveCause(ctx, err)
	if !IsTransient(err) {
		return err
	}
	if b.failingSince.IsZero() {
		b.failingSince = time.Now()
		b.intervals.Reset()
	} else if delayedErr, ok := errors.AsType[delayedError](err); ok {
		b.failingSince = b.failingSince.Add(delayedErr.delay)
	}
	if time.Since(b.failingSince) >= b.policy.MaxElapsed {
		return fmt.Errorf("no progress for %s: %w", b.policy.MaxElapsed, err)
	}
	b.policy.Log.Warn("retrying", "error", err)
	b.policy.Meter.RecordRetry()
	b.wait.End()
	b.wait = b.policy.Meter.BeginWait("Retrying after an error: " + err.Error())
	return Sleep(ctx, b.intervals.NextBackOff())
}

// ResolveCause returns context.Cause(ctx) if the cancellation of ctx may have caused err. A permanent
// error that coincides with the cancellation is returned unchanged.
func ResolveCause(ctx context.Context, err error) error {
	if ctx.Err() != nil && (IsTransient(err) || errors.Is(err, ctx.Err())) {
		return context.Cause(ctx)
	}
	return err
}

type delayedError struct {
	error
	delay time.Duration
}

func (e delayedError) Unwrap() error { return e.error }

// WithDelay annotates err with the throttling delay before the failed call, which does not count toward MaxElapsed.
func WithDelay(err error, delay time.Duration) error {
	if err == nil {
		return nil
	}
	return delayedError{err, delay}
}
