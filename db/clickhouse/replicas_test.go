package clickhouse

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/retry"
)

// The default test server has no replication. A MergeTree table is cached as replicated to show that the
// server parses SYSTEM SYNC REPLICA, and that the read fails if the sync does.
func TestReplicaReadSyncsFirst(t *testing.T) {
	database := servers.SharedClickHouse(t).CreateTestDatabase(t)
	require.NoError(t, servers.Open(t, database.Admin, Open).Migrate(t.Context()))
	target := servers.Open(t, database.CreateTestAccount(t, servers.ClickHouseWriter), Open)
	target.tables[model.Speed] = tableInfo{engine: replicatedEngine}
	target.tables[model.Latency] = tableInfo{engine: cloudEngine}

	_, err := target.CountRowsByPass(t.Context(), model.Speed, idrange.All, model.BatchID{})
	require.Error(t, err)
	assert.Regexp(t, "fcc_result_speed.* is not replicated", err.Error())
	_, err = target.CountRowsByPass(t.Context(), model.Latency, idrange.All, model.BatchID{})
	assert.NoError(t, err)
}

// stubStatement replaces the statement name with text until the test ends.
func stubStatement(t *testing.T, name, text string) {
	t.Helper()
	original := statements.Get(name)
	statements[name] = text
	t.Cleanup(func() { statements[name] = original })
}

func TestReadUsesSameConnectionAsSync(t *testing.T) {
	login := servers.SharedClickHouse(t).WithProtocol(servers.Native, newMigratedDatabase(t).Admin)
	stubStatement(t, "SyncReplica", "SELECT sleep(0.3)")
	// The driver replaces a connection older than conn_max_lifetime, as it does a broken one.
	for options, expectedErr := range map[string]error{"conn_max_lifetime=200ms": errRedial, "": nil} {
		target := mustOpen(t, login, options)
		target.tables[model.Speed] = tableInfo{engine: replicatedEngine}
		_, err := target.GetBatchStats(t.Context(), model.Speed, model.BatchID{})
		require.ErrorIs(t, err, expectedErr)
		assert.Equal(t, expectedErr != nil, retry.IsTransient(err))
	}
}

// Ordinary tables stub system.zookeeper and system.replicas, with the nodes that a replica would create.
func TestConfirmQuorumFailsUntilQuorumIsReached(t *testing.T) {
	database := newMigratedDatabase(t)
	exec := func(statement string) {
		_, err := database.DB.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	exec("CREATE TABLE zookeeper (path String, name String, value String) ENGINE = Memory")
	exec("CREATE VIEW replicas AS SELECT '" + database.Name + "' AS database, 'fcc_result_latency' AS table, '/t' AS zookeeper_path")
	for _, name := range []string{"GetKeeperPath", "ListPartsWithoutQuorum"} {
		stubStatement(t, name, strings.ReplaceAll(statements.Get(name), "system.", ""))
	}
	stubStatement(t, "SyncReplica", "SELECT 1")
	require.NoError(t, insertRows(t.Context(), mustOpen(t, database.Admin, ""), 2, getFutureDeadline()))
	exec("OPTIMIZE TABLE fcc_result_latency FINAL") // This renames the part to all_1_1_1.
	target := mustOpen(t, database.Admin, "")
	info, err := target.describeTable(t.Context(), model.Latency)
	require.NoError(t, err)
	info.engine = replicatedEngine
	target.tables[model.Latency] = info

	batch := model.BatchID{Pass: 1, Number: 1}
	require.ErrorIs(t, target.ConfirmQuorum(t.Context(), model.Latency, batch), errcode.QuorumUnknown)
	for node, isPending := range map[string]bool{
		"'/t/quorum/parallel', 'all_1_1_0', ''":                                  true,
		"'/t/quorum/failed_parts', 'all_1_1_0', ''":                              true,
		`'/t/quorum', 'status', 'version: 1\npart_name: all_1_1_0\nreplicas:\n'`: true,
		"'/t/quorum/parallel', 'all_2_2_0', ''":                                  false,
		`'/t/quorum', 'last_part', 'version: 2\nall\tall_1_1_0\n'`:               false,
	} {
		exec("TRUNCATE TABLE zookeeper")
		exec("INSERT INTO zookeeper SELECT '/t/quorum', 'failed_parts', '' UNION ALL SELECT " + node)
		err := target.ConfirmQuorum(t.Context(), model.Latency, batch)
		assert.Equal(t, []bool{isPending, isPending}, []bool{err != nil, retry.IsTransient(err)}, "%s: %v", node, err)
	}
	err = target.ConfirmQuorum(t.Context(), model.Latency, model.BatchID{Pass: 1, Number: 2})
	require.ErrorContains(t, err, "dropped")
	assert.True(t, retry.IsTransient(err))
}

func TestQuorumComparesBlockRanges(t *testing.T) {
	state := quorumState{isInKeeper: true, pendingParts: []string{"all_20_20_0"}, failedParts: []string{"all_5_5_0"}}
	for part, isConfirmed := range map[string]bool{
		"all_20_20_0": false, "all_20_20_0_21": false, "all_9_20_2": false, "all_20_23_1": false, "all_5_5_0_7": false,
		"all_0_19_3": true, "all_2_2_0": true, "all_21_200_1": true,
	} {
		assert.Equal(t, isConfirmed, state.checkParts([]string{part}) == nil, part)
	}
}
