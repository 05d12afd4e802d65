// Package db opens the three databases by URL. It is the only package that selects a vendor.
package db

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"

	"github.com/fccimport/fccimport/db/clickhouse"
	"github.com/fccimport/fccimport/db/internal/dburl"
	"github.com/fccimport/fccimport/db/mysql"
	"github.com/fccimport/fccimport/db/oracle"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/store"
)

// Schema is a database that fccimport migrates.
type Schema interface {
	Dialect() migrations.Dialect
	// ListAppliedVersions returns nil for a database that was never migrated, and creates no table.
	ListAppliedVersions(ctx context.Context) ([]int64, error)
	// Migrate applies the pending migrations.
	Migrate(ctx context.Context) error
}

// Control is the control database.
type Control interface {
	store.Control
	store.Catalog
	store.ExceptionWriter
	store.UndoStore
	store.SnapshotStore
	Schema
	// WithMigrationLock calls migrate while holding this database's migration lock.
	WithMigrationLock(ctx context.Context, migrate func() error) error
	inspect.Inspector
	io.Closer
}

// Target is ClickHouse.
type Target interface {
	store.Target
	store.PassRemover
	// MigrateCluster is Migrate with replicated tables ON CLUSTER cluster, unless that is empty.
	MigrateCluster(ctx context.Context, cluster string) error
	Schema
	inspect.Inspector
	io.Closer
}

// ParseControlDialect returns the dialect for the scheme of a source or control URL.
func ParseControlDialect(rawURL string) (migrations.Dialect, error) {
	_, dialect, err := parseURL(rawURL)
	return dialect, err
}

func parseURL(rawURL string) (*url.URL, migrations.Dialect, error) {
	u, err := dburl.Parse(rawURL)
	if err != nil {
		return nil, "", err
	}
	switch u.Scheme {
	case "mysql", "mariadb":
		return u, migrations.MySQL, nil
	case "oracle":
		return u, migrations.Oracle, nil
	}
	return nil, "", fmt.Errorf("the URL must begin with mysql:// or oracle://, not %s://", u.Scheme)
}

// OpenControl parses rawURL and returns the control store without connecting.
func OpenControl(rawURL string) (Control, error) {
	switch u, dialect, err := parseURL(rawURL); {
	case err != nil:
		return nil, err
	case dialect == migrations.Oracle:
		return oracle.OpenControl(u)
	default:
		return mysql.OpenControl(u)
	}
}

// OpenTarget parses rawURL and returns the target store without connecting.
func OpenTarget(rawURL string) (Target, error) {
	u, err := dburl.Parse(rawURL)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"clickhouse", "tcp", "http", "https"}, u.Scheme) {
		return nil, fmt.Errorf("the URL must begin with clickhouse://, http:// or https://, not %s://", u.Scheme)
	}
	return clickhouse.Open(u)
}
