package archive

import (
	"context"
	"database/sql/driver"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

const latencyTable = "ug_fcc_latency_result"

var (
	testUpdate     = model.ArchiveUpdate{InstallationID: "installation", Zone: "America/Chicago"}
	localConfig    = model.TimeConfig{Zone: time.UTC, TimestampMode: model.TimestampLocal}
	latencyColumns = []table.Column{
		{Name: "id", Class: table.Integer}, {Name: "ug_id", Class: table.Integer}, {Name: "serial", Class: table.Text},
		{Name: "start_date", Class: table.Date}, {Name: "latency", Class: table.Integer}, {Name: "target", Class: table.Text},
		{Name: "status", Class: table.Integer}, {Name: "packets_sent", Class: table.Integer}, {Name: "packets_received", Class: table.Integer},
		{Name: "tier", Class: table.Integer},
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTestArchive(t *testing.T) *Archive {
	t.Helper()
	archive := Open(filepath.Join(t.TempDir(), "archive"))
	require.NoError(t, archive.Create())
	return archive
}

func newLatencyValues(id int64, start string, latency int64) []driver.Value {
	return []driver.Value{id, int64(1), "a", start, latency, nil, int64(0), nil, nil, nil}
}

// newLatencyBatch returns a row for each id, all with the same start and latency.
func newLatencyBatch(latency int64, ids ...int64) *table.Batch {
	batch := table.NewBatch(latencyColumns)
	for _, id := range ids {
		batch.Append(newLatencyValues(id, "2021-03-01 12:00:00", latency))
	}
	return batch
}

func addUpdate(t *testing.T, archive *Archive, batches ...*table.Batch) model.ArchiveHead {
	t.Helper()
	writer := must(archive.BeginUpdate())
	for _, batch := range batches {
		require.NoError(t, writer.AddRecords(latencyTable, batch))
	}
	head := must(writer.Commit(testUpdate))
	require.NoError(t, writer.Close())
	return head
}

func newTestSource(archive *Archive, live store.Source) *Source {
	return NewSource(archive, live, func(context.Context) error { return nil })
}

func readRows(ctx context.Context, source store.Source, timeConfig model.TimeConfig, filter model.Filter, ranges ...idrange.Range) (rows []model.Row, err error) {
	err = source.ReadRows(ctx, model.Latency, timeConfig, ranges, filter, func(row *model.Row) error {
		rows = append(rows, *row)
		return nil
	})
	return rows, err
}
