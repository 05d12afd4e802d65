package sim

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// rateLimitedTarget limits insert throughput to rowsPerSecond; 0 simulates an outage.
type rateLimitedTarget struct {
	*memstore.Target
	rowsPerSecond atomic.Int64
	insertErr     error
}

func (l *rateLimitedTarget) InsertBatch(ctx context.Context, batch *model.Batch) error {
	speed := l.rowsPerSecond.Load()
	if speed == 0 {
		return retry.MarkTransient(errors.New("ClickHouse: connection refused"))
	}
	if err := retry.Sleep(ctx, time.Duration(batch.Len())*time.Second/time.Duration(speed)); err != nil {
		return err
	}
	return cmp.Or(l.insertErr, l.Target.InsertBatch(ctx, batch))
}

func newRateLimitedTarget(rowsPerSecond int64) *rateLimitedTarget {
	target := &rateLimitedTarget{Target: memstore.NewTarget()}
	target.rowsPerSecond.Store(rowsPerSecond)
	return target
}

func TestBatchesShrinkUntilTheyMeetTheirDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := newLatencySource(newLatencyRows(20_000))
		target := newRateLimitedTarget(300)
		status := runLatencyPass(t, newService(t, pipeline.Config{Source: source, Target: target, RetryTimeout: pipeline.DefaultRetryTimeout}))
		require.Equal(t, model.Completed, status.State)
		requireInOrder(t, target.Target, 20_000)
		assert.EqualValues(t, 20_000, status.RowsImported)
	})
}

// slowListControl delays by a minute the list queries whose results grow with the data.
type slowListControl struct{ store.Control }

func (c slowListControl) ListFleetDevices(ctx context.Context, kind model.Kind) ([]model.Device, error) {
	time.Sleep(time.Minute)
	return c.Control.ListFleetDevices(ctx, kind)
}

func (c slowListControl) ListActivationKeys(ctx context.Context, kind model.Kind, from, before model.LocalTime) ([]model.ActivationKey, error) {
	time.Sleep(time.Minute)
	return c.Control.ListActivationKeys(ctx, kind, from, before)
}

func TestUnboundedListQueriesHaveNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := pipeline.Config{Source: newLatencySource(newLatencyRows(20)), Control: slowListControl{memstore.NewControl()}, Target: memstore.NewTarget(), RetryTimeout: pipeline.DefaultRetryTimeout}
		assert.Equal(t, model.Completed, runLatencyPass(t, newService(t, config)).State)
	})
}
