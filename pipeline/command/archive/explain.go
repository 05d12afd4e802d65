package archive

import (
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/table"
)

// recordChange is a control record that differs from the last snapshot.
type recordChange struct {
	before, after *table.Row // nil for an added or a removed record
	columns       []string   // the changed columns, if there are both
	*kindActivity
}

// kindActivity is what the control database records about one kind since the last snapshot.
type kindActivity struct {
	snapshotTime string // in store.SnapshotTimeLayout, which sorts as text
	// The kind's row of fcc_legacy_import in the snapshot, and now.
	oldState, newState table.Row
	hasPass, hasUndo   bool
	// passColumns are those of the history. The import state has them for the current pass.
	passColumns []table.Column
}

// newKindActivity takes newState from a read after that of the other tables, so that it includes a concurrent pass.
func newKindActivity(kind model.Kind, archived, current snapshot, newStates []table.Row) *kindActivity {
	isOfKind := func(row table.Row) bool { return row.GetText("kind") == string(kind) }
	activity := &kindActivity{
		oldState: archived[importTable][slices.IndexFunc(archived[importTable], isOfKind)], newState: newStates[slices.IndexFunc(newStates, isOfKind)],
	}
	countUndone := func(passes []table.Row) (count int) {
		for _, pass := range passes {
			if isOfKind(pass) && pass.Get("undone_at") != nil {
				count++
			}
		}
		return count
	}
	activity.hasUndo = activity.newState.GetInt64("undo_from_pass_id") != 0 || countUndone(current[passTable]) > countUndone(archived[passTable])
	activity.hasPass = activity.hasUndo || activity.wasPassOpen() || activity.newState.GetInt64("pass_id") > activity.oldState.GetInt64("pass_id")
	return activity
}

func (a *kindActivity) wasPassOpen() bool {
	return a.oldState.GetText("state") != string(model.Completed)
}

// hasOnlyColumns reports whether the record still exists, and isAllowed holds for each changed column.
func (c *recordChange) hasOnlyColumns(isAllowed func(column string) bool) bool {
	return c.before != nil && c.after != nil && !slices.ContainsFunc(c.columns, func(column string) bool { return !isAllowed(column) })
}

// isNewDecision reports whether column is part of a decision, such as an undo, that was recorded since the snapshot.
func (c *recordChange) isNewDecision(column, prefix string) bool {
	return strings.HasPrefix(column, prefix) && c.before.Get(prefix+"at") == nil && c.after.GetText(prefix+"at") >= c.snapshotTime
}

func isAlwaysExplained(*recordChange) bool { return true }

func isAnchorChangeExplained(c *recordChange) bool {
	return c.before == nil && c.hasPass || c.after == nil && c.hasUndo
}

func isDeviceChangeExplained(c *recordChange) bool {
	// A pass after an undo can add a device again, with other values.
	return c.before == nil && c.hasPass || c.hasUndo
}

func isActivationChangeExplained(c *recordChange) bool {
	// Verification recomputes these columns from ClickHouse.
	isSummary := func(column string) bool {
		return column == "started_at" || column == "finished_at" || column == "device_count"
	}
	return isAnchorChangeExplained(c) || c.hasPass && c.hasOnlyColumns(isSummary)
}

func isExceptionChangeExplained(c *recordChange) bool {
	if c.before == nil {
		return c.after.GetText("added_at") >= c.snapshotTime
	}
	return c.hasOnlyColumns(func(column string) bool { return c.isNewDecision(column, "withdrawn_") })
}

func isPassChangeExplained(c *recordChange) bool {
	oldPassID := c.oldState.GetInt64("pass_id")
	if c.before == nil {
		passID := c.after.GetInt64("pass_id")
		return passID >= oldPassID && passID <= c.newState.GetInt64("pass_id") || c.hasUndo && (passID >= oldPassID || c.after.Get("undone_at") != nil)
	}
	wasCurrent := c.before.GetInt64("pass_id") == oldPassID
	wasOpen := c.before.GetText("state") != string(model.Completed)
	return c.hasOnlyColumns(func(column string) bool {
		if strings.HasPrefix(column, "undone_") {
			return c.isNewDecision(column, "undone_")
		}
		// The history copies the current pass from the import state, possibly later.
		isCopy := wasCurrent && c.after.GetText(column) == c.oldState.GetText(column)
		return isCopy || wasCurrent && c.wasPassOpen() || wasOpen && c.hasUndo
	})
}

// The other columns of the import state are the lease, the progress, and counts that every pass repeats.
var (
	identityColumns = []string{"recorded_zone", "recorded_reading"}
	markColumns     = []string{"watermark_day", "watermark_result_id", "stored_rows", "highest_pass_id"}
	// An exception takes the lease, which changes the state, and then recounts the backlog.
	leaseColumns = []string{"state", "owed_after", "owed_after_waiting"}
)

func isImportChangeExplained(c *recordChange) bool {
	return c.hasOnlyColumns(func(column string) bool {
		if slices.Contains(identityColumns, column) {
			return c.hasUndo || c.before.Get(column) == nil
		}
		isRecord := slices.Contains(markColumns, column) || table.FindColumn(c.passColumns, column) >= 0 && !slices.Contains(leaseColumns, column)
		return c.hasPass || !isRecord
	})
}
