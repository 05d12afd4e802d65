package storetest

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// TestTarget tests a [store.Target]. It calls newTarget once, for a migrated store with no imported rows.
// The store should contain some rows of other writers, which no method may return.
func TestTarget(t *testing.T, newTarget func(*testing.T) store.Target) {
	target := newTarget(t)
	require.NoError(t, target.CheckReady(t.Context()))
	t.Run("clock", func(t *testing.T) {
		now := newResult(target.GetServerTime(t.Context())).requireValue(t)
		assert.Zero(t, now.Nanosecond())
		assert.WithinDuration(t, time.Now(), now, 10*time.Minute)
	})
	// Latency runs the same cases, with the same tokens, after the speed table is populated.
	for _, kind := range model.Kinds() {
		table := targetTable{target, kind}
		t.Run(string(kind), func(t *testing.T) {
			t.Run("empty", table.testEmpty)
			t.Run("reads", table.testReads)
			t.Run("tokens", table.testTokens)
			t.Run("deadline", table.testDeadline)
			t.Run("longest lists", table.testMaxListSizes)
			t.Run("stored rows", table.testStoredRows)
			t.Run("canceled context", table.testCanceledContext)
		})
	}
}

type targetTable struct {
	store.Target
	kind model.Kind
}

// newMeasurement returns a measurement whose anchor id is activationID/10.
func (tt targetTable) newMeasurement(id, activationID int64, serial string, iteration uint32, start string) model.Measurement {
	m := model.Measurement{
		ID: id, Campaign: newNullInt64(1), Serial: serial, Start: parseLocalTime(start),
		StartedAt:  parseUTC(start).UnixMilli(),
		Activation: &model.Activation{ID: activationID, AnchorID: activationID / 10}, Iteration: iteration,
	}
	if tt.kind == model.Speed {
		m.Direction = model.Download
	}
	return m
}

func (tt targetTable) newBatch(t *testing.T, pass int64, number uint32, rows ...model.Measurement) *model.Batch {
	t.Helper()
	batch := &model.Batch{
		Pass: pass, Number: number, Token: fmt.Sprintf("%060d%04x", pass, number),
		Deadline: newResult(tt.GetServerTime(t.Context())).requireValue(t).Add(time.Minute),
	}
	batch.Reset(tt.kind, len(rows))
	for _, row := range rows {
		batch.Add(&row.Row, &row.DerivedFields, batch.Serials.Intern(row.Serial), uint32(len(batch.Windows)), row.Iteration)
		batch.Windows = append(batch.Windows, &model.Window{Activation: *row.Activation, Campaign: &model.Campaign{}})
	}
	return batch
}

func (tt targetTable) getBatchStats(t *testing.T, pass int64, number uint32) model.BatchStats {
	t.Helper()
	return newResult(tt.GetBatchStats(t.Context(), tt.kind, model.BatchID{Pass: pass, Number: number})).requireValue(t)
}

func (tt targetTable) testEmpty(t *testing.T) {
	ctx := t.Context()
	kind := tt.kind
	require.NoError(t, tt.CheckTable(ctx, kind))
	assert.Zero(t, newResult(tt.CountRowsByPass(ctx, kind, idrange.All, model.BatchID{})).requireValue(t).PassCount)
	// Other writers' rows default to pass 0 and batch 0.
	for pass := range int64(2) {
		assert.Zero(t, tt.getBatchStats(t, pass, uint32(pass)))
		assert.Empty(t, newResult(tt.ListBatchRowIDs(ctx, kind, model.BatchID{Pass: pass})).requireValue(t))
		assert.Empty(t, newResult(tt.ListEarlierSerials(ctx, kind, pass+1, []int64{0, 1})).requireValue(t))
		assert.Empty(t, newResult(tt.ListPassActivationIDs(ctx, kind, pass)).requireValue(t))
		assert.Empty(t, newResult(tt.ListPassSerials(ctx, kind, pass)).requireValue(t))
	}
	assert.Empty(t, newResult(tt.ListStoredSpans(ctx, kind, allIDs, 1<<60)).requireValue(t))
	assert.Empty(t, newResult(tt.ListStoredRanges(ctx, kind, allIDs)).requireValue(t))
	assert.Empty(t, newResult(tt.SampleStoredIDs(ctx, kind, allIDs, 5, false)).requireValue(t))
	assert.Empty(t, newResult(tt.ListMaxIterations(ctx, kind, []int64{0, 1, 10})).requireValue(t))
	assert.Empty(t, newResult(tt.ListActivationSummaries(ctx, kind, []int64{0, 1, 10})).requireValue(t))
}

