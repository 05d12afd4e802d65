package resultrows

import (
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
)

// DateParser parses dates in a database's text format. It caches the most recently parsed day.
type DateParser struct {
	day      [len(time.DateOnly)]byte
	midnight model.LocalTime
}

// Parse parses "YYYY-MM-DD[ hh:mm:ss[.fraction]]" and truncates the fraction to milliseconds. It
// returns 0 for an invalid date, such as 0000-00-00 or 2021-02-31, and for any other format,
// which a view's binary column can produce.
func (r *DateParser) Parse(text []byte) model.LocalTime {
	if len(text) < len(r.day) {
		return 0
	}
	if day := [len(r.day)]byte(text); day != r.day {
		r.day = day
		r.midnight = 0
		if date, err := time.Parse(time.DateOnly, string(day[:])); err == nil && date.Year() > 1 {
			r.midnight = model.NewLocalTime(date)
		}
	}
	if r.midnight == 0 || len(text) == len(r.day) {
		return r.midnight
	}
	if !isTimeOfDay(text[len(r.day):]) {
		return 0
	}
	digitAt := func(index int) model.LocalTime {
		if index >= len(text) {
			return 0
		}
		return model.LocalTime(text[index] - '0')
	}
	seconds := (digitAt(11)*10+digitAt(12))*3600 + (digitAt(14)*10+digitAt(15))*60 + digitAt(17)*10 + digitAt(18)
	return r.midnight + seconds*model.Second + digitAt(20)*100 + digitAt(21)*10 + digitAt(22)
}

// isTimeOfDay checks the form " hh:mm:ss[.fraction]".
func isTimeOfDay(t []byte) bool {
	const length = len(" hh:mm:ss")
	if len(t) < length || t[0] != ' ' || t[3] != ':' || t[6] != ':' || len(t) > length && (t[length] != '.' || !isAllDigits(t[length+1:])) {
		return false
	}
	isAtMost := func(index int, maxValue byte) bool {
		tens := t[index] - '0'
		ones := t[index+1] - '0'
		return tens <= 9 && ones <= 9 && 10*tens+ones <= maxValue
	}
	return isAtMost(1, 23) && isAtMost(4, 59) && isAtMost(7, 59)
}
