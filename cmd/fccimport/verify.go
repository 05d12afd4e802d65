package main

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/urfave/cli/v3"
	"golang.org/x/time/rate"

	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
)

func newVerifyCommand() *cli.Command {
	decimalConfig := cli.IntegerConfig{Base: 10}
	return &cli.Command{
		Name:  "verify",
		Usage: "compare the source with ClickHouse below the watermark; changes no result",
		Description: "Checks every column, the iterations, the activations and the fleets. It exits 1 on any difference, or if nothing was compared.\n" +
			"With --json it prints the report to file. Once the source is purged, --against that report proves the rows that have left it.\n" +
			"With --against and no source URL, ClickHouse is compared only with the baseline report.",
		Flags: append(newSettingFlags(slices.Concat(databaseSettings, readSettings)...), newKindFlag(),
			newDayFlag("from", "only rows from"), newDayFlag("before", "only rows before"),
			&cli.Int64Flag{Name: "campaign", Usage: "only the rows of the update group with this legacy `ID`", HideDefault: true, Config: decimalConfig},
			&cli.Int64SliceFlag{Name: "pass", Usage: "only the rows that the pass with this `ID` stored; needs --kind", Config: decimalConfig},
			&cli.StringFlag{Name: "against", Usage: "a baseline report's JSON `FILE`, which proves rows that the source no longer has", TakesFile: true},
			&cli.StringFlag{Name: "html", Usage: "also write a page for an auditor to `FILE`", TakesFile: true},
			newJSONFlag()),
		Action: runVerify,
	}
}

func runVerify(ctx context.Context, cmd *cli.Command) error {
	request, requestErr := parseVerifyFlags(cmd)
	w, err := newVerifyDependencies(cmd, request.Baseline)
	if err := errors.Join(requestErr, err); err != nil {
		return err
	}
	defer w.close()
	page, err := createAuditPage(cmd)
	if err != nil {
		return err
	}
	if err := w.checkVerifyReady(ctx, request.Baseline); err != nil {
		return err
	}
	progressLimiters := newProgressLimiters(2 * time.Second)
	request.Progress = func(kind model.Kind, done, total int64) {
		progressLimiters[kind].Do(func() { w.config.Log.Info("verifying", "kind", kind, "rows", done, "ofAbout", total) })
	}
	document, err := verify.Run(ctx, w.config, request)
	if err != nil {
		return err
	}
	if err := w.describeDatabases(cmd, document); err != nil {
		return err
	}
	return errors.Join(printResult(cmd, document, renderVerification), page.writeDocument(document, w), document.Err())
}

func newProgressLimiters(interval time.Duration) map[model.Kind]*rate.Sometimes {
	return map[model.Kind]*rate.Sometimes{model.Speed: {Interval: interval}, model.Latency: {Interval: interval}}
}

func parseVerifyFlags(cmd *cli.Command) (request verify.Request, err error) {
	request.Passes = cmd.Int64Slice("pass")
	request.Campaign = sql.NullInt64{Int64: cmd.Int64("campaign"), Valid: cmd.IsSet("campaign")}
	request.SkipDigests = !cmd.Bool("json") && !cmd.IsSet("html")
	var errs [5]error
	request.Kinds, errs[0] = parseKindsFlag(cmd)
	request.From, errs[1] = parseDayFlag(cmd, "from")
	request.Before, errs[2] = parseDayFlag(cmd, "before")
	request.Baseline, errs[3] = loadBaseline(cmd)
	if err := request.Validate(); err != nil {
		errs[4] = usageErrorf("%w", err)
	}
	return request, errors.Join(errs[:]...)
}
