package sourcecheck_test

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memenv"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const importedDays = 30

// newTests returns tests ten minutes apart from the start of day, each with a latency of its own.
func newTests(firstID, lastID, day int64) (rows []model.Row) {
	for id := firstID; id <= lastID; id++ {
		row := memenv.NewRow(id, day*86400+(id-firstID)*600)
		row.LatencyMs = model.NewNullInt64(id + 1000*day)
		rows = append(rows, row)
	}
	return rows
}

func setCatalog(e *memenv.Env, campaignName string, devices ...model.CPE) {
	e.Source.SetGroups(model.Latency, model.Groups{Groups: []model.Group{{ID: 1, Name: sql.NullString{String: campaignName, Valid: true}}}})
	e.Source.SetDevices(devices, nil)
}

var deviceA = model.CPE{ID: 1, Serial: "a"}

// runAfterImport runs test once the ids from 1 to rowCount are stored, with the watermark at importedDays.
func runAfterImport(t *testing.T, name string, rowCount int64, test func(*testing.T, *memenv.Env)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			e := memenv.New(t, newTests(1, rowCount, 0))
			setCatalog(e, "Evening", deviceA)
			require.Equal(t, rowCount, e.Run(pipeline.Request{Before: memenv.FirstDay + importedDays*model.Day}).RowsStored)
			test(t, e)
		})
	})
}

// requireRefusal requires every pass to fail with code, and neither a pass nor a backfill to store a row.
func requireRefusal(t *testing.T, e *memenv.Env, code errcode.Code) errcode.Values {
	t.Helper()
	storedIDs := e.ListStoredIDs()
	var status *pipeline.Status
	for range 2 {
		e.Run(pipeline.Request{Backfill: true})
		status = e.Run(pipeline.Request{})
		require.ErrorIs(t, status.Err(), code)
	}
	require.Equal(t, storedIDs, e.ListStoredIDs())
	return errcode.Find(status.Err()).Values
}

// requireCatchUp requires a pass and a backfill to end with rowCount stored rows.
func requireCatchUp(t *testing.T, e *memenv.Env, rowCount int) {
	t.Helper()
	e.CompletePass()
	require.NoError(t, e.Run(pipeline.Request{Backfill: true}).Err())
	require.Len(t, e.ListStoredIDs(), rowCount)
}

func listIDs(first, last int64) []int64 {
	return slices.Collect(idrange.IDs([]idrange.Range{{First: first, Last: last}}))
}

func shiftID(offset int64) func(*model.Row) { return func(row *model.Row) { row.ID += offset } }

func TestRenumberedRowsAreRefused(t *testing.T) {
	runAfterImport(t, "all, until their ids are restored", 30, func(t *testing.T, e *memenv.Env) {
		e.EditRows(1, 30, shiftID(1000))
		assert.EqualValues(t, 30, requireRefusal(t, e, errcode.RowsRenumbered).Count)
		e.EditRows(1001, 1030, shiftID(-1000))
		requireCatchUp(t, e, 30)
	})
	runAfterImport(t, "all, until they are excluded", 30, func(t *testing.T, e *memenv.Env) {
		e.EditRows(1, 30, shiftID(1000))
		e.PutRows(newTests(1031, 1035, 40)...)
		requireRefusal(t, e, errcode.RowsRenumbered)
		e.AddExceptions(listIDs(1001, 1030)...)
		requireCatchUp(t, e, 35)
	})
	runAfterImport(t, "two outside the sample, to lower ids", 2000, func(t *testing.T, e *memenv.Env) {
		e.EditRows(500, 501, shiftID(-1000))
		assert.Equal(t, []int64{-500, -499}, requireRefusal(t, e, errcode.RowsRenumbered).IDs)
	})
	runAfterImport(t, "one of two identical tests", 30, func(t *testing.T, e *memenv.Env) {
		row := e.DeleteRows(7, 7)[0]
		for _, row.ID = range []int64{101, 102} {
			e.PutRows(row)
		}
		assert.Equal(t, []int64{101}, requireRefusal(t, e, errcode.RowsRenumbered).IDs)
		e.AddExceptions(101)
		requireCatchUp(t, e, 31)
	})
}

