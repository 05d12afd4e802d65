package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/pipeline/command/plan"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// maxPlanItems is the maximum number of campaigns, warnings and unreadable rows listed without --all.
const maxPlanItems = 10

func newPlanCommand() *cli.Command {
	return &cli.Command{
		Name:        "plan",
		Usage:       "read, rank and map the next pass, and write to no database",
		Description: "It loads the source as the pass itself would. Exits 1 if there are unreadable rows, which would end the pass.",
		Flags: append(newSettingFlags(slices.Concat(databaseSettings, readSettings)...), newKindFlag(), newDayFlag("before", "lower the cutoff to"), newJSONFlag(),
			&cli.BoolFlag{Name: "all", Usage: "list every campaign, sample, warning and unreadable row"}),
		Action: runPlan,
	}
}

type planReport struct {
	Plans []*plan.Plan `json:"plans"`
}

func runPlan(ctx context.Context, cmd *cli.Command) error {
	kinds, kindErr := parseKindsFlag(cmd)
	before, dayErr := parseDayFlag(cmd, "before")
	w, err := newDependencies(cmd)
	if err := errors.Join(kindErr, dayErr, err); err != nil {
		return err
	}
	defer w.close()
	if err := w.checkReady(ctx); err != nil {
		return err
	}
	var report planReport
	var unreadableErr error
	for _, kind := range kinds {
		w.config.Log.Info("planning", "kind", kind)
		kindPlan, err := plan.Build(ctx, w.config, kind, before)
		if err != nil {
			return err
		}
		report.Plans = append(report.Plans, kindPlan)
		if len(kindPlan.Unreadable) > 0 {
			values := errcode.Values{Kind: string(kind), Count: int64(len(kindPlan.Unreadable))}
			unreadableErr = errors.Join(unreadableErr, errcode.RowsUnreadable.Errorf(values, "%d unreadable row(s) would fail the %s pass", values.Count, kind))
		}
	}
	return errors.Join(unreadableErr, printResult(cmd, report, func(p *textOutput, report planReport) {
		for _, kindPlan := range report.Plans {
			renderPlan(p, kindPlan, cmd.Bool("all"))
		}
	}))
}

func renderPlan(p *textOutput, kindPlan *plan.Plan, showAll bool) {
	maxItems := maxPlanItems
	maxSamples := 1
	if showAll {
		maxItems = math.MaxInt
		maxSamples = math.MaxInt
	}
	maxIDText := ""
	if kindPlan.MaxID != nil {
		maxIDText = fmt.Sprint(", ids up to ", *kindPlan.MaxID)
	}
	p.printLinef("%s: from %s to the cutoff %s (%s)%s", kindPlan.Kind, stringOrDefault(kindPlan.FromDay, "the beginning"), stringOrDefault(kindPlan.CutoffDay, "none"), kindPlan.Zone, maxIDText)
	if kindPlan.Resumes {
		p.printLinef("  This pass is unfinished. The counts are those of all of it, and the campaigns those of its rest.")
	}
	for _, omission := range kindPlan.Coverage.ListOmissions() {
		p.printLinef("  warning: %s", omission)
	}
	printCount := func(name string, n int64) { p.printLinef("  %s\t%s", name, humanize.Comma(n)) }
	printCount("rows to import", kindPlan.Rows)
	printCount("rows waiting beyond the cutoff", kindPlan.RowsBeyondCutoff)
	printCount("rows that arrived late", kindPlan.RowsLateSkipped)
	printCount("backlog afterwards", kindPlan.BacklogRows)
	printCount("unreadable rows", int64(len(kindPlan.Unreadable)))
	printCount("unreadable tiers", kindPlan.TierParseFailed)
	printCount("overflowed byte counters", kindPlan.BytesOverflowCount)
	printCount("unknown devices", kindPlan.DevicesUnresolved)
	p.printLinef("")
	if len(kindPlan.Campaigns) > 0 {
		p.printLinef("  CAMPAIGN\tDOMAIN\tWINDOW\tACTIVATIONS\tROWS\tNAME")
		p.printTruncatedList(kindPlan.Campaigns, maxItems, "campaigns", func(c *plan.Campaign) {
			p.printLinef("  %d\t%d\t%s\t%d\t%d\t%s", c.GroupID, c.DomainID, c.WindowTime, c.ActivationCount, c.Rows, formatNullable(c.Name))
		})
		p.printLinef("")
	}
	for _, sample := range kindPlan.Samples[:min(len(kindPlan.Samples), maxSamples)] {
		p.printLinef("  in the source\t%s\n  in ClickHouse\t%s\n", formatSample(sample.Before), formatSample(sample.After))
	}
	p.printTruncatedList(kindPlan.Warnings, maxItems, "warnings", func(warning string) { p.printLinef("  warning: %s", warning) })
	p.printTruncatedList(kindPlan.Unreadable, maxItems, "unreadable rows", func(row model.UnreadableRow) { p.printLinef("  unreadable in %s: %s", row.Table, row) })
	p.printTruncatedList(kindPlan.UnreadableBacklog, maxItems, "backlog rows", func(row model.UnreadableRow) { p.printLinef("  backlog, and unreadable in %s: %s", row.Table, row) })
	p.printLinef("")
}

func (p *textOutput) printTruncatedList[T any](items []T, maxItems int, itemLabel string, render func(T)) {
	for _, item := range items[:min(len(items), maxItems)] {
		render(item)
	}
	if len(items) > maxItems {
		p.printLinef("  ... and %d more %s, which --all lists", len(items)-maxItems, itemLabel)
	}
}

func formatSample(row map[string]*string) string {
	var columns []string
	for _, name := range slices.Sorted(maps.Keys(row)) {
		columns = append(columns, name+"="+formatNullable(row[name]))
	}
	return strings.Join(columns, " ")
}
