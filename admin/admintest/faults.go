package admintest

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Fault is an injectable error that a test enables and disables.
type Fault struct{ cause atomic.Pointer[error] }

// Fail makes subsequent calls return cause.
func (f *Fault) Fail(cause error) { f.cause.Store(&cause) }

// Recover clears the error set by Fail.
func (f *Fault) Recover() { f.cause.Store(nil) }

func (f *Fault) loadError() error {
	if cause := f.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

// Control is an in-memory control database with fault injection for the queries of the API.
type Control struct {
	*memstore.Control
	Fault
	TotalsFault Fault // fails only the totals query, which status requests use and passes do not
}

// ListImportStates implements [store.Claims].
func (c *Control) ListImportStates(ctx context.Context) ([]model.ImportState, error) {
	if err := c.loadError(); err != nil {
		return nil, err
	}
	return c.Control.ListImportStates(ctx)
}

// GetTotals implements [store.History].
func (c *Control) GetTotals(ctx context.Context, kind model.Kind, belowPass int64) (model.Totals, error) {
	if err := c.TotalsFault.loadError(); err != nil {
		return model.Totals{}, err
	}
	return c.Control.GetTotals(ctx, kind, belowPass)
}

// FindAnchors implements [store.Catalog].
func (c *Control) FindAnchors(ctx context.Context, filter store.AnchorFilter, page store.Page) ([]model.Anchor, error) {
	if err := c.loadError(); err != nil {
		return nil, err
	}
	return c.Control.FindAnchors(ctx, filter, page)
}

// ListExceptions implements [store.ExceptionList].
func (c *Control) ListExceptions(ctx context.Context, kind model.Kind, page store.Page) ([]model.Exception, error) {
	if err := c.loadError(); err != nil {
		return nil, err
	}
	return c.Control.ListExceptions(ctx, kind, page)
}

// Target is an in-memory ClickHouse that can return injected errors or block a pass.
type Target struct {
	*memstore.Target
	Fault
	InsertFault    Fault
	ReadyCallCount atomic.Int64 // number of calls to Ready
	blocked        atomic.Bool
}

// CheckReady implements [store.Target].
func (t *Target) CheckReady(context.Context) error {
	t.ReadyCallCount.Add(1)
	return t.loadError()
}

// InsertBatch implements [store.Target].
func (t *Target) InsertBatch(ctx context.Context, batch *model.Batch) error {
	if err := cmp.Or(t.loadError(), t.InsertFault.loadError()); err != nil {
		return err
	}
	return t.Target.InsertBatch(ctx, batch)
}

// BlockFinalize blocks passes after their rows are stored, until UnblockFinalize is called.
func (t *Target) BlockFinalize() { t.blocked.Store(true) }

// UnblockFinalize resumes the passes blocked by BlockFinalize.
func (t *Target) UnblockFinalize() { t.blocked.Store(false) }

// ListPassSerials implements [store.Target].
func (t *Target) ListPassSerials(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	for t.blocked.Load() && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	return t.Target.ListPassSerials(ctx, kind, pass)
}
