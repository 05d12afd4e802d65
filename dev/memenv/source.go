package memenv

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// MeteredSource counts concurrent queries, and counts index reads as MySQL does: one for each
// range, and one for each row. Each query takes a millisecond.
type MeteredSource struct {
	*memstore.Source
	MaxConnections, MaxRowsPerQuery int64 // 0 means unlimited

	mutex                                 sync.Mutex
	activeQueries, peakQueries, readCount int64
}

func (m *MeteredSource) recordQuery(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) error {
	span, err := m.Source.CountRows(ctx, kind, ranges, limit)
	if err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch {
	case m.MaxConnections > 0 && m.activeQueries == m.MaxConnections:
		return retry.MarkTransient(store.ErrTooManyConnections)
	case m.MaxRowsPerQuery > 0 && span.Rows > m.MaxRowsPerQuery:
		return retry.MarkTransient(store.ErrQueryTimeout)
	}
	m.activeQueries++
	m.peakQueries = max(m.peakQueries, m.activeQueries)
	m.readCount += span.Rows + int64(len(ranges))
	m.mutex.Unlock()
	time.Sleep(time.Millisecond)
	m.mutex.Lock()
	m.activeQueries--
	return nil
}

// CountRows implements [store.Source].
func (m *MeteredSource) CountRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (idrange.Span, error) {
	if err := m.recordQuery(ctx, kind, ranges, limit); err != nil {
		return idrange.Span{}, err
	}
	return m.Source.CountRows(ctx, kind, ranges, limit)
}

// ReadRows implements [store.Source].
func (m *MeteredSource) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	if err := m.recordQuery(ctx, kind, ranges, math.MaxInt64); err != nil {
		return err
	}
	return m.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, emit)
}

// TakeLoad returns the index reads and the peak of concurrent queries since the previous call.
func (m *MeteredSource) TakeLoad() (readCount, peakQueries int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	readCount = m.readCount
	peakQueries = m.peakQueries
	m.readCount = 0
	m.peakQueries = 0
	return readCount, peakQueries
}

// TakeReadCount returns the index reads of TakeLoad.
func (m *MeteredSource) TakeReadCount() int64 {
	readCount, _ := m.TakeLoad()
	return readCount
}
