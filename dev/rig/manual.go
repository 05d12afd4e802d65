package rig

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/fccimport/fccimport/dev/servers"
)

var sqlBlockPattern = regexp.MustCompile("(?s)```sql\n(.*?)```")

// ReadManualSQL returns the statements of each SQL block under heading in the Markdown file at path, so that tests run what the manual prints.
func ReadManualSQL(path, heading string) (blocks [][]string, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	_, section, _ := strings.Cut(string(text), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	for _, match := range sqlBlockPattern.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, servers.SplitStatements(match[1]))
	}
	if len(blocks) == 0 {
		return nil, fmt.Errorf("%s has no SQL under the heading %q", path, heading)
	}
	return blocks, nil
}
