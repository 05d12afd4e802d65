package store

import (
	"context"

	"github.com/fccimport/fccimport/pipeline/model"
)

func (t RetryingTarget) ListActivationSizes(ctx context.Context, kind model.Kind, scope *StoredRowScope, sampleInterval int64) ([]ActivationSize, error) {
	return t.runQuery(ctx, "list activation sizes", withoutTimeout, func(ctx context.Context) ([]ActivationSize, error) {
		return t.target.ListActivationSizes(ctx, kind, scope, sampleInterval)
	})
}

func (t RetryingTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition Partition, visit func(*model.StoredRow)) error {
	return t.target.ScanStoredRows(ctx, kind, partition, visit)
}
