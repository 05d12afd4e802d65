package archive

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

// ListUnexplainedChanges returns the control records that differ from the last snapshot in a way that no recorded
// pass, exception or undo explains. An archive without an update has none.
func (c Config) ListUnexplainedChanges(ctx context.Context) ([]model.ControlChange, error) {
	head, err := c.Archive.LoadHead()
	if err != nil || head.Number == 0 {
		return nil, err
	}
	policy := c.newControlPolicy()
	batches, err := readControlTables(ctx, c.Snapshots, policy)
	if err != nil {
		return nil, err
	}
	return c.compareWithSnapshot(ctx, policy, head, batches)
}

func (c Config) compareWithSnapshot(ctx context.Context, policy *retry.Policy, head model.ArchiveHead, batches map[string]*table.Batch) ([]model.ControlChange, error) {
	archived, err := readArchivedSnapshot(ctx, c.Archive)
	if err != nil {
		return nil, err
	}
	newStates, err := readControlTable(ctx, c.Snapshots, policy, &controlTables[0])
	if err != nil {
		return nil, err
	}
	if len(archived[importTable]) != len(model.Kinds()) || newStates.Len() != len(model.Kinds()) {
		// Without the states, such as after the loss of their file, nothing can be explained.
		return []model.ControlChange{{Table: importTable, Key: "its list of kinds", Change: "changed"}}, nil
	}
	current := snapshot{}
	for name, batch := range batches {
		current[name] = batch.ListRows()
	}
	comparison := snapshotComparison{activities: map[model.Kind]*kindActivity{}, kindsByAnchor: map[int64]model.Kind{}}
	for _, kind := range model.Kinds() {
		activity := newKindActivity(kind, archived, current, newStates.ListRows())
		activity.snapshotTime = head.CreatedAt.UTC().Format(store.SnapshotTimeLayout)
		activity.passColumns = batches[passTable].Columns
		comparison.activities[kind] = activity
	}
	for _, anchor := range slices.Concat(current[anchorTable], archived[anchorTable]) {
		comparison.kindsByAnchor[anchor.GetInt64("id")] = model.Kind(anchor.GetText("legacy_result_kind"))
	}
	for index := range controlTables {
		spec := &controlTables[index]
		comparison.compareTable(spec, archived[spec.Name], current[spec.Name])
	}
	return comparison.changes, nil
}

type snapshotComparison struct {
	activities    map[model.Kind]*kindActivity
	kindsByAnchor map[int64]model.Kind
	changes       []model.ControlChange
}

// compareTable merges two lists that are in key order.
func (s *snapshotComparison) compareTable(spec *controlTable, archived, current []table.Row) {
	for len(archived) > 0 || len(current) > 0 {
		order := len(current) - len(archived) // decides once one list is empty
		if len(archived) > 0 && len(current) > 0 {
			order = spec.compareKeys(archived[0], current[0])
		}
		var change recordChange
		if order <= 0 {
			change.before = &archived[0]
			archived = archived[1:]
		}
		if order >= 0 {
			change.after = &current[0]
			current = current[1:]
		}
		if order == 0 {
			change.columns = change.before.ListDifferentColumns(*change.after)
		}
		if order != 0 || len(change.columns) > 0 {
			s.addChange(spec, &change)
		}
	}
}

func (s *snapshotComparison) findKind(row table.Row) model.Kind {
	if row.Get("test_id") != nil {
		return s.kindsByAnchor[row.GetInt64("test_id")]
	}
	return model.Kind(row.GetText("kind") + row.GetText("legacy_result_kind"))
}

func (s *snapshotComparison) addChange(spec *controlTable, change *recordChange) {
	row := change.before
	if row == nil {
		row = change.after
	}
	kind := s.findKind(*row)
	change.kindActivity = s.activities[kind]
	if change.kindActivity == nil {
		kind = ""
		change.kindActivity = &kindActivity{oldState: *row, newState: *row}
	}
	if spec.isExplained(change) {
		return
	}
	var keyParts []string
	for _, column := range spec.Key {
		keyParts = append(keyParts, column+" "+row.GetText(column))
	}
	found := model.ControlChange{Kind: kind, Table: spec.Name, ID: row.GetInt64(spec.Key[0]), Key: strings.Join(keyParts, ", "), Change: "changed"}
	if change.before == nil {
		found.Change = "added"
	} else if change.after == nil {
		found.Change = "removed"
	}
	for _, column := range change.columns {
		found.Values = append(found.Values, model.ChangedValue{Column: column, Archived: formatField(*change.before, column), Current: formatField(*change.after, column)})
	}
	s.changes = append(s.changes, found)
}

func formatField(row table.Row, column string) string {
	switch {
	case row.Get(column) == nil:
		return "null"
	case row.Batch.FindVector(column).Class.IsNumeric():
		return row.GetText(column)
	}
	return fmt.Sprintf("%.200q", row.GetText(column))
}
