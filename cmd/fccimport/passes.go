package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const defaultPassLimit = 20

func newPassesCommand() *cli.Command {
	return &cli.Command{
		Name:  "passes",
		Usage: "print the history of passes, newest first",
		Flags: newControllerFlags(newKindFlag(),
			&cli.Int64Flag{Name: "limit", Usage: "print the newest `N`", Value: defaultPassLimit, Config: cli.IntegerConfig{Base: 10}},
			&cli.BoolFlag{Name: "all", Usage: "print every pass"}),
		Action: runPasses,
	}
}

func runPasses(ctx context.Context, cmd *cli.Command) error {
	var limitErr error
	limit := cmd.Int64("limit")
	if limit < 1 || cmd.Bool("all") && cmd.IsSet("limit") {
		limitErr = usageErrorf("--limit must be at least 1 and cannot be combined with --all")
	} else if cmd.Bool("all") {
		limit = math.MaxInt64
	}
	controller, err := newController(cmd, isServerConfigured(cmd))
	if err := errors.Join(limitErr, err); err != nil {
		return err
	}
	defer controller.close()
	passes := []pipeline.PassRecord{}
	// Fetch one record beyond limit to detect whether more exist.
	for isPageFull := true; isPageFull && int64(len(passes)) <= limit; {
		nextPage := store.Page{Limit: min(limit-int64(len(passes)), admin.MaxLimit-1) + 1, Offset: int64(len(passes))}
		page, err := controller.listPasses(ctx, nextPage)
		if err != nil {
			return err
		}
		passes = append(passes, page...)
		isPageFull = int64(len(page)) == nextPage.Limit
	}
	hasMore := int64(len(passes)) > limit
	return printResult(cmd, admin.List[pipeline.PassRecord]{Items: passes[:min(int64(len(passes)), limit)]}, func(p *textOutput, list admin.List[pipeline.PassRecord]) {
		renderPasses(p, list.Items)
		if hasMore {
			p.printLinef("There are earlier passes; --all prints them.")
		}
	})
}

func renderPasses(p *textOutput, passes []pipeline.PassRecord) {
	if len(passes) == 0 {
		p.printLinef("No pass has been started.")
		return
	}
	p.printLinef("PASS\tKIND\tOUTCOME\tFROM\tBEFORE\tZONE\tSTARTED\tDURATION\tROWS\tBACKLOG\tLOGINS")
	for _, pass := range passes {
		kind := string(pass.Kind)
		activeDuration := "-"
		backlog := "-"
		if pass.Backfill {
			kind += " backfill"
		}
		if pass.ActiveSeconds != nil {
			activeDuration = time.Duration(*pass.ActiveSeconds * float64(time.Second)).Round(time.Second).String()
		}
		if pass.BacklogRows != nil {
			backlog = humanize.Comma(*pass.BacklogRows)
		}
		p.printLinef("%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", pass.ID, kind, formatDisplayState(pass.DisplayState), stringOrDefault(pass.FromDay, "-"), stringOrDefault(pass.CutoffDay, "-"),
			pass.Zone, formatSourceTime(&pass.StartedAt, pass.Zone), activeDuration, humanize.Comma(pass.Rows()), backlog, formatLogin(pass.Login))
	}
	for _, pass := range passes {
		if pass.UndoneAt != nil {
			p.printLinef("pass %d was undone by %s (logins: %s) at %s: %s", pass.ID, stringOrDefault(pass.UndoneBy, ""), formatLogin(pass.UndoLogin),
				formatSourceTime(pass.UndoneAt, pass.Zone), stringOrDefault(pass.UndoReason, ""))
		}
		if pass.LastError != nil {
			p.printLinef("pass %d: error: %s", pass.ID, strings.ReplaceAll(*pass.LastError, "\n", " "))
		}
		if len(pass.Warnings) > 0 {
			p.printLinef("pass %d: %s; --json lists them", pass.ID, english.Plural(len(pass.Warnings), "warning", ""))
		}
	}
}

func formatLogin(login *model.Login) string { return cmp.Or(login, &model.Login{}).String() }
