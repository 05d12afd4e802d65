// Package spool buffers rows between reading and inserting as sorted runs, and merges those runs.
// An anonymous spool stays in memory while it is small, and then spills to an unlinked file. A named
// spool is a file with checkpoints, from which another process can resume.
package spool

import (
	"bytes"
	"io"
	"sync"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Options configures a spool's storage.
type Options struct {
	MaxMemoryBytes int64 // of an anonymous spool
	Storage        Storage
}

// FileError is a failure to create, write or read the spool file.
type FileError struct {
	Err         error
	BytesPerRow float64 // average over the rows written so far
}

func (e *FileError) Error() string { return e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Spool accepts rows from concurrent writers. Call Merge only after all writers have finished.
type Spool struct {
	options Options

	mutex                         sync.Mutex
	file                          File
	memoryBytes, fileBytes        int64
	rowCount                      int64
	writtenBytes, writtenRowCount int64 // also those that are not committed
	runs                          []sortedRun
	serials                       dictionary[GroupSerial]
	stringValues                  dictionary[string]
	writeErr                      error // no write follows a failed one, which may have left a gap

	// These are set only in a named spool.
	journal                            NamedFile
	identity                           string
	resumedRanges                      []idrange.Range
	savedSerialCount, savedStringCount int
}

// GroupSerial is a device serial within a campaign.
type GroupSerial struct {
	GroupID int64
	Serial  string
}

// sortedRun is a sequence of encoded rows in cursor order.
type sortedRun struct {
	data           io.ReaderAt
	offset, length int64
	first, last    model.Cursor
}

// New returns an empty anonymous spool.
func New(options Options) *Spool { return &Spool{options: options} }

// Close releases the spool's file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // A write that is lost only ends the journal earlier.
	}
}

// RowCount returns the number of committed rows.
func (s *Spool) RowCount() int64 { return s.rowCount }

// Serials returns the added campaign serials, indexed by [Record.SerialIndex].
func (s *Spool) Serials() []GroupSerial { return s.serials.items }

// storeRuns stores the data of runs, whose offsets are relative to its start, and makes them point to the copy.
func (s *Spool) storeRuns(data []byte, runs []sortedRun, rowCount int64) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.writtenRowCount += rowCount
	s.writtenBytes += int64(len(data))
	var storage io.ReaderAt
	var offset int64
	switch size := int64(len(data)); {
	case s.journal != nil:
		offset, err = s.appendFrame(dataFrame, data)
		storage = s.file
	case s.memoryBytes+size <= s.options.MaxMemoryBytes:
		storage = bytes.NewReader(bytes.Clone(data))
		s.memoryBytes += size
	default:
		offset, err = s.appendToFile(data)
		storage = s.file
	}
	if err != nil {
		return s.newFileError(err)
	}
	for i := range runs {
		runs[i].data = storage
		runs[i].offset += offset
	}
	return nil
}

// commitRuns adds stored runs to the spool. A named spool also writes a checkpoint, unless completedRanges is empty.
func (s *Spool) commitRuns(runs []sortedRun, rowCount int64, completedRanges []idrange.Range) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.runs = append(s.runs, runs...)
	s.rowCount += rowCount
	if s.journal == nil || len(completedRanges) == 0 {
		return nil
	}
	if err := s.appendCheckpoint(runs, rowCount, completedRanges); err != nil {
		return s.newFileError(err)
	}
	return nil
}

// appendToFile returns the offset of data in the file.
func (s *Spool) appendToFile(data []byte) (int64, error) {
	if s.file == nil && s.writeErr == nil {
		s.file, s.writeErr = s.options.Storage.CreateTempFile()
	}
	if s.writeErr != nil {
		return 0, s.writeErr
	}
	offset := s.fileBytes
	s.fileBytes += int64(len(data))
	_, s.writeErr = s.file.WriteAt(data, offset)
	return offset, s.writeErr
}

func (s *Spool) newFileError(err error) error {
	return &FileError{err, float64(s.writtenBytes) / float64(max(s.writtenRowCount, 1))}
}

// dictionary assigns consecutive indexes to items, starting at 0.
type dictionary[T comparable] struct {
	items   []T
	indexes map[T]uint32
}

// getOrAdd returns the index of item. It adds a new item unless the dictionary has maxItems entries.
func (d *dictionary[T]) getOrAdd(item T, maxItems int) (index uint32, found bool) {
	index, found = d.indexes[item]
	if found || len(d.items) >= maxItems {
		return index, found
	}
	if d.indexes == nil {
		d.indexes = map[T]uint32{}
	}
	index = uint32(len(d.items))
	d.items = append(d.items, item)
	d.indexes[item] = index
	return index, true
}
