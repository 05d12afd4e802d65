package verify_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// importUntilMidMay stores ids 1 to 4 of six, and files a report.
func (env *testEnv) importUntilMidMay() *verify.Baseline {
	env.t.Helper()
	env.addRows(1, "04-10", 1)
	env.addRows(1, "04-30", 2)
	env.addRows(2, "04-11", 3)
	env.addRows(1, "05-05", 4)
	env.addRows(1, "05-20", 5)
	env.addRows(1, "06-05", 6)
	env.requireRun(run.Options{Before: parseDay("05-15")})
	return env.fileReport(verify.Options{})
}

func TestBaselineProvesPurgedRows(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		first := env.importUntilMidMay()
		env.addRows(1, "04-10", 7)
		env.requireRun(run.Options{})
		env.purgeSource(1, 2, 3, 4)
		assert.Equal(t, findings{errcode.SourceRowsDeleted: {1, 2, 3, 4}}, collectFindings(env.verifyAll()))
		report := env.verifyAgainst(first)
		requirePass(t, report, verify.Exact)
		assert.Equal(t, []int64{4, 7, 3}, []int64{report.ProvenByReport, report.StoredRows, report.Sums.Stored})

		second := env.fileReport(verify.Options{Baseline: first})
		env.purgeSource(5, 6, 7)
		assert.Equal(t, findings{errcode.RowsUnproven: {5, 6, 7}}, collectFindings(env.verifyAgainst(first)))
		assert.Equal(t, findings{errcode.RowsUnproven: {5, 6, 7}}, collectFindings(env.withoutSource().verifyAgainst(first)))
		assert.EqualValues(t, 7, env.verifyAgainst(second).ProvenByReport)
		requirePass(t, env.withoutSource().verifyAgainst(second), verify.Unchanged)
	})
}

func TestBaselineDetectsDamageOfPurgedRows(t *testing.T) {
	edit := func(change func(*memstore.StoredRow)) func(*testEnv) {
		return func(env *testEnv) { env.editStored(change, 2) }
	}
	for name, test := range map[string]struct {
		damage   func(*testEnv)
		expected errcode.Code
	}{
		"value":           {edit(func(row *memstore.StoredRow) { row.LatencyMs.Int64++ }), errcode.MonthsChanged},
		"fraction":        {edit(func(row *memstore.StoredRow) { row.Fraction = "19.5" }), errcode.MonthsChanged},
		"lost":            {func(env *testEnv) { env.loseStored(3) }, errcode.MonthsChanged},
		"duplicated":      {func(env *testEnv) { env.copyStored(3, func(*memstore.StoredRow) {}) }, errcode.MonthsChanged},
		"tier_unreadable": {edit(func(row *memstore.StoredRow) { row.Tier.Unreadable = true }), errcode.RowsDifferent},
		"iteration":       {edit(func(row *memstore.StoredRow) { row.Iteration++ }), errcode.IterationsWrong},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEnv(t, func(t *testing.T, env *testEnv) {
				baseline := env.importUntilMidMay()
				env.purgeSource(1, 2, 3)
				test.damage(env)
				require.ErrorIs(t, env.verifyAgainst(baseline).Err(), test.expected)
				require.ErrorIs(t, env.withoutSource().verifyAgainst(baseline).Err(), test.expected)
			})
		})
	}
}

func TestAcceptedLossExcusesOnlyItsMonths(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		baseline := env.importUntilMidMay()
		clearLatency := func(row *model.Row) { row.LatencyMs.Valid = false }
		// Id 3 is refilled with another value, and id 4 is edited on both sides.
		env.loseStored(3)
		env.editSource(clearLatency, 3, 4)
		env.editStored(func(row *memstore.StoredRow) { clearLatency(&row.Row) }, 4)
		env.requireRun(run.Options{AcceptLoss: true, Before: parseDay("05-15")})
		requirePass(t, env.verifyAll(), verify.Exact)
		assert.Equal(t, []verify.Finding{{ID: 1, Detail: "1999-05: its 1 rows have another digest"}}, env.verifyAgainst(baseline).ChangedMonths.First)

		april := verify.Options{Before: parseDay("05-01"), Baseline: baseline}
		requirePass(t, env.verifyLatency(april), verify.ExactApartFrom, "ACCEPTED_MONTHS=1")
		april.Baseline = env.fileReport(april)
		report := env.verifyLatency(april)
		requirePass(t, report, verify.ExactApartFrom, "ACCEPTED_MONTHS=1")
		assert.Equal(t, []verify.MonthID{{Campaign: 2, Month: "1999-04"}}, report.AcceptedMonths)
		april.Campaign = model.NewNullInt64(1)
		requirePass(t, env.verifyLatency(april), verify.Exact)
	})
}

