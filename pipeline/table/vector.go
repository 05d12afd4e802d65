package table

import (
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"time"
)

// Storage is the representation of a vector's values.
type Storage uint8

const (
	AsBytes Storage = iota
	AsInt64
	AsFloat32
	AsFloat64
)

// NullKey is the key of a null value.
const NullKey = -1

// Vector holds the values of one column. Rows may share a value, as in a dictionary.
type Vector struct {
	Column
	Storage Storage
	Keys    []int32 // for each row, the index of its value, or NullKey
	// Numbers holds integers, or the IEEE 754 bits of floats.
	Numbers []int64
	// With AsBytes, value i is Bytes[Offsets[i]:Offsets[i+1]].
	Bytes   []byte
	Offsets []int
}

// NewVector returns an empty vector with the storage that suits the column's class.
func NewVector(column Column) *Vector {
	return &Vector{Column: column, Storage: map[Class]Storage{Integer: AsInt64, Float: AsFloat32, Double: AsFloat64}[column.Class], Offsets: []int{0}}
}

// Append adds a row. A value that the storage cannot hold exactly converts the vector to text.
func (v *Vector) Append(value driver.Value) {
	if value == nil {
		v.Keys = append(v.Keys, NullKey)
		return
	}
	if v.Storage != AsBytes {
		if number, fits := v.encodeNumber(value); fits {
			if last := len(v.Numbers) - 1; last < 0 || v.Numbers[last] != number {
				v.Numbers = append(v.Numbers, number)
			}
			v.Keys = append(v.Keys, int32(len(v.Numbers)-1))
			return
		}
		v.convertToText()
	}
	v.Keys = append(v.Keys, int32(len(v.Offsets)-1))
	v.appendText(value)
}

func (v *Vector) appendText(value driver.Value) {
	v.Bytes = AppendText(v.Bytes, value)
	v.Offsets = append(v.Offsets, len(v.Bytes))
}

func (v *Vector) encodeNumber(value driver.Value) (number int64, fits bool) {
	switch value := value.(type) {
	case int64:
		return value, v.Storage == AsInt64
	case float32:
		return int64(math.Float32bits(value)), v.Storage == AsFloat32
	case float64:
		return int64(math.Float64bits(value)), v.Storage == AsFloat64
	}
	number, fits = ParseInt64(value)
	return number, fits && v.Storage == AsInt64
}

func (v *Vector) convertToText() {
	for key := range v.Numbers {
		v.appendText(v.GetByKey(int32(key)))
	}
	v.Storage = AsBytes
	v.Numbers = nil
}

// Get returns the value of a row: nil, an int64, a float32, a float64, or a []byte that must not be modified.
func (v *Vector) Get(row int) driver.Value { return v.GetByKey(v.Keys[row]) }

// GetByKey is Get for an element of Keys.
func (v *Vector) GetByKey(key int32) driver.Value {
	switch {
	case key == NullKey:
		return nil
	case v.Storage == AsInt64:
		return v.Numbers[key]
	case v.Storage == AsFloat32:
		return math.Float32frombits(uint32(v.Numbers[key]))
	case v.Storage == AsFloat64:
		return math.Float64frombits(uint64(v.Numbers[key]))
	}
	return v.Bytes[v.Offsets[key]:v.Offsets[key+1]]
}

// GetText returns the value of a row as text, which is empty for null and must not be modified.
func (v *Vector) GetText(row int) []byte {
	key := v.Keys[row]
	if key == NullKey || v.Storage != AsBytes {
		return AppendText(nil, v.GetByKey(key))
	}
	return v.Bytes[v.Offsets[key]:v.Offsets[key+1]]
}

// GetInt64 returns the value of a row, or false if it is null or not a 64-bit integer.
func (v *Vector) GetInt64(row int) (int64, bool) {
	if key := v.Keys[row]; key != NullKey && v.Storage == AsInt64 {
		return v.Numbers[key], true
	}
	return ParseInt64(v.Get(row))
}

// CountValues returns the number of values, which is one more than the highest key.
func (v *Vector) CountValues() int { return len(v.Numbers) + len(v.Offsets) - 1 }

// Size returns the approximate memory use in bytes.
func (v *Vector) Size() int {
	return 4*len(v.Keys) + 8*len(v.Numbers) + 8*len(v.Offsets) + len(v.Bytes)
}

// ParseInt64 returns value as an integer, or false unless formatting that integer gives the value's text back.
func ParseInt64(value driver.Value) (int64, bool) {
	if number, isInteger := value.(int64); isInteger {
		return number, true
	}
	var buffer [24]byte
	text := string(AppendText(buffer[:0], value))
	number, err := strconv.ParseInt(text, 10, 64)
	return number, err == nil && text == string(strconv.AppendInt(buffer[:0], number, 10))
}

// AppendText appends the exact text of a driver value, and nothing for null.
func AppendText(text []byte, value driver.Value) []byte {
	switch value := value.(type) {
	case nil:
		return text
	case []byte:
		return append(text, value...)
	case string:
		return append(text, value...)
	case int64:
		return strconv.AppendInt(text, value, 10)
	case float32:
		return strconv.AppendFloat(text, float64(value), 'f', -1, 32)
	case float64:
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	case time.Time:
		return value.AppendFormat(text, time.RFC3339Nano)
	}
	return fmt.Append(text, value)
}
