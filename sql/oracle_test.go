package sqlfiles_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/migrations"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

// loadOracleStatements returns every statement that is sent to Oracle, including migrations.
func loadOracleStatements(t *testing.T) (statements []string) {
	t.Helper()
	for name, statement := range sqlfiles.Load("oracle/") {
		// The grammar has no rule for modifying an identity column, which Oracle supports since 12.1.
		if name != "RestartIdentity" {
			statements = append(statements, statement)
		}
	}
	script, err := migrations.Oracle.BuildScript()
	require.NoError(t, err)
	return append(statements, servers.SplitStatements(script)...)
}

func findSyntaxErrors(t *testing.T, statements []string) (errors [][]string) {
	t.Helper()
	modules, err := servers.InstallPLSQLGrammar(t.Context())
	require.NoError(t, err)
	input, err := json.Marshal(statements)
	require.NoError(t, err)
	parser := exec.CommandContext(t.Context(), "node", "testdata/parse.js")
	parser.Env = append(os.Environ(), "NODE_PATH="+modules)
	parser.Stdin = bytes.NewReader(input)
	parser.Stderr = t.Output()
	output, err := parser.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &errors))
	require.Len(t, errors, len(statements))
	return errors
}

func TestOracleStatementsParse(t *testing.T) {
	invalidStatements := []string{"SELECT id FROM cpe ORDER BY id LIMIT 5", "SELECT c.id FROM cpe c WHERE", "INSERT IGNORE INTO cpe VALUES (1)"}
	statements := slices.Concat(invalidStatements, loadOracleStatements(t))
	for i, errors := range findSyntaxErrors(t, statements) {
		assert.Equal(t, i < len(invalidStatements), len(errors) > 0, "%v\n%s", errors, statements[i])
	}
}

// Oracle's reserved words, apart from those that these statements use as keywords.
var reservedWords = strings.Fields(`ACCESS ANY ASC AUDIT CHECK CLUSTER COLUMN COMMENT COMPRESS CONNECT CURRENT DATE DECIMAL DROP
	EXCLUSIVE FILE FLOAT FOR GRANT HAVING IDENTIFIED IMMEDIATE INCREMENT INDEX INITIAL INTEGER INTERSECT LEVEL LOCK LONG MAXEXTENTS MINUS
	MLSLABEL MODE MODIFY NOAUDIT NOCOMPRESS NOWAIT OF OFFLINE ONLINE OPTION PCTFREE PRIOR PUBLIC RAW RENAME RESOURCE REVOKE ROW ROWID
	SHARE SIZE SMALLINT START SUCCESSFUL SYNONYM SYSDATE TO TRIGGER UID VALIDATE VIEW WHENEVER WITH`)

var (
	keywords = strings.Fields(`ADD ALL ALTER AND AS BY CHAR CREATE DEFAULT DELETE DESC DISTINCT ELSE EXISTS FROM GROUP IN INSERT INTO IS LIKE NOT NULL
		NUMBER ON OR ORDER ROWNUM ROWS SELECT SESSION SET TABLE THEN UNION UNIQUE UPDATE USER VALUES VARCHAR2 WHERE`)
	mysqlOnlyWords = strings.Fields(`NOW IFNULL IF TO_SECONDS UNHEX SUBSTRING DATABASE VERSION_COMMENT CURRENT_USER GET_LOCK UTC_TIMESTAMP LIMIT
		BIGINT TINYINT DATETIME TEXT MEDIUMTEXT VARCHAR BOOLEAN TRUE FALSE SIGNED AUTO_INCREMENT ENGINE DUPLICATE STRAIGHT_JOIN`)
	literalPattern    = regexp.MustCompile(`'[^']*'|/\*\+.*?\*/`) // and hints
	wordPattern       = regexp.MustCompile(`\w+`)
	tableAliasPattern = regexp.MustCompile(`(FROM|JOIN) \w+ AS `)
)

// findIncompatibilities returns the tokens that the grammar and H2 accept, but Oracle 12.1 or its driver rejects.
// Keywords are written in upper case, and names in lower case.
func findIncompatibilities(statement string) (tokens []string) {
	strippedSQL := literalPattern.ReplaceAllString(statement, "''")
	for _, symbol := range []string{"?", "`", ";", "<=>", "--", "\n\n", "&"} {
		if strings.Contains(strippedSQL, symbol) {
			tokens = append(tokens, symbol)
		}
	}
	for _, name := range wordPattern.FindAllString(strippedSQL, -1) {
		upper := strings.ToUpper(name)
		if len(name) > 30 || slices.Contains(mysqlOnlyWords, name) || slices.Contains(reservedWords, upper) || name != upper && slices.Contains(keywords, upper) {
			tokens = append(tokens, name)
		}
	}
	if strings.HasPrefix(strippedSQL, "SELECT") && !strings.Contains(strippedSQL, "FROM") {
		tokens = append(tokens, "no FROM")
	}
	return append(tokens, tableAliasPattern.FindAllString(strippedSQL, -1)...)
}

func TestOracleStatementsHaveNoIncompatibleSyntax(t *testing.T) {
	for _, statement := range loadOracleStatements(t) {
		assert.Empty(t, findIncompatibilities(statement), statement)
	}
	for _, invalidStatement := range []string{
		"SELECT id FROM cpe WHERE id = ?", "SELECT NOW() FROM dual", "CREATE TABLE t (id BIGINT)", "SELECT level FROM cpe", "SELECT :from FROM dual",
		"SELECT a_name_that_is_longer_than_thirty FROM cpe", "SELECT 1 FROM dual;", "SELECT 1", "SELECT c.id FROM cpe AS c",
	} {
		assert.NotEmpty(t, findIncompatibilities(invalidStatement), invalidStatement)
	}
}
