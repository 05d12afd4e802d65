package main

import (
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/pipeline/model"
)

// These flags apply to a single invocation, so they have no environment variables.

func newKindFlag() cli.Flag {
	return &cli.StringFlag{Name: "kind", Usage: "SPEED or LATENCY", DefaultText: "both"}
}

func parseKindsFlag(cmd *cli.Command) ([]model.Kind, error) {
	kinds, err := model.ParseKinds(cmd.String("kind"))
	if err != nil {
		return nil, usageErrorf("--%w", err)
	}
	return kinds, nil
}

func newJSONFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print JSON", Local: true} }

func newDayFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage + " `YYYY-MM-DD`, on the source's clock"}
}

// parseDayFlag parses the date flag name. It returns zero if the flag is not set.
func parseDayFlag(cmd *cli.Command, name string) (model.LocalTime, error) {
	if !cmd.IsSet(name) {
		return 0, nil
	}
	day, err := model.ParseDay(strings.TrimSpace(cmd.String(name)))
	if err != nil {
		return 0, usageErrorf("--%s: %w", name, err)
	}
	return day, nil
}
