package verify_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// importThreeRows stores ids 1 and 2 on May 1, and id 4 on May 2.
func (env *testEnv) importThreeRows() {
	env.t.Helper()
	env.addRows(1, "05-01", 1, 2)
	env.addRows(1, "05-02", 4)
	env.requireRun(run.Options{Before: parseDay("06-01")})
}

func TestDamageIsClassified(t *testing.T) {
	copyAs := func(id, passID int64, days model.LocalTime) func(*testEnv) {
		return func(env *testEnv) {
			env.copyStored(2, func(row *memstore.StoredRow) {
				row.ID = id
				row.Batch.Pass = passID
				row.Iteration++
				row.Start += days * model.Day
				row.StartedAt += int64(days * model.Day)
			})
		}
	}
	for name, test := range map[string]struct {
		damage   func(*testEnv)
		expected findings
	}{
		"lost": {
			func(env *testEnv) { env.loseStored(2) },
			findings{errcode.RowsMissing: {2}, errcode.RowsLost: {firstPassID}, errcode.ActivationsWrong: {1}},
		},
		"duplicated": {func(env *testEnv) { env.copyStored(2, func(*memstore.StoredRow) {}) }, findings{errcode.RowsDuplicated: {2}}},
		"duplicated with another value": {
			func(env *testEnv) { env.copyStored(2, func(row *memstore.StoredRow) { row.LatencyMs.Int64++ }) },
			findings{errcode.RowsDuplicated: {2}, errcode.RowsDifferent: {2}},
		},
		"id that no pass stored":    {copyAs(3, firstPassID, 0), findings{errcode.RowsExtra: {3}, errcode.RowsUnaccounted: {firstPassID}}},
		"id above the maximum id":   {copyAs(900, firstPassID, 0), findings{errcode.RowsExtra: {900}, errcode.RowsUnaccounted: {firstPassID}}},
		"row of an unrecorded pass": {copyAs(900, 77, 90), findings{errcode.RowsExtra: {900}, errcode.RowsUnaccounted: {77}, errcode.ActivationsWrong: {1}}},
		"swapped iterations": {
			func(env *testEnv) {
				env.editStored(func(row *memstore.StoredRow) { row.Iteration = 3 - row.Iteration }, 1, 2)
			},
			findings{errcode.IterationsWrong: {1, 2}},
		},
		"deleted from the source": {func(env *testEnv) { env.purgeSource(2) }, findings{errcode.SourceRowsDeleted: {2}}},
		"moved to another campaign": {
			func(env *testEnv) { env.editSource(func(row *model.Row) { row.Campaign.Int64 = 2 }, 4) }, findings{errcode.RowsDifferent: {4}},
		},
		"added to the source": {
			func(env *testEnv) {
				env.addRows(1, "05-01", 3, 5)
				env.addRows(1, "07-01", 6)
				env.source.PutRows(model.Latency, model.Row{ID: 7})
			},
			findings{errcode.RowsMissing: {3}, errcode.LateRowsMissing: {5}, errcode.RowsUnreadable: {7}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEnv(t, func(t *testing.T, env *testEnv) {
				env.importThreeRows()
				test.damage(env)
				assert.Equal(t, test.expected, collectFindings(env.verifyAll()))
			})
		})
	}
}

func TestControlRecordsAreComparedWithRows(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		for expected, edit := range map[string]func(*model.Activation){
			"started_at":    func(a *model.Activation) { a.StartedAt = a.StartedAt.Add(-time.Millisecond) },
			"finished_at":   func(a *model.Activation) { a.FinishedAt = time.Time{} },
			"device_count":  func(a *model.Activation) { a.DeviceCount++ },
			"window_end_at": func(a *model.Activation) { a.WindowEndAt = a.WindowStartAt },
			"domain_id":     func(a *model.Activation) { a.DomainID++ },
		} {
			report := env.withControl(editedControl{editActivation: edit}).verifyAll()
			assert.Equal(t, []verify.Finding{{ID: 1, Detail: expected}, {ID: 2, Detail: expected}}, report.Activations.First)
		}
		for _, edit := range []func([]model.Device) []model.Device{
			func([]model.Device) []model.Device { return nil },
			func(devices []model.Device) []model.Device {
				return append(devices, model.Device{AnchorID: 1, Serial: "b", CPEID: 2})
			},
		} {
			assert.Equal(t, findings{errcode.FleetsWrong: {1}}, collectFindings(env.withControl(editedControl{editFleets: edit}).verifyAll()))
		}
	})
}