func TestAnotherACSIsRefused(t *testing.T) {
	for name, replaceSource := range map[string]func(*memenv.Env){
		"other devices": func(e *memenv.Env) {
			setCatalog(e, "Evening", model.CPE{ID: 1, Serial: "b"})
			e.PutRows(newTests(1001, 1010, 40)...)
			e.EditRows(1001, 1010, func(row *model.Row) { row.Serial = "b" })
		},
		"migrated devices in other campaigns": func(e *memenv.Env) {
			setCatalog(e, "Firmware", model.CPE{ID: 9, Serial: "a"})
			e.PutRows(newTests(1001, 1010, 40)...)
		},
		"the same catalog and another history": func(e *memenv.Env) { e.PutRows(newTests(1001, 1030, 3)...) },
	} {
		runAfterImport(t, name, 30, func(t *testing.T, e *memenv.Env) {
			e.DeleteRows(1, 30)
			replaceSource(e)
			values := requireRefusal(t, e, errcode.SourceUnrelated)
			require.Equal(t, []int64{30}, values.IDs)
			e.AddExceptions(values.IDs...)
			requireCatchUp(t, e, 30+len(e.Source.Rows(model.Latency)))
		})
	}
	runAfterImport(t, "the same ids", 30, func(t *testing.T, e *memenv.Env) {
		e.PutRows(newTests(1, 40, 35)...)
		assert.EqualValues(t, 30, requireRefusal(t, e, errcode.SourceChanged).Count)
	})
}

func TestLateRowsAfterPurge(t *testing.T) {
	runAfterImport(t, "are stored once each total purge is confirmed", 4, func(t *testing.T, e *memenv.Env) {
		for _, highestID := range []int64{4, 12} {
			e.DeleteRows(1, highestID)
			e.PutRows(newTests(highestID+1, highestID+8, highestID)...)
			values := requireRefusal(t, e, errcode.SourceUnrelated)
			require.Equal(t, errcode.Values{Kind: string(model.Latency), IDs: []int64{highestID}, Count: 1}, values)
			e.AddExceptions(values.IDs...)
			requireCatchUp(t, e, int(highestID)+8)
		}
	})
	runAfterImport(t, "are stored if a pass had counted them as backlog", 4, func(t *testing.T, e *memenv.Env) {
		e.PutRows(newTests(5, 20, 3)...)
		e.CompletePass()
		e.DeleteRows(1, 4)
		requireCatchUp(t, e, 20)
	})
	runAfterImport(t, "are stored if a redated test is left", 4, func(t *testing.T, e *memenv.Env) {
		e.DeleteRows(2, 4)
		e.EditRows(1, 1, func(row *model.Row) { row.Start += model.Day })
		e.PutRows(newTests(5, 20, 3)...)
		requireCatchUp(t, e, 20)
	})
	runAfterImport(t, "are refused if only a stored id is left, with another device", 4, func(t *testing.T, e *memenv.Env) {
		e.DeleteRows(2, 4)
		e.EditRows(1, 1, func(row *model.Row) { row.Serial = "b" })
		e.PutRows(newTests(5, 20, 3)...)
		assert.Equal(t, []int64{4}, requireRefusal(t, e, errcode.SourceUnrelated).IDs)
	})
}

func TestReusedIDsAreRefused(t *testing.T) {
	runAfterImport(t, "until the new tests have unused ids", 2000, func(t *testing.T, e *memenv.Env) {
		e.PutRows(newTests(1996, 2003, 40)...)
		assert.Equal(t, listIDs(1996, 2000), requireRefusal(t, e, errcode.IDsReused).IDs)
		e.EditRows(1996, 2000, shiftID(100))
		requireCatchUp(t, e, 2008)
	})
	runAfterImport(t, "below the highest stored id, until each is accepted", 2000, func(t *testing.T, e *memenv.Env) {
		e.DeleteRows(1501, 2000)
		e.PutRows(newTests(1501, 1505, 40)...)
		e.AddExceptions(listIDs(1502, 1505)...)
		assert.Equal(t, []int64{1501}, requireRefusal(t, e, errcode.IDsReused).IDs)
		e.AddExceptions(1501)
		requireCatchUp(t, e, 2000)
	})
	runAfterImport(t, "more than a sample, also below purged ids", 2000, func(t *testing.T, e *memenv.Env) {
		e.PutRows(newTests(1301, 2001, 40)...)
		assert.EqualValues(t, 700, requireRefusal(t, e, errcode.IDsReused).Count)
		e.DeleteRows(1601, 2000)
		assert.EqualValues(t, 300, requireRefusal(t, e, errcode.IDsReused).Count)
	})
	runAfterImport(t, "with the same measured values", 60, func(t *testing.T, e *memenv.Env) {
		e.EditRows(56, 60, func(row *model.Row) { row.Start += 40 * model.Day })
		assert.Equal(t, listIDs(56, 60), requireRefusal(t, e, errcode.IDsReused).IDs)
	})
	runAfterImport(t, "anywhere in a small table, after an accepted purge", 250, func(t *testing.T, e *memenv.Env) {
		e.DeleteRows(100, 100)
		e.AddExceptions(100)
		e.PutRows(newTests(100, 100, 40)...)
		assert.Equal(t, []int64{100}, requireRefusal(t, e, errcode.IDsReused).IDs)
	})
}

