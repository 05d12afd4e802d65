// Package store declares the pipeline's interfaces to the three databases.
//
// Every method returns promptly once its context is canceled, marks retryable errors with
// retry.MarkTransient, and never includes a password in an error.
package store

import "errors"

var (
	// ErrClaimLost means that another start, or a stop, has replaced this holder.
	ErrClaimLost = errors.New("the claim on this import was lost")
	// ErrQueryTimeout is wrapped in a transient error if a smaller query or batch might succeed.
	ErrQueryTimeout = errors.New("query exceeded its timeout")
	// ErrTooManyConnections is wrapped in a transient error if the server's connection limit is reached.
	ErrTooManyConnections = errors.New("connection limit reached")
)

// MaxRecords is the maximum length of a slice passed to one store call.
const MaxRecords = 5000

// Page selects part of a list.
type Page struct{ Limit, Offset int64 }
