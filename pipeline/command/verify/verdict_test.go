package verify_test

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// importThreeDays stores ids 1 to 60, 20 a day from April 1. The first day is of device "b".
func (env *testEnv) importThreeDays() {
	env.t.Helper()
	for _, id := range listIDs(1, 20) {
		env.source.PutRows(model.Latency, newRow(id, 1, "b", "04-01"))
	}
	env.addRows(1, "04-02", listIDs(21, 40)...)
	env.addRows(1, "04-03", listIDs(41, 60)...)
	requireConclusion(env.t, env.requireRun(run.Options{Before: parseDay("05-01")}).Conclusion, verify.Exact)
}

func TestBacklogThatLeavesTheSourceIsInEveryVerdict(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		env.addRows(1, "04-02", 61, 62, 63, 64)
		require.ErrorIs(t, env.runJob(run.Options{NoBackfill: true}).Errors[0], errcode.BacklogRemains)
		assert.Equal(t, findings{errcode.LateRowsMissing: {61, 62, 63, 64}}, collectFindings(env.verifyAll()))

		env.purgeSource(61, 62, 63)
		assert.EqualValues(t, 3, env.verifyAll().CountExcused(verify.NeverStored), "before any pass has seen the purge")
		requireConclusion(t, env.requireRun(run.Options{}).Conclusion, verify.ExactApartFrom, "NEVER_STORED=3")
		requireConclusion(t, env.requireRun(run.Options{}).Conclusion, verify.NothingCompared, "NEVER_STORED=3")
		requirePass(t, env.verifySelection(selectCampaign(1)), verify.ExactApartFrom, "NEVER_STORED=3")
		requirePass(t, env.withoutSource().verifyAgainst(env.fileReport(verify.Options{})), verify.Unchanged, "NEVER_STORED=3")
	})
}

func TestPermanentLossIsInEveryVerdict(t *testing.T) {
	for name, lostIDs := range map[string][]int64{"a whole day and device": listIDs(1, 20), "parts of two days": listIDs(31, 50)} {
		t.Run(name, func(t *testing.T) {
			runWithEnv(t, func(t *testing.T, env *testEnv) {
				env.importThreeDays()
				baseline := env.fileReport(verify.Options{})
				env.loseStored(lostIDs...)
				env.purgeSource(lostIDs...)
				require.ErrorIs(t, env.verifyAll().Err(), errcode.RowsLost)
				require.ErrorIs(t, env.verifySelection(selectCampaign(1)).Err(), errcode.RowsLost)

				requireConclusion(t, env.requireRun(run.Options{AcceptLoss: true}).Conclusion, verify.NothingCompared, "LOST_PERMANENTLY=20")
				report := env.verifyAll()
				requirePass(t, report, verify.ExactApartFrom, "LOST_PERMANENTLY=20")
				assert.Equal(t, "exact apart from 20 row(s) lost permanently", report.Verdict)
				requirePass(t, env.verifyAgainst(baseline), verify.ExactApartFrom, "LOST_PERMANENTLY=20", "ACCEPTED_MONTHS=1")

				env.addRows(1, "12-31", 70)
				env.addRows(1, "06-01", 71)
				requireConclusion(t, env.requireRun(run.Options{}).Conclusion, verify.ExactApartFrom, "LOST_PERMANENTLY=20")
				requirePass(t, env.verifySelection(verify.Selection{From: parseDay("06-01")}), verify.Exact)
			})
		})
	}
}

func TestRefilledLossDoesNotExcuseAnother(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		env.addRows(1, "05-02", listIDs(61, 90)...)
		passID := env.requireRun(run.Options{}).VerifiedPasses[0]
		env.loseStored(listIDs(1, 24)...)
		env.requireRun(run.Options{AcceptLoss: true})
		requirePass(t, env.verifyAll(), verify.Exact)

		env.loseStored(listIDs(76, 90)...)
		assert.Equal(t, []int64{passID}, collectFindings(env.verifySelection(verify.Selection{Passes: []int64{passID}}))[errcode.RowsLost])
	})
}

