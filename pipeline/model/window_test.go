package model_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

const midnightWithWarning = "00:00:00, with a warning"

var expectedWindowTimes = map[string]string{
	"0 0 18 * * ?":          "18:00:00",
	"0 0 18-23 * * ?":       "18:00:00",
	"0 0 18/2 * * ?":        "18:00:00",
	"0 0 22-2 * * ?":        "22:00:00",
	"0 0 18-23/2 * * ?":     "18:00:00",
	"* */5 /5 * * ?":        "00:00:00",
	"0 0 23,18-20 * * ?":    "18:00:00",
	"7 9,*/5 23,22-2 * * ?": "22:00:07",
	"59 59 23 * * ? 2030":   "23:59:59",
	"05 08 009 * * ?":       "09:08:05",
	" 1\t2\n3\u00a0*  * ? ": "03:02:01",
	"0 30 6 not read here":  "06:30:00",
	"":                      "00:00:00",
	" \t\n":                 "00:00:00",

	"0 18 * * *":         midnightWithWarning,
	"0 0 18 * * ? * *":   midnightWithWarning,
	"60 0 18 * * ?":      midnightWithWarning,
	"0 60 18 * * ?":      midnightWithWarning,
	"5 5 24 * * ?":       midnightWithWarning,
	"5 5 18-24 * * ?":    midnightWithWarning,
	"5 5 18,24 * * ?":    midnightWithWarning,
	"5 5 -1 * * ?":       midnightWithWarning,
	"5 5 +1 * * ?":       midnightWithWarning,
	"5 5 ? * * ?":        midnightWithWarning,
	"5 5 18, * * ?":      midnightWithWarning,
	"5 5 18- * * ?":      midnightWithWarning,
	"5 5 18/ * * ?":      midnightWithWarning,
	"5 5 *-5 * * ?":      midnightWithWarning,
	"5 5 six * * ?":      midnightWithWarning,
	"5 5 １８ * * ?":       midnightWithWarning,
	"5 5 1.5 * * ?":      midnightWithWarning,
	"5 5 18/2/3 * * ?":   midnightWithWarning,
	"5 5 18-20-22 * * ?": midnightWithWarning,

	"5 5 18446744073709551634 * * ?": midnightWithWarning,
}

func describeWindowTime(expression string) string {
	windowTime, err := model.ParseWindowTime(expression)
	formattedTime := (model.UnixEpoch + windowTime).Time().Format("15:04:05.999")
	if err != nil {
		return formattedTime + ", with a warning"
	}
	return formattedTime
}

func TestParseWindowTime(t *testing.T) {
	for expression, expected := range expectedWindowTimes {
		assert.Equal(t, expected, describeWindowTime(expression), "%q", expression)
	}
}

func TestParseWindowTimeWithGeneratedExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	generateField := func(valueCount int) (string, int) {
		items := make([]string, 1+random.IntN(3))
		minValue := valueCount
		for i := range items {
			first := random.IntN(valueCount)
			items[i] = fmt.Sprint(first)
			if form := random.IntN(12); form == 0 {
				items[i] = "*"
				first = 0
			} else if form < 6 {
				items[i] += fmt.Sprint("-", random.IntN(valueCount))
			}
			if random.IntN(3) == 0 {
				items[i] += fmt.Sprint("/", 1+random.IntN(valueCount-1))
			}
			minValue = min(minValue, first)
		}
		return strings.Join(items, ","), minValue
	}
	for range 5000 {
		seconds, second := generateField(60)
		minutes, minute := generateField(60)
		hours, hour := generateField(24)
		expression := strings.Join([]string{seconds, minutes, hours, "?", "*", "MON-FRI"}, []string{" ", "\t", "  "}[random.IntN(3)])
		require.Equal(t, fmt.Sprintf("%02d:%02d:%02d", hour, minute, second), describeWindowTime(expression), expression)
	}
}

func FuzzWindowTime(f *testing.F) {
	for expression := range expectedWindowTimes {
		f.Add(expression)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		require.Equal(t, parseWindowTimeReference(expression), describeWindowTime(expression))
	})
}

// parseWindowTimeReference is a reference implementation of ParseWindowTime with an independent parser.
func parseWindowTimeReference(expression string) string {
	fields := strings.Fields(expression)
	if len(fields) == 0 {
		return "00:00:00"
	} else if len(fields) < 6 || len(fields) > 7 {
		return midnightWithWarning
	}
	const (
		invalidValue   = 1000
		saturatedValue = 100
	)
	parseNumber := func(digits string) (n int) {
		if digits == "" || strings.Trim(digits, "0123456789") != "" {
			return invalidValue
		}
		for _, digit := range digits {
			n = min(10*n+int(digit-'0'), saturatedValue)
		}
		return n
	}
	minValues := [3]int{saturatedValue, saturatedValue, saturatedValue}
	for i, limit := range []int{60, 60, 24} {
		for item := range strings.SplitSeq(fields[i], ",") {
			span, step, hasStep := strings.Cut(item, "/")
			if span == "*" || span == "" && hasStep {
				span = "0"
			}
			first, last, isRange := strings.Cut(span, "-")
			if parseNumber(first) >= limit || isRange && parseNumber(last) >= limit || hasStep && parseNumber(step) == invalidValue {
				return midnightWithWarning
			}
			minValues[i] = min(minValues[i], parseNumber(first))
		}
	}
	return fmt.Sprintf("%02d:%02d:%02d", minValues[2], minValues[1], minValues[0])
}

func TestWindowStart(t *testing.T) {
	const windowTime = 18 * 3600 * model.Second
	for start, expected := range map[string]string{
		"2024-03-01 18:00:00.000": "2024-03-01 18:00",
		"2024-03-01 17:59:59.999": "2024-02-29 18:00",
		"2024-03-10 17:59:59.999": "2024-03-09 18:00",
		"1970-01-01 00:00:00.000": "1969-12-31 18:00",
		"1901-01-01 00:00:00.000": "1900-12-31 18:00",
	} {
		assert.Equal(t, parseLocalTime(expected), model.WindowStart(parseLocalTime(start), windowTime), start)
	}
}

func TestWindowStartMatchesTimePackage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		seconds := random.IntN(86400)
		expected := time.Date(1902+random.IntN(300), 1, 1+random.IntN(365), 0, 0, seconds, 0, time.UTC)
		offsetMillis := []int{0, 86_399_999, random.IntN(86_400_000)}[random.IntN(3)]
		start := expected.Add(time.Duration(offsetMillis) * time.Millisecond)
		require.Equal(t, expected, model.WindowStart(model.NewLocalTime(start), model.LocalTime(seconds)*model.Second).Time(), start)
	}
}
