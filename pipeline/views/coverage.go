package views

import (
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/model"
)

// FindCoverage names the tables and columns of catalog that look like results of kind, and are not copied.
func (f File) FindCoverage(kind model.Kind, catalog Catalog) model.SourceCoverage {
	coverage := model.NewSourceCoverage()
	readTables := map[model.Kind][]Table{}
	for _, readKind := range model.Kinds() {
		for _, input := range f.listResultInputs(getResultTable(readKind), catalog) {
			readTables[readKind] = append(readTables[readKind], input.table)
		}
	}
	for _, input := range f.listResultInputs(getResultTable(kind), catalog) {
		if input.table.IsView {
			coverage.ServerViews = append(coverage.ServerViews, input.table.Name)
		}
		for _, column := range input.table.Columns {
			if !slices.Contains(input.copiedNames, strings.ToLower(column.Name)) {
				coverage.UncopiedColumns = append(coverage.UncopiedColumns, input.table.Name+"."+column.Name)
			}
		}
	}
	for _, table := range findSimilarTables(kind, catalog, readTables) {
		if !f.readsAsOtherTable(table, catalog) {
			coverage.UnreadTables = append(coverage.UnreadTables, table.Name)
		}
	}
	for _, names := range []*[]string{&coverage.UnreadTables, &coverage.UncopiedColumns, &coverage.ServerViews} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return coverage
}

func getResultTable(kind model.Kind) ExpectedTable {
	tables := ListExpectedTables([]model.Kind{kind})
	return tables[len(tables)-1]
}

// readsAsOtherTable reports whether table is read in place of a campaign or device table.
func (f File) readsAsOtherTable(table Table, catalog Catalog) bool {
	return slices.ContainsFunc(ListExpectedTables(nil), func(expected ExpectedTable) bool {
		return slices.ContainsFunc(f.listResultInputs(expected, catalog), func(input resultInput) bool { return input.table.Name == table.Name })
	})
}

// resultInput is a table whose rows become results, and the lowercase names of its columns that are copied.
type resultInput struct {
	table       Table
	copiedNames []string
}

// listResultInputs returns the tables that supply the rows of expected.
func (f File) listResultInputs(expected ExpectedTable, catalog Catalog) (inputs []resultInput) {
	var expectedNames []string
	for _, column := range expected.Columns {
		expectedNames = append(expectedNames, column.Name)
	}
	view, hasView := f.views[expected.Name]
	if !hasView {
		if table, found := catalog.FindTable(expected.Name); found {
			return []resultInput{{table, expectedNames}}
		}
		return nil
	}
	// Without a known id column, each table that the SQL names is an input, and each name counts as copied.
	addNamedTables := func(tokens []token) {
		for _, table := range listNamedTables(tokens, catalog) {
			inputs = append(inputs, resultInput{table, slices.Concat(expectedNames, listNames(view.codeTokens))})
		}
	}
	if len(view.blocks) == 0 {
		addNamedTables(view.codeTokens)
	}
	for _, block := range view.blocks {
		table, _, found := findIDTable(findIDColumn(block, view.blocks[0]), filterCodeTokens(block.from), catalog)
		if found {
			inputs = append(inputs, resultInput{table, listCopiedNames(block, view.blocks[0], expectedNames)})
		} else {
			addNamedTables(filterCodeTokens(block.from))
		}
	}
	return inputs
}

// listCopiedNames returns the names in those items of block's select list that become one of expectedNames.
func listCopiedNames(block, firstBlock selectBlock, expectedNames []string) (names []string) {
	items := block.listItems()
	nameItems := firstBlock.listItems()
	if len(nameItems) != len(items) || slices.ContainsFunc(slices.Concat(items, nameItems), isWildcard) {
		nameItems = items
	}
	for i, item := range items {
		if isWildcard(item) {
			names = append(names, expectedNames...)
		} else if slices.Contains(expectedNames, getItemName(nameItems[i])) {
			names = append(names, listNames(item)...)
		}
	}
	return names
}

