package convert_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
)

var (
	unreadableTier = model.Tier{Unreadable: true}
	clampedTier    = model.Tier{Kbps: math.MaxInt32, Unreadable: true}
)

func newTier(n int32) model.Tier { return model.Tier{Kbps: n} }

var speedTierCases = map[string][2]model.Tier{
	"9.765/0.976":                    {newTier(10000), newTier(1000)},
	"12/":                            {newTier(12288), unreadableTier},
	"/34":                            {unreadableTier, newTier(34816)},
	"abc/34":                         {unreadableTier, newTier(34816)},
	"-1/34":                          {unreadableTier, newTier(34816)},
	"12":                             {unreadableTier, unreadableTier},
	"":                               {unreadableTier, unreadableTier},
	"0/3000000":                      {newTier(0), clampedTier},
	"1e999999999/1e-999999999":       {clampedTier, newTier(1)},
	"1e99999999999999999999/0e99999": {clampedTier, newTier(0)},
	"0.00000000001e11/100000e-5":     {newTier(1024), newTier(1024)},
	" 25\t/\n3 ":                     {newTier(25600), newTier(3072)},
	"1/2/3":                          {newTier(1024), unreadableTier},
	"+.5/5.":                         {newTier(512), newTier(5120)},
	"-0/-0.0001":                     {newTier(0), unreadableTier},
	"1,5/1 0":                        {unreadableTier, unreadableTier},
	"NaN/Inf":                        {unreadableTier, unreadableTier},
	"0x10/１":                         {unreadableTier, unreadableTier},
	"1.00000000000000000000001/1e":   {newTier(1025), unreadableTier},

	"2097151.9990234375/2097151.9990234376": {newTier(math.MaxInt32), clampedTier},
}

func TestSpeedTier(t *testing.T) {
	for text, expected := range speedTierCases {
		assert.Equal(t, expected, [2]model.Tier{convert.ParseSpeedTier(text, model.Download), convert.ParseSpeedTier(text, model.Upload)}, "%q", text)
	}
}

func TestLatencyTier(t *testing.T) {
	assert.Equal(t, unreadableTier, convert.ParseLatencyTier(sql.NullInt64{}))
	for value, expected := range map[int64]model.Tier{
		-1: unreadableTier, math.MinInt64: unreadableTier, 0: newTier(0), 10000: newTier(10000),
		math.MaxInt32: newTier(math.MaxInt32), math.MaxInt32 + 1: clampedTier, math.MaxInt64: clampedTier,
	} {
		assert.Equal(t, expected, convert.ParseLatencyTier(newNullInt64(value)), "%d", value)
	}
}

// The legacy server wrote Kbps / 1024, truncated to three decimals.
func TestLegacyTiersRoundTripExceptThreeIn128(t *testing.T) {
	roundTrip := func(original int64) int64 {
		thousandths := original * 1000 / 1024
		return int64(convert.ParseSpeedTier(fmt.Sprintf("%d.%03d/", thousandths/1000, thousandths%1000), model.Download).Kbps)
	}
	for original := range int64(20_000) {
		expected := original
		if remainder := original % 128; remainder == 1 || remainder == 43 || remainder == 86 {
			expected--
		}
		require.Equal(t, expected, roundTrip(original))
		require.Equal(t, 1000*original, roundTrip(1000*original))
	}
}

func TestSpeedTierAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		part := fmt.Sprintf("%d.%0*d", random.Int64N(1<<random.IntN(24)), random.IntN(20), random.Int64N(1<<random.IntN(60)))
		if random.IntN(3) == 0 {
			part += fmt.Sprintf("e%d", random.IntN(121)-60)
		}
		require.Equal(t, parseExactTier(part), convert.ParseSpeedTier("/"+part, model.Upload), part)
	}
}

func FuzzSpeedTier(f *testing.F) {
	for text := range speedTierCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected := [2]model.Tier{unreadableTier, unreadableTier}
		if parts := strings.SplitN(text, "/", 2); len(parts) == 2 {
			expected = [2]model.Tier{parseExactTier(parts[0]), parseExactTier(parts[1])}
		}
		require.Equal(t, expected, [2]model.Tier{convert.ParseSpeedTier(text, model.Download), convert.ParseSpeedTier(text, model.Upload)})
	})
}

// parseExactTier is a reference implementation that uses math/big and an independent parser.
func parseExactTier(part string) model.Tier {
	mantissa, power, scientific := strings.Cut(strings.ReplaceAll(strings.TrimSpace(part), "E", "e"), "e")
	if !scientific {
		power = "0"
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	value, isNumber := new(big.Int).SetString(whole+fraction, 10)
	exponent, isExponent := new(big.Int).SetString(power, 10)
	switch {
	case !isNumber || !isExponent || strings.ContainsAny(fraction, "+-") || value.Sign() < 0:
		return unreadableTier
	case value.Sign() == 0:
		return newTier(0)
	}
	exponent.Sub(exponent, big.NewInt(int64(len(fraction))))
	if exponent.CmpAbs(big.NewInt(int64(2*len(part)+100))) > 0 {
		return map[int]model.Tier{1: clampedTier, -1: newTier(1)}[exponent.Sign()]
	}
	scale := new(big.Int).Exp(big.NewInt(10), new(big.Int).Abs(exponent), nil)
	value.Lsh(value, 10)
	if exponent.Sign() >= 0 {
		value.Mul(value, scale)
	} else {
		value.Add(value, scale).Sub(value, big.NewInt(1)).Div(value, scale)
	}
	if value.Cmp(big.NewInt(math.MaxInt32)) > 0 {
		return clampedTier
	}
	return newTier(int32(value.Int64()))
}
