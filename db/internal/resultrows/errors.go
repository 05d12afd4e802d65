// Package resultrows converts driver values into rows of the legacy result tables, for any vendor.
package resultrows

// EmitError is an error that came from the consumer of a stream and not from the database.
type EmitError struct{ Err error }

func (e EmitError) Error() string { return e.Err.Error() }
func (e EmitError) Unwrap() error { return e.Err }
