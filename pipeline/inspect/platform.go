package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// TypeClass is the type family of a control database column. It is empty for any other type.
type TypeClass string

const (
	TypeClassNumber TypeClass = "whole numbers"
	TypeClassText   TypeClass = "text"
	TypeClassTime   TypeClass = "a date and time"
)

// ControlColumn is a column of a table that the platform may have created itself.
type ControlColumn struct {
	Table, Name    string
	Type           string // the vendor's type name
	TypeClass      TypeClass
	Length         int64 // text length in characters (0 if unknown), or fractional second precision
	LimitedCharset bool  // the character set does not cover all of Unicode
	Nullable       bool
	HasDefault     bool // has a default value or is an identity column
}

// KeyPart is one column of a unique key.
type KeyPart struct{ Table, Key, Column string }

// ControlLayout is the data dictionary's description of the platform's tables. Names may be in any case.
type ControlLayout struct {
	Columns []ControlColumn
	Keys    []KeyPart
	// AnchorColumn is the column that references the anchor in this vendor's unique key on activations.
	AnchorColumn string
}

// platformTable is the schema that the import requires of one table.
type platformTable struct {
	name               string
	columns            []platformColumn
	uniqueKey          []string   // makes a retried write idempotent
	distinctColumnSets [][]string // other column sets that are unique among the imported rows
}

type platformColumn struct {
	name      string
	typeClass TypeClass
	length    int64
	nullable  bool // the import may leave it null
}

func listPlatformTables(anchorColumn string) []platformTable {
	const (
		nameLength           = 1000
		millisecondPrecision = 3
	)
	numberColumn := func(name string) platformColumn { return platformColumn{name: name, typeClass: TypeClassNumber} }
	textColumn := func(name string) platformColumn { return platformColumn{name: name, typeClass: TypeClassText} }
	timeColumn := func(name string) platformColumn { return platformColumn{name: name, typeClass: TypeClassTime} }
	return []platformTable{{
		name: "fcc_test", uniqueKey: []string{"legacy_ug_id", "legacy_result_kind"}, distinctColumnSets: [][]string{{"id"}},
		columns: []platformColumn{
			numberColumn("id"), textColumn("source"), textColumn("state"), numberColumn("domain_id"), numberColumn("legacy_ug_id"), textColumn("legacy_result_kind"),
			numberColumn("legacy_window_seconds"), {"duration_seconds", TypeClassNumber, 0, true}, {"name", TypeClassText, nameLength, true},
		},
	}, {
		name: "fcc_activation", uniqueKey: []string{anchorColumn, "legacy_window_start"}, distinctColumnSets: [][]string{{"id"}, {"test_id", "legacy_window_start"}},
		columns: slices.Compact([]platformColumn{
			numberColumn("id"), numberColumn("test_id"), numberColumn(anchorColumn), numberColumn("domain_id"), textColumn("source"), textColumn("state"), numberColumn("command_seq"),
			timeColumn("legacy_window_start"), timeColumn("window_start_at"), timeColumn("window_end_at"),
			{"started_at", TypeClassTime, millisecondPrecision, true}, {"finished_at", TypeClassTime, millisecondPrecision, true}, {"device_count", TypeClassNumber, 0, true},
		}),
	}, {
		name: "fcc_test_device", uniqueKey: []string{"test_id", "cpe_id"}, distinctColumnSets: [][]string{{"test_id", "serial"}},
		columns: []platformColumn{
			numberColumn("test_id"), numberColumn("cpe_id"), {"serial", TypeClassText, nameLength, false},
			{"manufacturer", TypeClassText, nameLength, true}, {"model", TypeClassText, nameLength, true},
		},
	}}
}

// InspectPlatformTables validates the anchor, activation and fleet tables, since migration 1 accepts
// existing tables with any schema.
func InspectPlatformTables(layout ControlLayout) []Finding {
	var findings []Finding
	for _, table := range listPlatformTables(layout.AnchorColumn) {
		actualColumns := map[string]ControlColumn{}
		for _, column := range layout.Columns {
			if strings.EqualFold(column.Table, table.name) {
				actualColumns[strings.ToLower(column.Name)] = column
			}
		}
		if len(actualColumns) == 0 {
			findings = append(findings, Failf(errcode.ControlTableMissing, errcode.Values{Name: table.name}, "the table %s does not exist, or the account may not read it", table.name))
			continue
		}
		findings = slices.Concat(findings, table.checkColumns(actualColumns), table.checkKeys(layout.Keys))
	}
	if len(findings) == 0 {
		return []Finding{NewSuccess("the tables for campaigns, activations and fleets have the columns and keys that the import relies on")}
	}
	return findings
}

