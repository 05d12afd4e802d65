package convert_test

import (
	"github.com/fccimport/fccimport/dev/literal"
	"github.com/fccimport/fccimport/pipeline/model"
)

var (
	newNullInt64   = model.NewNullInt64
	newNullString  = literal.Text
	parseUTC       = literal.UTC
	parseLocalTime = literal.LocalTime
	loadZone       = literal.Zone
)
