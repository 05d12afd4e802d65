package archive

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/resultrows"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

// resultFile decodes the rows of one file with the live source's decoder.
type resultFile struct {
	vectors []*table.Vector // in the decoder's order
	values  []driver.Value
	// valuesByKey caches the values of a vector that has few, since a driver.Value is an allocation.
	valuesByKey [][]driver.Value
	decoder     *resultrows.Decoder
	starts      *startParser
}

// startParser converts a file's start dates to local time, as the decoder does.
type startParser struct {
	vector *table.Vector
	parser *resultrows.LocalDateParser
}

func newStartParser(vector *table.Vector, timeConfig model.TimeConfig) *startParser {
	return &startParser{vector, resultrows.NewLocalDateParser(vector.InUTC, timeConfig.Zone)}
}

func (p *startParser) getStart(row int) model.LocalTime { return p.parser.Parse(p.vector.GetText(row)) }

func (a *Archive) openResultFile(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, entry *fileEntry) (*resultFile, error) {
	file, err := a.openFile(ctx, entry)
	if err != nil {
		return nil, err
	}
	vectors, err := file.getVectors(resultrows.ListColumnNames(kind)...)
	if err != nil {
		return nil, err
	}
	var columns []table.Column
	valuesByKey := make([][]driver.Value, len(vectors))
	for index, vector := range vectors {
		if vector.CountValues() < len(vector.Keys)/4 {
			valuesByKey[index] = make([]driver.Value, vector.CountValues())
		}
		// An instant that was archived as a local time cannot be converted back, nor the reverse.
		if vector.IsInstant && vector.InUTC != (timeConfig.TimestampMode == model.TimestampInstant) {
			mode := strings.ToLower(string(map[bool]model.TimestampMode{true: model.TimestampInstant, false: model.TimestampLocal}[vector.InUTC]))
			return nil, errcode.ArchiveTimestampMode.Errorf(errcode.Values{Kind: string(kind), Name: mode},
				"%s of %s was archived in the timestamp mode %s, and cannot be read in the other", vector.Name, entry.Path, mode)
		}
		columns = append(columns, vector.Column)
	}
	return &resultFile{
		vectors: vectors, valuesByKey: valuesByKey, values: make([]driver.Value, len(vectors)), decoder: resultrows.NewDecoder(resultrows.NewFormat(kind, columns, timeConfig.Zone)),
		starts: newStartParser(vectors[table.FindColumn(columns, startColumn)], timeConfig),
	}, nil
}

func (f *resultFile) decodeRow(row int) (*model.Row, error) {
	for index, vector := range f.vectors {
		key := vector.Keys[row]
		cache := f.valuesByKey[index]
		if cache == nil || key == table.NullKey {
			f.values[index] = vector.GetByKey(key)
			continue
		}
		if cache[key] == nil {
			cache[key] = vector.GetByKey(key)
		}
		f.values[index] = cache[key]
	}
	return f.decoder.Decode(f.values)
}

// rowReference locates a row that is to be emitted.
type rowReference struct {
	model.Cursor
	file *resultFile
	row  int
}

// readRows streams the current version of the archived rows in ranges, as [store.Source.ReadRows] does.
func (a *Archive) readRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit func(*model.Row) error) error {
	entries, err := a.listFilesOf(kind.SourceTable())
	if err != nil {
		return err
	}
	selections, err := a.selectVersions(ctx, entries, ranges)
	if err != nil {
		return err
	}
	var references []rowReference
	for _, selected := range selections {
		file, err := a.openResultFile(ctx, kind, timeConfig, selected.file)
		if err != nil {
			return err
		}
		references, err = file.appendReferences(references, selected.ids, filter)
		if err != nil {
			return err
		}
	}
	if !filter.AnyOrder {
		slices.SortFunc(references, func(a, b rowReference) int { return a.Compare(b.Cursor) })
	}
	for _, reference := range references {
		row, err := reference.file.decodeRow(reference.row)
		if err != nil {
			return err
		}
		row.FromArchive = true
		if err := emit(row); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// appendReferences appends the rows that have one of ids and match filter.
func (f *resultFile) appendReferences(references []rowReference, ids []idrange.Range, filter model.Filter) ([]rowReference, error) {
	fileIDs, err := listIDs(f.vectors[0])
	if err != nil {
		return nil, err
	}
	rows := findRows(fileIDs, ids)
	references = slices.Grow(references, len(rows))
	for _, row := range rows {
		var start model.LocalTime
		if filter != model.UnorderedFilter {
			start = f.starts.getStart(row)
		}
		if filter.Matches(start) {
			references = append(references, rowReference{model.Cursor{Second: start.Truncate(model.Second), ID: fileIDs[row]}, f, row})
		}
	}
	return references, nil
}

// countRows returns the span of the first limit archived ids in ranges.
func (a *Archive) countRows(ctx context.Context, kind model.Kind, ranges []idrange.Range, limit int64) (span idrange.Span, err error) {
	err = a.ScanIDs(ctx, kind.SourceTable(), ranges, func(ids []idrange.Range) bool {
		head, _ := idrange.Split(ids, uint64(limit-span.Rows))
		span = span.Merge(idrange.Span{Range: idrange.Bounds(head), Rows: int64(idrange.Width(head))})
		return span.Rows < limit
	})
	return span, err
}

func (a *Archive) getIDBounds(kind model.Kind) (bounds idrange.Range, found bool, err error) {
	files, err := a.listFilesOf(kind.SourceTable())
	if len(files) == 0 {
		return bounds, false, err
	}
	bounds = idrange.Bounds(files[0].IDs)
	for _, file := range files {
		bounds = bounds.Cover(idrange.Bounds(file.IDs))
	}
	return bounds, true, nil
}

// getDateColumnInfo describes the date columns of kind's newest file.
func (a *Archive) getDateColumnInfo(ctx context.Context, kind model.Kind) (info model.DateColumnInfo, err error) {
	files, err := a.listFilesOf(kind.SourceTable())
	if len(files) == 0 {
		return info, err
	}
	file, err := a.openFile(ctx, files[len(files)-1])
	if err != nil {
		return info, err
	}
	for _, column := range file.columns {
		if column.IsInstant && slices.Contains(resultrows.ListColumnNames(kind), column.Name) {
			info.InstantColumns = append(info.InstantColumns, column.Name)
		}
	}
	return info, nil
}
