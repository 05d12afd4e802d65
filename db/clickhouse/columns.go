package clickhouse

import (
	"cmp"
	"math"
	"slices"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/fccimport/fccimport/pipeline/model"
)

const millisType = "DateTime64(3, 'UTC')"

// column is permuted into the table's sort order only when the driver encodes it, so a block
// needs a buffer for only one column in addition to its batch. The driver does the encoding.
type column struct {
	columnType proto.ColumnType
	rowCount   int
	buildParts func() []proto.ColInput
}

func (c column) Type() proto.ColumnType           { return c.columnType }
func (c column) Rows() int                        { return c.rowCount }
func (c column) WriteColumn(writer *proto.Writer) { writer.ChainBuffer(c.EncodeColumn) }

func (c column) EncodeColumn(buffer *proto.Buffer) {
	for _, part := range c.buildParts() {
		part.EncodeColumn(buffer)
	}
}

// dictionaryColumn is a LowCardinality column, which begins with the version of its format.
type dictionaryColumn struct{ column }

func (dictionaryColumn) EncodeState(buffer *proto.Buffer) {
	proto.ColLowCardinalityRaw{}.EncodeState(buffer)
}

// block holds the permutation of a batch's rows, and the buffers that its columns reuse.
type block struct {
	permutation []uint32 // the output index of each row of the batch
	activations []activationRows

	int64s       proto.ColInt64
	int32s       proto.ColInt32
	uint32s      proto.ColUInt32
	bools        proto.ColBool
	uint8s       proto.ColUInt8
	stringColumn proto.ColStr
}

// activationRows holds an activation's ids and its row count in a block.
type activationRows struct {
	anchorID, id, domainID int64
	rowCount               int
}

// computePermutation orders the rows by the table's sorting key, so the server need not sort them.
func (b *block) computePermutation(batch *model.Batch) {
	windowOrder := make([]int, len(batch.Windows))
	nextIndex := make([]uint32, len(batch.Windows))
	for i := range windowOrder {
		windowOrder[i] = i
	}
	slices.SortFunc(windowOrder, func(i, j int) int {
		left := batch.Windows[i]
		right := batch.Windows[j]
		return cmp.Or(cmp.Compare(left.AnchorID, right.AnchorID), cmp.Compare(left.ID, right.ID))
	})
	for _, window := range batch.WindowIndexes {
		nextIndex[window]++
	}
	var outputIndex uint32
	b.activations = b.activations[:0]
	for _, i := range windowOrder {
		w := batch.Windows[i]
		b.activations = append(b.activations, activationRows{w.AnchorID, w.ID, w.DomainID, int(nextIndex[i])})
		rowCount := nextIndex[i]
		nextIndex[i] = outputIndex
		outputIndex += rowCount
	}
	permutation := resizeBuffer(&b.permutation, batch.Len())
	for row, window := range batch.WindowIndexes {
		permutation[row] = nextIndex[window]
		nextIndex[window]++
	}
}

func resizeBuffer[S ~[]T, T any](buffer *S, length int) S {
	*buffer = slices.Grow((*buffer)[:0], length)[:length]
	return *buffer
}

func permuteValues[S ~[]T, T any](buffer *S, source []T, permutation []uint32) S {
	items := resizeBuffer(buffer, len(permutation))
	for i, outputIndex := range permutation {
		items[outputIndex] = source[i]
	}
	return items
}

func permuteToUint8[T ~uint8 | ~uint32](buffer *proto.ColUInt8, source []T, permutation []uint32) proto.ColUInt8 {
	items := resizeBuffer(buffer, len(permutation))
	for i, outputIndex := range permutation {
		items[outputIndex] = uint8(source[i])
	}
	return items
}

func fillSlice[T any](items []T, value T) {
	for i := range items {
		items[i] = value
	}
}

func (b *block) newColumn(columnType proto.ColumnType, data func() proto.ColInput) column {
	return column{columnType, len(b.permutation), func() []proto.ColInput { return []proto.ColInput{data()} }}
}

// valueColumn is a driver column that is a slice of fixed-size values.
type valueColumn[T any] interface {
	~[]T
	proto.ColInput
}

func (b *block) newValueColumn[S valueColumn[T], T any](columnType proto.ColumnType, buffer *S, source []T) column {
	return b.newColumn(columnType, func() proto.ColInput { return permuteValues(buffer, source, b.permutation) })
}

func (b *block) newConstantColumn[S valueColumn[T], T any](columnType proto.ColumnType, buffer *S, value T) column {
	return b.newColumn(columnType, func() proto.ColInput {
		fillSlice(resizeBuffer(buffer, len(b.permutation)), value)
		return *buffer
	})
}

func (b *block) newActivationColumn(field func(activationRows) int64) column {
	return b.newColumn("Int64", func() proto.ColInput {
		remaining := resizeBuffer(&b.int64s, len(b.permutation))
		for _, activation := range b.activations {
			fillSlice(remaining[:activation.rowCount], field(activation))
			remaining = remaining[activation.rowCount:]
		}
		return b.int64s
	})
}

func (b *block) newNullableColumn(innerType proto.ColumnType, source model.NullInt64Column) column {
	return column{proto.ColumnTypeNullable.Sub(innerType), len(b.permutation), func() []proto.ColInput {
		return []proto.ColInput{permuteValues(&b.bools, source.Nulls, b.permutation), permuteValues(&b.int64s, source.Values, b.permutation)}
	}}
}

func (b *block) newDecimalColumn(source model.DecimalColumn) column {
	return column{"Nullable(String)", len(b.permutation), func() []proto.ColInput {
		nulls := resizeBuffer(&b.bools, len(b.permutation))
		if len(source.Digits) == 0 {
			// An empty string is encoded as one zero byte.
			fillSlice(nulls, true)
			clear(resizeBuffer(&b.uint8s, len(b.permutation)))
			return []proto.ColInput{nulls, b.uint8s}
		}
		positions := make([]proto.Position, len(b.permutation))
		start := 0
		for i, outputIndex := range b.permutation {
			end := int(source.EndOffsets[i])
			positions[outputIndex] = proto.Position{Start: start, End: end}
			nulls[outputIndex] = start == end
			start = end
		}
		return []proto.ColInput{nulls, proto.ColStr{Buf: source.Digits, Pos: positions}}
	}}
}

// newDictionaryColumn requires values[0] to represent null. If keys is nil, every row has values[1].
func (b *block) newDictionaryColumn(innerType proto.ColumnType, values []string, keys []uint32) dictionaryColumn {
	return dictionaryColumn{b.newColumn(proto.ColumnTypeLowCardinality.Sub(innerType), func() proto.ColInput {
		b.stringColumn.Reset()
		b.stringColumn.AppendArr(values)
		data := &proto.ColLowCardinalityRaw{Index: &b.stringColumn, Key: proto.KeyUInt8}
		switch {
		case keys == nil:
			data.Keys8 = resizeBuffer(&b.uint8s, len(b.permutation))
			fillSlice(data.Keys8, 1)
		case len(values) <= math.MaxUint8:
			data.Keys8 = permuteToUint8(&b.uint8s, keys, b.permutation)
		default:
			data.Key = proto.KeyUInt32
			data.Keys32 = permuteValues(&b.uint32s, keys, b.permutation)
		}
		return data
	})}
}
