package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/fccimport/fccimport/dev/proxy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	maxRowsPerSecond = 400_000
	roundTrip        = 20 * time.Millisecond
	// defaultPollInterval matches the status polling of `fccimport run`; one step uses fastPollInterval instead.
	defaultPollInterval = 500 * time.Millisecond
	fastPollInterval    = 25 * time.Millisecond
)

var (
	fullImportStep = step{"import", false, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		measurement, err := t.measurePass(ctx, r.Client, defaultPollInterval)
		if err != nil {
			return measurement, err
		}
		var storedBytes float64
		err = r.Target.DB.QueryRowContext(ctx, "SELECT toFloat64(total_bytes) FROM system.tables WHERE database = currentDatabase() AND name = ?",
			t.kind.TargetTable()).Scan(&storedBytes)
		measurement.note = fmt.Sprintf("%.1f bytes stored a row", storedBytes/float64(t.rowCount()))
		return measurement, errors.Join(err, t.requireRows(ctx, r, t.rowCount()))
	}}

	rateLimitedImportStep = step{"import-paced", false, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		measurement, err := t.measurePass(ctx, r.With(rig.Settings{"FCC_MAX_ROWS_PER_SECOND": strconv.Itoa(maxRowsPerSecond)}), defaultPollInterval)
		measurement.note = fmt.Sprintf("%d rows a second allowed", maxRowsPerSecond)
		return measurement, err
	}}

	polledImportStep = step{"import-watched", false, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		return t.measurePass(ctx, r.Client, fastPollInterval)
	}}

	// The proxy competes for the same cores; proxiedImportStep measures that overhead without the delay.
	highLatencyImportStep = newDelayedImportStep("import-far", roundTrip)
	proxiedImportStep     = newDelayedImportStep("import-proxied", 0)
)

func newDelayedImportStep(name string, roundTrip time.Duration) step {
	return step{name, false, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		ctx, closeProxy := context.WithCancel(ctx)
		defer closeProxy()
		proxyAddr, err := proxy.StartDelayProxy(ctx, r.SourceLogin.Addr, roundTrip)
		if err != nil {
			return result{}, err
		}
		measurement, err := t.measurePass(ctx, r.With(rig.Settings{"FCC_SOURCE_URL": r.SourceLogin.WithAddr(proxyAddr).URL()}), defaultPollInterval)
		measurement.note = fmt.Sprintf("the source is a round trip of %s away", roundTrip)
		return measurement, err
	}}
}

// measurePass measures a new server from /start to COMPLETED. The end-of-attempt log line triggers the final status request.
func (t *benchmark) measurePass(ctx context.Context, client rig.Client, pollInterval time.Duration) (result, error) {
	server, err := client.Serve(ctx)
	if err != nil {
		return result{}, err
	}
	defer server.Stop(syscall.SIGTERM)
	var statusLatencies []time.Duration
	measurement, err := t.measureOperation(ctx, func() error {
		if response, err := server.SendRequest(ctx, http.MethodPost, "/start?kind="+string(t.kind)+"&before="+t.formatDay(t.shape.Days)); err != nil || response.Code != http.StatusAccepted {
			return fmt.Errorf("start: %s: %w", response, err)
		}
		for {
			for nextPoll := time.Now().Add(pollInterval); time.Now().Before(nextPoll) && !strings.Contains(server.Log(), "the attempt ended"); {
				time.Sleep(10 * time.Millisecond)
			}
			requestTime := time.Now()
			statuses, err := server.GetStatus(ctx)
			if err != nil {
				return err
			}
			statusLatencies = append(statusLatencies, time.Since(requestTime))
			switch status := statuses[slices.Index(model.Kinds(), t.kind)]; {
			case status.State == model.Completed && status.RowsImported == t.rowCount():
				return nil
			case status.State != model.Running:
				return fmt.Errorf("pass ended in state %s with %d of %d rows:\n%s", status.State, status.RowsImported, t.rowCount(), server.Log())
			}
		}
	})
	if err != nil {
		return result{}, err
	}
	slices.Sort(statusLatencies)
	measurement.note = fmt.Sprintf("/status p99 %s", statusLatencies[(len(statusLatencies)-1)*99/100].Round(time.Millisecond))
	measurement.processCPU, measurement.peakBytes, err = readProcessUsage(server.Process().Pid)
	return measurement, err
}
