package mysql

import (
	"fmt"
	"testing"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

func TestMissingDefinerIsNotTakenForWrongPassword(t *testing.T) {
	fixture := newLegacyDatabase(t, "RENAME TABLE cpe TO devices", "CREATE DEFINER = 'departed'@'localhost' VIEW cpe AS SELECT * FROM devices")
	err := fixture.openSource("").CheckTables(t.Context(), model.Latency)
	require.ErrorIs(t, err, errcode.ViewDefinerInvalid)
	require.NotErrorIs(t, err, errcode.LoginDenied)
	require.NoError(t, fixture.openSource("-- name: cpe\nSELECT * FROM devices").CheckTables(t.Context(), model.Latency))

	fixture.reader.Password += "x"
	assert.ErrorIs(t, fixture.openSource("").CheckTables(t.Context(), model.Latency), errcode.LoginDenied)
}

func TestTableInOtherLetterCaseIsMappedByDraft(t *testing.T) {
	fixture := newLegacyDatabase(t, "RENAME TABLE cpe TO CPE")
	source := fixture.openSource("")
	err := source.CheckTables(t.Context(), model.Latency)
	require.ErrorIs(t, err, errcode.SourceTableCase)
	require.NotErrorIs(t, err, errcode.SourceTableMissing)
	catalog, err := source.GetCatalog(t.Context())
	require.NoError(t, err)
	assert.NoError(t, fixture.openSource(views.GenerateDraft(catalog)).CheckTables(t.Context(), model.Latency))
}

func TestServerErrorsHaveCodes(t *testing.T) {
	for number, expected := range map[uint16]errcode.Code{1461: errcode.PreparedStatementLimit, 9006: errcode.ProxyHostgroupLocked, 1114: errcode.ServerDiskFull} {
		assert.ErrorIs(t, new(server).wrapError(fmt.Errorf("query: %w", &mysqldriver.MySQLError{Number: number})), expected)
	}
}

func TestErrorNamesItsStatement(t *testing.T) {
	fixture := newLegacyDatabase(t, "DROP TABLE cpe")
	_, err := fixture.openSource("").ListCPEs(t.Context(), 0, 1)
	require.ErrorContains(t, err, "query ListCPEs: ")
	_, err = servers.Open(t, fixture.reader, OpenControl).GetThrottle(t.Context())
	require.ErrorContains(t, err, "query GetThrottle: ")
	assert.ErrorIs(t, err, errcode.StatementRejected)
}

// The server is the reference: each rejected expression changes its value with its flag, and each alternative does not.
func TestRejectedSyntaxDependsOnSQLMode(t *testing.T) {
	fixture := newLegacyDatabase(t)
	evaluate := func(mode, query string) (value string) {
		conn, err := fixture.DB.Conn(t.Context())
		require.NoError(t, err)
		defer conn.Close()
		_, err = conn.ExecContext(t.Context(), "SET sql_mode = '"+mode+"'")
		require.NoError(t, err)
		require.NoError(t, conn.QueryRowContext(t.Context(), query).Scan(&value), query)
		return value
	}
	for mode, expressions := range map[string][2]string{
		"ANSI_QUOTES":          {`"target"`, "`target`"},
		"PIPES_AS_CONCAT":      {"target || 2", "CONCAT(target, 2)"},
		"NO_BACKSLASH_ESCAPES": {`'a\\b'`, "CONCAT('a', CHAR(92 USING utf8mb4), 'b')"},
		"HIGH_NOT_PRECEDENCE":  {"NOT target BETWEEN -5 AND 9", "NOT (target BETWEEN -5 AND 9)"},
	} {
		rejected := "SELECT " + expressions[0] + " FROM (SELECT 7 AS target) t"
		accepted := "SELECT " + expressions[1] + " FROM (SELECT 7 AS target) t"
		assert.NotEqual(t, evaluate("", rejected), evaluate(mode, rejected), mode)
		assert.Equal(t, evaluate("", accepted), evaluate(mode, accepted), mode)
		_, err := fixture.openSource("").IsBusy(t.Context(), rejected)
		assert.Equal(t, mode, errcode.Find(err).Name)
		_, err = views.ParseSingleSelect(accepted, views.MySQL)
		assert.NoError(t, err)
	}
}

func TestRecordedViewsKeepTheirMeaning(t *testing.T) {
	fixture := newLegacyDatabase(t, createYear, "INSERT INTO ug_fcc_latency_result (id) VALUES (1), (2)")
	source := fixture.openSource("")
	file, err := views.ReadRecorded(latencyHeader+`SELECT id, ug_id, serial, start_date, "it\'s" AS target, status, latency, packets_sent, packets_received, tier
		FROM ug_fcc_latency_result WHERE id = 1 || id = 3
		UNION ALL SELECT id, ug_id, serial, start_date, target, status, latency, packets_received, packets_sent, tier FROM ug_fcc_latency_result_2022`, views.MySQL)
	require.NoError(t, err)
	source.SetViews(file)
	assert.Equal(t, map[int64]string{1: "it's"},
		readFormattedRows(t, source, model.Latency, "", model.AllRowsFilter, func(row *model.Row) string { return row.Target.String }))
}
