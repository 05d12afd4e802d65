package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline/model"
)

const (
	insertEveningCampaign = "INSERT INTO update_group VALUES (1, 'Evening', 7); INSERT INTO ug_reactivate VALUES (1, 1, '0 0 18-23 * * ?')"
	insertLatency         = "INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date) VALUES "
	iterationsQuery       = "SELECT legacy_result_id, iteration FROM fcc_result_latency ORDER BY 1"
	activationsQuery      = "SELECT window_start_at, window_end_at, started_at, finished_at, device_count FROM fcc_activation ORDER BY 1"
)

func TestTiesAndWindowBoundaries(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, insertLatency+`
		(1, 1, 'a', '2024-05-01 18:00:01.000'), (2, 1, 'a', '2024-05-01 18:00:00.900'), (3, 1, 'a', '2024-05-01 18:00:00.100'),
		(4, 1, 'a', '2024-05-01 17:59:59.999'), (5, 1, 'a', '2024-05-01 23:59:59.999'), (6, 1, 'a', '2024-05-02 17:59:59.999'),
		(7, 1, 'a', '2024-05-02 18:00:00.000'), (8, 1, 'b', '2024-05-02 00:00:00.000')`)
	server := s.startServer()
	assert.EqualValues(t, 5, server.completePass("/start?before=2024-05-02")[latency].RowsImported)
	assert.Equal(t, []string{
		"2024-04-30T23:00:00Z|2024-05-01T23:00:00Z|2024-05-01T22:59:59.999Z|2024-05-01T22:59:59.999Z|1",
		"2024-05-01T23:00:00Z|2024-05-02T23:00:00Z|NULL|NULL|NULL",
	}, s.queryLines(s.Control.DB, activationsQuery))
	server.completePass("/start")
	assert.Equal(t, []string{"1|3", "2|1", "3|2", "4|1", "5|4", "6|5", "7|1", "8|1"}, s.queryLines(s.Target.DB, iterationsQuery))
	assert.Equal(t, "2024-05-01T23:00:00Z|2024-05-02T23:00:00Z|2024-05-01T23:00:00.1Z|2024-05-02T22:59:59.999Z|2", s.queryLines(s.Control.DB, activationsQuery)[1])
	s.runCommand(0, "verify")
}

func TestBothDSTTransitions(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, insertLatency+`
		(1, 1, 'a', '2024-03-10 01:59:59'), (2, 1, 'a', '2024-03-10 02:30:00'), (3, 1, 'a', '2024-03-10 03:10:00'),
		(4, 1, 'a', '2024-11-03 01:50:00'), (5, 1, 'a', '2024-11-03 01:10:00'), (6, 1, 'a', '2024-11-03 02:00:00'),
		(7, 1, 'a', '1969-12-31 17:59:59.500')`)
	s.startServer().completePass("/start")
	assert.Equal(t, []string{
		"1|2024-03-10 07:59:59.000", "2|2024-03-10 08:30:00.000", "3|2024-03-10 08:10:00.000",
		"2|2024-11-03 06:50:00.000", "1|2024-11-03 06:10:00.000", "3|2024-11-03 08:00:00.000", "1|1969-12-31 23:59:59.500",
	}, s.queryLines(s.Target.DB, "SELECT iteration, toString(started_at) FROM fcc_result_latency ORDER BY legacy_result_id"))
	assert.Equal(t, []string{
		"1969-12-31T00:00:00Z|1970-01-01T00:00:00Z|1969-12-31T23:59:59.5Z|1969-12-31T23:59:59.5Z|1",
		"2024-03-10T00:00:00Z|2024-03-10T23:00:00Z|2024-03-10T07:59:59Z|2024-03-10T08:30:00Z|1",
		"2024-11-02T23:00:00Z|2024-11-04T00:00:00Z|2024-11-03T06:10:00Z|2024-11-03T08:00:00Z|1",
	}, s.queryLines(s.Control.DB, activationsQuery))
	s.runCommand(0, "verify")
}

