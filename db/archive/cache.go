package archive

import (
	"context"
	"slices"
	"sync"

	"github.com/fccimport/fccimport/pipeline/table"
)

// maxCacheBytes keeps the few files that consecutive chunks share.
const maxCacheBytes = 64 << 20

// fileCache holds the most recently used files.
type fileCache struct {
	mutex sync.Mutex
	items []*cacheItem // least recently used first
}

type cacheItem struct {
	entry *fileEntry
	load  func() (*dataFile, error)
	size  int64 // 0 while loading
}

func (a *Archive) openFile(ctx context.Context, entry *fileEntry) (*dataFile, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	item := a.cache.getItem(a.root, entry)
	file, err := item.load()
	a.cache.recordLoad(item, file)
	return file, err
}

func (a *Archive) readBatch(ctx context.Context, entry *fileEntry) (*table.Batch, error) {
	file, err := a.openFile(ctx, entry)
	if err != nil {
		return nil, err
	}
	return file.getBatch()
}

func (c *fileCache) getItem(root string, entry *fileEntry) *cacheItem {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	item := &cacheItem{entry: entry, load: sync.OnceValues(func() (*dataFile, error) { return readDataFile(root, entry) })}
	if index := slices.IndexFunc(c.items, func(cached *cacheItem) bool { return cached.entry == entry }); index >= 0 {
		item = c.items[index]
		c.items = slices.Delete(c.items, index, index+1)
	}
	c.items = append(c.items, item)
	return item
}

// recordLoad evicts old files, and item itself if file is nil, so that a restored file is read again.
func (c *fileCache) recordLoad(item *cacheItem, file *dataFile) {
	const minItemBytes = maxCacheBytes / 256 // limits the length of the list
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if file == nil {
		c.items = slices.DeleteFunc(c.items, func(cached *cacheItem) bool { return cached == item })
		return
	}
	item.size = max(file.decodedSize, minItemBytes)
	var totalSize int64
	for index, cached := range slices.Backward(c.items) {
		totalSize += cached.size
		if totalSize > maxCacheBytes {
			c.items = slices.Delete(c.items, 0, index)
			return
		}
	}
}
