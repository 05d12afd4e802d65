// Package safejson writes JSON that a terminal or editor cannot misdisplay. encoding/json leaves DEL, C1 and
// bidirectional controls unescaped, and text from a database can contain them.
package safejson

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// NewWriter returns a writer that replaces those controls with \u escapes, which keeps the decoded value.
// Each Write must contain whole characters of encoded JSON, as those of json.Encoder and slog do.
func NewWriter(out io.Writer) io.Writer { return escapingWriter{out} }

// WriteIndented writes value as an indented document.
func WriteIndented[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(NewWriter(out))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

type escapingWriter struct{ out io.Writer }

func (w escapingWriter) Write(encoded []byte) (int, error) {
	escaped := make([]byte, 0, len(encoded))
	for rest := encoded; len(rest) > 0; {
		character, size := utf8.DecodeRune(rest)
		if needsEscape(character) {
			escaped = fmt.Appendf(escaped, `\u%04x`, character)
		} else {
			escaped = append(escaped, rest[:size]...)
		}
		rest = rest[size:]
	}
	if _, err := w.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(encoded), nil
}

// needsEscape excludes C0 controls, which in encoded JSON are whitespace between tokens.
func needsEscape(character rune) bool {
	return character >= 0x7f && unicode.In(character, unicode.Cc, unicode.Bidi_Control)
}