func TestSerialsCompareAsBytesAndFleetsUseCurrentDevices(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t, insertEveningCampaign, insertLatency+`
		(1, 1, 'e1', '2024-05-01 19:00:01'), (2, 1, 'E1', '2024-05-01 19:00:02'), (3, 1, 'é1', '2024-05-01 19:00:03'),
		(4, 1, 'e1 ', '2024-05-01 19:00:04'), (5, 1, 'e1', '2024-05-01 19:00:05'), (6, 1, 'e1', '2024-05-03 19:00:00')`,
		"INSERT INTO product_class_group VALUES (1, 'Nörden', 'FG-220'); INSERT INTO product_class VALUES (4, 1)",
		"INSERT INTO cpe VALUES (10, 'e1', NULL), (11, 'e1', 4), (12, 'é1', 99), (13, 'e1 ', NULL), (14, 'unmeasured', 4)")
	server := s.startServer(rig.Settings{"FCC_BATCH_ROWS": "2"})
	assert.EqualValues(t, 1, server.completePass("/start?before=2024-05-03")[latency].DevicesUnresolved)
	s.execInSource("INSERT INTO cpe VALUES (15, 'e1', NULL)")
	assert.Zero(t, server.completePass("/start")[latency].DevicesUnresolved)
	assert.Equal(t, []string{"e1|1", "E1|1", "é1|1", "e1 |1", "e1|2", "e1|1"},
		s.queryLines(s.Target.DB, "SELECT serial, iteration FROM fcc_result_latency ORDER BY legacy_result_id"))
	assert.Equal(t, []string{"11|e1|Nörden|FG-220", "12|é1|NULL|NULL", "13|e1 |NULL|NULL"},
		s.queryLines(s.Control.DB, "SELECT cpe_id, serial, manufacturer, model FROM fcc_test_device ORDER BY 1"))
	assert.Equal(t, []string{"4", "1"}, s.queryLines(s.Control.DB, "SELECT device_count FROM fcc_activation ORDER BY window_start_at"))
	assert.Contains(t, server.Log(), "serial=E1")
	s.runCommand(0, "verify")
}

func TestSpeedMapping(t *testing.T) {
	t.Parallel()
	const start = "2024-05-01 19:00:00.250"
	const end = "2024-05-01 19:00:40.250"
	rows := []struct{ source, stored string }{
		// type, tier, speed, bytes, end_date -> direction, tier_kbps, legacy_tier, total_bytes, legacy_bytes, finished_at
		{"1, '9.765/0.976', 9000, 45000000, '" + end + "'", "DOWNLOAD|10000|9.765/0.976|45000000|45000000|2024-05-02 00:00:40.250"},
		{"2, '9.765/0.976', NULL, NULL, NULL", "UPLOAD|1000|9.765/0.976|NULL|NULL|NULL"},
		{"1, '12/', 1, -5, '0000-00-00 00:00:00'", "DOWNLOAD|12288|12/|NULL|-5|NULL"},
		{"2, '12/', 1, 2147483647, '1900-12-31 23:59:59'", "UPLOAD|0|12/|NULL|2147483647|NULL"},
		{"1, 'abc/34', 1000000, 705032704, '" + end + "'", "DOWNLOAD|0|abc/34|NULL|705032704|2024-05-02 00:00:40.250"},
		{"2, '-1/34', 1000000, 705032704, '2262-01-01'", "UPLOAD|34816|-1/34|705032704|705032704|NULL"},
		{"1, NULL, 1000000, 5000000000, '" + end + "'", "DOWNLOAD|0|NULL|5000000000|5000000000|2024-05-02 00:00:40.250"},
		{"2, '0/3000000', 0, 0, NULL", "UPLOAD|2147483647|0/3000000|0|0|NULL"},
		{"1, '', 0, 0, NULL", "DOWNLOAD|0||0|0|NULL"},
		{"1, ' 1e-999999999 /1', 0, 0, NULL", "DOWNLOAD|1| 1e-999999999 /1|0|0|NULL"},
	}
	s := newEnvWithSQL(t)
	var expected []string
	for i, row := range rows {
		s.execInSource(fmt.Sprintf("INSERT INTO ug_fcc_speed_result (id, ug_id, serial, start_date, type, tier, speed, bytes, end_date) VALUES (%d, 1, 'a', '%s', %s)",
			i+1, start, row.source))
		expected = append(expected, row.stored)
	}
	s.execInSource(`INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date, tier) VALUES
		(1, 1, 'a', '2024-05-01', 25000), (2, 1, 'a', '2024-05-01', NULL), (3, 1, 'a', '2024-05-01', -1), (4, 1, 'a', '2024-05-01', 2147483648)`)
	status := s.startServer().completePass("/start")
	assert.Equal(t, expected, s.queryLines(s.Target.DB,
		"SELECT direction, tier_kbps, legacy_tier, total_bytes, legacy_bytes, toString(finished_at) FROM fcc_result_speed ORDER BY legacy_result_id"))
	assert.Equal(t, model.Counters{RowsImported: 10, TierParseFailed: 5, BytesOverflowCount: 3, DevicesUnresolved: 1}, status[speed].Counters)
	assert.Equal(t, []string{"25000|25000", "0|NULL", "0|-1", "2147483647|2147483648"},
		s.queryLines(s.Target.DB, "SELECT tier_kbps, legacy_tier FROM fcc_result_latency ORDER BY legacy_result_id"))
	assert.EqualValues(t, 3, status[latency].TierParseFailed)
	s.runCommand(0, "verify")
}

