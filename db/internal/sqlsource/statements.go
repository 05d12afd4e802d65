package sqlsource

import (
	"maps"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

// optionalTables maps a statement name to the optional table without which it is skipped.
var optionalTables = map[string]string{"ListGroupDurations": "ug_fcc", "ListDeviceModels": "product_class"}

// BuildScript returns every statement that is sent to the source, with the views applied. It needs no connection.
func (s *Source) BuildScript() string {
	var script strings.Builder
	addStatement := func(name, text string) { script.WriteString("-- name: " + name + "\n" + text + ";\n\n") }
	for _, path := range []string{"/session.sql", "/source/"} {
		statements := sqlfiles.Load(string(s.dialect) + path)
		for _, name := range slices.Sorted(maps.Keys(statements)) {
			if !strings.HasPrefix(name, "Control") && s.views.ReadsTable(optionalTables[name]) {
				addStatement(s.buildScriptStatement(name, sqlfiles.ReplaceSQLCParameters(statements[name])))
			}
		}
	}
	recordStatements := sqlfiles.Load(string(s.dialect) + "/records.sql")
	describeSQL, _ := s.server.BuildSQL(Call{Name: "DescribeView"})
	for _, table := range views.ListExpectedTables(model.Kinds()) {
		if _, inFile := s.views.FindView(table.Name); inFile && s.views.ReadsTable(table.Name) {
			addStatement("DescribeView", s.views.Apply(substituteTable(describeSQL, table.Name)))
		}
		for _, branch := range s.findBranches(table.Name) {
			addStatement("DescribeView", branch.BuildSelect(noRowsFilter))
		}
		name := "ReadRecords"
		if table.IsResultTable() {
			name = "ReadResultRecords"
		}
		if s.views.ReadsTable(table.Name) {
			addStatement(s.buildScriptStatement(name, strings.Replace(recordStatements.Get(name), " cpe ", " "+table.Name+" ", 1)))
		}
	}
	return script.String()
}

// buildScriptStatement returns the name and text of what is sent for a statement of sql/, for one id range.
func (s *Source) buildScriptStatement(name, text string) (string, string) {
	ranges := []idrange.Range{idrange.All}
	for _, kind := range model.Kinds() {
		switch branches := s.findBranches(kind.SourceTable()); {
		case len(branches) == 0:
		case name == formatStatementName("Get%sBounds", kind):
			return name, repeatForBranches(text, branches)
		case name == formatStatementName("Count%s", kind):
			return "ListBranchIDs", s.buildBranchQuery(Call{Name: "ListBranchIDs", Ranges: ranges}, branches).Text
		}
	}
	if !strings.Contains(text, "r.id >= ") || name == "ReadRecords" {
		ranges = nil
	}
	text, _ = s.applyViews(text, ranges)
	return name, text
}
