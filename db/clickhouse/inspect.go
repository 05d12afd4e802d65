package clickhouse

import (
	"context"
	"slices"

	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (t *Target) CheckTable(ctx context.Context, kind model.Kind) error {
	info, err := t.describeTable(ctx, kind)
	if err != nil {
		return err
	}
	findings, err := t.findTableDefects(ctx, kind, info)
	if err != nil {
		return err
	}
	return t.wrapPermanentError(inspect.JoinFailures(findings))
}

// findTableDefects lists everything for which an attempt refuses the table.
func (t *Target) findTableDefects(ctx context.Context, kind model.Kind, info tableInfo) ([]inspect.Finding, error) {
	if !info.hasSupportedEngine() {
		return info.findDefects(), nil
	}
	columnDefects, err := t.findColumnDefects(ctx, kind)
	if err != nil {
		return nil, err
	}
	rowFilters, err := t.findRowFilters(ctx, kind)
	return slices.Concat(info.findDefects(), columnDefects, rowFilters), err
}

func (t *Target) Inspect(ctx context.Context, kinds []model.Kind) ([]inspect.Finding, error) {
	var version string
	var user account
	if err := t.queryRow(ctx, query{name: "GetSessionInfo"}, &version, &user.name, &user.database); err != nil {
		return nil, err
	}
	findings := []inspect.Finding{inspect.InspectVersion("ClickHouse", version, 25, 3)}
	switch appliedVersions, err := t.ListAppliedVersions(ctx); {
	case getErrorCode(err) == codeAccessDenied:
		findings = append(findings, user.newMissingGrantFinding("SELECT", user.qualifyTable(migrations.VersionTable)))
	case err != nil:
		return findings, err
	default:
		migrationFinding := inspect.NewMigrationFinding(t.Dialect().CheckVersions(appliedVersions))
		findings = append(findings, migrationFinding)
		if migrationFinding.Level == inspect.Fail {
			return findings, nil
		}
	}
	for _, kind := range kinds {
		tableFindings, err := t.inspectTable(ctx, kind, user)
		if err != nil {
			return findings, err
		}
		findings = append(findings, tableFindings...)
	}
	return findings, nil
}

func (t *Target) inspectTable(ctx context.Context, kind model.Kind, user account) ([]inspect.Finding, error) {
	info, err := t.describeTable(ctx, kind)
	if err != nil {
		return nil, err
	}
	missingGrants, err := t.findMissingGrants(ctx, kind, info, user)
	if err != nil {
		return nil, err
	}
	defects, err := t.findTableDefects(ctx, kind, info)
	if err != nil && (getErrorCode(err) != codeAccessDenied || len(missingGrants) == 0) {
		return nil, err
	}
	if problems := slices.Concat(missingGrants, defects, info.findDurabilityRisks(len(t.options.Addr))); len(problems) > 0 {
		return problems, nil
	}
	return []inspect.Finding{inspect.NewSuccess("%s is a %s with atomic, deduplicated inserts and a deadline constraint", info.name, info.engine)}, nil
}
