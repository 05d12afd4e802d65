package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/migrations"
)

func newMigrateCommand() *cli.Command {
	return &cli.Command{
		Name:  "migrate",
		Usage: "bring the control database and ClickHouse up to date",
		Flags: append(newSettingFlags(controlURL, clickhouseURL), newJSONFlag(),
			&cli.StringFlag{Name: "cluster", Usage: "create replicated ClickHouse tables ON CLUSTER `NAME`"}),
		Action: runMigrate,
		Commands: []*cli.Command{{
			Name:   "status",
			Usage:  "list the migrations, and exit 1 if any is pending; changes nothing",
			Flags:  append(newSettingFlags(controlURL, clickhouseURL), newJSONFlag()),
			Action: runMigrateStatus,
		}, {
			Name:  "sql",
			Usage: "print the DDL for a DBA to apply by hand; connects to nothing",
			Flags: append(newSettingFlags(controlURL), newJSONFlag(),
				&cli.StringFlag{Name: "dialect", Usage: "print only mysql, oracle or clickhouse", DefaultText: "that of the control URL, and clickhouse"},
				&cli.BoolFlag{Name: "replicated", Usage: "print the DDL for a ClickHouse database with the engine Replicated"},
				&cli.Int64Flag{Name: "from", Value: 1, Usage: "for an upgrade, begin with the migration of this `VERSION`", Config: cli.IntegerConfig{Base: 10}}),
			Action: runMigrateSQL,
		}},
	}
}

func getCluster(cmd *cli.Command) string { return strings.TrimSpace(cmd.String("cluster")) }

func withSchemas(cmd *cli.Command, action func(db.Control, db.Target) error) error {
	control, controlErr := controlURL.openValue(cmd, db.OpenControl)
	target, targetErr := clickhouseURL.openValue(cmd, db.OpenTarget)
	if err := errors.Join(controlErr, targetErr); err != nil {
		return err
	}
	defer closeAll(control, target)
	return action(control, target)
}

func runMigrate(ctx context.Context, cmd *cli.Command) error {
	return withSchemas(cmd, func(control db.Control, target db.Target) error {
		if err := db.Migrate(ctx, control, target, getCluster(cmd)); err != nil {
			return err
		}
		return printSchemaStatus(ctx, cmd, control, target)
	})
}

func runMigrateStatus(ctx context.Context, cmd *cli.Command) error {
	return withSchemas(cmd, func(control db.Control, target db.Target) error { return printSchemaStatus(ctx, cmd, control, target) })
}

// printSchemaStatus lists the migrations, and fails unless both databases are up to date.
func printSchemaStatus(ctx context.Context, cmd *cli.Command, control, target db.Schema) error {
	statuses, err := db.ListSchemaStatuses(ctx, control, target)
	if err != nil {
		return err
	}
	return errors.Join(db.CheckSchemaStatuses(statuses), printResult(cmd, statuses, func(p *textOutput, statuses []db.SchemaStatus) {
		for _, status := range statuses {
			for _, migration := range status.Migrations {
				p.printLinef("%s\t%s\t%s", status.Database, migration.Name, map[bool]string{true: "applied", false: "pending"}[migration.Applied])
			}
		}
	}))
}

// migrationScript is the DDL of one database.
type migrationScript struct {
	Dialect migrations.Dialect `json:"dialect"`
	SQL     string             `json:"sql"`
}

func runMigrateSQL(_ context.Context, cmd *cli.Command) error {
	dialects, err := selectDialects(cmd)
	if err != nil {
		return err
	}
	firstVersion := cmd.Int64("from")
	if latestVersion := dialects[0].LatestVersion(); firstVersion < 1 || firstVersion > latestVersion {
		return usageErrorf("--from must be a version from 1 to %d; `fccimport migrate status` shows the first that is pending", latestVersion)
	}
	if cmd.Bool("replicated") && getCluster(cmd) != "" {
		return usageErrorf("--replicated and --cluster exclude each other: a Replicated database distributes the DDL itself")
	}
	topologies := map[migrations.Dialect]migrations.Topology{
		migrations.ClickHouse: {ReplicatedDatabase: cmd.Bool("replicated"), Cluster: getCluster(cmd)},
	}
	scripts := make([]migrationScript, len(dialects))
	for i, dialect := range dialects {
		scripts[i].Dialect = dialect
		scripts[i].SQL, err = dialect.BuildScriptFrom(firstVersion, topologies[dialect])
		if err != nil {
			return fmt.Errorf("build %s migration script from version %d: %w", dialect, firstVersion, err)
		}
	}
	return printResult(cmd, scripts, func(p *textOutput, scripts []migrationScript) {
		for _, script := range scripts {
			fmt.Fprintf(&p.text, "-- ==== %s ====\n\n%s\n", script.Dialect, script.SQL)
		}
	})
}

func selectDialects(cmd *cli.Command) ([]migrations.Dialect, error) {
	if cmd.IsSet("dialect") {
		dialect := migrations.Dialect(strings.ToLower(strings.TrimSpace(cmd.String("dialect"))))
		if !slices.Contains([]migrations.Dialect{migrations.MySQL, migrations.Oracle, migrations.ClickHouse}, dialect) {
			return nil, usageErrorf("--dialect must be mysql, oracle or clickhouse, not %.40q", dialect)
		}
		return []migrations.Dialect{dialect}, nil
	}
	if !controlURL.isSet(cmd) {
		return []migrations.Dialect{migrations.MySQL, migrations.ClickHouse}, nil
	}
	dialect, err := controlURL.openValue(cmd, db.ParseControlDialect)
	return []migrations.Dialect{dialect, migrations.ClickHouse}, err
}
