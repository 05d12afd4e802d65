package archive

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/views"
)

const defaultExportBufferBytes = 48 << 20

// Exporter writes archived results as CSV in the order of time. Each round keeps the earliest rows that fit the
// buffer and reads the parts that can have any, so memory is bounded and no temporary file holds a row.
type Exporter struct {
	Kind  model.Kind
	Parts []store.ResultPart
	// BufferBytes is the approximate size of one round. Zero selects the default.
	BufferBytes int

	header []string

	mutex     sync.Mutex
	lines     []exportLine
	lineBytes int
	limit     exportKey // the round takes the keys below this
}

// exportKey is the order of the export. position separates the rows of a repeated id, which share a part.
type exportKey struct {
	start    model.LocalTime
	id       int64
	position int
}

func (k exportKey) compare(other exportKey) int {
	return cmp.Or(cmp.Compare(k.start, other.start), cmp.Compare(k.id, other.id), cmp.Compare(k.position, other.position))
}

var endKey = exportKey{start: model.MaxLocalTime + 2*model.Day}

type exportLine struct {
	exportKey
	text string
}

// exportPart is a part, with bounds of the keys that it has yet to supply.
type exportPart struct {
	store.ResultPart
	first, last exportKey
}

// Write writes the header and the rows, and returns the row count.
func (e *Exporter) Write(ctx context.Context, output io.Writer) (rowCount int64, err error) {
	e.BufferBytes = cmp.Or(e.BufferBytes, defaultExportBufferBytes)
	// This also checks every file's hash before the first line is written.
	if err := e.loadHeader(ctx); err != nil {
		return 0, err
	}
	var parts []*exportPart
	for _, part := range e.Parts {
		parts = append(parts, &exportPart{part, exportKey{start: part.GetFirstStart() - 1}, endKey})
	}
	headerFields := make([]string, len(e.header))
	for index, name := range e.header {
		headerFields[index] = escapeFormula(name)
	}
	e.lines = []exportLine{{text: newLineFormatter().formatFields(headerFields)}}
	for from := (exportKey{start: -1}); ; from = e.limit {
		if err := e.flushLines(output); err != nil {
			return rowCount, fmt.Errorf("write output: %w", err)
		}
		if from == endKey {
			return rowCount, nil
		}
		parts = slices.DeleteFunc(parts, func(part *exportPart) bool { return part.last.compare(from) < 0 })
		if err := e.collectRound(ctx, parts, from); err != nil {
			return rowCount, err
		}
		rowCount += int64(len(e.lines))
	}
}

func (e *Exporter) flushLines(output io.Writer) error {
	for lines := range slices.Chunk(e.lines, 1000) {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(line.text)
		}
		if _, err := io.WriteString(output, text.String()); err != nil {
			return err
		}
	}
	e.lines = nil
	e.lineBytes = 0
	return nil
}

// loadHeader lists each column that any part has, in the order of first appearance.
func (e *Exporter) loadHeader(ctx context.Context) error {
	columnLists := make([][]table.Column, len(e.Parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, part := range e.Parts {
		group.Go(func() (err error) {
			columnLists[index], err = part.ReadColumns(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, columns := range columnLists {
		for _, column := range columns {
			if !slices.Contains(e.header, column.Name) {
				e.header = append(e.header, column.Name)
			}
		}
	}
	if len(e.Parts) == 0 {
		tables := views.ListExpectedTables([]model.Kind{e.Kind})
		for _, column := range tables[len(tables)-1].Columns {
			e.header = append(e.header, column.Name)
		}
	}
	return nil
}

// collectRound leaves in e.lines the sorted lines with keys in [from, e.limit).
func (e *Exporter) collectRound(ctx context.Context, parts []*exportPart, from exportKey) error {
	const maxReaders = 4
	e.limit = endKey
	slices.SortFunc(parts, func(a, b *exportPart) int { return a.first.compare(b.first) })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	for _, part := range parts {
		group.Go(func() error { return e.collectPart(ctx, part, from) })
	}
	err := group.Wait()
	e.sortLines()
	return err
}

func (e *Exporter) getLimit() exportKey {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.limit
}

func (e *Exporter) collectPart(ctx context.Context, part *exportPart, from exportKey) error {
	limit := e.getLimit()
	if part.first.compare(limit) >= 0 {
		return nil
	}
	batch, starts, ids, err := part.ReadRows(ctx)
	if err != nil {
		return err
	}
	part.first = endKey
	part.last = exportKey{start: -2}
	formatter := newLineFormatter()
	var lines []exportLine
	for row := range batch.Len() {
		key := exportKey{starts[row], ids[row], row}
		if key.compare(from) < 0 {
			continue
		}
		part.first = slices.MinFunc([]exportKey{part.first, key}, exportKey.compare)
		part.last = slices.MaxFunc([]exportKey{part.last, key}, exportKey.compare)
		if key.compare(limit) < 0 {
			lines = append(lines, exportLine{key, formatter.formatRow(e.header, table.Row{Batch: batch, Index: row})})
		}
	}
	e.addLines(lines)
	return nil
}

// addLines adds to the round, and lowers its limit once the buffer is full.
func (e *Exporter) addLines(lines []exportLine) {
	const overheadBytes = 48
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, line := range lines {
		if line.compare(e.limit) < 0 {
			e.lines = append(e.lines, line)
			e.lineBytes += len(line.text) + overheadBytes
		}
	}
	if e.lineBytes <= e.BufferBytes || len(e.lines) < 2 {
		return
	}
	e.sortLines()
	keptCount := max(len(e.lines)*3/4, 1)
	e.limit = e.lines[keptCount].exportKey
	for _, line := range e.lines[keptCount:] {
		e.lineBytes -= len(line.text) + overheadBytes
	}
	e.lines = slices.Delete(e.lines, keptCount, len(e.lines))
}

func (e *Exporter) sortLines() {
	slices.SortFunc(e.lines, func(a, b exportLine) int { return a.compare(b.exportKey) })
}

// lineFormatter formats one CSV record at a time.
type lineFormatter struct {
	text   strings.Builder
	writer *csv.Writer
	fields []string
}

func newLineFormatter() *lineFormatter {
	formatter := &lineFormatter{}
	formatter.writer = csv.NewWriter(&formatter.text)
	return formatter
}

func (f *lineFormatter) formatFields(fields []string) string {
	f.text.Reset()
	_ = f.writer.Write(fields) // A strings.Builder never fails.
	f.writer.Flush()
	return f.text.String()
}

func (f *lineFormatter) formatRow(header []string, row table.Row) string {
	f.fields = f.fields[:0]
	for _, name := range header {
		field := ""
		if vector := row.Batch.FindVector(name); vector != nil && vector.Keys[row.Index] != table.NullKey {
			field = formatValue(vector.Column, vector.GetText(row.Index))
		}
		f.fields = append(f.fields, field)
	}
	return f.formatFields(f.fields)
}

func formatValue(column table.Column, text []byte) string {
	switch {
	case column.Class == table.Binary || !utf8.Valid(text):
		return "0x" + hex.EncodeToString(text)
	case column.Class.IsNumeric():
		return string(text)
	case column.InUTC:
		return escapeFormula(string(text)) + "Z"
	}
	return escapeFormula(string(text))
}

// escapeFormula prefixes an apostrophe to text that a spreadsheet would evaluate, and to text that has one, so
// that the escape can be reversed.
func escapeFormula(text string) string {
	if strings.IndexAny(text, "'\t\r\n") == 0 || strings.IndexAny(strings.TrimLeft(text, " "), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
