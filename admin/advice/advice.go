// Package advice turns an error's code and values into a fix that names settings, flags and
// commands. The command line and the API share it.
package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

// formatters each know the codes of one area, and return "" for the others.
var formatters = []func(errcode.Code, errcode.Values) string{
	formatImportFix,
	formatUndoFix,
	formatVerifyFix,
	formatExceptionFix,
	formatArchiveFix,
	formatReadFix,
	formatStatusFix,
	formatSourceFix,
	formatCheckFix,
	formatSchemaFix,
	formatTargetFix,
}

// FormatFix returns the fix for a code, or "" if the message needs none.
func FormatFix(code errcode.Code, values errcode.Values) string {
	values.Kind = strings.ToLower(values.Kind)
	for _, format := range formatters {
		if fix := format(code, values); fix != "" {
			return fix
		}
	}
	return ""
}

// FormatError returns err's message, followed by a line for each code in it.
func FormatError(err error) string {
	lines := []string{err.Error()}
	for _, coded := range errcode.FindAll(err) {
		line := fmt.Sprintf("[%s]", string(coded.Code))
		if fix := FormatFix(coded.Code, coded.Values); fix != "" {
			line += " Fix: " + fix
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
