package main

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"
	"golang.org/x/time/rate"

	"github.com/fccimport/fccimport/db"
	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func newArchiveCommand() *cli.Command {
	return &cli.Command{
		Name:  "archive",
		Usage: "keep a frozen copy of the source in Parquet files, which is read as part of the source",
		Action: func(_ context.Context, cmd *cli.Command) error {
			return errors.Join(cli.ShowSubcommandHelp(cmd), usageErrorf("missing subcommand: expected update, verify, export or restore"))
		},
		Commands: []*cli.Command{{
			Name:        "update",
			Usage:       "add the rows that the archive lacks, and a snapshot of the control records",
			Description: "`fccimport run` ends with this. It prints the hash of the new manifest; file that elsewhere.",
			Flags: newRepairFlags(newKindFlag(),
				&cli.BoolFlag{Name: "accept-changes", Usage: "accept unexplained changes of control records, and other tests under archived ids; needs --reason"},
				&cli.BoolFlag{Name: "accept-loss", Usage: "continue although the archive has lost updates or files; needs --reason"}),
			Action: updateArchive,
		}, {
			Name:  "verify",
			Usage: "check every file's hash and the chain of manifests; needs no database",
			Flags: append(newSettingFlags(archiveDir), newJSONFlag(),
				&cli.StringFlag{Name: "expect", Usage: "fail unless a manifest has this `HASH`, as an update printed it"}),
			Action: verifyArchive,
		}, {
			Name:  "export",
			Usage: "print archived results as CSV, in the order of time; needs no database",
			Flags: append(newSettingFlags(archiveDir), newSingleKindFlag(), newDayFlag("from", "only rows from"), newDayFlag("before", "only rows before"),
				&cli.StringFlag{Name: "serial", Usage: "only the rows of the device with exactly this `SERIAL`"},
				&cli.Int64Flag{Name: "campaign", Usage: "only the rows of the update group with this legacy `ID`", HideDefault: true, Config: cli.IntegerConfig{Base: 10}}),
			Action: exportArchive,
		}, {
			Name:        "restore",
			Usage:       "put the last snapshot into an empty, migrated control database",
			Description: "If ClickHouse is lost too, `fccimport run --accept-loss` then rebuilds it from the archive.",
			Flags:       append(newSettingFlags(archiveDir, controlURL), newJSONFlag()),
			Action:      restoreArchive,
		}},
	}
}

func openArchive(cmd *cli.Command) (*archivestore.Archive, error) {
	return archiveDir.openValue(cmd, func(directory string) (*archivestore.Archive, error) { return archivestore.Open(directory), nil })
}

func updateArchive(ctx context.Context, cmd *cli.Command) error {
	options := archive.Options{AcceptChanges: cmd.Bool("accept-changes"), AcceptLoss: cmd.Bool("accept-loss")}
	var errs [3]error
	options.Kinds, errs[0] = parseKindsFlag(cmd)
	if options.AcceptChanges || options.AcceptLoss {
		options.Audit, errs[1] = parseAuditFlags(cmd)
	}
	_, errs[2] = archiveDir.getRequired(cmd)
	w, err := newDependencies(cmd)
	if err := errors.Join(append(errs[:], err)...); err != nil {
		return err
	}
	defer w.close()
	if err := w.config.NewPolicy(model.Speed).ExecWithTimeout(ctx, w.control.CheckReady); err != nil {
		return err
	}
	progressLimiter := rate.Sometimes{Interval: 2 * time.Second}
	options.Progress = func(kind model.Kind, doneRows, totalRows int64) {
		progressLimiter.Do(func() { w.config.Log.Info("archiving", "kind", kind, "rows", doneRows, "ofAbout", totalRows) })
	}
	report, err := archive.Update(ctx, w.getArchiveConfig(), options)
	if err != nil {
		return err
	}
	return errors.Join(printResult(cmd, report, renderArchiveUpdate), report.Err())
}

func renderArchiveUpdate(p *textOutput, report *archive.Report) {
	for _, kindReport := range report.Kinds {
		p.printLinef("%s archived: %s added, watermark %s", string(kindReport.Kind), formatRowCount(kindReport.RowsAdded), stringOrDefault(kindReport.Watermark, "none"))
		if kindReport.RowsDifferent > 0 {
			p.printLinef("  NOT archived, because the source differs from ClickHouse: %s", formatRowCount(kindReport.RowsDifferent))
		}
		if kindReport.RowsAbsent > 0 {
			p.printLinef("  warning: not archived, because the source does not have them: %s; if it was not purged, check %s",
				formatRowCount(kindReport.RowsAbsent), sourceURL.envName())
		}
	}
	if !report.SourceRead {
		p.printLinef("%s is not set, so the archive is the only source, and no new result was read", sourceURL.envName())
	}
	p.printLinef("archive update %d has the hash %s", report.Manifest, report.Hash)
}

var hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

func verifyArchive(ctx context.Context, cmd *cli.Command) error {
	expectedHash := strings.ToLower(trimValue(cmd.String("expect")))
	if cmd.IsSet("expect") && !hashPattern.MatchString(expectedHash) {
		return usageErrorf("--expect: %.80q is not a SHA-256 of 64 hexadecimal digits", expectedHash)
	}
	directory, err := openArchive(cmd)
	if err != nil {
		return err
	}
	verification, err := directory.Verify(ctx, expectedHash)
	if err != nil {
		return err
	}
	if err := printResult(cmd, verification, renderArchiveVerification); err != nil || verification.OK {
		return err
	}
	first := verification.Problems[0]
	return first.Code.Errorf(errcode.Values{Name: first.Name}, "the archive is not intact: it has %d problem(s)", len(verification.Problems))
}

func renderArchiveVerification(p *textOutput, verification *archivestore.Verification) {
	verdict := "NOT intact"
	if verification.OK {
		verdict = "intact"
	}
	p.printLinef("archive %s: %d update(s), %d file(s), %s", verdict, verification.Manifests, verification.Files, humanize.Bytes(uint64(verification.Bytes)))
	for _, problem := range verification.Problems {
		p.printLinef("  %s", problem.Message)
	}
	for _, kind := range model.Kinds() {
		p.printLinef("  %s: %s", kind.SourceTable(), formatRowCount(verification.Rows[kind.SourceTable()]))
	}
	p.printLinef("  the newest update has the hash %s", verification.Hash)
	if verification.ExpectedManifest > 0 {
		p.printLinef("  the expected hash is that of update %d, and proves no later one", verification.ExpectedManifest)
	}
	for _, note := range verification.Notes {
		p.printLinef("  note: %s", note)
	}
}

func exportArchive(ctx context.Context, cmd *cli.Command) error {
	selection := store.ResultSelection{
		Serial: model.PointerIf(cmd.String("serial"), cmd.IsSet("serial")), Campaign: model.PointerIf(cmd.Int64("campaign"), cmd.IsSet("campaign")),
	}
	var errs [4]error
	selection.Kind, errs[0] = parseSingleKindFlag(cmd)
	selection.From, errs[1] = parseDayFlag(cmd, "from")
	selection.Before, errs[2] = parseDayFlag(cmd, "before")
	if selection.Before != 0 && selection.From >= selection.Before {
		errs[3] = usageErrorf("--from must be earlier than --before")
	}
	directory, err := openArchive(cmd)
	if err := errors.Join(append(errs[:], err)...); err != nil {
		return err
	}
	parts, err := directory.ListResultParts(selection)
	if err != nil {
		return err
	}
	exporter := archive.Exporter{Kind: selection.Kind, Parts: parts}
	rowCount, err := exporter.Write(ctx, cmd.Root().Writer)
	if err == nil && rowCount == 0 {
		newLogger(cmd).Warn("no archived row matches the selection")
	}
	return err
}

func restoreArchive(ctx context.Context, cmd *cli.Command) error {
	directory, archiveErr := openArchive(cmd)
	control, err := controlURL.openValue(cmd, db.OpenControl)
	if err := errors.Join(archiveErr, err); err != nil {
		return err
	}
	defer closeAll(control)
	head, err := directory.RequireHead()
	if err != nil {
		return err
	}
	if err := control.CheckReady(ctx); err != nil {
		return err
	}
	report, err := archive.Restore(ctx, directory, head, control)
	if err != nil {
		return err
	}
	return printResult(cmd, report, renderArchiveRestore)
}

func renderArchiveRestore(p *textOutput, report *archive.RestoreReport) {
	p.printLinef("restored the snapshot of archive update %d, with the hash %s and the zone %s", report.Manifest, report.Hash, report.Zone)
	for _, name := range slices.Sorted(maps.Keys(report.Rows)) {
		p.printLinef("  %s\t%s", name, formatRowCount(int64(report.Rows[name])))
	}
	p.printLinef("Next, run `fccimport verify`; if ClickHouse has lost rows, `fccimport run --accept-loss` first.")
}
