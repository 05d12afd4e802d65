package legacy

import (
	_ "embed"
	"regexp"
	"strings"
)

//go:embed carrier.sql
var carrierSQL string

// CarrierScript returns SQL that creates and populates an installation with a fully nonstandard schema.
// instantType is the vendor's zoned timestamp type, and utcSuffix marks a timestamp literal as UTC.
func CarrierScript(instantType, utcSuffix string) string {
	return strings.NewReplacer(" INSTANT", " "+instantType, " UTC'", utcSuffix+"'").Replace(carrierSQL)
}

var guessPattern = regexp.MustCompile(`-- GUESS.*`)

// ConfirmGuesses removes the GUESS comments from draft, as an operator does after reviewing a views file.
func ConfirmGuesses(draft string) string { return guessPattern.ReplaceAllString(draft, "") }

// CarrierRows maps ClickHouse queries to their expected rows after importing CarrierScript in America/Chicago.
var CarrierRows = map[string][]string{
	`SELECT concat(legacy_result_id, ' ', serial, ' ', direction, ' ', started_at, ' ', toString(tuple(speed_kbps, legacy_speed, status, legacy_status)))
	 FROM fcc_result_speed ORDER BY legacy_result_id`: {
		"1 SN-1 DOWNLOAD 2023-11-05 01:00:00.000 (7999,'7999.9',NULL,'Complete')",
		"2 SN-1 UPLOAD 2023-11-05 01:01:00.000 (800,NULL,NULL,'Error_Timeout')",
	},
	// The local time is 01:15 for ids 1 and 3 (the earlier window), 01:30 for id 4 and 01:45 for id 2.
	`SELECT concat(legacy_result_id, ' ', serial, ' ', started_at, ' ', iteration, ' ', toString(tuple(latency_ms, legacy_latency, status, legacy_status)))
	 FROM fcc_result_latency ORDER BY legacy_result_id`: {
		"1 SN-1 2023-11-05 06:15:00.000 1 (100,NULL,NULL,'Complete')",
		"2 SN-1 2023-11-05 06:45:00.000 2 (101,'100.4',NULL,'Complete')",
		"3 SN-1 2023-11-05 07:15:00.000 2 (100,'99.999',NULL,'Complete')",
		"4 SN-1 2023-11-05 07:30:00.000 1 (NULL,NULL,NULL,'Error_Timeout')",
	},
}
