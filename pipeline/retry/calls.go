package retry

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Do repeats call while its error is transient, for at most MaxElapsed.
func (p *Policy) Do[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	backoff := p.NewBackoff()
	defer backoff.Reset()
	for {
		result, err := call(ctx)
		if err == nil {
			return result, nil
		}
		if err := backoff.Wait(ctx, err); err != nil {
			return result, err
		}
	}
}

// DoWithTimeout is Do with CallTimeout on each try, for a call whose duration is independent of the data size.
func (p *Policy) DoWithTimeout[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	return p.Do(ctx, func(ctx context.Context) (T, error) { return CallWithTimeout(ctx, p.CallTimeout(), call) })
}

// ExecWithTimeout is DoWithTimeout for a call with no result.
func (p *Policy) ExecWithTimeout(ctx context.Context, call func(context.Context) error) error {
	_, err := p.DoWithTimeout(ctx, WithEmptyResult(call))
	return err
}

// WithEmptyResult adapts a call that returns only an error to the signature of Do and CallWithTimeout.
func WithEmptyResult(call func(context.Context) error) func(context.Context) (struct{}, error) {
	return func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) }
}

// ErrCallTimeout is wrapped in the transient error that CallWithTimeout returns on timeout.
var ErrCallTimeout = errors.New("no answer")

// CallWithTimeout runs call with timeout, and marks an error after the deadline as transient.
func CallWithTimeout[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := call(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = MarkTransient(fmt.Errorf("%w within %s: %w", ErrCallTimeout, timeout, err))
	}
	return result, err
}

// WithGracePeriod returns a context that is canceled gracePeriod after parent is.
func WithGracePeriod(parent context.Context, gracePeriod time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stopAfterFunc := context.AfterFunc(parent, func() {
		_ = Sleep(ctx, gracePeriod) // Sleep fails only if ctx is already canceled.
		cancel(context.Cause(parent))
	})
	return ctx, func() { stopAfterFunc(); cancel(nil) }
}

// Sleep waits for duration, or returns the cancellation cause if ctx is canceled first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
