// Package retry repeats calls that fail with transient errors.
package retry

import "errors"

type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// MarkTransient marks err as retryable, for example after a lost connection or server overload.
func MarkTransient(err error) error { return transientError{err} }

// IsTransient reports whether err was marked by [MarkTransient].
func IsTransient(err error) bool { return errors.As(err, new(transientError)) }
