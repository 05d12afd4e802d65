// Package table holds the rows of any database table in memory, by column, with no value changed.
package table

import (
	"database/sql/driver"
	"slices"
)

// Class is a family of column types. Its values are part of the archive format.
type Class string

const (
	Integer Class = "integer"
	Decimal Class = "decimal" // exact, held as its digits
	Float   Class = "float"
	Double  Class = "double"
	Date    Class = "date" // held as the server's text, because no other type has zero dates and nanoseconds up to the year 9999
	Text    Class = "text"
	Binary  Class = "binary"
)

// IsNumeric reports whether the class holds numbers.
func (c Class) IsNumeric() bool { return c == Integer || c == Decimal || c == Float || c == Double }

// Column describes a column. Its JSON form is part of the archive format.
type Column struct {
	Name       string `json:"name"`
	SourceType string `json:"sourceType"` // the vendor's type name
	Class      Class  `json:"class"`
	// IsInstant is set for a date whose type stores an instant. InUTC is set if it was read in UTC.
	IsInstant bool `json:"instant,omitempty"`
	InUTC     bool `json:"utc,omitempty"`
}

// FindColumn returns the index of the column called name, or -1.
func FindColumn(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(column Column) bool { return column.Name == name })
}

// Record is one row. Values is parallel to Columns, and valid only during the call that receives it.
type Record struct {
	Columns []Column
	Values  []driver.Value
}
