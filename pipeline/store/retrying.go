package store

import (
	"context"
	"fmt"
	"math"

	"github.com/fccimport/fccimport/pipeline/retry"
)

// AllRecords is the page that has every record.
var AllRecords = Page{Limit: math.MaxInt32}

// timeoutMode tells whether each try of a call is limited to the policy's CallTimeout. A call whose
// duration grows with the data has no timeout.
type timeoutMode bool

const (
	withTimeout    timeoutMode = true
	withoutTimeout timeoutMode = false
)

// retrier retries a store call, and adds the operation to its error.
type retrier struct{ policy *retry.Policy }

func (r retrier) runQuery[T any](ctx context.Context, operation string, mode timeoutMode, call func(context.Context) (T, error)) (T, error) {
	run := r.policy.Do[T]
	if mode == withTimeout {
		run = r.policy.DoWithTimeout[T]
	}
	result, err := run(ctx, call)
	if err != nil {
		return result, fmt.Errorf("%s: %w", operation, err)
	}
	return result, nil
}

func (r retrier) runCommand(ctx context.Context, operation string, mode timeoutMode, call func(context.Context) error) error {
	_, err := r.runQuery(ctx, operation, mode, retry.WithEmptyResult(call))
	return err
}
