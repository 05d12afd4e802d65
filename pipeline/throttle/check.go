package throttle

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// cachedCheck caches a wait reason for checkCacheTTL, and shares it among all readers.
type cachedCheck struct {
	// evaluate returns a wait reason, or "" for none. lastReason is its previous result.
	evaluate     func(ctx context.Context, lastReason string) (string, error)
	lock         *semaphore.Weighted
	cachedReason string
	evaluatedAt  time.Time
}

func newCachedCheck(evaluate func(context.Context, string) (string, error)) cachedCheck {
	return cachedCheck{evaluate: evaluate, lock: semaphore.NewWeighted(1)}
}

func (c *cachedCheck) getReason(ctx context.Context) (string, error) {
	if err := c.lock.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer c.lock.Release(1)
	if time.Since(c.evaluatedAt) >= checkCacheTTL {
		reason, err := c.evaluate(ctx, c.cachedReason)
		if err != nil {
			return "", err
		}
		c.cachedReason = reason
		c.evaluatedAt = time.Now()
	}
	return c.cachedReason, nil
}
