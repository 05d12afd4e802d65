package idrange

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// ErrOverflow is wrapped by the error of [Parse] for an id outside int64.
var ErrOverflow = errors.New("does not fit a signed 64-bit id")

var (
	spacedDash = regexp.MustCompile(`(\d)\s+-\s+(\d)`)
	idOrRange  = regexp.MustCompile(`^(-?\d+)(?:(?:-|\.\.)(-?\d+))?$`)
)

// Parse parses text such as "7, 10-12 3..4" into a range list. It accepts the output of [Format].
func Parse(text string) ([]Range, error) {
	var ranges []Range
	isSeparator := func(r rune) bool { return r == ',' || r == '\uFEFF' || unicode.IsSpace(r) }
	for item := range strings.FieldsFuncSeq(spacedDash.ReplaceAllString(text, "$1-$2"), isSeparator) {
		match := idOrRange.FindStringSubmatch(item)
		if match == nil {
			return nil, fmt.Errorf("%.40q is neither an id nor a range such as 10-12", item)
		}
		first, firstErr := strconv.ParseInt(match[1], 10, 64)
		last, lastErr := strconv.ParseInt(cmp.Or(match[2], match[1]), 10, 64)
		if firstErr != nil || lastErr != nil {
			return nil, fmt.Errorf("%.40q %w", item, ErrOverflow)
		}
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", item)
		}
		ranges = append(ranges, Range{first, last})
	}
	return Union(ranges), nil
}

// Format formats a range list, such as 1-5,9.
func Format(ranges []Range) string {
	parts := make([]string, len(ranges))
	for i, r := range ranges {
		parts[i] = strconv.FormatInt(r.First, 10)
		if r.Last != r.First {
			parts[i] += "-" + strconv.FormatInt(r.Last, 10)
		}
	}
	return strings.Join(parts, ",")
}

// FormatIDs formats ascending ids as ranges, such as 1-5,9.
func FormatIDs(ids []int64) string { return Format(Coalesce(ids)) }
