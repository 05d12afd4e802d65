package store

import (
	"context"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

type retryingUndoStore struct {
	retrier
	inner UndoStore
}

// NewRetryingUndoStore returns an [UndoStore] that retries transient errors by policy.
func NewRetryingUndoStore(inner UndoStore, policy *retry.Policy) UndoStore {
	return retryingUndoStore{retrier{policy}, inner}
}

func (s retryingUndoStore) InsertOrphanPass(ctx context.Context, holder model.Holder, pass model.Pass) error {
	return s.runCommand(ctx, fmt.Sprintf("insert orphan %s pass %d", holder.Kind, pass.ID), withTimeout, func(ctx context.Context) error {
		return s.inner.InsertOrphanPass(ctx, holder, pass)
	})
}

func (s retryingUndoStore) MarkUndone(ctx context.Context, holder model.Holder, fromPass int64, audit model.AuditInfo) error {
	return s.runCommand(ctx, fmt.Sprintf("mark %s passes from %d as undone", holder.Kind, fromPass), withTimeout, func(ctx context.Context) error {
		return s.inner.MarkUndone(ctx, holder, fromPass, audit)
	})
}

func (s retryingUndoStore) ClearActivationSummaries(ctx context.Context, holder model.Holder, activationIDs []int64) error {
	return s.runCommand(ctx, fmt.Sprintf("clear summaries of %s activations", holder.Kind), withTimeout, func(ctx context.Context) error {
		return s.inner.ClearActivationSummaries(ctx, holder, activationIDs)
	})
}

func (s retryingUndoStore) DeleteActivations(ctx context.Context, holder model.Holder, activationIDs []int64) error {
	return s.runCommand(ctx, fmt.Sprintf("delete %s activations", holder.Kind), withTimeout, func(ctx context.Context) error {
		return s.inner.DeleteActivations(ctx, holder, activationIDs)
	})
}

func (s retryingUndoStore) DeleteDevices(ctx context.Context, holder model.Holder, anchorID int64, cpeIDs []int64) error {
	return s.runCommand(ctx, fmt.Sprintf("delete devices of anchor %d", anchorID), withTimeout, func(ctx context.Context) error {
		return s.inner.DeleteDevices(ctx, holder, anchorID, cpeIDs)
	})
}

func (s retryingUndoStore) DeleteAnchors(ctx context.Context, holder model.Holder, anchorIDs []int64) error {
	return s.runCommand(ctx, fmt.Sprintf("delete %s anchors", holder.Kind), withTimeout, func(ctx context.Context) error {
		return s.inner.DeleteAnchors(ctx, holder, anchorIDs)
	})
}

type retryingPassRemover struct {
	retrier
	inner PassRemover
}

// NewRetryingPassRemover returns a [PassRemover] that retries transient errors by policy.
func NewRetryingPassRemover(inner PassRemover, policy *retry.Policy) PassRemover {
	return retryingPassRemover{retrier{policy}, inner}
}

func (r retryingPassRemover) ListStoredPasses(ctx context.Context, kind model.Kind) ([]StoredPass, error) {
	return r.runQuery(ctx, "list passes in "+kind.TargetTable(), withoutTimeout, func(ctx context.Context) ([]StoredPass, error) {
		return r.inner.ListStoredPasses(ctx, kind)
	})
}

func (r retryingPassRemover) ListActivationsBefore(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return r.runQuery(ctx, "list activations in "+kind.TargetTable(), withoutTimeout, func(ctx context.Context) ([]int64, error) {
		return r.inner.ListActivationsBefore(ctx, kind, pass)
	})
}

func (r retryingPassRemover) ListSerialsBefore(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return r.runQuery(ctx, "list serials in "+kind.TargetTable(), withoutTimeout, func(ctx context.Context) ([]model.CampaignSerial, error) {
		return r.inner.ListSerialsBefore(ctx, kind, pass)
	})
}

func (r retryingPassRemover) DeletePasses(ctx context.Context, kind model.Kind, passes idrange.Range, getDeadline DeadlineFunc) error {
	return r.runCommand(ctx, "delete passes from "+kind.TargetTable(), withoutTimeout, func(ctx context.Context) error {
		return r.inner.DeletePasses(ctx, kind, passes, getDeadline)
	})
}

func (r retryingPassRemover) HasUnfinishedDeletion(ctx context.Context, kind model.Kind) (bool, error) {
	return r.runQuery(ctx, "list mutations of "+kind.TargetTable(), withTimeout, func(ctx context.Context) (bool, error) {
		return r.inner.HasUnfinishedDeletion(ctx, kind)
	})
}
