package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
)

func TestCheckPrintsRepeatedFixOnce(t *testing.T) {
	var findings []inspect.Finding
	for _, table := range []string{"cpe", "ug_task"} {
		findings = append(findings, inspect.Failf(errcode.SourceTableMissing, errcode.Values{}, "no %s", table).WithFix("GRANT SELECT ON %s;", table),
			inspect.Failf(errcode.SourceColumnMissing, errcode.Values{}, "no %s.id", table))
	}
	report := newCheckReport(findings)
	var output textOutput
	renderCheck(&output, report)
	columnFix := advice.FormatFix(errcode.SourceColumnMissing, errcode.Values{})
	for _, fix := range []string{"GRANT SELECT ON cpe;", "GRANT SELECT ON ug_task;", advice.FormatFix(errcode.SourceTableMissing, errcode.Values{}), columnFix} {
		assert.Equal(t, 1, strings.Count(output.text.String(), fix), fix)
	}
	assert.Equal(t, columnFix, report.Findings[3].Fix, "JSON has the fix in every finding")
}
