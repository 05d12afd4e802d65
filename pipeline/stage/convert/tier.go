package convert

import (
	"database/sql"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/fccimport/fccimport/pipeline/model"
)

var (
	tierNumberPattern = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+))?$`)
	// The legacy server divided Kbps by 1024 and truncated the result; rounding up reverses that.
	tierDivisor = decimal.NewFromInt(1024)
	maxTierKbps = decimal.NewFromInt(math.MaxInt32)
)

// ParseSpeedTier parses the part of a legacy "download/upload" tier that applies to direction.
func ParseSpeedTier(text string, direction model.Direction) model.Tier {
	part, upload, hasSeparator := strings.Cut(text, "/")
	if direction == model.Upload {
		part = upload
	}
	match := tierNumberPattern.FindStringSubmatch(strings.TrimSpace(part))
	if !hasSeparator || match == nil {
		return model.Tier{Unreadable: true}
	}
	mantissa, err := decimal.NewFromString(match[1])
	if err != nil || mantissa.IsNegative() {
		return model.Tier{Unreadable: true}
	}
	// ParseInt returns 0 for a missing exponent and saturates on overflow. All exponents beyond
	// maxExponent give the same result, so the exponent is clamped.
	exponent, _ := strconv.ParseInt(match[2], 10, 32)
	maxExponent := int64(len(match[1]) + 10)
	kbps := mantissa.Shift(int32(max(-maxExponent, min(exponent, maxExponent)))).Mul(tierDivisor).Ceil()
	if kbps.GreaterThan(maxTierKbps) {
		return model.Tier{Kbps: math.MaxInt32, Unreadable: true}
	}
	return model.Tier{Kbps: int32(kbps.IntPart())}
}

// ParseLatencyTier converts a latency row's tier, which is already in Kbps.
func ParseLatencyTier(kbps sql.NullInt64) model.Tier {
	switch {
	case !kbps.Valid || kbps.Int64 < 0:
		return model.Tier{Unreadable: true}
	case kbps.Int64 > math.MaxInt32:
		return model.Tier{Kbps: math.MaxInt32, Unreadable: true}
	}
	return model.Tier{Kbps: int32(kbps.Int64)}
}
