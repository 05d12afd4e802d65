package spool

import (
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Merger yields a spool's rows in cursor order. It opens a sorted run only when that run's first row
// is next, so few runs are open if the rows were written in chronological order.
type Merger struct {
	spool       *Spool
	pendingRuns []sortedRun // sorted by first cursor
	// A hand-written min-heap, since container/heap would make several indirect calls per row.
	heap []heapEntry
}

type heapEntry struct {
	model.Cursor
	reader *runReader
}

// Merge skips the runs that end at or before after. Other runs may still yield earlier rows.
func (s *Spool) Merge(after model.Cursor) *Merger {
	runs := slices.DeleteFunc(slices.Clone(s.runs), func(r sortedRun) bool { return !r.last.After(after) })
	slices.SortFunc(runs, func(a, b sortedRun) int { return a.first.Compare(b.first) })
	return &Merger{spool: s, pendingRuns: runs}
}

// Next decodes the next row, and reports whether there was one.
func (m *Merger) Next(record *Record) (bool, error) {
	if len(m.pendingRuns) > 0 && (len(m.heap) == 0 || m.heap[0].After(m.pendingRuns[0].first)) {
		reader := &runReader{sortedRun: m.pendingRuns[0]}
		if _, err := reader.advance(); err != nil {
			return false, m.spool.newFileError(err)
		}
		m.pendingRuns = m.pendingRuns[1:]
		m.pushRoot(heapEntry{reader.cursor(), reader})
	}
	if len(m.heap) == 0 {
		return false, nil
	}
	reader := m.heap[0].reader
	reader.decodeRecord(m.spool, record)
	more, err := reader.advance()
	if err != nil {
		return false, m.spool.newFileError(err)
	}
	if last := len(m.heap) - 1; more {
		m.heap[0].Cursor = reader.cursor()
	} else {
		m.heap[0] = m.heap[last]
		m.heap[last] = heapEntry{}
		m.heap = m.heap[:last]
	}
	m.siftDown()
	return true, nil
}

// pushRoot inserts entry, which must sort before all others, as the root of the heap.
func (m *Merger) pushRoot(entry heapEntry) {
	m.heap = append(m.heap, heapEntry{})
	for index := len(m.heap) - 1; index > 0; index = (index - 1) / 2 {
		m.heap[index] = m.heap[(index-1)/2]
	}
	m.heap[0] = entry
}

func (m *Merger) siftDown() {
	heap := m.heap
	for index, child := 0, 1; child < len(heap); index, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].After(heap[child+1].Cursor) {
			child++
		}
		if !heap[index].After(heap[child].Cursor) {
			return
		}
		heap[index], heap[child] = heap[child], heap[index]
	}
}