func (tt targetTable) testReads(t *testing.T) {
	ctx := t.Context()
	kind := tt.kind
	m := tt.newMeasurement
	first := []model.Measurement{
		m(math.MinInt64, 10, collidingSerials[0], 1, "1901-01-01 00:00:00.001"),
		m(-bigID, 10, collidingSerials[0], 2, "1969-12-31 23:59:59.999"),
		m(-9, 10, collidingSerials[1], 1, "1970-01-01"),
		m(-8, 10, collidingSerials[2], 70_000, "1970-01-01"),
		m(-7, 10, collidingSerials[3], 1, "1970-01-01 00:00:00.007"),
	}
	first[0].Tier = model.Tier{Unreadable: true}
	first[1].Tier = model.Tier{Kbps: math.MaxInt32, Unreadable: true}
	first[2].Tier = model.Tier{Kbps: math.MaxInt32}
	expectedStats := model.BatchStats{Rows: 5, TierParseFailed: 2, End: model.Cursor{Second: parseLocalTime("1970-01-01"), ID: -7}}
	direction := first[0].Direction
	lastEnd := "1970-01-01 00:00:00.007"
	backfillRows := []model.Measurement{m(0, 10, collidingSerials[0], 3, "1970-01-01"), m(bigID, bigID, specialText, 1, "2024-05-01 18:00:00.500")}
	expectedMaxIterations := []model.MaxIteration{
		{ActivationID: 10, Serial: collidingSerials[0], Direction: direction, Iteration: 3},
		{ActivationID: 10, Serial: collidingSerials[1], Direction: direction, Iteration: 1},
		{ActivationID: 10, Serial: collidingSerials[2], Direction: direction, Iteration: 70_000},
		{ActivationID: 10, Serial: collidingSerials[3], Direction: direction, Iteration: 1},
		{ActivationID: bigID, Serial: specialText, Direction: direction, Iteration: 1},
	}
	wideEnd := "2024-05-01 18:00:00.500"
	if kind == model.Speed {
		first[0].Bytes = newNullInt64(-1)
		first[1].Bytes = newNullInt64(bigID)
		first[1].TotalBytes = newNullInt64(bigID)
		first[0].FinishedAt = newNullInt64(parseUTC("1901-01-02").UnixMilli())
		backfillRows[1].FinishedAt = newNullInt64(parseUTC("2261-12-31 23:59:59.999").UnixMilli())
		first[1].Direction = model.Upload
		expectedStats.BytesOverflow = 1
		wideEnd = "2261-12-31 23:59:59.999"
		expectedMaxIterations = append(expectedMaxIterations, model.MaxIteration{ActivationID: 10, Serial: collidingSerials[0], Direction: model.Upload, Iteration: 2})
	}
	batch := tt.newBatch(t, 1, 1, first...)
	require.NoError(t, tt.InsertBatch(ctx, batch))
	// The store must not retain the batch's buffers, so every column is overwritten in place.
	batch.Reset(kind, 0)
	for _, window := range batch.Windows {
		window.Activation = model.Activation{}
		batch.Add(&model.Row{}, &model.DerivedFields{}, 0, 0, 0)
	}
	duplicateRow := m(-6, 11, collidingSerials[0], 1, "2024-05-01")
	require.NoError(t, tt.InsertBatch(ctx, tt.newBatch(t, 1, math.MaxUint32, duplicateRow, duplicateRow)))
	backfill := tt.newBatch(t, 3, 1, backfillRows...)
	backfill.Backfilled = true
	require.NoError(t, tt.InsertBatch(ctx, backfill))

	assert.Equal(t, expectedStats, tt.getBatchStats(t, 1, 1))
	assert.Equal(t, model.BatchStats{Rows: 2, End: model.Cursor{Second: parseLocalTime("2024-05-01"), ID: -6}}, tt.getBatchStats(t, 1, math.MaxUint32))
	assert.Zero(t, tt.getBatchStats(t, 3, 2))
	for except, expected := range map[model.BatchID]int64{{}: 9, {Pass: 1, Number: 1}: 4, {Pass: 3, Number: 1}: 7, {Pass: 3, Number: 2}: 9} {
		assert.Equal(t, expected, newResult(tt.CountRowsByPass(ctx, kind, idrange.All, except)).requireValue(t).Rows, "except %v", except)
	}
	counts := newResult(tt.CountRowsByPass(ctx, kind, idrange.All, model.BatchID{})).requireValue(t)
	assert.Equal(t, map[int64]store.PassCount{1: {Rows: 7, DistinctIDs: 6}, 3: {Rows: 2, DistinctIDs: 2}}, counts.ByPass)
	assert.EqualValues(t, 9, counts.Rows)
	counts = newResult(tt.CountRowsByPass(ctx, kind, idrange.Range{First: 3, Last: 3}, model.BatchID{Pass: 3, Number: 1})).requireValue(t)
	assert.Equal(t, store.RowCounts{ByPass: map[int64]store.PassCount{}}, counts, "the only batch of the pass is excluded")
	assertSameElements(t, []int64{0, bigID}, newResult(tt.ListBatchRowIDs(ctx, kind, model.BatchID{Pass: 3, Number: 1})).requireValue(t), "ids of a batch")
	tt.assertStoredIDs(t)

	runs := []int64{10, 12, bigID}
	assertSameElements(t, expectedMaxIterations, newResult(tt.ListMaxIterations(ctx, kind, runs)).requireValue(t), "highest iterations, over all passes")
	assertSameElements(t, []model.ActivationSummary{
		{ActivationID: 10, StartedAt: parseUTC("1901-01-01 00:00:00.001"), FinishedAt: parseUTC(lastEnd), DeviceCount: 4},
		{ActivationID: bigID, StartedAt: parseUTC("2024-05-01 18:00:00.500"), FinishedAt: parseUTC(wideEnd), DeviceCount: 1},
	}, tt.listSummaries(t, runs), "summaries")
	assertSameElements(t, []int64{10, 11}, newResult(tt.ListPassActivationIDs(ctx, kind, 1)).requireValue(t), "runs of a pass")
	assertSameElements(t, []int64{10, bigID}, newResult(tt.ListPassActivationIDs(ctx, kind, 3)).requireValue(t), "runs of a backfill")
	var serials []model.CampaignSerial
	for _, serial := range collidingSerials {
		serials = append(serials, model.CampaignSerial{AnchorID: 1, Serial: serial})
	}
	assertSameElements(t, serials, newResult(tt.ListPassSerials(ctx, kind, 1)).requireValue(t), "serials of a pass")
	assertSameElements(t, []model.CampaignSerial{serials[0], {AnchorID: bigID / 10, Serial: specialText}}, newResult(tt.ListPassSerials(ctx, kind, 3)).requireValue(t), "serials of a backfill")
	assertSameElements(t, serials, newResult(tt.ListEarlierSerials(ctx, kind, 3, []int64{1, bigID / 10})).requireValue(t), "serials of earlier passes")
	assert.Empty(t, newResult(tt.ListEarlierSerials(ctx, kind, 1, []int64{1})).requireValue(t))
}

