package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/run"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

func newRunCommand() *cli.Command {
	return &cli.Command{
		Name:  "run",
		Usage: "do the whole job, with no server: import what is new, backfill what is missing, verify what was added",
		Description: "It first finishes an unfinished pass, and waits for a crashed process's claim to expire. On SIGTERM or Ctrl-C it finishes the current batch.\n" +
			"It exits 0 only if the passes completed, the added rows are exact, and no backlog remains that a backfill could import.",
		Flags: append([]cli.Flag{
			newKindFlag(), newDayFlag("before", "only rows before"), newJSONFlag(),
			&cli.BoolFlag{Name: "no-backfill", Usage: "begin no backfill; exit 1 if one could import rows"},
			newAcceptLossFlag("continue although ClickHouse has lost rows, and refill them"), newAcceptViewsChangeFlag(),
		}, newSettingFlags(slices.Concat(databaseSettings, importSettings, readSettings)...)...),
		Action: runJob,
	}
}

func runJob(ctx context.Context, cmd *cli.Command) error {
	options := run.Options{NoBackfill: cmd.Bool("no-backfill"), AcceptLoss: cmd.Bool("accept-loss"), AcceptViewsChange: cmd.Bool("accept-views-change")}
	options.Verification.SkipDigests = !cmd.Bool("json")
	var errs [2]error
	options.Kinds, errs[0] = parseKindsFlag(cmd)
	options.Before, errs[1] = parseDayFlag(cmd, "before")
	w, enabled, err := newImportDependencies(cmd)
	if err := errors.Join(errs[0], errs[1], err); err != nil {
		return err
	}
	defer w.close()
	report := run.Report{Errors: []error{errcode.ImportDisabled.Errorf(errcode.Values{}, "the import is disabled by %s", importEnabled.envName())}, Kinds: []*run.KindReport{}}
	if enabled {
		report = runWithProgress(ctx, w, options, newProgressDisplay(cmd.Root().ErrWriter))
	}
	report.Problems = []string{}
	for _, err := range report.Errors {
		report.Problems = append(report.Problems, advice.FormatError(err))
	}
	return errors.Join(printResult(cmd, report, renderJob), errors.Join(report.Errors...))
}

func runWithProgress(ctx context.Context, w *dependencies, options run.Options, display progressDisplay) run.Report {
	defer display.close()
	// Log only warnings and errors, because the progress display already covers the info messages.
	var level slog.LevelVar
	level.Set(slog.LevelWarn)
	w.config.Log = display.newLogger(&level)
	options.Progress = func(status pipeline.Status) { display.updateStatus([]pipeline.Status{status}) }
	newProgressFunc := func(activity string) func(kind model.Kind, done, total int64) {
		progressLimiters := newProgressLimiters(progressLineInterval)
		return func(kind model.Kind, done, total int64) {
			level.Set(slog.LevelInfo) // After the passes, throttle waits are reported only in the log.
			progressLimiters[kind].Do(func() {
				display.printMessage(fmt.Sprintf("%s %s: %s of %s rows", kind, activity, humanize.Comma(done), humanize.Comma(total)))
			})
		}
	}
	options.Verification.Progress = newProgressFunc("verifying")
	if w.archive != nil {
		options.Archive = new(w.getArchiveConfig())
		options.ArchiveProgress = newProgressFunc("archiving")
	}
	return run.Run(ctx, w.config, options)
}

func renderJob(p *textOutput, report run.Report) {
	for _, kindReport := range report.Kinds {
		if len(kindReport.Passes) == 0 {
			p.printLinef("%s: nothing was done", string(kindReport.Kind))
			continue
		}
		status := kindReport.Status
		p.printLinef("%s %s: %s added%s", string(kindReport.Kind), formatActivity(status), formatRowCount(kindReport.RowsAdded), formatVerdictSuffix(kindReport.Conclusion))
		p.printLinef("  %s", formatRowSummary(status))
		p.printLinef("  watermark %s (%s)", stringOrDefault(status.WatermarkDay, "none"), status.Zone)
		renderWarnings(p, kindReport.Warnings)
		if kindReport.Verification != nil && !kindReport.Verification.OK {
			renderKindReport(p, kindReport.Verification)
		} else {
			// An earlier failure of a wider scope explains a NOT EXACT beside rows that were verified exact.
			renderTaskFailure(p, status.Verification.Failure, newVerificationWording(kindReport.Kind), status.Zone)
		}
	}
	if report.Archive != nil {
		renderArchiveUpdate(p, report.Archive)
	}
}

func formatVerdictSuffix(conclusion *verify.Conclusion) string {
	switch {
	case conclusion == nil || conclusion.Result == verify.NotExact:
		return ""
	case conclusion.Result != verify.NothingCompared:
		return ", verified " + conclusion.Verdict
	case len(conclusion.Excused) > 0:
		return ", " + conclusion.Verdict
	}
	return ""
}
