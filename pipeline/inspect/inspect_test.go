package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/views"
)

// summarizeFindings returns the level, code and object of each finding that is not a plain success.
func summarizeFindings(findings ...Finding) string {
	var parts []string
	for _, finding := range findings {
		if finding.Code != errcode.CheckPassed {
			parts = append(parts, fmt.Sprint(finding.Level, " ", string(finding.Code), " ", finding.Values.Name))
		}
	}
	return strings.Join(parts, "; ")
}

func TestInspectSourceTables(t *testing.T) {
	for expected, modify := range map[string]func(*SourceTable){
		"":                                      func(*SourceTable) {},
		"FAIL SOURCE_TABLE_MISSING cpe":         func(s *SourceTable) { s.Actual.Columns = nil },
		"FAIL SOURCE_TABLE_CASE cpe":            func(s *SourceTable) { s.Actual.Columns = nil; s.OtherCaseName = "CPE" },
		"FAIL SOURCE_VIEW_UNREADABLE cpe":       func(s *SourceTable) { s.Err = errcode.StatementRejected.Errorf(errcode.Values{}, "denied") },
		"FAIL VIEW_DEFINER_INVALID ":            func(s *SourceTable) { s.Err = errcode.ViewDefinerInvalid.Errorf(errcode.Values{}, "denied") },
		"FAIL SOURCE_COLUMN_MISSING cpe.serial": func(s *SourceTable) { s.Actual.Columns[0].Name = "sn" },
		"FAIL SOURCE_COLUMN_TYPE cpe.serial":    func(s *SourceTable) { s.Actual.Columns[0].Class = views.Integer },
		"WARN SOURCE_COLUMN_PADDED cpe.serial":  func(s *SourceTable) { s.Actual.Columns[0].Class = views.PaddedText },
		"WARN SOURCE_ID_NOT_INDEXED cpe":        func(s *SourceTable) { s.IDOrigin = &views.IDOrigin{NoIndexReason: "no index"} },
		"FAIL SOURCE_ID_NOT_INDEXED cpe":        func(s *SourceTable) { s.IDOrigin = &views.IDOrigin{NoIndexReason: "no index"}; s.ViewLine = 1 },
		"WARN SOURCE_ID_NOT_UNIQUE cpe":         func(s *SourceTable) { s.IDOrigin = &views.IDOrigin{Known: true} },
		"WARN SOURCE_UNION_NOT_SPLIT cpe":       func(s *SourceTable) { s.IDOrigin = &views.IDOrigin{HasUnsplitUnion: true} },
		"OK SOURCE_ID_UNTRACED cpe":             func(s *SourceTable) { s.IDOrigin = &views.IDOrigin{} },
		"FAIL SOURCE_BRANCHES_MISALIGNED cpe":   func(s *SourceTable) { s.IDOrigin = &views.IDOrigin{}; s.Misalignment = "column 2 differs" },
	} {
		table := SourceTable{
			Name: "cpe", Columns: []views.ExpectedColumn{{Name: "serial", Requirement: views.RequireText}},
			Actual: views.Table{Columns: []views.Column{{Name: "serial", Class: views.Text}}},
		}
		modify(&table)
		assert.Equal(t, expected, summarizeFindings(InspectSourceTables([]SourceTable{table})...))
	}
}

func TestInspectPlatformTables(t *testing.T) {
	newLayout := func() (layout ControlLayout) {
		layout.AnchorColumn = "test_id"
		for _, table := range listPlatformTables(layout.AnchorColumn) {
			for _, c := range table.columns {
				layout.Columns = append(layout.Columns,
					ControlColumn{Table: table.name, Name: c.name, TypeClass: c.typeClass, Length: c.length, Nullable: c.nullable, HasDefault: true})
			}
			for _, column := range table.uniqueKey {
				layout.Keys = append(layout.Keys, KeyPart{table.name, "identity", column})
			}
		}
		return layout
	}
	for expected, modify := range map[string]func(*ControlLayout){
		"": func(*ControlLayout) {},
		"FAIL CONTROL_TABLE_MISSING fcc_test": func(l *ControlLayout) {
			l.Columns = slices.DeleteFunc(l.Columns, func(c ControlColumn) bool { return c.Table == "fcc_test" })
		},
		"FAIL CONTROL_COLUMN_INVALID fcc_test.id":     func(l *ControlLayout) { l.Columns[0].TypeClass = TypeClassText },
		"WARN CONTROL_COLUMN_INVALID fcc_test.id":     func(l *ControlLayout) { l.Columns[0].HasDefault = false },
		"WARN CONTROL_COLUMN_REQUIRED fcc_test.owner": func(l *ControlLayout) { l.Columns = append(l.Columns, ControlColumn{Table: "FCC_TEST", Name: "OWNER"}) },
		"FAIL CONTROL_KEY_CONFLICTS by_name":          func(l *ControlLayout) { l.Keys = append(l.Keys, KeyPart{"fcc_test", "by_name", "name"}) },
		"FAIL CONTROL_KEY_MISSING fcc_test":           func(l *ControlLayout) { l.Keys = l.Keys[2:] },
	} {
		layout := newLayout()
		modify(&layout)
		assert.Equal(t, expected, summarizeFindings(InspectPlatformTables(layout)...))
	}
}

func TestInspectVersionAndGrants(t *testing.T) {
	assert.Empty(t, summarizeFindings(InspectVersion("MySQL", "5.7.20-log", 5, 7), InspectVersion("MySQL", "10.1", 5, 7)))
	assert.Equal(t, "WARN VERSION_UNSUPPORTED MySQL 5.7", summarizeFindings(InspectVersion("MySQL", "5.6.51", 5, 7)))
	assert.Equal(t, "WARN SOURCE_ACCOUNT_WRITABLE app", summarizeFindings(InspectSourceGrants("app", func(p string) bool { return p == "DROP" })))

	findings := InspectControlGrants(func(table, privilege string) bool { return table != "fcc_test" || privilege == "SELECT" },
		func(table string, privileges ...string) string { return fmt.Sprint(privileges, " ON ", table) })
	require.Equal(t, "FAIL CONTROL_GRANT_MISSING fcc_test", summarizeFindings(findings...))
	assert.Equal(t, "[INSERT UPDATE] ON fcc_test", findings[0].Fix)
}

func TestJoinFailuresKeepsEveryCode(t *testing.T) {
	warning := Warnf(errcode.SourceBusy, errcode.Values{}, "busy")
	require.NoError(t, JoinFailures([]Finding{warning}))
	err := JoinFailures([]Finding{
		Failf(errcode.SourceTableMissing, errcode.Values{}, "100%% missing").WithFix("GRANT"), warning, NewMigrationFinding(errors.New("outdated")),
	})
	require.EqualError(t, err, "100% missing (fix: GRANT); outdated")
	require.ErrorIs(t, err, errcode.SourceTableMissing)
	require.ErrorIs(t, err, errcode.MigrationsDiffer)
	assert.NotErrorIs(t, err, errcode.SourceBusy)
}
