package storetest

import (
	"database/sql"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// testStoredRows stores rows of pass 900 in the activations 9000, 9001 and 9010, which no other case uses.
func (tt targetTable) testStoredRows(t *testing.T) {
	const passID = 900
	text := func(value string) sql.NullString { return sql.NullString{String: value, Valid: true} }
	full := tt.newMeasurement(9001, 9000, "é", 70_000, "2024-05-01 12:00:00.123")
	full.StartedAt += 5 * 3600_000
	full.Activation.DomainID = -4
	full.Target = text("")
	full.Status = newNullInt64(0)
	full.StatusText = text("ok ")
	full.Fraction = "1.5"
	full.Tier = model.Tier{Kbps: math.MaxInt32, Unreadable: true}
	expected := model.StoredRow{
		ID: 9001, Serial: "é", UTCOffset: -5 * 3600, Target: text(""), Status: newNullInt64(0), StatusText: text("ok "), Fraction: text("1.5"),
		AnchorID: 900, ActivationID: 9000, DomainID: -4, PassID: passID, Iteration: 70_000,
	}
	if tt.kind == model.Speed {
		full.Direction = model.Upload
		full.FinishedAt = newNullInt64(-1)
		full.SpeedKbps = newNullInt64(math.MinInt64)
		full.Bytes = newNullInt64(2)
		full.TotalBytes = newNullInt64(3)
		full.SpeedTier = text("25/3")
	} else {
		full.LatencyMs = newNullInt64(math.MaxInt64)
		full.PacketsSent = newNullInt64(2)
		full.PacketsReceived = newNullInt64(3)
		full.LatencyTier = newNullInt64(-4)
	}
	expected.DerivedFields = full.DerivedFields
	expected.Direction = full.Direction
	expected.SpeedKbps = full.SpeedKbps
	expected.LegacyBytes = full.Bytes
	expected.SpeedTier = full.SpeedTier
	expected.LatencyMs = full.LatencyMs
	expected.PacketsSent = full.PacketsSent
	expected.PacketsReceived = full.PacketsReceived
	expected.LatencyTier = full.LatencyTier
	sparse := tt.newMeasurement(9002, 9000, "b", 1, "2024-05-02")
	batch := tt.newBatch(t, passID, 1, full, sparse, tt.newMeasurement(9003, 9001, "c", 1, "2024-05-03"), tt.newMeasurement(9004, 9010, "d", 1, "2024-05-04"))
	require.NoError(t, tt.InsertBatch(t.Context(), batch))

	scanRows := func(edit func(*store.Partition)) map[int64]model.StoredRow {
		partition := store.Partition{
			First: store.SortKey{AnchorID: 900, ActivationID: 9000}, Last: store.SortKey{AnchorID: 901, ActivationID: 9010}, ActivationRange: idrange.All,
		}
		edit(&partition)
		rows := map[int64]model.StoredRow{}
		require.NoError(t, tt.ScanStoredRows(t.Context(), tt.kind, partition, func(row *model.StoredRow) { rows[row.ID] = *row }))
		return rows
	}
	scanIDs := func(edit func(*store.Partition)) []int64 { return slices.Sorted(maps.Keys(scanRows(edit))) }
	rows := scanRows(func(*store.Partition) {})
	assert.Len(t, rows, 4)
	assert.Equal(t, expected, rows[9001])
	assert.Equal(t, model.StoredRow{
		ID: 9002, Serial: "b", StartedAt: sparse.StartedAt, Direction: sparse.Direction, AnchorID: 900, ActivationID: 9000, PassID: passID, Iteration: 1,
	}, rows[9002])
	assert.Equal(t, []int64{9003, 9004}, scanIDs(func(p *store.Partition) { p.First.ActivationID = 9001 }))
	assert.Equal(t, []int64{9001, 9002, 9003}, scanIDs(func(p *store.Partition) { p.Last.ActivationID = 9009 }))
	assert.Equal(t, []int64{9003}, scanIDs(func(p *store.Partition) { p.ActivationIDs = []int64{9001} }))
	assert.Equal(t, []int64{9002}, scanIDs(func(p *store.Partition) { p.IDs = []int64{5, 9002} }))
	var shardedIDs []int64
	for shard := range int64(3) {
		shardedIDs = append(shardedIDs, scanIDs(func(p *store.Partition) {
			p.ShardIndex = shard
			p.ShardCount = 3
		})...)
	}
	assert.ElementsMatch(t, []int64{9001, 9002, 9003, 9004}, shardedIDs)

	// A scope selects whole activations, by the source's local time.
	scope := store.NewPassScope(passID)
	scope.Before = parseLocalTime("2024-05-01 12:00:00.124")
	sizes := newResult(tt.ListActivationSizes(t.Context(), tt.kind, scope, 1)).requireValue(t)
	require.Len(t, sizes, 1)
	assert.Equal(t, store.SortKey{AnchorID: 900, ActivationID: 9000}, sizes[0].SortKey)
	assert.EqualValues(t, 2, sizes[0].Rows)
	assert.ElementsMatch(t, []int64{9001, 9002}, sizes[0].SampleIDs)
	scope.Before--
	assert.Empty(t, newResult(tt.ListActivationSizes(t.Context(), tt.kind, scope, 1)).requireValue(t))
}
