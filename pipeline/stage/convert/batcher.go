package convert

import (
	"context"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/progress"
	"github.com/fccimport/fccimport/pipeline/stage/rank"
)

const (
	// Rows are ranked pageRows at a time, so that they stay in the CPU cache until they are mapped.
	pageRows = 256
	// A batch ends early at maxTextBytes of text, so that long values cannot exhaust memory.
	maxTextBytes = 32 << 20
)

// Batcher maps ranked rows into batches.
type Batcher struct {
	ranker *rank.Ranker
	mapper *Mapper
	meter  *progress.Meter
	page   []rank.RankedRow

	// State of the current batch.
	serialCache   []serialCacheEntry // indexed by spool.Record.SerialIndex
	windowIndexes map[*model.Window]uint32
	usedEntries   []uint32 // indexes of the serialCache entries to reset
}

// serialCacheEntry caches a serial's indexes in the batch, which avoids two map lookups for most rows.
type serialCacheEntry struct {
	lastWindow             *model.Window
	windowIndex, serialKey uint32
}

// NewBatcher returns a batcher for the rows of a spool with serialCount campaign serials.
func NewBatcher(ranker *rank.Ranker, serialCount int, mapper *Mapper, meter *progress.Meter) *Batcher {
	return &Batcher{ranker: ranker, mapper: mapper, meter: meter, serialCache: make([]serialCacheEntry, serialCount), windowIndexes: map[*model.Window]uint32{}}
}

// Fill overwrites batch with at most maxRows of the next rows. batch is empty at the end of input.
func (b *Batcher) Fill(ctx context.Context, batch *model.Batch, maxRows int) error {
	*batch = model.Batch{Columns: batch.Columns}
	batch.Reset(b.mapper.kind, maxRows)
	defer b.resetCaches()
	for batch.Len() < maxRows && batch.TextBytes() < maxTextBytes {
		startedAt := time.Now()
		requestedRows := min(pageRows, maxRows-batch.Len())
		b.page = slices.Grow(b.page[:0], requestedRows)[:requestedRows]
		rowCount, err := b.ranker.Fill(b.page)
		if err != nil {
			return err
		}
		rankedAt := time.Now()
		for i := range rowCount {
			b.addRow(batch, &b.page[i])
		}
		b.meter.RecordDuration("rank", rankedAt.Sub(startedAt))
		b.meter.RecordDuration("map", time.Since(rankedAt))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if rowCount < requestedRows {
			break
		}
	}
	if err := b.ranker.LoadStoredIterations(ctx); err != nil {
		return err
	}
	offsetIterations(batch)
	return nil
}

func (b *Batcher) addRow(batch *model.Batch, row *rank.RankedRow) {
	entry := &b.serialCache[row.SerialIndex]
	if entry.lastWindow != row.Window {
		if entry.lastWindow == nil {
			entry.serialKey = batch.Serials.Intern(row.Serial)
			b.usedEntries = append(b.usedEntries, row.SerialIndex)
		}
		var found bool
		entry.windowIndex, found = b.windowIndexes[row.Window]
		if !found {
			entry.windowIndex = uint32(len(batch.Windows))
			batch.Windows = append(batch.Windows, row.Window)
			b.windowIndexes[row.Window] = entry.windowIndex
		}
		entry.lastWindow = row.Window
	}
	mapped := b.mapper.Map(&row.Row)
	batch.Stats.Add(&row.Row, &mapped)
	batch.Add(&row.Row, &mapped, entry.serialKey, entry.windowIndex, row.Rank)
}

func (b *Batcher) resetCaches() {
	for _, serialIndex := range b.usedEntries {
		b.serialCache[serialIndex] = serialCacheEntry{}
	}
	b.usedEntries = b.usedEntries[:0]
	clear(b.windowIndexes)
}

// offsetIterations adds the highest stored iteration of its series to each row's iteration.
func offsetIterations(batch *model.Batch) {
	if !slices.ContainsFunc(batch.Windows, func(w *model.Window) bool { return w.MaxIterations != nil }) {
		return
	}
	for index, windowIndex := range batch.WindowIndexes {
		if highest := batch.Windows[windowIndex].MaxIterations; highest != nil {
			batch.Iterations[index] += highest[model.Series{Serial: batch.Serials.Values[batch.Serials.Keys[index]], Direction: batch.Directions[index]}]
		}
	}
}
