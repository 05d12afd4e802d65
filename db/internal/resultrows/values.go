package resultrows

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// ParseInteger converts a driver value. ok is false unless value is null or an integer that fits int64.
func ParseInteger(value driver.Value) (n sql.NullInt64, ok bool) {
	floor, fraction, ok := ParseNumber(value)
	return floor, ok && fraction == ""
}

// ParseNumber returns the floor of a driver value. For a non-integer, fraction is the entire value as
// decimal text without exponent or trailing zeros. ok is false unless value is null, or both its
// floor and its ceiling fit int64.
func ParseNumber(value driver.Value) (floor sql.NullInt64, fraction string, ok bool) {
	var digits [32]byte
	switch value := value.(type) {
	case int64:
		return sql.NullInt64{Int64: value, Valid: true}, "", true
	case nil:
		return sql.NullInt64{}, "", true
	case []byte:
		return parseNumberText(value)
	case string:
		return parseNumberText(append(digits[:0], value...))
	case float32:
		// The shortest text that round-trips is the inserted value, and the one that the server displays.
		return parseNumberText(strconv.AppendFloat(digits[:0], float64(value), 'f', -1, 32))
	case float64:
		return parseNumberText(strconv.AppendFloat(digits[:0], value, 'f', -1, 64))
	}
	return sql.NullInt64{}, "", false
}

// parseNumberText has a fast path for plain decimals, because the decimal library would cost as
// much as decoding the rest of the row.
func parseNumberText(text []byte) (floor sql.NullInt64, fraction string, ok bool) {
	const maxSafeDigits = 18
	integerDigits, fractionDigits, _ := bytes.Cut(text, []byte("."))
	if len(integerDigits) == 0 || len(integerDigits) > maxSafeDigits || len(integerDigits) > 1 && integerDigits[0] == '0' || !isAllDigits(integerDigits) || !isAllDigits(fractionDigits) {
		return parseDecimal(string(text))
	}
	for _, digit := range integerDigits {
		floor.Int64 = 10*floor.Int64 + int64(digit-'0')
	}
	fractionDigits = bytes.TrimRight(fractionDigits, "0")
	if len(fractionDigits) > 0 {
		fraction = string(text[:len(integerDigits)+1+len(fractionDigits)])
	}
	floor.Valid = true
	return floor, fraction, true
}

func isAllDigits(text []byte) bool {
	for _, character := range text {
		if character < '0' || character > '9' {
			return false
		}
	}
	return true
}

var (
	minInt64Decimal = decimal.NewFromInt(math.MinInt64)
	maxInt64Decimal = decimal.NewFromInt(math.MaxInt64)
)

func parseDecimal(text string) (floor sql.NullInt64, fraction string, ok bool) {
	const maxExponent = 400 // No DOUBLE or NUMBER has a larger exponent.
	number, err := decimal.NewFromString(text)
	if err != nil || max(number.Exponent(), -number.Exponent()) > maxExponent || number.LessThan(minInt64Decimal) || number.GreaterThan(maxInt64Decimal) {
		return floor, "", false
	}
	if !number.IsInteger() {
		fraction = number.String()
	}
	return sql.NullInt64{Int64: number.Floor().IntPart(), Valid: true}, fraction, true
}

// ParseText converts a driver value. ok is false unless value is null or text.
func ParseText(value driver.Value) (text sql.NullString, ok bool) {
	switch value := value.(type) {
	case []byte:
		return sql.NullString{String: string(value), Valid: true}, true
	case string:
		return sql.NullString{String: value, Valid: true}, true
	}
	return sql.NullString{}, value == nil
}

// NewInvalidIntegerError returns the error for a value that is not an int64, where no Row.InvalidColumn can report it.
func NewInvalidIntegerError(table string, id driver.Value, column string, value driver.Value) error {
	return errcode.SourceIntegerInvalid.Errorf(errcode.Values{Name: table + "." + column},
		"%s, id %s: the column %s holds %s, which is not a signed 64-bit integer", table, formatValue(id), column, formatValue(value))
}

func formatValue(value driver.Value) string {
	text, isText := ParseText(value)
	switch {
	case value == nil:
		return "null"
	case !isText:
		return fmt.Sprint(value)
	}
	quotedText := fmt.Sprintf("%.40q", text.String)
	return quotedText[1 : len(quotedText)-1]
}
