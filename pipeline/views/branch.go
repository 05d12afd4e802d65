package views

import (
	"slices"
	"strings"
)

// Branch is one SELECT of a UNION ALL view. MySQL 5.7 pushes no condition into a union, and no version
// pushes a LIMIT, so queries restrict each branch themselves.
type Branch struct {
	// IDColumn is the column that supplies the ids, qualified as in the SELECT.
	IDColumn string
	// HasPositionalID is set if IDColumn was found by its position, and not by its name.
	HasPositionalID bool

	selectClause, fromClause, condition string
}

// FindBranches returns the branches of the view that replaces table, or nil unless it is a UNION ALL of plain SELECTs.
func (f File) FindBranches(table string) []Branch { return f.views[table].branches }

// BuildSelect returns the branch, restricted to the rows that match filter.
func (b Branch) BuildSelect(filter string) string {
	text := b.selectClause + "\n" + b.fromClause + "\nWHERE (" + filter + ")"
	if b.condition != "" {
		text += " AND (" + b.condition + ")"
	}
	return text
}

// BuildIDSelect returns the branch with id as its only column.
func (b Branch) BuildIDSelect() string {
	text := "SELECT " + b.IDColumn + " AS id " + b.fromClause
	if b.condition != "" {
		text += " WHERE " + b.condition
	}
	return text
}

// selectBlock is a SELECT, split into its clauses. Each has its whitespace and nested tokens.
type selectBlock struct {
	list, from, condition []token // without their keywords
}

// listItems returns the code tokens of each item in the select list.
func (b selectBlock) listItems() [][]token {
	return splitTopLevel(filterCodeTokens(b.list), ",")
}

// splitTopLevel splits tokens at each of separators that is outside parentheses.
func splitTopLevel(tokens []token, separators ...string) [][]token {
	parts := [][]token{nil}
	depth := 0
	var previous token
	for _, t := range tokens {
		if t.matchesAny("(") {
			depth++
		} else if t.matchesAny(")") {
			depth--
		}
		if depth == 0 && t.matchesAny(separators...) && !previous.matchesAny(".") {
			parts = append(parts, nil)
		} else {
			parts[len(parts)-1] = append(parts[len(parts)-1], t)
		}
		if t.isCode() {
			previous = t
		}
	}
	return parts
}

