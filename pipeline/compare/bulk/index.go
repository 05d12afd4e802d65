package bulk

import (
	"context"
	"sync"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Index has the hash of each selected stored row, by id.
type Index struct {
	config Config
	hashes *hashFile

	mutex        sync.Mutex
	groups       []*Group
	groupIndexes map[Group]uint32
	rowCount     int64
	// Each row counts twice in doneRows: in the scan and in the comparison.
	doneRows, totalRows int64
}

// Tagger is a [Scanner] that also selects the rows to index, and gives each its Group.Tag.
type Tagger interface {
	Begin()
	Add(row *model.StoredRow, isInScope bool) (tag uint32, isIndexed bool)
	End() error
}

type scopeTagger struct{}

func (scopeTagger) Begin()                                                {}
func (scopeTagger) Add(_ *model.StoredRow, isInScope bool) (uint32, bool) { return 0, isInScope }
func (scopeTagger) End() error                                            { return nil }

// BuildIndex scans as [Config.Scan] does. If newTagger is nil, it indexes the rows in scope. The caller must close the index.
func (c Config) BuildIndex(ctx context.Context, scope *store.StoredRowScope, newTagger func() Tagger) (*Index, error) {
	c = c.withDefaults()
	if newTagger == nil {
		newTagger = func() Tagger { return scopeTagger{} }
	}
	sizes, err := c.listActivationSizes(ctx, scope)
	if err != nil {
		return nil, err
	}
	startIDs, totalRows := selectBucketStarts(sizes)
	index := &Index{config: c, hashes: newHashFile(startIDs, totalRows, &c), groupIndexes: map[Group]uint32{}, totalRows: totalRows}
	err = c.scanActivations(ctx, scope, sizes, func() Scanner { return &indexScanner{index: index, tagger: newTagger()} })
	if err != nil {
		index.Close()
		return nil, err
	}
	return index, nil
}

// RowCount returns the number of indexed rows.
func (x *Index) RowCount() int64 { return x.rowCount }

// Close releases the spool file.
func (x *Index) Close() { x.hashes.close() }

func (x *Index) internGroup(group Group) uint32 {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	index, found := x.groupIndexes[group]
	if !found {
		index = uint32(len(x.groups))
		x.groups = append(x.groups, new(group))
		x.groupIndexes[group] = index
	}
	return index
}

func (x *Index) addProgress(indexedRows, comparedRows int64) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.rowCount += indexedRows
	x.doneRows += indexedRows + comparedRows
	if x.config.Progress != nil {
		x.config.Progress(x.doneRows/2, max(x.totalRows, x.doneRows/2))
	}
}

type indexScanner struct {
	index   *Index
	tagger  Tagger
	records []hashRecord

	// Cached from the previous row, which usually has the same group.
	lastKey    groupKey
	groupIndex uint32
}

type groupKey struct {
	anchorID, passID int64
	tag              uint32
}

func (s *indexScanner) Begin() {
	s.records = s.records[:0]
	s.tagger.Begin()
}

func (s *indexScanner) Add(row *model.StoredRow, isInScope bool) {
	tag, isIndexed := s.tagger.Add(row, isInScope)
	if !isIndexed {
		return
	}
	if key := (groupKey{row.AnchorID, row.PassID, tag}); key != s.lastKey || len(s.records) == 0 {
		s.lastKey = key
		s.groupIndex = s.index.internGroup(Group{Campaign: s.index.config.Campaigns[row.AnchorID], PassID: row.PassID, Tag: tag})
	}
	s.records = append(s.records, hashRecord{row.ID, compare.HashValues(&row.StoredValues), s.groupIndex})
}

func (s *indexScanner) End() error {
	if err := s.tagger.End(); err != nil {
		return err
	}
	s.index.addProgress(int64(len(s.records)), 0)
	return s.index.hashes.addRecords(s.records)
}