// assertStoredIDs depends on testReads, which stored math.MinInt64, -bigID, -9 to -6 (-6 twice), 0 and bigID.
func (tt targetTable) assertStoredIDs(t *testing.T) {
	ctx := t.Context()
	kind := tt.kind
	newRange := func(first, last int64) idrange.Range { return idrange.Range{First: first, Last: last} }
	newSpan := func(first, last, rows int64) idrange.Span {
		return idrange.Span{Range: newRange(first, last), Rows: rows}
	}
	assertEqualSlices(t, []idrange.Span{newSpan(math.MinInt64, math.MinInt64, 1), newSpan(-bigID, -6, 6), newSpan(0, bigID, 2)},
		newResult(tt.ListStoredSpans(ctx, kind, allIDs, 1<<54)).requireValue(t), "spans of all ids")
	assertEqualSlices(t, []idrange.Span{newSpan(-8, -7, 2), newSpan(-6, -6, 2), newSpan(0, 0, 1)}, newResult(tt.ListStoredSpans(ctx, kind, newRange(-8, 0), 2)).requireValue(t), "both bounds are inclusive")
	assertEqualSlices(t, []idrange.Range{newRange(math.MinInt64, math.MinInt64), newRange(-bigID, -bigID), newRange(-9, -6), newRange(0, 0), newRange(bigID, bigID)},
		newResult(tt.ListStoredRanges(ctx, kind, allIDs)).requireValue(t), "ranges")
	assertEqualSlices(t, []idrange.Range{newRange(-9, -7)}, newResult(tt.ListStoredRanges(ctx, kind, newRange(-bigID+1, -7))).requireValue(t), "ids are compared exactly")
	assertSameElements(t, []int64{math.MinInt64, -bigID}, newResult(tt.SampleStoredIDs(ctx, kind, allIDs, 2, false)).requireValue(t), "the lowest")
	assertSameElements(t, []int64{-7}, newResult(tt.SampleStoredIDs(ctx, kind, newRange(math.MinInt64, -7), 1, true)).requireValue(t), "the highest")
}

