package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/model"
)

func newUndoCommand() *cli.Command {
	decimal := cli.IntegerConfig{Base: 10}
	return &cli.Command{
		Name:  "undo",
		Usage: "revert passes, with an administrator's accounts; acts only with --yes",
		Description: "Without --yes it prints what it would delete, the only copies among that, and the SQL. With only --kind it lists that kind's passes.\n" +
			"It needs DELETE in the control database and ALTER DELETE in ClickHouse, and takes at least 31 seconds.\n" +
			"If it is interrupted while it deletes, run it again or end it with --cancel.",
		Flags: append(newRepairFlags(
			&cli.BoolFlag{Name: "all", Usage: "revert every pass of both kinds"},
			newSingleKindFlag(),
			&cli.Int64Flag{Name: "from-pass", Usage: "revert the kind's passes from this `ID` on", HideDefault: true, Config: decimal},
			&cli.Int64Flag{
				Name: "delete-only-copies", Usage: "delete what the source cannot restore; `N` must be the reported total", HideDefault: true, Config: decimal,
			},
			&cli.BoolFlag{Name: "accept-loss", Usage: "continue although ClickHouse has lost rows, and record the loss"},
			&cli.BoolFlag{Name: "cancel", Usage: "end an interrupted undo, and keep what it has not deleted"},
			&cli.BoolFlag{Name: "yes", Usage: "do it; needs --reason"}), newSettingFlags(importEnabled)...),
		Action: runUndo,
	}
}

func parseUndoFlags(cmd *cli.Command) (request undo.Request, err error) {
	request = undo.Request{
		FromPass: cmd.Int64("from-pass"), OnlyCopies: cmd.Int64("delete-only-copies"), AcceptLoss: cmd.Bool("accept-loss"), DryRun: !cmd.Bool("yes"),
	}
	hasKind := cmd.IsSet("kind")
	hasFromPass := cmd.IsSet("from-pass")
	switch isAll := cmd.Bool("all"); {
	case isAll && (hasKind || hasFromPass):
		return request, usageErrorf("--all excludes --kind and --from-pass")
	case cmd.Bool("cancel"):
		request.DryRun = true // No reason is recorded.
	case !isAll && (!hasKind || !request.DryRun && !hasFromPass):
		return request, usageErrorf("specify either --all, or --kind and --from-pass")
	case hasFromPass && request.FromPass < undo.FirstPassID:
		return request, usageErrorf("--from-pass must be at least %d, got %d", undo.FirstPassID, request.FromPass)
	case request.OnlyCopies < 0:
		return request, usageErrorf("--delete-only-copies must be the reported total, got %d", request.OnlyCopies)
	}
	if hasKind {
		request.Kind, err = parseSingleKindFlag(cmd)
	}
	if !request.DryRun && err == nil {
		request.Audit, err = parseAuditFlags(cmd)
	}
	return request, err
}

func runUndo(ctx context.Context, cmd *cli.Command) error {
	request, requestErr := parseUndoFlags(cmd)
	isEnabled, enabledErr := importEnabled.parseBool(cmd)
	w, err := newRepairDependencies(cmd, false)
	if err := errors.Join(requestErr, enabledErr, err); err != nil {
		return err
	}
	defer w.close()
	// The source is not checked, because --cancel and the list of passes do not read it.
	if err := errors.Join(w.control.CheckReady(ctx), w.target.CheckReady(ctx)); err != nil {
		return err
	}
	sources := &recordedSources{dependencies: w, cmd: cmd}
	defer sources.closeSources()
	command := &undo.Undo{Config: w.config, Control: w.control, Target: w.target, OpenSource: sources.openSource, IsImportEnabled: isEnabled}
	switch {
	case cmd.Bool("cancel"):
		return cancelUndo(ctx, cmd, command, request.Kind)
	case request.Kind != "" && request.FromPass == 0:
		passes, err := command.ListPasses(ctx, request.Kind)
		if err != nil {
			return fmt.Errorf("list %s passes: %w", request.Kind, err)
		}
		return printResult(cmd, undoPassList{request.Kind, append([]undo.Pass{}, passes...)}, renderUndoPassList)
	}
	// Text output shows the plan before it is applied. JSON is printed once, at the end.
	var printErr error
	if !cmd.Bool("json") {
		request.OnPlan = func(report *undo.Report) { printErr = printResult(cmd, report, renderUndoPlans) }
	}
	report, err := command.Run(ctx, request)
	if report.OnlyCopies == nil || err != nil && !cmd.Bool("json") {
		return err
	}
	return errors.Join(err, printErr, printResult(cmd, newUndoOutput(report, w.control.Dialect()), renderUndoOutcome))
}

func cancelUndo(ctx context.Context, cmd *cli.Command, command *undo.Undo, kind model.Kind) error {
	kinds := model.Kinds()
	if kind != "" {
		kinds = []model.Kind{kind}
	}
	cancellations, err := command.Cancel(ctx, kinds)
	if err != nil && len(cancellations) == 0 {
		return err
	}
	return errors.Join(err, printResult(cmd, undoCancellations{append([]undo.Cancellation{}, cancellations...)}, renderUndoCancellations))
}
