package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// setSourceSessionZone sets the source sessions' time_zone to offset, simulating a server with that default.
func (s *testEnv) setSourceSessionZone(offset string) {
	u := must(url.Parse(s.SourceLogin.URL()))(s.t)
	options := u.Query()
	options.Set("time_zone", "'"+offset+"'")
	u.RawQuery = options.Encode()
	s.Client = s.With(rig.Settings{"FCC_SOURCE_URL": u.String()})
}

// newTimestampEnv returns a testEnv with latency rows whose start_date is a TIMESTAMP. rows gives it in UTC.
func newTimestampEnv(t *testing.T, rows string) *testEnv {
	t.Helper()
	s := newEnvWithSQL(t, "INSERT INTO update_group (id, name) VALUES (1, 'Evening')",
		"ALTER TABLE ug_fcc_latency_result MODIFY start_date TIMESTAMP(3) NULL", "SET time_zone = '+00:00'; "+insertLatency+rows)
	s.setSourceSessionZone("+00:00")
	return s
}

const storedTimesQuery = "SELECT toString(started_at) FROM fcc_result_latency ORDER BY legacy_result_id"

func TestInstantModeIsRequiredAndPersisted(t *testing.T) {
	t.Parallel()
	for mode, expected := range map[string]string{"instant": "2024-01-10 07:30:00.000", "local": "2024-01-10 13:30:00.000"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newTimestampEnv(t, "(1, 1, 'a', '2024-01-10 07:30')")
			const modeHint = "id 1 is 2024-01-10 01:30:00.000 in the mode instant, and 2024-01-10 07:30:00.000 in the mode local"
			assert.Contains(t, s.startServer().sendRequest(http.MethodPost, "/start", http.StatusConflict), modeHint)
			checkOutput := s.runCommand(1, "check").Stdout
			assert.Contains(t, checkOutput, modeHint)
			assert.Contains(t, checkOutput, "ug_fcc_speed_result have no zone and are read as America/Chicago, while the server's own zone is +00:00")
			assert.Contains(t, s.runCommand(1, "plan").String(), modeHint)

			s.startServer(rig.Settings{"FCC_SOURCE_TIMESTAMPS": mode}).completePass("/start")
			assert.Equal(t, []string{expected}, s.queryLines(s.Target.DB, storedTimesQuery))
			s.runCommand(0, "verify")
			assert.Regexp(t, map[string]string{"instant": "OK .*is read as an instant", "local": "WARN .*is read as the time in America/Chicago"}[mode]+
				", as recorded with the imported rows", s.runCommand(0, "check").Stdout)
			otherModeSettings := rig.Settings{"FCC_SOURCE_TIMESTAMPS": map[string]string{"instant": "local", "local": "instant"}[mode]}
			assert.Contains(t, s.startServer(otherModeSettings).sendRequest(http.MethodPost, "/start", http.StatusConflict), string(errcode.TimestampModeChanged))

			s.setSourceSessionZone("+09:00")
			s.runCommand(map[string]int{"instant": 0, "local": 1}[mode], "verify")
		})
	}
}

func TestInstantModeIsOptionalWhenZonesMatch(t *testing.T) {
	t.Parallel()
	s := newTimestampEnv(t, "(1, 1, 'a', '2024-01-10 07:30')")
	s.setSourceSessionZone("-06:00")
	assert.Contains(t, s.runCommand(1, "check").Stdout, "FCC_SOURCE_TIMESTAMPS", "Chicago is at -06:00 only in winter")
	s.Client = s.With(rig.Settings{"FCC_SOURCE_TIMEZONE": "America/Regina"})
	server := s.startServer()
	server.completePass("/start")
	s.setSourceSessionZone("+00:00")
	s.runCommand(0, "verify")
	assert.Equal(t, []string{"2024-01-10 07:30:00.000"}, s.queryLines(s.Target.DB, storedTimesQuery))

	s.execInSource(insertLatency + "(77, 1, 'a', '0000-00-00')")
	assert.Regexp(t, `\b77\b.*start_date`, getLastError(server.runPass("/start")[latency]), "an incremental pass must report a zero TIMESTAMP")
}

func TestInstantColumnResumesInsideRepeatedHour(t *testing.T) {
	t.Parallel()
	// One test per minute from 00:50 CDT to 02:09 CST. Ids 11 and 71 both have the local time 01:00.
	firstStart := time.Date(2023, 11, 5, 5, 50, 0, 0, time.UTC)
	var rows, expected []string
	for id := 1; id <= 140; id++ {
		startedAt := firstStart.Add(time.Duration(id-1) * time.Minute).Format(time.DateTime)
		rows = append(rows, fmt.Sprintf("(%d, 1, 'a', '%s')", id, startedAt))
		// A repeated minute uses two iterations, and a new window starts at 01:30.
		minute := (id - 11) % 60
		occurrence := (id - 11) / 60
		window := "2023-11-04 01:30:00"
		iteration := 11 + 2*minute + occurrence
		switch {
		case id <= 10:
			iteration = id
		case id > 130:
			window = "2023-11-05 01:30:00"
			iteration = id - 70
		case minute >= 30:
			window = "2023-11-05 01:30:00"
			iteration = 1 + 2*(minute-30) + occurrence
		}
		expected = append(expected, fmt.Sprintf("%s.000|%s|%d", startedAt, window, iteration))
	}
	s := newTimestampEnv(t, strings.Join(rows, ", "))
	s.execInSource("INSERT INTO ug_reactivate VALUES (1, 1, '0 30 1 * * ?')")
	s.Client = s.With(rig.Settings{"FCC_SOURCE_TIMESTAMPS": "instant"})
	dbProxies := s.startProxies()
	stoppedServer := s.startServer(rig.Settings{"FCC_CLICKHOUSE_URL": dbProxies.settings["FCC_CLICKHOUSE_URL"], "FCC_BATCH_ROWS": "41", "FCC_STALE_AFTER": "2s"})
	secondBatch := dbProxies.target.HoldRequest(insertMarker, 1)
	stoppedServer.postAccepted("/start?kind=LATENCY")
	waitUntilTriggered(t, secondBatch)
	stoppedServer.postAccepted("/stop")
	require.Equal(t, model.Idle, stoppedServer.waitForStatus(rig.NoneRunning)[latency].State)
	require.Equal(t, []string{"2023-11-05 01:15:00|26"},
		s.queryLines(s.Control.DB, "SELECT CONCAT(cursor_second), cursor_result_id FROM fcc_legacy_import WHERE kind = 'LATENCY'"), "between the two tests of 01:15")

	s.startServer().completePass("/start?kind=LATENCY")
	secondBatch.Release()
	windows := map[string]string{}
	for _, activation := range must(rig.QueryRows(t.Context(), s.Control.DB, "SELECT id, CONCAT(legacy_window_start) FROM fcc_activation"))(t) {
		windows[activation[0]] = activation[1]
	}
	var actual []string
	for _, row := range must(rig.QueryRows(t.Context(), s.Target.DB, "SELECT toString(started_at), activation_id, iteration FROM fcc_result_latency ORDER BY legacy_result_id"))(t) {
		actual = append(actual, row[0]+"|"+windows[row[1]]+"|"+row[2])
	}
	assert.Equal(t, expected, actual)
	s.runCommand(0, "verify", "--kind", "latency")
}
