package servers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
)

const createMergeTree = "CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n"

func TestClickHouseAccountsHaveOnlyTheirPrivileges(t *testing.T) {
	server := servers.SharedClickHouse(t)
	for _, protocol := range []servers.Protocol{servers.Native, servers.HTTP} {
		t.Run(string(protocol), func(t *testing.T) {
			database := server.CreateTestDatabase(t)
			migrator := server.WithProtocol(protocol, database.CreateTestAccount(t, servers.ClickHouseMigrator))
			execStatements(t, openTestPool(t, servers.OpenClickHouse, migrator), createMergeTree)

			account := server.WithProtocol(protocol, database.CreateTestAccount(t, servers.ClickHouseWriter))
			writer := openTestPool(t, servers.OpenClickHouse, account)
			execStatements(t, writer, "INSERT INTO t SELECT 7")
			require.Equal(t, 7, queryScalar[int](t, writer, "SELECT n FROM t"))
			_, err := writer.ExecContext(t.Context(), "DROP TABLE t")
			require.ErrorContains(t, err, "Not enough privileges")

			account.Password = "wrong"
			require.ErrorContains(t, openTestPool(t, servers.OpenClickHouse, account).PingContext(t.Context()), "Authentication failed")
		})
	}
}

func TestClickHouseInsertsSurviveKill(t *testing.T) {
	server := servers.StartPrivateClickHouse(t)
	database := server.CreateTestDatabase(t)
	execStatements(t, database.DB, createMergeTree)
	execStatements(t, openTestPool(t, servers.OpenClickHouse, database.CreateTestAccount(t, servers.ClickHouseWriter)), "INSERT INTO t SELECT 7")

	require.NoError(t, server.Kill())
	require.Error(t, openTestPool(t, servers.OpenClickHouse, database.Admin).PingContext(t.Context()))
	require.NoError(t, server.Restart(t.Context()))
	require.Equal(t, 7, queryScalar[int](t, database.DB, "SELECT n FROM t"))
}

func TestClickHouseReadsMySQL(t *testing.T) {
	source := servers.SharedMySQL(t).CreateTestDatabase(t)
	execStatements(t, source.DB, "CREATE TABLE t (n INT NOT NULL)", "INSERT INTO t VALUES (7)")
	account := source.CreateTestAccount(t, servers.ReadOnly)
	query := fmt.Sprintf("SELECT n FROM mysql('%s', '%s', 't', '%s', '%s')", account.Addr, account.Database, account.User, account.Password)
	require.Equal(t, 7, queryScalar[int](t, servers.SharedClickHouse(t).DB, query))
}

func TestServersAcceptHundredsOfConnections(t *testing.T) {
	mysql := servers.SharedMySQL(t).CreateTestDatabase(t)
	clickHouse := servers.SharedClickHouse(t).CreateTestDatabase(t)
	for _, database := range []*servers.Database{mysql, clickHouse} {
		for range 300 {
			conn, err := database.DB.Conn(t.Context())
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, conn.Close()) })
			require.NoError(t, conn.PingContext(t.Context()))
		}
	}
}
