package mysql

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
)

func TestSourcePoolRejectsWritesFromPrivilegedAccount(t *testing.T) {
	const errReadOnlyTransaction = 1792
	database := servers.SharedMySQL(t).CreateTestDatabase(t)
	require.NoError(t, legacy.Create(t.Context(), database.DB, legacy.Schema))
	source := servers.Open(t, database.Admin, OpenSource)
	source.db.SetMaxIdleConns(0) // Each statement gets a new connection.
	for _, statement := range []string{
		"INSERT INTO cpe VALUES (1, 'a', 1)", "UPDATE cpe SET serial = 'b'", "DELETE FROM cpe", "TRUNCATE cpe", "DROP TABLE cpe", "CREATE TABLE more (id INT)",
	} {
		_, err := source.db.ExecContext(t.Context(), statement)
		assert.EqualValues(t, errReadOnlyTransaction, errorNumber(err), "%s: %v", statement, err)
	}
}
