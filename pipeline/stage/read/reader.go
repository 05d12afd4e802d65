// Package read is the read stage. It finds the ids missing from ClickHouse, reads them from the
// source once in primary key chunks, validates each row and writes it to a spool. `plan`,
// `verify` and `undo` read the source through the same [Reader].
package read

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/throttle"
)

const (
	// A query timeout halves the chunk size, down to minChunkRows.
	minChunkRows = 100
	// The chunk size doubles after each regrowInterval, since the overload may have been temporary.
	regrowInterval = time.Minute
	// maxBufferedBytes limits the text that a [BufferingSink] holds.
	maxBufferedBytes = 8 << 20
)

// ErrChunkTooLarge aborts a query whose rows would take too much memory. Like a timeout, it splits the chunk.
var ErrChunkTooLarge = retry.MarkTransient(fmt.Errorf("the chunk's rows exceed the memory limit, which counts as a timeout: %w", store.ErrQueryTimeout))

// Reader reads one kind's table, throttled and with retries.
type Reader struct {
	Source     store.Source
	Kind       model.Kind
	TimeConfig model.TimeConfig
	Limiter    *throttle.Limiter
	Retry      *retry.Policy
	// MaxChunkRows is the maximum number of rows that one query should examine.
	MaxChunkRows int64

	lastReduction atomic.Pointer[chunkReduction]
}

// chunkReduction records the most recent reduction of the chunk size.
type chunkReduction struct {
	chunkRows int64
	reducedAt time.Time
}

// ChunkRows returns the row limit for the next query.
func (r *Reader) ChunkRows() int64 {
	if last := r.lastReduction.Load(); last != nil {
		return r.Limiter.ClampRowCount(min(r.MaxChunkRows, last.chunkRows<<min(time.Since(last.reducedAt)/regrowInterval, 16)))
	}
	return r.Limiter.ClampRowCount(r.MaxChunkRows)
}

// reduceChunkSize halves the chunk size if err is the timeout of a query over rowCount rows.
func (r *Reader) reduceChunkSize(err error, rowCount int64) {
	if half := max(rowCount/2, minChunkRows); errors.Is(err, store.ErrQueryTimeout) && rowCount > minChunkRows && half < r.ChunkRows() {
		r.lastReduction.Store(&chunkReduction{half, time.Now()})
		r.Retry.Log.Warn("source query timed out; reducing the chunk size", "rows", half, "error", err)
	}
}

// RunQuery runs query on the source, throttled and with retries. query receives a row limit and
// returns the number of rows that it examined.
func (r *Reader) RunQuery[T any](ctx context.Context, query func(ctx context.Context, limit int64) (result T, rows int64, err error)) (T, error) {
	return r.Retry.Do(ctx, func(ctx context.Context) (result T, err error) {
		var limit, rows int64
		err = r.Limiter.RunQuery(ctx, 0, func(ctx context.Context) (err error) {
			limit = r.ChunkRows()
			result, rows, err = query(ctx, limit)
			return err
		})
		if err != nil {
			r.reduceChunkSize(err, limit)
			return result, err
		}
		return result, r.Limiter.WaitForRows(ctx, rows)
	})
}

// GetIDBounds returns the table's lowest and highest id as one range, or nil if the table is empty.
func (r *Reader) GetIDBounds(ctx context.Context) ([]idrange.Range, error) {
	return r.RunQuery(ctx, func(ctx context.Context, _ int64) ([]idrange.Range, int64, error) {
		ids, found, err := r.Source.GetIDBounds(ctx, r.Kind)
		if !found {
			return nil, 0, err
		}
		return []idrange.Range{ids}, 0, err
	})
}

// ListGroups returns the source's update groups.
func (r *Reader) ListGroups(ctx context.Context) (model.Groups, error) {
	return r.RunQuery(ctx, func(ctx context.Context, _ int64) (model.Groups, int64, error) {
		groups, err := r.Source.ListGroups(ctx, r.Kind)
		return groups, int64(len(groups.Groups) + len(groups.Durations) + len(groups.Schedules)), err
	})
}

// WithoutArchive returns a reader of the live source under the same limits, or nil if there is only an archive.
func (r *Reader) WithoutArchive() *Reader {
	if _, isArchived := r.Source.(store.ArchivedSource); !isArchived {
		return r
	}
	live := store.GetLiveSource(r.Source)
	if live == nil {
		return nil
	}
	return r.WithSource(live)
}

