package archive_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

// countingRecords counts the result rows that an update reads whole.
type countingRecords struct {
	store.RecordSource
	rowCounts chan int
}

func (c countingRecords) ReadResultRecords(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row, table.Record) error,
) error {
	return c.RecordSource.ReadResultRecords(ctx, kind, timeConfig, ranges, filter, func(row *model.Row, record table.Record) error {
		c.rowCounts <- 1
		return emit(row, record)
	})
}

func TestAnUpdateReadsAndAddsOnlyTheNewRowsBelowTheWatermark(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(4)
		assert.EqualValues(t, 3, f.update().RowsAdded)
		records := countingRecords{f.live, make(chan int, 100)}
		f.Records = records
		assert.Zero(t, f.update().RowsAdded)
		f.importBefore(5)
		assert.EqualValues(t, 1, f.update().RowsAdded)
		assert.Len(t, records.rowCounts, 1)
		assert.Equal(t, "1:20 2:20 3:20 4:20", f.listArchived())
	})
}

func TestBacklogAndUnreadableRowsAreArchivedOnceAndAgainWhenFixed(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(3)
		undated := newRow(12, 1, 31)
		undated.Start = 0
		f.live.PutRows(model.Latency, newRow(11, 1, 30), undated)
		assert.EqualValues(t, 4, f.update().RowsAdded)
		assert.Zero(t, f.update().RowsAdded)
		assert.Equal(t, "12:31 1:20 11:30 2:20", f.listArchived())

		f.live.PutRows(model.Latency, newRow(12, 2, 32))
		assert.EqualValues(t, 1, f.update().RowsAdded)
		assert.Equal(t, "1:20 11:30 2:20 12:32", f.listArchived())

		// The late row is purged before its backfill, which then takes it from the archive.
		f.live.Delete(model.Latency, 11)
		assert.EqualValues(t, 1, f.runPass(pipeline.Request{Backfill: true}).RowsImported)
		assert.Zero(t, f.update().RowsAbsent)
	})
}

func TestARowThatDiffersFromItsStoredCopyIsArchivedOnlyOnceItIsFixed(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(4)
		f.live.PutRows(model.Latency, newRow(2, 2, 99))
		for range 2 {
			report := must(f.tryUpdate(archive.Options{}))
			require.ErrorIs(t, report.Err(), errcode.ArchiveRowsDiffer)
			assert.Equal(t, []int64{2}, report.Kinds[0].DifferentIDs)
			assert.Equal(t, "1:20 3:20", f.listArchived())
		}
		f.live.PutRows(model.Latency, newRow(2, 2, 20), newRow(3, 3, 77))
		report := f.update()
		assert.EqualValues(t, 1, report.RowsAdded)
		assert.Equal(t, "1:20 2:20 3:20", f.listArchived(), "an edit after archiving changes nothing")
	})
}

func TestStoredRowsThatTheSourceLacksAreCountedUntilItHasThem(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(4)
		f.connect(f.directory.Directory(), memstore.NewSource())
		for range 2 {
			assert.EqualValues(t, 3, f.update().RowsAbsent)
		}
		f.connect(f.directory.Directory(), f.live)
		assert.Zero(t, f.update().RowsAbsent)
		assert.Equal(t, "1:20 2:20 3:20", f.listArchived())
	})
}

func TestTheArchiveHidesNoRefusalOfTheLiveSource(t *testing.T) {
	for expectedCode, edit := range map[errcode.Code]func(*model.Row){
		errcode.RowsRenumbered: func(row *model.Row) { row.ID += 100 },
		errcode.SourceChanged: func(row *model.Row) {
			row.Serial = "other"
			row.Start += 20 * model.Day
		},
	} {
		runWithFixture(t, func(t *testing.T, f *fixture) {
			f.importBefore(11)
			f.update()
			for _, row := range f.live.Rows(model.Latency) {
				f.live.Delete(model.Latency, row.ID)
				edit(&row)
				f.live.PutRows(model.Latency, row)
			}
			_, err := f.tryUpdate(archive.Options{})
			require.ErrorIs(t, err, expectedCode)
			require.ErrorIs(t, new(f.runPass(pipeline.Request{})).Err(), expectedCode)
		})
	}
}

func TestTheArchiveAloneRefillsALossAndKeepsTheWatermark(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(6)
		f.update()
		f.connect(f.directory.Directory(), nil)
		assert.Equal(t, "1999-03-06", *f.runPass(pipeline.Request{}).WatermarkDay)

		f.target.EditRows(model.Latency, func(rows []memstore.StoredRow) []memstore.StoredRow { return rows[:1] })
		assert.EqualValues(t, 3, f.runPass(pipeline.Request{Backfill: true, AcceptLoss: true}).RowsImported)
		// The window of the last row ends after the watermark, so one more day is needed.
		assert.Equal(t, "1999-03-07", *f.runPass(pipeline.Request{}).WatermarkDay)
		assert.EqualValues(t, 1, f.runPass(pipeline.Request{Backfill: true}).RowsImported)
		assert.Zero(t, f.update().RowsAdded)
		assert.Equal(t, "1999-03-07", *f.runPass(pipeline.Request{}).WatermarkDay)
	})
}

