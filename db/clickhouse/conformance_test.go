package clickhouse_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/clickhouse"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestMain(m *testing.M) { servers.Main(m) }

func TestTargetConforms(t *testing.T) {
	for _, protocol := range []servers.Protocol{servers.Native, servers.HTTP} {
		t.Run(string(protocol), func(t *testing.T) {
			storetest.TestTarget(t, func(t *testing.T) store.Target {
				server := servers.SharedClickHouse(t)
				database := server.CreateTestDatabase(t)
				owner := server.WithProtocol(protocol, database.CreateTestAccount(t, servers.ClickHouseMigrator))
				require.NoError(t, servers.Open(t, owner, clickhouse.Open).Migrate(t.Context()))
				for _, kind := range model.Kinds() {
					_, err := database.DB.ExecContext(t.Context(), "INSERT INTO "+kind.TargetTable()+
						` (source, test_id, activation_id, serial, iteration, legacy_result_id, pass_id, batch_no)
						SELECT 'ACS_STREAM', number, number, 'live', 999, number, number % 5, number % 3 FROM numbers(200)`)
					require.NoError(t, err)
				}
				return servers.Open(t, server.WithProtocol(protocol, database.CreateTestAccount(t, servers.ClickHouseWriter)), clickhouse.Open)
			})
		})
	}
}
