package views

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// Dialect is a vendor's SQL dialect.
type Dialect string

const (
	MySQL  Dialect = "mysql"
	Oracle Dialect = "oracle"
)

type tokenKind int

const (
	space tokenKind = iota
	comment
	hint // an optimizer hint
	literal
	quotedName
	word // a keyword, name or number
	symbol
)

type token struct {
	kind   tokenKind
	text   string
	line   int
	offset int // in bytes
}

// isCode is false for whitespace, comments and hints.
func (t token) isCode() bool { return t.kind != space && t.kind != comment && t.kind != hint }

// matchesAny reports whether the token equals any of texts, ignoring case.
func (t token) matchesAny(texts ...string) bool {
	_, found := findFirst(texts, func(text string) bool { return strings.EqualFold(t.text, text) })
	return found
}

type pattern struct {
	kind tokenKind
	*regexp.Regexp
}

func newPattern(kind tokenKind, expression string) pattern {
	return pattern{kind, regexp.MustCompile(`(?s)^(?:` + expression + `)`)}
}

// Text pasted from a web page has no-break spaces, and concatenated files have byte order marks.
const whitespacePattern = `[\s\p{Zs}\x{FEFF}]+`

// patterns are tried in order; the first match is used.
var patterns = map[Dialect][]pattern{
	MySQL: {
		newPattern(space, whitespacePattern),
		newPattern(hint, `/\*\+.*?\*/`),
		// MySQL parses a--1 as a subtraction, not a comment.
		newPattern(comment, `/\*.*?\*/|#[^\n]*|--(?:[\t\p{Zs}]|(?i:name|guess)\b|-)[^\n]*|(?m:--$)`),
		newPattern(literal, `'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"`),
		newPattern(quotedName, "`(?:[^`]|``)*`"),
		newPattern(word, `[\pL\pN_$]+`),
		newPattern(symbol, `/\*|.`),
	},
	Oracle: {
		newPattern(space, whitespacePattern),
		newPattern(hint, `/\*\+.*?\*/`),
		newPattern(comment, `/\*.*?\*/|--[^\n]*`),
		newPattern(literal, `'(?:[^']|'')*'`),
		newPattern(quotedName, `"[^"]*"`),
		newPattern(symbol, `(?i:n?q')`),
		newPattern(word, `[\pL\pN_$#]+`),
		newPattern(symbol, `/\*|.`),
	},
}

// newLineError returns an error at a line of the input.
func newLineError(code errcode.Code, line int, format string, args ...any) error {
	return code.Errorf(errcode.Values{}, "line %d: %s", line, fmt.Sprintf(format, args...))
}

// tokenize splits text by the server's lexical rules, so that code is never taken for a string or comment.
// With an error, it returns the tokens before it.
func tokenize(text string, dialect Dialect) (tokens []token, err error) {
	line := 1
	for offset := 0; offset < len(text); {
		next := token{line: line, offset: offset}
		for _, p := range patterns[dialect] {
			next.kind = p.kind
			next.text = p.FindString(text[offset:])
			if next.text != "" {
				break
			}
		}
		switch {
		case next.matchesAny("'", `"`, "`", "/*"):
			return tokens, newLineError(errcode.SelectInvalid, line, "%s is never closed", next.text)
		case next.matchesAny("q'", "nq'"):
			return tokens, newLineError(errcode.SelectInvalid, line, "the driver cannot read q'...'; write an ordinary string, with each apostrophe doubled")
		case dialect == MySQL && (strings.HasPrefix(next.text, "/*!") || strings.HasPrefix(next.text, "/*M!")):
			return tokens, newLineError(errcode.SelectInvalid, line, "the server would run what is in /*! */; write it without the comment")
		}
		offset += len(next.text)
		line += strings.Count(next.text, "\n")
		if next.kind == space || next.kind == comment {
			next.text = normalizeSpaces(next.text)
		}
		tokens = append(tokens, next)
	}
	return tokens, nil
}

// normalizeSpaces replaces Unicode spaces, which the server would parse as part of an identifier.
func normalizeSpaces(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) || r == '\uFEFF' {
			return ' '
		}
		return r
	}, text)
}

// filterCodeTokens returns tokens without whitespace, comments and hints.
func filterCodeTokens(tokens []token) (filtered []token) {
	for _, t := range tokens {
		if t.isCode() {
			filtered = append(filtered, t)
		}
	}
	return filtered
}