func TestUnmeasuredDeviceOfLiveAnchorPasses(t *testing.T) {
	for _, addLiveRecord := range []func(env *testEnv, anchorID int64){
		func(env *testEnv, anchorID int64) { env.control.AddLiveActivation(anchorID) },
		func(env *testEnv, anchorID int64) {
			env.target.AddLiveRow(store.SortKey{AnchorID: anchorID, ActivationID: 900})
		},
	} {
		runWithEnv(t, func(t *testing.T, env *testEnv) {
			env.addRows(1, "06-01", 1)
			env.addRows(2, "06-01", 2)
			env.requireRun(run.Options{})
			env.control.AddDevice(model.Device{AnchorID: 1, Serial: "live", CPEID: 9})
			addLiveRecord(env, 2)
			assert.Equal(t, findings{errcode.FleetsWrong: {1}}, collectFindings(env.verifyAll()))
			addLiveRecord(env, 1)
			requirePass(t, env.verifyAll(), verify.Exact)
		})
	}
}

func TestOrdinarySourceChangesPass(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		env.source.SetGroups(model.Latency, model.Groups{Groups: []model.Group{{ID: 1, LocationID: model.NewNullInt64(9)}}})
		env.source.SetDevices([]model.CPE{{ID: 1, Serial: "replacement"}}, nil)
		env.source.PutRows(model.Latency, newRow(5, 1, "replacement", "06-02"))
		requireConclusion(t, env.requireRun(run.Options{}).Conclusion, verify.Exact)
		env.source.SetDevices(nil, nil)
		requirePass(t, env.verifyAll(), verify.Exact)
	})
}

func TestUnresolvedSerialExplainsOnlyItself(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		env.source.SetDevices([]model.CPE{{ID: 1, Serial: "replacement"}, {ID: 2, Serial: "b"}}, nil)
		env.source.PutRows(model.Latency, newRow(5, 1, "replacement", "06-02"), newRow(6, 1, "b", "06-02"), newRow(7, 1, "unknown", "06-02"))
		env.requireRun(run.Options{})

		env.source.SetDevices([]model.CPE{{ID: 1, Serial: "a"}, {ID: 2, Serial: "b"}}, nil)
		requirePass(t, env.verifyAll(), verify.Exact)
		withoutSecondDevice := func(devices []model.Device) []model.Device {
			return slices.DeleteFunc(devices, func(device model.Device) bool { return device.CPEID == 2 })
		}
		assert.Equal(t, findings{errcode.FleetsWrong: {1}}, collectFindings(env.withControl(editedControl{editFleets: withoutSecondDevice}).verifyAll()))

		env.source.SetDevices([]model.CPE{{ID: 2, Serial: "b"}, {ID: 3, Serial: "unknown"}}, nil)
		requirePass(t, env.verifyAll(), verify.Exact)
	})
}

func TestLostRowExplainsOneGapAndOneActivation(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		env.loseStored(1)
		assert.Equal(t, []int64{2}, collectFindings(env.verifyAll())[errcode.IterationsWrong])
		env.requireRun(run.Options{AcceptLoss: true})
		requirePass(t, env.verifyAll(), verify.Exact)

		for _, edit := range []func(*model.Activation){func(a *model.Activation) { a.DeviceCount++ }, func(a *model.Activation) { a.DeviceCount-- }} {
			assert.Equal(t, findings{errcode.ActivationsWrong: {1, 2}}, collectFindings(env.withControl(editedControl{editActivation: edit}).verifyAll()))
		}
		env.editStored(func(row *memstore.StoredRow) { row.Iteration = 2 }, 4)
		assert.Equal(t, findings{errcode.IterationsWrong: {1, 2, 4}}, collectFindings(env.verifyAll()))
	})
}

