//go:build replicas

package replicas

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/clickhouse"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	stopFetches  = "SYSTEM STOP FETCHES fcc_result_latency"
	startFetches = "SYSTEM START FETCHES fcc_result_latency"
	hasRows      = "(SELECT count() > 0 FROM fcc_result_latency)"
)

func TestBatchOnOneReplicaIsNotCommitted(t *testing.T) {
	env := newMigratedEnv(t)
	first := env.replicas[0]
	first.exec(insertLiveRow)
	env.replicas.execOnEach("SYSTEM SYNC REPLICA fcc_result_latency")
	env.replicas[1:].execOnEach(stopFetches, "SYSTEM STOP MERGES fcc_result_latency")
	env.withSetting("FCC_CLICKHOUSE_URL", first.login.URL()).withSetting("FCC_RETRY_FOR", "5s").runCommand(1, runArgs...)
	assert.EqualValues(t, errcode.QuorumPending, env.queryState("last_error_code"))
	assert.Zero(t, env.countCommittedRows())

	// A merge renames the part that waits for its quorum.
	first.exec("OPTIMIZE TABLE fcc_result_latency FINAL SETTINGS alter_sync = 1, optimize_throw_if_noop = 1")
	require.Equal(t, "1", first.queryValue("SELECT uniqExact(_part) FROM fcc_result_latency"))
	batch := model.BatchID{Pass: int64(must(strconv.Atoi(first.queryValue("SELECT max(pass_id) FROM fcc_result_latency")))(t)), Number: 1}
	require.ErrorIs(t, servers.Open(t, first.login, clickhouse.Open).ConfirmQuorum(t.Context(), model.Latency, batch), errcode.QuorumPending)

	env.replicas[1:].execOnEach(startFetches, "SYSTEM START MERGES fcc_result_latency")
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas)
}

func TestURLTurnsQuorumOff(t *testing.T) {
	env := newMigratedEnv(t)
	env.replicas[1:].execOnEach(stopFetches)
	env = env.withSetting("FCC_CLICKHOUSE_URL", env.replicas[:1].formatURL("insert_quorum=0"))
	assert.Contains(t, env.runCommand(0, "check", "--json"), string(errcode.TargetQuorumDisabled))
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas[:1])
	assert.Equal(t, "0", env.replicas[1].queryValue("SELECT count() FROM fcc_result_latency"))
}

func TestReplicaDiesWithOnlyCopyOfBatch(t *testing.T) {
	env := newMigratedEnv(t)
	first := env.replicas[0]
	others := env.replicas[1:]
	others.execOnEach(stopFetches)
	waitForExit := env.startCommand(runArgs...)
	first.waitUntil(hasRows)
	first.kill()
	others.execOnEach(startFetches)
	waitForExit(0)
	env.requireExact(others)
	first.start()
	env.requireExact(env.replicas)
}

func TestSyncNamesReplicaWithOnlyCopyOfLiveRow(t *testing.T) {
	env := newMigratedEnv(t)
	last := env.replicas[2]
	others := env.replicas[:2]
	others.execOnEach(stopFetches)
	last.exec(insertLiveRow)
	last.kill()
	others.execOnEach(startFetches)
	others[0].waitUntilOneIsInactive()
	output := env.withSetting("FCC_RETRY_FOR", "0s").runCommand(1, runArgs...)
	assert.EqualValues(t, errcode.ReplicaUnavailable, env.queryState("last_error_code"))
	assert.Contains(t, output, "replica "+last.name)

	last.start()
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas)
}

func TestUndoNamesInactiveReplicaAndWaitsForOneMutation(t *testing.T) {
	undoArgs := []string{"undo", "--all", "--yes", "--reason", "test"}
	env := newMigratedEnv(t)
	first := env.replicas[0]
	last := env.replicas[2]
	env.runCommand(0, runArgs...)
	last.kill()
	first.waitUntilOneIsInactive()
	output := env.runCommand(1, undoArgs...)
	assert.Contains(t, output, "["+string(errcode.ReplicaUnavailable)+"] Fix: start "+last.name)
	assert.NotContains(t, output, "ALTER DELETE")
	last.start()
	env.requireExact(env.replicas)

	// The last replica holds up the mutation, and dies before it has applied it.
	last.exec("SYSTEM STOP REPLICATION QUEUES fcc_result_latency")
	waitForExit := env.startCommand(undoArgs...)
	first.waitUntil("(SELECT countIf(is_done) = 1 FROM system.mutations WHERE database = currentDatabase())")
	assert.True(t, must(servers.Open(t, first.login, clickhouse.Open).HasUnfinishedDeletion(t.Context(), model.Latency))(t))
	last.kill()
	assert.Contains(t, waitForExit(1), string(errcode.ReplicaUnavailable))
	last.start()
	env.runCommand(0, undoArgs...)
	for _, r := range env.replicas {
		assert.Equal(t, "0", r.queryValue("SELECT count() FROM fcc_result_latency"))
		assert.Equal(t, "1", r.queryValue("SELECT count() FROM system.mutations WHERE database = currentDatabase()"))
	}
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas)
}
