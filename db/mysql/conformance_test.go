package mysql_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/mysql"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestMain(m *testing.M) { servers.Main(m) }

func TestSourceConformance(t *testing.T) {
	storetest.TestSource(t, func(t *testing.T, fixture storetest.Fixture) store.Source {
		database := servers.SharedMySQL(t).CreateTestSourceDatabase(t)
		require.NoError(t, legacy.Create(t.Context(), database.DB, legacy.WideSchema, fixture.Tables()...))
		return servers.Open(t, database.CreateTestAccount(t, servers.ReadOnly), mysql.OpenSource)
	})
}

func TestControlConformance(t *testing.T) {
	storetest.TestControl(t, func(t *testing.T) storetest.ControlStore {
		database := servers.SharedMySQL(t).CreateTestDatabase(t)
		require.NoError(t, servers.Open(t, database.Admin, mysql.OpenControl).Migrate(t.Context()))
		for _, statement := range storetest.LiveCampaign {
			_, err := database.DB.ExecContext(t.Context(), statement)
			require.NoError(t, err)
		}
		t.Cleanup(func() {
			var liveRowCount int
			require.NoError(t, database.DB.QueryRowContext(context.Background(), storetest.LiveCampaignRows).Scan(&liveRowCount))
			require.Equal(t, 4, liveRowCount, "the live campaign's row count must not change")
		})
		return servers.Open(t, database.CreateTestAccount(t, servers.MySQLWriter+", DELETE"), mysql.OpenControl)
	})
}
