package sim

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

func TestStatusNamesDatabaseBeingRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newRateLimitedTarget(100)
		service := newService(t, pipeline.Config{Source: newLatencySource(newLatencyRows(5000)), Target: target, BatchRows: 100, RetryTimeout: time.Hour})
		startLatency(t, service)
		time.Sleep(15 * time.Second)
		assert.InEpsilon(t, 100, *getLatencyStatus(t, service).RowsPerSecond, 0.15)
		target.rowsPerSecond.Store(0)
		time.Sleep(3 * time.Second)
		status := getLatencyStatus(t, service)
		assert.Contains(t, *status.WaitingFor, "ClickHouse: connection refused")
		assert.Nil(t, status.RowsPerSecond)
		assert.Nil(t, status.ETASeconds)
	})
}

func TestLargeIDGapSuppressesEstimate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := pipeline.Config{Source: newLatencySource(append(newLatencyRows(5000), newLatencyRow(1<<60, 0))), Target: memstore.NewTarget(), MaxRowsPerSecond: 1000}
		config.Spool = spool.Options{MaxMemoryBytes: 20_000, Storage: spool.Directory(filepath.Join(t.TempDir(), "absent"))}
		service := newService(t, config)
		startLatency(t, service)
		time.Sleep(2 * time.Second)
		status := getLatencyStatus(t, service)
		assert.Positive(t, *status.PhaseRows)
		assert.Positive(t, *status.RowsPerSecond)
		assert.Nil(t, status.PhaseRowsTotal)
		assert.Nil(t, status.ETASeconds)
		service.Wait()
		failure := errcode.Find(new(getLatencyStatus(t, service)).Err())
		assert.Equal(t, errcode.SpoolFailed, failure.Code)
		assert.InDelta(t, 25_000, failure.Count, 5000, "the bytes read so far")
	})
}

func TestStaleHolderHasNoRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := memstore.NewControl()
		row := must(control.ListImportStates(t.Context()))[1]
		row.State = model.Running
		row.Claim = "dead"
		row.Revision = 1
		row.Progress = model.Progress{RowsPerSecond: 4138, Done: 1, Total: 50_000}
		require.True(t, must(control.CompareAndSwapState(t.Context(), row, 0, time.Minute)))
		service := newService(t, pipeline.Config{Control: control})
		crashTime := time.Now().UTC()
		assert.NotNil(t, getLatencyStatus(t, service).RowsPerSecond)
		time.Sleep(5 * time.Second)
		status := getLatencyStatus(t, service)
		assert.Nil(t, status.RowsPerSecond)
		assert.Equal(t, crashTime, *status.UnresponsiveSince)
		assert.Equal(t, crashTime.Add(pipeline.DefaultStaleAfter), *status.ClaimExpiresAt)
	})
}

func TestUnfinishedUndoDoesNotDoubleCountLastPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		control := memstore.NewControl()
		service := newService(t, pipeline.Config{Source: newLatencySource(newLatencyRows(20)), Control: control, Target: memstore.NewTarget()})
		runLatencyPass(t, service)
		row := must(control.ListImportStates(t.Context()))[1]
		row.State = model.Running
		row.Claim = "undo"
		row.Revision++
		row.UndoFrom = row.ID
		require.True(t, must(control.CompareAndSwapState(t.Context(), row, row.Revision-1, time.Minute)))
		status := getLatencyStatus(t, service)
		assert.EqualValues(t, 20, status.RowsStored)
		assert.False(t, status.Unfinished)
	})
}

func TestFailureDuringStopIsRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := newRateLimitedTarget(1)
		target.insertErr = errors.New("not enough privileges")
		service := newService(t, pipeline.Config{Source: newLatencySource(newLatencyRows(20)), Target: target, BatchRows: 5})
		startLatency(t, service)
		time.Sleep(time.Second)
		require.NoError(t, service.Stop(t.Context(), latencyOnly))
		service.Wait()
		assert.Equal(t, new("not enough privileges"), getLatencyStatus(t, service).LastError)
	})
}
