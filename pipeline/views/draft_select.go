package views

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// draftView returns a view with a UNION ALL branch for each of tables. The view of a result table also selects
// the columns that are not copied to ClickHouse, so that the archive has them.
func (d Dialect) draftView(expectedTable ExpectedTable, tables []Table, catalog Catalog) string {
	var text strings.Builder
	text.WriteString("-- name: " + expectedTable.Name + "\n")
	var extraNames []string
	for _, table := range tables {
		unusedColumns := listUnusedColumns(table, matchColumns(expectedTable, table))
		if !expectedTable.IsResultTable() && len(unusedColumns) > 0 {
			text.WriteString("-- Not used: " + joinColumnNames(unusedColumns) + "\n")
			continue
		}
		text.WriteString(formatUncopiedColumns(table, unusedColumns))
		for _, column := range unusedColumns {
			if !slices.ContainsFunc(extraNames, func(name string) bool { return strings.EqualFold(name, column.Name) }) {
				extraNames = append(extraNames, column.Name)
			}
		}
	}
	for i, table := range tables {
		text.WriteString("SELECT\n" + d.draftSelectList(expectedTable, table, extraNames))
		fromClause := "FROM " + d.quoteIdentifier(table.Name, true) + " t"
		if i == len(tables)-1 {
			fromClause += ";"
		}
		if i == 0 {
			text.WriteString(formatDraftLine(fromClause, describeTableGuess(expectedTable, catalog)))
		} else {
			text.WriteString(formatDraftLine(fromClause, "this table looks like more results; delete its branch if it holds copies or other data"))
		}
		if i < len(tables)-1 {
			text.WriteString("UNION ALL\n")
		}
	}
	return text.String()
}

// describeTableGuess returns the note for the table that was chosen for expectedTable, or "" if it is certain.
func describeTableGuess(expectedTable ExpectedTable, catalog Catalog) string {
	sameNameTables := slices.DeleteFunc(slices.Clone(catalog.Tables), func(t Table) bool { return !isSameName(t.Name, expectedTable.Name) })
	if _, resolves := catalog.FindTable(expectedTable.Name); resolves || len(sameNameTables) == 1 {
		return ""
	}
	return "the table was chosen by its name and columns"
}

func formatDraftLine(sql, note string) string {
	if note == "" {
		return sql + "\n"
	}
	return sql + "  -- " + guessMarker + ": " + note + "\n"
}

// draftSelectList returns a line for each expected column, and then for each of extraNames.
func (d Dialect) draftSelectList(expectedTable ExpectedTable, table Table, extraNames []string) (text string) {
	remainingCount := len(expectedTable.Columns) + len(extraNames)
	addItem := func(item, note string) {
		remainingCount--
		if remainingCount > 0 {
			item += ","
		}
		text += formatDraftLine("  "+item, note)
	}
	columns := matchColumns(expectedTable, table)
	for i, expectedColumn := range expectedTable.Columns {
		columnSQL := "NULL"
		note := "no column looks like it, so it will be null"
		if column, found := columns[i]; found {
			columnSQL, note = d.buildExpression(expectedColumn, column)
		}
		if unit := columnUnits[expectedColumn.Name]; note != "" && unit != "" {
			note += "; it must hold " + unit
		}
		addItem(columnSQL+" AS "+expectedColumn.Name, note)
	}
	for _, name := range extraNames {
		if column, found := findFirst(table.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); found {
			addItem("t."+d.quoteIdentifier(column.Name, false), "")
		} else {
			addItem("NULL AS "+d.quoteIdentifier(name, true), "")
		}
	}
	return text
}

func listUnusedColumns(table Table, used map[int]Column) []Column {
	isUsed := map[string]bool{}
	for _, column := range used {
		isUsed[column.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(table.Columns), func(column Column) bool { return isUsed[column.Name] })
}

// buildExpression returns the SQL that converts column to expected, and a note if that needs confirmation.
func (d Dialect) buildExpression(expected ExpectedColumn, column Column) (sql, note string) {
	sql = "t." + d.quoteIdentifier(column.Name, false)
	if column.Class == PaddedText {
		sql = "RTRIM(" + sql + ")"
	}
	switch {
	case expected.Requirement.Accepts(column.Class) && isSameName(expected.Name, column.Name):
		return sql, ""
	case expected.Requirement.Accepts(column.Class):
		return sql, "matched by its name and type"
	case expected.Name == "type" && RequireText.Accepts(column.Class):
		sql = "CASE UPPER(SUBSTR(" + sql + ", 1, 1)) WHEN 'D' THEN 1 WHEN 'U' THEN 2 END"
	case expected.Requirement == RequireText && RequireNumber.Accepts(column.Class):
		sql = "CONCAT(" + sql + ", '')"
	}
	return sql, fmt.Sprintf("its type is %s, and it must become %s", column.Type, expected.Requirement)
}

var (
	plainMySQLName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	plainOracleName = regexp.MustCompile(`^[A-Z][A-Z0-9_$#]*$`)
	// Reserved words, which are valid only as quoted identifiers.
	reservedOracleNames = strings.Fields("ACCESS COMMENT DATE FILE GROUP INDEX LEVEL MODE NUMBER ORDER RESOURCE SESSION SIZE START UID USER")
)

// quoteIdentifier quotes name if necessary. MySQL accepts an unquoted reserved word only in a qualified name.
func (d Dialect) quoteIdentifier(name string, unqualified bool) string {
	switch {
	case d == Oracle && (!plainOracleName.MatchString(name) || slices.Contains(reservedOracleNames, name)):
		return `"` + name + `"`
	case d == MySQL && (unqualified || !plainMySQLName.MatchString(name)):
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return name
}
