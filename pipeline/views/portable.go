package views

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// tokenizePortable is tokenize, but rejects syntax that would mean something else in fccimport's session than
// in a DBA's client. Those errors take precedence, since such syntax may cause an unclosed string.
func tokenizePortable(text string, dialect Dialect) ([]token, error) {
	tokens, err := tokenize(text, dialect)
	return tokens, cmp.Or(checkPortable(tokens, dialect), err)
}

// curlyQuotes are in UTF-8, and in Windows-1252.
var curlyQuotes = []string{"‘", "’", "“", "”", "„", "\x91", "\x92", "\x93", "\x94"}

func checkPortable(tokens []token, dialect Dialect) error {
	code := filterCodeTokens(tokens)
	for i, t := range code {
		if slices.Contains(curlyQuotes, t.text) {
			return newLineError(errcode.SelectCurlyQuotes, t.line, "a curly quote does not delimit a string in SQL")
		}
		if dialect == Oracle && (t.kind == literal || t.kind == quotedName) && (strings.Contains(t.text, "--") || strings.Contains(t.text, "/*")) {
			return newLineError(errcode.SelectMisparsed, t.line, "the driver takes -- and /* in %.40s for a comment, and would lose the parameters after it", t.text)
		}
		if dialect == MySQL && (i == 0 || !code[i-1].matchesAny(".") || t.kind == literal) {
			if mode, syntax := findSQLMode(code[:i], t, code[i+1:]); mode != "" {
				return errcode.SelectModeDependent.Errorf(errcode.Values{Name: mode}, "line %d: the meaning of %s depends on sql_mode (%s)", t.line, syntax, mode)
			}
		}
	}
	return nil
}

// spaceSensitiveFunctions are built-in only if a parenthesis follows directly, unless IGNORE_SPACE is set.
var spaceSensitiveFunctions = strings.Fields(`ADDDATE BIT_AND BIT_OR BIT_XOR CAST COUNT CURDATE CURTIME DATE_ADD DATE_SUB EXTRACT GROUP_CONCAT
	MAX MID MIN NOW POSITION SESSION_USER STD STDDEV STDDEV_POP STDDEV_SAMP SUBDATE SUBSTR SUBSTRING SUM SYSDATE SYSTEM_USER TRIM VARIANCE VAR_POP VAR_SAMP`)

// findSQLMode returns the sql_mode flag that changes the meaning of t, and a description of the syntax, or "".
func findSQLMode(preceding []token, t token, following []token) (mode, syntax string) {
	next := getToken(following, 0)
	switch {
	case t.kind == literal && t.text[0] == '"':
		return "ANSI_QUOTES", "double quotes"
	case t.kind == literal && strings.Contains(t.text, `\`):
		return "NO_BACKSLASH_ESCAPES", "a backslash in a string"
	case t.matchesAny("|") && next.matchesAny("|"):
		return "PIPES_AS_CONCAT", "||"
	case t.matchesAny("REAL"):
		return "REAL_AS_FLOAT", "the type REAL"
	case t.matchesAny(spaceSensitiveFunctions...) && next.matchesAny("(") && next.offset > t.offset+len(t.text):
		return "IGNORE_SPACE", "a space after " + strings.ToUpper(t.text)
	case t.matchesAny("DATETIME", "TIME") && isCastType(preceding) && (next.matchesAny(")") || next.matchesAny("(") && !getToken(following, 1).matchesAny("6")):
		return "TIME_TRUNCATE_FRACTIONAL", "a cast to " + strings.ToUpper(t.text) + " with fewer than 6 decimals"
	case t.matchesAny("NOT") && isPrefixNot(preceding, following) && !hasPrimaryOperand(following):
		return "HIGH_NOT_PRECEDENCE", "NOT before an operator's operand"
	}
	return "", ""
}

// getToken returns tokens[index], or the zero token if index is out of range.
func getToken(tokens []token, index int) token {
	if index < 0 || index >= len(tokens) {
		return token{}
	}
	return tokens[index]
}

// isCastType reports whether the token after preceding is the type in CAST(x AS type) or CONVERT(x, type).
func isCastType(preceding []token) bool {
	depth := 0
	for i, t := range slices.Backward(preceding) {
		if t.matchesAny(")") {
			depth++
		} else if t.matchesAny("(") {
			depth--
		}
		if depth < 0 {
			function := getToken(preceding, i-1)
			last := preceding[len(preceding)-1]
			return function.matchesAny("CAST") && last.matchesAny("AS") || function.matchesAny("CONVERT") && last.matchesAny(",")
		}
	}
	return false
}

// isPrefixNot reports whether a NOT is the unary operator, and not part of IS NOT, NOT IN or the like.
func isPrefixNot(preceding, following []token) bool {
	return !getToken(preceding, len(preceding)-1).matchesAny("IS") && !getToken(following, 0).matchesAny("IN", "LIKE", "BETWEEN", "REGEXP", "RLIKE")
}

// hasPrimaryOperand reports whether tokens begin with a name, call or parenthesized expression that no
// operator follows which binds more tightly than NOT.
func hasPrimaryOperand(tokens []token) bool {
	outline := stripNestedTokens(splitTopLevel(tokens[:findClosingParenthesis(tokens)], ";")[0])
	end := 0
	if !getToken(outline, 0).matchesAny("(") {
		for end = 1; getToken(outline, end).matchesAny("."); {
			end += 2
		}
	}
	if getToken(outline, end).matchesAny("(") {
		end += 2
	}
	next := getToken(outline, end)
	return next.text == "" || next.matchesAny(",", "AND", "OR", "XOR", "AS", "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION",
		"WHEN", "THEN", "ELSE", "END", "JOIN", "SELECT", "LEFT", "RIGHT", "INNER", "CROSS")
}

// findClosingParenthesis returns the index of the first ) that closes no ( in tokens, or len(tokens).
func findClosingParenthesis(tokens []token) int {
	depth := 0
	for i, t := range tokens {
		if t.matchesAny("(") {
			depth++
		} else if t.matchesAny(")") {
			depth--
		}
		if depth < 0 {
			return i
		}
	}
	return len(tokens)
}
