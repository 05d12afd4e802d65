package servers

import (
	"regexp"
	"strings"
)

var commentLine = regexp.MustCompile(`(?m)^--.*\n`)

// SplitStatements splits script, for a server that executes one statement per call.
func SplitStatements(script string) (statements []string) {
	for statement := range strings.SplitSeq(commentLine.ReplaceAllString(script, ""), ";\n") {
		statement = strings.TrimSpace(statement)
		if statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}
