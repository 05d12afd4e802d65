package read_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memenv"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	resumeRows    = 5000
	rowsPerSecond = 1000
)

// resumeEnv reads rowsPerSecond rows into a named spool.
type resumeEnv struct {
	*memenv.Env
	t *testing.T
}

func runResumeTest(t *testing.T, name string, rows []model.Row, test func(*testing.T, resumeEnv)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			e := resumeEnv{memenv.New(t, rows), t}
			e.Config.SpoolDir = t.TempDir()
			e.Config.SourceID = "primary"
			e.Config.MaxRowsPerSecond = rowsPerSecond
			test(t, e)
		})
	})
}

// interruptAfter shuts request down when it has read about rowCount rows.
func (e resumeEnv) interruptAfter(request pipeline.Request, rowCount int) *pipeline.Status {
	service := e.Start(request)
	time.Sleep(time.Duration(rowCount) * time.Second / rowsPerSecond)
	service.Shutdown()
	return e.GetStatus()
}

func (e resumeEnv) listSpools() []string {
	paths, err := filepath.Glob(filepath.Join(e.Config.SpoolDir, "*"))
	require.NoError(e.t, err)
	return paths
}

func (e resumeEnv) requireCopyOfSource() {
	e.t.Helper()
	storedRows := e.GetStoredRows()
	sourceRows := e.Source.Rows(model.Latency)
	require.Len(e.t, sourceRows, len(storedRows))
	for _, row := range sourceRows {
		require.Equal(e.t, row, storedRows[row.ID].Row)
	}
}

func TestStoppedScanResumes(t *testing.T) {
	for name, step := range map[string]int64{"dense ids": 1, "every second id": 2} {
		runResumeTest(t, name, memenv.NewRows(1, step*resumeRows, step), func(t *testing.T, e resumeEnv) {
			stopped := e.interruptAfter(pipeline.Request{}, resumeRows*7/10)
			require.True(t, stopped.Unfinished)
			require.Zero(t, stopped.RowsStored)
			require.Len(t, e.listSpools(), 1)
			time.Sleep(48 * time.Hour)
			completed := e.CompletePass()
			assert.Equal(t, stopped.PassID, completed.PassID)
			assert.Equal(t, stopped.CutoffDay, completed.WatermarkDay)
			assert.Less(t, float64(e.Source.TakeReadCount()), 1.15*resumeRows)
			e.requireCopyOfSource()
			assert.Empty(t, e.listSpools())
		})
	}
}

func TestTrialKeepsItsCutoff(t *testing.T) {
	var rows []model.Row
	for id := range int64(resumeRows) {
		rows = append(rows, memenv.NewRow(id, id*864)) // 100 a day
	}
	trial := pipeline.Request{Before: memenv.FirstDay + 10*model.Day}
	runResumeTest(t, "over many short nights", rows, func(t *testing.T, e resumeEnv) {
		status := e.interruptAfter(trial, 800)
		for night := 0; status.State != model.Completed; night++ {
			require.Less(t, night, 10)
			status = e.interruptAfter(pipeline.Request{}, 800)
		}
		assert.EqualValues(t, 1000, status.RowsStored)
	})
	runResumeTest(t, "unless another is requested", rows, func(t *testing.T, e resumeEnv) {
		stopped := e.interruptAfter(trial, 3000)
		completed := e.Run(pipeline.Request{Before: memenv.FirstDay + 20*model.Day})
		assert.Greater(t, *completed.PassID, *stopped.PassID)
		assert.EqualValues(t, 2000, completed.RowsStored)
		assert.Empty(t, e.listSpools())
	})
}

func TestUnusableSpoolIsReadAgain(t *testing.T) {
	for name, invalidate := range map[string]func(resumeEnv){
		"another source":         func(e resumeEnv) { e.Config.SourceID = "replica" },
		"another views file":     func(e resumeEnv) { e.Config.Views = model.Views{Hash: "h", Text: "views"} },
		"another version":        func(e resumeEnv) { e.Config.ToolVersion = "9" },
		"another zone":           func(e resumeEnv) { e.Config.Zone = time.FixedZone("Etc/GMT-1", 3600) },
		"another timestamp mode": func(e resumeEnv) { e.Config.TimestampMode = model.TimestampInstant },
		"removed by an undo": func(e resumeEnv) {
			states, err := e.Control.ListImportStates(e.t.Context())
			require.NoError(e.t, err)
			require.NoError(e.t, e.Config.RemoveSpool(&states[1]))
		},
		"another installation": func(e resumeEnv) { e.Config.Control = memstore.NewControl() },
		"overwritten":          func(e resumeEnv) { require.NoError(e.t, os.WriteFile(e.listSpools()[0], []byte("text"), 0o600)) },
	} {
		runResumeTest(t, name, memenv.NewRows(1, 1000, 1), func(t *testing.T, e resumeEnv) {
			e.interruptAfter(pipeline.Request{}, 700)
			invalidate(e)
			e.Source.TakeReadCount()
			e.CompletePass()
			assert.Greater(t, e.Source.TakeReadCount(), int64(1000))
			e.requireCopyOfSource()
		})
	}
}

