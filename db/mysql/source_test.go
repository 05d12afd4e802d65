package mysql

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

// legacyDatabase is the standard source schema, modified by statements that run in UTC and allow invalid dates.
type legacyDatabase struct {
	*servers.Database
	t      *testing.T
	reader servers.Login
}

func newLegacyDatabase(t *testing.T, statements ...string) legacyDatabase {
	t.Helper()
	return newLegacyDatabaseOn(t, servers.SharedMySQL(t), statements...)
}

func newLegacyDatabaseOn(t *testing.T, server *servers.MySQL, statements ...string) legacyDatabase {
	t.Helper()
	database := server.CreateTestSourceDatabase(t)
	require.NoError(t, legacy.Create(t.Context(), database.DB, legacy.WideSchema))
	fixture := legacyDatabase{database, t, database.CreateTestAccount(t, servers.ReadOnly)}
	fixture.execStatements(statements...)
	return fixture
}

func (fixture legacyDatabase) execStatements(statements ...string) {
	fixture.t.Helper()
	for _, statement := range statements {
		_, err := fixture.DB.ExecContext(fixture.t.Context(), "SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'; "+statement)
		require.NoError(fixture.t, err, statement)
	}
}

// openSource opens a Source that uses viewsFile. options holds alternating URL option names and values.
func (fixture legacyDatabase) openSource(viewsFile string, options ...string) *Source {
	fixture.t.Helper()
	source := servers.Open(fixture.t, fixture.reader, func(u *url.URL) (*Source, error) {
		query := u.Query()
		for i := 0; i < len(options); i += 2 {
			query.Set(options[i], options[i+1])
		}
		u.RawQuery = query.Encode()
		return OpenSource(u)
	})
	if viewsFile != "" {
		file, err := views.Read(strings.NewReader(viewsFile), views.MySQL)
		require.NoError(fixture.t, err)
		source.SetViews(file)
	}
	// With one connection, session state that one query leaks affects the next.
	source.db.SetMaxOpenConns(1)
	return source
}

func newChicagoTimeConfig(t *testing.T, mode model.TimestampMode) model.TimeConfig {
	t.Helper()
	zone, err := model.LoadZone("America/Chicago")
	require.NoError(t, err)
	return model.TimeConfig{Zone: zone, TimestampMode: mode}
}

// readFormattedRows returns the rows that match filter, formatted with formatRow and keyed by id.
func readFormattedRows(t *testing.T, source *Source, kind model.Kind, mode model.TimestampMode, filter model.Filter, formatRow func(*model.Row) string) map[int64]string {
	t.Helper()
	rows := map[int64]string{}
	require.NoError(t, source.ReadRows(t.Context(), kind, newChicagoTimeConfig(t, mode), []idrange.Range{idrange.All}, filter, func(row *model.Row) error {
		rows[row.ID] = formatRow(row)
		return nil
	}))
	return rows
}

const latencyColumns = "ug_id, serial, start_date, target, status, latency, packets_sent, packets_received, tier"

func buildLatencyView(id, clauses string) string {
	return "-- name: ug_fcc_latency_result\nSELECT " + id + " AS id, " + latencyColumns + " FROM ug_fcc_latency_result r " + clauses
}

func TestReadSupportsAllNumericAndStatusTypes(t *testing.T) {
	fixture := newLegacyDatabase(t)
	for _, numberType := range []string{"DECIMAL(12, 5)", "FLOAT", "FLOAT(9, 4)", "DOUBLE", "DECIMAL(12, 5) ZEROFILL"} {
		fixture.execStatements("TRUNCATE ug_fcc_latency_result", "ALTER TABLE ug_fcc_latency_result MODIFY latency "+numberType+", MODIFY status ENUM('Complete', '0'), MODIFY tier TINYINT(1)",
			"INSERT INTO ug_fcc_latency_result (id, latency, status, tier) VALUES (1, 100, 'Complete', 5), (2, 100.0001, '0', 5), (3, NULL, NULL, 5)")
		for _, viewsFile := range []string{"", buildLatencyView("id", "")} {
			actual := readFormattedRows(t, fixture.openSource(viewsFile, "tinyInt1IsBool", "true", "parseTime", "true"), model.Latency, "", model.AllRowsFilter, func(row *model.Row) string {
				return fmt.Sprint(row.LatencyMs, row.Fraction, row.Status.Valid, row.StatusText, row.LatencyTier.Int64, row.InvalidColumn)
			})
			assert.Equal(t, map[int64]string{
				1: "{100 true}false {Complete true} 5", 2: "{101 true}100.0001false {0 true} 5", 3: "{0 false}false { false} 5",
			}, actual, "%s %s", numberType, viewsFile)
		}
	}
}