// WithSource returns a reader of source under the same limits.
func (r *Reader) WithSource(source store.Source) *Reader {
	return &Reader{Source: source, Kind: r.Kind, TimeConfig: r.TimeConfig, Limiter: r.Limiter, Retry: r.Retry, MaxChunkRows: r.MaxChunkRows}
}

// Sink consumes the rows of consecutive chunks in a single goroutine.
type Sink interface {
	// Begin precedes each attempt at a chunk, and discards the rows of an attempt that did not reach End.
	Begin()
	// Add must not retain row.
	Add(row *model.Row)
	// End follows the chunk's last row, after its query has finished.
	End(ctx context.Context, chunk Chunk) error
}

// BufferingSink is a [Sink] that keeps rows until End. A chunk is read again in halves if they exceed maxBufferedBytes.
type BufferingSink interface {
	Sink
	// GetBufferedBytes returns the size of the text values kept since Begin.
	GetBufferedBytes() int
}

// Read reads chunks concurrently. It calls newSink once per reader goroutine, and passes that sink
// the rows that match filter.
func (r *Reader) Read(ctx context.Context, chunks Chunks, filter model.Filter, newSink func() Sink) error {
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan Chunk)
	group.Go(func() error {
		defer close(queue)
		return chunks(ctx, func(chunk Chunk) error {
			select {
			case queue <- chunk:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	for range r.Limiter.Readers {
		sink := newSink()
		group.Go(func() error {
			backoff := r.Retry.NewBackoff()
			defer backoff.Reset()
			for chunk := range queue {
				if err := r.readChunk(ctx, chunk, filter, sink, backoff); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// readChunk reads chunk, and splits it in half after a timeout or a failure in mid-result.
func (r *Reader) readChunk(ctx context.Context, chunk Chunk, filter model.Filter, sink Sink, backoff *retry.Backoff) error {
	bufferingSink, isBuffering := sink.(BufferingSink)
	for {
		// Use the id count, not the row estimate: this half may contain all rows of the original chunk.
		canShrink := idrange.Width(chunk.Ranges) > minChunkRows
		var rowCount int64
		err := r.Limiter.RunQuery(ctx, chunk.Rows, func(ctx context.Context) error {
			defer r.Retry.Meter.StartTimer("read")()
			sink.Begin()
			return r.Source.ReadRows(ctx, r.Kind, r.TimeConfig, chunk.Ranges, filter, func(row *model.Row) error {
				rowCount++
				if len(chunk.storedRanges) == 0 || !idrange.Contains(chunk.storedRanges, row.ID) {
					sink.Add(row)
				}
				if isBuffering && canShrink && bufferingSink.GetBufferedBytes() > maxBufferedBytes {
					return ErrChunkTooLarge
				}
				return nil
			})
		})
		if err == nil {
			backoff.Reset()
			extraRows := rowCount - chunk.Rows
			chunk.Rows = max(chunk.Rows, rowCount)
			if err := sink.End(ctx, chunk); err != nil {
				return err
			}
			return r.Limiter.WaitForRows(ctx, extraRows)
		}
		r.reduceChunkSize(err, chunk.Rows)
		tooLarge := errors.Is(err, store.ErrQueryTimeout) && canShrink
		if !tooLarge {
			if err := backoff.Wait(ctx, err); err != nil {
				return err
			}
		}
		if first, second, ok := chunk.splitInHalf(); ok && (tooLarge || rowCount > 0) {
			if err := r.readChunk(ctx, first, filter, sink, backoff); err != nil {
				return err
			}
			chunk = second
		}
	}
}

// ReadRows returns all source rows in ranges, unordered. It buffers them, so ranges must be small.
func (r *Reader) ReadRows(ctx context.Context, ranges []idrange.Range) ([]model.Row, error) {
	var lists []*rowList
	err := r.Read(ctx, r.SplitRanges(ranges), model.AllRowsFilter, func() Sink {
		lists = append(lists, new(rowList))
		return lists[len(lists)-1]
	})
	var rows []model.Row
	for _, list := range lists {
		rows = append(rows, list.rows[:list.committedCount]...)
	}
	return rows, err
}

type rowList struct {
	rows           []model.Row
	committedCount int
}

func (l *rowList) Begin()             { l.rows = l.rows[:l.committedCount] }
func (l *rowList) Add(row *model.Row) { l.rows = append(l.rows, *row) }

func (l *rowList) End(context.Context, Chunk) error {
	l.committedCount = len(l.rows)
	return nil
}
