package views

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
)

func TestSyntaxThatDependsOnSQLModeIsRejected(t *testing.T) {
	for expression, expectedMode := range map[string]string{
		`"target"`: "ANSI_QUOTES", `t."target"`: "ANSI_QUOTES", `a || b`: "PIPES_AS_CONCAT",
		`'a\_b'`: "NO_BACKSLASH_ESCAPES", `'it\'s'`: "NO_BACKSLASH_ESCAPES", `CAST(a AS real)`: "REAL_AS_FLOAT", "substr\n(a, 1)": "IGNORE_SPACE",
		`CAST(a AS DATETIME)`: "TIME_TRUNCATE_FRACTIONAL", `CONVERT(TRIM(a), DATETIME(3))`: "TIME_TRUNCATE_FRACTIONAL",
		`NOT a = 1`: "HIGH_NOT_PRECEDENCE", `not t.a IS NULL`: "HIGH_NOT_PRECEDENCE", `NOT (a) BETWEEN 1 AND 2`: "HIGH_NOT_PRECEDENCE",
		`IF(NOT f(a, b) + 1, 1, 2)`: "HIGH_NOT_PRECEDENCE", `b AND NOT a NOT IN (1)`: "HIGH_NOT_PRECEDENCE", `NOT -a`: "HIGH_NOT_PRECEDENCE",
		`NOT CASE a WHEN 1 THEN 2 END = 2`: "HIGH_NOT_PRECEDENCE",

		"`a\"\\||`": "", `'"a" || b'`: "", `a | b`: "", `t.real`: "", `SUBSTR(a, 1), CONCAT (a, b)`: "", `1 /* "a" || 'b\c' */`: "",
		`CAST(a AS DATETIME(6)), (SELECT a AS time), COALESCE(a, time), CAST(time AS DATE)`: "",
		`NOT (a = 1) AND NOT t.deleted OR NOT EXISTS (SELECT 1), IF(NOT f(a), 1, 2)`:        "",
		`a IS NOT NULL = 1, a NOT IN (1), a NOT LIKE 'b', a NOT BETWEEN 1 AND 2`:            "",
	} {
		query := "SELECT " + expression + " FROM t WHERE NOT deleted;"
		file := "-- name: cpe\n" + query + "\n-- name: update_group\nSELECT 1 FROM t WHERE NOT deleted\n-- name: ug_task\nSELECT 1"
		_, queryErr := ParseSingleSelect(query, MySQL)
		_, fileErr := Read(strings.NewReader(file), MySQL)
		for _, err := range []error{queryErr, fileErr} {
			assert.Equal(t, expectedMode, errcode.Find(err).Name, expression)
			assert.Equal(t, expectedMode == "", err == nil, "%s: %v", expression, err)
		}
		recorded, err := ReadRecorded(file, MySQL)
		require.NoError(t, err, expression)
		assert.Contains(t, recorded.Apply("FROM cpe"), strings.Split(expression, " /*")[0])
	}
}

func TestPastedAndMisparsedSyntaxIsNamed(t *testing.T) {
	const cpe = "-- name: cpe\n"
	for _, c := range []struct {
		dialect  Dialect
		text     string
		expected errcode.Code
	}{
		{MySQL, cpe + "SELECT CASE a WHEN ‘DL’ THEN 1 END", errcode.SelectCurlyQuotes},
		{Oracle, cpe + "SELECT ‘DL' FROM t", errcode.SelectCurlyQuotes},
		{MySQL, cpe + "SELECT \x91DL\x92", errcode.SelectCurlyQuotes},
		{MySQL, "-- it’s fine\n" + cpe + "SELECT 'it’s'", ""},
		{MySQL, "USE ftacs;\n" + cpe + "SELECT 1", errcode.SelectHasUse},
		{MySQL, cpe + "use `ftacs`;\nSELECT 1", errcode.SelectHasUse},
		{MySQL, cpe + "SELECT 1 FROM t USE INDEX (a)", ""},
		{Oracle, cpe + "SELECT NVL(a, '--') FROM t", errcode.SelectMisparsed},
		{Oracle, cpe + `SELECT "a/*b" FROM t`, errcode.SelectMisparsed},
		{Oracle, cpe + `SELECT '-' || '-', "a", '\' /* -- */ FROM t WHERE NOT a = 1`, ""},
	} {
		_, err := Read(strings.NewReader(c.text), c.dialect)
		assert.Equal(t, c.expected, errcode.Find(err).Code, c.text)
	}
}