func TestAnchors(t *testing.T) {
	t.Parallel()
	s := newEnvWithSQL(t,
		"INSERT INTO update_group VALUES (1, '<b>It''s</b>', 7), (2, 'Null', NULL), (3, 'Minus', -1), (5, 'No results', 7)",
		"INSERT INTO ug_reactivate VALUES (2, 1, '0 0 6 * * ?'), (1, 1, '15\t30 23,18-20 * * ?'), (3, 2, '0 0 25 * * ?'), (4, 3, ' ')",
		"INSERT INTO ug_task VALUES (1, 1, 103), (2, 1, 104), (3, 1, 104); INSERT INTO ug_fcc VALUES (1, 3, 99), (2, 2, 5), (3, 2, 98), (4, 1, 30)",
		insertLatency+"(1, 1, 'a', '2024-05-01'), (2, 2, 'a', '2024-05-01'), (3, 3, 'a', '2024-05-01'), (4, 4, 'a', '2024-05-01')",
		"INSERT INTO ug_fcc_speed_result (id, ug_id, serial, start_date, type) VALUES (1, 1, 'a', '2024-05-01', 1)")
	s.execSQL(s.Control.DB, "INSERT INTO fcc_test (name, source, state, domain_id, ping_host) VALUES ('live', 'ACS_STREAM', 'ACTIVE', 7, 'host')")
	s.execSQL(s.Target.DB, "INSERT INTO fcc_result_latency (source, serial, legacy_result_id) VALUES ('ACS_STREAM', 'live', 1)")
	server := s.startServer()
	warnings := server.completePass("/start")[latency].Warnings
	assert.Equal(t, []string{
		"NULL|NULL|live|ACS_STREAM|ACTIVE|7|NULL|NULL|host",
		"1|LATENCY|<b>It's</b>|LEGACY|ARCHIVED|7|5|66615|", "1|SPEED|<b>It's</b>|LEGACY|ARCHIVED|7|30|66615|",
		"2|LATENCY|Null|LEGACY|ARCHIVED|0|NULL|0|", "3|LATENCY|Minus|LEGACY|ARCHIVED|0|NULL|0|", "4|LATENCY|NULL|LEGACY|ARCHIVED|0|NULL|0|",
	}, s.queryLines(s.Control.DB, `SELECT legacy_ug_id, legacy_result_kind, name, source, state, domain_id, duration_seconds, legacy_window_seconds,
		CONCAT_WS('', download_url, upload_url, ping_host, download_connections, upload_connections, upload_file_size, reactivation)
		FROM fcc_test ORDER BY 1, 2`))
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "campaign 2 begin at 00:00:00")
	assert.Contains(t, warnings[1], "campaign 4 is no longer in update_group")
	assert.Equal(t, []string{"7", "0", "0", "0"}, s.queryLines(s.Target.DB, "SELECT domain_id FROM fcc_result_latency WHERE source = 'LEGACY_ETL' ORDER BY legacy_result_id"))
	assert.Len(t, decodeJSON[struct{ Items []struct{ ID int64 } }](t, server.sendRequest(http.MethodGet, "/campaigns", http.StatusOK)).Items, 5)
	s.runCommand(0, "verify")
}

