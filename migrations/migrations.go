// Package migrations embeds the schemas of the control database and ClickHouse, and applies
// them with goose.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"slices"
	"testing/fstest"

	"github.com/pressly/goose/v3"

	"github.com/fccimport/fccimport/pipeline/errcode"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

//go:embed */*.sql
var files embed.FS

// Dialect is the name of a directory in migrations/ and in sql/.
type Dialect string

const (
	MySQL      Dialect = "mysql"
	Oracle     Dialect = "oracle"
	ClickHouse Dialect = "clickhouse"
)

// Migration is one schema version and whether it is applied.
type Migration struct {
	Version int64  `json:"version"`
	Name    string `json:"name"`
	Applied bool   `json:"applied"`
}

// ListMigrations lists the dialect's migrations, oldest first, and marks those that are applied.
func (d Dialect) ListMigrations(appliedVersions []int64) []Migration {
	entries, _ := files.ReadDir(string(d)) // A dialect without a directory has no migrations.
	migrations := make([]Migration, len(entries))
	for i, entry := range entries {
		version, _ := goose.NumericComponent(entry.Name()) // Up rejects a file name without a version.
		migrations[i] = Migration{version, entry.Name(), slices.Contains(appliedVersions, version)}
	}
	return migrations
}

// LatestVersion is the version of the dialect's last migration. Versions are consecutive.
func (d Dialect) LatestVersion() int64 { return int64(len(d.ListMigrations(nil))) }

// CheckVersions returns an error if appliedVersions lacks a migration, or has one newer than this binary.
func (d Dialect) CheckVersions(appliedVersions []int64) error {
	for _, migration := range d.ListMigrations(appliedVersions) {
		if !migration.Applied {
			return errcode.SchemaOutdated.Errorf(errcode.Values{Name: migration.Name}, "not migrated (%s is pending)", migration.Name)
		}
	}
	if latestVersion := slices.Max(appliedVersions); latestVersion > d.LatestVersion() {
		return errcode.SchemaTooNew.Errorf(errcode.Values{}, "migrated to version %d by a newer fccimport", latestVersion)
	}
	return nil
}

// Up applies the migrations that appliedVersions lacks. The caller must have held the migration lock since it listed them.
func (d Dialect) Up(ctx context.Context, db *sql.DB, appliedVersions []int64, topology Topology) error {
	directory := fstest.MapFS{}
	for _, migration := range d.ListMigrations(nil) {
		text, err := d.readMigration(migration, topology)
		if err != nil {
			return err
		}
		directory[migration.Name] = &fstest.MapFile{Data: []byte(text)}
	}
	store := &versionStore{statements: d.loadStatements(), topology: topology, appliedVersions: slices.Clone(appliedVersions)}
	provider, err := goose.NewProvider(goose.DialectCustom, db, directory, goose.WithStore(store), goose.WithAllowOutofOrder(true))
	if err != nil {
		return fmt.Errorf("load %s migrations: %w", d, err)
	}
	_, err = provider.Up(ctx)
	return err
}

func (d Dialect) readMigration(migration Migration, topology Topology) (string, error) {
	text, err := files.ReadFile(string(d) + "/" + migration.Name)
	if err != nil {
		return "", fmt.Errorf("read migration %s/%s: %w", d, migration.Name, err)
	}
	return topology.rewriteDDL(string(text)), nil
}

func (d Dialect) loadStatements() sqlfiles.Statements { return sqlfiles.Load(string(d) + "/") }
