package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// classifier turns the matches and mismatches of one goroutine into sums and findings.
type classifier struct {
	in       *input
	stored   *scanResult
	result   *compareResult
	comparer compare.Comparer
	months   monthCache
	baseline *baselineKind
	// Rows before dueBefore would be imported by a pass that started now.
	dueBefore model.LocalTime

	compareFacts // of the current chunk
}

func (c *classifier) Begin() { c.compareFacts = newCompareFacts() }

func (c *classifier) End(context.Context) error {
	c.result.mutex.Lock()
	defer c.result.mutex.Unlock()
	c.result.merge(&c.compareFacts)
	return nil
}

func (c *classifier) AddMatch(row *model.Row, stored *bulk.Group) {
	c.countSourceRow(row)
	group := c.stored.groups[stored.Tag]
	if !group.hasInvalidColumn && !c.isAtOrAfterWatermark(row) {
		c.report.Sums.Stored++
		c.exactRows[stored.Tag]++
		return
	}
	c.inexactIDs.Add(row.ID)
	if group.hasInvalidColumn {
		c.report.Different.addFinding(row.ID, "")
	} else {
		c.report.Extra.addFinding(row.ID, "stored, though at or after the watermark")
	}
	c.addStoredSourceRow(row, false)
}

func (c *classifier) AddMismatch(mismatch *bulk.Mismatch) {
	status := mismatch.Status()
	if status == bulk.OnlyInSource {
		c.addUnstoredRows(mismatch.Unmatched)
		return
	}
	if status == bulk.Duplicated {
		c.report.Duplicated.addFinding(mismatch.ID, fmt.Sprintf("%d copies", len(mismatch.Stored)))
	}
	if status != bulk.RepeatedInSource {
		c.inexactIDs.Add(mismatch.ID)
	}
	if mismatch.Match == nil && len(mismatch.Unmatched) == 0 {
		c.addOnlyStoredRow(mismatch)
	} else {
		c.addDifferingRows(mismatch)
	}
}

func (c *classifier) countSourceRow(row *model.Row) {
	c.report.Sums.SourceRows++
	if row.FromArchive {
		c.report.ArchivedRows++
	}
}

func (c *classifier) isAtOrAfterWatermark(row *model.Row) bool {
	return row.Start >= max(c.in.records.state.Watermark, model.MinLocalTime)
}

// addUnstoredRows classifies the source rows of one id that is not stored.
func (c *classifier) addUnstoredRows(rows []model.Row) {
	sums := &c.report.Sums
	var missingRow *model.Row
	var missingCount int64
	for i := range rows {
		row := &rows[i]
		if !c.in.containsCampaign(row.Campaign) || row.Start >= model.MinLocalTime && !c.in.containsTime(row.Start) {
			continue
		}
		c.countSourceRow(row)
		switch {
		case c.in.records.excludedIDs[row.ID]:
			sums.Excepted++
		case !c.isAtOrAfterWatermark(row):
			missingRow = row
			missingCount++
		case c.in.records.state.Watermark == 0 && row.Start < c.dueBefore:
			c.report.NotImported.addFinding(row.ID, "")
			fallthrough
		default:
			sums.AtOrAfterWatermark++
		}
	}
	switch {
	case missingCount > 1:
		sums.Unreadable += missingCount
		c.report.Unreadable.addFinding(missingRow.ID, "id")
	case missingCount == 1:
		c.addMissingRow(missingRow)
	}
}

func (c *classifier) addMissingRow(row *model.Row) {
	if column := row.UnreadableColumn(c.in.kind); column != "" {
		c.report.Sums.Unreadable++
		c.report.Unreadable.addFinding(row.ID, column)
		return
	}
	c.report.Sums.Missing++
	c.missingDevices[groupSerial{row.Campaign.Int64, row.Serial}] = true
	c.addToMonth(row)
	if c.in.records.isLateRow(row) {
		c.report.MissingLate.addFinding(row.ID, "")
	} else {
		c.report.Missing.addFinding(row.ID, "")
	}
}