func TestOutOfRangeIDIsReportedUnlessViewExcludesIt(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT UNSIGNED, DROP PRIMARY KEY, ADD UNIQUE (id)",
		"ALTER TABLE ug_fcc_latency_result MODIFY id BIGINT UNSIGNED NULL", "INSERT INTO ug_fcc_latency_result (id) VALUES (7), (9223372036854775813)")
	require.ErrorContains(t, fixture.openSource("").CheckTables(t.Context(), model.Latency), "ug_fcc_latency_result, id 9223372036854775813: the column id")
	fixture.execStatements("INSERT INTO ug_fcc_latency_result (id) VALUES (NULL)")
	require.ErrorContains(t, fixture.openSource("").CheckTables(t.Context(), model.Latency), "ug_fcc_latency_result, id null: the column id")
	filteredSource := fixture.openSource(buildLatencyView("id", "WHERE id <= 9223372036854775807"))
	assert.Equal(t, map[int64]string{7: ""}, readFormattedRows(t, filteredSource, model.Latency, "", model.AllRowsFilter, func(*model.Row) string { return "" }))

	fixture.execStatements("ALTER TABLE ug_fcc_latency_result MODIFY id DECIMAL(30, 1)")
	assert.ErrorIs(t, fixture.openSource("").CheckTables(t.Context(), model.Latency), errcode.SourceColumnType)
}

func TestOutOfRangeNumberIsReportedForEveryTable(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE update_group MODIFY location_id BIGINT UNSIGNED", "INSERT INTO update_group VALUES (4, 'a', 18446744073709551615)",
		"ALTER TABLE ug_fcc MODIFY duration DOUBLE", "INSERT INTO ug_task VALUES (2, 4, 104)", "INSERT INTO ug_fcc VALUES (3, 2, 10.5)",
		"ALTER TABLE cpe MODIFY id DECIMAL(20)", "INSERT INTO cpe VALUES (10000000000000000000, 'a', 1)")
	source := fixture.openSource("")
	_, err := source.ListGroups(t.Context(), model.Latency)
	require.ErrorContains(t, err, "update_group, id 4: the column location_id holds 18446744073709551615")
	fixture.execStatements("DELETE FROM update_group")
	_, err = source.ListGroups(t.Context(), model.Latency)
	require.ErrorContains(t, err, "ug_fcc, id 3: the column duration holds 10.5")
	_, err = source.ListCPEs(t.Context(), 0, 10)
	require.ErrorContains(t, err, "cpe, id 10000000000000000000: the column id")
}

