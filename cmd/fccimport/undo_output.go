package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/command/undo"
	"github.com/fccimport/fccimport/pipeline/model"
	sqlfiles "github.com/fccimport/fccimport/sql"
)

// undoOutput is an undo's report with its SQL.
type undoOutput struct {
	*undo.Report
	Plans []undoPlan `json:"plans"`
	// ControlSQL is run with the ids of the records as parameters.
	ControlSQL []string `json:"controlSql"`
}

type undoPlan struct {
	*undo.Plan
	ClickHouseSQL string `json:"clickhouseSql"`
}

func newUndoOutput(report *undo.Report, dialect migrations.Dialect) undoOutput {
	output := undoOutput{Report: report, Plans: []undoPlan{}}
	deleteSQL := sqlfiles.Load("clickhouse/mutation.sql").Get("DeletePasses") + ";"
	for _, plan := range report.Plans {
		passIDs := plan.RemovedPassIDs()
		replacer := strings.NewReplacer("{table:Identifier}", plan.Kind.TargetTable(),
			"{first_pass:Int64}", strconv.FormatInt(passIDs.First, 10), "{last_pass:Int64}", strconv.FormatInt(passIDs.Last, 10))
		output.Plans = append(output.Plans, undoPlan{plan, replacer.Replace(deleteSQL)})
	}
	statements := sqlfiles.Load(string(dialect) + "/control/undo.sql")
	for _, name := range []string{"DeleteActivations", "DeleteDevices", "DeleteAnchors", "MarkUndone", "ClearActivationSummaries"} {
		output.ControlSQL = append(output.ControlSQL, sqlfiles.ReplaceSQLCParameters(statements.Get(name))+";")
	}
	return output
}

func renderUndoPlans(p *textOutput, report *undo.Report) {
	for _, plan := range report.Plans {
		p.printLinef("%s: remove %d rows, %d activations, %d devices and %d campaigns, and reopen %d activations. The watermark goes back to %s.",
			plan.Kind, plan.Rows, plan.Activations, plan.Devices, plan.Anchors, plan.ActivationsReopened, stringOrDefault(plan.Watermark, "none"))
		if plan.Resumes {
			p.printLinef("  This finishes an undo that was interrupted.")
		}
		if plan.LiveAnchors > 0 {
			p.printLinef("  %d campaign(s) and their fleets stay, because live records refer to them.", plan.LiveAnchors)
		}
		if plan.OnlyCopies.Total() > 0 {
			p.printLinef("  Only copies: %s.", plan.OnlyCopies.String())
		}
		if plan.MissingRows > 0 {
			p.printLinef("  ClickHouse has lost %d committed row(s).", plan.MissingRows)
		}
		if plan.LostPermanently > 0 {
			p.printLinef("  %d row(s) were lost permanently before, and stay in every report.", plan.LostPermanently)
		}
		renderUndoPasses(p, plan.Passes)
	}
	if len(report.Plans) > 0 {
		p.printLinef("Only copies in total: %d.", *report.OnlyCopies)
	}
}

func renderUndoOutcome(p *textOutput, output undoOutput) {
	switch {
	case len(output.Plans) == 0:
		p.printLinef("There is nothing to undo.")
	case output.Done:
		p.printLinef("Undone. The history keeps these passes, with the reason.")
	default:
		fmt.Fprintln(&p.text, "\n-- On ClickHouse")
		for _, plan := range output.Plans {
			fmt.Fprintln(&p.text, plan.ClickHouseSQL)
		}
		fmt.Fprintf(&p.text, "\n-- On the control database, with the ids of those records as parameters\n%s\n\n", strings.Join(output.ControlSQL, "\n"))
		p.printLinef("Nothing was changed. To do it, add --yes --reason TEXT.")
	}
}

func renderUndoPasses(p *textOutput, passes []undo.Pass) {
	p.printLinef("  PASS\tSTATE\tROWS RECORDED\tROWS IN CLICKHOUSE")
	for _, pass := range passes {
		state := cmp.Or(string(pass.State), "unrecorded")
		if pass.Undone {
			state = "undone"
		}
		if pass.Backfill {
			state += " (backfill)"
		}
		p.printLinef("  %d\t%s\t%d\t%d", pass.ID, state, pass.KnownRows, pass.Rows)
	}
	p.printLinef("")
}

type undoPassList struct {
	kind   model.Kind
	Passes []undo.Pass `json:"passes"`
}

func renderUndoPassList(p *textOutput, list undoPassList) {
	renderUndoPasses(p, list.Passes)
	switch index := slices.IndexFunc(list.Passes, func(pass undo.Pass) bool { return pass.Surplus }); {
	case index < 0:
		p.printLinef("The control database has a record of every row. To revert passes, add --from-pass with the first of them.")
	case list.Passes[index].ID < undo.FirstPassID:
		p.printLinef("ClickHouse has LEGACY_ETL rows that belong to no pass. Only `fccimport undo --all` includes those.")
	default:
		p.printLinef("ClickHouse has rows that the control database has no record of. "+
			"If both URLs are right, `fccimport undo --kind %s --from-pass %d` checks whether the source still has them.", list.kind, list.Passes[index].ID)
	}
}

type undoCancellations struct {
	Canceled []undo.Cancellation `json:"canceled"`
}

func renderUndoCancellations(p *textOutput, result undoCancellations) {
	if len(result.Canceled) == 0 {
		p.printLinef("No undo is unfinished.")
	}
	for _, canceled := range result.Canceled {
		p.printLinef("%s: the undo from pass %d is canceled.", canceled.Kind, canceled.FromPass)
		if canceled.MissingRows > 0 {
			p.printLinef("  ClickHouse lacks %d row(s). `fccimport run --accept-loss` refills those that the source still has.", canceled.MissingRows)
		}
	}
}
