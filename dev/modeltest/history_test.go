package modeltest

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fccimport/fccimport/pipeline/model"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		must(0, flag.Set(name, value))
	}
	os.Exit(m.Run())
}

// runHistory runs history after a first import, and then recovers. It returns the first violation, with a trace.
func runHistory(t *testing.T, history []operation, removedGuard guard, events map[string]int) (err error) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(removedGuard, filepath.Join(t.TempDir(), "archive"), events)
		defer func() {
			if value := recover(); value != nil {
				failure, isViolation := value.(violation)
				if !isViolation {
					panic(value)
				}
				err = fmt.Errorf("%w\n%s", failure.error, strings.Join(w.trace, "\n"))
			}
		}()
		for _, op := range history {
			w.applyOperation(op)
		}
		for _, kind := range model.Kinds() {
			w.logf("- recover %s", kind)
			w.recoverKind(kind)
		}
	})
	return err
}

func TestGeneratedHistories(t *testing.T) {
	events := map[string]int{}
	rapid.Check(t, func(generator *rapid.T) {
		if err := runHistory(t, historyGenerator.Draw(generator, "history"), "", events); err != nil {
			generator.Fatal(err)
		}
	})
	for _, event := range slices.Sorted(maps.Keys(events)) {
		t.Logf("%7d %s", events[event], event)
	}
	for _, event := range []string{"verdict EXACT", "verdict EXACT_APART_FROM", "verdict NOT_EXACT", "only copy deleted", "archive update", "advice for ROWS_LOST"} {
		assert.Positive(t, events[event], event)
	}
}

func TestGeneratedHistoryFailsWithoutEachGuard(t *testing.T) {
	const maxHistories = 3000
	// The search begins at a seed that is known to show the symptom, which is a pattern of the violated property.
	for _, test := range []struct {
		removedGuard guard
		symptom      string
		firstSeed    int
	}{
		{undoRowComparison, "only copies, but .* were confirmed", 0},
		{undoValueComparison, "only copies, but .* were confirmed", 0},
		{undoSecondCount, "only copies, but .* were confirmed", 56},
		{undoRecordComparison, "only copies, but .* were confirmed", 0},
		{undoCancellation, "undo --cancel returned", 8},
		{undoLossRecord, `verdict is "exact", expected .* gone rows`, 0},
		{verifyValueCheck, `the verdict is "exact", but`, 0},
		{rowAccounting, "run succeeded, but", 9},
		{lossRecord, "run did not accept the loss", 4},
		{backlogRecord, `verdict is "exact", expected .* gone rows`, 492},
		{renumberingCheck, "run stored .* twice", 41},
		{reusedIDCheck, "run succeeded although ids were reused", 13},
	} {
		t.Run(string(test.removedGuard), func(t *testing.T) {
			symptom := regexp.MustCompile("^.*" + test.symptom)
			for seed := test.firstSeed; seed < test.firstSeed+maxHistories; seed++ {
				history := historyGenerator.Example(seed)
				if err := runHistory(t, history, test.removedGuard, map[string]int{}); err != nil && symptom.MatchString(err.Error()) {
					require.NoError(t, runHistory(t, history, "", map[string]int{}), "seed %d fails with the guard too", seed)
					t.Logf("seed %d: %s", seed, symptom.FindString(err.Error()))
					return
				}
			}
			t.Errorf("%d histories passed", maxHistories)
		})
	}
}