func TestViewMustUseIndexOnID(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE ug_fcc_latency_result ADD number BIGINT, ADD other BIGINT, ADD KEY (other)", "CREATE TABLE tasks (task INT PRIMARY KEY, campaign INT)",
		"CREATE VIEW on_server AS SELECT * FROM ug_fcc_latency_result")
	inspectView := func(viewsFile string) (lastFinding inspect.Finding) {
		findings, err := fixture.openSource(viewsFile).InspectTables(t.Context(), []model.Kind{model.Latency})
		require.NoError(t, err)
		return findings[len(findings)-1]
	}
	for _, rows := range []int{0, 3, 500} {
		for id := range rows {
			fixture.execStatements(fmt.Sprintf("REPLACE INTO ug_fcc_latency_result (id, ug_id, number, other) VALUES (%d, %[1]d, %[1]d, %[1]d); REPLACE INTO tasks VALUES (%[1]d, 1)", id+1))
		}
		fixture.execStatements("ANALYZE TABLE ug_fcc_latency_result, tasks")
		for _, indexedView := range []string{
			buildLatencyView("id", "WHERE status <> 5"), buildLatencyView("id", "LEFT JOIN tasks t ON t.task = r.ug_id"),
			strings.Replace(buildLatencyView("id", ""), "FROM ug_fcc_latency_result", "FROM on_server", 1),
		} {
			assert.Equal(t, inspect.OK, inspectView(indexedView).Level, "%d rows: %s: %s", rows, indexedView, inspectView(indexedView))
		}
		assert.Equal(t, errcode.SourceIDNotUnique, inspectView(buildLatencyView("other", "")).Code)
		for _, unindexedView := range []string{buildLatencyView("id + 0", ""), buildLatencyView("number", "JOIN tasks t ON t.task = r.ug_id"), buildLatencyView("id", "LIMIT 1000000")} {
			finding := inspectView(unindexedView)
			assert.Equal(t, inspect.Fail, finding.Level, "%d rows: %s", rows, unindexedView)
			assert.Equal(t, errcode.SourceIDNotIndexed, finding.Code)
		}
	}
	fixture.execStatements("ALTER TABLE ug_fcc_latency_result DROP PRIMARY KEY, ADD KEY (id, start_date)")
	assert.Equal(t, errcode.SourceIDNotUnique, inspectView("").Code)
	require.ErrorIs(t, fixture.openSource("-- name: cpe\nSELECT * FROM nowhere").CheckTables(t.Context(), model.Latency), errcode.SourceViewUnreadable)
	err := fixture.openSource("-- name: cpe\nSELECT id, id AS serial FROM cpe").CheckTables(t.Context(), model.Latency)
	require.ErrorIs(t, err, errcode.SourceColumnType)
	assert.ErrorIs(t, err, errcode.SourceColumnMissing)
}

func TestDraftViewsReplaceMissingTables(t *testing.T) {
	fixture := newLegacyDatabase(t, "DROP TABLE ug_reactivate, cpe, ug_fcc_speed_result, product_class")
	catalog, err := fixture.openSource("").GetCatalog(t.Context())
	require.NoError(t, err)
	source := fixture.openSource(legacy.ConfirmGuesses(views.GenerateDraft(catalog)))
	assert.Empty(t, readFormattedRows(t, source, model.Speed, model.TimestampInstant, model.AllRowsFilter, formatDates))
	groups, groupsErr := source.ListGroups(t.Context(), model.Speed)
	cpes, cpesErr := source.ListCPEs(t.Context(), 0, 10)
	models, modelsErr := source.ListDeviceModels(t.Context())
	require.NoError(t, errors.Join(groupsErr, cpesErr, modelsErr))
	assert.Zero(t, len(groups.Schedules)+len(cpes)+len(models))
}

func TestNullsAndOverflowAffectOnlyTheirRows(t *testing.T) {
	fixture := newLegacyDatabase(t, "ALTER TABLE ug_fcc_latency_result MODIFY packets_sent BIGINT UNSIGNED",
		`INSERT INTO ug_fcc_latency_result (id, target, latency, packets_sent) VALUES
			(1, 'a', 300, 400), (2, NULL, NULL, 18446744073709551615), (3, '', -300, 500), (4, 'b', NULL, NULL)`)
	actual := readFormattedRows(t, fixture.openSource(""), model.Latency, "", model.AllRowsFilter, func(row *model.Row) string {
		return fmt.Sprint(row.Target, row.LatencyMs, row.PacketsSent, row.InvalidColumn)
	})
	assert.Equal(t, map[int64]string{
		1: "{a true} {300 true} {400 true}", 2: "{ false} {0 false} {0 false}packets_sent", 3: "{ true} {-300 true} {500 true}", 4: "{b true} {0 false} {0 false}",
	}, actual)
}
