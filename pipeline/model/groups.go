package model

// TasksMatch reports whether the kind's tasks belong to resultGroupIDs, the groups that have its results. It is
// false only if neither most tasks nor most of those groups match: tasks may have been purged, and
// resultGroupIDs may come from a sample.
func (g Groups) TasksMatch(resultGroupIDs map[int64]bool) bool {
	taskGroupIDs := IndexBy(g.Durations, func(d GroupDuration) int64 { return d.GroupID })
	matchCount := 0
	for groupID := range taskGroupIDs {
		if resultGroupIDs[groupID] {
			matchCount++
		}
	}
	return len(resultGroupIDs) == 0 || matchCount > 0 && 2*matchCount >= min(len(taskGroupIDs), len(resultGroupIDs))
}
