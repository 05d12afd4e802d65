package archive

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

const (
	idColumn    = "id"
	startColumn = "start_date"

	// Smaller batches are merged until they reach either limit. A file is read whole, so it stays small.
	minFileRows  = 50_000
	minFileBytes = 16 << 20

	// A manifest has at most this many id ranges for a file.
	maxRangesPerFile = 16

	directoryMode = 0o700
	fileMode      = 0o600
)

// writer is one update. It holds the archive's lock, and writes into the staging directory.
type writer struct {
	archive  *Archive
	lock     *flock.Flock
	previous *chain

	mutex   sync.Mutex
	pending map[string]*table.Batch // by table: rows that do not fill a file yet
	files   []*fileEntry
}

// Create makes the archive's directory, unless it exists.
func (a *Archive) Create() error { return a.wrapWriteError(os.MkdirAll(a.root, directoryMode)) }

// BeginUpdate locks the archive, and finishes or discards an update that was interrupted.
func (a *Archive) BeginUpdate() (store.ArchiveWriter, error) {
	if err := a.checkDirectory(); err != nil {
		return nil, err
	}
	w := &writer{archive: a, lock: flock.New(filepath.Join(a.root, lockFileName), flock.SetPermissions(fileMode)), pending: map[string]*table.Batch{}}
	isLocked, err := w.lock.TryLock()
	if err != nil {
		return nil, a.wrapWriteError(err)
	}
	if !isLocked {
		return nil, errcode.ArchiveLocked.Conflictf(errcode.Values{Name: a.root}, "another process is updating the archive in %s", a.root)
	}
	w.previous, err = a.prepareStaging()
	if err != nil {
		return nil, errors.Join(err, w.lock.Close())
	}
	return w, nil
}

func (a *Archive) wrapWriteError(err error) error {
	if err == nil {
		return nil
	}
	return errcode.ArchiveNotWritable.Errorf(errcode.Values{Name: a.root}, "cannot write the archive: %w", err)
}

func (w *writer) AddRecords(tableName string, batch *table.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	if !isFull(batch) {
		batch = w.mergeIntoPending(tableName, batch)
	}
	return w.writeRecords(tableName, batch)
}

func isFull(batch *table.Batch) bool {
	return batch.Len() >= minFileRows || batch.Size() >= minFileBytes
}

// mergeIntoPending returns the rows that are due to be written, or nil.
func (w *writer) mergeIntoPending(tableName string, batch *table.Batch) (dueBatch *table.Batch) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	pending := w.pending[tableName]
	if pending == nil || isFull(pending) || !slices.Equal(pending.Columns, batch.Columns) {
		dueBatch = pending
		w.pending[tableName] = table.NewBatch(batch.Columns)
	}
	w.pending[tableName].AppendBatch(batch)
	return dueBatch
}

// writeRecords writes a file in id order.
func (w *writer) writeRecords(tableName string, batch *table.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	ids, err := listIDs(batch.FindVector(idColumn))
	if err != nil {
		return fmt.Errorf("archive %s: %w", tableName, err)
	}
	if !slices.IsSorted(ids) {
		batch = batch.Select(table.SortRows(ids))
		slices.Sort(ids)
	}
	idRanges := idrange.Coalesce(ids)
	entry := &fileEntry{IDs: idrange.Simplify(idRanges, maxRangesPerFile), IDsExact: len(idRanges) <= maxRangesPerFile}
	if slices.ContainsFunc(model.Kinds(), func(kind model.Kind) bool { return kind.SourceTable() == tableName }) {
		entry.FirstStart, entry.LastStart = findStartBounds(batch.FindVector(startColumn))
	}
	return w.writeFile(tableName, batch, entry, nil)
}

func listIDs(vector *table.Vector) ([]int64, error) {
	ids := make([]int64, len(vector.Keys))
	for row := range ids {
		id, isInteger := vector.GetInt64(row)
		if !isInteger {
			parsed, isValid := resultrows.ParseInteger(vector.Get(row))
			if !isValid || !parsed.Valid {
				return nil, fmt.Errorf("the id %.40q is not a signed 64-bit integer", vector.GetText(row))
			}
			id = parsed.Int64
		}
		ids[row] = id
	}
	return ids, nil
}

func findStartBounds(starts *table.Vector) (first, last model.LocalTime) {
	var parser resultrows.DateParser
	first = model.MaxLocalTime
	for row := range starts.Keys {
		start := parser.Parse(starts.GetText(row))
		first = min(first, start)
		last = max(last, start)
	}
	if starts.InUTC {
		first -= model.Day
		last += model.Day
	}
	if first < model.MinLocalTime {
		first = 0
	}
	return first, last
}

func (w *writer) PutSnapshot(tableName string, batch *table.Batch, getPart func(table.Row) int64) error {
	previousParts := w.previous.findParts(tableName)
	rowsByPart := map[int64][]int{0: nil}
	for part := range previousParts {
		rowsByPart[part] = nil // A part that has lost its rows is replaced by an empty file.
	}
	for _, row := range batch.ListRows() {
		part := getPart(row)
		rowsByPart[part] = append(rowsByPart[part], row.Index)
	}
	for _, part := range slices.Sorted(maps.Keys(rowsByPart)) {
		entry := &fileEntry{Part: part}
		if err := w.writeFile(path.Join(snapshotDirectory, tableName), batch.Select(rowsByPart[part]), entry, previousParts[part]); err != nil {
			return err
		}
	}
	return nil
}

// writeFile completes entry and stages the file, unless its content is that of previous, which may be nil.
func (w *writer) writeFile(directory string, batch *table.Batch, entry, previous *fileEntry) error {
	content, err := encodeBatch(batch)
	if err != nil {
		return fmt.Errorf("archive %s: %w", directory, err)
	}
	entry.SHA256 = computeHash(content)
	if previous != nil && previous.SHA256 == entry.SHA256 {
		return nil
	}
	entry.Path = path.Join(directory, formatFileName(w.previous.getLast().Number+1, entry.SHA256, ".parquet"))
	entry.Bytes = int64(len(content))
	entry.Rows = int64(batch.Len())
	if err := w.archive.stageFile(entry.Path, content); err != nil {
		return w.archive.wrapWriteError(err)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.files = append(w.files, entry)
	return nil
}

func (w *writer) Commit(update model.ArchiveUpdate) (model.ArchiveHead, error) {
	for _, tableName := range slices.Sorted(maps.Keys(w.pending)) {
		if err := w.writeRecords(tableName, w.pending[tableName]); err != nil {
			return model.ArchiveHead{}, err
		}
	}
	slices.SortFunc(w.files, func(a, b *fileEntry) int {
		return cmp.Or(cmp.Compare(a.getDirectory(), b.getDirectory()), cmp.Compare(a.FirstStart, b.FirstStart), cmp.Compare(a.Path, b.Path))
	})
	last := w.previous.getLast()
	next := &manifest{Format: formatName, Version: formatVersion, Number: last.Number + 1, PreviousHash: last.hash, ArchiveUpdate: update, Files: w.files}
	if err := w.archive.commitManifest(next); err != nil {
		return model.ArchiveHead{}, w.archive.wrapWriteError(err)
	}
	return w.archive.LoadHead()
}

func (w *writer) Close() error {
	// Once its manifest is staged, some files of an update may have been moved, so the next update finishes it.
	paths, err := listManifestPaths(w.archive.root, path.Join(stagingDirectory, manifestDirectory))
	if err == nil && len(paths) == 0 {
		err = os.RemoveAll(filepath.Join(w.archive.root, stagingDirectory))
	}
	return errors.Join(err, w.lock.Close())
}
