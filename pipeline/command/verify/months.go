package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// buildMonths returns both sides' counts and digests. An exact source row has the hash of its stored row, so no row is
// hashed twice; only a group that is partly exact is read again.
func buildMonths(ctx context.Context, in *input, stored *scanResult, compared *compareResult) ([]Month, error) {
	type digestPair struct{ source, stored compare.Digest }
	digests := map[monthKey]*digestPair{}
	for key, digest := range compared.inexactDigests {
		getOrCreate(digests, key).source = *digest
	}
	partlyExact := map[rowGroupKey]bool{}
	for index, group := range stored.groups {
		if !group.hasCampaign || group.digest.RowCount == 0 {
			continue
		}
		pair := getOrCreate(digests, group.monthKey)
		pair.stored.Add(group.digest)
		switch exactRows := compared.exactRows[uint32(index)]; {
		case exactRows == group.digest.RowCount:
			pair.source.Add(group.digest)
		case exactRows > 0 && in.needsDigests():
			partlyExact[group.rowGroupKey] = true
		default:
			pair.source.RowCount += exactRows
		}
	}
	exactDigests, err := hashExactRows(ctx, in, partlyExact, compared.inexactIDs)
	if err != nil {
		return nil, err
	}
	for key, digest := range exactDigests {
		digests[key].source.Add(*digest)
	}
	months := []Month{}
	for _, key := range slices.SortedFunc(maps.Keys(digests), compareMonths) {
		pair := digests[key]
		month := Month{
			Campaign: key.campaign, Month: key.toMonthID().Month, SourceRows: pair.source.RowCount, StoredRows: pair.stored.RowCount,
			ProvenByReport: compared.provenRows[key], AcceptedIDs: slices.Sorted(slices.Values(compared.acceptedIDs[key])),
		}
		if in.needsDigests() {
			month.SourceDigest = pair.source.String()
			month.StoredDigest = pair.stored.String()
		}
		if anchor := in.records.anchorsByGroup[key.campaign]; anchor != nil {
			month.TestID = &anchor.ID
			month.Name = model.PointerIf(anchor.Name.String, anchor.Name.Valid)
		}
		months = append(months, month)
	}
	return months, nil
}

// hashExactRows returns, by month, the digests of the rows of groups whose id is not in inexactIDs.
func hashExactRows(ctx context.Context, in *input, groups map[rowGroupKey]bool, inexactIDs *idrange.Set) (map[monthKey]*compare.Digest, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	scope := cmp.Or(in.buildScope(), store.NewPassScope())
	from := model.MaxLocalTime
	var before model.LocalTime
	passIDs := map[int64]bool{}
	for key := range groups {
		from = min(from, key.start)
		before = max(before, key.getEnd())
		passIDs[key.pass] = true
	}
	scope.From = max(scope.From, from)
	scope.Before = min(scope.Before, before)
	scope.Passes = slices.Sorted(maps.Keys(passIDs))
	total := &monthDigests{digests: map[monthKey]*compare.Digest{}}
	return total.digests, in.engine.Scan(ctx, scope, func() bulk.Scanner {
		return &exactRowHasher{grouper: newGrouper(in), groups: groups, inexactIDs: inexactIDs, total: total}
	})
}

type monthDigests struct {
	mutex   sync.Mutex
	digests map[monthKey]*compare.Digest
}

type exactRowHasher struct {
	grouper    *grouper
	groups     map[rowGroupKey]bool
	inexactIDs *idrange.Set
	total      *monthDigests
	digests    map[monthKey]*compare.Digest // of the current partition
}

func (h *exactRowHasher) Begin() { h.digests = map[monthKey]*compare.Digest{} }

func (h *exactRowHasher) Add(row *model.StoredRow, isInScope bool) {
	if !isInScope || h.inexactIDs.Contains(row.ID) || h.grouper.records.isRowUnfinished(row) {
		return
	}
	if key := h.grouper.computeKey(row); h.groups[key] {
		getOrCreate(h.digests, key.monthKey).AddRow(compare.ComputeReportHash(&row.StoredValues))
	}
}

func (h *exactRowHasher) End() error {
	h.total.mutex.Lock()
	defer h.total.mutex.Unlock()
	for key, digest := range h.digests {
		getOrCreate(h.total.digests, key).Add(*digest)
	}
	return nil
}
