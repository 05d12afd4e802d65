//go:build replicas

package replicas

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	importCount = flag.Int("imports", 2, "number of imports in the kill test")
	firstSeed   = flag.Uint64("seed", 1, "seed of the kill test's first import")
)

func TestKillsOfImporterAndReplicas(t *testing.T) {
	for i := range uint64(*importCount) {
		t.Run(fmt.Sprint("seed ", *firstSeed+i), func(t *testing.T) {
			test := killTest{testEnv: newMigratedEnv(t), random: rand.New(rand.NewPCG(*firstSeed+i, 0))}
			for test.queryState("state") != "COMPLETED" {
				test.runUntilKilled()
			}
			test.startReplicas()
			test.requireExact(test.replicas)
			require.Positive(t, test.importerKills)
			require.Positive(t, test.replicaKills)
			t.Logf("killed the importer %d times and a replica %d times", test.importerKills, test.replicaKills)
		})
	}
}

type killTest struct {
	*testEnv
	random                      *rand.Rand
	importerKills, replicaKills int
}

func (k *killTest) startReplicas() {
	for _, r := range k.replicas {
		r.start()
	}
}

// runUntilKilled starts an import on a random replica. Each time it has committed some rows, it kills the importer, a replica or both.
// At most one replica is down at a time.
func (k *killTest) runUntilKilled() {
	order := append(cluster{}, k.replicas...)
	k.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	env := k.withSetting("FCC_CLICKHOUSE_URL", order.formatURL()).withSetting("FCC_BATCH_ROWS", strconv.Itoa(20+k.random.IntN(60)))
	var output bytes.Buffer
	importer := env.Command(k.t.Context(), runArgs...)
	importer.Stderr = &output
	require.NoError(k.t, importer.Start())
	var exitErr error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exitErr = importer.Wait()
	}()
	for k.waitForRows(k.countCommittedRows()+1+k.random.IntN(900), exited) {
		time.Sleep(time.Duration(k.random.Int64N(int64(100 * time.Millisecond))))
		action := k.random.IntN(4)
		if action < 2 {
			k.startReplicas()
			order[max(k.random.IntN(4)-1, 0)].kill() // The first, which the importer uses, is the likeliest.
			k.replicaKills++
		}
		if action > 0 {
			_ = importer.Process.Kill() // It may have finished.
			<-exited
			k.importerKills++
			return
		}
	}
	require.NoError(k.t, exitErr, output.String())
}

// waitForRows returns true once rowCount rows are committed, and false if the importer exits first.
func (k *killTest) waitForRows(rowCount int, exited <-chan struct{}) bool {
	timeout := time.After(waitTimeout)
	for k.countCommittedRows() < rowCount {
		select {
		case <-exited:
			return false
		case <-timeout:
			require.FailNow(k.t, "the import has stalled")
		case <-time.After(20 * time.Millisecond):
		}
	}
	return true
}