func (tt targetTable) listSummaries(t *testing.T, runs []int64) []model.ActivationSummary {
	t.Helper()
	all := newResult(tt.ListActivationSummaries(t.Context(), tt.kind, runs)).requireValue(t)
	for i := range all {
		all[i].StartedAt = all[i].StartedAt.UTC()
		all[i].FinishedAt = all[i].FinishedAt.UTC()
	}
	return all
}

func (tt targetTable) testTokens(t *testing.T) {
	ctx := t.Context()
	row := tt.newMeasurement(100, 20, "a", 1, "2024-05-01")
	first := tt.newBatch(t, 5, 1, row)
	for range 2 {
		require.NoError(t, tt.InsertBatch(ctx, first))
	}
	assert.EqualValues(t, 1, tt.getBatchStats(t, 5, 1).Rows, "the same batch again")

	duplicateBatch := *first
	duplicateBatch.Token += "0"
	require.NoError(t, tt.InsertBatch(ctx, &duplicateBatch))
	assert.EqualValues(t, 2, tt.getBatchStats(t, 5, 1).Rows, "the same rows under another token")

	retryBatch := tt.newBatch(t, 5, 1, tt.newMeasurement(101, 20, "b", 1, "2024-05-02"), tt.newMeasurement(102, 20, "b", 2, "2024-05-02"))
	retryBatch.Deadline = retryBatch.Deadline.Add(time.Second)
	require.NoError(t, tt.InsertBatch(ctx, retryBatch))
	counts := newResult(tt.CountRowsByPass(ctx, tt.kind, idrange.All, model.BatchID{})).requireValue(t)
	assert.Equal(t, store.PassCount{Rows: 2, DistinctIDs: 1}, counts.ByPass[5], "other rows under a used token")
}

