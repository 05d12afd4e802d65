package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin"
	"github.com/fccimport/fccimport/db"
	"github.com/fccimport/fccimport/pipeline/command/exception"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

// maxChangesShown is the maximum number of exceptions that add and withdraw print as text.
const maxChangesShown = 20

func newExceptionCommand() *cli.Command {
	newEditCommand := func(name, usage, description string, edit editFunc) *cli.Command {
		ids := &cli.StringSliceFlag{Name: "id", Usage: "result `IDS`, such as 7,10-12"}
		return &cli.Command{
			Name: name, Usage: usage, Description: description, Flags: newRepairFlags(newSingleKindFlag(), ids),
			Action: func(ctx context.Context, cmd *cli.Command) error { return changeExceptions(ctx, cmd, edit) },
		}
	}
	return &cli.Command{
		Name:  "exception",
		Usage: "exclude single source rows, or accept their differences, on the record",
		Action: func(_ context.Context, cmd *cli.Command) error {
			return errors.Join(cli.ShowSubcommandHelp(cmd), usageErrorf("missing subcommand: expected one of add, list and withdraw"))
		},
		Commands: []*cli.Command{
			newEditCommand("add", "exclude rows that are not stored, and accept the differences of those that are",
				"An exception keeps the type that it gets now. If a stored row is edited again, verify reports it again.", (*exception.Editor).Add),
			{
				Name: "list", Usage: "print every exception, withdrawn ones too, newest first",
				Flags: append(newSettingFlags(controlURL), newKindFlag(), newJSONFlag()), Action: listExceptions,
			},
			newEditCommand("withdraw", "end the exceptions of some rows",
				"A row that was excluded returns to the backlog. The history keeps the exception.", (*exception.Editor).Withdraw),
		},
	}
}

type editFunc func(*exception.Editor, context.Context, []int64, model.AuditInfo) (exception.Outcome, error)

type exceptionList struct {
	Exceptions []admin.Exception `json:"exceptions"`
}

func newExceptionList(exceptions []model.Exception) exceptionList {
	list := exceptionList{make([]admin.Exception, len(exceptions))}
	for i, record := range exceptions {
		list.Exceptions[i] = admin.NewException(record)
	}
	return list
}

type exceptionChange struct {
	exceptionList
	// Unchanged lists the result IDs that already had an identical exception.
	Unchanged   []int64 `json:"unchanged"`
	BacklogRows *int64  `json:"rowsOwed"`
}

func changeExceptions(ctx context.Context, cmd *cli.Command, edit editFunc) error {
	kind, kindErr := parseSingleKindFlag(cmd)
	ids, idErr := exception.ParseIDs(cmd.StringSlice("id"))
	if idErr != nil {
		idErr = usageErrorf("--id: %w", idErr)
	}
	auditInfo, auditErr := parseAuditFlags(cmd)
	w, err := newRepairDependencies(cmd, true)
	if err := errors.Join(kindErr, idErr, auditErr, err); err != nil {
		return err
	}
	defer w.close()
	if err := w.checkReady(ctx); err != nil {
		return err
	}
	outcome, err := edit(exception.NewEditor(w.config, w.control, kind), ctx, ids, auditInfo)
	if err != nil {
		return err
	}
	change := exceptionChange{newExceptionList(outcome.Changed), append([]int64{}, outcome.Unchanged...), model.PointerIf(outcome.Backlog.Rows, outcome.Backlog.Counted)}
	return printResult(cmd, change, renderExceptionChange)
}

func renderExceptionChange(p *textOutput, change exceptionChange) {
	shownExceptions := change.Exceptions[:min(len(change.Exceptions), maxChangesShown)]
	if len(shownExceptions) > 0 {
		renderExceptions(p, exceptionList{shownExceptions})
	}
	if omittedCount := len(change.Exceptions) - len(shownExceptions); omittedCount > 0 {
		p.printLinef("and %d more; `fccimport exception list` shows all.", omittedCount)
	}
	if len(change.Unchanged) > 0 {
		p.printLinef("%d row(s) had the same exception already.", len(change.Unchanged))
	}
	if change.BacklogRows != nil {
		p.printLinef("Backlog: %d row(s).", *change.BacklogRows)
	}
}

func listExceptions(ctx context.Context, cmd *cli.Command) error {
	kinds, kindErr := parseKindsFlag(cmd)
	control, err := controlURL.openValue(cmd, db.OpenControl)
	if err := errors.Join(kindErr, err); err != nil {
		return err
	}
	defer closeAll(control)
	if err := control.CheckReady(ctx); err != nil {
		return err
	}
	exceptions, err := control.ListExceptions(ctx, "", store.AllRecords)
	if err != nil {
		return fmt.Errorf("list exceptions: %w", err)
	}
	exceptions = slices.DeleteFunc(exceptions, func(e model.Exception) bool { return !slices.Contains(kinds, e.Kind) })
	return printResult(cmd, newExceptionList(exceptions), renderExceptions)
}

func renderExceptions(p *textOutput, list exceptionList) {
	if len(list.Exceptions) == 0 {
		p.printLinef("There are no exceptions.")
		return
	}
	p.printLinef("KIND\tID\tEXCEPTION\tWHEN\tBY\tLOGINS\tREASON")
	for _, e := range list.Exceptions {
		typeLabel := "excluded"
		reason := e.Added.Reason
		if e.Type == model.DifferenceAccepted {
			typeLabel = "difference accepted"
		}
		if e.Detail != "" {
			reason += " [" + e.Detail + "]"
		}
		p.printLinef("%s\t%d\t%s\t%s\t%s\t%s\t%s", e.Kind, e.ResultID, typeLabel, e.Added.At.Format(time.RFC3339), e.Added.By, formatLogin(e.Added.Login), reason)
		if withdrawal := e.Withdrawn; withdrawal != nil {
			p.printLinef("\t\twithdrawn\t%s\t%s\t%s\t%s", withdrawal.At.Format(time.RFC3339), withdrawal.By, formatLogin(withdrawal.Login), withdrawal.Reason)
		}
	}
}
