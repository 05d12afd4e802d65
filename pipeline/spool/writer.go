package spool

import (
	"database/sql"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// Limits of a writer's serial cache, which avoids taking the spool's mutex for most rows.
const (
	maxCachedSerials            = 1 << 16
	maxCachedCampaignsPerSerial = 8
)

// A writer stores its buffer when it reaches maxBufferBytes, so that long values cannot exhaust memory.
const maxBufferBytes = 4 << 20

// Writer collects one query's rows, so that a failed query adds none to the spool.
type Writer struct {
	spool *Spool
	// storedRuns are stored but not committed. runs are in data.
	storedRuns, runs           []sortedRun
	data                       []byte
	rowCount, bufferedRowCount int64
	err                        error // of storing the buffer

	blockStart  int // offset of the current block in data
	blockLimit  int // offset at which the current block is full
	lastStart   model.LocalTime
	lastCursor  model.Cursor
	serialCache map[string][]cachedSerial
	stringCodes map[string]uint64
}

// cachedSerial also holds the strings of the device's previous row, so that most rows need one map lookup in all.
type cachedSerial struct {
	groupID                       int64
	index                         uint32
	target, statusText, speedTier cachedString
}

type cachedString struct {
	text string
	code uint64 // 0 if nothing is cached
}

// NewWriter returns a writer for one goroutine.
func (s *Spool) NewWriter() *Writer {
	return &Writer{spool: s, serialCache: map[string][]cachedSerial{}, stringCodes: map[string]uint64{}}
}

// Discard drops the rows added since the last Commit.
func (w *Writer) Discard() {
	w.resetBuffer()
	w.storedRuns = w.storedRuns[:0]
	w.rowCount = 0
}

func (w *Writer) resetBuffer() {
	w.data = w.data[:0]
	w.runs = w.runs[:0]
	w.bufferedRowCount = 0
}

// Commit moves the rows into the spool. completedRanges are the ids that a resumed spool need not read again,
// and must contain those of the rows. If it is empty, a resumed spool does not have the rows.
func (w *Writer) Commit(completedRanges []idrange.Range) error {
	defer w.Discard()
	w.flushBuffer()
	if w.err != nil {
		return w.err
	}
	return w.spool.commitRuns(w.storedRuns, w.rowCount, completedRanges)
}

func (w *Writer) flushBuffer() {
	if w.bufferedRowCount > 0 && w.err == nil {
		w.endRun()
		w.err = w.spool.storeRuns(w.data, w.runs, w.bufferedRowCount)
		w.storedRuns = append(w.storedRuns, w.runs...)
	}
	w.resetBuffer()
}

// Add appends a readable row. A row that sorts before the previous one starts a new sorted run.
func (w *Writer) Add(row *model.Row) {
	if len(w.data) >= maxBufferBytes {
		w.flushBuffer()
	}
	cursor := row.Cursor()
	switch {
	case w.bufferedRowCount == 0:
		w.beginRun(cursor)
	case w.lastCursor.After(cursor):
		w.endRun()
		w.beginRun(cursor)
	case len(w.data) >= w.blockLimit:
		w.endBlock()
		w.beginBlock()
	}
	data := binary.AppendVarint(w.data, int64(row.Start-w.lastStart))
	data = binary.AppendVarint(data, row.ID-w.lastCursor.ID)
	serial := w.getCachedSerial(row)
	data = binary.AppendUvarint(data, uint64(serial.index))
	w.data = w.appendFields(data, row, serial)
	w.lastStart = row.Start
	w.lastCursor = cursor
	w.rowCount++
	w.bufferedRowCount++
}

// appendFields encodes the fields that runReader.decodeRecord decodes.
func (w *Writer) appendFields(data []byte, row *model.Row, serial *cachedSerial) []byte {
	data = binary.AppendUvarint(data, flagIf(row.Status.Valid, hasStatus)|flagIf(row.Target.Valid, hasTarget)|flagIf(row.StatusText.Valid, hasStatusText)|
		flagIf(row.LatencyMs.Valid, hasLatency)|flagIf(row.LatencyTier.Valid, hasLatencyTier)|flagIf(row.Fraction != "", hasFraction)|
		flagIf(row.PacketsSent.Valid, hasPacketsSent)|flagIf(row.PacketsReceived.Valid, hasPacketsReceived)|
		flagIf(row.SpeedKbps.Valid, hasSpeed)|flagIf(row.Bytes.Valid, hasBytes)|flagIf(row.SpeedTier.Valid, hasSpeedTier)|flagIf(row.End != 0, hasEnd)|
		flagIf(row.Direction == model.Download, isDownload)|flagIf(row.Direction == model.Upload, isUpload)|
		flagIf(row.StartRepeated, startRepeated)|flagIf(row.EndRepeated, endRepeated))
	data = appendNullInt64(data, row.Status)
	data = appendNullInt64(data, row.LatencyMs)
	data = appendNullInt64(data, row.PacketsSent)
	data = appendNullInt64(data, row.PacketsReceived)
	data = appendNullInt64(data, row.LatencyTier)
	data = appendNullInt64(data, row.SpeedKbps)
	data = appendNullInt64(data, row.Bytes)
	if row.End != 0 {
		data = binary.AppendVarint(data, int64(row.End-row.Start))
	}
	if row.Target.Valid {
		data = w.appendDictionaryString(data, row.Target.String, &serial.target)
	}
	if row.StatusText.Valid {
		data = w.appendDictionaryString(data, row.StatusText.String, &serial.statusText)
	}
	if row.SpeedTier.Valid {
		data = w.appendDictionaryString(data, row.SpeedTier.String, &serial.speedTier)
	}
	if row.Fraction != "" {
		data = appendString(data, row.Fraction)
	}
	return data
}

func appendNullInt64(data []byte, value sql.NullInt64) []byte {
	if !value.Valid {
		return data
	}
	return binary.AppendVarint(data, value.Int64)
}

func (w *Writer) appendDictionaryString(data []byte, text string, previous *cachedString) []byte {
	if previous.code == 0 || previous.text != text {
		stringCode := w.getStringCode(text)
		if stringCode == 0 {
			return appendString(append(data, 0), text)
		}
		*previous = cachedString{text, stringCode}
	}
	return binary.AppendUvarint(data, previous.code)
}

func appendString(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func (w *Writer) getCachedSerial(row *model.Row) *cachedSerial {
	entries := w.serialCache[row.Serial]
	for i := range entries {
		if entries[i].groupID == row.Campaign.Int64 {
			return &entries[i]
		}
	}
	w.spool.mutex.Lock()
	index, _ := w.spool.serials.getOrAdd(GroupSerial{row.Campaign.Int64, row.Serial}, math.MaxInt)
	w.spool.mutex.Unlock()
	if len(w.serialCache) == maxCachedSerials {
		clear(w.serialCache)
	}
	entries = append(entries[:len(entries)%maxCachedCampaignsPerSerial], cachedSerial{groupID: row.Campaign.Int64, index: index})
	w.serialCache[row.Serial] = entries
	return &entries[len(entries)-1]
}

// getStringCode returns the dictionary index of text plus 1, or 0 if text must be written inline.
func (w *Writer) getStringCode(text string) uint64 {
	stringCode := w.stringCodes[text]
	if stringCode == 0 && len(text) <= maxDictionaryStringLength {
		w.spool.mutex.Lock()
		defer w.spool.mutex.Unlock()
		if index, found := w.spool.stringValues.getOrAdd(text, maxDictionaryEntries); found {
			stringCode = uint64(index) + 1
			w.stringCodes[text] = stringCode
		}
	}
	return stringCode
}

func (w *Writer) beginRun(first model.Cursor) {
	w.runs = append(w.runs, sortedRun{offset: int64(len(w.data)), first: first})
	w.lastStart = 0
	w.lastCursor = model.Cursor{}
	w.beginBlock()
}

func (w *Writer) endRun() {
	w.endBlock()
	r := &w.runs[len(w.runs)-1]
	r.length = int64(len(w.data)) - r.offset
	r.last = w.lastCursor
}

func (w *Writer) beginBlock() {
	w.blockStart = len(w.data)
	w.data = append(w.data, make([]byte, blockHeaderSize)...)
	runBytes := w.blockStart - int(w.runs[len(w.runs)-1].offset)
	w.blockLimit = w.blockStart + min(max(runBytes/blocksPerRun, minBlockSize), maxBlockSize)
}

func (w *Writer) endBlock() {
	payload := w.data[w.blockStart+blockHeaderSize:]
	binary.LittleEndian.PutUint32(w.data[w.blockStart:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(w.data[w.blockStart+4:], crc32.Checksum(payload, crcTable))
}
