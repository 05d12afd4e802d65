package spool

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/fccimport/fccimport/pipeline/model"
)

var errCorruptBlock = errors.New("spool block is corrupt: invalid length or checksum")

// Record is a row from the spool.
type Record struct {
	model.Row
	SerialIndex uint32 // index into [Spool.Serials]
}

// runReader is positioned at a row of a sorted run, of which only start and id are decoded.
type runReader struct {
	sortedRun // the unread part, after block
	block     []byte
	position  int
	start     model.LocalTime
	id        int64
}

func (r *runReader) cursor() model.Cursor {
	return model.Cursor{Second: r.start.Truncate(model.Second), ID: r.id}
}

// advance moves to the next row. The current row's fields must have been decoded.
func (r *runReader) advance() (more bool, err error) {
	if r.position == len(r.block) {
		if r.length == 0 {
			return false, nil
		}
		if err := r.readBlock(); err != nil {
			return false, err
		}
	}
	startDelta, position := decodeVarint(r.block, r.position)
	idDelta, position := decodeVarint(r.block, position)
	r.start += model.LocalTime(startDelta)
	r.id += idDelta
	r.position = position
	return true, nil
}

func (r *runReader) readBlock() error {
	if err := r.readBytes(blockHeaderSize); err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(r.block)
	checksum := binary.LittleEndian.Uint32(r.block[4:])
	if err := r.readBytes(int(size)); err != nil {
		return err
	}
	if crc32.Checksum(r.block, crcTable) != checksum {
		return errCorruptBlock
	}
	return nil
}

func (r *runReader) readBytes(size int) error {
	if size == 0 || int64(size) > r.length {
		return errCorruptBlock
	}
	r.block = slices.Grow(r.block[:0], size)[:size]
	r.position = 0
	if n, err := r.data.ReadAt(r.block, r.offset); n < size {
		return err
	}
	r.offset += int64(size)
	r.length -= int64(size)
	return nil
}

// The decoders take and return the position in block, so that it stays in a register.

func decodeUvarint(block []byte, position int) (n uint64, next int) {
	for shift := 0; ; shift += 7 {
		b := block[position]
		position++
		n |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return n, position
		}
	}
}

func decodeVarint(block []byte, position int) (int64, int) {
	n, position := decodeUvarint(block, position)
	return int64(n>>1) ^ -int64(n&1), position
}

func decodeString(block []byte, position int) (string, int) {
	size, position := decodeUvarint(block, position)
	return string(block[position : position+int(size)]), position + int(size)
}

func (s *Spool) decodeDictionaryString(block []byte, position int) (sql.NullString, int) {
	code, position := decodeUvarint(block, position)
	if code != 0 {
		return sql.NullString{String: s.stringValues.items[code-1], Valid: true}, position
	}
	value, position := decodeString(block, position)
	return sql.NullString{String: value, Valid: true}, position
}

// decodeRecord overwrites every field of the record.
func (r *runReader) decodeRecord(s *Spool, destination *Record) {
	block := r.block
	row := &destination.Row
	serialIndex, position := decodeUvarint(block, r.position)
	flags, position := decodeUvarint(block, position)
	groupSerial := &s.serials.items[serialIndex]
	*destination = Record{}
	destination.SerialIndex = uint32(serialIndex)
	row.ID = r.id
	row.Start = r.start
	row.Campaign = model.NewNullInt64(groupSerial.GroupID)
	row.Serial = groupSerial.Serial
	row.StartRepeated = flags&startRepeated != 0
	row.EndRepeated = flags&endRepeated != 0
	row.Direction = model.Direction(flagIf(flags&isDownload != 0, uint64(model.Download)) | flagIf(flags&isUpload != 0, uint64(model.Upload)))
	decodeNullInt64 := func(flag uint64, destination *sql.NullInt64) {
		if flags&flag != 0 {
			destination.Valid = true
			destination.Int64, position = decodeVarint(block, position)
		}
	}
	decodeNullInt64(hasStatus, &row.Status)
	decodeNullInt64(hasLatency, &row.LatencyMs)
	decodeNullInt64(hasPacketsSent, &row.PacketsSent)
	decodeNullInt64(hasPacketsReceived, &row.PacketsReceived)
	decodeNullInt64(hasLatencyTier, &row.LatencyTier)
	decodeNullInt64(hasSpeed, &row.SpeedKbps)
	decodeNullInt64(hasBytes, &row.Bytes)
	var duration sql.NullInt64
	decodeNullInt64(hasEnd, &duration)
	if duration.Valid {
		row.End = r.start + model.LocalTime(duration.Int64)
	}
	if flags&hasTarget != 0 {
		row.Target, position = s.decodeDictionaryString(block, position)
	}
	if flags&hasStatusText != 0 {
		row.StatusText, position = s.decodeDictionaryString(block, position)
	}
	if flags&hasSpeedTier != 0 {
		row.SpeedTier, position = s.decodeDictionaryString(block, position)
	}
	if flags&hasFraction != 0 {
		row.Fraction, position = decodeString(block, position)
	}
	r.position = position
}
