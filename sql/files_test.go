package sqlfiles_test

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sqlfiles "github.com/fccimport/fccimport/sql"
)

var writeKeywordPattern = regexp.MustCompile(`(?i)\b(INSERT|UPDATE|DELETE|MERGE|INTO|LOCK|SHARE|CREATE|CALL|SET)\b|;`)

func TestSpeedAndLatencyQueriesMatch(t *testing.T) {
	fromClausePattern := regexp.MustCompile(`(?s)\nFROM .*`)
	for _, vendor := range []string{"mysql", "oracle"} {
		statements := sqlfiles.Load(vendor + "/source/")
		for _, name := range []string{"Get%sBounds", "Count%s", "Read%s"} {
			speed := statements.Get(fmt.Sprintf(name, "Speed"))
			latency := statements.Get(fmt.Sprintf(name, "Latency"))
			if name == "Read%s" {
				speed = fromClausePattern.FindString(speed)
				latency = fromClausePattern.FindString(latency)
				require.Contains(t, speed, "ORDER BY")
			}
			assert.Equal(t, latency, strings.ReplaceAll(speed, "_speed_", "_latency_"), "%s %s", vendor, name)
		}
	}
}

func TestUnorderedReadIsTheOrderedReadWithoutFilterAndSort(t *testing.T) {
	for _, vendor := range []string{"mysql", "oracle"} {
		statements := sqlfiles.Load(vendor + "/source/")
		for _, kind := range []string{"Speed", "Latency"} {
			unordered := statements.Get("ReadUnordered" + kind)
			assert.NotContains(t, unordered, "ORDER BY")
			assert.True(t, strings.HasPrefix(statements.Get("Read"+kind), unordered), "%s %s", vendor, kind)
		}
	}
}

func TestEverySourceQueryOnlySelects(t *testing.T) {
	for _, vendor := range []string{"mysql", "oracle"} {
		statements := sqlfiles.Load(vendor + "/source/")
		require.NotEmpty(t, statements)
		maps.Copy(statements, sqlfiles.Load(vendor+"/records.sql"))
		for name, statement := range statements {
			assert.Regexp(t, `^SELECT\b`, statement, name)
			assert.NotRegexp(t, writeKeywordPattern, statement, name)
			assert.NotContains(t, statement, "ug_set_param_value", name)
		}
	}
}

func TestEveryStatementHasCommentAndUniqueName(t *testing.T) {
	seen := map[string]bool{}
	for path, text := range sqlfiles.Files() {
		vendor, _, _ := strings.Cut(path, "/")
		for _, block := range strings.Split(text, "-- name: ")[1:] {
			name := vendor + " " + strings.Fields(block)[0]
			assert.Regexp(t, `^.*\n-- \S`, block, name)
			assert.False(t, seen[name], name)
			seen[name] = true
		}
	}
}

func TestOracleAndMySQLHaveSameStatementNames(t *testing.T) {
	mysql := sqlfiles.Load("mysql/")
	oracle := sqlfiles.Load("oracle/")
	for _, name := range []string{"Explain", "SetTimeZone"} {
		delete(mysql, name)
	}
	for _, name := range []string{"UseSchema", "GetMaxIdentity", "RestartIdentity", "EndTransaction", "CreateLockTable"} {
		delete(oracle, name)
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(mysql)), slices.Collect(maps.Keys(oracle)))
}

func TestHashMatchesDocumentedCommand(t *testing.T) {
	const command = "find . -name '*.sql' | LC_ALL=C sort | xargs shasum -a 256 | shasum -a 256"
	output, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Fields(string(output))[0], sqlfiles.Hash())
}