// addOnlyStoredRow classifies a stored id that the source lacks.
func (c *classifier) addOnlyStoredRow(mismatch *bulk.Mismatch) {
	id := mismatch.ID
	group := c.stored.groups[mismatch.Stored[0].Tag]
	c.onlyStoredCount++
	switch pass := c.in.records.passes[group.pass]; {
	case !group.isProven && (pass == nil || id > pass.MaxID.Int64):
		c.report.Extra.addFinding(id, "no pass can have read it")
	case !group.isProven && !c.isAccepted(mismatch, false):
		getOrCreate(c.orphans, group.pass).addFinding(id, "")
		c.monthsWithOrphans[group.monthKey] = true
	case group.hasInvalidColumn:
		c.report.Different.addFinding(id, "")
	case !group.isProven:
		c.addAccepted(id, group)
	default:
		c.report.ProvenByReport++
		c.provenRows[group.monthKey]++
		// A baseline proves only that the row is unchanged, so what was accepted of it stays excused.
		if _, hasException := c.in.records.acceptedFingerprints[id]; hasException || idrange.Contains(c.baseline.acceptedIDs, id) {
			c.addAccepted(id, group)
		}
	}
}

// addDifferingRows classifies an id that both sides have.
func (c *classifier) addDifferingRows(mismatch *bulk.Mismatch) {
	id := mismatch.ID
	isMatched := slices.ContainsFunc(mismatch.Stored, func(stored bulk.Copy) bool { return stored.IsMatched })
	isAccepted := len(mismatch.Unmatched) > 0 && c.isAccepted(mismatch, isMatched)
	// sourceRow counts as the stored row's source row, and is nil if AddMatch has had that row.
	sourceRow := mismatch.Match
	repeatedRows := mismatch.Unmatched
	if !isMatched {
		sourceRow = &repeatedRows[0]
		repeatedRows = repeatedRows[1:]
	}
	isDifferent := sourceRow != nil && slices.ContainsFunc(mismatch.Stored, func(stored bulk.Copy) bool {
		return c.stored.groups[stored.Tag].hasInvalidColumn || !stored.IsMatched && !isAccepted
	})
	if isDifferent {
		c.report.Different.addFinding(id, "")
	} else if isAccepted {
		c.addAccepted(id, c.stored.groups[mismatch.Stored[0].Tag])
	}
	if sourceRow != nil {
		c.countSourceRow(sourceRow)
		c.addStoredSourceRow(sourceRow, isAccepted)
	}
	for i := range repeatedRows {
		c.countSourceRow(&repeatedRows[i])
	}
	if repeatedCount := int64(len(repeatedRows)); isAccepted {
		c.report.Sums.Excepted += repeatedCount
	} else if repeatedCount > 0 {
		c.report.Sums.Unreadable += repeatedCount
		c.report.Repeated.addFinding(id, fmt.Sprintf("%d rows have it", repeatedCount+1))
	}
}

// addStoredSourceRow adds the source row of a stored id to the sums.
func (c *classifier) addStoredSourceRow(row *model.Row, isAccepted bool) {
	switch column := c.comparer.FindIncomparableColumn(row); {
	case c.isAtOrAfterWatermark(row):
		c.report.Sums.AtOrAfterWatermark++
	case column == "":
		c.report.Sums.Stored++
		c.addToMonth(row)
	case isAccepted:
		c.report.Sums.Stored++
	default:
		c.report.Sums.Unreadable++
		c.report.Unreadable.addFinding(row.ID, column)
	}
}

// isAccepted reports whether an active exception has the fingerprint of mismatch.
func (c *classifier) isAccepted(mismatch *bulk.Mismatch, isMatched bool) bool {
	fingerprint, found := c.in.records.acceptedFingerprints[mismatch.ID]
	return found &&
		fingerprint == c.comparer.ComputeFingerprint(c.stored.acceptedHashes[mismatch.ID], mismatch.Stored[0].Campaign.Int64, isMatched, mismatch.Unmatched)
}

func (c *classifier) addAccepted(id int64, group *rowGroup) {
	c.report.Accepted.addFinding(id, "")
	c.acceptedIDs[group.monthKey] = append(c.acceptedIDs[group.monthKey], id)
}

func (c *classifier) addToMonth(row *model.Row) {
	values := c.comparer.ExpectValues(row)
	c.in.addToDigest(getOrCreate(c.inexactDigests, monthKey{row.Campaign.Int64, c.months.getMonthStart(row.Start)}), &values)
}
