package servers_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

func execStatements(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func queryScalar[T any](t *testing.T, db *sql.DB, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&value), query)
	return value
}

func openTestPool(t *testing.T, open func(servers.Login) (*sql.DB, error), login servers.Login) *sql.DB {
	t.Helper()
	db, err := open(login)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func TestMySQLReadOnlyAccountReadsOneDatabase(t *testing.T) {
	server := servers.SharedMySQL(t)
	database := server.CreateTestSourceDatabase(t)
	other := server.CreateTestDatabase(t)
	execStatements(t, database.DB, "CREATE TABLE t (n INT)", "INSERT INTO t VALUES (7)")
	account := database.CreateTestAccount(t, servers.ReadOnly)
	require.Contains(t, account.URL(), ":p%40ss%3A")

	reader := openTestPool(t, servers.OpenMySQL, account)
	require.Equal(t, 7, queryScalar[int](t, reader, "SELECT n FROM t"))
	_, err := reader.ExecContext(t.Context(), "INSERT INTO t VALUES (8)")
	require.ErrorContains(t, err, "denied")
	require.ErrorContains(t, openTestPool(t, servers.OpenMySQL, account.WithDatabase(other.Name)).PingContext(t.Context()), "denied")

	require.NoError(t, database.Drop(t.Context()))
	require.Zero(t, queryScalar[int](t, server.DB, "SELECT COUNT(*) FROM mysql.user WHERE user = ?", account.User))
	require.Zero(t, queryScalar[int](t, server.DB, "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?", database.Name))
}

func TestMySQLCommitsSurviveKill(t *testing.T) {
	server := servers.StartPrivateMySQL(t, servers.MySQLOptions{})
	database := server.CreateTestDatabase(t)
	account := database.CreateTestAccount(t, servers.MySQLMigrator)
	execStatements(t, database.DB, "CREATE TABLE t (n INT)", "INSERT INTO t VALUES (7)")

	require.NoError(t, server.Kill())
	require.Error(t, database.DB.PingContext(t.Context()))
	require.NoError(t, server.Restart(t.Context()))
	require.Equal(t, 7, queryScalar[int](t, openTestPool(t, servers.OpenMySQL, account), "SELECT n FROM t"))
}
