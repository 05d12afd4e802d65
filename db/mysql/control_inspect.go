package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/db/mysql/internal/controldb"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

func (c *Control) Inspect(ctx context.Context, _ []model.Kind) ([]inspect.Finding, error) {
	row, err := c.queries.GetControlSession(ctx)
	if err != nil {
		return nil, c.wrapError(err)
	}
	info := sessionInfo{Version: row.Version, Account: row.Account, SchemaName: row.SchemaName}
	findings := append([]inspect.Finding{info.checkVersion()}, checkDurability(row)...)
	versions, err := c.ListAppliedVersions(ctx)
	if err != nil && errorNumber(err) != errTableDenied {
		return findings, err
	}
	if err == nil {
		migrationFinding := inspect.NewMigrationFinding(c.Dialect().CheckVersions(versions))
		findings = append(findings, migrationFinding)
		if migrationFinding.Level == inspect.Fail {
			return findings, nil
		}
	}
	grants, err := c.queries.ListControlPrivileges(ctx)
	if err != nil {
		return findings, c.wrapError(err)
	}
	hasPrivilege := func(table, privilege string) bool {
		return slices.ContainsFunc(grants, func(row controldb.ListControlPrivilegesRow) bool {
			return row.TableName == table && strings.Contains(row.Privileges, strings.ToLower(privilege))
		})
	}
	findings = append(findings, inspect.InspectControlGrants(hasPrivilege, info.formatGrant)...)
	tables, err := c.loadPlatformTables(ctx)
	if err != nil {
		return findings, err
	}
	return append(findings, inspect.InspectPlatformTables(tables)...), nil
}

// checkDurability returns a warning for each server variable that lets a commit be acknowledged before it is synced to disk.
func checkDurability(server controldb.GetControlSessionRow) (findings []inspect.Finding) {
	addWarning := func(variable string, value int64) {
		finding := inspect.Warnf(errcode.ControlNotDurable, errcode.Values{Name: variable},
			"the server does not sync each commit (%s = %d), so a crash could lose the checkpoint of rows that are stored in ClickHouse", variable, value)
		findings = append(findings, finding.WithFix("SET GLOBAL %s = 1, and in the server's configuration; docs/repair.md describes recovery after such a crash", variable))
	}
	if server.FlushLog == 0 || server.FlushLog == 2 {
		addWarning("innodb_flush_log_at_trx_commit", server.FlushLog)
	}
	if server.LogBin == 1 && server.SyncBinlog != 1 {
		addWarning("sync_binlog", server.SyncBinlog)
	}
	return findings
}

func (c *Control) CheckTables(ctx context.Context) error {
	tables, err := c.loadPlatformTables(ctx)
	if err != nil {
		return err
	}
	return c.wrapError(inspect.JoinFailures(inspect.InspectPlatformTables(tables)))
}

func (c *Control) loadPlatformTables(ctx context.Context) (inspect.ControlLayout, error) {
	columns, err := c.queries.ListControlColumns(ctx)
	if err != nil {
		return inspect.ControlLayout{}, c.wrapError(err)
	}
	keys, err := c.queries.ListControlKeys(ctx)
	return inspect.ControlLayout{
		Columns: sqlstore.Map(columns, toControlColumn),
		Keys: sqlstore.Map(keys, func(row controldb.ListControlKeysRow) inspect.KeyPart {
			return inspect.KeyPart{Table: row.TableName, Key: row.IndexName, Column: row.ColumnName.String}
		}),
		AnchorColumn: "test_id",
	}, c.wrapError(err)
}

func toControlColumn(row controldb.ListControlColumnsRow) inspect.ControlColumn {
	extra := strings.ToLower(row.Extra.String)
	column := inspect.ControlColumn{
		Table: row.TableName, Name: row.ColumnName, Type: row.ColumnType, Nullable: row.IsNullable == "YES",
		HasDefault: row.ColumnDefault.Valid || strings.Contains(extra, "auto_increment") || strings.Contains(extra, "generated"),
	}
	switch name := row.DataType; {
	case name == "enum":
		column.TypeClass = inspect.TypeClassText
	case strings.HasSuffix(name, "char"), strings.HasSuffix(name, "text"):
		column.TypeClass = inspect.TypeClassText
		column.LimitedCharset = row.CharacterSetName.String != "utf8mb4"
		column.Length = row.CharacterMaximumLength.Int64
	case strings.HasSuffix(name, "int"), name == "decimal":
		column.TypeClass = inspect.TypeClassNumber
	case name == "datetime", name == "timestamp":
		column.TypeClass = inspect.TypeClassTime
		column.Length = row.DatetimePrecision.Int64
	}
	return column
}
