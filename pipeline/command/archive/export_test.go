package archive_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const latencyHeader = "id,ug_id,serial,start_date,target,status,latency,packets_sent,packets_received,tier"

func TestExportIsInTimeOrderForAnyBufferSize(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		random := rand.New(rand.NewPCG(3, 4))
		// Each update also has late rows of the earlier days, so the files overlap in time.
		for day := int64(2); day <= 11; day += 3 {
			for index := range int64(60) {
				row := newRow(100*day+index, 1+random.Int64N(day-1), 20)
				row.Start += model.LocalTime(1+random.IntN(20)) * model.Second
				row.Serial = []string{"a", "b", "A"}[random.IntN(3)]
				row.Campaign.Int64 = 1 + random.Int64N(2)
				row.LatencyMs.Int64 = row.ID
				f.live.PutRows(model.Latency, row)
			}
			f.importBefore(day)
			f.update()
		}
		rows := f.live.Rows(model.Latency)
		slices.SortStableFunc(rows, func(a, b model.Row) int { return cmp.Compare(a.Start, b.Start) })
		for _, selection := range []store.ResultSelection{{}, {Serial: new("a"), From: getDay(2), Before: getDay(6)}, {Campaign: new(int64(2))}, {From: getDay(99)}} {
			expected := []string{latencyHeader}
			for _, row := range rows {
				isInPeriod := row.Start >= selection.From && row.Start < cmp.Or(selection.Before, model.MaxLocalTime)
				if isInPeriod && *cmp.Or(selection.Serial, &row.Serial) == row.Serial && *cmp.Or(selection.Campaign, &row.Campaign.Int64) == row.Campaign.Int64 {
					expected = append(expected, fmt.Sprintf("%d,%d,%s,%s,,,%d,,,", row.ID, row.Campaign.Int64, row.Serial, row.Start, row.LatencyMs.Int64))
				}
			}
			for _, bufferBytes := range []int{0, 1, 3000} {
				require.Equal(t, expected, f.export(selection, bufferBytes))
			}
		}
	})
}

func TestExportOpensOnlyTheFilesOfItsPeriod(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		for _, day := range []int64{3, 5, 7} {
			f.importBefore(day)
			f.update()
		}
		for _, path := range must(filepath.Glob(filepath.Join(f.directory.Directory(), model.Latency.SourceTable(), "00000[13]-*"))) {
			require.NoError(t, os.Remove(path))
		}
		f.connect(f.directory.Directory(), nil)
		assert.Len(t, f.export(store.ResultSelection{From: getDay(3), Before: getDay(5)}, 0), 1+2)
	})
}

func TestExportKeepsTextAsTextInASpreadsheet(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		expectedFields := map[string]string{
			"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A1": "'@A1", "\t=1": "'\t=1", "'a": "''a", `a,"b"`: `"a,""b"""`, "\xff=": "0xff3d", "a=": "a=",
		}
		expectedFields[strings.Repeat(" ", 2)+"=1"] = "'  =1"
		id := int64(100)
		var expected []string
		for target, field := range expectedFields {
			id++
			row := newRow(id, 0, -5)
			row.Target = newText(target)
			f.live.PutRows(model.Latency, row)
			expected = append(expected, fmt.Sprintf("%d,1,a,1999-02-28 12:00:00.000,%s,,-5,,,", id, field))
		}
		f.importBefore(1)
		f.update()
		assert.Equal(t, strings.Join(expected, "\n"), strings.Join(f.export(store.ResultSelection{}, 0)[1:], "\n"))
	})
}
