package mysql

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/clock"
	"github.com/fccimport/fccimport/pipeline/model"
)

func formatDates(row *model.Row) string {
	return fmt.Sprint(row.Start.String()[:16], " ", row.StartRepeated, " ", row.End.String()[:16], " ", row.EndRepeated)
}

func TestTimestampIsReadAsInstantInAnySessionZone(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE ug_fcc_speed_result MODIFY start_date TIMESTAMP(3) NULL", `INSERT INTO ug_fcc_speed_result (id, start_date, end_date) VALUES
		(1, '2023-11-05 06:30', '2023-11-05 01:31'), (2, '2023-11-05 07:30', '2023-11-05 01:31'), (3, '0000-00-00', NULL),
		(4, '2023-11-06 05:59:59.999', NULL), (5, '2023-11-06 06:00', NULL), (6, '2037-01-01 06:00', NULL)`)
	const zeroDate = "0001-01-01 00:00 false"
	cutoff, _ := model.ParseDay("2023-11-06")
	future, _ := model.ParseDay("2037-01-01")
	for zone, expectedLocalTime := range map[string]string{"+00:00": "2023-11-05 07:30", "-06:00": "2023-11-05 01:30", "+09:30": "2023-11-05 17:00"} {
		source := fixture.openSource("", "time_zone", "'"+zone+"'")
		assert.Equal(t, map[int64]string{
			1: "2023-11-05 01:30 false 2023-11-05 01:31 false", 2: "2023-11-05 01:30 true 2023-11-05 01:31 false", 3: zeroDate + " " + zeroDate,
			4: "2023-11-05 23:59 false " + zeroDate, 6: "2037-01-01 00:00 false " + zeroDate,
		}, readFormattedRows(t, source, model.Speed, model.TimestampInstant, model.Filter{Before: cutoff, OrFrom: future}, formatDates), zone)
		assert.Equal(t, expectedLocalTime+" false 2023-11-05 01:31 false", readFormattedRows(t, source, model.Speed, model.TimestampLocal, model.AllRowsFilter, formatDates)[2], zone)
		for _, mode := range []model.TimestampMode{model.TimestampLocal, model.TimestampInstant} {
			assert.Len(t, readFormattedRows(t, source, model.Speed, mode, model.Filter{OrFrom: model.MaxLocalTime}, formatDates), 1, "expected only the row with the zero date")
		}
		dates, err := source.GetDateColumnInfo(t.Context(), model.Speed)
		require.NoError(t, err)
		assert.Equal(t, []string{"start_date", zone, zone}, append(dates.InstantColumns, dates.ServerZone, dates.ServerTimeSamples[1].Format("-07:00")))
	}
}

func TestViewColumnDerivedFromInstantIsInstant(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE ug_fcc_speed_result ADD epoch BIGINT", "INSERT INTO ug_fcc_speed_result (id, epoch, end_date) VALUES (1, 1699169400, '2023-11-05 01:40')")
	for end, expected := range map[string]string{"FROM_UNIXTIME(epoch) + INTERVAL 5 MINUTE": "2023-11-05 01:35 true", "end_date": "2023-11-05 01:40 false"} {
		source := fixture.openSource("-- name: ug_fcc_speed_result\nSELECT id, ug_id, serial, FROM_UNIXTIME(epoch) AS start_date, " + end +
			" AS end_date, target, status, type, speed, bytes, tier FROM ug_fcc_speed_result")
		assert.Equal(t, "2023-11-05 01:30 true "+expected, readFormattedRows(t, source, model.Speed, model.TimestampInstant, model.AllRowsFilter, formatDates)[1])
	}
}

func TestInstantColumnIsDetectedWhenOldestRowsAreNull(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE ug_fcc_speed_result ADD epoch BIGINT", "INSERT INTO ug_fcc_speed_result (id) VALUES (NULL)"+strings.Repeat(", (NULL)", 150),
		"INSERT INTO ug_fcc_speed_result (id, epoch) VALUES (900, 1699169400)")
	source := fixture.openSource("-- name: ug_fcc_speed_result\nSELECT id, ug_id, serial, start_date, FROM_UNIXTIME(epoch) AS end_date, " +
		"target, status, type, speed, bytes, tier FROM ug_fcc_speed_result")
	assert.Equal(t, "0001-01-01 00:00 false 2023-11-05 01:30 true", readFormattedRows(t, source, model.Speed, model.TimestampInstant, model.AllRowsFilter, formatDates)[900])
}

func TestServerInSourceZoneNeedsNoModeAndPreservesRepeatedHour(t *testing.T) {
	t.Setenv("TZ", "CST6CDT,M3.2.0,M11.1.0")
	source := newLegacyDatabaseOn(t, servers.StartPrivateMySQL(t, servers.MySQLOptions{}), "ALTER TABLE ug_fcc_speed_result MODIFY start_date TIMESTAMP NULL",
		"INSERT INTO ug_fcc_speed_result (id, start_date) VALUES (1, '2023-11-05 06:30'), (2, '2023-11-05 07:30')").openSource("")
	timeConfig, err := clock.ResolveTimeConfig(t.Context(), source, nil, model.Speed, newChicagoTimeConfig(t, ""))
	require.NoError(t, err)
	instants := readFormattedRows(t, source, model.Speed, timeConfig.TimestampMode, model.AllRowsFilter, func(row *model.Row) string {
		return time.UnixMilli(model.NewZone(timeConfig.Zone).UnixMilliWithFold(row.Start, row.StartRepeated)).UTC().Format(time.TimeOnly)
	})
	assert.Equal(t, map[int64]string{1: "06:30:00", 2: "07:30:00"}, instants)

	states := []model.ImportState{{Kind: model.Speed, RecordedZone: "America/Chicago"}}
	timeConfig, err = clock.ResolveTimeConfig(t.Context(), source, states, model.Speed, newChicagoTimeConfig(t, ""))
	require.NoError(t, err)
	assert.Equal(t, "2023-11-05 01:30 false", readFormattedRows(t, source, model.Speed, timeConfig.TimestampMode, model.AllRowsFilter, formatDates)[2][:22], "must match the value that version 0.1.0 read")
}