func TestBaselineMonthMayLackOnlyAccountedRows(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		baseline := env.importUntilMidMay()
		env.loseStored(2)
		env.editSource(func(row *model.Row) { row.Serial = "" }, 2)
		require.ErrorIs(t, errors.Join(env.runJob(run.Options{AcceptLoss: true}).Errors...), errcode.RowsUnreadable)
		env.addExceptions(2)
		env.addRows(1, "04-12", 7)
		env.requireRun(run.Options{})
		report := env.verifyAgainst(baseline)
		assert.Equal(t, verify.ExactApartFrom, report.Result)
		assert.Equal(t, []verify.MonthID{{Campaign: 1, Month: "1999-04"}}, report.AcceptedMonths)

		env.loseStored(1)
		env.purgeSource(1)
		assert.Equal(t, []verify.Finding{{ID: 1, Detail: "1999-04: the report has 2 rows, and ClickHouse 0 and 1 newer ones"}},
			env.verifyAgainst(baseline).ChangedMonths.First)
	})
}

// undoPasses undoes fromPass and all later passes, and confirms onlyCopyCount only copies.
func (env *testEnv) undoPasses(fromPass, onlyCopyCount int64) {
	env.t.Helper()
	command := undo.Undo{Config: env.config, Control: env.control, Target: env.target, IsImportEnabled: true}
	command.OpenSource = func(model.Views) (store.Source, error) { return env.source, nil }
	_, err := command.Run(env.t.Context(), undo.Request{Kind: model.Latency, FromPass: fromPass, OnlyCopies: onlyCopyCount, Audit: testAudit})
	require.NoError(env.t, err)
}

