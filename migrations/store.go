package migrations

import (
	"context"
	"errors"
	"slices"

	"github.com/pressly/goose/v3/database"

	sqlfiles "github.com/fccimport/fccimport/sql"
)

// fenceStatement makes earlier releases refuse a control database. ClickHouse has none, since its schema is the same for them.
const fenceStatement = "FenceEarlierReleases"

// versionStore implements goose's version table with the statements in sql/, so that the SQL that
// a DBA reviews or applies manually is the SQL that runs. Version 0 marks the table's creation.
type versionStore struct {
	statements      sqlfiles.Statements
	topology        Topology
	appliedVersions []int64
}

func (*versionStore) Tablename() string { return VersionTable }

func (s *versionStore) CreateVersionTable(ctx context.Context, db database.DBTxConn) error {
	if _, err := db.ExecContext(ctx, s.topology.rewriteDDL(s.statements.Get("CreateVersionTable"))); err != nil {
		return err
	}
	if statement, found := s.statements[fenceStatement]; found && len(s.appliedVersions) > 0 {
		// It fails if goose_db_version was dropped or is closed to this account. Neither must prevent the migration.
		_, _ = db.ExecContext(ctx, bindVersion(statement, slices.Max(s.appliedVersions)))
	}
	return nil
}

func (s *versionStore) Insert(ctx context.Context, db database.DBTxConn, request database.InsertRequest) error {
	if _, err := db.ExecContext(ctx, s.statements.Get("RecordVersion"), request.Version); err != nil {
		return err
	}
	s.appliedVersions = append(s.appliedVersions, request.Version)
	return nil
}

func (*versionStore) Delete(context.Context, database.DBTxConn, int64) error {
	return errors.New("down migrations are not supported")
}

func (s *versionStore) ListMigrations(context.Context, database.DBTxConn) (applied []*database.ListMigrationsResult, _ error) {
	for _, version := range slices.Backward(slices.Sorted(slices.Values(s.appliedVersions))) {
		applied = append(applied, &database.ListMigrationsResult{Version: version, IsApplied: true})
	}
	return applied, nil
}

func (s *versionStore) GetMigration(_ context.Context, _ database.DBTxConn, version int64) (*database.GetMigrationResult, error) {
	if !slices.Contains(s.appliedVersions, version) {
		return nil, database.ErrVersionNotFound
	}
	return &database.GetMigrationResult{IsApplied: true}, nil
}

func (s *versionStore) GetLatestVersion(context.Context, database.DBTxConn) (int64, error) {
	if len(s.appliedVersions) == 0 {
		return 0, database.ErrVersionNotFound
	}
	return slices.Max(s.appliedVersions), nil
}
