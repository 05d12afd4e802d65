package migrations

import (
	"context"
	"fmt"
	"slices"
)

// VersionTable records the applied migrations in each database.
const VersionTable = "fcc_legacy_version"

// Earlier releases recorded the versions up to lastGooseVersion in goose_db_version. The platform may use that table
// too, so its rows prove nothing: these versions are recognized by the tables and columns that they create.
const lastGooseVersion = 2

// VersionQuery runs the statement called name in versions.sql. It returns no rows if the statement's table does not exist.
type VersionQuery func(ctx context.Context, name string) ([]int64, error)

// ListAppliedVersions returns the versions in VersionTable, and those that an earlier release applied or that a
// lagging replica of that table lacks. It creates no table.
func ListAppliedVersions(ctx context.Context, query VersionQuery) ([]int64, error) {
	versions, err := query(ctx, "ListRecordedVersions")
	if err != nil {
		return nil, err
	}
	for version := int64(1); version <= lastGooseVersion; version++ {
		if slices.Contains(versions, version) {
			continue
		}
		rows, err := query(ctx, fmt.Sprintf("DetectVersion%d", version))
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			break
		}
		versions = append(versions, version)
	}
	slices.Sort(versions)
	return versions, nil
}
