package main

import (
	"context"
	"net/url"

	"github.com/urfave/cli/v3"
)

func newBackfillCommand() *cli.Command {
	return &cli.Command{
		Name:        "backfill",
		Usage:       "ask the server to import the backlog: rows below the watermark that are missing from ClickHouse",
		Description: "They are numbered after the stored rows, and marked backfilled. The watermark does not change.",
		Flags:       newClientFlags(newWaitFlag(), newAcceptLossFlag("refill rows that ClickHouse has lost"), newAcceptViewsChangeFlag()),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			api, err := newClient(cmd)
			if err != nil {
				return err
			}
			return startPass(ctx, cmd, api, url.Values{})
		},
	}
}
