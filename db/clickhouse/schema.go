package clickhouse

import (
	"context"
	"maps"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (t *Target) CheckReady(ctx context.Context) error {
	versions, err := t.ListAppliedVersions(ctx)
	if err != nil {
		return err
	}
	return t.wrapPermanentError(t.Dialect().CheckVersions(versions))
}

func (*Target) Dialect() migrations.Dialect { return migrations.ClickHouse }

func (t *Target) ListAppliedVersions(ctx context.Context) ([]int64, error) {
	return migrations.ListAppliedVersions(ctx, func(ctx context.Context, name string) ([]int64, error) {
		rows, err := t.collectRows(ctx, query{name: name}, scanInt)
		if getErrorCode(err) == codeUnknownTable {
			return nil, nil
		}
		return rows, err
	})
}

func (t *Target) Migrate(ctx context.Context) error { return t.MigrateCluster(ctx, "") }

// MigrateCluster creates replicated tables on cluster. A Replicated database gets them in any case, and ignores cluster.
func (t *Target) MigrateCluster(ctx context.Context, cluster string) error {
	var databaseEngine string
	if err := t.queryRow(ctx, query{name: "GetDatabaseEngine"}, &databaseEngine); err != nil {
		return err
	}
	if cluster != "" {
		if err := t.checkNoPlainTable(ctx); err != nil {
			return err
		}
	}
	appliedVersions, err := t.ListAppliedVersions(ctx)
	if err != nil {
		return err
	}
	options := *t.options
	// database/sql has its own pool.
	options.MaxOpenConns = 0
	options.MaxIdleConns = 0
	options.ConnMaxLifetime = 0
	options.Settings = maps.Clone(options.Settings)
	options.Settings["async_insert"] = 0
	db := ch.OpenDB(&options)
	defer db.Close()
	topology := migrations.Topology{ReplicatedDatabase: databaseEngine == replicatedDatabaseEngine, Cluster: cluster}
	return t.wrapError(t.Dialect().Up(ctx, db, appliedVersions, topology))
}

// checkNoPlainTable refuses a result table that CREATE TABLE IF NOT EXISTS would leave unreplicated.
func (t *Target) checkNoPlainTable(ctx context.Context) error {
	for _, kind := range model.Kinds() {
		table, err := t.describeTable(ctx, kind)
		if err != nil {
			return err
		}
		if table.engine == plainEngine {
			return t.wrapPermanentError(errcode.TargetNotReplicated.Errorf(errcode.Values{Name: table.name}, "%s exists as a plain MergeTree", table.name))
		}
	}
	return nil
}

func (t *Target) wrapPermanentError(err error) error {
	if err == nil {
		return nil
	}
	return t.wrapError(permanentError{err})
}
