package archive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/fccimport/fccimport/pipeline/table"
)

// columnsKey is the Parquet metadata key of the JSON list of [table.Column].
const columnsKey = "fccimport.columns"

const valuesPerWrite = 1024

var codec = &zstd.Codec{Level: zstd.SpeedFastest}

// orderedGroup keeps the source's column order, whereas a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	columns []table.Column
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return table.FindColumn(g.columns, a.Name()) - table.FindColumn(g.columns, b.Name())
	})
	return fields
}

// encodeBatch returns a Parquet file with one row group.
func encodeBatch(batch *table.Batch) ([]byte, error) {
	columns, err := json.Marshal(batch.Columns)
	if err != nil {
		return nil, fmt.Errorf("encode column list: %w", err)
	}
	root := orderedGroup{parquet.Group{}, batch.Columns}
	for _, vector := range batch.Vectors {
		root.Group[vector.Name] = parquet.Optional(selectNode(vector))
	}
	if len(root.Group) != len(batch.Vectors) {
		return nil, fmt.Errorf("two columns have the same name: %s", columns)
	}
	var content bytes.Buffer
	writer := parquet.NewWriter(&content, parquet.NewSchema("row", root), parquet.Compression(codec), parquet.KeyValueMetadata(columnsKey, string(columns)))
	values := make([]parquet.Value, 0, valuesPerWrite)
	for index, vector := range batch.Vectors {
		for keys := range slices.Chunk(vector.Keys, valuesPerWrite) {
			if _, err := writer.ColumnWriters()[index].WriteRowValues(fillValues(values, vector, keys, index)); err != nil {
				return nil, fmt.Errorf("encode column %s: %w", vector.Name, err)
			}
		}
	}
	if err := writer.Close(); err != nil {
		return nil, fmt.Errorf("finish Parquet file: %w", err)
	}
	return content.Bytes(), nil
}

func selectNode(vector *table.Vector) parquet.Node {
	switch {
	case vector.Storage == table.AsInt64 && vector.Name == idColumn:
		return parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked)
	case vector.Storage == table.AsInt64:
		return parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary)
	case vector.Storage == table.AsFloat32:
		return parquet.Leaf(parquet.FloatType)
	case vector.Storage == table.AsFloat64:
		return parquet.Leaf(parquet.DoubleType)
	case vector.Class == table.Binary || !isUTF8(vector):
		return parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
	case vector.Class == table.Date:
		return parquet.Encoded(parquet.String(), &parquet.DeltaByteArray)
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

func isUTF8(vector *table.Vector) bool {
	// The concatenation can be valid although one value ends within a character.
	return utf8.Valid(vector.Bytes) && !slices.ContainsFunc(vector.Offsets, func(offset int) bool {
		return offset < len(vector.Bytes) && !utf8.RuneStart(vector.Bytes[offset])
	})
}

// fillValues converts keys into values, which must have the capacity. Each run of equal keys is converted once.
func fillValues(values []parquet.Value, vector *table.Vector, keys []int32, columnIndex int) []parquet.Value {
	values = values[:len(keys)]
	var value parquet.Value
	for row, key := range keys {
		switch {
		case row > 0 && key == keys[row-1]:
		case key == table.NullKey:
			value = parquet.NullValue().Level(0, 0, columnIndex)
		case vector.Storage == table.AsInt64:
			value = parquet.Int64Value(vector.Numbers[key]).Level(0, 1, columnIndex)
		case vector.Storage == table.AsFloat32:
			value = parquet.FloatValue(math.Float32frombits(uint32(vector.Numbers[key]))).Level(0, 1, columnIndex)
		case vector.Storage == table.AsFloat64:
			value = parquet.DoubleValue(math.Float64frombits(uint64(vector.Numbers[key]))).Level(0, 1, columnIndex)
		default:
			value = parquet.ByteArrayValue(vector.Bytes[vector.Offsets[key]:vector.Offsets[key+1]]).Level(0, 1, columnIndex)
		}
		values[row] = value
	}
	return values
}
