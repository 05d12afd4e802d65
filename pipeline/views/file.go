// Package views maps an installation's schema to the tables that the source queries reference.
// A views file contains SELECT statements that replace those tables, so the source needs no DDL.
package views

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// MaxBytes is the maximum size of a views file in UTF-8, set by Oracle's limit on a bind parameter.
const MaxBytes = 32_000

var errTooLong = errcode.ViewsFileInvalid.Errorf(errcode.Values{}, "it is longer than %d bytes", MaxBytes)

// File is a views file. The zero File has no views.
type File struct {
	// Record is the text in UTF-8 with LF line endings, so that its hash is independent of the editor.
	Record model.Views
	// IsRecorded is set for a file that an earlier pass used. It is read as it was then, without the checks added since.
	IsRecorded bool
	views      map[string]View
}

// View replaces one table.
type View struct {
	Line       int    // line number of the "-- name:" header
	Select     string // without comments; empty if the table is declared absent
	codeTokens []token
	blocks     []selectBlock // nil unless the view consists of plain SELECTs
	branches   []Branch
}

// FindView returns the view that replaces table, if any.
func (f File) FindView(table string) (View, bool) {
	view, found := f.views[table]
	return view, found
}

// ReadsTable is false if table is declared absent, or is read only in a join with an absent table.
func (f File) ReadsTable(table string) bool {
	isAbsent := func(table string) bool { view, found := f.views[table]; return found && view.Select == "" }
	return !isAbsent(table) && !isAbsent(joinPartners[table])
}

var tableReference = regexp.MustCompile(`\b(FROM|JOIN) (\w+)`)

// Apply replaces each table reference in statement with its view, as a derived table.
func (f File) Apply(statement string) string {
	return ReplaceTables(statement, func(table string) string { return f.views[table].Select })
}

// ReplaceTables replaces each table reference in statement with the SELECT that getSelect returns, unless that is "".
func ReplaceTables(statement string, getSelect func(table string) string) string {
	return tableReference.ReplaceAllStringFunc(statement, func(reference string) string {
		keyword, table, _ := strings.Cut(reference, " ")
		if text := getSelect(table); text != "" {
			return keyword + " (" + text + ")"
		}
		return reference
	})
}

var (
	headerPattern = regexp.MustCompile(`(?i)^--\s*name\s*:\s*([^\s:]*)\s*(.*?)\s*$`)
	guessPattern  = regexp.MustCompile(`^--\s*` + guessMarker + `\b`)
)

// Read parses a views file in UTF-8 or UTF-16, with any line endings.
func Read(reader io.Reader, dialect Dialect) (File, error) {
	return readFile(reader, dialect, tokenizePortable)
}

// ReadRecorded parses the text that a pass recorded. It accepts syntax that depends on sql_mode, which then
// has the meaning that it had in that pass.
func ReadRecorded(text string, dialect Dialect) (File, error) {
	file, err := readFile(strings.NewReader(text), dialect, tokenize)
	file.IsRecorded = true
	return file, err
}

func readFile(reader io.Reader, dialect Dialect, splitText func(string, Dialect) ([]token, error)) (File, error) {
	// UTF-16 with CRLF line endings uses up to four bytes per normalized byte.
	raw, err := io.ReadAll(transform.NewReader(io.LimitReader(reader, 4*MaxBytes+8), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return File{}, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(raw))
	// Invalid UTF-8 from a legacy code page is tolerated in comments.
	normalizedText := strings.ToValidUTF8(text, "\uFFFD")
	if len(normalizedText) > MaxBytes {
		return File{}, errTooLong
	}
	if strings.Contains(text, "\x00") {
		return File{}, errcode.ViewsFileInvalid.Errorf(errcode.Values{}, "it is not text; save it as UTF-8")
	}
	if strings.TrimSpace(text) == "" {
		return File{}, errcode.ViewsFileInvalid.Errorf(errcode.Values{}, "it is empty, as a shell leaves it when the command that writes it fails")
	}
	tokens, err := splitText(text, dialect)
	if err != nil {
		return File{}, err
	}
	if err := rejectGuesses(tokens); err != nil {
		return File{}, err
	}
	record := model.Views{Text: normalizedText, Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(normalizedText)))}
	file := File{Record: record, views: map[string]View{}}
	return file, file.addViews(tokens)
}

