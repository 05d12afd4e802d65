// Package sqlfiles embeds every statement that fccimport runs.
package sqlfiles

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed mysql oracle clickhouse
var embeddedFiles embed.FS

// Files returns the text of each file by its path below sql/.
var Files = sync.OnceValue(func() map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(embeddedFiles, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".sql") {
			return err
		}
		text, err := embeddedFiles.ReadFile(path)
		files[path] = string(text)
		return err
	})
	if err != nil {
		panic(err)
	}
	return files
})

// Hash identifies the statements in a pass's history. sql/README.md shows how to compute it.
func Hash() string {
	listing := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(Files())) {
		_, _ = fmt.Fprintf(listing, "%x  ./%s\n", sha256.Sum256([]byte(Files()[path])), path) // Writing to a hash never fails.
	}
	return fmt.Sprintf("%x", listing.Sum(nil))
}

// Statements are named statements, without their comments and final semicolon.
type Statements map[string]string

var commentLinePattern = regexp.MustCompile(`(?m)^[ \t]*--.*\n`)

// Load returns the statements in the files whose path has the prefix.
func Load(prefix string) Statements {
	statements := Statements{}
	for path, text := range Files() {
		if !strings.HasPrefix(path, prefix) {
			continue
		}
		for _, block := range strings.Split(text, "-- name: ")[1:] {
			heading, body, _ := strings.Cut(block, "\n")
			statements[strings.Fields(heading)[0]] = strings.TrimSuffix(strings.TrimSpace(commentLinePattern.ReplaceAllString(body, "")), ";")
		}
	}
	return statements
}

// Get returns the statement called name. It panics if there is none, which is a programming error.
func (s Statements) Get(name string) string {
	text, found := s[name]
	if !found {
		panic("unknown SQL statement " + name)
	}
	return text
}

var sqlcParameterPattern = regexp.MustCompile(`sqlc\.(?:n?arg|slice)\(\w+\)`)

// ReplaceSQLCParameters replaces the sqlc parameters in statement with MySQL's ? placeholders, for display.
func ReplaceSQLCParameters(statement string) string {
	return sqlcParameterPattern.ReplaceAllString(statement, "?")
}
