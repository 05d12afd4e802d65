package spool

import (
	"hash/crc32"
)

// A sorted run is a sequence of blocks, each with a length, a checksum and rows. A row is encoded as
// varints: the deltas of start and id from the previous row, its serial index, its flags, and the
// fields that the flags mark present. A string is its dictionary index plus 1, or 0, a length and the bytes.

const (
	blockHeaderSize = 8
	// A merge buffers one block per open run. The block size grows with the run; otherwise the many
	// short runs of a throttled import would be entirely in memory.
	minBlockSize = 256
	maxBlockSize = 8 << 10
	blocksPerRun = 16

	// Targets, statuses and tiers are dictionary-encoded. Strings beyond these limits are written inline.
	maxDictionaryEntries      = 1 << 14
	maxDictionaryStringLength = 256
)

var crcTable = crc32.MakeTable(crc32.Castagnoli)

// Row flags, ordered so that those of a typical latency test fit in a one-byte varint.
const (
	hasStatus = 1 << iota
	hasTarget
	hasLatency
	hasPacketsSent
	hasPacketsReceived
	hasLatencyTier
	hasFraction
	hasStatusText
	hasSpeed
	hasBytes
	hasSpeedTier
	hasEnd
	isDownload
	isUpload
	startRepeated
	endRepeated
)

func flagIf(condition bool, flag uint64) uint64 {
	if condition {
		return flag
	}
	return 0
}
