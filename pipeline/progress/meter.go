// Package progress measures throughput, and tracks the reasons why work is blocked.
package progress

import (
	"slices"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	rateWindow = 10 * time.Second
	// A call that takes at least this long is reported in Progress.WaitingFor.
	slowCallThreshold = 5 * time.Second
)

// Observer receives stage durations and retry events. Its methods are called concurrently.
type Observer interface {
	// ObserveDuration reports time spent in a stage: survey, read, rank, map, insert, commit or finalise.
	ObserveDuration(kind model.Kind, stage string, duration time.Duration)
	// ObserveRetry reports a retry after a transient error.
	ObserveRetry(kind model.Kind)
}

// Meter tracks the progress of one kind. It is safe for concurrent use.
type Meter struct {
	kind     model.Kind
	observer Observer // may be nil

	mutex          sync.Mutex
	done, total    int64
	lastProgressAt time.Time
	samples        []sample // oldest first
	waits          []*wait  // oldest first
}

type sample struct {
	timestamp time.Time
	done      int64
}

type wait struct {
	reason  string
	since   time.Time
	blocked bool
}

// NewMeter returns a meter that reports to observer, which may be nil.
func NewMeter(kind model.Kind, observer Observer) *Meter {
	m := &Meter{kind: kind, observer: observer}
	m.BeginPhase(0, 0)
	return m
}

// BeginPhase starts a phase with done rows completed out of total, which is 0 if unknown.
func (m *Meter) BeginPhase(done, total int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done = done
	m.total = total
	m.lastProgressAt = time.Now()
	m.samples = []sample{{m.lastProgressAt, done}}
}

// AddRows counts rows as done.
func (m *Meter) AddRows(rowCount int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done += rowCount
	m.lastProgressAt = time.Now()
}

// SetTotal updates the estimated row count of the phase. total is 0 if unknown.
func (m *Meter) SetTotal(total int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.total = total
}

// Wait is the handle of a registered wait reason. End is a no-op on the zero Wait.
type Wait struct {
	meter *Meter
	wait  *wait
}

// BeginWait reports reason, a complete sentence, in Progress.WaitingFor until End is called.
func (m *Meter) BeginWait(reason string) Wait { return m.registerWait(&wait{reason, time.Now(), true}) }

// BeginCall is like BeginWait, but reports reason only after slowCallThreshold without progress.
func (m *Meter) BeginCall(reason string) Wait {
	return m.registerWait(&wait{reason, time.Now(), false})
}

func (m *Meter) registerWait(w *wait) Wait {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.waits = append(m.waits, w)
	return Wait{m, w}
}

// End unregisters the reason. It is idempotent.
func (w Wait) End() {
	if w.meter != nil {
		w.meter.mutex.Lock()
		defer w.meter.mutex.Unlock()
		w.meter.waits = slices.DeleteFunc(w.meter.waits, func(other *wait) bool { return other == w.wait })
	}
}

// Snapshot returns the current progress, with times from the local clock. RowsPerSecond is 0
// while WaitingFor is set.
func (m *Meter) Snapshot() model.Progress {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	now := time.Now()
	for len(m.samples) > 1 && now.Sub(m.samples[1].timestamp) >= rateWindow {
		m.samples = m.samples[1:]
	}
	if now.Sub(m.samples[len(m.samples)-1].timestamp) >= rateWindow/20 {
		m.samples = append(m.samples, sample{now, m.done})
	}
	snapshot := model.Progress{Done: m.done, Total: m.total, ProgressAt: m.lastProgressAt, WaitingFor: m.getWaitReason(now)}
	if oldest := m.samples[0]; snapshot.WaitingFor == "" && m.done > oldest.done {
		snapshot.RowsPerSecond = max(int64(float64(m.done-oldest.done)/max(now.Sub(oldest.timestamp), time.Millisecond).Seconds()), 1)
	}
	return snapshot
}

func (m *Meter) getWaitReason(now time.Time) (reason string) {
	for _, w := range slices.Backward(m.waits) {
		if w.blocked {
			return w.reason
		}
		if now.Sub(w.since) >= slowCallThreshold && now.Sub(m.lastProgressAt) >= slowCallThreshold {
			reason = w.reason
		}
	}
	return reason
}

// StartTimer starts a timer for stage, and returns a function that records the elapsed time.
func (m *Meter) StartTimer(stage string) func() {
	startedAt := time.Now()
	return func() { m.RecordDuration(stage, time.Since(startedAt)) }
}

// RecordDuration reports time spent in a stage.
func (m *Meter) RecordDuration(stage string, duration time.Duration) {
	if m.observer != nil {
		m.observer.ObserveDuration(m.kind, stage, duration)
	}
}

// RecordRetry reports a retry after a transient error.
func (m *Meter) RecordRetry() {
	if m.observer != nil {
		m.observer.ObserveRetry(m.kind)
	}
}
