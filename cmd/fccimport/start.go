package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline/errcode"
)

func newStartCommand() *cli.Command {
	return &cli.Command{
		Name:        "start",
		Usage:       "ask the server for the next pass, or to resume an unfinished one",
		Description: "A pass imports everything from the watermark up to the start of yesterday. Only `fccimport undo` removes rows.",
		Flags: newClientFlags(newWaitFlag(), newDayFlag("before", "only rows before"),
			newAcceptLossFlag("finish an unfinished pass although ClickHouse has lost rows; backfill afterwards"), newAcceptViewsChangeFlag()),
		Action: runStart,
	}
}

func newWaitFlag() cli.Flag {
	return &cli.BoolFlag{Name: "wait", Usage: "show progress until the end, and exit 0 only if the pass completes"}
}

func newAcceptViewsChangeFlag() cli.Flag {
	return &cli.BoolFlag{Name: "accept-views-change", Usage: "record that the views file differs from the one that the stored rows were read through"}
}

func newAcceptLossFlag(usage string) cli.Flag {
	return &cli.BoolFlag{Name: "accept-loss", Usage: usage}
}

func runStart(ctx context.Context, cmd *cli.Command) error {
	before, dayErr := parseDayFlag(cmd, "before")
	api, err := newClient(cmd)
	if err := errors.Join(dayErr, err); err != nil {
		return err
	}
	query := url.Values{}
	if before != 0 {
		query.Set("before", before.Time().Format(time.DateOnly))
	}
	return startPass(ctx, cmd, api, query)
}

// startPass sends a POST to the route named cmd.Name, and watches the pass if --wait is set.
func startPass(ctx context.Context, cmd *cli.Command, api *client, query url.Values) error {
	if cmd.Bool("accept-views-change") {
		query.Set("acceptViewsChange", "true")
	}
	if cmd.Bool("accept-loss") {
		query.Set("acceptLoss", "true")
	}
	response, err := api.requestStatus(ctx, http.MethodPost, cmd.Name, query)
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted before the server responded; a pass may have started, check `fccimport status`")
	case err != nil:
		return err
	case !cmd.Bool("wait"):
		return printResult(cmd, response, renderStatus)
	}
	return errors.Join(watchImports(ctx, cmd, api, response), checkUnclaimedKinds(response, cmd.Name == "backfill"))
}

// checkUnclaimedKinds returns an error for each kind that the request did not claim, unless that kind is
// already running the same type of pass.
func checkUnclaimedKinds(response admin.Status, backfill bool) error {
	var errs []error
	for _, status := range response.Imports {
		if !slices.Contains(response.Claimed, status.Kind) && (!status.DisplayState.IsHeld() || status.Backfill != backfill) {
			kind := sanitizeText(string(status.Kind))
			errs = append(errs, errcode.KindNotClaimed.Errorf(errcode.Values{Kind: kind}, "%s was not started", kind))
		}
	}
	return errors.Join(errs...)
}