func TestOrdinaryHistoriesAreAccepted(t *testing.T) {
	for name, changeSource := range map[string]func(*memenv.Env){
		"a purge":       func(e *memenv.Env) { e.DeleteRows(1, 50) },
		"a total purge": func(e *memenv.Env) { e.DeleteRows(1, 60) },
		"a total purge and a renamed campaign": func(e *memenv.Env) {
			e.DeleteRows(1, 60)
			setCatalog(e, "Night", deviceA)
		},
		"a total purge and a deleted device": func(e *memenv.Env) {
			e.DeleteRows(1, 60)
			setCatalog(e, "Evening")
		},
		"a renamed campaign and a deleted device": func(e *memenv.Env) { setCatalog(e, "Night") },
		"a few edits": func(e *memenv.Env) {
			e.EditRows(3, 5, func(row *model.Row) { row.Start += model.Hour })
			e.EditRows(20, 22, func(row *model.Row) { row.Serial = "b" })
			e.EditRows(59, 60, func(row *model.Row) { row.Start += model.Hour })
		},
		"corrected values": func(e *memenv.Env) { e.EditRows(1, 60, func(row *model.Row) { row.LatencyMs.Int64++ }) },
	} {
		runAfterImport(t, name, 60, func(t *testing.T, e *memenv.Env) {
			changeSource(e)
			e.PutRows(slices.Concat(newTests(61, 65, importedDays-1), newTests(66, 80, 40))...)
			requireCatchUp(t, e, 80)
		})
	}
	runAfterImport(t, "a total purge and many late rows", 600, func(t *testing.T, e *memenv.Env) {
		e.DeleteRows(1, 600)
		e.PutRows(newTests(601, 700, importedDays-1)...)
		requireCatchUp(t, e, 700)
	})
	runAfterImport(t, "a replica that lags", 60, func(t *testing.T, e *memenv.Env) {
		laggingRows := e.DeleteRows(41, 60)
		requireCatchUp(t, e, 60)
		e.PutRows(laggingRows...)
		requireCatchUp(t, e, 60)
	})
	runAfterImport(t, "two identical tests", 60, func(t *testing.T, e *memenv.Env) {
		row := newTests(1, 1, 0)[0]
		row.ID = 61
		e.PutRows(row)
		requireCatchUp(t, e, 61)
	})
	runAfterImport(t, "an edit of any column is a warning", 60, func(t *testing.T, e *memenv.Env) {
		e.EditRows(17, 17, func(row *model.Row) { row.PacketsSent = model.NewNullInt64(9) })
		warnings := e.CompletePass().Warnings
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], " 17 ")
	})
}

// countingTarget counts the whole rows that are read from ClickHouse.
type countingTarget struct {
	store.Target
	rowCount int
}

func (c *countingTarget) ScanStoredRows(ctx context.Context, kind model.Kind, partition store.Partition, visit func(*model.StoredRow)) error {
	return c.Target.ScanStoredRows(ctx, kind, partition, func(row *model.StoredRow) {
		c.rowCount++
		visit(row)
	})
}

func TestCostFollowsNewRows(t *testing.T) {
	const rowsPerDay = 144
	for name, purgedIDs := range map[string]idrange.Range{"no purge": {}, "all but the first row are purged": {First: 2, Last: math.MaxInt64}} {
		runAfterImport(t, name, 4000, func(t *testing.T, e *memenv.Env) {
			target := &countingTarget{Target: e.Target}
			e.Config.Target = target
			e.DeleteRows(purgedIDs.First, purgedIDs.Last)
			e.PutRows(slices.Concat(newTests(4001, 4001, 5), newTests(4002, 4100, 40))...)
			e.Source.TakeReadCount()
			e.CompletePass()
			assert.LessOrEqual(t, target.rowCount, 3*64+rowsPerDay, "three samples and the late row's activation")
			assert.Less(t, e.Source.TakeReadCount(), int64(400))
		})
	}
}
