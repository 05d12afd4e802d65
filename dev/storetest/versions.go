package storetest

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

// BuildReleasedStatements returns the statements that an earlier release ran up to version, which it recorded in goose_db_version.
func BuildReleasedStatements(t *testing.T, dialect migrations.Dialect, version int64) []string {
	t.Helper()
	script, _, _ := strings.Cut(newResult(dialect.BuildScript()).requireValue(t), fmt.Sprintf("-- %05d_", version+1))
	return servers.SplitStatements(strings.ReplaceAll(script, migrations.VersionTable, "goose_db_version"))
}

// Schema is a database that fccimport migrates.
type Schema interface {
	Dialect() migrations.Dialect
	ListAppliedVersions(ctx context.Context) ([]int64, error)
	Migrate(ctx context.Context) error
	CheckReady(ctx context.Context) error
}

// platformVersionTables are version tables as the platform's goose creates them.
var platformVersionTables = map[migrations.Dialect]string{
	migrations.MySQL:      "CREATE TABLE goose_db_version (id SERIAL PRIMARY KEY, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL)",
	migrations.Oracle:     "CREATE TABLE goose_db_version (version_id NUMBER(19) NOT NULL, is_applied NUMBER(1) NOT NULL)",
	migrations.ClickHouse: "CREATE TABLE goose_db_version (version_id Int64, is_applied UInt8) ENGINE = MergeTree ORDER BY version_id",
}

type versionCase struct {
	releasedVersion  int64   // the version that an earlier release applied
	platformVersions []int64 // added to goose_db_version afterwards
	usesScript       bool
	isFenced         bool // earlier releases must refuse a control database afterwards
}

// TestVersionTable migrates databases in which an earlier release, the platform, or both have used goose_db_version.
// open returns an empty database.
func TestVersionTable(t *testing.T, open func(t *testing.T) (*sql.DB, Schema)) {
	for name, c := range map[string]versionCase{
		"only the platform":             {platformVersions: []int64{0, 1, 2}},
		"first release":                 {releasedVersion: 1, isFenced: true},
		"second release":                {releasedVersion: 2, isFenced: true},
		"second release, by script":     {releasedVersion: 2, usesScript: true, isFenced: true},
		"the platform's 2 after our 1":  {releasedVersion: 1, platformVersions: []int64{2}},
		"the platform's after ours":     {releasedVersion: 2, platformVersions: []int64{3, 20270101}},
		"the platform's too, by script": {releasedVersion: 1, platformVersions: []int64{2}, usesScript: true},
	} {
		t.Run(name, func(t *testing.T) {
			db, schema := open(t)
			c.run(t, db, schema)
		})
	}
}

func (c versionCase) run(t *testing.T, db *sql.DB, schema Schema) {
	dialect := schema.Dialect()
	execAll := func(statements ...string) {
		for _, statement := range statements {
			_, err := db.ExecContext(t.Context(), statement)
			require.NoError(t, err, statement)
		}
	}
	if c.releasedVersion == 0 {
		execAll(platformVersionTables[dialect])
	} else {
		execAll(BuildReleasedStatements(t, dialect, c.releasedVersion)...)
	}
	for _, version := range c.platformVersions {
		execAll(fmt.Sprintf("INSERT INTO goose_db_version (version_id, is_applied) VALUES (%d, 1)", version))
	}
	expectedGooseVersions := listGooseVersions(t, db)
	assert.ElementsMatch(t, []int64{1, 2}[:c.releasedVersion], newResult(schema.ListAppliedVersions(t.Context())).requireValue(t))
	if c.releasedVersion < dialect.LatestVersion() {
		require.ErrorIs(t, schema.CheckReady(t.Context()), errcode.SchemaOutdated)
	}

	if c.usesScript {
		execAll(servers.SplitStatements(newResult(dialect.BuildScriptFrom(c.releasedVersion+1, migrations.Topology{})).requireValue(t))...)
		require.NoError(t, schema.CheckReady(t.Context()))
	}
	require.NoError(t, schema.Migrate(t.Context()))
	require.NoError(t, schema.CheckReady(t.Context()))
	if dialect == migrations.ClickHouse {
		execAll("SELECT legacy_latency FROM fcc_result_latency")
	} else {
		execAll("UPDATE fcc_legacy_pass SET undone_by = NULL WHERE pass_id = 0")
		if c.isFenced {
			expectedGooseVersions = append(expectedGooseVersions, 3)
		}
	}
	assert.Equal(t, expectedGooseVersions, listGooseVersions(t, db))

	execAll("INSERT INTO fcc_legacy_version (version_id, is_applied) VALUES (99, 1)")
	assert.ErrorIs(t, schema.CheckReady(t.Context()), errcode.SchemaTooNew)
}

func listGooseVersions(t *testing.T, db *sql.DB) (versions []int64) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), "SELECT version_id FROM goose_db_version")
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var version int64
		require.NoError(t, rows.Scan(&version))
		versions = append(versions, version)
	}
	require.NoError(t, rows.Err())
	slices.Sort(versions)
	return versions
}
