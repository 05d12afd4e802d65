package bench

import (
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/fccimport/fccimport/dev/rig"
)

// result is the duration and resource usage of one step in one round.
type result struct {
	seconds, mysqlCPU, clickhouseCPU, processCPU float64
	mysqlReads                                   float64 // Handler_read_*, temporary tables included
	clickhouseReads                              float64 // rows
	peakBytes                                    uint64
	note                                         string
}

// measureOperation returns the duration of operation and the resources that it uses on both servers.
func (t *benchmark) measureOperation(ctx context.Context, operation func() error) (result, error) {
	if err := t.waitForMerges(ctx); err != nil {
		return result{}, err
	}
	before, err := t.readCounters(ctx)
	if err != nil {
		return result{}, err
	}
	startTime := time.Now()
	if err := operation(); err != nil {
		return result{}, err
	}
	seconds := time.Since(startTime).Seconds()
	after, err := t.readCounters(ctx)
	return result{
		seconds: seconds, mysqlCPU: after.mysqlCPU - before.mysqlCPU, clickhouseCPU: after.clickhouseCPU - before.clickhouseCPU,
		mysqlReads: after.mysqlReads - before.mysqlReads, clickhouseReads: after.clickhouseReads - before.clickhouseReads,
	}, err
}

func (t *benchmark) readCounters(ctx context.Context) (totals result, err error) {
	var errs [3]error
	totals.mysqlCPU, _, errs[0] = readProcessUsage(t.lab.MySQL.PID())
	totals.clickhouseCPU, _, errs[1] = readProcessUsage(t.lab.ClickHouse.PID())
	errs[2] = t.lab.ClickHouse.DB.QueryRowContext(ctx, "SELECT toFloat64(sum(value)) FROM system.events WHERE event = 'SelectedRows'").Scan(&totals.clickhouseReads)
	rows, err := rig.QueryRows(ctx, t.lab.MySQL.DB, "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
	for _, row := range rows {
		count, countErr := strconv.ParseFloat(row[1], 64)
		totals.mysqlReads += count
		err = errors.Join(err, countErr)
	}
	return totals, errors.Join(err, errors.Join(errs[:]...))
}

// waitForMerges waits for ClickHouse merges to finish, so that one step's merges do not affect the next.
func (t *benchmark) waitForMerges(ctx context.Context) error {
	for {
		var merges int
		if err := t.lab.ClickHouse.DB.QueryRowContext(ctx, "SELECT count() FROM system.merges").Scan(&merges); err != nil || merges == 0 {
			return err
		}
		time.Sleep(fastPollInterval)
	}
}

// requireRows returns an error unless the target table has expectedRows rows.
func (t *benchmark) requireRows(ctx context.Context, r *rig.Rig, expectedRows int64) error {
	var rows int64
	if err := r.Target.DB.QueryRowContext(ctx, "SELECT count() FROM "+t.kind.TargetTable()).Scan(&rows); err != nil || rows == expectedRows {
		return err
	}
	return fmt.Errorf("%s has %d rows, expected %d", t.kind.TargetTable(), rows, expectedRows)
}

// measureTwoThreadSpeedup returns 2 on two dedicated cores, and less on shared cores. The import uses both
// cores and the INSERT ... SELECT mostly one, so their ratio depends on this value.
func measureTwoThreadSpeedup() float64 {
	data := make([]byte, 1<<20)
	measureSeconds := func(threads int) float64 {
		startTime := time.Now()
		var workers sync.WaitGroup
		for range threads {
			workers.Go(func() {
				for range 300 {
					sha512.Sum512(data)
				}
			})
		}
		workers.Wait()
		return time.Since(startTime).Seconds()
	}
	return 2 * measureSeconds(1) / measureSeconds(2)
}

// readProcessUsage returns the CPU seconds and peak resident memory of the running process pid.
func readProcessUsage(pid int) (cpu float64, peakBytes uint64, err error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, 0, fmt.Errorf("open /proc/%d: %w", pid, err)
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return stat.CPUTime(), status.VmHWM, errors.Join(statErr, statusErr)
}

// resetPeakMemory resets the peak resident memory (VmHWM) of process pid.
func resetPeakMemory(pid int) error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
}