func TestDuplicateDoesNotHideMissingNeighbor(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.addRows(1, "04-01", 1, 2)
		env.addRows(2, "04-01", 3, 4)
		env.requireRun(run.Options{})
		env.loseStored(2)
		env.copyStored(3, func(*memstore.StoredRow) {})
		assert.Equal(t, verify.NotExact, env.verifySelection(selectCampaign(1)).Result)
		assert.Equal(t, []int64{3}, collectFindings(env.verifySelection(selectCampaign(2)))[errcode.RowsDuplicated])
	})
}

func TestExitRule(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		verifyBoth := func(selection verify.Selection) error {
			return env.verifyKinds(model.Kinds(), verify.Options{Selection: selection}).Err()
		}
		require.ErrorIs(t, verifyBoth(verify.Selection{}), errcode.NothingCompared)
		env.importThreeDays()
		require.NoError(t, verifyBoth(verify.Selection{}), "a kind without rows")
		require.ErrorIs(t, verifyBoth(selectCampaign(11)), errcode.NothingCompared)

		speedRow := newRow(1, 1, "a", "12-31")
		speedRow.Direction = model.Download
		env.source.PutRows(model.Speed, speedRow)
		require.NoError(t, verifyBoth(verify.Selection{}), "yesterday's row is not due")
		speedRow.Start -= model.Day
		env.source.PutRows(model.Speed, speedRow)
		require.ErrorIs(t, verifyBoth(verify.Selection{}), errcode.KindNotImported)
		require.ErrorIs(t, verifyBoth(selectCampaign(1)), errcode.KindNotImported)
	})
}

func TestExceptionsStayInTheVerdictAfterAPurge(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		env.purgeSource(listIDs(1, 5)...)
		env.editSource(func(row *model.Row) { row.LatencyMs.Int64++ }, 30)
		env.source.PutRows(model.Latency, newRow(61, 1, "", "04-01"))
		env.addExceptions(1, 2, 3, 4, 5, 30, 61)
		expected := []string{"EXCEPTED_ROWS=1", "ACCEPTED_DIFFERENCES=6"}
		report := env.verifyAll()
		requirePass(t, report, verify.ExactApartFrom, expected...)
		assert.Equal(t, []int64{1, 2, 3, 4, 5, 30}, report.Months[0].AcceptedIDs)
		requirePass(t, env.verifySelection(verify.Selection{Passes: []int64{firstPassID}}), verify.ExactApartFrom, expected...)

		text := env.encodeReport(verify.Options{})
		// Version 0.2.0 listed the accepted ids only as ranges.
		baseline, err := verify.ReadBaseline(bytes.NewReader(bytes.ReplaceAll(text, []byte(`"acceptedIds"`), []byte(`"absent"`))))
		require.NoError(t, err)
		env.purgeSource(30, 61)
		requirePass(t, env.verifyAgainst(baseline), verify.ExactApartFrom, expected...)
		env.withdrawExceptions(1, 30)
		baseline = env.fileReport(verify.Options{Baseline: baseline})
		requirePass(t, env.withoutSource().verifyAgainst(baseline), verify.Unchanged, expected...)
	})
}

func TestFullVerificationReleasesUnverifiedPasses(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		// This is the state after a kill between the pass and its verification.
		require.NoError(t, env.control.RequireVerification(t.Context(), model.Latency, firstPassID))
		requirePass(t, env.verifySelection(selectCampaign(1)), verify.Exact)
		readOnly := env.withControl(editedControl{writeErr: errors.New("UPDATE command denied")})
		assert.Len(t, readOnly.verifyAll().Notes, 1)
		baseline := readOnly.fileReport(verify.Options{})

		env.purgeSource(listIDs(1, 20)...)
		assert.Equal(t, verify.NotExact, env.verifyAll().Result)
		require.ErrorIs(t, env.runJob(run.Options{}).Errors[0], errcode.SourceRowsDeleted)
		requirePass(t, env.verifyAgainst(baseline), verify.Exact)
		assert.Empty(t, env.requireRun(run.Options{}).VerifiedPasses)
	})
}

