package db

import (
	"context"
	"errors"
	"fmt"

	"github.com/fccimport/fccimport/migrations"
)

// Migrate applies the pending migrations of both databases. cluster is ClickHouse's name for ON CLUSTER, or empty.
func Migrate(ctx context.Context, control Control, target Target, cluster string) error {
	// Skip the lock if both schemas are current, so that a no-op needs no more privileges than an import.
	isTargetCurrent := cluster == "" && target.CheckReady(ctx) == nil
	if isTargetCurrent && control.CheckReady(ctx) == nil {
		return nil
	}
	// ClickHouse has no advisory locks, so the control database's lock covers both migrations.
	return control.WithMigrationLock(ctx, func() error {
		if err := control.Migrate(ctx); err != nil || isTargetCurrent {
			return err
		}
		return target.MigrateCluster(ctx, cluster)
	})
}

// SchemaStatus is the migration status of one database.
type SchemaStatus struct {
	Database   string                 `json:"database"`
	Dialect    migrations.Dialect     `json:"dialect"`
	Migrations []migrations.Migration `json:"migrations"`

	appliedVersions []int64
}

// ListSchemaStatuses returns the migration status of the control database and of ClickHouse.
func ListSchemaStatuses(ctx context.Context, control, target Schema) ([]SchemaStatus, error) {
	var statuses []SchemaStatus
	for i, schema := range []Schema{control, target} {
		name := []string{"control", "clickhouse"}[i]
		versions, err := schema.ListAppliedVersions(ctx)
		if err != nil {
			return nil, fmt.Errorf("list applied migrations of the %s database: %w", name, err)
		}
		statuses = append(statuses, SchemaStatus{name, schema.Dialect(), schema.Dialect().ListMigrations(versions), versions})
	}
	return statuses, nil
}

// CheckSchemaStatuses returns an error for each database that is not up to date.
func CheckSchemaStatuses(statuses []SchemaStatus) (joinedErr error) {
	for _, status := range statuses {
		if err := status.Dialect.CheckVersions(status.appliedVersions); err != nil {
			joinedErr = errors.Join(joinedErr, fmt.Errorf("the %s database is %w", status.Database, err))
		}
	}
	return joinedErr
}