// listNames returns the words and quoted names among tokens in lowercase, except for those that follow AS.
func listNames(tokens []token) (names []string) {
	for i, t := range tokens {
		if (t.kind == word || t.kind == quotedName) && (i == 0 || !tokens[i-1].matchesAny("AS")) {
			names = append(names, strings.ToLower(unquoteToken(t)))
		}
	}
	return names
}

// listNamedTables returns the tables of catalog that tokens name after FROM, JOIN, a comma or the schema.
func listNamedTables(tokens []token, catalog Catalog) (tables []Table) {
	for i, t := range tokens {
		if i == 0 || tokens[i-1].matchesAny("FROM", "JOIN", "STRAIGHT_JOIN", ",", "(") && t.kind != literal {
			if table, _ := parseTableReference(tokens[i:], catalog); table.Name != "" {
				tables = append(tables, table)
			}
		}
	}
	return tables
}

// findSimilarTables returns the base tables outside readTables that resemble the result table of kind
// more than that of another kind.
func findSimilarTables(kind model.Kind, catalog Catalog, readTables map[model.Kind][]Table) (similarTables []Table) {
	for _, table := range catalog.Tables {
		var bestKind model.Kind
		bestScore := 0
		isRead := false
		for _, candidateKind := range model.Kinds() {
			isRead = isRead || containsTable(readTables[candidateKind], table)
			if score := scoreResultTable(candidateKind, table, readTables[candidateKind]); score > bestScore {
				bestKind = candidateKind
				bestScore = score
			}
		}
		if bestScore > 0 && bestKind == kind && !isRead && !table.IsView {
			similarTables = append(similarTables, table)
		}
	}
	return similarTables
}

// scoreResultTable scores how much table resembles the result table of kind, which is read from
// readTables. The score is 0 if it does not hold such results.
func scoreResultTable(kind model.Kind, table Table, readTables []Table) int {
	const (
		nameScore        = 100
		minSharedPercent = 80
		minColumnCount   = 4 // an id, a device, a date and a measurement
	)
	if len(table.Columns) < minColumnCount {
		return 0
	}
	expected := getResultTable(kind)
	score := 0
	matches := matchColumns(expected, table)
	isMatched := func(name string) bool {
		_, found := matches[slices.IndexFunc(expected.Columns, func(c ExpectedColumn) bool { return c.Name == name })]
		return found
	}
	// The measurement's column is named after the kind.
	if isMatched("serial") && isMatched("start_date") && isMatched(strings.ToLower(string(kind))) && 2*len(matches) > len(expected.Columns) {
		score = 100 * len(matches) / len(expected.Columns)
	}
	hasSimilarName := hasNameStem(table.Name, expected.Name)
	for _, readTable := range readTables {
		hasSimilarName = hasSimilarName || hasNameStem(table.Name, readTable.Name)
		if percent := computeSharedPercent(table, readTable); percent >= minSharedPercent {
			score = max(score, percent)
		}
	}
	if hasSimilarName {
		score += nameScore
	}
	return score
}

// hasNameStem reports whether name contains the words of baseName without its final number, as t_2022 does those of T and t_2023.
func hasNameStem(name, baseName string) bool {
	stem := strings.TrimRight(normalizeWords(baseName), "0123456789 ")
	return stem != "" && strings.Contains(normalizeWords(name)+" ", stem+" ")
}

// computeSharedPercent returns the number of column names that a and b share, as a percentage of the wider table's.
func computeSharedPercent(a, b Table) int {
	sharedCount := 0
	for _, column := range a.Columns {
		if slices.ContainsFunc(b.Columns, func(other Column) bool { return isSameName(column.Name, other.Name) }) {
			sharedCount++
		}
	}
	return 100 * sharedCount / max(len(a.Columns), len(b.Columns))
}
