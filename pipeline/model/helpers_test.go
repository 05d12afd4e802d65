package model_test

import "github.com/fccimport/fccimport/dev/literal"

var (
	parseUTC       = literal.UTC
	parseLocalTime = literal.LocalTime
	loadZone       = literal.Zone
)
