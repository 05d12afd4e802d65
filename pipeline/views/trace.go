package views

import (
	"slices"
	"strings"
)

// IDOrigin describes the column behind a result table's ids, as inferred from its view and the catalog.
type IDOrigin struct {
	// NoIndexReason says why an id range query cannot use an index. It is empty if no reason is known.
	NoIndexReason string
	// Known is false if the ids come from a view on the server, another schema or a subquery.
	Known bool
	// Unique is set if a unique key covers the ids, or those of each [Branch].
	Unique bool
	// HasUnsplitUnion is set if the view has a UNION whose branches cannot be restricted separately.
	HasUnsplitUnion bool
}

// TraceID resolves the id column of table, or of its view, to the underlying column.
func (f File) TraceID(table string, catalog Catalog) IDOrigin {
	view, found := f.views[table]
	if !found {
		baseTable, _ := catalog.FindTable(table)
		return getColumnOrigin(baseTable, "id")
	}
	if len(view.branches) > 0 {
		var origins []IDOrigin
		for _, block := range view.blocks {
			origins = append(origins, traceColumn(findIDColumn(block, view.blocks[0]), filterCodeTokens(block.from), catalog))
		}
		return combineOrigins(origins)
	}
	var origins []IDOrigin
	for i, branch := range splitTopLevel(stripNestedTokens(view.codeTokens), "UNION") {
		if i > 0 && (len(branch) == 0 || !branch[0].matchesAny("ALL")) {
			return IDOrigin{NoIndexReason: "it has UNION"}
		}
		origins = append(origins, traceBranch(branch, catalog))
	}
	origin := combineOrigins(origins)
	origin.Unique = origin.Unique && len(origins) == 1
	// A union inside a join or a condition supplies no ids if they can be traced.
	origin.HasUnsplitUnion = origin.NoIndexReason == "" && (len(origins) > 1 || !origin.Known) &&
		slices.ContainsFunc(view.codeTokens, func(t token) bool { return t.matchesAny("UNION") })
	return origin
}

func combineOrigins(origins []IDOrigin) IDOrigin {
	combinedOrigin := IDOrigin{Known: true, Unique: true}
	for _, origin := range origins {
		if origin.NoIndexReason != "" {
			return origin
		}
		combinedOrigin.Known = combinedOrigin.Known && origin.Known
		combinedOrigin.Unique = combinedOrigin.Unique && origin.Unique
	}
	return combinedOrigin
}

func getColumnOrigin(table Table, name string) IDOrigin {
	column, found := table.FindColumn(name)
	switch {
	case !found || table.IsView:
		return IDOrigin{}
	case !column.Indexed:
		return IDOrigin{Known: true, NoIndexReason: "no index begins with " + table.Name + "." + column.Name}
	}
	return IDOrigin{Known: true, Unique: column.Unique}
}

// stripNestedTokens removes the tokens inside each pair of parentheses.
func stripNestedTokens(tokens []token) (filtered []token) {
	depth := 0
	for _, t := range tokens {
		if t.matchesAny(")") {
			depth--
		}
		if depth == 0 && !t.matchesAny(";") {
			filtered = append(filtered, t)
		}
		if t.matchesAny("(") {
			depth++
		}
	}
	return filtered
}

func traceBranch(tokens []token, catalog Catalog) IDOrigin {
	for i, t := range tokens {
		if t.matchesAny("GROUP", "DISTINCT", "UNIQUE", "MINUS", "INTERSECT", "EXCEPT", "ROWNUM", "OVER", "CONNECT", "FETCH", "LIMIT") && (i == 0 || !tokens[i-1].matchesAny(".")) {
			return IDOrigin{NoIndexReason: "it has " + strings.ToUpper(t.text)}
		}
	}
	clauses := splitTopLevel(tokens, "SELECT", "FROM", "WHERE", "ORDER")
	if len(clauses) < 3 || slices.ContainsFunc(clauses[0], func(t token) bool { return t.matchesAny("WITH") }) {
		return IDOrigin{}
	}
	reference, found := findIDExpression(clauses[1])
	if !found {
		return IDOrigin{}
	}
	if _, isColumnName := parseQualifiedName(reference); !isColumnName {
		return IDOrigin{NoIndexReason: "its id is an expression, and not a plain column"}
	}
	return traceColumn(reference, clauses[2], catalog)
}

func traceColumn(reference, fromClause []token, catalog Catalog) IDOrigin {
	table, column, _ := findIDTable(reference, fromClause, catalog)
	return getColumnOrigin(table, column)
}

// findIDTable resolves reference, a qualified name or wildcard, among the tables of fromClause.
func findIDTable(reference, fromClause []token, catalog Catalog) (table Table, column string, found bool) {
	path, isColumnName := parseQualifiedName(reference)
	if !isColumnName {
		return Table{}, "", false
	}
	column = path[len(path)-1]
	if column == "*" {
		column = "id"
	}
	for _, fromItem := range splitTopLevel(fromClause, ",", "JOIN", "STRAIGHT_JOIN") {
		table, alias := parseTableReference(fromItem, catalog)
		if _, exists := table.FindColumn(column); exists && (len(path) == 1 || strings.EqualFold(path[len(path)-2], alias)) {
			return table, column, true
		}
	}
	return Table{}, "", false
}

// findIDExpression returns the select list item named id, or else the first wildcard.
func findIDExpression(list []token) (expression []token, found bool) {
	for _, item := range splitTopLevel(list, ",") {
		last := len(item) - 1
		switch {
		case last < 0:
		case item[last].matchesAny("*") && !found:
			expression = item
			found = true
		case !strings.EqualFold(unquoteToken(item[last]), "id"):
		case last == 0 || item[last-1].matchesAny("."):
			return item, true
		case item[last-1].matchesAny("AS"):
			return item[:last-1], true
		default:
			return item[:last], true
		}
	}
	return expression, found
}

// parseQualifiedName parses a qualified name such as a.b.c; ok is false for any other expression.
func parseQualifiedName(tokens []token) (path []string, ok bool) {
	for i, t := range tokens {
		if i%2 == 1 && !t.matchesAny(".") || i%2 == 0 && t.kind != word && t.kind != quotedName && !t.matchesAny("*") {
			return nil, false
		} else if i%2 == 0 {
			path = append(path, unquoteToken(t))
		}
	}
	return path, len(tokens)%2 == 1
}

// parseTableReference parses "[schema.]table [[AS] alias] ...". It returns the zero Table for another schema.
func parseTableReference(tokens []token, catalog Catalog) (table Table, alias string) {
	if len(tokens) > 2 && tokens[1].matchesAny(".") {
		if !strings.EqualFold(unquoteToken(tokens[0]), catalog.Schema) {
			return Table{}, ""
		}
		tokens = tokens[2:]
	}
	if len(tokens) == 0 {
		return Table{}, ""
	}
	alias = unquoteToken(tokens[0])
	table, _ = catalog.FindTable(alias)
	if next, found := findFirst(tokens[1:], func(t token) bool { return !t.matchesAny("AS") }); found &&
		!next.matchesAny("ON", "USING", "LEFT", "RIGHT", "INNER", "CROSS", "FULL", "NATURAL", "FORCE", "USE", "IGNORE", "PARTITION") {
		alias = unquoteToken(next)
	}
	return table, alias
}

func unquoteToken(t token) string {
	if t.kind != quotedName {
		return t.text
	}
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}