func TestActivationIDsInOneBatchAreChronological(t *testing.T) {
	t.Parallel()
	const campaignCount = 7
	const dayCount = 200
	var rows []string
	for n := range campaignCount * dayCount {
		rows = append(rows, fmt.Sprintf("(%d, %d, 'a', '2022-01-01' + INTERVAL %d DAY)", n+1, n%campaignCount+1, n/campaignCount))
	}
	s := newEnvWithSQL(t, insertLatency+strings.Join(rows, ", "))
	s.runCommand(0, "run")
	assert.Equal(t, slices.Repeat([]string{"200"}, campaignCount), s.queryLines(s.Control.DB, "SELECT COUNT(*) FROM fcc_activation GROUP BY test_id"))
	assert.Equal(t, s.queryLines(s.Control.DB, "SELECT id FROM fcc_activation ORDER BY test_id, legacy_window_start"),
		s.queryLines(s.Control.DB, "SELECT id FROM fcc_activation ORDER BY test_id, id"))
}

func TestCutoffIsTheStartOfYesterday(t *testing.T) {
	t.Parallel()
	zone := must(time.LoadLocation(rig.Zone))(t)
	s := newEnvWithSQL(t)
	for daysAgo := range 5 {
		s.execInSource(fmt.Sprintf("%s(%d, 1, 'a', '%s')", insertLatency, 10-daysAgo, time.Now().In(zone).AddDate(0, 0, -daysAgo).Format(time.DateOnly)))
	}
	status := s.startServer().completePass("/start?before=2999-01-01")[latency]
	year, month, today := status.StartedAt.In(zone).Date()
	cutoff := time.Date(year, month, today-1, 0, 0, 0, 0, zone)
	assert.Equal(t, cutoff.UTC(), *status.Cutoff)
	assert.Equal(t, status.Cutoff, status.WatermarkStartedBefore)
	expected := s.queryLines(s.source.DB, "SELECT COUNT(*), MAX(id) FROM ug_fcc_latency_result WHERE start_date < '"+cutoff.Format(time.DateOnly)+"'")
	assert.Equal(t, expected[0], fmt.Sprint(status.RowsImported, "|", *status.WatermarkResultID))
}

// A block's dictionary keys are one byte wide until the distinct values exceed that range.
func TestMappingPreservesStringsAndDistinguishesEmptyFromNull(t *testing.T) {
	t.Parallel()
	values := []string{"(1, 1, 'a', '2024-05-01', NULL)", "(2, 2, 'a', '2024-05-01', '')"}
	expected := []string{"a|NULL", "a|"}
	for id := 3; id <= 600; id++ {
		values = append(values, fmt.Sprintf("(%d, %d, 's%[1]d', '2024-05-01', 't%[1]d')", id, id%3))
		expected = append(expected, fmt.Sprintf("s%d|t%[1]d", id))
	}
	source := newEnvWithSQL(t, "INSERT INTO ug_fcc_latency_result (id, ug_id, serial, start_date, target) VALUES "+strings.Join(values, ", ")).source
	for _, batchRows := range []string{"254", "255", "256", "257"} {
		s := newEnv(t, source)
		s.startServer(rig.Settings{"FCC_BATCH_ROWS": batchRows}).completePass("/start")
		assert.Equal(t, expected, s.queryLines(s.Target.DB, "SELECT serial, target FROM fcc_result_latency ORDER BY legacy_result_id"), batchRows)
	}
}