func TestAdviceNamesUndoOnlyIfTheSourceHasEveryTest(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		env.editStored(func(row *memstore.StoredRow) { row.LatencyMs.Int64 = 1 }, 30)
		assert.Contains(t, advice.FormatError(env.verifyAll().Err()), "undo --kind latency --from-pass 2")
		assert.NotContains(t, advice.FormatError(env.verifySelection(verify.Selection{From: parseDay("04-02")}).Err()), "undo")

		env.editSource(func(row *model.Row) { row.Serial = "b" }, 31)
		assert.NotContains(t, advice.FormatError(env.verifyAll().Err()), "undo")
		env.purgeSource(31)
		assert.NotContains(t, advice.FormatError(env.verifyAll().Err()), "undo")
	})
}

func TestEveryFindingHasAdvice(t *testing.T) {
	for _, category := range new(verify.Report).Categories() {
		assert.NotEmpty(t, advice.FormatFix(category.Code, errcode.Values{}), category.Code)
	}
	assert.Contains(t, advice.FormatFix(errcode.LateRowsMissing, errcode.Values{}), "`fccimport run`")
}

func TestEmptyControlDatabaseIsRefusedWithTheStoredCount(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		env.config.Control = memstore.NewControl()
		_, err := verify.Run(t.Context(), env.config, verify.Request{Kinds: model.Kinds()})
		require.ErrorIs(t, err, errcode.RowsUnaccounted)
		assert.EqualValues(t, 60, errcode.Find(err).Count)
		assert.NotContains(t, advice.FormatError(err), "undo")
	})
}

func TestControlCheckFailsTheReport(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importThreeDays()
		check := func(context.Context, model.Kind) ([]verify.Finding, error) { return []verify.Finding{{ID: 7}}, nil }
		report := env.verifyLatency(verify.Options{ControlChecks: []verify.ControlCheck{check}})
		assert.Equal(t, findings{errcode.ControlRecordsWrong: {7}}, collectFindings(report))
		tasks, err := env.control.ListCurrentTasks(t.Context())
		require.NoError(t, err)
		outcomes := map[model.TaskOutcome]int{}
		for _, task := range tasks {
			outcomes[task.Outcome]++
		}
		assert.Equal(t, map[model.TaskOutcome]int{model.TaskSucceeded: 1, model.TaskFailed: 1}, outcomes)
	})
}

func TestContradictoryOptionsAreRefused(t *testing.T) {
	passes := verify.Selection{Passes: []int64{firstPassID}}
	for _, test := range []struct {
		kinds    []model.Kind
		options  verify.Options
		expected errcode.Code
	}{
		{latencyOnly, verify.Options{From: parseDay("04-02"), Before: parseDay("04-02")}, errcode.DateRangeEmpty},
		{model.Kinds(), verify.Options{Selection: passes}, errcode.PassNeedsKind},
		{latencyOnly, verify.Options{Selection: passes, Baseline: new(verify.Baseline)}, errcode.PassSelectionCombined},
		{latencyOnly, verify.Options{Passes: passes.Passes, From: parseDay("04-01")}, errcode.PassSelectionCombined},
		{latencyOnly, verify.Options{From: parseDay("04-02"), Baseline: new(verify.Baseline)}, errcode.PartialMonthSelected},
		{latencyOnly, verify.Options{Selection: passes}, errcode.PassNotCompleted},
	} {
		runWithEnv(t, func(t *testing.T, env *testEnv) {
			_, err := verify.Run(t.Context(), env.config, verify.Request{Kinds: test.kinds, Options: test.options})
			assert.ErrorIs(t, err, test.expected)
		})
	}
}
