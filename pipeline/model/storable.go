package model

import "unicode/utf8"

// maxTextRunes is the length of the control database's name columns, in characters.
const maxTextRunes = 1000

// IsStorable reports whether the control database can store text (a name, serial or model) unchanged.
func IsStorable(text string) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= maxTextRunes
}

// MaxValueBytes is the size limit of a result's text value, and the capacity of MySQL's TEXT. It bounds the memory of a batch.
const MaxValueBytes = 65_535

// FindOversizedColumn returns the name of a column whose value exceeds MaxValueBytes, or "".
func (r *Row) FindOversizedColumn() string {
	switch {
	case len(r.Target.String) > MaxValueBytes:
		return "target"
	case len(r.StatusText.String) > MaxValueBytes:
		return "status"
	case len(r.SpeedTier.String) > MaxValueBytes:
		return "tier"
	}
	return ""
}
