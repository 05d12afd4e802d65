package convert_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/stage/convert"
)

func TestBytesOverflowed(t *testing.T) {
	const modulus = 1 << 32
	for name, test := range map[string]struct {
		bytes, kbps, millis int64
		expectedOverflow    bool
	}{
		"plausible":              {125_000_000, 100_000, 10_000, false},
		"zero":                   {0, 0, 0, false},
		"negative":               {-1, 0, 0, true},
		"clamped":                {math.MaxInt32, 0, 0, true},
		"just under the clamp":   {math.MaxInt32 - 1, 0, 0, false},
		"from a widened column":  {math.MaxInt32 + 1, 1_000_000, 51_540, false},
		"wrapped once":           {5_000_000_000 - modulus, 1_000_000, 40_000, true},
		"wrapped twice":          {10_000_000_000 - 2*modulus, 2_000_000, 40_000, true},
		"at 90%":                 {4_500_000_000 - modulus, 1_000_000, 40_000, true},
		"under 90%":              {4_499_999_999 - modulus, 1_000_000, 40_000, false},
		"at 110%":                {5_500_000_000 - modulus, 1_000_000, 40_000, true},
		"over 110%":              {5_500_000_001 - modulus, 1_000_000, 40_000, false},
		"no speed":               {5_000_000_000 - modulus, 0, 40_000, false},
		"no end":                 {5_000_000_000 - modulus, 1_000_000, 0, false},
		"two negative factors":   {5_000_000_000 - modulus, -1_000_000, -40_000, false},
		"a product past 64 bits": {1, math.MaxInt64, math.MaxInt64, true},
	} {
		assert.Equal(t, test.expectedOverflow, convert.HasBytesOverflow(test.bytes, test.kbps, test.millis), name)
	}
}

func TestBytesOverflowedAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	outcomes := map[bool]int{}
	for range 20_000 {
		bytes := random.Int64N(math.MaxInt32)
		kbps := 1 + random.Int64N(1<<(16+random.IntN(12)))
		millis := 1 + random.Int64N(1<<(12+random.IntN(8)))
		expectedBytes := big.NewRat(kbps*125*millis, 1000)
		tolerance := new(big.Rat).Quo(expectedBytes, big.NewRat(10, 1))
		// Only the two wraparound counts adjacent to expectedBytes can be the closest.
		minWraps := max((kbps*millis/8-bytes)>>32, 1)
		expectedOverflow := false
		for _, wraps := range []int64{minWraps, minWraps + 1} {
			deviation := new(big.Rat).Sub(big.NewRat(bytes+wraps<<32, 1), expectedBytes)
			expectedOverflow = expectedOverflow || deviation.Abs(deviation).Cmp(tolerance) <= 0
		}
		require.Equal(t, expectedOverflow, convert.HasBytesOverflow(bytes, kbps, millis), "%d bytes, %d Kbps, %d ms", bytes, kbps, millis)
		outcomes[expectedOverflow]++
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 2000, "each outcome must occur in more than 2000 cases")
}
