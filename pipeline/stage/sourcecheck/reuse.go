package sourcecheck

import (
	"context"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/stage/read"
)

const (
	// This many consecutive rows with another start or device are no manual edits.
	minChangedStreak = 8
	// The same applies to this many, if they are all that were compared, or are the highest ids and have other starts.
	minChangedRows = 3
)

// CheckStoredRows compares a sample of stored rows with the source, over every stored column. It returns an error
// with the code SourceChanged or IDsReused if their ids now identify other tests. index describes the reader given to New.
func (c *Checker) CheckStoredRows(ctx context.Context, index *read.TargetIndex) error {
	if c.reader == nil {
		return nil
	}
	spans, err := index.ListSpansWithin(ctx, c.reader)
	if err != nil || len(spans) == 0 {
		return err
	}
	defer c.reader.Retry.Meter.StartTimer("survey")()
	result, err := c.takeSample(ctx, spans)
	if err != nil {
		return err
	}
	changedIDs := result.listIDs(deviceEdited, startEdited, otherTest)
	reusedIDs := result.listReusedIDs()
	c.hasStoredTest = len(changedIDs) < len(result)
	c.hasRedatedTest = len(result.listIDs(startEdited)) > 0
	table := c.reader.Kind.SourceTable()
	switch {
	case c.hasStoredTest && len(reusedIDs) > 0:
		return errcode.IDsReused.Errorf(c.newValues(reusedIDs), "%d stored id(s) identify other tests in %s, as after a restore from a backup: %s. "+
			"Those tests cannot be stored under these ids; nothing was stored", len(reusedIDs), table, formatIDs(reusedIDs))
	case !c.hasStoredTest && (len(reusedIDs) > 0 || len(changedIDs) >= minChangedRows), result.getLongestChangedStreak() >= minChangedStreak:
		return errcode.SourceChanged.Errorf(c.newValues(changedIDs), "%s is not the table that was imported: stored ids have another campaign, serial or start_date, "+
			"among them %s; nothing was stored", table, formatIDs(changedIDs))
	}
	c.editedIDs = result.listIDs(valuesEdited, deviceEdited, startEdited)
	return nil
}

// listReusedIDs returns the ids of other tests. A device may measure the same values again, so
// these include the highest ids if enough of them have another start.
func (s sample) listReusedIDs() []int64 {
	reusedIDs := s.listIDs(otherTest)
	var streak int
	var redatedIDs []int64
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(s))) {
		if s[id] < startEdited {
			break
		}
		streak++
		if s[id] == startEdited {
			redatedIDs = append(redatedIDs, id)
		}
	}
	if streak >= minChangedRows || streak > len(redatedIDs) && len(reusedIDs) > 0 {
		reusedIDs = append(reusedIDs, redatedIDs...)
		slices.Sort(reusedIDs)
	}
	return reusedIDs
}

func (s sample) getLongestChangedStreak() (maxLength int) {
	var streak int
	for _, id := range slices.Sorted(maps.Keys(s)) {
		if s[id].isStoredTest() {
			streak = 0
		} else if s[id] != accepted {
			streak++
		}
		maxLength = max(maxLength, streak)
	}
	return maxLength
}
