package store

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

type retryingExceptionWriter struct {
	retrier
	inner ExceptionWriter
}

// NewRetryingExceptionWriter returns an [ExceptionWriter] that retries transient errors by policy.
func NewRetryingExceptionWriter(inner ExceptionWriter, policy *retry.Policy) ExceptionWriter {
	return retryingExceptionWriter{retrier{policy}, inner}
}

func (w retryingExceptionWriter) InsertExceptions(ctx context.Context, state *model.ImportState, exceptions []model.Exception) error {
	return w.runCommand(ctx, fmt.Sprintf("add %d %s exceptions", len(exceptions), state.Kind), withTimeout, func(ctx context.Context) error {
		return w.inner.InsertExceptions(ctx, state, exceptions)
	})
}

func (w retryingExceptionWriter) WithdrawExceptions(ctx context.Context, state *model.ImportState, ids []int64, audit model.AuditInfo) error {
	return w.runCommand(ctx, fmt.Sprintf("withdraw %d %s exceptions", len(ids), state.Kind), withTimeout, func(ctx context.Context) error {
		return w.inner.WithdrawExceptions(ctx, state, ids, audit)
	})
}
