package sourcecheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
	"github.com/fccimport/fccimport/pipeline/spool"
	"github.com/fccimport/fccimport/pipeline/stage/rank"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

// The keys of this many scanned rows are looked up in ClickHouse at a time.
const maxLookupRows = 250_000

var errEnoughFindings = errors.New("maxFindings reached")

// testKey identifies a test by every stored column but its id.
type testKey struct {
	hash    compare.Hash
	groupID int64
}

func newTestKey(values model.StoredValues, groupID int64) testKey {
	values.ID = 0
	return testKey{compare.HashValues(&values), groupID}
}

func (c *Checker) getRowKey(row *model.Row) testKey {
	return newTestKey(c.comparer.ExpectValues(row), row.Campaign.Int64)
}

type windowKey struct {
	anchorID int64
	start    model.LocalTime
}

// renumberingCheck finds the scanned rows that equal a stored or archived row but for its id, which has left the source.
type renumberingCheck struct {
	*Checker
	// The current page: the ids of the scanned rows by key, and the starts and windows of those on imported days.
	scannedIDs    map[testKey][]int64
	scannedStarts map[model.LocalTime]bool
	windows       map[windowKey]*model.Window

	excludedCounts  map[testKey]int // nil until loaded
	everExcludedIDs idrange.Set
	renumberedIDs   []int64
	example         string
}

// checkRenumbering looks only at rows on days that have stored rows, and only in their activations, so a
// catch-up without late rows needs no query. If the archive supplies rows, it compares the scanned rows with each other too.
func (c *Checker) checkRenumbering(ctx context.Context, current *model.ImportState, scan *read.Scan, campaigns *model.Campaigns) error {
	r := &renumberingCheck{Checker: c, scannedIDs: map[testKey][]int64{}, scannedStarts: map[model.LocalTime]bool{}, windows: map[windowKey]*model.Window{}}
	lastStored := model.Cursor{Second: max(current.Watermark-model.Second, current.Cursor.Second, current.Pending.End.Second), ID: math.MaxInt64}
	until := lastStored
	if c.archiveReader != nil && scan.CanHaveArchivedRows() {
		until = model.MaxCursor
	}
	var previousSecond model.LocalTime
	err := scan.ForEachRow(until, func(record *spool.Record) (err error) {
		cursor := record.Cursor()
		if len(r.scannedIDs) >= maxLookupRows && cursor.Second != previousSecond { // Equal rows must share a page.
			err = r.checkPage(ctx)
		}
		previousSecond = cursor.Second
		key := c.getRowKey(&record.Row)
		r.scannedIDs[key] = append(r.scannedIDs[key], record.ID)
		if !cursor.After(lastStored) {
			r.scannedStarts[record.Start] = true
			r.addWindow(campaigns.GetByGroupID(record.Campaign.Int64), record.Start)
		}
		return err
	})
	if err == nil {
		err = r.checkPage(ctx)
	}
	if err != nil && !errors.Is(err, errEnoughFindings) || len(r.renumberedIDs) == 0 {
		return err
	}
	slices.Sort(r.renumberedIDs)
	return errcode.RowsRenumbered.Errorf(c.newValues(r.renumberedIDs), "%d imported test(s) have new ids in %s, and would be stored twice: %s (%s); nothing was stored",
		len(r.renumberedIDs), c.comparer.Kind.SourceTable(), formatIDs(r.renumberedIDs), r.example)
}

func (r *renumberingCheck) addWindow(campaign *model.Campaign, start model.LocalTime) {
	if window := (windowKey{campaign.ID, campaign.WindowStart(start)}); campaign.ID != 0 && r.windows[window] == nil {
		r.windows[window] = &model.Window{AnchorID: window.anchorID, Window: window.start}
	}
}

// equalIDs are the ids that have one key in each store. Each list may be unsorted, and repeat an id.
type equalIDs struct{ scanned, stored, archived, live []int64 }

