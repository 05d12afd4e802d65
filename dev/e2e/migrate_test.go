package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/dev/rig"
)

func TestMigrateSQLFlags(t *testing.T) {
	t.Parallel()
	printScript := func(args ...string) rig.Result {
		return rig.Client{Binary: lab.Binary}.Run(t.Context(), append([]string{"migrate", "sql"}, args...)...)
	}
	control, target, _ := strings.Cut(printScript("--from", "3").Stdout, "==== clickhouse ====")
	assert.Contains(t, control, "-- 00003_")
	assert.NotContains(t, target, "TABLE")

	control, target, _ = strings.Cut(printScript("--cluster", " main ").Stdout, "==== clickhouse ====")
	assert.NotContains(t, control, "CLUSTER")
	assert.Equal(t, 3+2, strings.Count(target, "ON CLUSTER 'main'"))
	assert.Equal(t, 3, strings.Count(printScript("--replicated").Stdout, "ENGINE = ReplicatedMergeTree\n"))

	for _, args := range [][]string{{"--replicated", "--cluster", "main"}, {"--from", "0"}, {"--from", "99"}} {
		assert.Equal(t, 2, printScript(args...).Code, args)
	}
}
