package archive

import (
	"context"
	"slices"
	"sort"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/table"
)

// An id can be in several files. Its rows in the newest of them are its current version.

// selection is the ids that one file supplies.
type selection struct {
	file *fileEntry
	ids  []idrange.Range
}

func (e *fileEntry) overlapsBounds(ids []idrange.Range) bool {
	return len(ids) > 0 && len(e.IDs) > 0 && e.IDs[0].First <= ids[len(ids)-1].Last && e.IDs[len(e.IDs)-1].Last >= ids[0].First
}

func (a *Archive) listFilesOf(tableName string) ([]*fileEntry, error) {
	loaded, err := a.getChain()
	if err != nil {
		return nil, err
	}
	return loaded.files[tableName], nil
}

// intersectFile returns those of ids that file has. It reads the file only if the manifest cannot tell.
func (a *Archive) intersectFile(ctx context.Context, file *fileEntry, ids []idrange.Range) ([]idrange.Range, error) {
	if !file.overlapsBounds(ids) {
		return nil, nil
	}
	candidates := idrange.Intersect(ids, file.IDs)
	if file.IDsExact || len(candidates) == 0 {
		return candidates, nil
	}
	fileIDs, err := a.readIDs(ctx, file)
	return idrange.Intersect(candidates, idrange.Coalesce(fileIDs)), err
}

// readIDs returns the id of each row, which is ascending.
func (a *Archive) readIDs(ctx context.Context, entry *fileEntry) ([]int64, error) {
	file, err := a.openFile(ctx, entry)
	if err != nil {
		return nil, err
	}
	vectors, err := file.getVectors(idColumn)
	if err != nil {
		return nil, err
	}
	return listIDs(vectors[0])
}

// selectVersions assigns each archived id in ids to the newest of files that has it.
func (a *Archive) selectVersions(ctx context.Context, files []*fileEntry, ids []idrange.Range) (selections []selection, err error) {
	for _, file := range slices.Backward(files) {
		found, err := a.intersectFile(ctx, file, ids)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			selections = append(selections, selection{file, found})
			ids = idrange.Subtract(ids, found)
		}
	}
	return selections, nil
}

// findRows returns the indexes of those of sortedIDs that are in ids.
func findRows(sortedIDs []int64, ids []idrange.Range) (rows []int) {
	for _, idRange := range ids {
		row := sort.Search(len(sortedIDs), func(index int) bool { return sortedIDs[index] >= idRange.First })
		for ; row < len(sortedIDs) && sortedIDs[row] <= idRange.Last; row++ {
			rows = append(rows, row)
		}
	}
	return rows
}

// ReadRecords returns the current rows of a source table that have these ids, in id order.
func (a *Archive) ReadRecords(ctx context.Context, tableName string, ids []idrange.Range) ([]table.Row, error) {
	files, err := a.listFilesOf(tableName)
	if err != nil {
		return nil, err
	}
	var rows []table.Row
	var rowIDs []int64
	// Unlike selectVersions, this stays linear for thousands of small files with scattered ids.
	suppliers := map[int64]*fileEntry{}
	for _, file := range slices.Backward(files) {
		if !file.overlapsBounds(ids) || len(idrange.Intersect(file.IDs, ids)) == 0 {
			continue
		}
		batch, err := a.readBatch(ctx, file)
		if err != nil {
			return nil, err
		}
		fileIDs, err := listIDs(batch.FindVector(idColumn))
		if err != nil {
			return nil, err
		}
		for index, id := range fileIDs {
			if supplier := suppliers[id]; (supplier == nil || supplier == file) && idrange.Contains(ids, id) {
				suppliers[id] = file
				rows = append(rows, table.Row{Batch: batch, Index: index})
				rowIDs = append(rowIDs, id)
			}
		}
	}
	sortedRows := make([]table.Row, len(rows))
	for index, row := range table.SortRows(rowIDs) {
		sortedRows[index] = rows[row]
	}
	return sortedRows, nil
}

// ScanIDs calls visit with the archived ids of a table within ids, in ascending order and in pieces of
// about one file, until it returns false.
func (a *Archive) ScanIDs(ctx context.Context, tableName string, ids []idrange.Range, visit func([]idrange.Range) bool) error {
	files, err := a.listFilesOf(tableName)
	if err != nil || len(ids) == 0 {
		return err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file *fileEntry) bool { return !file.overlapsBounds(ids) })
	sort.Slice(files, func(i, j int) bool { return files[i].IDs[0].First < files[j].IDs[0].First })
	var pending []idrange.Range
	for index, file := range files {
		found, err := a.intersectFile(ctx, file, ids)
		if err != nil {
			return err
		}
		ready := idrange.Union(pending, found)
		pending = nil
		if index+1 < len(files) {
			pending = idrange.Clip(ready, idrange.Range{First: files[index+1].IDs[0].First, Last: idrange.All.Last})
			ready = idrange.Subtract(ready, pending)
		}
		if len(ready) > 0 && !visit(ready) {
			break
		}
	}
	return nil
}
