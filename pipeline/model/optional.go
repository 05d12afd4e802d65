package model

import "time"

// PointerIf returns a pointer to value if valid is true, and otherwise nil, which JSON encodes as null.
func PointerIf[T any](value T, valid bool) *T {
	if !valid {
		return nil
	}
	return &value
}

// Optional returns a pointer to value, or nil for the zero value.
func Optional[T comparable](value T) *T {
	var zero T
	return PointerIf(value, value != zero)
}

// OptionalTime returns t in UTC, or nil if t is zero.
func OptionalTime(t time.Time) *time.Time { return PointerIf(t.UTC(), !t.IsZero()) }

// OptionalDay returns local formatted as YYYY-MM-DD, or nil if local is zero.
func OptionalDay(local LocalTime) *string {
	return PointerIf(local.Time().Format(time.DateOnly), local != 0)
}