func rejectGuesses(tokens []token) error {
	var lines []int
	for _, t := range tokens {
		if t.kind == comment && guessPattern.MatchString(t.text) {
			lines = append(lines, t.line)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errcode.ViewsUnconfirmed.Errorf(errcode.Values{Count: int64(len(lines))}, "line %d: %d guess(es) of the draft are not confirmed", lines[0], len(lines))
}

func (f File) addViews(tokens []token) error {
	var starts []int
	for i, t := range tokens {
		if t.kind == comment && headerPattern.MatchString(t.text) {
			starts = append(starts, i)
		}
	}
	starts = append(starts, len(tokens))
	if leadingTokens := filterCodeTokens(tokens[:starts[0]]); len(leadingTokens) > 0 {
		return cmp.Or(rejectUse(leadingTokens),
			newLineError(errcode.ViewsFileInvalid, leadingTokens[0].line, "each SELECT needs a line above it such as -- name: ug_fcc_latency_result"))
	}
	for i, start := range starts[:len(starts)-1] {
		if err := f.addView(tokens[start], tokens[start+1:starts[i+1]]); err != nil {
			return err
		}
	}
	return nil
}

func (f File) addView(header token, body []token) error {
	parts := headerPattern.FindStringSubmatch(strings.ToLower(header.text))
	name := parts[1]
	absent := strings.TrimLeft(parts[2], ": ") == "absent"
	expectedTables := ListExpectedTables(model.Kinds())
	table, known := findFirst(expectedTables, func(t ExpectedTable) bool { return t.Name == name })
	view := View{Line: header.line, codeTokens: filterCodeTokens(body)}
	switch existingView, isDuplicate := f.views[name]; {
	case !known:
		var names []string
		for _, t := range expectedTables {
			names = append(names, t.Name)
		}
		return newLineError(errcode.ViewsFileInvalid, header.line, "%.60q is none of the tables that are read: %s", name, strings.Join(names, ", "))
	case isDuplicate:
		return newLineError(errcode.ViewsFileInvalid, header.line, "%s has a view on line %d already", name, existingView.Line)
	case parts[2] != "" && !absent:
		return newLineError(errcode.ViewsFileInvalid, header.line, "only :absent may follow the name, not %.40q", parts[2])
	case absent && !table.Optional:
		return newLineError(errcode.ViewsFileInvalid, header.line, "%s cannot be absent; if the source has nothing like it, say so with a view that has no rows: %s", name, buildEmptyView(table))
	case absent && len(view.codeTokens) > 0:
		return newLineError(errcode.ViewsFileInvalid, view.codeTokens[0].line, "%s is declared absent, and so takes no SELECT", name)
	case !absent && len(view.codeTokens) == 0:
		return newLineError(errcode.ViewsFileInvalid, header.line, "%s has no SELECT", name)
	case !absent:
		var err error
		view.Select, err = parseSelectTokens(body)
		if err != nil {
			return fmt.Errorf("the view %s, %w", name, err)
		}
		view.blocks = parseSelectBlocks(body)
		view.branches = parseBranches(view.blocks)
	}
	f.views[name] = view
	return nil
}

// buildEmptyView returns a SELECT with the columns of table and no rows.
func buildEmptyView(table ExpectedTable) string {
	columns := []string{"0 AS id"}
	for _, column := range table.Columns[1:] {
		columns = append(columns, "NULL AS "+column.Name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM dual WHERE 1 = 0;"
}
