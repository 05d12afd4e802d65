package main

import (
	"context"

	"github.com/urfave/cli/v3"
)

func newStopCommand() *cli.Command {
	return &cli.Command{
		Name:        "stop",
		Usage:       "ask the import to stop after the current batch",
		Description: "The pass keeps its checkpoint, and the next `fccimport run` or start resumes it. Harmless when nothing runs.",
		Flags:       newControllerFlags(newKindFlag()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			controller, err := newController(cmd, adminToken.isSet(cmd))
			if err != nil {
				return err
			}
			defer controller.close()
			response, err := controller.stopImport(ctx)
			if err != nil {
				return err
			}
			return printResult(cmd, response, renderStatus)
		},
	}
}
