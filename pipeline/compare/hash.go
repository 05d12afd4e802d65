package compare

import (
	"database/sql"
	"encoding/binary"
	"hash/maphash"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Hash is a fast 128-bit hash of every stored value. Its seeds are random, so it is valid only within one process.
type Hash [2]uint64

var hashSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// HashValues returns the hash of v. It ignores the content of a null. It does not share the layout of
// [ComputeReportHash], whose varints and loops would double its cost.
func HashValues(v *model.StoredValues) Hash {
	var buffer [256]byte
	b := binary.LittleEndian.AppendUint64(buffer[:0], uint64(v.ID))
	b = binary.LittleEndian.AppendUint64(b, uint64(v.StartedAt))
	b = binary.LittleEndian.AppendUint32(b, uint32(v.UTCOffset))
	b = binary.LittleEndian.AppendUint32(b, uint32(v.Tier.Kbps))
	b = appendBool(b, v.Tier.Unreadable)
	b = append(b, byte(v.Direction))
	b = appendInteger(b, v.Status)
	b = appendInteger(b, v.FinishedAt)
	b = appendInteger(b, v.SpeedKbps)
	b = appendInteger(b, v.TotalBytes)
	b = appendInteger(b, v.LegacyBytes)
	b = appendInteger(b, v.LatencyMs)
	b = appendInteger(b, v.PacketsSent)
	b = appendInteger(b, v.PacketsReceived)
	b = appendInteger(b, v.LatencyTier)
	b = appendText(b, sql.NullString{String: v.Serial, Valid: true})
	b = appendText(b, v.Target)
	b = appendText(b, v.SpeedTier)
	b = appendText(b, v.Fraction)
	b = appendText(b, v.StatusText)
	return Hash{maphash.Bytes(hashSeeds[0], b), maphash.Bytes(hashSeeds[1], b)}
}

func appendBool(b []byte, value bool) []byte {
	if value {
		return append(b, 1)
	}
	return append(b, 0)
}

func appendInteger(b []byte, number sql.NullInt64) []byte {
	if !number.Valid {
		return append(b, 0)
	}
	return binary.LittleEndian.AppendUint64(append(b, 1), uint64(number.Int64))
}

func appendText(b []byte, text sql.NullString) []byte {
	if !text.Valid {
		return append(b, 0)
	}
	return append(binary.LittleEndian.AppendUint32(append(b, 1), uint32(len(text.String))), text.String...)
}
