package memstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func (t *Target) scanRows(ctx context.Context, kind model.Kind, visit func(*StoredRow)) error {
	return t.executeStatement(ctx, func() {
		rows := t.rows[kind]
		for i := range rows {
			visit(&rows[i])
		}
	})
}

func (t *Target) scanActivations(ctx context.Context, kind model.Kind, activations []int64, visit func(*StoredRow)) error {
	if err := checkLength(len(activations)); err != nil {
		return err
	}
	activations = slices.Sorted(slices.Values(activations))
	return t.scanRows(ctx, kind, func(row *StoredRow) {
		if _, listed := slices.BinarySearch(activations, row.Activation.ID); listed {
			visit(row)
		}
	})
}

// collectDistinct returns the distinct results of value over the rows of pass.
func collectDistinct[T comparable](ctx context.Context, t *Target, kind model.Kind, pass int64, value func(*StoredRow) T) ([]T, error) {
	seen := map[T]bool{}
	err := t.scanRows(ctx, kind, func(row *StoredRow) {
		if row.Batch.Pass == pass {
			seen[value(row)] = true
		}
	})
	return slices.Collect(maps.Keys(seen)), err
}

// GetBatchStats implements [store.Target].
func (t *Target) GetBatchStats(ctx context.Context, kind model.Kind, batch model.BatchID) (stats model.BatchStats, err error) {
	err = t.scanRows(ctx, kind, func(row *StoredRow) {
		if row.Batch != batch {
			return
		}
		stats.Rows++
		if row.Cursor().After(stats.End) {
			stats.End = row.Cursor()
		}
		if row.Tier.Unreadable {
			stats.TierParseFailed++
		}
		if row.Bytes.Valid && !row.TotalBytes.Valid {
			stats.BytesOverflow++
		}
	})
	return stats, err
}

// ListBatchRowIDs implements [store.Target].
func (t *Target) ListBatchRowIDs(ctx context.Context, kind model.Kind, batch model.BatchID) (ids []int64, err error) {
	err = t.scanRows(ctx, kind, func(row *StoredRow) {
		if row.Batch == batch {
			ids = append(ids, row.ID)
		}
	})
	return ids, err
}

// listIDsInRange returns the ascending id of each row within ids.
func (t *Target) listIDsInRange(ctx context.Context, kind model.Kind, ids idrange.Range) (storedIDs []int64, err error) {
	err = t.scanRows(ctx, kind, func(row *StoredRow) {
		if ids.Contains(row.ID) {
			storedIDs = append(storedIDs, row.ID)
		}
	})
	slices.Sort(storedIDs)
	return storedIDs, err
}

// ListStoredSpans implements [store.Target].
func (t *Target) ListStoredSpans(ctx context.Context, kind model.Kind, ids idrange.Range, step uint64) (spans []idrange.Span, err error) {
	storedIDs, err := t.listIDsInRange(ctx, kind, ids)
	for _, id := range storedIDs {
		if len(spans) == 0 || uint64(spans[len(spans)-1].Last-ids.First)/step != uint64(id-ids.First)/step {
			spans = append(spans, idrange.Span{})
		}
		last := &spans[len(spans)-1]
		*last = last.Merge(idrange.Span{First: id, Last: id, Rows: 1})
	}
	return spans, err
}

// ListStoredRanges implements [store.Target].
func (t *Target) ListStoredRanges(ctx context.Context, kind model.Kind, ids idrange.Range) ([]idrange.Range, error) {
	storedIDs, err := t.listIDsInRange(ctx, kind, ids)
	return idrange.Coalesce(storedIDs), err
}

// SampleStoredIDs implements [store.Target].
func (t *Target) SampleStoredIDs(ctx context.Context, kind model.Kind, ids idrange.Range, limit int64, highest bool) ([]int64, error) {
	storedIDs, err := t.listIDsInRange(ctx, kind, ids)
	if highest {
		slices.Reverse(storedIDs)
	}
	return applyPage(storedIDs, store.Page{Limit: limit}), err
}

// ListMaxIterations implements [store.Target].
func (t *Target) ListMaxIterations(ctx context.Context, kind model.Kind, activations []int64) (results []model.MaxIteration, err error) {
	maxIterations := map[model.MaxIteration]uint32{}
	err = t.scanActivations(ctx, kind, activations, func(row *StoredRow) {
		key := model.MaxIteration{ActivationID: row.Activation.ID, Serial: row.Serial, Direction: row.Direction}
		maxIterations[key] = max(maxIterations[key], row.Iteration)
	})
	for key, iteration := range maxIterations {
		key.Iteration = iteration
		results = append(results, key)
	}
	return results, err
}

// ListActivationSummaries implements [store.Target].
func (t *Target) ListActivationSummaries(ctx context.Context, kind model.Kind, activations []int64) (results []model.ActivationSummary, err error) {
	summaries := map[int64]*model.MeasurementSummary{}
	serials := map[int64]map[string]bool{}
	err = t.scanActivations(ctx, kind, activations, func(row *StoredRow) {
		activation := row.Activation.ID
		end := row.StartedAt
		if row.FinishedAt.Valid {
			end = row.FinishedAt.Int64
		}
		if summaries[activation] == nil {
			summaries[activation] = &model.MeasurementSummary{}
			serials[activation] = map[string]bool{}
		}
		serials[activation][row.Serial] = true
		mergeSummary(summaries[activation], model.MeasurementSummary{
			StartedAt: time.UnixMilli(row.StartedAt).UTC(), FinishedAt: time.UnixMilli(end).UTC(), DeviceCount: int64(len(serials[activation])),
		})
	})
	for activation, summary := range summaries {
		results = append(results, model.ActivationSummary{ActivationID: activation, MeasurementSummary: *summary})
	}
	return results, err
}

// ListPassActivationIDs implements [store.Target].
func (t *Target) ListPassActivationIDs(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return collectDistinct(ctx, t, kind, pass, func(row *StoredRow) int64 { return row.Activation.ID })
}

// ListPassSerials implements [store.Target].
func (t *Target) ListPassSerials(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return collectDistinct(ctx, t, kind, pass, func(row *StoredRow) model.CampaignSerial {
		return model.CampaignSerial{AnchorID: row.Activation.AnchorID, Serial: row.Serial}
	})
}

// ListEarlierSerials implements [store.Target].
func (t *Target) ListEarlierSerials(ctx context.Context, kind model.Kind, pass int64, anchors []int64) ([]model.CampaignSerial, error) {
	seen := map[model.CampaignSerial]bool{}
	err := t.scanRows(ctx, kind, func(row *StoredRow) {
		if row.Batch.Pass < pass && slices.Contains(anchors, row.Activation.AnchorID) {
			seen[model.CampaignSerial{AnchorID: row.Activation.AnchorID, Serial: row.Serial}] = true
		}
	})
	return slices.Collect(maps.Keys(seen)), cmp.Or(err, checkLength(len(anchors)))
}
