package migrations_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/migrations"
)

func TestScriptTouchesGooseTableOnlyInUpgrade(t *testing.T) {
	for _, dialect := range []migrations.Dialect{migrations.MySQL, migrations.Oracle, migrations.ClickHouse} {
		for firstVersion := int64(1); firstVersion <= 3; firstVersion++ {
			script, err := dialect.BuildScriptFrom(firstVersion, migrations.Topology{})
			require.NoError(t, err)
			isControlUpgrade := dialect != migrations.ClickHouse && firstVersion > 1
			assert.Equal(t, isControlUpgrade, strings.Contains(script, "goose_db_version"), "%s from %d", dialect, firstVersion)
			assert.Equal(t, firstVersion == 1, strings.Contains(script, "-- 00001_"), "%s from %d", dialect, firstVersion)
			assert.NotContains(t, script, "+goose")
		}
	}
}

func TestReplicatedDatabaseGetsNoKeeperPaths(t *testing.T) {
	script, err := migrations.ClickHouse.BuildScriptFrom(1, migrations.Topology{ReplicatedDatabase: true, Cluster: "main"})
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(script, "ENGINE = ReplicatedMergeTree\n"))
	assert.NotContains(t, script, "ON CLUSTER")
}

func TestUnrecordedVersionsAreDetected(t *testing.T) {
	for _, test := range []struct {
		recorded, detected1, detected2, expected []int64
	}{
		{},
		{detected2: []int64{1}},
		{detected1: []int64{0}, expected: []int64{1}},
		{recorded: []int64{3, 0}, detected1: []int64{0}, detected2: []int64{1}, expected: []int64{0, 1, 2, 3}},
		{recorded: []int64{0, 1}, detected1: []int64{0}, detected2: []int64{1}, expected: []int64{0, 1, 2}},
		{recorded: []int64{0, 1}, expected: []int64{0, 1}},
	} {
		rows := map[string][]int64{"ListRecordedVersions": test.recorded, "DetectVersion1": test.detected1, "DetectVersion2": test.detected2}
		versions, err := migrations.ListAppliedVersions(t.Context(), func(_ context.Context, name string) ([]int64, error) { return rows[name], nil })
		require.NoError(t, err)
		assert.Equal(t, test.expected, versions, test)
	}
}
