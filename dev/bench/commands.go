package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"github.com/fccimport/fccimport/dev/rig"
)

// newCommandStep returns a step that runs fccimport with args for the workload's kind.
func newCommandStep(name string, afterImport bool, args ...string) step {
	return step{name, afterImport, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		return t.measureCommand(ctx, r, args...)
	}}
}

var (
	planStep           = newCommandStep("plan", false, "plan")
	checkStep          = newCommandStep("check", true, "check")
	verifyStep         = newCommandStep("verify", true, "verify")
	verifyCampaignStep = newCommandStep("verify-campaign", true, "verify", "--campaign", smallCampaignID)

	// undoCheckStep is a dry run, which compares every row with the source.
	undoCheckStep = newCommandStep("undo-check", true, "undo", "--from-pass", "2")
	passesStep    = newCommandStep("passes", true, "passes")

	fullRunStep = step{"run", false, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		measurement, err := t.measureCommand(ctx, r, "run", "--before", t.formatDay(t.shape.Days))
		return measurement, errors.Join(err, t.requireRows(ctx, r, t.rowCount()))
	}}

	// apiListsStep requests the largest page of each list.
	apiListsStep = step{"api-lists", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		server, err := r.Serve(ctx)
		if err != nil {
			return result{}, err
		}
		defer server.Stop(syscall.SIGTERM)
		paths := []string{"/passes?", "/exceptions?", "/campaigns?", "/campaigns?q=campaign&", "/campaigns/1/runs?", "/campaigns/1/devices?"}
		measurement, err := t.measureOperation(ctx, func() error {
			for _, path := range paths {
				if response, err := server.SendRequest(ctx, http.MethodGet, path+"limit=1000"); err != nil || response.Code != http.StatusOK {
					return fmt.Errorf("GET %s: %s: %w", path, response, err)
				}
			}
			return nil
		})
		measurement.note = fmt.Sprintf("%d requests", len(paths))
		return measurement, err
	}}

	verifyDayStep = step{"verify-day", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		measurement, err := t.measureCommand(ctx, r, "verify", "--from", t.formatDay(t.shape.Days/2), "--before", t.formatDay(t.shape.Days/2+1))
		measurement.note = fmt.Sprintf("%.1f%% of the rows", 100/float64(t.shape.Days))
		return measurement, err
	}}

	verifyMergedStep = step{"verify-merged", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		if _, err := r.Target.DB.ExecContext(ctx, "OPTIMIZE TABLE "+t.kind.TargetTable()+" FINAL"); err != nil {
			return result{}, fmt.Errorf("optimize %s: %w", t.kind.TargetTable(), err)
		}
		return t.measureCommand(ctx, r, "verify")
	}}

	idleRunStep = step{"run-idle", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		return t.measureCommand(ctx, r, "run", "--before", t.formatDay(t.shape.Days))
	}}

	// incrementalRunStep imports one more day, so it must follow the steps that expect the source's rows only.
	incrementalRunStep = step{"run-day", true, func(ctx context.Context, t *benchmark, r *rig.Rig) (result, error) {
		var measurement result
		err := t.withExtraDay(ctx, func() (err error) {
			measurement, err = t.measureCommand(ctx, r, "run", "--before", t.formatDay(t.shape.Days+1))
			return err
		})
		return measurement, errors.Join(err, t.requireRows(ctx, r, t.rowCount()+t.rowsPerDay()))
	}}
)

// withExtraDay appends a copy of the source's last day while run executes.
func (t *benchmark) withExtraDay(ctx context.Context, run func() error) error {
	const addDay = `INSERT INTO ug_fcc_latency_result
		SELECT id + ?, ug_id, serial, start_date + INTERVAL 1 DAY, latency, packets_sent, packets_received, tier, target, status
		FROM ug_fcc_latency_result WHERE id > ?`
	if _, err := t.source.DB.ExecContext(ctx, addDay, t.rowsPerDay(), t.rowCount()-t.rowsPerDay()); err != nil {
		return fmt.Errorf("append %d source rows: %w", t.rowsPerDay(), err)
	}
	err := run()
	_, undoErr := t.source.DB.ExecContext(ctx, "DELETE FROM ug_fcc_latency_result WHERE id > ?", t.rowCount())
	return errors.Join(err, undoErr)
}

// measureCommand measures fccimport with args, and returns an error on a nonzero exit status.
func (t *benchmark) measureCommand(ctx context.Context, r *rig.Rig, args ...string) (result, error) {
	command := r.Command(ctx, append(args, "--kind", string(t.kind))...)
	var output bytes.Buffer
	command.Stdout = &output
	command.Stderr = &output
	var peakBytes uint64
	measurement, err := t.measureOperation(ctx, func() error {
		if err := command.Start(); err != nil {
			return fmt.Errorf("start %s: %w", command, err)
		}
		exited := make(chan error, 1)
		go func() { exited <- command.Wait() }()
		for {
			select {
			case err := <-exited:
				return err
			case <-time.After(fastPollInterval):
				// The peak RSS from Wait would include the memory of this parent process.
				_, currentPeakBytes, _ := readProcessUsage(command.Process.Pid) // It may have just exited.
				peakBytes = max(peakBytes, currentPeakBytes)
			}
		}
	})
	if err != nil {
		return measurement, fmt.Errorf("%w\n%.4000s", err, &output)
	}
	measurement.processCPU = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
	measurement.peakBytes = peakBytes
	return measurement, nil
}
