package e2e

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
)

// instrumentedStreams counts the rows read from the source, and can inject stream failures on both sides.
type instrumentedStreams struct {
	store.Source
	fetchedRows       atomic.Int64
	remainingFailures [2]atomic.Int64 // number of upcoming streams to fail: [0] source, [1] ClickHouse
}

var errStreamFailed = retry.MarkTransient(errors.New("injected stream failure"))

func (s *instrumentedStreams) ReadRows(ctx context.Context, kind model.Kind, clock model.TimeConfig, ranges []idrange.Range, filter model.Filter, emit func(*model.Row) error) error {
	err := s.Source.ReadRows(ctx, kind, clock, ranges, filter, func(row *model.Row) error { s.fetchedRows.Add(1); return emit(row) })
	if err == nil && s.remainingFailures[0].Add(-1) >= 0 {
		return errStreamFailed
	}
	return err
}

type instrumentedTarget struct {
	store.Target
	streams *instrumentedStreams
}

func (s instrumentedTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	err := s.Target.ScanStoredRows(ctx, kind, partition, visit)
	if err == nil && s.streams.remainingFailures[1].Add(-1) >= 0 {
		return errStreamFailed
	}
	return err
}

func (s *testEnv) newVerifyConfig() (pipeline.Config, *instrumentedStreams) {
	s.t.Helper()
	source := must(db.OpenSource(s.SourceLogin.URL(), ""))(s.t)
	control := must(db.OpenControl(s.ControlLogin.URL()))(s.t)
	// Only the native protocol reports the rows that a query has read.
	target := must(db.OpenTarget(lab.ClickHouse.WithProtocol(servers.Native, s.TargetLogin).URL()))(s.t)
	s.t.Cleanup(func() { require.NoError(s.t, errors.Join(source.Close(), control.Close(), target.Close())) })
	streams := &instrumentedStreams{Source: source}
	config := pipeline.Config{Source: streams, Control: control, Target: instrumentedTarget{target, streams}, Zone: must(model.LoadZone(rig.Zone))(s.t), RetryTimeout: time.Minute}
	return config, streams
}

func TestVerifyResultIsIndependentOfPartitionSize(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	// Make the highest ids sparse and the lowest negative.
	s.execInSource("ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT NOT NULL",
		"UPDATE ug_fcc_latency_result SET id = CASE WHEN id > 6000 THEN id * 1000000000000000 WHEN id <= 100 THEN id - 200 ELSE id END")
	s.startServer(rig.Settings{"FCC_BATCH_ROWS": "1000"}).completePass("/start")
	s.execInSource("UPDATE ug_fcc_latency_result SET packets_sent = -5 WHERE id IN (-150, 3000, 6001000000000000000)",
		"DELETE FROM ug_fcc_latency_result WHERE id BETWEEN 1000 AND 2500", insertLatency+"(7000, 101, 'a', '2021-11-03')")
	s.mutateLatencyTable("UPDATE iteration = 999 WHERE legacy_result_id = 4000")

	config, streams := s.newVerifyConfig()
	var options verify.Options
	fullReport := must(verify.RunKind(t.Context(), config, model.Latency, options))(t)
	assert.Equal(t, []int64{-150, 3000, 6001000000000000000}, collectIDs(fullReport.Different))
	assert.Equal(t, [][2]int64{{1000, 2500}}, fullReport.Deleted.Ranges)
	assert.Equal(t, [][]int64{{7000}, {4000}, nil}, [][]int64{collectIDs(fullReport.Missing), collectIDs(fullReport.Misnumbered), collectIDs(fullReport.Activations)})

	options.PartitionRows = 500
	options.RowsInMemory = 1
	config.SpoolDir = t.TempDir()
	streams.remainingFailures[0].Store(3)
	streams.remainingFailures[1].Store(3)
	assert.Equal(t, fullReport, must(verify.RunKind(t.Context(), config, model.Latency, options))(t))

	// With partitions of 10 rows, each activation is split across several reads.
	oneDayOptions := verify.Options{From: mustParseDay("2021-11-08"), Before: mustParseDay("2021-11-09"), Campaign: sql.NullInt64{Int64: 101, Valid: true}}
	expected := must(verify.RunKind(t.Context(), config, model.Latency, oneDayOptions))(t)
	assert.EqualValues(t, 6*24, expected.StoredRows)
	oneDayOptions.PartitionRows = 10
	assert.Equal(t, expected, must(verify.RunKind(t.Context(), config, model.Latency, oneDayOptions))(t))

	config.SpoolDir = filepath.Join(config.SpoolDir, "absent")
	_, err := verify.RunKind(t.Context(), config, model.Latency, options)
	require.ErrorIs(t, err, errcode.CompareSpoolFailed)
}

func TestVerifyReadsAreProportionalToVerifiedRows(t *testing.T) {
	t.Parallel()
	const (
		rowCount        = 100_000
		rowsPerDay      = 10_000
		rowsPerCampaign = 200
	)
	shape := legacy.Spec{Seed: 3, FirstDay: mustParseDay("2022-03-01"), Days: 10, Campaigns: 500, Devices: 2, LatencyTests: 10}
	s := newEnv(t, newSource(t, legacy.Schema, shape.Tables()...))
	s.startServer().completePass("/start")
	s.execSQL(s.Target.DB, "OPTIMIZE TABLE fcc_result_latency FINAL")
	config, streams := s.newVerifyConfig()
	measureReads := func(options verify.Options, expectedRows int64) (sourceReads, targetReads int64) {
		options.PartitionRows = 20_000
		var scannedRows atomic.Int64
		streams.fetchedRows.Store(0)
		report := must(verify.RunKind(ch.Context(t.Context(), ch.WithProgress(func(p *ch.Progress) { scannedRows.Add(int64(p.Rows)) })), config, model.Latency, options))(t)
		require.True(t, report.OK)
		require.Equal(t, expectedRows, report.Sums.Stored)
		return streams.fetchedRows.Load(), scannedRows.Load()
	}
	sourceReads, targetReads := measureReads(verify.Options{}, rowCount)
	assert.EqualValues(t, rowCount, sourceReads)
	// Each row is counted twice, for the accounting and the partitions, and read once, and adjacent partitions share a granule.
	assert.Less(t, targetReads, int64(3*rowCount+5*8192))

	sourceReads, _ = measureReads(verify.Options{From: mustParseDay("2022-03-04"), Before: mustParseDay("2022-03-05")}, rowsPerDay)
	assert.EqualValues(t, rowsPerDay, sourceReads)
	sourceReads, _ = measureReads(verify.Options{Campaign: sql.NullInt64{Int64: 300, Valid: true}}, rowsPerCampaign)
	assert.Less(t, sourceReads, int64(2*rowsPerCampaign))
}
