package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

var killCount = flag.Int("kills", 25, "number of times to kill the binary during an import")

const killsPerImport = 5

func TestKillsAtRandomMoments(t *testing.T) {
	t.Parallel()
	source := newStandardSource(t)
	for seed := range uint64(*killCount / killsPerImport) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			for remainingKills := killsPerImport; remainingKills > 0; {
				s := newEnv(t, source)
				for remainingKills > 0 && s.startAndKill(random) {
					remainingKills--
				}
				s.requireMatchesReference(s.startServer(shortLeaseSettings).finishImport())
			}
		})
	}
}

// startAndKill starts a server and kills it at a random row count. It reports whether the import was still running.
func (s *testEnv) startAndKill(random *rand.Rand) bool {
	server := s.startServer(shortLeaseSettings, rig.Settings{"FCC_BATCH_ROWS": strconv.Itoa(50 + random.IntN(600))})
	countRows := func(statuses []pipeline.Status) int64 { return statuses[speed].Rows() + statuses[latency].Rows() }
	targetRows := countRows(server.getStatus()) + max(random.Int64N(4500)-750, 0)
	server.waitForStatus(func(statuses []pipeline.Status) bool {
		server.resumeImport(statuses)
		return countRows(statuses) >= targetRows || statuses[speed].State == model.Completed && statuses[latency].State == model.Completed
	})
	time.Sleep(time.Duration(random.Int64N(int64(50 * time.Millisecond))))
	server.Stop(syscall.SIGKILL)
	// Backdate the heartbeat instead of waiting for the claim to expire.
	s.execSQL(s.Control.DB, "UPDATE fcc_legacy_import SET heartbeat_at = heartbeat_at - INTERVAL 1 MINUTE")
	return len(s.queryLines(s.Control.DB, "SELECT kind FROM fcc_legacy_import WHERE state = 'RUNNING'")) > 0
}
