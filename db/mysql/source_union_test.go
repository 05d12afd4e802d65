package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/stage/read"
	"github.com/fccimport/fccimport/pipeline/table"
	"github.com/fccimport/fccimport/pipeline/views"
)

const (
	latencyHeader = "-- name: ug_fcc_latency_result\n"
	wildcardUnion = latencyHeader + "SELECT * FROM ug_fcc_latency_result UNION ALL SELECT * FROM ug_fcc_latency_result_2022"
	createYear    = "CREATE TABLE ug_fcc_latency_result_2022 LIKE ug_fcc_latency_result"
)

// newYearlyDatabase has the latency ids 1 to 8000 in a table of 2022, 8001 to 16000 in one of 2023, and the rest up to 20000 in the live table.
func newYearlyDatabase(t *testing.T) legacyDatabase {
	t.Helper()
	fixture := newLegacyDatabase(t)
	shape := legacy.Spec{FirstDay: model.UnixEpoch, Days: 100, Campaigns: 2, Devices: 10, LatencyTests: 10}
	require.NoError(t, legacy.Load(t.Context(), fixture.DB, shape.Tables()...))
	for i, year := range []string{"ug_fcc_latency_result_2022", "ug_fcc_latency_result_2023"} {
		fixture.execStatements(fmt.Sprintf(`CREATE TABLE %s LIKE ug_fcc_latency_result; INSERT INTO %[1]s SELECT * FROM ug_fcc_latency_result WHERE id <= %d;
			DELETE FROM ug_fcc_latency_result WHERE id <= %[2]d`, year, 8000*(i+1)))
	}
	fixture.execStatements("ALTER TABLE ug_fcc_latency_result_2023 CHANGE id number BIGINT",
		"ANALYZE TABLE ug_fcc_latency_result, ug_fcc_latency_result_2022, ug_fcc_latency_result_2023")
	return fixture
}

func checkBranchIDs(t *testing.T, source *Source) error {
	t.Helper()
	return read.CheckBranchIDs(model.Latency, nil, func(ids idrange.Range, limit int64) ([][]int64, int64, error) {
		branchIDs, err := source.ListBranchIDs(t.Context(), model.Latency, []idrange.Range{ids}, limit)
		return branchIDs, limit, err
	})
}

func TestUnionReadsOnlyRequestedRowsOfEachBranch(t *testing.T) {
	fixture := newYearlyDatabase(t)
	catalog, err := fixture.openSource("").GetCatalog(t.Context())
	require.NoError(t, err)
	for name, viewsFile := range map[string]string{
		"draft": legacy.ConfirmGuesses(views.GenerateDraft(catalog)),
		"parentheses, a condition and a join": latencyHeader + strings.ReplaceAll(`(SELECT id, COLUMNS FROM ug_fcc_latency_result_2022 WHERE ug_id = 1 OR ug_id <> 1)
			UNION ALL (SELECT y.number, COLUMNS FROM ug_fcc_latency_result_2023 y LEFT JOIN product_class p ON p.id = 1)
			UNION ALL SELECT id, COLUMNS FROM ug_fcc_latency_result;`, "COLUMNS", latencyColumns),
	} {
		source := fixture.openSource(viewsFile)
		assertReadCount := func(operation string, maxCount int, run func() error) {
			// Handler_read_rnd_next counts table scans, but also temporary tables and SHOW STATUS, so it has a looser bound.
			indexReads := sumStatusCounters(t, source, "Handler_read_(first|last|key|next|prev)")
			allReads := sumStatusCounters(t, source, "Handler_read_.*")
			require.NoError(t, run(), "%s: %s", name, operation)
			assert.LessOrEqual(t, sumStatusCounters(t, source, "Handler_read_(first|last|key|next|prev)")-indexReads, maxCount, "%s: %s", name, operation)
			assert.LessOrEqual(t, sumStatusCounters(t, source, "Handler_read_.*")-allReads, 3*maxCount+2500, "%s: %s", name, operation)
		}
		require.NoError(t, source.CheckTables(t.Context(), model.Latency))
		assertReadCount("bounds", 20, func() error {
			bounds, _, err := source.GetIDBounds(t.Context(), model.Latency)
			assert.Equal(t, idrange.Range{First: 1, Last: 20000}, bounds)
			return err
		})
		assertReadCount("count", 1000+30, func() error {
			span, err := source.CountRows(t.Context(), model.Latency, []idrange.Range{{First: 7501, Last: 30000}}, 1000)
			assert.Equal(t, idrange.Span{First: 7501, Last: 8500, Rows: 1000}, span)
			return err
		})
		assertReadCount("shared ids", 30, func() error { return checkBranchIDs(t, source) })
		ranges := []idrange.Range{{First: 7901, Last: 8100}, {First: 9000, Last: 9000}, {First: 19991, Last: 20500}}
		assertReadCount("read", 211+30, func() error {
			var cursors []model.Cursor
			err := source.ReadRows(t.Context(), model.Latency, model.TimeConfig{}, ranges, model.AllRowsFilter, func(row *model.Row) error {
				assert.True(t, len(cursors) == 0 || row.Cursor().After(cursors[len(cursors)-1]), "id %d is out of order", row.ID)
				cursors = append(cursors, row.Cursor())
				return nil
			})
			assert.Len(t, cursors, 211)
			return err
		})
		assertReadCount("unordered read", 211+30, func() error {
			filter := model.AllRowsFilter
			filter.AnyOrder = true
			rowCount := 0
			err := source.ReadRows(t.Context(), model.Latency, model.TimeConfig{}, ranges, filter, func(*model.Row) error { rowCount++; return nil })
			assert.Equal(t, 211, rowCount)
			return err
		})
		assertReadCount("archive", 211+30, func() error {
			recordCount := 0
			err := source.ReadResultRecords(t.Context(), model.Latency, model.TimeConfig{}, ranges, model.AllRowsFilter, func(*model.Row, table.Record) error {
				recordCount++
				return nil
			})
			assert.Equal(t, 211, recordCount)
			return err
		})
		for _, statement := range strings.Split(source.BuildScript(), "-- name: ")[1:] {
			_, text, _ := strings.Cut(statement, "\n")
			fixture.execStatements(fmt.Sprintf("SET @text = CONVERT(X'%x' USING utf8mb4); PREPARE reviewed FROM @text", text))
		}
	}
}

