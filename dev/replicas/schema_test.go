//go:build replicas

package replicas

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/clickhouse"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/store"
)

const countLiveRows = "SELECT count() FROM fcc_result_latency WHERE source = 'ACS_STREAM'"

func TestTargetConforms(t *testing.T) {
	storetest.TestTarget(t, func(t *testing.T) store.Target {
		target := servers.Open(t, newCluster(t, "Replicated")[0].login, clickhouse.Open)
		require.NoError(t, target.Migrate(t.Context()))
		return target
	})
}

func TestMigrateInReplicatedDatabase(t *testing.T) {
	env := newMigratedEnv(t)
	assert.NotRegexp(t, "WARN +clickhouse", env.runCommand(0, "check"))
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas)
	for _, r := range env.replicas {
		r.waitUntil("(SELECT max(version_id) = 2 FROM fcc_legacy_version)")
	}
}

func TestScriptForReplicatedDatabase(t *testing.T) {
	env := newEnv(t, newCluster(t, "Replicated"))
	env.replicas[0].exec(servers.SplitStatements(env.Run(t.Context(), "migrate", "sql", "--dialect", "clickhouse", "--replicated").Stdout)...)
	env.runCommand(0, "migrate")
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas)
}

func TestMigrateOnCluster(t *testing.T) {
	env := newEnv(t, newCluster(t, "Atomic"))
	if name := os.Getenv("FCC_TEST_REPLICA_CLUSTER"); name != "" {
		env.runCommand(0, "migrate", "--cluster", name)
	} else {
		t.Log("FCC_TEST_REPLICA_CLUSTER is not set, so ON CLUSTER itself is not tested")
		for _, statement := range servers.SplitStatements(env.Run(t.Context(), "migrate", "sql", "--dialect", "clickhouse", "--cluster", "main").Stdout) {
			if localStatement := strings.Replace(statement, " ON CLUSTER 'main'", "", 1); strings.HasPrefix(statement, "CREATE") {
				env.replicas.execOnEach(localStatement)
			} else {
				env.replicas[0].exec(localStatement + map[bool]string{true: " SETTINGS alter_sync = 2"}[localStatement != statement])
			}
		}
		env.runCommand(0, "migrate")
	}
	env.runCommand(0, runArgs...)
	env.requireExact(env.replicas)
}

func TestManualConvertsPlainTableWithRows(t *testing.T) {
	// An earlier release imported into plain tables of a Replicated database. This one refuses to, so the rows are copied there.
	plain := newCluster(t, "Atomic")[:1]
	env := newEnv(t, plain)
	env.runCommand(0, "migrate")
	env.runCommand(0, append(runArgs, "--before", "2021-11-06")...)
	replicas := newCluster(t, "Replicated")
	replicas[0].exec(storetest.BuildReleasedStatements(t, migrations.ClickHouse, 2)...)
	replicas[0].exec("INSERT INTO fcc_result_latency SELECT * REPLACE (now() + 60 AS send_by) FROM " + plain[0].login.Database + ".fcc_result_latency")
	replicas[:2].execOnEach(insertLiveRow)
	env = env.withSetting("FCC_CLICKHOUSE_URL", replicas.formatURL())
	for _, args := range [][]string{{"check"}, runArgs} {
		assert.Contains(t, env.runCommand(1, args...), string(errcode.TargetNotReplicated))
	}

	blocks := must(rig.ReadManualSQL(manualPath, "Converting a plain table"))(t)
	replicas[0].exec(blocks[0]...)
	replicas.execOnEach(blocks[1]...)
	replicas[0].exec("DROP TABLE fcc_swap")
	env.runCommand(0, runArgs...)
	env.requireExact(replicas)
	for _, r := range replicas {
		assert.Equal(t, "2", r.queryValue(countLiveRows))
	}
}

func TestManualDropsDuplicates(t *testing.T) {
	env := newMigratedEnv(t)
	first := env.replicas[0]
	env.runCommand(0, runArgs...)
	first.exec(insertLiveRow, "CREATE TABLE backup AS fcc_result_latency")
	blocks := must(rig.ReadManualSQL(manualPath, "Duplicates"))(t)
	// The second round moves identical parts, which Keeper must not take for a repeated insert.
	for _, expectedLiveRows := range []string{"2", "4"} {
		first.exec("ALTER TABLE backup REPLACE PARTITION tuple() FROM fcc_result_latency", "ALTER TABLE backup MOVE PARTITION tuple() TO TABLE fcc_result_latency")
		assert.Contains(t, env.runCommand(1, runArgs...), string(errcode.RowsDuplicated))
		first.exec(blocks[0]...)
		env.replicas.execOnEach("SYSTEM SYNC REPLICA fcc_kept")
		first.exec(blocks[1]...)
		env.runCommand(0, runArgs...)
		env.requireExact(env.replicas)
		assert.Equal(t, expectedLiveRows, env.replicas[2].queryValue(countLiveRows))
	}
}