func TestTheArchiveSuppliesOnlyTheCampaignsAndDevicesThatResultsReferTo(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(3)
		f.update()
		expectedGroups := must(f.live.ListGroups(t.Context(), model.Latency))
		expectedGroups.Groups = expectedGroups.Groups[:1]
		f.live.SetGroups(model.Latency, model.Groups{})
		f.live.SetDevices([]model.CPE{{ID: 9, Serial: "new"}}, nil)

		assert.Equal(t, expectedGroups, must(f.Source.ListGroups(t.Context(), model.Latency)))
		assert.Empty(t, must(f.Source.ListGroups(t.Context(), model.Speed)).Durations)
		assert.Equal(t, []model.CPE{{ID: 5, Serial: "a", ProductClass: model.NewNullInt64(3)}, {ID: 9, Serial: "new"}}, must(f.Source.ListCPEs(t.Context(), 0, 10)))
		assert.Equal(t, []model.DeviceModel{{ProductClass: 3, Manufacturer: newText("Acme"), Name: newText("Hub")}}, must(f.Source.ListDeviceModels(t.Context())))
	})
}

func TestOnlyTheRecordedArchiveIsAccepted(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(3)
		f.update()
		directory := f.directory.Directory()
		for otherDirectory, expectedCode := range map[string]errcode.Code{directory + "x": errcode.ArchiveNotFound, t.TempDir(): errcode.ArchiveTruncated} {
			f.connect(otherDirectory, f.live)
			require.NoError(t, f.CreateIfNew(t.Context()))
			require.ErrorIs(t, f.Source.CheckTables(t.Context(), model.Latency), expectedCode)
			_, err := f.tryUpdate(archive.Options{})
			require.ErrorIs(t, err, expectedCode)
		}
		f.connect(filepath.Join(t.TempDir(), "new"), f.live)
		must(f.tryUpdate(archive.Options{AcceptLoss: true, Audit: model.AuditInfo{By: "dba", Reason: "disk lost"}}))
		assert.Equal(t, "1:20 2:20", f.listArchived())
		assert.Equal(t, "disk lost", must(f.LoadHead()).Accepted.Reason)

		f.Control = memstore.NewControl()
		_, err := f.tryUpdate(archive.Options{AcceptLoss: true, AcceptChanges: true})
		require.ErrorIs(t, err, errcode.ArchiveForeign)
	})
}

func TestAcceptingLostFilesKeepsTheRestAndArchivesWhatTheSourceHas(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		for _, day := range []int64{3, 6} {
			f.importBefore(day)
			f.update()
		}
		f.live.Delete(model.Latency, 1, 2, 3)
		for _, pattern := range []string{"ug_fcc_latency_result/000002-*", "control/fcc_legacy_import/*"} {
			for _, path := range must(filepath.Glob(filepath.Join(f.directory.Directory(), pattern))) {
				require.NoError(t, os.Truncate(path, 10))
			}
		}
		f.connect(f.directory.Directory(), f.live)
		_, err := f.tryUpdate(archive.Options{})
		require.ErrorIs(t, err, errcode.ArchiveDamaged)

		audit := model.AuditInfo{By: "dba", Reason: "bad disk"}
		_, err = f.tryUpdate(archive.Options{AcceptLoss: true, Audit: audit})
		require.ErrorIs(t, err, errcode.ControlRecordsChanged)
		assert.EqualValues(t, 1, must(f.tryUpdate(archive.Options{AcceptChanges: true, Audit: audit})).Kinds[0].RowsAbsent)
		assert.Equal(t, "1:20 2:20 4:20 5:20", f.listArchived())
		assert.True(t, must(f.directory.Verify(t.Context(), "")).OK)
		assert.Len(t, must(f.LoadHead()).Acceptances[0].Findings, 3)
		assert.Zero(t, f.update().RowsAdded)
	})
}

func TestWideRowsAreReadInSmallerChunks(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		const rowCount = 600
		target := newText(strings.Repeat("x", 60_000))
		for id := range int64(rowCount) {
			row := newRow(100+id, 1, 20)
			row.Target = target
			f.live.PutRows(model.Latency, row)
		}
		f.importBefore(2)
		assert.EqualValues(t, rowCount+1, f.update().RowsAdded)
		paths := must(filepath.Glob(filepath.Join(f.directory.Directory(), model.Latency.SourceTable(), "*")))
		assert.Greater(t, len(slices.Compact(paths)), 1)
	})
}
