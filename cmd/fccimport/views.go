package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

func newViewsCommand() *cli.Command {
	return &cli.Command{
		Name:  "views",
		Usage: "fit a source whose schema differs, with no DDL on it",
		Action: func(_ context.Context, cmd *cli.Command) error {
			return errors.Join(cli.ShowSubcommandHelp(cmd), usageErrorf("missing subcommand: expected `views draft` or `views sql`"))
		},
		Commands: []*cli.Command{{
			Name:        "draft",
			Usage:       "print a views file for the tables that differ, from the source's catalog",
			Description: "Each guess is marked, and the file is refused until a person has confirmed them all.",
			Flags:       newSettingFlags(sourceURL, sourceSchema),
			Action:      draftViews,
		}, {
			Name:   "sql",
			Usage:  "print each statement that the source is sent, with the views in place; connects to nothing",
			Flags:  newSettingFlags(sourceURL, sourceSchema, sourceViewsFile, throttleQuery),
			Action: printSourceSQL,
		}},
	}
}

func openSource(cmd *cli.Command) (db.Source, error) {
	return sourceURL.openValue(cmd, func(url string) (db.Source, error) { return db.OpenSource(url, sourceSchema.getOptional(cmd)) })
}

// applyCustomSQL validates the throttle query and the views file, and applies the views to source.
func applyCustomSQL(cmd *cli.Command, source db.Source) (model.Views, error) {
	var queryErr error
	if query := throttleQuery.getOptional(cmd); query != "" {
		if _, err := views.ParseSingleSelect(query, source.Dialect()); err != nil {
			queryErr = throttleQuery.errorf("%w", err)
		}
	}
	path := sourceViewsFile.getOptional(cmd)
	if path == "" {
		return model.Views{}, queryErr
	}
	file, err := readViews(path, source.Dialect())
	if err != nil {
		return model.Views{}, errors.Join(queryErr, sourceViewsFile.errorf("%w", err))
	}
	source.SetViews(file)
	return file.Record, queryErr
}

func readViews(path string, dialect views.Dialect) (views.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return views.File{}, err
	}
	defer closeAll(file)
	return views.Read(file, dialect)
}

func draftViews(ctx context.Context, cmd *cli.Command) error {
	source, err := openSource(cmd)
	if err != nil {
		return err
	}
	defer closeAll(source)
	catalog, err := source.GetCatalog(ctx)
	if err != nil {
		return fmt.Errorf("read source catalog: %w", err)
	}
	if len(catalog.Tables) == 0 {
		return fmt.Errorf("the account can read no table in the schema %q; check %s, on Oracle %s, and its grants", catalog.Schema, sourceURL.envName(), sourceSchema.envName())
	}
	_, err = io.WriteString(cmd.Root().Writer, views.GenerateDraft(catalog))
	return err
}

const scriptHeader = `-- Every statement that fccimport sends to the source. The directory sql/%s of the release says what each is for.
-- Views file: %s
-- The line that holds a range of ids is repeated for a list of ranges.
-- %s

`

var timestampNotes = map[views.Dialect]string{
	views.MySQL:  "A view's Read query is also run once behind EXPLAIN. A TIMESTAMP is read as an instant with the session's time_zone at +00:00.",
	views.Oracle: "FTACS stands for FCC_SOURCE_SCHEMA. A date that has a time zone is wrapped in SYS_EXTRACT_UTC, or in a CAST to TIMESTAMP for FCC_SOURCE_TIMESTAMPS=local.",
}

func printSourceSQL(_ context.Context, cmd *cli.Command) error {
	source, err := openSource(cmd)
	if err != nil {
		return err
	}
	defer closeAll(source)
	record, err := applyCustomSQL(cmd, source)
	if err != nil {
		return err
	}
	script := fmt.Sprintf(scriptHeader, source.Dialect(), cmp.Or(record.Hash, "none"), timestampNotes[source.Dialect()]) + source.BuildScript()
	if query, err := views.ParseSingleSelect(throttleQuery.getOptional(cmd), source.Dialect()); err == nil {
		script += "-- name: " + throttleQuery.envName() + "\n" + query + ";\n"
	}
	_, err = io.WriteString(cmd.Root().Writer, script)
	return err
}
