package sim

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Helpers for single-scenario tests, which use virtual time and no random faults.

var latencyOnly = []model.Kind{model.Latency}

// newLatencyRow returns a latency result that starts the given number of seconds after firstDay.
func newLatencyRow(id, seconds int64) model.Row {
	return model.Row{ID: id, Campaign: newNullInt64(1), Serial: "a", Start: model.NewLocalTime(firstDay) + model.LocalTime(seconds)*model.Second}
}

// newLatencyRows returns latency results one second apart, with ids from 1 to rowCount.
func newLatencyRows(rowCount int64) (rows []model.Row) {
	for id := int64(1); id <= rowCount; id++ {
		rows = append(rows, newLatencyRow(id, int64(len(rows))))
	}
	return rows
}

func newLatencySource(rows []model.Row) *memstore.Source {
	source := memstore.NewSource()
	source.PutRows(model.Latency, rows...)
	return source
}

func startLatency(t *testing.T, service *pipeline.Service) {
	must(service.Start(t.Context(), pipeline.Request{Kinds: latencyOnly}))
}

func newService(t *testing.T, config pipeline.Config) *pipeline.Service {
	config.Control = cmp.Or[store.Control](config.Control, memstore.NewControl())
	config.Zone = time.UTC
	service := pipeline.NewService(config)
	t.Cleanup(service.Shutdown)
	return service
}

func getLatencyStatus(t *testing.T, service *pipeline.Service) pipeline.Status {
	return must(service.GetStatus(t.Context(), latencyOnly))[0]
}

// runLatencyRequest starts request, waits until it completes or fails, and returns the status.
func runLatencyRequest(t *testing.T, service *pipeline.Service, request pipeline.Request) pipeline.Status {
	request.Kinds = latencyOnly
	must(service.Start(t.Context(), request))
	service.Wait()
	return getLatencyStatus(t, service)
}

func runLatencyPass(t *testing.T, service *pipeline.Service) pipeline.Status {
	return runLatencyRequest(t, service, pipeline.Request{})
}

// getIterations returns the iteration of each stored row by id, and fails the test on a duplicate id.
func getIterations(t *testing.T, target *memstore.Target) map[int64]uint32 {
	byID := map[int64]uint32{}
	for _, row := range target.Rows(model.Latency) {
		require.Zero(t, byID[row.ID], "id %d is stored twice", row.ID)
		byID[row.ID] = row.Iteration
	}
	return byID
}

// requireInOrder asserts that target has rowCount rows, each with an iteration equal to its id.
func requireInOrder(t *testing.T, target *memstore.Target, rowCount int) {
	stored := getIterations(t, target)
	require.Len(t, stored, rowCount)
	for id, iteration := range stored {
		require.EqualValues(t, id, iteration)
	}
}
