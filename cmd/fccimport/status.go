package main

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/state"
)

// maxWarningsShown limits the printed warnings, so that the status fits on the screen.
const maxWarningsShown = 5

func newStatusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show the status of each kind",
		Flags: newControllerFlags(newKindFlag(), &cli.BoolFlag{Name: "watch", Usage: "show progress until nothing runs, and exit 0 only if the passes completed"}),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			controller, err := newController(cmd, adminToken.isSet(cmd))
			if err != nil {
				return err
			}
			defer controller.close()
			response, err := controller.getStatus(ctx)
			switch {
			case err != nil:
				return err
			case cmd.Bool("watch"):
				return watchImports(ctx, cmd, controller, response)
			}
			return printResult(cmd, response, renderStatus)
		},
	}
}

func renderStatus(p *textOutput, response admin.Status) {
	if !response.Enabled {
		p.printLinef("Imports are disabled by %s.", importEnabled.envName())
	}
	if throttle := response.Throttle; throttle != nil && (throttle.Paused || throttle.MaxRowsPerSecond != nil || hasConfiguredRate(response.Imports)) {
		renderThrottle(p, response)
	}
	for _, kind := range response.Claimed {
		p.printLinef("Started %s.", string(kind))
	}
	for i, status := range response.Imports {
		if i > 0 || len(response.Claimed) > 0 {
			p.printLinef("")
		}
		p.printLinef("%s", formatProgressLine(&status))
		if len(response.Claimed) > 0 && !slices.Contains(response.Claimed, status.Kind) {
			p.printLinef("  not started by this call")
		}
		switch {
		case status.DisplayState == state.UndoUnfinished:
			p.printLinef("  run the same `fccimport undo` again to finish it")
		case status.DisplayState != state.Undoing && status.PassID != nil:
			renderPass(p, &status)
		}
	}
}

func renderPass(p *textOutput, status *pipeline.Status) {
	p.printLinef("  %s", formatRowSummary(status))
	p.printLinef("  %s %d, started %s", formatPassType(status.Backfill), *status.PassID, formatSourceTime(status.StartedAt, status.Zone))
	p.printLinef("  cutoff %s, watermark %s (%s)", stringOrDefault(status.CutoffDay, "none"), stringOrDefault(status.WatermarkDay, "none"), status.Zone)
	if status.SourceNewestAt != nil {
		p.printLinef("  the source's newest result, at the last scan: %s", formatSourceTime(status.SourceNewestAt, status.Zone))
	}
	if status.DisplayState.ExpectsProgress() && status.LastProgressAt != nil {
		p.printLinef("  last progress %s", formatSourceTime(status.LastProgressAt, status.Zone))
	}
	for _, counter := range []struct {
		name        string
		pass, total int64
	}{
		{"rows imported", status.RowsImported, status.Totals.RowsImported},
		{"rows found already stored", status.RowsSkipped, status.Totals.RowsSkipped},
		{"rows that arrived late", status.RowsLateSkipped, status.Totals.RowsLateSkipped},
		{"unreadable tiers", status.TierParseFailed, status.Totals.TierParseFailed},
		{"overflowed byte counters", status.BytesOverflowCount, status.Totals.BytesOverflowCount},
		{"unknown devices", status.DevicesUnresolved, status.Totals.DevicesUnresolved},
	} {
		if counter.total > 0 {
			p.printLinef("  %s\t%s\t(%s in all passes)", counter.name, humanize.Comma(counter.pass), humanize.Comma(counter.total))
		}
	}
	if rows := status.Totals.RowsBackfilled; rows > 0 {
		p.printLinef("  rows backfilled\t\t(%s in all passes)", humanize.Comma(rows))
	}
	renderTasks(p, status)
	renderWarnings(p, status.Warnings)
	if status.LastError != nil {
		for line := range strings.SplitSeq(*status.LastError, "\n") {
			p.printLinef("  error: %s", line)
		}
	}
}

func renderWarnings(p *textOutput, warnings []string) {
	for _, warning := range warnings[:min(len(warnings), maxWarningsShown)] {
		p.printLinef("  warning: %s", warning)
	}
	if omittedCount := len(warnings) - maxWarningsShown; omittedCount > 0 {
		p.printLinef("  and %d more; --json lists every warning", omittedCount)
	}
}

func formatPassType(backfill bool) string {
	if backfill {
		return "backfill"
	}
	return "pass"
}

// formatRowSummary formats the stored, backlog and excluded row counts.
func formatRowSummary(status *pipeline.Status) string {
	text := formatRowCount(status.RowsStored) + " stored"
	switch {
	case status.NeedsAcceptLoss:
		text += " according to the control database, and fewer in ClickHouse"
	case status.BacklogRows == nil:
		text += ", backlog not counted yet"
	case *status.BacklogRows == 0:
		text += ", no backlog"
	default:
		text += ", " + humanize.Comma(*status.BacklogRows) + " in the backlog"
		if waitingCount := status.BacklogRowsWaiting; waitingCount != nil && *waitingCount > 0 {
			text += " (" + humanize.Comma(*waitingCount) + " waiting for a later pass to close their window)"
		}
		if status.BacklogRowsUnstorable > 0 {
			text += " (" + humanize.Comma(status.BacklogRowsUnstorable) + " cannot be stored)"
		}
	}
	if status.RowsExcluded > 0 {
		text += ", " + humanize.Comma(status.RowsExcluded) + " excluded"
	}
	return text
}

func formatRowCount(rows int64) string {
	if rows == 1 {
		return "1 row"
	}
	return humanize.Comma(rows) + " rows"
}
