package exception

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

// inspection is the state of one id in the source and in ClickHouse.
type inspection struct {
	id                   int64
	isInSource, isStored bool
	detail               string
	// fingerprint identifies the difference between the stored row and the source. It is empty if they match.
	fingerprint string
}

// inspectRows compares ids, which must be ascending, and ignores their exceptions. A stored row that only the archive
// still has is compared with the live source, because its exception confirms that the live source was purged.
func (e *Editor) inspectRows(ctx context.Context, reader *read.Reader, ids []int64) ([]inspection, error) {
	inspections, err := e.compareRows(ctx, reader, ids)
	liveReader := reader.WithoutArchive()
	if err != nil || liveReader == nil || liveReader == reader {
		return inspections, err
	}
	liveInspections, err := e.compareRows(ctx, liveReader, ids)
	for i, live := range liveInspections {
		if live.isStored && inspections[i].fingerprint == "" {
			inspections[i] = live
		}
	}
	return inspections, err
}

func (e *Editor) compareRows(ctx context.Context, reader *read.Reader, ids []int64) (inspections []inspection, err error) {
	anchors, err := e.control.ListAnchors(ctx, e.kind)
	if err != nil {
		return nil, err
	}
	config := bulk.Config{Kind: e.kind, Target: e.config.Target, Zone: reader.TimeConfig.Zone, Campaigns: compare.NewCampaigns(anchors), Retry: e.policy}
	comparer := config.NewComparer()
	for idChunk := range slices.Chunk(ids, store.MaxRecords) {
		storedRows, err := config.ReadStoredRows(ctx, idChunk)
		if err != nil {
			return nil, err
		}
		rows, err := reader.ReadRows(ctx, idrange.Coalesce(idChunk))
		if err != nil {
			return nil, fmt.Errorf("read %d rows of %s: %w", len(idChunk), e.kind.SourceTable(), err)
		}
		sourceRows := map[int64][]model.Row{}
		for _, row := range rows {
			sourceRows[row.ID] = append(sourceRows[row.ID], row)
		}
		for _, id := range idChunk {
			inspections = append(inspections, inspectID(comparer, config.Campaigns, id, storedRows[id], sourceRows[id]))
		}
	}
	return inspections, nil
}

func inspectID(comparer compare.Comparer, campaigns compare.Campaigns, id int64, storedRows []model.StoredRow, sourceRows []model.Row) inspection {
	result := inspection{id: id, isInSource: len(sourceRows) > 0, isStored: len(storedRows) > 0}
	var details []string
	if len(sourceRows) > 1 {
		details = append(details, fmt.Sprintf("%d source rows have this id", len(sourceRows)))
	}
	switch {
	case result.isStored:
		stored := &storedRows[0]
		campaign := campaigns[stored.AnchorID]
		matchIndex := slices.IndexFunc(sourceRows, func(row model.Row) bool { return comparer.IsEqual(&row, &stored.StoredValues, campaign) })
		isMatched := matchIndex >= 0
		if isMatched {
			sourceRows = slices.Delete(sourceRows, matchIndex, matchIndex+1)
		} else {
			details = append(details, describeDifference(comparer, campaigns, stored, sourceRows))
		}
		if !isMatched || len(sourceRows) > 0 {
			result.fingerprint = comparer.ComputeFingerprint(compare.ComputeReportHash(&stored.StoredValues), campaign.Int64, isMatched, sourceRows)
		}
	case result.isInSource && sourceRows[0].UnreadableColumn(comparer.Kind) != "":
		details = append(details, sourceRows[0].UnreadableColumn(comparer.Kind)+" is unreadable")
	case result.isInSource:
		details = append(details, "not stored; its start_date is "+sourceRows[0].Start.String())
	}
	result.detail = fmt.Sprintf("%.1000s", strings.Join(details, "; "))
	return result
}

func describeDifference(comparer compare.Comparer, campaigns compare.Campaigns, stored *model.StoredRow, sourceRows []model.Row) string {
	if len(sourceRows) == 0 {
		return "deleted from the source"
	}
	if column := comparer.FindIncomparableColumn(&sourceRows[0]); column != "" {
		return "the source's " + column + " has become unreadable"
	}
	var parts []string
	for _, difference := range comparer.ListDifferences(&sourceRows[0], &stored.StoredValues, campaigns[stored.AnchorID]) {
		parts = append(parts, fmt.Sprintf("%s: source %s, stored %s", difference.Column, difference.Source, difference.Stored))
	}
	return strings.Join(parts, "; ")
}
