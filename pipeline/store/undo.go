package store

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// PassRemover is the ClickHouse interface that only an undo uses.
type PassRemover interface {
	// ListStoredPasses returns each pass that has rows, in id order.
	ListStoredPasses(ctx context.Context, kind model.Kind) ([]StoredPass, error)
	// ListActivationsBefore returns the activations that have rows with a pass id below pass.
	ListActivationsBefore(ctx context.Context, kind model.Kind, pass int64) ([]int64, error)
	// ListSerialsBefore returns the distinct campaigns and serials of the rows with a pass id below pass.
	ListSerialsBefore(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error)
	// DeletePasses returns after the rows of passes are deleted on every replica. It calls getDeadline just before it sends
	// the deletion, which deletes nothing if it arrives later. With an empty range it only checks that it could delete.
	DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline DeadlineFunc) error
	// HasUnfinishedDeletion reports whether a DeletePasses may still delete rows, on any replica.
	HasUnfinishedDeletion(ctx context.Context, kind model.Kind) (bool, error)
}

// DeadlineFunc returns the last second, on ClickHouse's clock, at which a statement may take effect.
type DeadlineFunc func(context.Context) (time.Time, error)

// StoredPass summarizes the ClickHouse rows of one pass.
type StoredPass struct {
	ID int64
	idrange.Span
	Backfill      bool
	FirstDeadline time.Time
}
