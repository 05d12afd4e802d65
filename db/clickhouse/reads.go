package clickhouse

import (
	"context"
	"strconv"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (t *Target) GetServerTime(ctx context.Context) (time.Time, error) {
	var seconds int64
	err := t.queryRow(ctx, query{name: "GetServerTime"}, &seconds)
	return time.Unix(seconds, 0).UTC(), err
}

func newBatchParams(batch model.BatchID) ch.Parameters {
	return ch.Parameters{"pass": formatInt(batch.Pass), "batch": formatInt(batch.Number)}
}

func newPassParams(pass int64) ch.Parameters { return ch.Parameters{"pass": formatInt(pass)} }

func newActivationParams(activationIDs []int64) ch.Parameters {
	return ch.Parameters{"activations": formatArray(activationIDs)}
}

func newIDRangeParams(ids idrange.Range) ch.Parameters {
	return ch.Parameters{"first": formatInt(ids.First), "last": formatInt(ids.Last)}
}

func (t *Target) GetBatchStats(ctx context.Context, kind model.Kind, batch model.BatchID) (stats model.BatchStats, err error) {
	var secondsFrom1900 int64
	err = t.queryRow(ctx, newTableQuery("GetBatchStats", kind, newBatchParams(batch)), &stats.Rows, &stats.TierParseFailed, &stats.BytesOverflow, &secondsFrom1900, &stats.End.ID)
	if stats.Rows > 0 {
		stats.End.Second = model.MinLocalTime - 365*model.Day + model.LocalTime(secondsFrom1900)*model.Second
	}
	return stats, err
}

func (t *Target) ListBatchRowIDs(ctx context.Context, kind model.Kind, batch model.BatchID) ([]int64, error) {
	return t.collectRows(ctx, newTableQuery("ListBatchIDs", kind, newBatchParams(batch)), scanInt)
}

func (t *Target) ListStoredSpans(ctx context.Context, kind model.Kind, ids idrange.Range, step uint64) ([]idrange.Span, error) {
	params := newIDRangeParams(ids)
	params["step"] = strconv.FormatUint(step, 10)
	return t.collectRows(ctx, newTableQuery("ListStoredSpans", kind, params), func(rows driver.Rows, s *idrange.Span) error { return rows.Scan(&s.First, &s.Last, &s.Rows) })
}

func (t *Target) ListStoredRanges(ctx context.Context, kind model.Kind, ids idrange.Range) ([]idrange.Range, error) {
	return t.collectRows(ctx, newTableQuery("ListStoredRanges", kind, newIDRangeParams(ids)), func(rows driver.Rows, r *idrange.Range) error { return rows.Scan(&r.First, &r.Last) })
}

func (t *Target) SampleStoredIDs(ctx context.Context, kind model.Kind, ids idrange.Range, limit int64, highest bool) ([]int64, error) {
	params := newIDRangeParams(ids)
	params["rows"] = formatInt(limit)
	params["highest"] = strconv.FormatBool(highest)
	return t.collectRows(ctx, newTableQuery("SampleStoredIDs", kind, params), scanInt)
}

func (t *Target) ListMaxIterations(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.MaxIteration, error) {
	return t.collectRows(ctx, newTableQuery("ListMaxIterations", kind, newActivationParams(activationIDs)), func(rows driver.Rows, h *model.MaxIteration) error {
		return rows.Scan(&h.ActivationID, &h.Serial, (*uint8)(&h.Direction), &h.Iteration)
	})
}

func (t *Target) ListActivationSummaries(ctx context.Context, kind model.Kind, activationIDs []int64) ([]model.ActivationSummary, error) {
	return t.collectRows(ctx, newTableQuery("ListActivationStats", kind, newActivationParams(activationIDs)), func(rows driver.Rows, e *model.ActivationSummary) error {
		var startedMillis, finishedMillis int64
		err := rows.Scan(&e.ActivationID, &startedMillis, &finishedMillis, &e.DeviceCount)
		e.StartedAt = time.UnixMilli(startedMillis).UTC()
		e.FinishedAt = time.UnixMilli(finishedMillis).UTC()
		return err
	})
}

func (t *Target) ListPassActivationIDs(ctx context.Context, kind model.Kind, pass int64) ([]int64, error) {
	return t.collectRows(ctx, newTableQuery("ListPassActivations", kind, newPassParams(pass)), scanInt)
}

func (t *Target) ListPassSerials(ctx context.Context, kind model.Kind, pass int64) ([]model.CampaignSerial, error) {
	return t.collectRows(ctx, newTableQuery("ListPassSerials", kind, newPassParams(pass)), scanCampaignSerial)
}

func (t *Target) ListEarlierSerials(ctx context.Context, kind model.Kind, pass int64, anchors []int64) ([]model.CampaignSerial, error) {
	return t.collectRows(ctx, newTableQuery("ListEarlierSerials", kind, ch.Parameters{"pass": formatInt(pass), "anchors": formatArray(anchors)}), scanCampaignSerial)
}

func scanCampaignSerial(rows driver.Rows, m *model.CampaignSerial) error {
	return rows.Scan(&m.AnchorID, &m.Serial)
}
