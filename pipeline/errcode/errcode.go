// Package errcode gives errors a stable code and the values that describe them. A message states
// the cause only: the layer that prints an error derives flags and commands from its code.
package errcode

import (
	"errors"
	"fmt"
	"slices"
)

// Code identifies a cause. Codes are part of the API, so a released one keeps its spelling.
// A Code is a target for [errors.Is].
type Code string

func (c Code) Error() string { return string(c) }

// Values are the parameters of an error. Each code documents those that it sets.
type Values struct {
	Kind          string  `json:"kind,omitempty"`
	PassID        int64   `json:"passId,omitempty"`
	IDs           []int64 `json:"ids,omitempty"`
	Count         int64   `json:"count,omitempty"`
	ExpectedCount int64   `json:"expectedCount,omitempty"`
	// Name is the table, column, file, replica or other object concerned.
	Name string `json:"name,omitempty"`
}

// Error is an error with a code.
type Error struct {
	Code Code
	Values

	cause      error
	isConflict bool
}

func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns the code, and the error that was formatted.
func (e *Error) Unwrap() []error { return []error{e.Code, e.cause} }

// Errorf returns an [*Error] whose message is formatted as by [fmt.Errorf].
func (c Code) Errorf(values Values, format string, args ...any) error {
	return &Error{Code: c, Values: values, cause: fmt.Errorf(format, args...)}
}

// Conflictf is Errorf for a request that the state of the import forbids.
func (c Code) Conflictf(values Values, format string, args ...any) error {
	return &Error{Code: c, Values: values, cause: fmt.Errorf(format, args...), isConflict: true}
}

// IsConflict reports whether err contains an error made by [Code.Conflictf].
func IsConflict(err error) bool {
	return slices.ContainsFunc(FindAll(err), func(coded *Error) bool { return coded.isConflict })
}

// Find returns the outermost [*Error] in err, or the zero Error if there is none.
func Find(err error) Error {
	if coded, found := errors.AsType[*Error](err); found {
		return *coded
	}
	return Error{}
}

// FindAll returns each [*Error] in err's tree, outermost first.
func FindAll(err error) (found []*Error) {
	switch node := err.(type) { //nolint:errorlint // Each node is visited, not only the first match.
	case *Error:
		return append([]*Error{node}, FindAll(node.cause)...)
	case interface{ Unwrap() error }:
		return FindAll(node.Unwrap())
	case interface{ Unwrap() []error }:
		for _, child := range node.Unwrap() {
			found = append(found, FindAll(child)...)
		}
	}
	return found
}
