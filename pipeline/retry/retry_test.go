package retry

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/progress"
)

var (
	errPermanent = errors.New("access denied")
	errTransient = MarkTransient(errors.New("connection reset"))
)

func newPolicy(maxElapsed time.Duration) *Policy {
	return &Policy{MaxElapsed: maxElapsed, Log: slog.New(slog.DiscardHandler), Meter: progress.NewMeter(model.Latency, nil)}
}

// callWithErrors returns the millisecond of each call, of which the nth fails with errs[n], and Do's error.
func callWithErrors(ctx context.Context, policy *Policy, errs ...error) (callTimes []int64, err error) {
	startTime := time.Now()
	_, err = policy.Do(ctx, WithEmptyResult(func(context.Context) error {
		callTimes = append(callTimes, time.Since(startTime).Milliseconds())
		return errs[min(len(callTimes), len(errs))-1]
	}))
	return callTimes, err
}

func TestDoRetriesOnlyTransientErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := newPolicy(6 * time.Second)
		callTimes, err := callWithErrors(t.Context(), policy, errTransient)
		assert.Equal(t, []int64{0, 50, 150, 350, 750, 1550, 3150, 5150, 7150}, callTimes)
		assert.True(t, IsTransient(err))
		assert.Empty(t, policy.Meter.Snapshot().WaitingFor)

		callTimes, err = callWithErrors(t.Context(), policy, errTransient, errPermanent, nil)
		require.ErrorIs(t, err, errPermanent)
		assert.Len(t, callTimes, 2)

		callTimes, err = callWithErrors(t.Context(), newPolicy(0), errTransient, nil)
		require.ErrorIs(t, err, errTransient)
		assert.Len(t, callTimes, 1)
	})
}

func TestCancellationReplacesOnlyTransientErrors(t *testing.T) {
	cause := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	for callErr, expected := range map[error]error{errTransient: cause, context.Canceled: cause, errPermanent: errPermanent} {
		_, err := callWithErrors(ctx, newPolicy(time.Hour), callErr)
		assert.Equal(t, expected, err)
	}
}

func TestThrottlingDelayIsNotElapsedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoff := newPolicy(time.Minute).NewBackoff()
		require.NoError(t, backoff.Wait(t.Context(), errTransient))
		time.Sleep(time.Hour)
		require.NoError(t, backoff.Wait(t.Context(), WithDelay(errTransient, time.Hour)))
		time.Sleep(time.Minute)
		require.ErrorIs(t, backoff.Wait(t.Context(), errTransient), errTransient)
		backoff.Reset()
		require.NoError(t, backoff.Wait(t.Context(), errTransient))
	})
}

func TestUnansweredCallIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var callCount int
		err := newPolicy(time.Minute).ExecWithTimeout(t.Context(), func(ctx context.Context) error {
			callCount++
			return Sleep(ctx, time.Hour)
		})
		require.ErrorIs(t, err, ErrCallTimeout)
		assert.Equal(t, 3, callCount, "timeouts at 30, 60 and 90 seconds")
	})
}

func TestGracePeriodDelaysCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancelParent := context.WithCancelCause(t.Context())
		ctx, cancel := WithGracePeriod(parent, 5*time.Second)
		defer cancel()
		startTime := time.Now()
		cancelParent(errPermanent)
		require.ErrorIs(t, Sleep(ctx, time.Hour), errPermanent)
		assert.Equal(t, 5*time.Second, time.Since(startTime))
	})
}