func TestSelections(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		env.addRows(1, "06-02", 6, 7)
		secondPass := verify.Selection{Passes: env.requireRun(run.Options{}).VerifiedPasses}
		env.addRows(1, "05-02", 3)
		env.addRows(2, "05-03", 8)
		assert.Equal(t, findings{errcode.RowsMissing: {3}}, collectFindings(env.verifySelection(verify.Selection{From: parseDay("05-02"), Before: parseDay("05-03")})))
		assert.Equal(t, findings{errcode.LateRowsMissing: {8}}, collectFindings(env.verifySelection(selectCampaign(2))))
		firstDay := verify.Selection{Before: parseDay("05-02")}
		assert.Equal(t, verify.Sums{SourceRows: 2, Stored: 2}, env.verifySelection(firstDay).Sums)

		// A row that has left the selection in the source is still compared.
		env.editSource(func(row *model.Row) { row.Start = parseDay("07-01") }, 1)
		assert.Equal(t, findings{errcode.RowsDifferent: {1}}, collectFindings(env.verifySelection(firstDay)))
		report := env.verifySelection(secondPass)
		requirePass(t, report, verify.Exact)
		assert.Equal(t, verify.Sums{SourceRows: 2, Stored: 2}, report.Sums)
	})
}

func TestExceptionAcceptsOnlyTheRecordedDifference(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		increment := func(row *model.Row) { row.LatencyMs.Int64++ }
		env.editSource(increment, 1)
		env.editSource(func(row *model.Row) { row.Serial = "" }, 2)
		env.purgeSource(4)
		env.source.PutRows(model.Latency, model.Row{ID: 5})
		env.addExceptions(1, 2, 4, 5)
		report := env.verifyAll()
		requirePass(t, report, verify.ExactApartFrom, "EXCEPTED_ROWS=1", "ACCEPTED_DIFFERENCES=3")
		assert.Equal(t, verify.Sums{SourceRows: 3, Stored: 2, Excepted: 1}, report.Sums)

		env.editSource(increment, 1, 2)
		env.editStored(func(row *memstore.StoredRow) { row.Status = model.NewNullInt64(1) }, 4)
		assert.Equal(t, findings{errcode.RowsDifferent: {1, 2}, errcode.RowsUnreadable: {2}, errcode.SourceRowsDeleted: {4}}, collectFindings(env.verifyAll()))

		env.loseStored(1)
		assert.Equal(t, []int64{1}, collectFindings(env.verifyAll())[errcode.RowsMissing], "an accepted difference excludes no row")
	})
}

func TestExceptionIsRefusedWhileRowCountsDiffer(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeRows()
		env.copyStored(2, func(row *memstore.StoredRow) {
			row.ID = 3
			row.Iteration = 3
		})
		editor := exception.NewEditor(env.config, env.control, model.Latency)
		_, err := editor.Add(t.Context(), []int64{3}, testAudit)
		require.ErrorIs(t, err, errcode.RowsUnaccounted)

		env.loseStored(2, 3)
		_, err = editor.Add(t.Context(), []int64{2}, testAudit)
		require.ErrorIs(t, err, errcode.RowsLost)
	})
}

// The source digest of a partly exact month must equal the stored digest of an import of that source.
func TestSourceDigestCoversExactlyTheSourceRows(t *testing.T) {
	var expected []verify.Month
	var finalRows []model.Row
	var actual *verify.Report
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		env.purgeSource(listIDs(1, 25)...)
		env.editSource(func(row *model.Row) { row.LatencyMs.Valid = false }, 30)
		env.addRows(1, "04-09", 61)
		env.copyStored(40, func(*memstore.StoredRow) {})
		finalRows = env.source.Rows(model.Latency)
		actual = env.verifyAll()
		assert.Equal(t, actual, env.verifyLatency(verify.Options{PartitionRows: 2, RowsInMemory: 1}))
		assert.Equal(t, []verify.Month{{Campaign: 1, TestID: new(int64(1)), Month: "1999-04", SourceRows: 36, StoredRows: 61}},
			env.verifyLatency(verify.Options{SkipDigests: true}).Months)
	})
	runWithEnv(t, func(_ *testing.T, env *testEnv) {
		env.source.PutRows(model.Latency, finalRows...)
		env.requireRun(run.Options{})
		expected = env.verifyAll().Months
	})
	assert.Equal(t, expected[0].StoredDigest, actual.Months[0].SourceDigest)
	assert.NotEqual(t, actual.Months[0].StoredDigest, actual.Months[0].SourceDigest)
}
