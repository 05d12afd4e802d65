package views

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/fccimport/fccimport/pipeline/model"
)

// guessMarker starts a comment that makes Read reject the file.
const guessMarker = "GUESS"

const draftHeader = `-- Views for FCC_SOURCE_VIEWS_FILE, drafted from the source's catalog. docs/source.md says what each
-- column must hold. The file is refused while it has a ` + guessMarker + ` comment: correct its line, or
-- confirm it by deleting the comment. Then run: fccimport check
`

// columnUnits maps a column name to the unit or encoding that is mentioned in its GUESS comment.
var columnUnits = map[string]string{
	"duration": "seconds", "speed": "Kbps", "latency": "milliseconds", "type": "1 for download and 2 for upload",
	"task_type": "103 for speed and 104 for latency", "expression": "a Quartz cron expression",
}

// GenerateDraft returns a views file for the tables in catalog that differ from the expected schema.
func GenerateDraft(catalog Catalog) string {
	catalog.Tables = filterPrintable(catalog.Tables)
	expectedTables := ListExpectedTables(model.Kinds())
	tables, extraTables := matchTablesWithExtras(expectedTables, catalog)
	usedTables := slices.Collect(maps.Values(tables))
	var notes strings.Builder
	var drafts []string
	for i, expectedTable := range expectedTables {
		table, found := tables[i]
		switch {
		case !found && expectedTable.Optional:
			drafts = append(drafts, fmt.Sprintf("-- name: %s :absent\n-- %s: no table that the account can read looks like it, so its facts will be null\n", expectedTable.Name, guessMarker))
		case !found:
			drafts = append(drafts, fmt.Sprintf("-- name: %s\n-- %s: no table that the account can read looks like it, so this view has no rows\n%s\n", expectedTable.Name, guessMarker, buildEmptyView(expectedTable)))
		case needsView(expectedTable, table, catalog) || len(extraTables[i]) > 0:
			drafts = append(drafts, catalog.Dialect.draftView(expectedTable, append([]Table{table}, extraTables[i]...), catalog))
			usedTables = append(usedTables, extraTables[i]...)
		case expectedTable.IsResultTable():
			notes.WriteString(formatUncopiedColumns(table, listUnusedColumns(table, matchColumns(expectedTable, table))))
		}
	}
	if len(drafts) == 0 {
		return "-- Every table is as expected, so no views file is needed.\n" + notes.String()
	}
	return draftHeader + formatUnusedTables(catalog, usedTables) + notes.String() + "\n" + strings.Join(drafts, "\n")
}

// matchTablesWithExtras returns, by index in expectedTables, the best match and further tables with the same results.
func matchTablesWithExtras(expectedTables []ExpectedTable, catalog Catalog) (tables map[int]Table, extraTables map[int][]Table) {
	tables = matchTables(expectedTables, catalog)
	indexes := map[model.Kind]int{}
	readTables := map[model.Kind][]Table{}
	for _, kind := range model.Kinds() {
		indexes[kind] = slices.IndexFunc(expectedTables, func(t ExpectedTable) bool { return t.Name == kind.SourceTable() })
		if table, found := tables[indexes[kind]]; found {
			readTables[kind] = []Table{table}
		}
	}
	extraTables = map[int][]Table{}
	remaining := catalog
	for kind := range readTables {
		extras := findSimilarTables(kind, catalog, readTables)
		extraTables[indexes[kind]] = extras
		remaining.Tables = slices.DeleteFunc(slices.Clone(remaining.Tables), func(t Table) bool { return containsTable(extras, t) })
	}
	// A yearly table must not stand in for a missing campaign table.
	return matchTables(expectedTables, remaining), extraTables
}

func containsTable(tables []Table, table Table) bool {
	return slices.ContainsFunc(tables, func(t Table) bool { return t.Name == table.Name })
}

// formatUncopiedColumns returns a comment that lists the columns of a result table that have no place in ClickHouse.
func formatUncopiedColumns(table Table, columns []Column) string {
	if len(columns) == 0 {
		return ""
	}
	return "-- Columns of " + table.Name + " that are not copied to ClickHouse, unless a view maps them to a result column: " + joinColumnNames(columns) + "\n"
}

func joinColumnNames(columns []Column) string {
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return strings.Join(names, ", ")
}

// formatUnusedTables returns a comment that lists unmatched tables, as alternatives to a wrong guess.
func formatUnusedTables(catalog Catalog, usedTables []Table) string {
	const maxNames = 30
	var names []string
	for _, table := range catalog.Tables {
		if !containsTable(usedTables, table) {
			names = append(names, table.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > maxNames {
		names = append(names[:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
	}
	return "-- Tables that are not used: " + strings.Join(names, ", ") + "\n"
}

// filterPrintable drops names with control characters, which could end a comment or inject terminal escapes.
func filterPrintable(tables []Table) (filtered []Table) {
	hasControlCharacter := func(name string) bool {
		return strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) })
	}
	for _, table := range tables {
		if !hasControlCharacter(table.Name) {
			table.Columns = slices.DeleteFunc(slices.Clone(table.Columns), func(c Column) bool { return hasControlCharacter(c.Name) })
			filtered = append(filtered, table)
		}
	}
	return filtered
}

func needsView(expectedTable ExpectedTable, table Table, catalog Catalog) bool {
	_, resolves := catalog.FindTable(expectedTable.Name)
	return !resolves || slices.ContainsFunc(expectedTable.Columns, func(expectedColumn ExpectedColumn) bool {
		column, found := table.FindColumn(expectedColumn.Name)
		return !found || !expectedColumn.Requirement.Accepts(column.Class) || column.Class == PaddedText
	})
}
