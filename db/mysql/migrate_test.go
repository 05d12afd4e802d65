package mysql_test

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/mysql"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/migrations"
)

func TestVersionTable(t *testing.T) {
	storetest.TestVersionTable(t, func(t *testing.T) (*sql.DB, storetest.Schema) {
		database := servers.SharedMySQL(t).CreateTestDatabase(t)
		return database.DB, servers.Open(t, database.Admin, mysql.OpenControl)
	})
}

// A DBA applied our DDL without its version statements, beside a platform whose versions equal ours.
func TestPlatformVersionTableWithEqualVersionsIsNotWritten(t *testing.T) {
	database := servers.SharedMySQL(t).CreateTestDatabase(t)
	execStatements(t, database.DB, slices.Concat(
		[]string{"CREATE TABLE goose_db_version (id SERIAL PRIMARY KEY, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL)"},
		storetest.BuildReleasedStatements(t, migrations.MySQL, 2))...)
	newMigratedControl(t, database)
	versions, err := rig.QueryRows(t.Context(), database.DB, "SELECT version_id FROM goose_db_version ORDER BY 1")
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"0"}, {"1"}, {"2"}}, versions)
}