func TestBaselineAfterRestoredControlDatabase(t *testing.T) {
	const secondPassID = firstPassID + 2
	addLateRow := func(env *testEnv) { env.addRows(1, "05-07", 9) }
	addOutOfOrderRow := func(env *testEnv) { env.addRows(1, "05-07", 3) }
	editRow := func(env *testEnv) { env.editSource(func(row *model.Row) { row.LatencyMs.Int64++ }, 4) }
	replaceRow := func(env *testEnv) {
		env.purgeSource(4)
		addLateRow(env)
	}
	changedMonth := []string{"ACCEPTED_MONTHS=1"}
	deletedRow := []string{"DELETED_BY_UNDO=1", "ACCEPTED_MONTHS=1"}
	for name, test := range map[string]struct {
		changeSource  func(*testEnv)
		onlyCopyCount int64
		// If isTargetRestored is set, ClickHouse is restored too, so that no undo is recorded.
		isTargetRestored, lacksMaxID bool
		expectedExcuses              []string
		expectsFailure               bool
	}{
		"a late row":                          {changeSource: addLateRow},
		"a late row, and no maxId":            {changeSource: addLateRow, lacksMaxID: true, expectedExcuses: changedMonth},
		"an out-of-order row":                 {changeSource: addOutOfOrderRow, expectedExcuses: changedMonth},
		"an edited row":                       {changeSource: editRow, onlyCopyCount: 1, expectedExcuses: deletedRow},
		"a purged row":                        {changeSource: replaceRow, onlyCopyCount: 1, expectedExcuses: deletedRow},
		"no undo, and a late row":             {changeSource: addLateRow, isTargetRestored: true},
		"no undo, and an edited row":          {changeSource: editRow, isTargetRestored: true, expectedExcuses: changedMonth},
		"no undo, and a purged row":           {changeSource: replaceRow, isTargetRestored: true, expectsFailure: true},
		"no undo, a purged row, and no maxId": {changeSource: replaceRow, isTargetRestored: true, lacksMaxID: true, expectsFailure: true},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEnv(t, func(t *testing.T, env *testEnv) {
				env.addRows(1, "04-10", 1, 2)
				env.requireRun(run.Options{Before: parseDay("05-01")})
				restoreControl := env.control.Backup()
				env.addRows(1, "05-05", 4, 5)
				env.requireRun(run.Options{})
				text := env.encodeReport(verify.Options{})
				if test.lacksMaxID {
					text = bytes.Replace(text, []byte(`"maxId":5,`), nil, 1)
				}
				baseline, err := verify.ReadBaseline(bytes.NewReader(text))
				require.NoError(t, err)

				restoreControl()
				test.changeSource(env)
				if test.isTargetRestored {
					env.loseStored(4, 5)
				} else {
					env.undoPasses(secondPassID, test.onlyCopyCount)
				}
				env.requireRun(run.Options{})
				report := env.verifyAgainst(baseline)
				switch {
				case test.expectsFailure:
					assert.Equal(t, findings{errcode.MonthsChanged: {1}}, collectFindings(report))
				case test.expectedExcuses == nil:
					requirePass(t, report, verify.Exact)
				default:
					requirePass(t, report, verify.ExactApartFrom, test.expectedExcuses...)
					assert.Equal(t, []verify.MonthID{{Campaign: 1, Month: "1999-05"}}, report.AcceptedMonths)
				}

				// April was not imported again, so nothing excuses an edit of both sides.
				env.editSource(func(row *model.Row) { row.LatencyMs.Int64++ }, 1)
				env.editStored(func(row *memstore.StoredRow) { row.LatencyMs.Int64++ }, 1)
				report = env.verifyLatency(verify.Options{Before: parseDay("05-01"), Baseline: baseline})
				assert.Equal(t, findings{errcode.MonthsChanged: {1}}, collectFindings(report))
			})
		})
	}
}

func TestFilteredBaselineProvesOnlyItsRows(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importUntilMidMay()
		baseline := env.fileReport(verify.Options{Campaign: model.NewNullInt64(1), From: parseDay("04-20")})
		env.purgeSource(listIDs(1, 6)...)
		report := env.verifyAgainst(baseline)
		assert.Equal(t, findings{errcode.RowsUnproven: {1, 3}}, collectFindings(report))
		assert.EqualValues(t, 2, report.ProvenByReport)
	})
}

func TestInvalidBaselinesAreRefused(t *testing.T) {
	runWithEnv(t, func(t *testing.T, env *testEnv) {
		env.importUntilMidMay()
		valid := string(env.encodeReport(verify.Options{}))
		ofOnePass := string(env.encodeReport(verify.Options{Passes: []int64{firstPassID}}))
		env.purgeSource(1)
		failed := string(env.encodeReport(verify.Options{}))
		for text, expected := range map[string]errcode.Code{
			failed: errcode.BaselineFailed,
			strings.ReplaceAll(failed, `"ok":false`, `"ok":true`): errcode.BaselineFailed,
			ofOnePass:            errcode.BaselinePartial,
			"":                   errcode.BaselineEmpty,
			valid[:len(valid)/2]: errcode.BaselineInvalid,
			valid + valid:        errcode.BaselineHasOtherText,
			`{"ok": true}`:       errcode.BaselineInvalid,
			strings.Replace(valid, `"storedDigest":"`, `"storedDigest":"0`, 1): errcode.BaselineInvalid,
		} {
			_, err := verify.ReadBaseline(strings.NewReader(text))
			require.ErrorIs(t, err, expected, text)
		}
		baseline, err := verify.ReadBaseline(strings.NewReader(strings.Replace(valid, `"UTC"`, `"America/Chicago"`, 1)))
		require.NoError(t, err)
		_, err = verify.RunKind(t.Context(), env.config, model.Latency, verify.Options{Baseline: baseline})
		require.ErrorIs(t, err, errcode.BaselineZoneDiffers)
	})
}
