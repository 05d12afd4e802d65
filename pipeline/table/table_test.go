package table_test

import (
	"database/sql/driver"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/table"
)

func newVector(class table.Class, values ...driver.Value) *table.Vector {
	vector := table.NewVector(table.Column{Class: class})
	for _, value := range values {
		vector.Append(value)
	}
	return vector
}

func TestIntegerVectorBecomesTextForAValueThatItWouldChange(t *testing.T) {
	assert.Equal(t, int64(math.MinInt64), newVector(table.Integer, "-9223372036854775808").Get(0))
	for _, text := range []string{"18446744073709551615", "1.5", "007", "+7", "-0", ""} {
		vector := newVector(table.Integer, int64(-3), nil, []byte(text), int64(4))
		assert.Equal(t, []driver.Value{[]byte("-3"), nil, []byte(text), []byte("4")}, []driver.Value{vector.Get(0), vector.Get(1), vector.Get(2), vector.Get(3)})
	}
}

func TestFloatVectorKeepsThePrecisionOfEachValue(t *testing.T) {
	assert.Equal(t, driver.Value(float32(0.1)), newVector(table.Float, float32(0.1)).Get(0))
	mixed := newVector(table.Float, float32(0.1), 0.1234567890123)
	assert.Equal(t, []string{"0.1", "0.1234567890123"}, []string{string(mixed.GetText(0)), string(mixed.GetText(1))})
}

func TestRowsDifferInNullAndEmptyTextButNotInStorage(t *testing.T) {
	first := table.NewBatch([]table.Column{{Name: "count", Class: table.Integer}, {Name: "note", Class: table.Text}, {Name: "dropped", Class: table.Text}})
	first.Append([]driver.Value{int64(5), nil, "x"})
	second := table.NewBatch([]table.Column{{Name: "note", Class: table.Text}, {Name: "count", Class: table.Decimal}})
	second.Append([]driver.Value{"", "5"})
	assert.Equal(t, []string{"note"}, first.ListRows()[0].ListDifferentColumns(second.ListRows()[0]))
}
