package model

import (
	"database/sql"
	"slices"
)

// Columns stores measurements in columnar form, in read order. Unlike a slice of rows, it has no
// per-row pointers for the garbage collector to scan. Columns of the other kind are empty.
type Columns struct {
	Kind Kind

	IDs, StartedAt  []int64
	UTCOffsets      []int32
	TierKbps        []int32
	TiersUnreadable []bool
	Directions      []Direction
	Iterations      []uint32
	WindowIndexes   []uint32 // indexes into Batch.Windows
	Statuses        NullInt64Column
	Fractions       DecimalColumn

	Serials, Targets, StatusTexts, SpeedTiers DictionaryColumn

	FinishedAt, SpeedKbps, Bytes, TotalBytes              NullInt64Column
	LatencyMs, PacketsSent, PacketsReceived, LatencyTiers NullInt64Column
}

// Len is the number of rows.
func (c *Columns) Len() int { return len(c.IDs) }

// TextBytes returns the size of the string data, the only part that the row count does not bound.
func (c *Columns) TextBytes() int {
	return c.Serials.byteCount + c.Targets.byteCount + c.StatusTexts.byteCount + c.SpeedTiers.byteCount + len(c.Fractions.Digits)
}

// Reset empties the columns and reserves capacity for rowCount rows.
func (c *Columns) Reset(kind Kind, rowCount int) {
	c.Kind = kind
	resetSlices(rowCount, &c.IDs, &c.StartedAt)
	resetSlices(rowCount, &c.UTCOffsets, &c.TierKbps)
	resetSlices(rowCount, &c.TiersUnreadable)
	resetSlices(rowCount, &c.Directions)
	resetSlices(rowCount, &c.Iterations, &c.WindowIndexes, &c.Fractions.EndOffsets)
	c.Fractions.Digits = c.Fractions.Digits[:0]
	dictionaryColumns := []*DictionaryColumn{&c.Serials, &c.Targets, &c.StatusTexts}
	integerColumns := []*NullInt64Column{&c.Statuses, &c.LatencyMs, &c.PacketsSent, &c.PacketsReceived, &c.LatencyTiers}
	if kind == Speed {
		dictionaryColumns = append(dictionaryColumns, &c.SpeedTiers)
		integerColumns = []*NullInt64Column{&c.Statuses, &c.FinishedAt, &c.SpeedKbps, &c.Bytes, &c.TotalBytes}
	}
	for _, column := range dictionaryColumns {
		column.resetRows(rowCount)
	}
	for _, column := range integerColumns {
		resetSlices(rowCount, &column.Values)
		resetSlices(rowCount, &column.Nulls)
	}
}

func resetSlices[T any](rowCount int, columns ...*[]T) {
	for _, column := range columns {
		*column = slices.Grow((*column)[:0], rowCount)
	}
}

// Add appends a row. serialKey is the result of Serials.Intern.
func (c *Columns) Add(row *Row, derived *DerivedFields, serialKey, windowIndex, iteration uint32) {
	c.IDs = append(c.IDs, row.ID)
	c.StartedAt = append(c.StartedAt, derived.StartedAt)
	c.UTCOffsets = append(c.UTCOffsets, UTCOffset(row.Start, derived.StartedAt))
	c.TierKbps = append(c.TierKbps, derived.Tier.Kbps)
	c.TiersUnreadable = append(c.TiersUnreadable, derived.Tier.Unreadable)
	c.Directions = append(c.Directions, row.Direction)
	c.Iterations = append(c.Iterations, iteration)
	c.WindowIndexes = append(c.WindowIndexes, windowIndex)
	c.Serials.Keys = append(c.Serials.Keys, serialKey)
	c.Statuses.appendValue(row.Status)
	c.Fractions.appendValue(row.Fraction)
	c.Targets.appendValue(row.Target)
	c.StatusTexts.appendValue(row.StatusText)
	if c.Kind == Speed {
		c.FinishedAt.appendValue(derived.FinishedAt)
		c.SpeedKbps.appendValue(row.SpeedKbps)
		c.Bytes.appendValue(row.Bytes)
		c.TotalBytes.appendValue(derived.TotalBytes)
		c.SpeedTiers.appendValue(row.SpeedTier)
	} else {
		c.LatencyMs.appendValue(row.LatencyMs)
		c.PacketsSent.appendValue(row.PacketsSent)
		c.PacketsReceived.appendValue(row.PacketsReceived)
		c.LatencyTiers.appendValue(row.LatencyTier)
	}
}

// NullInt64Column is a column of nullable integers.
type NullInt64Column struct {
	Values []int64
	Nulls  []bool
}

func (c *NullInt64Column) appendValue(number sql.NullInt64) {
	c.Values = append(c.Values, number.Int64)
	c.Nulls = append(c.Nulls, !number.Valid)
}

// DecimalColumn is a column of concatenated [Row.Fraction] values.
type DecimalColumn struct {
	Digits     []byte
	EndOffsets []uint32 // end offset of each row in Digits
}

func (d *DecimalColumn) appendValue(text string) {
	if text != "" {
		d.Digits = append(d.Digits, text...)
	}
	d.EndOffsets = append(d.EndOffsets, uint32(len(d.Digits)))
}

// DictionaryColumn is a dictionary-encoded column of nullable strings.
type DictionaryColumn struct {
	Keys   []uint32 // index of each row's value in Values
	Values []string // index 0 represents null

	keysByValue map[string]uint32
	lastKey     uint32
	byteCount   int
}

func (d *DictionaryColumn) resetRows(rowCount int) {
	resetSlices(rowCount, &d.Keys)
	*d = DictionaryColumn{Keys: d.Keys, Values: append(d.Values[:0], ""), keysByValue: make(map[string]uint32, len(d.keysByValue))}
}

// Intern returns the index of text in Values, and appends text if it is absent.
func (d *DictionaryColumn) Intern(text string) uint32 {
	if d.lastKey != 0 && d.Values[d.lastKey] == text {
		return d.lastKey
	}
	d.lastKey = d.keysByValue[text]
	if d.lastKey == 0 {
		d.lastKey = uint32(len(d.Values))
		d.Values = append(d.Values, text)
		d.keysByValue[text] = d.lastKey
		d.byteCount += len(text)
	}
	return d.lastKey
}

func (d *DictionaryColumn) appendValue(text sql.NullString) {
	var key uint32
	if text.Valid {
		key = d.Intern(text.String)
	}
	d.Keys = append(d.Keys, key)
}
