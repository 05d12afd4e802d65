package oracle

import (
	"context"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (c *Control) Inspect(ctx context.Context, _ []model.Kind) ([]inspect.Finding, error) {
	info, err := c.getSessionInfo(ctx, "GetControlSession")
	if err != nil {
		return nil, err
	}
	findings := []inspect.Finding{info.checkVersion()}
	if !strings.HasSuffix(info.characterSet, "UTF8") {
		findings = append(findings, inspect.Warnf(errcode.ControlCharsetLimited, errcode.Values{Name: info.characterSet},
			"the character set %s cannot encode every name and serial", info.characterSet))
	}
	versions, err := c.ListAppliedVersions(ctx)
	if err != nil {
		return findings, err
	}
	hasPrivilege, err := c.loadPrivileges(ctx, "ListControlPrivileges", info)
	if err != nil {
		return findings, err
	}
	// Oracle reports an unreadable table as missing, so a missing grant can cause both findings.
	migrationFinding := inspect.NewMigrationFinding(c.Dialect().CheckVersions(versions))
	findings = slices.Concat(findings, []inspect.Finding{migrationFinding}, inspect.InspectControlGrants(hasPrivilege, info.formatGrant))
	if migrationFinding.Level == inspect.Fail {
		return findings, nil
	}
	tables, err := c.loadPlatformTables(ctx)
	if err != nil {
		return findings, err
	}
	return append(findings, inspect.InspectPlatformTables(tables)...), nil
}

func (c *Control) CheckTables(ctx context.Context) error {
	tables, err := c.loadPlatformTables(ctx)
	if err != nil {
		return err
	}
	return c.wrapError(inspect.JoinFailures(inspect.InspectPlatformTables(tables)))
}

func (c *Control) loadPlatformTables(ctx context.Context) (inspect.ControlLayout, error) {
	columns, err := c.queryRows(ctx, "ListControlColumns", nil, func(c *controlColumn) fields {
		return fields{&c.table, &c.name, &c.dataType, &c.nullable, scanInt64(&c.defaultLength), scanInt64(&c.charLength), scanInt64(&c.scale)}
	})
	if err != nil {
		return inspect.ControlLayout{}, err
	}
	keys, err := c.queryRows(ctx, "ListControlKeys", nil, func(k *inspect.KeyPart) fields { return fields{&k.Table, &k.Key, &k.Column} })
	return inspect.ControlLayout{Columns: sqlstore.Map(columns, controlColumn.toControlColumn), Keys: keys, AnchorColumn: "legacy_test_id"}, err
}

// controlColumn is a row of all_tab_columns.
type controlColumn struct {
	table, name, dataType, nullable  string
	defaultLength, charLength, scale int64
}

func (c controlColumn) toControlColumn() inspect.ControlColumn {
	column := inspect.ControlColumn{Table: c.table, Name: c.name, Type: c.dataType, Nullable: c.nullable == "Y", HasDefault: c.defaultLength > 0}
	switch {
	case strings.HasSuffix(c.dataType, "VARCHAR2"):
		column.TypeClass = inspect.TypeClassText
		column.Length = c.charLength
	case c.dataType == "NUMBER":
		column.TypeClass = inspect.TypeClassNumber
	case c.dataType == "DATE", strings.HasPrefix(c.dataType, "TIMESTAMP") && !strings.HasSuffix(c.dataType, "ZONE"):
		column.TypeClass = inspect.TypeClassTime
		column.Length = c.scale
	}
	return column
}