func TestSourceChangesBetweenAttempts(t *testing.T) {
	for name, changeSource := range map[string]func(resumeEnv){
		"a purge":              func(e resumeEnv) { e.DeleteRows(1, 500) },
		"a bulk edit":          func(e resumeEnv) { e.EditRows(1000, 1100, func(row *model.Row) { row.Serial = "b" }) },
		"a row in a gap":       func(e resumeEnv) { e.PutRows(memenv.NewRow(777, 5)) },
		"all rows renumbered":  func(e resumeEnv) { e.EditRows(1, resumeRows, func(row *model.Row) { row.ID += 10_000 }) },
		"one row renumbered":   func(e resumeEnv) { e.EditRows(1234, 1234, func(row *model.Row) { row.ID += 10_000 }) },
		"a corrected date":     func(e resumeEnv) { e.PutRows(memenv.NewRow(2002, 2002)) },
		"a deleted stray date": func(e resumeEnv) { e.DeleteRows(2002, 2002) },
	} {
		runResumeTest(t, name, memenv.NewRows(1, resumeRows, 1), func(t *testing.T, e resumeEnv) {
			e.DeleteRows(777, 777)
			e.EditRows(2002, 2002, func(row *model.Row) { row.Start = model.UnixEpoch })
			e.interruptAfter(pipeline.Request{}, resumeRows*7/10)
			changeSource(e)
			e.CompletePass()
			e.requireCopyOfSource()
		})
	}
}

func TestFixesAndExceptionsApplyToResumedScan(t *testing.T) {
	runResumeTest(t, "unreadable rows", memenv.NewRows(1, resumeRows, 1), func(t *testing.T, e resumeEnv) {
		e.EditRows(10, 11, func(row *model.Row) { row.Serial = "" })
		e.EditRows(12, 12, func(row *model.Row) { row.Target = sql.NullString{String: strings.Repeat("t", 65_536), Valid: true} })
		e.EditRows(13, 13, func(row *model.Row) { row.Target = sql.NullString{String: strings.Repeat("t", 65_535), Valid: true} })
		e.AddExceptions(20)
		err := e.Run(pipeline.Request{}).Err()
		require.ErrorIs(t, err, errcode.RowsUnreadable)
		assert.Equal(t, []int64{10, 11, 12}, errcode.Find(err).IDs)
		require.ErrorContains(t, err, "id 12 (column target: longer than 65535 bytes)")

		e.PutRows(memenv.NewRow(10, 9), memenv.NewRow(12, 11))
		e.AddExceptions(11, 30)
		e.WithdrawExceptions(20)
		e.Source.TakeReadCount()
		e.CompletePass()
		assert.Less(t, e.Source.TakeReadCount(), int64(resumeRows/10))
		e.DeleteRows(11, 11)
		e.DeleteRows(30, 30)
		e.requireCopyOfSource()
	})
	runResumeTest(t, "an unstorable campaign", memenv.NewRows(1, 100, 1), func(t *testing.T, e resumeEnv) {
		e.Source.SetGroups(model.Latency, model.Groups{Groups: []model.Group{{ID: 2, Name: sql.NullString{String: "\xff", Valid: true}}}})
		e.EditRows(50, 50, func(row *model.Row) { row.Campaign.Int64 = 2 })
		require.ErrorIs(t, e.Run(pipeline.Request{}).Err(), errcode.ValuesUnstorable)
		e.AddExceptions(50)
		assert.EqualValues(t, 99, e.CompletePass().RowsStored)
	})
}

func TestResumedScanFindsLostRows(t *testing.T) {
	runResumeTest(t, "between its chunks' ranges", memenv.NewRows(1, 300, 1), func(t *testing.T, e resumeEnv) {
		lateRows := append(e.DeleteRows(10, 10), e.DeleteRows(20, 20)...)
		e.CompletePass()
		e.PutRows(append(lateRows, memenv.NewRows(1001, 4000, 1)...)...)
		e.EditRows(1001, 4000, func(row *model.Row) { row.Start += model.Day })
		require.Equal(t, model.Idle, e.interruptAfter(pipeline.Request{Backfill: true}, 2000).State)
		e.Target.DeleteRows(model.Latency, func(row memstore.StoredRow) bool { return row.ID == 15 })
		require.NoError(t, e.Run(pipeline.Request{Backfill: true, AcceptLoss: true}).Err())
		e.requireCopyOfSource()
	})
}

func TestUnwritableSpoolFailsOnlyLargeScans(t *testing.T) {
	runResumeTest(t, "missing directory", memenv.NewRows(1, 100, 1), func(t *testing.T, e resumeEnv) {
		e.Config.SpoolDir = filepath.Join(e.Config.SpoolDir, "missing")
		e.Config.Spool.MaxMemoryBytes = 10
		require.ErrorIs(t, e.Run(pipeline.Request{}).Err(), errcode.SpoolFailed)
		e.Config.Spool.MaxMemoryBytes = 0
		assert.EqualValues(t, 100, e.CompletePass().RowsStored)
	})
}