func TestUnionNamesSharedIDsAndKeepsInvalidDates(t *testing.T) {
	fixture := newLegacyDatabase(t, createYear, "INSERT INTO ug_fcc_latency_result (id, start_date) VALUES (2, '2024-01-01'), (4, '2021-02-31'), (9, '0000-00-00')",
		"INSERT INTO ug_fcc_latency_result_2022 (id, start_date) VALUES (1, '2022-01-01'), (3, '2022-00-15'), (7, NULL)")
	source := fixture.openSource(wildcardUnion)
	assert.Equal(t, map[int64]string{1: "2022-01-01", 2: "2024-01-01", 3: "0001-01-01", 4: "0001-01-01", 7: "0001-01-01", 9: "0001-01-01"},
		readFormattedRows(t, source, model.Latency, "", model.AllRowsFilter, func(row *model.Row) string { return row.Start.String()[:10] }))
	span, err := source.CountRows(t.Context(), model.Latency, []idrange.Range{{First: 2, Last: 3}, {First: 5, Last: 99}}, 3)
	require.NoError(t, err)
	assert.Equal(t, idrange.Span{First: 2, Last: 7, Rows: 3}, span)
	require.NoError(t, checkBranchIDs(t, source))

	fixture.execStatements("INSERT INTO ug_fcc_latency_result_2022 (id) VALUES (4), (9)")
	assert.Equal(t, []int64{4, 9}, errcode.Find(checkBranchIDs(t, source)).IDs)
}

func TestUnionBranchesMustAgree(t *testing.T) {
	fixture := newLegacyDatabase(t, createYear, "INSERT INTO ug_fcc_latency_result (id, start_date) VALUES (2, '2024-01-01')",
		"INSERT INTO ug_fcc_latency_result_2022 (id, start_date) VALUES (1, '2022-01-01')")
	listCodes := func(source *Source) (codes []errcode.Code) {
		findings, err := source.InspectTables(t.Context(), []model.Kind{model.Latency})
		require.NoError(t, err)
		for _, finding := range findings {
			if finding.Level != inspect.OK {
				codes = append(codes, finding.Code)
			}
		}
		return codes
	}
	assert.Empty(t, listCodes(fixture.openSource(wildcardUnion)))

	fixture.execStatements("ALTER TABLE ug_fcc_latency_result_2022 MODIFY start_date TIMESTAMP NULL")
	source := fixture.openSource(wildcardUnion, "time_zone", "'+00:00'")
	err := source.ReadRows(t.Context(), model.Latency, newChicagoTimeConfig(t, model.TimestampInstant), []idrange.Range{idrange.All}, model.AllRowsFilter, nil)
	require.ErrorIs(t, err, errcode.SourceDatesMixed)
	assert.Len(t, readFormattedRows(t, source, model.Latency, model.TimestampLocal, model.AllRowsFilter, formatDates), 2)

	fixture.execStatements("ALTER TABLE ug_fcc_latency_result_2022 MODIFY id BIGINT, DROP PRIMARY KEY")
	assert.Equal(t, []errcode.Code{errcode.SourceIDNotIndexed}, listCodes(fixture.openSource(wildcardUnion)))

	fixture.execStatements("ALTER TABLE ug_fcc_latency_result_2022 ADD PRIMARY KEY (id), MODIFY packets_sent BIGINT AFTER packets_received")
	assert.Equal(t, []errcode.Code{errcode.SourceBranchesMisaligned}, listCodes(fixture.openSource(wildcardUnion)))
}