func (tt targetTable) testDeadline(t *testing.T) {
	ctx := t.Context()
	batch := tt.newBatch(t, 7, 1, tt.newMeasurement(200, 30, "a", 1, "2024-05-01"), tt.newMeasurement(201, 30, "a", 2, "2024-05-01"))
	validDeadline := batch.Deadline
	batch.Deadline = newResult(tt.GetServerTime(ctx)).requireValue(t).Add(-time.Second)
	err := tt.InsertBatch(ctx, batch)
	assert.True(t, retry.IsTransient(err), "expected a transient error one second after the deadline, got %v", err)
	assert.Zero(t, tt.getBatchStats(t, 7, 1))

	batch.Deadline = validDeadline
	require.NoError(t, tt.InsertBatch(ctx, batch))
	assert.EqualValues(t, 2, tt.getBatchStats(t, 7, 1).Rows, "a rejected insert does not consume its token")

	// The deadline is inclusive, which is observable only if the insert finishes within the same second.
	for number := uint32(2); ; number++ {
		require.Less(t, number, uint32(30), "no insert took less than a second")
		batch = tt.newBatch(t, 7, number, tt.newMeasurement(200+int64(number), 30, "b", number, "2024-05-01"))
		batch.Deadline = newResult(tt.GetServerTime(ctx)).requireValue(t)
		err = tt.InsertBatch(ctx, batch)
		if err == nil || newResult(tt.GetServerTime(ctx)).requireValue(t).Equal(batch.Deadline) {
			require.NoError(t, err)
			return
		}
	}
}

func (tt targetTable) testMaxListSizes(t *testing.T) {
	var rows []model.Measurement
	var runs []int64
	var maxIterations []model.MaxIteration
	var summaries []model.ActivationSummary
	for i := range int64(store.MaxRecords) {
		run := math.MaxInt64 - i
		row := tt.newMeasurement(1000+i, run, "a", uint32(i+1), "2024-05-01")
		rows = append(rows, row)
		runs = append(runs, run)
		maxIterations = append(maxIterations, model.MaxIteration{ActivationID: run, Serial: "a", Direction: row.Direction, Iteration: row.Iteration})
		summaries = append(summaries, model.ActivationSummary{ActivationID: run, StartedAt: parseUTC("2024-05-01"), FinishedAt: parseUTC("2024-05-01"), DeviceCount: 1})
	}
	require.NoError(t, tt.InsertBatch(t.Context(), tt.newBatch(t, 9, 1, rows...)))
	assertSameElements(t, runs, newResult(tt.ListPassActivationIDs(t.Context(), tt.kind, 9)).requireValue(t), "runs")
	assertSameElements(t, maxIterations, newResult(tt.ListMaxIterations(t.Context(), tt.kind, runs)).requireValue(t), "highest iterations")
	assertSameElements(t, summaries, tt.listSummaries(t, runs), "summaries")
}

func (tt targetTable) testCanceledContext(t *testing.T) {
	ctx := newCanceledContext(t)
	kind := tt.kind
	runs := []int64{10}
	assertAllFailed(t, map[string]error{
		"CheckReady": tt.CheckReady(ctx), "CheckTable": tt.CheckTable(ctx, kind),
		"GetServerTime":           newResult(tt.GetServerTime(ctx)).err,
		"InsertBatch":             tt.InsertBatch(ctx, tt.newBatch(t, 11, 1, tt.newMeasurement(300, 40, "a", 1, "2024-05-01"))),
		"GetBatchStats":           newResult(tt.GetBatchStats(ctx, kind, model.BatchID{Pass: 1, Number: 1})).err,
		"CountRowsByPass":         newResult(tt.CountRowsByPass(ctx, kind, idrange.All, model.BatchID{})).err,
		"ListBatchRowIDs":         newResult(tt.ListBatchRowIDs(ctx, kind, model.BatchID{Pass: 1, Number: 1})).err,
		"ListStoredSpans":         newResult(tt.ListStoredSpans(ctx, kind, allIDs, 1<<60)).err,
		"ListStoredRanges":        newResult(tt.ListStoredRanges(ctx, kind, allIDs)).err,
		"SampleStoredIDs":         newResult(tt.SampleStoredIDs(ctx, kind, allIDs, 1, true)).err,
		"ListEarlierSerials":      newResult(tt.ListEarlierSerials(ctx, kind, 1, runs)).err,
		"ListMaxIterations":       newResult(tt.ListMaxIterations(ctx, kind, runs)).err,
		"ListActivationSummaries": newResult(tt.ListActivationSummaries(ctx, kind, runs)).err,
		"ListPassActivationIDs":   newResult(tt.ListPassActivationIDs(ctx, kind, 1)).err,
		"ListPassSerials":         newResult(tt.ListPassSerials(ctx, kind, 1)).err,
	})
}
