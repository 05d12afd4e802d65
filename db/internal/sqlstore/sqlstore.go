// Package sqlstore holds what the MySQL and Oracle adapters have in common.
package sqlstore

import (
	"encoding/json"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// ErrImportRows reports that a row was added to or deleted from fcc_legacy_import.
var ErrImportRows = errcode.ImportStateDamaged.Errorf(errcode.Values{}, "fcc_legacy_import must have exactly the rows SPEED and LATENCY")

// EncodeWarnings encodes warnings as JSON for the column warning_list. It returns "" if there are none.
func EncodeWarnings(warnings []string) string {
	if len(warnings) == 0 {
		return ""
	}
	list, _ := json.Marshal(warnings) // Strings always marshal.
	return string(list)
}

// DecodeWarnings reverses EncodeWarnings. A list that is not valid JSON is returned as one warning.
func DecodeWarnings(list string) (warnings []string) {
	if list == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(list), &warnings); err != nil {
		return []string{list}
	}
	return warnings
}

// EncodeErrorValues encodes values as JSON for the column last_error_values.
func EncodeErrorValues(values errcode.Values) string {
	text, _ := json.Marshal(values) // Strings and integers always marshal.
	return string(text)
}

// DecodeErrorValues reverses EncodeErrorValues.
func DecodeErrorValues(text string) (values errcode.Values) {
	_ = json.Unmarshal([]byte(text), &values) // A null or damaged column only makes the fix less specific.
	return values
}

// Map converts each item of a list.
func Map[From, To any](items []From, convert func(From) To) []To {
	var results []To
	for _, item := range items {
		results = append(results, convert(item))
	}
	return results
}
