package clickhouse

import (
	"cmp"
	"context"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/fccimport/fccimport/pipeline/model"
)

func (t *Target) InsertBatch(ctx context.Context, batch *model.Batch) error {
	reusedBlock := cmp.Or(t.spareBlock.Swap(nil), new(block))
	input := reusedBlock.buildInput(batch)
	statement := statements.Get(resolveStatementName("Insert", batch.Kind))
	return t.insertBlock(ctx, batch.Kind, batch.Token, func(ctx context.Context, client ch.Conn) error {
		defer t.spareBlock.Store(reusedBlock)
		return client.(driver.InputInserter).InsertInput(ctx, statement, input)
	})
}

// buildInput returns the columns in the order of the kind's INSERT. They reference the batch's
// column slices, but not batch itself.
func (b *block) buildInput(batch *model.Batch) (input proto.Input) {
	b.computePermutation(batch)
	addColumn := func(name string, data proto.ColInput) {
		input = append(input, proto.InputColumn{Name: name, Data: data})
	}
	newTextColumn := func(texts *model.DictionaryColumn) proto.ColInput {
		return b.newDictionaryColumn("Nullable(String)", texts.Values, texts.Keys)
	}
	addColumn("test_id", b.newActivationColumn(func(activation activationRows) int64 { return activation.anchorID }))
	addColumn("activation_id", b.newActivationColumn(func(activation activationRows) int64 { return activation.id }))
	addColumn("domain_id", b.newActivationColumn(func(activation activationRows) int64 { return activation.domainID }))
	addColumn("serial", b.newDictionaryColumn("String", batch.Serials.Values, batch.Serials.Keys))
	addColumn("iteration", b.newValueColumn("UInt32", &b.uint32s, batch.Iterations))
	addColumn("started_at", b.newValueColumn(millisType, &b.int64s, batch.StartedAt))
	addColumn("utc_offset", b.newValueColumn("Int32", &b.int32s, batch.UTCOffsets))
	addColumn("tier_kbps", b.newValueColumn("Int32", &b.int32s, batch.TierKbps))
	addColumn("tier_unreadable", b.newValueColumn("UInt8", &b.bools, batch.TiersUnreadable))
	addColumn("target", newTextColumn(&batch.Targets))
	addColumn("status", b.newNullableColumn("Int64", batch.Statuses))
	addColumn("legacy_status", newTextColumn(&batch.StatusTexts))
	addColumn("source", b.newDictionaryColumn("String", []string{"", "LEGACY_ETL"}, nil))
	addColumn("legacy_result_id", b.newValueColumn("Int64", &b.int64s, batch.IDs))
	addColumn("pass_id", b.newConstantColumn("Int64", &b.int64s, batch.Pass))
	addColumn("batch_no", b.newConstantColumn("UInt32", &b.uint32s, batch.Number))
	addColumn("backfilled", b.newConstantColumn("UInt8", &b.bools, batch.Backfilled))
	addColumn("send_by", b.newConstantColumn("DateTime('UTC')", &b.uint32s, uint32(batch.Deadline.Unix())))
	if batch.Kind == model.Latency {
		addColumn("latency_ms", b.newNullableColumn("Int64", batch.LatencyMs))
		addColumn("legacy_latency", b.newDecimalColumn(batch.Fractions))
		addColumn("packets_sent", b.newNullableColumn("Int64", batch.PacketsSent))
		addColumn("packets_received", b.newNullableColumn("Int64", batch.PacketsReceived))
		addColumn("legacy_tier", b.newNullableColumn("Int64", batch.LatencyTiers))
		return input
	}
	directions := batch.Directions
	addColumn("direction", b.newColumn("Enum8('DOWNLOAD' = 1, 'UPLOAD' = 2)", func() proto.ColInput { return permuteToUint8(&b.uint8s, directions, b.permutation) }))
	addColumn("finished_at", b.newNullableColumn(millisType, batch.FinishedAt))
	addColumn("speed_kbps", b.newNullableColumn("Int64", batch.SpeedKbps))
	addColumn("legacy_speed", b.newDecimalColumn(batch.Fractions))
	addColumn("total_bytes", b.newNullableColumn("Int64", batch.TotalBytes))
	addColumn("legacy_bytes", b.newNullableColumn("Int64", batch.Bytes))
	addColumn("legacy_tier", newTextColumn(&batch.SpeedTiers))
	return input
}
