package sourcecheck

import (
	"context"
	"maps"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// sampleRows is the size of each sample: of the lowest, the middle and the highest stored ids.
const sampleRows = 64

// difference classifies the source row that has a stored id.
type difference uint8

const (
	noDifference difference = iota
	valuesEdited            // the start, the campaign and the serial are unchanged
	deviceEdited            // the campaign or the serial differs, but not the start
	startEdited             // only times differ
	otherTest               // the start differs, and so does the device or a measured value
	accepted                // an exception accepts this very difference
)

func (d difference) isStoredTest() bool { return d == noDifference || d == valuesEdited }

// sample holds the difference of each sampled id that the source has.
type sample map[int64]difference

// takeSample compares the lowest, some middle and the highest stored rows in spans with the source.
func (c *Checker) takeSample(ctx context.Context, spans []idrange.Span) (sample, error) {
	result := sample{}
	total := coverSpans(spans, 4*sampleRows+1)
	if total.Rows <= 4*sampleRows {
		_, err := c.comparePage(ctx, result, total.Range, total.Rows, false)
		return result, err
	}
	for _, firstSpan := range []int{0, len(spans) / 2} {
		if _, err := c.comparePage(ctx, result, coverSpans(spans[firstSpan:], sampleRows).Range, sampleRows, false); err != nil {
			return nil, err
		}
	}
	return result, c.compareHighestRows(ctx, result, spans)
}

// coverSpans merges the leading spans until they have minRows rows, which keeps ClickHouse's query narrow.
func coverSpans(spans []idrange.Span, minRows int64) (cover idrange.Span) {
	for i := 0; i < len(spans) && cover.Rows < minRows; i++ {
		cover = cover.Merge(spans[i])
	}
	return cover
}

// compareHighestRows compares pages of stored rows downward, until the lowest row of one is a stored test. A restored
// source reuses the highest ids first, so this finds all that it has reused, at a cost that follows their number.
func (c *Checker) compareHighestRows(ctx context.Context, result sample, spans []idrange.Span) error {
	remainingIDs := idrange.Range{First: spans[0].First, Last: spans[len(spans)-1].Last}
	spans = slices.Clone(spans)
	slices.Reverse(spans)
	var unacceptedCount int
	for pageRows := int64(sampleRows); !remainingIDs.IsEmpty() && unacceptedCount < maxFindings; pageRows = min(2*pageRows, maxPageRows) {
		spans = slices.DeleteFunc(spans, func(span idrange.Span) bool { return span.First > remainingIDs.Last })
		page := sample{}
		ids, err := c.comparePage(ctx, page, coverSpans(spans, pageRows).Intersect(remainingIDs), pageRows, true)
		if err != nil || len(ids) == 0 {
			return err
		}
		maps.Copy(result, page)
		unacceptedCount += len(page) - len(page.listIDs(accepted))
		remainingIDs = remainingIDs.Intersect(idrange.Below(ids[0]))
		if len(page) == 0 {
			remainingIDs, err = c.skipPurgedIDs(ctx, remainingIDs)
		} else if page[slices.Min(slices.Collect(maps.Keys(page)))].isStoredTest() {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skipPurgedIDs lowers the end of ids to the source's highest id in it, by binary search.
func (c *Checker) skipPurgedIDs(ctx context.Context, ids idrange.Range) (idrange.Range, error) {
	for unknownIDs := ids; !unknownIDs.IsEmpty(); {
		upperHalf := unknownIDs.TakeLast(unknownIDs.Distance()/2 + 1)
		span, err := c.reader.RunQuery(ctx, func(ctx context.Context, _ int64) (idrange.Span, int64, error) {
			span, err := c.reader.Source.CountRows(ctx, c.reader.Kind, []idrange.Range{upperHalf}, 1)
			return span, span.Rows, err
		})
		if err != nil {
			return ids, err
		}
		if span.Rows > 0 {
			unknownIDs = unknownIDs.Intersect(idrange.Above(span.First))
		} else {
			ids = ids.Intersect(idrange.Below(upperHalf.First))
			unknownIDs = unknownIDs.Intersect(ids)
		}
	}
	return ids, nil
}

// comparePage adds the lowest or the highest limit stored rows within idRange to result, and returns their ascending ids.
func (c *Checker) comparePage(ctx context.Context, result sample, idRange idrange.Range, limit int64, highest bool) ([]int64, error) {
	ids, err := c.target.SampleStoredIDs(ctx, c.reader.Kind, idRange, limit, highest)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	sourceRows, err := c.readSourceRows(ctx, ids)
	if err != nil {
		return nil, err
	}
	storedRows, err := c.readStoredRows(ctx, slices.Collect(maps.Keys(sourceRows)))
	if err != nil {
		return nil, err
	}
	for id, copies := range storedRows {
		result[id], err = c.classifyRows(ctx, &copies[0], sourceRows[id])
		if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (c *Checker) classifyRows(ctx context.Context, stored *model.StoredRow, sourceRows []model.Row) (difference, error) {
	closest := otherTest
	for i := range sourceRows {
		closest = min(closest, c.classifyRow(stored, &sourceRows[i]))
	}
	if closest == noDifference {
		return closest, nil
	}
	fingerprint, err := c.getAcceptedFingerprint(ctx, stored.ID)
	if err != nil || fingerprint == "" {
		return closest, err
	}
	if fingerprint == c.comparer.ComputeFingerprint(compare.ComputeReportHash(&stored.StoredValues), c.campaigns[stored.AnchorID].Int64, false, sourceRows) {
		return accepted, nil
	}
	return closest, nil
}

func (c *Checker) classifyRow(stored *model.StoredRow, row *model.Row) difference {
	campaign := c.campaigns[stored.AnchorID]
	isSameDevice := row.Serial == stored.Serial && (!campaign.Valid || row.Campaign == campaign)
	isSameStart := row.Start == stored.LocalStart()
	switch {
	case c.comparer.IsEqual(row, &stored.StoredValues, campaign):
		return noDifference
	case isSameStart && isSameDevice:
		return valuesEdited
	case isSameStart:
		return deviceEdited
	case !isSameDevice:
		return otherTest
	}
	if getRowIdentity(row).isSameTest(newIdentity(stored.LocalStart(), stored.StoredValues, row.Campaign.Int64)) {
		return startEdited
	}
	return otherTest
}

// listIDs returns the ascending ids that have one of differences.
func (s sample) listIDs(differences ...difference) (ids []int64) {
	for id, d := range s {
		if slices.Contains(differences, d) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