func (r *renumberingCheck) checkPage(ctx context.Context) error {
	defer clear(r.scannedIDs)
	defer clear(r.scannedStarts)
	defer clear(r.windows)
	storedIDs, err := r.findEqualStoredRows(ctx)
	if err != nil {
		return err
	}
	candidates := map[testKey]*equalIDs{}
	var ids []int64
	for key, scannedIDs := range r.scannedIDs {
		if storedIDs[key] != nil || r.archiveReader != nil && len(scannedIDs) > 1 {
			candidates[key] = &equalIDs{scanned: scannedIDs, stored: storedIDs[key]}
			ids = append(append(ids, storedIDs[key]...), scannedIDs...)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if err := r.loadExclusions(ctx); err != nil {
		return err
	}
	err = r.forEachRow(ctx, r.archiveReader, ids, func(key testKey, id int64) {
		// An excluded row is archived even if it is a renumbered one.
		if equal := candidates[key]; equal != nil && !r.everExcludedIDs.Contains(id) {
			equal.archived = append(equal.archived, id)
		}
	})
	if err != nil {
		return err
	}
	err = r.forEachRow(ctx, r.reader, ids, func(key testKey, id int64) {
		if equal := candidates[key]; equal != nil {
			equal.live = append(equal.live, id)
		}
	})
	if err != nil {
		return err
	}
	for key, equal := range candidates {
		r.pairRows(equal, r.excludedCounts[key])
	}
	if len(r.renumberedIDs) >= maxFindings {
		return errEnoughFindings
	}
	return nil
}

// pairRows pairs each id that has left the live source with one scanned id, since two tests can be identical.
// Two ids are known to be two tests only if the archive has both: an update refuses a renumbering of an archived id.
func (r *renumberingCheck) pairRows(equal *equalIDs, excludedCount int) {
	departedIDs := subtractIDs(slices.Concat(equal.stored, equal.archived), equal.live)
	unarchivedDepartedIDs := subtractIDs(departedIDs, equal.archived)
	unstoredIDs := subtractIDs(equal.scanned, equal.stored)
	unarchivedNewIDs := subtractIDs(unstoredIDs, equal.archived)
	pairCount := max(min(len(departedIDs)-excludedCount, len(unarchivedNewIDs)), min(len(unarchivedDepartedIDs)-excludedCount, len(unstoredIDs)))
	if pairCount > 0 {
		newIDs := slices.Concat(unarchivedNewIDs, subtractIDs(unstoredIDs, unarchivedNewIDs))
		r.renumberedIDs = append(r.renumberedIDs, newIDs[:pairCount]...)
		r.example = fmt.Sprintf("id %d was id %d", newIDs[0], slices.Concat(unarchivedDepartedIDs, departedIDs)[0])
	}
}

// subtractIDs returns the distinct ids that are not in removedIDs, in ascending order.
func subtractIDs(ids, removedIDs []int64) []int64 {
	coalesce := func(ids []int64) []idrange.Range { return idrange.Coalesce(slices.Sorted(slices.Values(ids))) }
	return slices.Collect(idrange.IDs(idrange.Subtract(coalesce(ids), coalesce(removedIDs))))
}

// findEqualStoredRows returns the stored ids whose key is in the page. Since a stored row may be damaged, the
// key of its archived version counts too.
func (r *renumberingCheck) findEqualStoredRows(ctx context.Context) (map[testKey][]int64, error) {
	storedIDs := map[testKey][]int64{}
	if len(r.windows) == 0 {
		return storedIDs, nil
	}
	var sameStartIDs []int64
	windows := slices.Collect(maps.Values(r.windows))
	if err := rank.LoadActivationIDs(ctx, r.control, r.comparer.Kind, windows); err != nil {
		return nil, err
	}
	windows = slices.DeleteFunc(windows, func(window *model.Window) bool { return window.ID == 0 })
	slices.SortFunc(windows, func(a, b *model.Window) int {
		return cmp.Or(cmp.Compare(a.AnchorID, b.AnchorID), cmp.Compare(a.ID, b.ID))
	})
	for windowChunk := range slices.Chunk(windows, store.MaxRecords) {
		// A retry can repeat an id, which pairRows ignores.
		_, err := r.unionReader.Retry.Do(ctx, retry.WithEmptyResult(func(ctx context.Context) error {
			return r.target.ScanStoredRows(ctx, r.comparer.Kind, newPartition(windowChunk), func(row *model.StoredRow) {
				if key := newTestKey(row.StoredValues, r.campaigns[row.AnchorID].Int64); r.scannedIDs[key] != nil {
					storedIDs[key] = append(storedIDs[key], row.ID)
				} else if r.archiveReader != nil && r.scannedStarts[row.LocalStart()] {
					sameStartIDs = append(sameStartIDs, row.ID)
				}
			})
		}))
		if err != nil {
			return nil, fmt.Errorf("read the stored %s rows of %d activation(s): %w", r.comparer.Kind, len(windowChunk), err)
		}
	}
	err := r.forEachRow(ctx, r.archiveReader, sameStartIDs, func(key testKey, id int64) {
		if r.scannedIDs[key] != nil {
			storedIDs[key] = append(storedIDs[key], id)
		}
	})
	return storedIDs, err
}

// newPartition selects the activations of windows, which are in key order.
func newPartition(windows []*model.Window) store.Partition {
	var ids []int64
	for _, window := range windows {
		ids = append(ids, window.ID)
	}
	return store.Partition{
		First:           store.SortKey{AnchorID: windows[0].AnchorID, ActivationID: ids[0]},
		Last:            store.SortKey{AnchorID: windows[len(windows)-1].AnchorID, ActivationID: ids[len(ids)-1]},
		ActivationRange: idrange.Range{First: slices.Min(ids), Last: slices.Max(ids)}, ActivationIDs: ids,
	}
}

// loadExclusions sets everExcludedIDs, and counts the excluded rows by key. Each already stands for one stored row that has left the source.
func (r *renumberingCheck) loadExclusions(ctx context.Context) error {
	if r.excludedCounts != nil {
		return nil
	}
	exceptions, err := r.control.ListExceptions(ctx, r.comparer.Kind, store.AllRecords)
	if err != nil {
		return err
	}
	var activeIDs []int64
	for _, exception := range exceptions {
		if exception.Type != model.Excluded {
			continue
		}
		r.everExcludedIDs.Add(exception.ResultID)
		if exception.IsActive() {
			activeIDs = append(activeIDs, exception.ResultID)
		}
	}
	r.excludedCounts = map[testKey]int{}
	return r.forEachRow(ctx, r.unionReader, activeIDs, func(key testKey, _ int64) { r.excludedCounts[key]++ })
}

// forEachRow visits reader's comparable rows with ids, which it sorts. A nil reader has none.
func (c *Checker) forEachRow(ctx context.Context, reader *read.Reader, ids []int64, visit func(key testKey, id int64)) error {
	if reader == nil {
		return nil
	}
	slices.Sort(ids)
	for idChunk := range slices.Chunk(ids, maxPageRows) {
		rows, err := reader.ReadRows(ctx, idrange.Coalesce(idChunk))
		if err != nil {
			return err
		}
		for i := range rows {
			if c.comparer.FindIncomparableColumn(&rows[i]) == "" {
				visit(c.getRowKey(&rows[i]), rows[i].ID)
			}
		}
	}
	return nil
}
