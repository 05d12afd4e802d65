package bulk

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/spool"
)

// hashRecord contains the fields of a stored row that the comparison needs.
type hashRecord struct {
	id         int64
	hash       compare.Hash
	groupIndex uint32 // index into Index.groups
}

const (
	recordBytes = 28
	// Minimum number of records per page.
	minPageRecords = 128
)

func (r *hashRecord) appendTo(b []byte) []byte {
	for _, word := range [...]uint64{uint64(r.id), r.hash[0], r.hash[1]} {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return binary.LittleEndian.AppendUint32(b, r.groupIndex)
}

func decodeRecord(b []byte) hashRecord {
	order := binary.LittleEndian
	return hashRecord{int64(order.Uint64(b)), compare.Hash{order.Uint64(b[8:]), order.Uint64(b[16:])}, order.Uint32(b[24:])}
}

// hashFile accepts records in any order and returns them in buckets of adjacent ids. Each
// bucket buffers one page in memory, and writes full pages to a private temporary file.
type hashFile struct {
	startIDs  []int64 // the lowest id of each bucket
	pageBytes int
	directory string
	rowCount  int64 // expected total

	mutex       sync.Mutex
	pageBuffers [][]byte
	pageOffsets [][]int64 // file offsets of each bucket's full pages
	file        spool.File
	size        int64
}

// newHashFile creates a bucket for each id in starts (ascending), and one for all lower ids.
func newHashFile(startIDs []int64, rowCount int64, config *Config) *hashFile {
	startIDs = slices.Compact(append([]int64{math.MinInt64}, startIDs...))
	h := &hashFile{
		startIDs: startIDs, directory: config.SpoolDir, rowCount: rowCount,
		pageBuffers: make([][]byte, len(startIDs)), pageOffsets: make([][]int64, len(startIDs)),
	}
	h.pageBytes = recordBytes * int(max(config.RowsInMemory/int64(len(startIDs)), minPageRecords))
	if rowCount <= config.RowsInMemory {
		h.pageBytes = math.MaxInt
	}
	for index := range h.pageBuffers {
		h.pageBuffers[index] = make([]byte, 0, min(h.pageBytes, recordBytes*int(rowCount)/len(startIDs)*5/4))
	}
	return h
}

func (h *hashFile) getIDRange(bucket int) idrange.Range {
	if bucket == len(h.startIDs)-1 {
		return idrange.Range{First: h.startIDs[bucket], Last: math.MaxInt64}
	}
	return idrange.Range{First: h.startIDs[bucket], Last: h.startIDs[bucket+1] - 1}
}

func (h *hashFile) addRecords(records []hashRecord) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	bucket := 0
	ids := h.getIDRange(bucket)
	for i := range records {
		if !ids.Contains(records[i].id) {
			var isStart bool
			bucket, isStart = slices.BinarySearch(h.startIDs, records[i].id)
			if !isStart {
				bucket--
			}
			ids = h.getIDRange(bucket)
		}
		h.pageBuffers[bucket] = records[i].appendTo(h.pageBuffers[bucket])
		if len(h.pageBuffers[bucket]) == h.pageBytes {
			if err := h.writePage(bucket); err != nil {
				return h.wrapSpoolError(err)
			}
		}
	}
	return nil
}

func (h *hashFile) writePage(bucket int) (err error) {
	if h.file == nil {
		h.file, err = spool.CreateTempFile(h.directory)
		if err != nil {
			return err
		}
	}
	_, err = h.file.WriteAt(h.pageBuffers[bucket], h.size)
	h.pageOffsets[bucket] = append(h.pageOffsets[bucket], h.size)
	h.pageBuffers[bucket] = h.pageBuffers[bucket][:0]
	h.size += int64(h.pageBytes)
	return err
}

// drainBucket appends a bucket's records to dst. Call it once per bucket, after the last addRecords.
func (h *hashFile) drainBucket(bucket int, dst []hashRecord) ([]hashRecord, error) {
	decodePage := func(page []byte) {
		for ; len(page) > 0; page = page[recordBytes:] {
			dst = append(dst, decodeRecord(page))
		}
	}
	page := h.pageBuffers[bucket]
	h.pageBuffers[bucket] = nil
	decodePage(page)
	for _, offset := range h.pageOffsets[bucket] {
		page = page[:h.pageBytes]
		if _, err := h.file.ReadAt(page, offset); err != nil {
			return nil, h.wrapSpoolError(err)
		}
		decodePage(page)
	}
	return dst, nil
}

func (h *hashFile) wrapSpoolError(err error) error {
	byteCount := h.rowCount * recordBytes
	return errcode.CompareSpoolFailed.Errorf(errcode.Values{Name: h.directory, Count: byteCount},
		"the comparison needs about %s in the spool directory: %w", humanize.Bytes(uint64(byteCount)), err)
}

func (h *hashFile) close() {
	if h.file != nil {
		_ = h.file.Close() // The file is unlinked and no longer needed.
	}
}
