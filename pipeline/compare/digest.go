package compare

import (
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"

	"github.com/fccimport/fccimport/pipeline/model"
)

// ReportHash is the SHA-256 of a row, which filed reports and recorded exceptions depend on.
type ReportHash [sha256.Size]byte

// ComputeReportHash hashes values in the layout that docs/verify.md gives.
func ComputeReportHash(values *model.StoredValues) ReportHash {
	var buffer [256]byte
	return sha256.Sum256(appendReportValues(buffer[:0], values))
}

// appendReportValues appends the layout in docs/verify.md, which filed reports depend on. It omits Tier.Unreadable.
func appendReportValues(b []byte, v *model.StoredValues) []byte {
	for _, number := range [...]int64{v.ID, v.StartedAt, int64(v.UTCOffset), int64(v.Tier.Kbps), int64(v.Direction)} {
		b = binary.AppendVarint(b, number)
	}
	for _, number := range [...]*sql.NullInt64{
		&v.Status, &v.FinishedAt, &v.SpeedKbps, &v.TotalBytes, &v.LegacyBytes, &v.LatencyMs, &v.PacketsSent, &v.PacketsReceived, &v.LatencyTier,
	} {
		if number.Valid {
			b = binary.AppendVarint(append(b, 1), number.Int64)
		} else {
			b = append(b, 0)
		}
	}
	b = appendReportText(b, sql.NullString{String: v.Serial, Valid: true})
	b = appendReportText(b, v.Target)
	b = appendReportText(b, v.SpeedTier)
	// Omitted if both are null, to keep the hashes from before these columns were added.
	if v.Fraction.Valid || v.StatusText.Valid {
		b = appendReportText(b, v.Fraction)
		b = appendReportText(b, v.StatusText)
	}
	return b
}

func appendReportText(b []byte, text sql.NullString) []byte {
	if !text.Valid {
		return append(b, 0)
	}
	return append(binary.AppendVarint(append(b, 1), int64(len(text.String))), text.String...)
}

// Digest is a row count and a sum of report hashes, and is independent of row order.
type Digest struct {
	RowCount int64
	lanes    [4]uint64
}

// AddRow adds one row.
func (d *Digest) AddRow(hash ReportHash) {
	d.RowCount++
	for lane := range d.lanes {
		d.lanes[lane] += binary.BigEndian.Uint64(hash[8*lane:])
	}
}

// Add adds the rows of other.
func (d *Digest) Add(other Digest) {
	d.RowCount += other.RowCount
	for lane := range d.lanes {
		d.lanes[lane] += other.lanes[lane]
	}
}

func (d Digest) String() string {
	return fmt.Sprintf("%016x%016x%016x%016x", d.lanes[0], d.lanes[1], d.lanes[2], d.lanes[3])
}

// ComputeFingerprint identifies the difference between a stored row and the source rows with its id, so that
// a change to either side changes it. isMatched tells whether one source row equals the stored row, and
// unmatchedRows are the others. Recorded exceptions depend on its layout.
func (c Comparer) ComputeFingerprint(stored ReportHash, campaign int64, isMatched bool, unmatchedRows []model.Row) string {
	var sourceDigest Digest
	for i := range unmatchedRows {
		row := &unmatchedRows[i]
		values := c.ExpectValues(row)
		text := fmt.Appendf(nil, "%x %s %d %q", ComputeReportHash(&values), formatNullInt(row.Campaign), int64(row.Start), row.InvalidColumn)
		sourceDigest.AddRow(sha256.Sum256(text))
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%x %d %t %s", stored[:12], campaign, isMatched, sourceDigest))
	return fmt.Sprintf("%x", hash[:16])
}
