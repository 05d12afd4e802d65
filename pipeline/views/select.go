package views

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// ParseSingleSelect returns text without comments and the final semicolon. It returns an error unless
// text is exactly one SELECT without locking clauses, parameters, or syntax that depends on the session.
func ParseSingleSelect(text string, dialect Dialect) (string, error) {
	if len(text) > MaxBytes {
		return "", errTooLong
	}
	tokens, err := tokenizePortable(text, dialect)
	if err != nil {
		return "", err
	}
	if len(filterCodeTokens(tokens)) == 0 {
		return "", errcode.SelectInvalid.Errorf(errcode.Values{}, "it holds no SELECT")
	}
	return parseSelectTokens(tokens)
}

var blankLinesPattern = regexp.MustCompile(`[ \t]*\n\s*\n|[ \t]+\n`)

// parseSelectTokens is ParseSingleSelect for tokens, which must include at least one code token.
func parseSelectTokens(tokens []token) (string, error) {
	if err := checkSelect(filterCodeTokens(tokens)); err != nil {
		return "", err
	}
	for _, t := range tokens {
		switch {
		case t.kind == space, t.kind == comment:
		case !utf8.ValidString(t.text):
			return "", newLineError(errcode.SelectInvalid, t.line, "this is not UTF-8; save the file as UTF-8")
		case strings.ContainsFunc(t.text, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' }):
			return "", newLineError(errcode.SelectInvalid, t.line, "%.40q holds a control character", t.text)
		}
	}
	return joinTokens(tokens), nil
}

// joinTokens returns the text of tokens without comments, blank lines and semicolons.
func joinTokens(tokens []token) string {
	var text strings.Builder
	whitespace := ""
	for _, t := range tokens {
		switch {
		case t.kind == space:
			whitespace += t.text
		case t.kind == comment, t.matchesAny(";"):
			whitespace += " "
		default:
			text.WriteString(blankLinesPattern.ReplaceAllString(whitespace, "\n") + t.text)
			whitespace = ""
		}
	}
	return strings.TrimSpace(text.String())
}

// rejectUse returns an error if codeTokens begin with a USE statement, as a DBA's script often does.
func rejectUse(codeTokens []token) error {
	if first := getToken(codeTokens, 0); first.matchesAny("USE") {
		return errcode.SelectHasUse.Errorf(errcode.Values{}, "line %d: USE is not allowed, since it would change the schema of every query", first.line)
	}
	return nil
}

func checkSelect(tokens []token) error {
	if err := rejectUse(tokens); err != nil {
		return err
	}
	if start, found := findFirst(tokens, func(t token) bool { return !t.matchesAny("(") }); !found || !start.matchesAny("SELECT", "WITH") {
		return newLineError(errcode.SelectInvalid, tokens[0].line, "it must begin with SELECT, not %.20q", tokens[0].text)
	}
	depth := 0
	for i, t := range tokens {
		previous := getToken(tokens, i-1)
		next := getToken(tokens, i+1)
		switch {
		case t.matchesAny("("):
			depth++
		case t.matchesAny(")"):
			depth--
			if depth < 0 {
				return newLineError(errcode.SelectInvalid, t.line, "this ) closes nothing")
			}
		case t.matchesAny(";") && next.matchesAny("USE"):
			return rejectUse(tokens[i+1:])
		case t.matchesAny(";") && next.text != "":
			return newLineError(errcode.SelectInvalid, next.line, "a second statement begins here, and only one SELECT is allowed")
		case t.matchesAny("?", ":"):
			return newLineError(errcode.SelectInvalid, t.line, "a parameter or an assignment (%s) is not allowed", t.text)
		case previous.matchesAny("."):
			// After a dot, any word is an identifier.
		case t.matchesAny("INTO", "UPDATE", "DELETE", "PROCEDURE"), t.matchesAny("FOR") && next.matchesAny("SHARE"), t.matchesAny("LOCK") && next.matchesAny("IN"),
			t.matchesAny("WITH") && next.matchesAny("FUNCTION"):
			return newLineError(errcode.SelectInvalid, t.line, "%s is not allowed: only a SELECT that writes and locks nothing is", strings.ToUpper(t.text))
		}
	}
	if depth > 0 {
		return newLineError(errcode.SelectInvalid, tokens[len(tokens)-1].line, "a ( is never closed")
	}
	return nil
}