func (t platformTable) writesColumn(column string) bool {
	return slices.ContainsFunc(t.columns, func(c platformColumn) bool { return c.name == column })
}

func (t platformTable) checkColumns(actualColumns map[string]ControlColumn) (findings []Finding) {
	addFinding := func(level Level, column, format string, args ...any) {
		name := t.name + "." + column
		message := fmt.Sprintf("the column %s %s", name, fmt.Sprintf(format, args...))
		findings = append(findings, Finding{Level: level, Code: errcode.ControlColumnInvalid, Values: errcode.Values{Name: name}, Message: message})
	}
	for _, expected := range t.columns {
		switch column, exists := actualColumns[expected.name]; {
		case !exists:
			addFinding(Fail, expected.name, "is missing")
		case column.TypeClass != expected.typeClass:
			addFinding(Fail, expected.name, "has the type %s, and must hold %s", column.Type, expected.typeClass)
		case expected.nullable && !column.Nullable:
			addFinding(Fail, expected.name, "is NOT NULL, and must allow null for what is unknown")
		case expected.name == "id" && !column.HasDefault:
			addFinding(Warn, expected.name, "has no counter, so an insert will fail unless a trigger fills it")
		case expected.typeClass == TypeClassTime && column.Length < expected.length:
			addFinding(Warn, expected.name, "has the type %s, which would round fractions of a second", column.Type)
		case expected.typeClass == TypeClassText && expected.length > 0 && (column.LimitedCharset || column.Length > 0 && column.Length < expected.length):
			addFinding(Warn, expected.name, "cannot hold every text of %d Unicode characters; a pass fails on one that does not fit", expected.length)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(actualColumns)) {
		if column := actualColumns[name]; !t.writesColumn(name) && !column.Nullable && !column.HasDefault {
			findings = append(findings, Warnf(errcode.ControlColumnRequired, errcode.Values{Name: t.name + "." + name},
				"the column %s.%s is NOT NULL and has no default, so an insert will fail unless a trigger fills it", t.name, name))
		}
	}
	return findings
}

func (t platformTable) checkKeys(parts []KeyPart) (findings []Finding) {
	keys := map[string][]string{}
	for _, part := range parts {
		if strings.EqualFold(part.Table, t.name) {
			keys[part.Key] = append(keys[part.Key], strings.ToLower(part.Column))
		}
	}
	hasKey := false
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		columns := keys[name]
		covers := func(set []string) bool {
			return !slices.ContainsFunc(set, func(column string) bool { return !slices.Contains(columns, column) })
		}
		hasKey = hasKey || covers(t.uniqueKey) && len(columns) == len(t.uniqueKey)
		// A column that the import does not write is assumed to be null or auto-incremented.
		allWritten := !slices.ContainsFunc(columns, func(column string) bool { return !t.writesColumn(column) })
		if allWritten && !covers(t.uniqueKey) && !slices.ContainsFunc(t.distinctColumnSets, covers) {
			finding := Failf(errcode.ControlKeyConflicts, errcode.Values{Name: name},
				"the unique key %s of %s, on (%s), would refuse or drop imported rows", name, t.name, strings.Join(columns, ", "))
			findings = append(findings, finding.WithFix("have it dropped, or extended by %s", strings.Join(t.uniqueKey, " and ")))
		}
	}
	if key := strings.Join(t.uniqueKey, ", "); !hasKey {
		finding := Failf(errcode.ControlKeyMissing, errcode.Values{Name: t.name}, "%s has no unique key on (%s), so a retry could double its rows", t.name, key)
		findings = append(findings, finding.WithFix("ALTER TABLE %s ADD UNIQUE (%s);", t.name, key))
	}
	return findings
}
