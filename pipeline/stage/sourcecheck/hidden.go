package sourcecheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/fccimport/fccimport/pipeline/compare/bulk"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/store"
)

// CheckArchivedRows returns an error with the code ArchivedTestsHidden if FindHiddenTests finds any.
func (c *Checker) CheckArchivedRows(ctx context.Context, unarchivedPassIDs []int64) error {
	hiddenIDs, err := c.FindHiddenTests(ctx, unarchivedPassIDs)
	if err != nil || hiddenIDs.IsEmpty() {
		return err
	}
	values := c.newValues(hiddenIDs.ListLowest(maxFindings))
	values.Count = hiddenIDs.Len()
	return errcode.ArchivedTestsHidden.Errorf(values, "%d test(s) are only in the archive, and %s has reused their ids for other tests: %s",
		values.Count, c.comparer.Kind.SourceTable(), formatIDs(values.IDs))
}

// FindHiddenTests returns the ids whose archived test is not stored, and whose live row is another test. Since a live row hides
// the archived one, no pass would store that test. It examines the archived ids that ClickHouse lacks, and those that the passes
// unarchivedPassIDs have stored. An archive update has examined the others.
func (c *Checker) FindHiddenTests(ctx context.Context, unarchivedPassIDs []int64) (*idrange.Set, error) {
	hidden := new(lockedIDs)
	if c.reader == nil || c.archiveReader == nil {
		return &hidden.ids, nil
	}
	bounds, err := c.archiveReader.GetIDBounds(ctx)
	if err != nil || len(bounds) == 0 {
		return &hidden.ids, err
	}
	index, err := c.archiveReader.LoadTargetIndex(ctx, c.target)
	if err != nil {
		return nil, err
	}
	storedIDs, err := c.listStoredIDs(ctx, unarchivedPassIDs)
	if err != nil {
		return nil, err
	}
	for _, chunks := range []read.Chunks{index.MissingChunks, c.archiveReader.SplitRanges(idrange.Intersect(storedIDs, bounds))} {
		err := c.archiveReader.Read(ctx, chunks, model.UnorderedFilter, func() read.Sink {
			return &identitySink{checker: c, onEnd: func(ctx context.Context, archived map[int64][]identity) error {
				return c.addHiddenTests(ctx, archived, hidden)
			}}
		})
		if err != nil {
			return nil, fmt.Errorf("compare the archived rows of %s with the live source: %w", c.comparer.Kind.SourceTable(), err)
		}
	}
	return &hidden.ids, nil
}

func (c *Checker) listStoredIDs(ctx context.Context, passIDs []int64) ([]idrange.Range, error) {
	if len(passIDs) == 0 {
		return nil, nil
	}
	collector := new(lockedIDs)
	config := bulk.Config{Kind: c.comparer.Kind, Target: c.target, Retry: c.archiveReader.Retry}
	err := config.Scan(ctx, store.NewPassScope(passIDs...), func() bulk.Scanner { return collector })
	return collector.ids.ListRanges(), err
}

// addHiddenTests adds those ids of archived whose test is in neither the live source nor ClickHouse, although the source has the id.
func (c *Checker) addHiddenTests(ctx context.Context, archived map[int64][]identity, hidden *lockedIDs) error {
	reused := new(lockedIDs)
	ranges := idrange.Coalesce(slices.Sorted(maps.Keys(archived)))
	err := c.reader.Read(ctx, c.reader.SplitRanges(ranges), model.UnorderedFilter, func() read.Sink {
		return &identitySink{checker: c, onEnd: func(_ context.Context, live map[int64][]identity) error {
			for id, liveTests := range live {
				if !hasSameTest(archived[id], liveTests...) {
					reused.addID(id)
				}
			}
			return nil
		}}
	})
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(slices.Collect(reused.ids.All()), maxPageRows) {
		storedRows, err := c.readStoredRows(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			isStored := slices.ContainsFunc(storedRows[id], func(stored model.StoredRow) bool {
				return hasSameTest(archived[id], newIdentity(stored.LocalStart(), stored.StoredValues, c.campaigns[stored.AnchorID].Int64))
			})
			if !isStored {
				hidden.addID(id)
			}
		}
	}
	return nil
}

func hasSameTest(tests []identity, others ...identity) bool {
	return slices.ContainsFunc(tests, func(test identity) bool { return slices.ContainsFunc(others, test.isSameTest) })
}

// identitySink passes the identities of each chunk's comparable rows to onEnd, by id.
type identitySink struct {
	checker    *Checker
	onEnd      func(context.Context, map[int64][]identity) error
	identities map[int64][]identity
}

func (s *identitySink) Begin() { s.identities = map[int64][]identity{} }
func (s *identitySink) End(ctx context.Context, _ read.Chunk) error {
	return s.onEnd(ctx, s.identities)
}

func (s *identitySink) Add(row *model.Row) {
	if s.checker.comparer.FindIncomparableColumn(row) == "" {
		s.identities[row.ID] = append(s.identities[row.ID], getRowIdentity(row))
	}
}

// lockedIDs is a set for concurrent writers. As a [bulk.Scanner] it discards nothing, since a row of a failed query is stored too.
type lockedIDs struct {
	mutex sync.Mutex
	ids   idrange.Set
}

func (l *lockedIDs) addID(id int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ids.Add(id)
}

func (*lockedIDs) Begin()     {}
func (*lockedIDs) End() error { return nil }

func (l *lockedIDs) Add(row *model.StoredRow, isInScope bool) {
	if isInScope {
		l.addID(row.ID)
	}
}

// comparableArchive omits the rows that were archived in the other timestamp mode, whose times cannot be compared.
// An import that corrects the mode reads their live versions.
type comparableArchive struct{ store.Source }

func (a comparableArchive) ReadRows(ctx context.Context, kind model.Kind, timeConfig model.TimeConfig, ranges []idrange.Range, filter model.Filter,
	emit func(*model.Row) error,
) error {
	if err := a.Source.ReadRows(ctx, kind, timeConfig, ranges, filter, emit); !errors.Is(err, errcode.ArchiveTimestampMode) {
		return err
	}
	return nil
}
