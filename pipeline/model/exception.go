package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Exception is an operator's decision about one source row. It is never deleted.
type Exception struct {
	ID       int64
	Kind     Kind
	ResultID int64
	Type     ExceptionType
	// Fingerprint identifies the accepted difference, so that a later edit is reported again.
	Fingerprint string
	Detail      string // description of the row's defect when the exception was added

	Added     AuditInfo
	Withdrawn AuditInfo // zero while the exception is active
}

// ExceptionType is fixed when an exception is added.
type ExceptionType string

const (
	// Excluded marks a row that is not stored. Passes skip it, and it does not count as backlog.
	Excluded ExceptionType = "LEFT_OUT"
	// DifferenceAccepted is a stored row that differs from the source.
	DifferenceAccepted ExceptionType = "DIFFERENCE_ACCEPTED"
)

// AuditInfo records the author, time and reason of a decision.
type AuditInfo struct {
	By     string
	At     time.Time
	Reason string
	Login  Login
}

// IsActive reports whether the exception has not been withdrawn.
func (e *Exception) IsActive() bool { return e.Withdrawn.At.IsZero() }

// NewAuditInfo trims and validates the user input by and reason. The control store sets At and Login.
// An error's message begins with the name of the invalid parameter.
func NewAuditInfo(by, reason string) (AuditInfo, error) {
	const maxNameRunes = 255
	by = strings.TrimSpace(by)
	reason = strings.TrimSpace(reason)
	switch {
	case reason == "":
		return AuditInfo{}, errors.New("reason must say why, for the record")
	case !IsStorable(reason):
		return AuditInfo{}, fmt.Errorf("reason must be UTF-8 text of at most %d characters", maxTextRunes)
	case by == "" || !utf8.ValidString(by) || utf8.RuneCountInString(by) > maxNameRunes:
		return AuditInfo{}, fmt.Errorf("by must be non-empty UTF-8 text of at most %d characters", maxNameRunes)
	}
	return AuditInfo{By: by, Reason: reason}, nil
}