// Each of these shrunk histories once violated a property.
func TestRegressionHistories(t *testing.T) {
	const kind = model.Latency
	firstRun := operation{runImport, kind, 0, 0, 0, 0}
	acceptLoss := operation{runImport, kind, 0, 0, 1, 0}
	update := operation{updateArchive, kind, 0, 0, 0, 0}
	damageFirstRow := operation{damageRow, kind, 0, 1, 0, 0}
	for name, history := range map[string][]operation{
		"loss while a pass without rows is unfinished": {firstRun, {runImport, kind, 0, 0, 0, 2}, {loseRows, kind, 5, 2, 0, 0}, acceptLoss},
		"deduplication token reused after a restored control database": {
			firstRun, {undoPasses, kind, 9, 4, 2, 10}, {runImport, kind, 6, 2, 0, 11}, {backUpControl, model.Speed, 2, 3, 0, 13},
			{runImport, kind, 2, 8, 5, 0}, {loseRows, kind, 4, 4, 7, 0}, {backUpControl, kind, 1, 5, 7, 0},
		},
		"undone refill": {
			firstRun, {loseRows, kind, 3, 9, 0, 0}, {purgeRows, kind, 11, 2, 0, 0}, acceptLoss, {undoPasses, kind, 1, 4, 4, 0}, acceptLoss,
		},
		"undo before the search for lost rows": {
			firstRun, {reuseIDs, kind, 0, 3, 0, 0}, {loseRows, kind, 0, 5, 0, 0}, acceptLoss, {undoPasses, kind, 6, 1, 2, 0},
		},
		"archived and renumbered rows": {firstRun, {updateArchive, kind, 0, 0, 0, 0}, {undoPasses, kind, 10, 4, 2, 0}, {renumberRows, kind, 0, 5, 0, 0}},
		"restored rows without their records": {
			firstRun, {backUpTarget, kind, 0, 0, 0, 0}, {undoPasses, kind, 10, 1, 4, 8}, {backUpTarget, kind, 0, 0, 0, 0}, {renumberRows, kind, 0, 5, 0, 0},
		},
		"canceled undo of an unrecorded pass": {
			firstRun, {advanceClock, kind, 0, 1, 0, 0}, {backUpControl, kind, 0, 0, 0, 0}, firstRun, {backUpControl, kind, 0, 0, 0, 0},
			{runImport, model.Speed, 0, 0, 0, 4}, {undoPasses, kind, 0, 9, 1, 6}, {cancelUndo, kind, 0, 0, 0, 0},
		},
		"lost rows of an undone backfill": {
			firstRun, acceptLoss, {addLateRow, kind, 1, 0, 0, 0}, firstRun, {loseRows, kind, 2, 6, 0, 0}, {reuseIDs, kind, 0, 10, 0, 0}, {undoPasses, kind, 3, 2, 3, 0},
		},
		"renumbered row that was archived while its stored copy was damaged": {firstRun, {renumberRows, kind, 0, 1, 0, 0}, damageFirstRow, update},
		"the same after its old id was archived":                             {firstRun, update, {renumberRows, kind, 0, 1, 0, 0}, damageFirstRow, update},
		"archived ids reused after an undo":                                  {firstRun, update, {undoPasses, kind, 10, 4, 2, 0}, {reuseIDs, kind, 0, 3, 0, 0}, {advanceClock, kind, 0, 2, 0, 0}, firstRun},
		"archived ids reused after a loss":                                   {firstRun, update, {loseRows, kind, 5, 2, 0, 0}, {reuseIDs, kind, 0, 3, 0, 0}, acceptLoss, update},
		"wider undo after one that cannot be canceled": {
			firstRun, firstRun, {purgeRows, kind, 0, 8, 0, 0}, {undoPasses, kind, 1, 5, 4, 8}, {undoPasses, kind, 0, 3, 2, 6},
		},
		"lost refill of a restored and purged row": {
			firstRun, {backUpTarget, kind, 0, 0, 0, 0}, {loseRows, kind, 0, 2, 0, 0}, acceptLoss, {purgeRows, kind, 0, 2, 0, 0}, {backUpTarget, kind, 0, 0, 0, 0},
		},
		"undo of a lost refill whose row was restored": {
			firstRun, {backUpTarget, kind, 0, 0, 0, 0}, {loseRows, kind, 2, 1, 0, 0}, acceptLoss, {backUpTarget, kind, 0, 0, 0, 0}, {undoPasses, kind, 1, 2, 2, 0},
		},
		"duplicate in a pending batch": {{runImport, kind, 0, 0, 4, 7}, {damageRow, kind, 10, 1, 1, 0}},
	} {
		assert.NoError(t, runHistory(t, history, "", map[string]int{}), name)
	}
}
