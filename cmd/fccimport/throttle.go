package main

import (
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
)

func newThrottleCommand() *cli.Command {
	return &cli.Command{
		Name:  "throttle",
		Usage: "pause the reading of the source, or change its rate, while an import runs",
		Description: "It applies to every instance and every command that reads results, until it is changed again.\n" +
			"A pause keeps the claim and what has been read. With no flag, it shows what is set.",
		Flags: newControllerFlags(
			&cli.BoolFlag{Name: "pause", Usage: "start no further query of the source's results"},
			&cli.BoolFlag{Name: "resume", Aliases: []string{"unpause"}, Usage: "end the pause"},
			// No environment variable: FCC_MAX_ROWS_PER_SECOND must not change the shared throttle implicitly.
			&cli.StringFlag{Name: "rate", Aliases: []string{maxRowsPerSecond.name}, Usage: "`ROWS` a second, unlimited, or default for " + maxRowsPerSecond.envName()}),
		Action: runThrottle,
	}
}

func runThrottle(ctx context.Context, cmd *cli.Command) error {
	change, changeErr := parseThrottleFlags(cmd)
	controller, err := newController(cmd, isServerConfigured(cmd))
	if err := errors.Join(changeErr, err); err != nil {
		return err
	}
	defer controller.close()
	var response admin.Status
	if change == (admin.ThrottleChange{}) {
		response, err = controller.getStatus(ctx)
	} else {
		response, err = controller.updateThrottle(ctx, change)
	}
	if err != nil {
		return err
	}
	if response.Throttle == nil {
		return errors.New("the server does not support throttling; upgrade it")
	}
	return printResult(cmd, *response.Throttle, func(p *textOutput, _ admin.Throttle) { renderThrottle(p, response) })
}

func parseThrottleFlags(cmd *cli.Command) (change admin.ThrottleChange, err error) {
	pause := cmd.Bool("pause")
	resume := cmd.Bool("resume")
	if pause && resume {
		return change, usageErrorf("--pause and --resume are mutually exclusive")
	}
	change.Paused = model.PointerIf(pause, pause || resume)
	if cmd.IsSet("rate") {
		rate, err := admin.ParseRate(cmd.String("rate"))
		if err != nil {
			return change, usageErrorf("--rate: %w", err)
		}
		change.Rate = &rate
	}
	return change, nil
}

// renderThrottle prints the limit in force: the operator's, or else each importing process's own.
func renderThrottle(p *textOutput, response admin.Status) {
	throttle := response.Throttle
	if throttle.Paused {
		p.printLinef("Reading the source is paused until `fccimport throttle --resume`.")
	}
	if rate := throttle.MaxRowsPerSecond; rate != nil {
		p.printLinef("Reading the source is %s, until `fccimport throttle --rate default`.", formatRateLimit(*rate))
		return
	}
	p.printLinef("Each process limits its reading of the source by its own %s.", maxRowsPerSecond.envName())
	for _, status := range response.Imports {
		if status.ConfiguredRate != nil {
			p.printLinef("  The running %s import is %s.", string(status.Kind), formatRateLimit(*status.ConfiguredRate))
		}
	}
	if throttle.ConfiguredRate != nil {
		p.printLinef("  This server is %s.", formatRateLimit(*throttle.ConfiguredRate))
	}
}

func formatRateLimit(rowsPerSecond int64) string {
	if rowsPerSecond == 0 {
		return "not limited"
	}
	return "limited to " + formatRowCount(rowsPerSecond) + " a second"
}

func hasConfiguredRate(imports []pipeline.Status) bool {
	return slices.ContainsFunc(imports, func(status pipeline.Status) bool { return status.ConfiguredRate != nil && *status.ConfiguredRate > 0 })
}
