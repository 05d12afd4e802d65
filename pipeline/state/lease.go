// Package state owns the import state of a kind: its lease, its checkpoint, its pass history and its
// row accounting. Other packages read snapshots of it, and change it only through named transitions.
package state

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// MaxSendTimeout is the upper bound of [Lease.SendTimeout] for every holder.
	MaxSendTimeout = 30 * time.Second

	maxHeartbeatInterval = 500 * time.Millisecond // also bounds the latency of a stop request
	releaseGracePeriod   = 5 * time.Second        // how long a shutdown waits for the control database
	maxWaitingForRunes   = 1000
)

// The cancellation causes after which an attempt ends IDLE without an error.
var (
	ErrStopped  = errors.New("stopped on request")
	ErrShutdown = errors.New("interrupted by a shutdown")
)

// Store is the part of the control database that holds the import states and the pass history.
type Store interface {
	store.ClaimStore
	store.HistoryStore
}

// Options are the dependencies of a lease.
type Options struct {
	// Store retries transient errors, as a [store.RetryingControl] does.
	Store      Store
	Retry      *retry.Policy
	StaleAfter time.Duration
}

// Lease is this process's claim on a kind's import state, which only the holder can write. Its
// transitions are not safe for concurrent use.
type Lease struct {
	options Options
	// record may hold unsaved changes, but is always safe to save.
	record            model.ImportState
	holder            model.Holder
	confirmedRevision int64 // the last revision known to be written
	heartbeatTrigger  chan struct{}

	// Reconcile sets history and ledger.
	history *History
	ledger  *ledger

	acquiredAt, acquiredAtControlTime time.Time
	activeSince                       time.Time // ActiveDuration includes the time up to this instant
}

// acquireLease writes next, a modified copy of the stored import state, under a new claim. If the
// outcome of that write is unknown, it returns both the lease and the error.
func acquireLease(ctx context.Context, options Options, next model.ImportState) (*Lease, error) {
	next.State = model.Running
	next.Claim = rand.Text()
	l := &Lease{
		options: options, record: next, holder: next.Holder(), confirmedRevision: next.Revision,
		heartbeatTrigger: make(chan struct{}, 1), acquiredAt: time.Now(), acquiredAtControlTime: next.Now,
	}
	// Archive the previous pass before Save overwrites it.
	if err := options.Store.ArchivePass(ctx, next.Kind); err != nil {
		return nil, err
	}
	err := l.Save(ctx)
	if errors.Is(err, store.ErrClaimLost) {
		return nil, newRunningError(next.Kind)
	}
	return l, err
}

// Snapshot returns a copy of the import state.
func (l *Lease) Snapshot() *model.ImportState { return new(l.record) }

// Holder returns the kind and claim of this lease.
func (l *Lease) Holder() model.Holder { return l.holder }

// SendTimeout is how long ClickHouse accepts a batch after it was marked pending.
func (l *Lease) SendTimeout() time.Duration { return min(l.options.StaleAfter, MaxSendTimeout) }

func (l *Lease) toControlTime(local time.Time) time.Time {
	return l.acquiredAtControlTime.Add(local.Sub(l.acquiredAt)).Truncate(time.Millisecond)
}

func (l *Lease) snapshotProgress() model.Progress {
	snapshot := l.options.Retry.Meter.Snapshot()
	snapshot.ProgressAt = l.toControlTime(snapshot.ProgressAt)
	snapshot.WaitingFor = truncateRunes(snapshot.WaitingFor, maxWaitingForRunes)
	return snapshot
}

// Save writes the import state under the claim, or returns [store.ErrClaimLost]. The revision
// check prevents a delayed write from overwriting a later one.
func (l *Lease) Save(ctx context.Context) error {
	l.updateActiveDuration()
	l.record.Revision++
	l.record.Progress = l.snapshotProgress()
	if l.record.State != model.Running {
		l.record.Progress = model.Progress{ProgressAt: l.record.ProgressAt}
	}
	written, err := l.options.Store.CompareAndSwapState(ctx, l.record, l.confirmedRevision, l.options.StaleAfter)
	if err != nil {
		return err
	}
	if !written {
		return store.ErrClaimLost
	}
	l.confirmedRevision = l.record.Revision
	return nil
}

func (l *Lease) updateActiveDuration() {
	if !l.activeSince.IsZero() {
		elapsed := time.Since(l.activeSince).Truncate(time.Millisecond)
		l.record.ActiveDuration += elapsed
		l.activeSince = l.activeSince.Add(elapsed)
	}
}

// KeepAlive sends heartbeats until ctx is canceled, and calls interrupt on a stop request or a lost
// claim. A failed heartbeat is safe, because every write is conditional on the claim.
func (l *Lease) KeepAlive(ctx context.Context, interrupt context.CancelCauseFunc) {
	ticker := time.NewTicker(min(l.options.StaleAfter/4, maxHeartbeatInterval))
	defer ticker.Stop()
	timeout := min(l.options.StaleAfter/2, l.options.Retry.CallTimeout())
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-l.heartbeatTrigger:
		}
		stop, err := retry.CallWithTimeout(ctx, timeout, func(ctx context.Context) (bool, error) {
			return l.options.Store.RecordHeartbeat(ctx, l.holder, l.snapshotProgress())
		})
		switch {
		case errors.Is(err, store.ErrClaimLost):
			interrupt(err)
			return
		case stop:
			interrupt(ErrStopped)
		case err != nil && ctx.Err() == nil:
			l.options.Retry.Log.Debug("heartbeat failed", "error", err)
		}
	}
}

// TriggerHeartbeat makes KeepAlive send a heartbeat, and so check the stop flag, immediately.
func (l *Lease) TriggerHeartbeat() {
	select {
	case l.heartbeatTrigger <- struct{}{}:
	default:
	}
}

// releaseLease saves an import state that is no longer RUNNING, and so releases the claim. It
// retries transient errors until releaseGracePeriod after serviceCtx is canceled.
func (l *Lease) releaseLease(serviceCtx context.Context) error {
	ctx, cancel := retry.WithGracePeriod(serviceCtx, releaseGracePeriod)
	defer cancel()
	for {
		err := l.Save(ctx)
		if err == nil {
			l.ArchivePass(ctx)
		}
		if !retry.IsTransient(err) {
			return err
		}
		if sleepErr := retry.Sleep(ctx, time.Second); sleepErr != nil {
			return err
		}
	}
}

// ArchivePass copies the current pass into the history. It only logs a failure, because the next lease repeats the copy.
func (l *Lease) ArchivePass(ctx context.Context) {
	if err := l.options.Store.ArchivePass(ctx, l.holder.Kind); err != nil && ctx.Err() == nil {
		l.options.Retry.Log.Warn("failed to update the pass history", "error", err)
	}
}

// WriteAll calls write under the claim for each chunk of [store.MaxRecords] records.
func (l *Lease) WriteAll[T any](ctx context.Context, records []T, write func(context.Context, model.Holder, []T) error) error {
	for chunk := range slices.Chunk(records, store.MaxRecords) {
		if err := write(ctx, l.holder, chunk); err != nil {
			return err
		}
	}
	return nil
}

// truncateRunes returns message as valid UTF-8 without NUL, truncated to maxRunes, for a database column.
func truncateRunes(message string, maxRunes int) string {
	runes := []rune(strings.ReplaceAll(message, "\x00", ""))
	return string(runes[:min(len(runes), maxRunes)])
}
