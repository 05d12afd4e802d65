package views

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnionAllIsSplitIntoBranches(t *testing.T) {
	for view, expected := range map[string][]string{
		"SELECT a, no AS id FROM t WHERE x OR y UNION ALL -- 2022\n SELECT /*+ H */ NULL, u.`from` n FROM u JOIN v ON (SELECT 1 FROM w WHERE z);": {
			"SELECT a, no AS id FROM t WHERE (no > 0) AND (x OR y)",
			"SELECT /*+ H */ NULL, u.`from` n FROM u JOIN v ON (SELECT 1 FROM w WHERE z) WHERE (u.`from` > 0)",
		},
		"((SELECT * FROM t) union all (SELECT u.*, 1 FROM u UNION ALL SELECT EXTRACT(DAY FROM d), ID FROM v))": {
			"SELECT * FROM t WHERE (id > 0)", "SELECT u.*, 1 FROM u WHERE (u.id > 0)", "SELECT EXTRACT(DAY FROM d), ID FROM v WHERE (ID > 0)",
		},
		"SELECT id FROM t":                                                                    nil,
		"SELECT id FROM t UNION SELECT id FROM u":                                             nil,
		"SELECT id FROM t UNION ALL SELECT id FROM u LIMIT 5":                                 nil,
		"SELECT id FROM t UNION ALL SELECT id + 1 FROM u":                                     nil,
		"SELECT id FROM t UNION ALL SELECT -id FROM u":                                        nil,
		"SELECT id FROM t UNION ALL SELECT id FROM u GROUP BY a":                              nil,
		"SELECT id, 1 FROM t UNION ALL SELECT id, ABS(ROW_NUMBER() OVER (ORDER BY a)) FROM u": nil,
		"WITH w AS (SELECT 1) SELECT id FROM t UNION ALL SELECT id FROM w":                    nil,
	} {
		var actual []string
		for _, branch := range mustReadFile(t, MySQL, "-- name: cpe\n"+view).FindBranches("cpe") {
			actual = append(actual, strings.Join(strings.Fields(branch.BuildSelect(branch.IDColumn+" > 0")), " "))
		}
		assert.Equal(t, expected, actual, view)
	}
}
