package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/fccimport/fccimport/pipeline/table"
)

// dataFile is a Parquet file in memory whose hash has been checked. It decodes each column on first use.
type dataFile struct {
	columns     []table.Column
	loadVectors []func() (*table.Vector, error)
	// decodedSize estimates the memory use in bytes once every column is decoded.
	decodedSize int64
}

// readDataFile parses the very bytes that it hashed, so that a damaged file never yields a row.
func readDataFile(root string, entry *fileEntry) (*dataFile, error) {
	content, err := readFile(root, entry.Path)
	if err != nil {
		return nil, err
	}
	if hash := computeHash(content); hash != entry.SHA256 {
		return nil, newDamageError(entry.Path, "is damaged: its SHA-256 is %s, and its manifest has %s", hash, entry.SHA256)
	}
	parsed, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, newDamageError(entry.Path, "is not a Parquet file: %v", err)
	}
	file := &dataFile{decodedSize: int64(len(content))}
	columns, _ := parsed.Lookup(columnsKey)
	err = json.Unmarshal([]byte(columns), &file.columns)
	if err != nil || len(file.columns) != len(parsed.Schema().Fields()) || parsed.NumRows() != entry.Rows {
		return nil, newDamageError(entry.Path, "does not have its column list, or the %d rows of its manifest", entry.Rows)
	}
	const bytesPerValue = 12
	for _, rowGroup := range parsed.Metadata().RowGroups {
		file.decodedSize += rowGroup.TotalByteSize + bytesPerValue*rowGroup.NumRows*int64(len(file.columns))
	}
	for index, column := range file.columns {
		file.loadVectors = append(file.loadVectors, sync.OnceValues(func() (*table.Vector, error) {
			vector, err := decodeColumn(parsed, index, column)
			if err != nil {
				return nil, newDamageError(entry.Path, "has an unreadable column %s: %v", column.Name, err)
			}
			return vector, nil
		}))
	}
	return file, nil
}

// getVectors returns the named columns, in that order.
func (f *dataFile) getVectors(names ...string) (vectors []*table.Vector, err error) {
	for _, name := range names {
		index := table.FindColumn(f.columns, name)
		if index < 0 {
			return nil, fmt.Errorf("an archive file has no column %s", name)
		}
		vector, err := f.loadVectors[index]()
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func (f *dataFile) getBatch() (*table.Batch, error) {
	batch := &table.Batch{Columns: f.columns}
	for _, loadVector := range f.loadVectors {
		vector, err := loadVector()
		if err != nil {
			return nil, err
		}
		batch.Vectors = append(batch.Vectors, vector)
	}
	return batch, nil
}

var storageByKind = map[parquet.Kind]table.Storage{
	parquet.ByteArray: table.AsBytes, parquet.Int64: table.AsInt64, parquet.Float: table.AsFloat32, parquet.Double: table.AsFloat64,
}

func decodeColumn(file *parquet.File, index int, column table.Column) (*table.Vector, error) {
	vector := table.NewVector(column)
	vector.Storage = storageByKind[file.Schema().Fields()[index].Type().Kind()]
	vector.Keys = make([]int32, 0, file.NumRows())
	for _, rowGroup := range file.RowGroups() {
		if err := decodeColumnChunk(vector, rowGroup.ColumnChunks()[index]); err != nil {
			return nil, err
		}
	}
	if int64(len(vector.Keys)) != file.NumRows() {
		return nil, fmt.Errorf("it has %d values, expected %d", len(vector.Keys), file.NumRows())
	}
	return vector, nil
}

func decodeColumnChunk(vector *table.Vector, chunk parquet.ColumnChunk) error {
	pages := chunk.Pages()
	defer func() { _ = pages.Close() }() // It reads from memory.
	dictionaryKey := int32(table.NullKey)
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data := page.Data()
		if dictionary := page.Dictionary(); dictionary == nil {
			appendKeys(vector, page.DefinitionLevels(), appendPageValues(vector, data), nil)
		} else {
			if dictionaryKey == table.NullKey {
				dictionaryKey = appendPageValues(vector, dictionary.Page().Data())
			}
			appendKeys(vector, page.DefinitionLevels(), dictionaryKey, data.Int32())
		}
		parquet.Release(page)
	}
}

// appendKeys adds a page's rows. Its n-th non-null value has the key firstKey+indexes[n], or firstKey+n without indexes.
func appendKeys(vector *table.Vector, definitionLevels []byte, firstKey int32, indexes []int32) {
	var valueIndex int32
	for _, level := range definitionLevels {
		key := firstKey + valueIndex
		if level == 0 {
			key = table.NullKey
		} else if indexes != nil {
			key = firstKey + indexes[valueIndex]
		}
		vector.Keys = append(vector.Keys, key)
		valueIndex += int32(level)
	}
}

// appendPageValues copies values, and returns the key of the first.
func appendPageValues(vector *table.Vector, values encoding.Values) (firstKey int32) {
	firstKey = int32(vector.CountValues())
	switch vector.Storage {
	case table.AsInt64:
		vector.Numbers = append(vector.Numbers, values.Int64()...)
	case table.AsFloat32:
		for _, number := range values.Float() {
			vector.Numbers = append(vector.Numbers, int64(math.Float32bits(number)))
		}
	case table.AsFloat64:
		for _, number := range values.Double() {
			vector.Numbers = append(vector.Numbers, int64(math.Float64bits(number)))
		}
	case table.AsBytes:
		data, offsets := values.ByteArray()
		if len(offsets) > 0 {
			shift := len(vector.Bytes) - int(offsets[0])
			vector.Bytes = append(vector.Bytes, data[offsets[0]:offsets[len(offsets)-1]]...)
			for _, offset := range offsets[1:] {
				vector.Offsets = append(vector.Offsets, shift+int(offset))
			}
		}
	}
	return firstKey
}
