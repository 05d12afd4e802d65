package store_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// failingTarget returns its errors in turn, and then succeeds.
type failingTarget struct {
	store.Target
	errs []error
}

func (f *failingTarget) popError() (err error) {
	if len(f.errs) > 0 {
		err = f.errs[0]
		f.errs = f.errs[1:]
	}
	return err
}

func (f *failingTarget) CheckReady(context.Context) error { return f.popError() }

func (f *failingTarget) InsertBatch(context.Context, *model.Batch) error { return f.popError() }

func TestOnlyTransientErrorsOfRepeatableCallsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transientErr := retry.MarkTransient(errors.New("connection reset"))
		permanentErr := errors.New("access denied")
		policy := pipeline.Config{RetryTimeout: time.Minute}.NewPolicy(model.Speed)
		newTarget := func(errs ...error) store.Target { return store.NewRetryingTarget(&failingTarget{errs: errs}, policy) }

		require.NoError(t, newTarget(transientErr, transientErr).CheckReady(t.Context()))
		require.ErrorIs(t, newTarget(transientErr, permanentErr).CheckReady(t.Context()), permanentErr)
		assert.ErrorIs(t, newTarget(transientErr).InsertBatch(t.Context(), nil), transientErr, "a repeated insert could store a batch twice")
	})
}
