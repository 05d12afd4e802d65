package archive_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

var testAudit = model.AuditInfo{By: "dba", Reason: "test"}

// runImport runs `fccimport run`, and returns its first error.
func (f *fixture) runImport(acceptLoss bool) error {
	report := run.Run(f.t.Context(), f.Config.Config, run.Options{Kinds: latencyOnly, AcceptLoss: acceptLoss, Archive: &f.Config})
	return append(report.Errors, nil)[0]
}

func (f *fixture) verifyRows() *verify.Report {
	return must(verify.RunKind(f.t.Context(), f.Config.Config, model.Latency, verify.Options{}))
}

func (f *fixture) undoAll() {
	command := undo.Undo{Config: f.Config.Config, Control: f.control, Target: f.target, IsImportEnabled: true}
	must(command.Run(f.t.Context(), undo.Request{Audit: testAudit}))
}

func (f *fixture) loseRow(id int64) {
	f.target.DeleteRows(model.Latency, func(row memstore.StoredRow) bool { return row.ID == id })
}

func (f *fixture) setStoredLatency(id, latency int64) {
	f.target.EditRows(model.Latency, func(rows []memstore.StoredRow) []memstore.StoredRow {
		for index := range rows {
			if rows[index].ID == id {
				rows[index].LatencyMs.Int64 = latency
			}
		}
		return rows
	})
}

// renumberFirstRow gives the test with id 1 the id 11.
func (f *fixture) renumberFirstRow() {
	f.live.Delete(model.Latency, 1)
	f.live.PutRows(model.Latency, newRow(11, 1, 20))
}

func (f *fixture) requireCode(err error, code errcode.Code, ids ...int64) {
	f.t.Helper()
	require.ErrorIs(f.t, err, code)
	require.Equal(f.t, ids, errcode.Find(err).IDs)
}

func (f *fixture) requireExact(rowCount int64) {
	f.t.Helper()
	require.NoError(f.t, f.runImport(false))
	report := f.verifyRows()
	require.Equal(f.t, verify.Exact, report.Result, report.Verdict)
	require.Equal(f.t, rowCount, report.StoredRows)
}

func TestRenumberedRowIsRefusedAlthoughItsNewIDIsArchived(t *testing.T) {
	for name, changeSource := range map[string]func(*fixture){
		"live":         func(*fixture) {},
		"purged":       func(f *fixture) { f.live.Delete(model.Latency, 11) },
		"switched off": func(f *fixture) { f.connect(f.directory.Directory(), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				f.importBefore(12)
				f.renumberFirstRow()
				f.setStoredLatency(1, 99)
				f.update()
				f.setStoredLatency(1, 20)
				changeSource(f)
				f.requireCode(f.runImport(false), errcode.RowsRenumbered, 11)
				assert.Len(t, f.target.Rows(model.Latency), 10)
			})
		})
	}
}

func TestUpdateRefusesRenumberingOfArchivedID(t *testing.T) {
	for name, damageTarget := range map[string]func(*fixture){
		"damaged copy": func(f *fixture) { f.setStoredLatency(1, 99) },
		"lost copy": func(f *fixture) {
			f.loseRow(1)
			f.requireCode(f.runImport(true), errcode.RowsRenumbered, 11)
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				f.importBefore(12)
				f.update()
				f.renumberFirstRow()
				damageTarget(f)
				_, err := f.tryUpdate(archive.Options{})
				f.requireCode(err, errcode.RowsRenumbered, 11)
			})
		})
	}
}

func TestRenumberedRowIsRefusedAgainOnceItsExclusionIsWithdrawn(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.requireExact(10)
		f.renumberFirstRow()
		editor := exception.NewEditor(f.Config.Config, f.control, model.Latency)
		must(editor.Add(t.Context(), []int64{11}, testAudit))
		assert.EqualValues(t, 1, f.update().RowsAdded)
		must(editor.Withdraw(t.Context(), []int64{11}, testAudit))
		f.requireCode(f.runImport(false), errcode.RowsRenumbered, 11)
	})
}

func TestArchiveRefillsOneOfTwoIdenticalTests(t *testing.T) {
	for _, purgedIDs := range [][]int64{nil, {1}, {11}, {1, 11}} {
		runWithFixture(t, func(t *testing.T, f *fixture) {
			f.requireExact(10)
			f.live.PutRows(model.Latency, newRow(11, 1, 20))
			f.requireExact(11)
			f.live.Delete(model.Latency, purgedIDs...)
			f.loseRow(11)
			require.NoError(t, f.runImport(true))
			f.requireExact(11)
		})
	}
}

// runWithHiddenTest runs test once only the archive has the test 10, and the source has reused its id.
func runWithHiddenTest(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for name, removeStoredRow := range map[string]func(*fixture){
		"undo":          (*fixture).undoAll,
		"accepted loss": func(f *fixture) { f.loseRow(10) },
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				f.requireExact(10)
				removeStoredRow(f)
				f.live.PutRows(model.Latency, newRow(10, 20, 55))
				f.requireCode(f.runImport(true), errcode.ArchivedTestsHidden, 10)
				require.ErrorIs(t, f.verifyRows().Err(), errcode.ArchivedTestsHidden)
				test(t, f)
			})
		})
	}
}

func TestHiddenTestIsStoredOnceTheNewTestHasAnotherID(t *testing.T) {
	runWithHiddenTest(t, func(t *testing.T, f *fixture) {
		_, _ = f.tryUpdate(archive.Options{}) // It is refused, unless no row is due.
		f.live.Delete(model.Latency, 10)
		f.live.PutRows(model.Latency, newRow(11, 20, 55))
		f.requireExact(11)
		assert.True(t, strings.HasSuffix(f.listArchived(), " 10:20 11:55"))
	})
}

func TestReplacedTestIsNamedInEveryLaterVerdict(t *testing.T) {
	runWithHiddenTest(t, func(t *testing.T, f *fixture) {
		assert.EqualValues(t, 1, must(f.tryUpdate(archive.Options{AcceptChanges: true, Audit: testAudit})).Kinds[0].RowsAdded)
		for range 2 {
			require.NoError(t, f.runImport(false))
			report := f.verifyRows()
			assert.Equal(t, verify.ExactApartFrom, report.Result)
			assert.EqualValues(t, 1, report.CountExcused(verify.ReplacedInArchive))
		}
	})
}

func TestHiddenTestIsFoundAfterImportWithoutArchive(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.requireExact(10)
		f.undoAll()
		f.live.PutRows(model.Latency, newRow(10, 20, 55))
		f.Source = f.live
		f.importBefore(30)
		f.connect(f.directory.Directory(), f.live)
		f.requireCode(f.verifyRows().Err(), errcode.ArchivedTestsHidden, 10)
		f.requireCode(f.runImport(false), errcode.ArchivedTestsHidden, 10)

		f.undoAll()
		f.live.Delete(model.Latency, 10)
		f.live.PutRows(model.Latency, newRow(11, 20, 55))
		f.requireExact(11)
	})
}

func TestCorrectionsAfterUndoAreImportedAndArchived(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.requireExact(10)
		f.undoAll()
		otherDevice := newRow(8, 8, 21)
		otherDevice.Serial = "b"
		f.live.PutRows(model.Latency, otherDevice, newRow(9, 9, 22), newRow(10, 20, 20))
		f.requireExact(10)
		f.connect(f.directory.Directory(), nil)
		f.requireExact(10)
	})
}
