package table

import (
	"cmp"
	"database/sql/driver"
	"slices"
)

// Batch holds rows that have the same columns.
type Batch struct {
	Columns []Column
	Vectors []*Vector // parallel to Columns
}

// NewBatch returns an empty batch. columns must not be empty.
func NewBatch(columns []Column) *Batch {
	batch := &Batch{Columns: columns}
	for _, column := range columns {
		batch.Vectors = append(batch.Vectors, NewVector(column))
	}
	return batch
}

// Len returns the row count, which is 0 for a nil batch.
func (b *Batch) Len() int {
	if b == nil {
		return 0
	}
	return len(b.Vectors[0].Keys)
}

// Size returns the approximate memory use in bytes.
func (b *Batch) Size() (byteCount int) {
	for _, vector := range b.Vectors {
		byteCount += vector.Size()
	}
	return byteCount
}

// Append copies a row into the batch.
func (b *Batch) Append(values []driver.Value) {
	for index, vector := range b.Vectors {
		vector.Append(values[index])
	}
}

// Reserve allocates for factor times the present rows, which saves copying them as the batch grows.
func (b *Batch) Reserve(factor int) {
	for _, vector := range b.Vectors {
		vector.Keys = slices.Grow(vector.Keys, factor*len(vector.Keys))
		vector.Numbers = slices.Grow(vector.Numbers, factor*len(vector.Numbers))
		vector.Bytes = slices.Grow(vector.Bytes, factor*len(vector.Bytes))
		vector.Offsets = slices.Grow(vector.Offsets, factor*(len(vector.Offsets)-1))
	}
}

// AppendBatch copies the rows of other, which must have the same columns.
func (b *Batch) AppendBatch(other *Batch) {
	for index, vector := range b.Vectors {
		for row := range other.Len() {
			vector.Append(other.Vectors[index].Get(row))
		}
	}
}

// FindVector returns the vector of the column called name, or nil.
func (b *Batch) FindVector(name string) *Vector {
	if index := FindColumn(b.Columns, name); index >= 0 {
		return b.Vectors[index]
	}
	return nil
}

// Select returns the listed rows in that order. The result shares the values of b, so neither may be appended to.
func (b *Batch) Select(rows []int) *Batch {
	selection := &Batch{Columns: b.Columns}
	for _, vector := range b.Vectors {
		selected := *vector
		selected.Keys = make([]int32, len(rows))
		for index, row := range rows {
			selected.Keys[index] = vector.Keys[row]
		}
		selection.Vectors = append(selection.Vectors, &selected)
	}
	return selection
}

// SortRows returns the row indexes in ascending order of keys, and in their own order for equal keys.
func SortRows(keys []int64) []int {
	rows := make([]int, len(keys))
	for row := range rows {
		rows[row] = row
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return rows
}

// Row refers to one row of a batch.
type Row struct {
	Batch *Batch
	Index int
}

// ListRows returns every row of the batch.
func (b *Batch) ListRows() []Row {
	rows := make([]Row, b.Len())
	for index := range rows {
		rows[index] = Row{b, index}
	}
	return rows
}

// Get returns the row's value in the column called name, or nil if there is no such column.
func (r Row) Get(name string) driver.Value {
	if vector := r.Batch.FindVector(name); vector != nil {
		return vector.Get(r.Index)
	}
	return nil
}

// GetText is Get as text, which is empty for null.
func (r Row) GetText(name string) string { return string(AppendText(nil, r.Get(name))) }

// GetInt64 is Get as an integer, which is 0 for any other value.
func (r Row) GetInt64(name string) int64 {
	number, _ := ParseInt64(r.Get(name))
	return number
}

// ListDifferentColumns returns the columns that both rows have and in which their values differ.
func (r Row) ListDifferentColumns(other Row) (names []string) {
	for _, vector := range r.Batch.Vectors {
		otherVector := other.Batch.FindVector(vector.Name)
		if otherVector == nil {
			continue
		}
		nullsDiffer := (vector.Keys[r.Index] == NullKey) != (otherVector.Keys[other.Index] == NullKey)
		if nullsDiffer || !slices.Equal(vector.GetText(r.Index), otherVector.GetText(other.Index)) {
			names = append(names, vector.Name)
		}
	}
	return names
}
