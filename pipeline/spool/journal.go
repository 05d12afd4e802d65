package spool

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
)

// A named file is an append-only journal of frames, each with a type, a length and a checksum. Any
// prefix of it is a valid spool, so it needs no fsync: a torn or damaged frame ends the journal.
const (
	// identityFrame is the first frame.
	identityFrame byte = iota + 1
	// dataFrame holds blocks of rows, which count only once a checkpoint lists their runs.
	dataFrame
	// checkpointFrame holds new dictionary entries, and the runs and id ranges of a completed chunk.
	checkpointFrame

	frameHeaderSize = 9
	maxFrameSize    = 128 << 20 // bounds the memory that a damaged length can claim
	formatVersion   = "fccimport spool 1\n"
)

// Open returns the spool in the named file, with the rows that were checkpointed there under the same
// identity. It discards all other contents.
func Open(options Options, name, identity string) (*Spool, error) {
	file, err := options.Storage.OpenNamedFile(name)
	if err != nil {
		return nil, err
	}
	s := &Spool{options: options, file: file, journal: file, identity: formatVersion + identity}
	s.replayJournal()
	if err := s.truncateJournal(); err != nil {
		s.Remove()
		s.Close()
		return nil, err
	}
	return s, nil
}

// Reset discards the contents of a spool that was opened by name and has no writer yet.
func (s *Spool) Reset() error {
	*s = Spool{options: s.options, file: s.file, journal: s.journal, identity: s.identity}
	if err := s.truncateJournal(); err != nil {
		return s.newFileError(err)
	}
	return nil
}

// Remove deletes a named file. The spool stays readable until it is closed.
func (s *Spool) Remove() {
	if s.journal != nil {
		_ = s.journal.Remove() // The next pass replaces a file that remains.
	}
}

// IsNamed reports whether the spool writes checkpoints.
func (s *Spool) IsNamed() bool { return s.journal != nil }

// ListResumedRanges returns the id ranges of the checkpoints that Open found.
func (s *Spool) ListResumedRanges() []idrange.Range { return s.resumedRanges }

func (s *Spool) truncateJournal() error {
	if err := s.journal.Truncate(s.fileBytes); err != nil || s.fileBytes > 0 {
		return err
	}
	_, err := s.appendFrame(identityFrame, []byte(s.identity))
	return err
}

// appendFrame returns the offset of payload in the file.
func (s *Spool) appendFrame(frameType byte, payload []byte) (int64, error) {
	header := binary.LittleEndian.AppendUint32([]byte{frameType}, uint32(len(payload)))
	header = binary.LittleEndian.AppendUint32(header, crc32.Update(crc32.Checksum(header, crcTable), crcTable, payload))
	if _, err := s.appendToFile(header); err != nil {
		return 0, err
	}
	return s.appendToFile(payload)
}

// replayJournal loads the checkpoints up to the first invalid frame, and sets fileBytes to the end of the last one.
func (s *Spool) replayJournal() {
	reader := bufio.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64))
	var payload bytes.Buffer
	if readFrame(reader, &payload) != identityFrame || payload.String() != s.identity {
		return
	}
	offset := int64(frameHeaderSize + payload.Len())
	s.fileBytes = offset
	for frameType := readFrame(reader, &payload); frameType != 0; frameType = readFrame(reader, &payload) {
		offset += int64(frameHeaderSize + payload.Len())
		if frameType == checkpointFrame {
			s.loadCheckpoint(payload.Bytes())
			s.fileBytes = offset
		}
	}
	s.resumedRanges = idrange.Union(s.resumedRanges)
	s.writtenBytes = s.fileBytes
	s.writtenRowCount = s.rowCount
	s.savedSerialCount = len(s.serials.items)
	s.savedStringCount = len(s.stringValues.items)
}

// readFrame returns the type of the next frame, or 0 if it cannot be read whole and unchanged.
func readFrame(reader io.Reader, payload *bytes.Buffer) (frameType byte) {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(reader, header[:]); err != nil {
		return 0
	}
	payload.Reset()
	size := binary.LittleEndian.Uint32(header[1:])
	if size > maxFrameSize {
		return 0
	}
	if _, err := io.CopyN(payload, reader, int64(size)); err != nil {
		return 0
	}
	if crc32.Update(crc32.Checksum(header[:5], crcTable), crcTable, payload.Bytes()) != binary.LittleEndian.Uint32(header[5:]) {
		return 0
	}
	return header[0]
}

// appendCheckpoint encodes what loadCheckpoint decodes.
func (s *Spool) appendCheckpoint(runs []sortedRun, rowCount int64, ranges []idrange.Range) error {
	serials := s.serials.items[s.savedSerialCount:]
	texts := s.stringValues.items[s.savedStringCount:]
	data := appendVarints(nil, rowCount, int64(len(serials)), int64(len(texts)), int64(len(runs)), int64(len(ranges)))
	for _, serial := range serials {
		data = appendString(appendVarints(data, serial.GroupID), serial.Serial)
	}
	for _, text := range texts {
		data = appendString(data, text)
	}
	for _, run := range runs {
		data = appendVarints(data, run.offset, run.length, int64(run.first.Second), run.first.ID, int64(run.last.Second), run.last.ID)
	}
	for _, ids := range ranges {
		data = appendVarints(data, ids.First, ids.Last)
	}
	s.savedSerialCount += len(serials)
	s.savedStringCount += len(texts)
	_, err := s.appendFrame(checkpointFrame, data)
	return err
}

func appendVarints(data []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		data = binary.AppendVarint(data, number)
	}
	return data
}

func (s *Spool) loadCheckpoint(data []byte) {
	var position int
	readNumber := func() (number int64) {
		number, position = decodeVarint(data, position)
		return number
	}
	readText := func() (text string) {
		text, position = decodeString(data, position)
		return text
	}
	readCursor := func() model.Cursor { return model.Cursor{Second: model.LocalTime(readNumber()), ID: readNumber()} }
	s.rowCount += readNumber()
	serialCount := readNumber()
	stringCount := readNumber()
	runCount := readNumber()
	rangeCount := readNumber()
	for range serialCount {
		s.serials.getOrAdd(GroupSerial{readNumber(), readText()}, math.MaxInt)
	}
	for range stringCount {
		s.stringValues.getOrAdd(readText(), math.MaxInt)
	}
	for range runCount {
		s.runs = append(s.runs, sortedRun{s.file, readNumber(), readNumber(), readCursor(), readCursor()})
	}
	for range rangeCount {
		s.resumedRanges = append(s.resumedRanges, idrange.Range{First: readNumber(), Last: readNumber()})
	}
}