// trimTokens removes the whitespace, comments and semicolon around tokens.
func trimTokens(tokens []token) []token {
	isPadding := func(t token) bool { return !t.isCode() || t.matchesAny(";") }
	for len(tokens) > 0 && isPadding(tokens[0]) {
		tokens = tokens[1:]
	}
	for len(tokens) > 0 && isPadding(tokens[len(tokens)-1]) {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens
}

// splitUnionAll returns the operands of UNION ALL without their parentheses, or nil if there is another UNION.
func splitUnionAll(tokens []token) (operands [][]token) {
	tokens = trimTokens(tokens)
	if outline := stripNestedTokens(filterCodeTokens(tokens)); len(outline) == 2 && outline[0].matchesAny("(") {
		return splitUnionAll(tokens[1 : len(tokens)-1])
	}
	parts := splitTopLevel(tokens, "UNION")
	if len(parts) == 1 {
		return parts
	}
	for i, part := range parts {
		part = trimTokens(part)
		if i > 0 {
			if len(part) == 0 || !part[0].matchesAny("ALL") {
				return nil
			}
			part = part[1:]
		}
		nestedOperands := splitUnionAll(part)
		if nestedOperands == nil {
			return nil
		}
		operands = append(operands, nestedOperands...)
	}
	return operands
}

// parseSelectBlock parses SELECT ... FROM ... [WHERE ...]. ok is false for any other form, and if a further
// condition could change the values of the remaining rows.
func parseSelectBlock(tokens []token) (block selectBlock, ok bool) {
	if len(tokens) == 0 || !tokens[0].matchesAny("SELECT") || slices.ContainsFunc(tokens, func(t token) bool { return t.matchesAny("OVER", "ROWNUM") }) {
		return block, false
	}
	otherClauses := []string{"DISTINCT", "DISTINCTROW", "UNIQUE", "GROUP", "HAVING", "ORDER", "LIMIT", "FETCH", "CONNECT", "MINUS", "INTERSECT", "EXCEPT"}
	listAndRest := splitTopLevel(tokens[1:], "FROM")
	if len(listAndRest) != 2 || len(splitTopLevel(tokens, otherClauses...)) > 1 {
		return block, false
	}
	fromAndCondition := splitTopLevel(listAndRest[1], "WHERE")
	block = selectBlock{list: listAndRest[0], from: fromAndCondition[0]}
	if len(fromAndCondition) > 1 {
		block.condition = fromAndCondition[1]
	}
	return block, len(fromAndCondition) <= 2
}

// parseSelectBlocks returns the SELECTs of a view, or nil unless each is accepted by parseSelectBlock.
func parseSelectBlocks(tokens []token) (blocks []selectBlock) {
	for _, operand := range splitUnionAll(tokens) {
		block, ok := parseSelectBlock(operand)
		if !ok {
			return nil
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// parseBranches returns nil unless there are several blocks, and the id of each is a plain column.
func parseBranches(blocks []selectBlock) (branches []Branch) {
	if len(blocks) < 2 {
		return nil
	}
	for _, block := range blocks {
		idColumn := findIDColumn(block, blocks[0])
		if idColumn == nil {
			return nil
		}
		branches = append(branches, Branch{
			IDColumn: joinTokens(idColumn), HasPositionalID: findIDPosition(block, blocks[0]) >= 0,
			selectClause: "SELECT " + joinTokens(block.list), fromClause: "FROM " + joinTokens(block.from), condition: joinTokens(block.condition),
		})
	}
	return branches
}

// findIDPosition returns the index of block's select list item that becomes the id, or -1 if a wildcard hides
// it. A union takes its column names from firstBlock by position.
func findIDPosition(block, firstBlock selectBlock) int {
	items := block.listItems()
	firstItems := firstBlock.listItems()
	index := slices.IndexFunc(firstItems, isIDItem)
	if index < 0 || index >= len(items) || slices.ContainsFunc(slices.Concat(items[:index+1], firstItems[:index]), isWildcard) {
		return -1
	}
	return index
}

// findIDColumn returns the qualified name of block's id column, or nil if its id is no plain column. If the
// position is unknown it goes by name, which the source's adapter verifies.
func findIDColumn(block, firstBlock selectBlock) []token {
	items := block.listItems()
	index := findIDPosition(block, firstBlock)
	if index < 0 {
		index = slices.IndexFunc(items, isIDItem)
	}
	if index < 0 {
		index = slices.IndexFunc(items, isWildcard)
	}
	if index < 0 {
		return nil
	}
	column := slices.Clone(stripAlias(items[index]))
	if _, isName := parseQualifiedName(column); !isName {
		return nil
	}
	if isWildcard(column) {
		column[len(column)-1] = token{kind: word, text: "id"}
	}
	return column
}

func isWildcard(item []token) bool { return len(item) > 0 && item[len(item)-1].matchesAny("*") }

func isIDItem(item []token) bool { return getItemName(item) == "id" }

// getItemName returns the last token of a select list item in lowercase. That is its name, if it has one.
func getItemName(item []token) string {
	if len(item) == 0 {
		return ""
	}
	return strings.ToLower(unquoteToken(item[len(item)-1]))
}

// stripAlias removes the alias from a select list item that is a qualified name. Any other item remains no name.
func stripAlias(item []token) []token {
	last := len(item) - 1
	switch {
	case last < 1 || item[last-1].matchesAny("."):
		return item
	case item[last-1].matchesAny("AS"):
		return item[:last-1]
	}
	return item[:last]
}
