package clickhouse

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newOfflineTarget returns a target whose clients never connect, as long as the work given to them sends no statement.
func newOfflineTarget(t *testing.T) *Target {
	target := &Target{pool: newPool(&ch.Options{Addr: []string{"127.0.0.1:1", "127.0.0.1:2", "127.0.0.1:3"}})}
	t.Cleanup(func() { require.NoError(t, target.Close()) })
	return target
}

func TestPoolGivesEachClientToOneCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newOfflineTarget(t)
		var clientsInUse sync.Map
		var activeCount, fullPoolCount atomic.Int32
		var callers sync.WaitGroup
		for i := range 400 {
			callers.Go(func() {
				// A third of the callers time out, while they wait for a client or while they use one.
				ctx, cancel := context.WithTimeout(t.Context(), []time.Duration{time.Hour, time.Hour, time.Duration(i) * 10 * time.Millisecond}[i%3])
				defer cancel()
				expectedErr := []error{nil, io.EOF, nil, nil, nil}[i%5]
				err := target.withClient(ctx, func(c *client) error {
					_, isShared := clientsInUse.LoadOrStore(c, true)
					defer clientsInUse.Delete(c)
					assert.False(t, isShared)
					count := activeCount.Add(1)
					defer activeCount.Add(-1)
					assert.LessOrEqual(t, count, int32(maxClients))
					if count == maxClients {
						fullPoolCount.Add(1)
					}
					defer c.pinConnection()()
					time.Sleep(time.Second)
					return expectedErr
				})
				assert.True(t, errors.Is(err, expectedErr) || i%3 == 2 && errors.Is(err, context.DeadlineExceeded), err)
			})
		}
		callers.Wait()
		time.Sleep(time.Second) // Work outlives a caller that timed out.
		synctest.Wait()
		assert.Positive(t, fullPoolCount.Load())
		assert.Empty(t, target.semaphore)
	})
}

func TestPoolFailsOverOncePerHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newOfflineTarget(t)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				assert.ErrorIs(t, target.withClient(t.Context(), func(*client) error { time.Sleep(time.Second); return io.EOF }), io.EOF)
			})
		}
		callers.Wait()
		assert.EqualValues(t, 1, target.hostIndex.Load())
	})
}

func TestPoolDiscardsAbortedClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newOfflineTarget(t)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		err := target.withClient(ctx, func(c *client) error { <-c.clientCtx.Done(); time.Sleep(time.Second); return nil })
		require.ErrorIs(t, err, context.Canceled)
		time.Sleep(time.Minute)
		assert.Empty(t, target.idle)
		assert.Zero(t, target.hostIndex.Load(), "a cancellation says nothing about the host")
	})
}
