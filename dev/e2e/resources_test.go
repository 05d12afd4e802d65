package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

var largeShape = legacy.Spec{Seed: 2, FirstDay: mustParseDay("2021-06-01"), Days: 50, Campaigns: 4, Devices: 10, LatencyTests: 60}

// TestSourceReadCounts uses a dedicated source server, so that Handler_read_* counts only the import's reads.
func TestSourceReadCounts(t *testing.T) {
	t.Parallel()
	dedicatedLab := &rig.Lab{MySQL: servers.StartPrivateMySQL(t, servers.MySQLOptions{})}
	const rowCount = 120_000
	for _, shuffled := range []bool{false, true} {
		shape := largeShape
		shape.Shuffled = shuffled
		s := newEnv(t, must(dedicatedLab.NewSource(t.Context(), legacy.Schema, shape.Tables()...))(t))
		// Data dictionary reads are counted too, and use part of the 5,000-read margin.
		countReads := func(server testServer, path string) (reads int) {
			for _, sign := range []int{-1, 1} {
				if sign == 1 {
					server.completePass(path)
				}
				for _, counter := range must(rig.QueryRows(t.Context(), dedicatedLab.MySQL.DB, "SHOW GLOBAL STATUS LIKE 'Handler_read%'"))(t) {
					reads += sign * must(strconv.Atoi(counter[1]))(t)
				}
			}
			return reads
		}
		s.execInSource("CREATE TABLE late AS SELECT * FROM ug_fcc_latency_result WHERE id % 100 = 7", "DELETE FROM ug_fcc_latency_result WHERE id % 100 = 7")
		server := s.startServer()
		assert.Less(t, countReads(server, "/start?kind=latency"), rowCount*11/10, "a full import")
		assert.Less(t, countReads(server, "/start?kind=latency"), 2*rowCount/100+5000, "an incremental pass over id gaps")
		s.execInSource("INSERT INTO ug_fcc_latency_result SELECT * FROM late")
		assert.Less(t, countReads(server, "/backfill?kind=latency"), 4*rowCount/100+5000, "a backfill")
		assert.Less(t, countReads(server, "/start?kind=latency"), 5000, "an incremental pass with no new rows")
		assert.EqualValues(t, rowCount, server.getStatus()[latency].RowsStored)

		s = newEnv(t, s.source)
		s.execInSource("DELETE FROM ug_fcc_latency_result WHERE id % 2 = 0")
		server = s.startServer()
		server.completePass("/start?kind=latency")
		assert.Less(t, countReads(server, "/start?kind=latency"), rowCount/2+5000, "every second id unused")
	}
}

func TestAnAccountWithOneConnectionImports(t *testing.T) {
	t.Parallel()
	s := newStandardEnv(t)
	host := s.queryLines(lab.MySQL.DB, fmt.Sprintf("SELECT host FROM mysql.user WHERE user = '%s'", s.SourceLogin.User))[0]
	s.execSQL(lab.MySQL.DB, fmt.Sprintf("ALTER USER '%s'@'%s' WITH MAX_USER_CONNECTIONS 1", s.SourceLogin.User, host))
	s.requireMatchesReference(s.startServer(rig.Settings{"FCC_MAX_ROWS_PER_SECOND": "10000", "FCC_THROTTLE_QUERY": "SELECT 0"}).completePass("/start"))
}

func TestUnwritableSpoolFailsPassBeforeInsert(t *testing.T) {
	t.Parallel()
	s := newEnv(t, newSource(t, legacy.Schema, largeShape.Tables()...))
	// Distinct strings exceed the spool's memory buffer and force a write to disk.
	s.execInSource("UPDATE ug_fcc_latency_result SET target = CONCAT(REPEAT('t', 100), id)")
	directory := t.TempDir()
	status := s.startServer(rig.Settings{"FCC_SPOOL_DIR": filepath.Join(directory, "missing")}).runPass("/start?kind=latency")[latency]
	assert.Equal(t, model.Failed, status.State)
	require.ErrorIs(t, status.Err(), errcode.SpoolFailed)
	assert.InDelta(t, 15e6, status.ErrorValues.Count, 5e6, "bytes")
	assert.Empty(t, s.takeSnapshot().Latency)

	s.startServer(rig.Settings{"FCC_SPOOL_DIR": directory}).completePass("/start?kind=latency")
	require.Empty(t, must(filepath.Glob(filepath.Join(directory, "*")))(t))
	s.runVerify(0)
}
