package sqlfiles_test

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	sqlfiles "github.com/fccimport/fccimport/sql"
)

func TestOnlyUndoDeletesAndOnlyImportedRows(t *testing.T) {
	deletePattern := regexp.MustCompile(`\b(DELETE|TRUNCATE|DROP)\b`)
	var deleteCount int
	for file := range sqlfiles.Files() {
		for name, statement := range sqlfiles.Load(file) {
			if deletePattern.MatchString(statement) && !strings.HasPrefix(statement, "CHECK GRANT") {
				deleteCount++
				assert.Contains(t, []string{"undo.sql", "mutation.sql"}, path.Base(file), name)
				assert.Regexp(t, `source = 'LEGACY(_ETL)?'`, statement, name)
			}
		}
	}
	assert.Equal(t, 3+3+1, deleteCount)
}
