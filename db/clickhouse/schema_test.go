package clickhouse

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

func TestVersionTable(t *testing.T) {
	storetest.TestVersionTable(t, func(t *testing.T) (*sql.DB, storetest.Schema) {
		database := servers.SharedClickHouse(t).CreateTestDatabase(t)
		return database.DB, mustOpen(t, database.CreateTestAccount(t, servers.ClickHouseMigrator), "")
	})
}

// The test server cannot run ON CLUSTER, so it only parses the statements.
func TestClusterScriptParses(t *testing.T) {
	script, err := migrations.ClickHouse.BuildScriptFrom(1, migrations.Topology{Cluster: "eu-west's"})
	require.NoError(t, err)
	var ddlCount int
	for _, statement := range servers.SplitStatements(script) {
		if strings.HasPrefix(statement, "INSERT") {
			continue
		}
		ddlCount++
		var parsed string
		require.NoError(t, servers.SharedClickHouse(t).DB.QueryRowContext(t.Context(), "SELECT formatQuerySingleLine(?)", statement).Scan(&parsed))
		assert.Contains(t, parsed, "ON CLUSTER `eu-west's`")
		assert.Equal(t, strings.HasPrefix(parsed, "CREATE"), strings.Contains(parsed, "ENGINE = ReplicatedMergeTree('/clickhouse/tables/{shard}/"), parsed)
	}
	assert.Equal(t, 3+2, ddlCount)
}

func TestClusterMigrationRefusesPlainTables(t *testing.T) {
	assert.ErrorIs(t, mustOpen(t, newMigratedDatabase(t).Admin, "").MigrateCluster(t.Context(), "main"), errcode.TargetNotReplicated)
}
