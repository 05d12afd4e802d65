package model

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// WindowStart returns the start of the 24-hour window that contains start, for a
// campaign whose windows start windowTime after midnight.
func WindowStart(start, windowTime LocalTime) LocalTime {
	return (start - windowTime).Truncate(Day) + windowTime
}

// ParseWindowTime returns the time of day at which a Quartz cron expression first fires. It returns
// midnight for a blank expression, and midnight and an error for an invalid one.
func ParseWindowTime(expression string) (LocalTime, error) {
	fields := strings.Fields(expression)
	if len(fields) == 0 {
		return 0, nil
	}
	if len(fields) != 6 && len(fields) != 7 {
		return 0, fmt.Errorf("expression has %d fields, expected 6 or 7", len(fields))
	}
	var windowTime LocalTime
	for i, field := range []struct {
		name     string
		maxValue int
		unit     LocalTime
	}{{"second", 59, Second}, {"minute", 59, 60 * Second}, {"hour", 23, Hour}} {
		first, ok := parseCronField(fields[i], field.maxValue)
		if !ok {
			return 0, fmt.Errorf("%s field is invalid or outside 0-%d", field.name, field.maxValue)
		}
		windowTime += LocalTime(first) * field.unit
	}
	return windowTime, nil
}

var cronItemPattern = regexp.MustCompile(`^(?:(?:\*|(\d+)(?:-(\d+))?)(?:/\d+)?|/\d+)$`)

// parseCronField returns the lowest start value of a cron field's items, or false if an item is invalid or exceeds maxValue.
func parseCronField(field string, maxValue int) (int, bool) {
	minValue := maxValue
	for item := range strings.SplitSeq(field, ",") {
		match := cronItemPattern.FindStringSubmatch(item)
		if match == nil {
			return 0, false
		}
		first, firstErr := strconv.Atoi("0" + match[1])
		last, lastErr := strconv.Atoi("0" + match[2])
		if firstErr != nil || lastErr != nil || max(first, last) > maxValue {
			return 0, false
		}
		minValue = min(minValue, first)
	}
	return minValue, true
}
