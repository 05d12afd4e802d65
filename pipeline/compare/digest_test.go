package compare

import (
	"database/sql"
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Filed reports depend on these values, so they must never change. They were computed in Python
// from the layout in docs/verify.md, section "Digests".
func TestRowHashAndDigestMatchGoldenValues(t *testing.T) {
	const (
		expectedSpeedHash   = "c876dd59bbeb29dd295600c62dae5e29e5242e3b147931f745fb774fce98c107"
		expectedLatencyHash = "555e2d9cbfdada2c92c31bee76e613fa3af933c76b24921ebf8da7895dc7f833"
		expectedDigest      = "1dd50af67bc60409bc191cb4a4947223201d62027f9dc41505891ed92c60b93a"
	)
	newInt := func(value int64) sql.NullInt64 { return sql.NullInt64{Int64: value, Valid: true} }
	newString := func(value string) sql.NullString { return sql.NullString{String: value, Valid: true} }

	// Fraction and StatusText are null, so the hash omits them.
	speedHash := ComputeReportHash(&model.StoredValues{
		ID: 4_000_000_001, Serial: "SN-é1", UTCOffset: -18_000, Direction: model.Upload,
		StartedAt: 1_420_135_200_123, FinishedAt: newInt(1_420_135_210_456), TotalBytes: newInt(60_266_250), Tier: model.Tier{Kbps: 50_000},
		Target: newString("speed.example.net"), SpeedTier: newString("50M"),
		Status: newInt(3), SpeedKbps: newInt(48_213), LegacyBytes: newInt(-7),
	})
	latencyHash := ComputeReportHash(&model.StoredValues{
		ID: 77, Serial: "SN-2", UTCOffset: -14_400,
		StartedAt: 1_435_773_600_000, Tier: model.Tier{Kbps: 25_000},
		Fraction: newString("23.4"), StatusText: newString("timeout"),
		LatencyMs: newInt(23), PacketsSent: newInt(60), PacketsReceived: newInt(59), LatencyTier: newInt(25),
	})
	assert.Equal(t, expectedSpeedHash, hex.EncodeToString(speedHash[:]))
	assert.Equal(t, expectedLatencyHash, hex.EncodeToString(latencyHash[:]))

	var speedDigest, totalDigest Digest
	speedDigest.AddRow(speedHash)
	assert.Equal(t, expectedSpeedHash, speedDigest.String())

	// At least one 64-bit lane of this sum overflows.
	totalDigest.AddRow(latencyHash)
	totalDigest.Add(speedDigest)
	assert.Equal(t, expectedDigest, totalDigest.String())
	assert.EqualValues(t, 2, totalDigest.RowCount)
}
