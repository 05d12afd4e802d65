package auditpage

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

//go:embed recount.sql
var recountText string

var recountTemplate = template.Must(template.New("recount").Parse(recountText))

// buildRecountSQL builds the SQL with which an auditor recounts both databases. fccimport never runs it.
func buildRecountSQL(report *verify.Report, file views.File) (source, target string, err error) {
	before := max(report.History.Watermark, model.MinLocalTime)
	if report.BeforeDay != 0 {
		before = min(before, report.BeforeDay)
	}
	values := struct {
		*verify.Report
		Since, Until string
		TestID       int64
		LeftOut      []idrange.Range
	}{Report: report, Since: formatDay(max(report.FromDay, model.MinLocalTime)), Until: formatDay(before), LeftOut: getExcludedRanges(report.History.Exceptions)}
	for _, month := range report.Months {
		if report.Campaign != nil && month.Campaign == *report.Campaign && month.TestID != nil {
			values.TestID = *month.TestID
		}
	}
	var sourceSQL, targetSQL strings.Builder
	if err := recountTemplate.ExecuteTemplate(&sourceSQL, "source", values); err != nil {
		return "", "", fmt.Errorf("render source recount SQL for %s: %w", report.Kind, err)
	}
	err = recountTemplate.ExecuteTemplate(&targetSQL, "target", values)
	return file.Apply(sourceSQL.String()), targetSQL.String(), err
}

func getExcludedRanges(exceptions []model.Exception) []idrange.Range {
	var ids []int64
	for _, exception := range exceptions {
		if exception.IsActive() && exception.Type == model.Excluded {
			ids = append(ids, exception.ResultID)
		}
	}
	slices.Sort(ids)
	return idrange.Coalesce(ids)
}
