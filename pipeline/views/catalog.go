package views

import (
	"slices"
	"strings"
)

// Class is a family of column types.
type Class int

const (
	Other      Class = iota
	Integer          // on Oracle also a plain NUMBER
	Fractional       // a decimal or floating-point number
	Text
	PaddedText // Oracle's CHAR
	DateTime   // a date and time without a zone
	Instant
	Null // the type of a view's NULL
)

// Catalog is the part of the source's data dictionary that is visible to the account.
type Catalog struct {
	Dialect Dialect
	Schema  string
	Tables  []Table
	// BuildGrant returns the GRANT statement that lets the account read table.
	BuildGrant func(table string) string
}

// Table is a table, or a view on the server.
type Table struct {
	Name            string // in the server's letter case
	CaseInsensitive bool   // the server resolves the name case-insensitively
	IsView          bool
	Columns         []Column
}

// Column is a column that the account can read.
type Column struct {
	Name            string // in the server's letter case
	CaseInsensitive bool
	Type            string // the vendor's type name
	Class           Class
	Indexed         bool // it is the leading column of an index
	Unique          bool // that index makes the column unique
}

// FindTable resolves an unquoted table name.
func (c Catalog) FindTable(name string) (Table, bool) {
	return findFirst(c.Tables, func(t Table) bool { return t.Name == name || t.CaseInsensitive && strings.EqualFold(t.Name, name) })
}

// FindOtherCaseName returns the name of a table that differs from name only in letter case, or "".
func (c Catalog) FindOtherCaseName(name string) string {
	table, _ := findFirst(c.Tables, func(t Table) bool { return t.Name != name && strings.EqualFold(t.Name, name) })
	return table.Name
}

// FindColumn resolves an unquoted column name.
func (t Table) FindColumn(name string) (Column, bool) {
	return findFirst(t.Columns, func(c Column) bool { return c.Name == name || c.CaseInsensitive && strings.EqualFold(c.Name, name) })
}

// Key is the first column of an index.
type Key struct {
	Table, Column string
	Unique        bool
}

// AddColumn appends column to table. The columns of one table must be added consecutively.
func (c *Catalog) AddColumn(table string, caseInsensitive bool, column Column) {
	if len(c.Tables) == 0 || c.Tables[len(c.Tables)-1].Name != table {
		c.Tables = append(c.Tables, Table{Name: table, CaseInsensitive: caseInsensitive})
	}
	last := &c.Tables[len(c.Tables)-1]
	last.Columns = append(last.Columns, column)
}

// SetKeys marks the tables that are not in baseTables as views, and the columns in keys as indexed.
func (c *Catalog) SetKeys(baseTables []string, keys []Key) {
	isBaseTable := map[string]bool{}
	isKey := map[Key]bool{}
	for _, name := range baseTables {
		isBaseTable[name] = true
	}
	for _, key := range keys {
		isKey[key] = true
	}
	for i, table := range c.Tables {
		c.Tables[i].IsView = !isBaseTable[table.Name]
		for j, column := range table.Columns {
			unique := isKey[Key{table.Name, column.Name, true}]
			table.Columns[j].Unique = unique
			table.Columns[j].Indexed = unique || isKey[Key{table.Name, column.Name, false}]
		}
	}
}

func findFirst[T any](items []T, matches func(T) bool) (item T, found bool) {
	if index := slices.IndexFunc(items, matches); index >= 0 {
		return items[index], true
	}
	return item, false
}
