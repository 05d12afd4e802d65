package convert_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/convert"
)

func TestMapEndDates(t *testing.T) {
	mapper := convert.NewMapper(model.Speed, time.UTC)
	for end, expectedValid := range map[string]bool{
		"0001": false, "1900-12-31 23:59:59.999": false, "1901": true, "1970": true, "2261-12-31 23:59:59.999": true, "2262": false, "9999": false,
	} {
		mapped := mapper.Map(&model.Row{Start: parseLocalTime("2024"), End: parseLocalTime(end), Direction: model.Download})
		if assert.Equal(t, expectedValid, mapped.FinishedAt.Valid, end) && expectedValid {
			assert.Equal(t, parseUTC(end).UnixMilli(), mapped.FinishedAt.Int64, end)
		}
	}
}

// Each measurement ran for 40 s at 1 Gbps, and so transferred 5,000,000,000 bytes.
func TestMapDetectsByteOverflowAcrossDSTTransitions(t *testing.T) {
	mapper := convert.NewMapper(model.Speed, loadZone(t, "America/Chicago"))
	row := model.Row{Direction: model.Download, SpeedKbps: newNullInt64(1_000_000)}
	for start, end := range map[string]string{
		"2024-06-01 12:00:00": "2024-06-01 12:00:40",
		"2024-03-10 01:59:40": "2024-03-10 03:00:20",
		"2024-03-10 02:59:40": "2024-03-10 03:00:20",
		"2024-11-03 01:59:40": "2024-11-03 02:00:20",
	} {
		row.Start = parseLocalTime(start)
		row.End = parseLocalTime(end)
		row.Bytes = newNullInt64(705_032_704)
		assert.False(t, mapper.Map(&row).TotalBytes.Valid, start)
		row.Bytes = newNullInt64(2_000_000_000)
		assert.Equal(t, row.Bytes, mapper.Map(&row).TotalBytes, "no wraparound count matches for start %s", start)
	}
	row.End = 0
	row.Bytes = newNullInt64(705_032_704)
	assert.Equal(t, row.Bytes, mapper.Map(&row).TotalBytes, "TotalBytes must be unchanged when End is 0")
}

func TestMapPreservesUTCOffset(t *testing.T) {
	mapper := convert.NewMapper(model.Latency, loadZone(t, "America/St_Johns"))
	row := model.Measurement{Start: parseLocalTime("2024-01-01 20:30:00.123"), LatencyTier: newNullInt64(25_000)}
	row.DerivedFields = mapper.Map(&row.Row)
	assert.Equal(t, model.DerivedFields{StartedAt: parseUTC("2024-01-02 00:00:00.123").UnixMilli(), Tier: newTier(25_000)}, row.DerivedFields)
	assert.EqualValues(t, -12_600, model.UTCOffset(row.Start, row.StartedAt))
}

func TestMapWithTierCacheOverflow(t *testing.T) {
	mapper := convert.NewMapper(model.Speed, time.UTC)
	for i := range int32(10_000) {
		row := model.Row{Start: parseLocalTime("2024"), Direction: model.Upload, SpeedTier: newNullString(fmt.Sprint("1/", i%5000))}
		require.Equal(t, newTier(i%5000*1024), mapper.Map(&row).Tier)
	}
}

func TestMapAllocatesNothing(t *testing.T) {
	mapper := convert.NewMapper(model.Speed, loadZone(t, "America/Chicago"))
	row := model.Row{Start: parseLocalTime("2024-11-03 01:30"), End: parseLocalTime("2024-11-03 01:31"), Direction: model.Upload, SpeedTier: newNullString("9.765/0.976")}
	assert.Zero(t, testing.AllocsPerRun(100, func() { mapper.Map(&row) }))
}
