package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/fccimport/fccimport/admin/advice"
	"github.com/fccimport/fccimport/pipeline/command/check"
	"github.com/fccimport/fccimport/pipeline/inspect"
)

func newCheckCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "validate the settings and the three databases; changes nothing",
		Description: "Looks at connections, versions, columns, views, grants, migrations, table engines, the zone and a sample of rows.\nExits 1 on a failure; warnings alone exit 0.",
		Flags:       append(newSettingFlags(slices.Concat(databaseSettings, []setting{throttleQuery, spoolDir})...), newKindFlag(), newJSONFlag()),
		Action:      runCheck,
	}
}

type checkReport struct {
	OK       bool              `json:"ok"`
	Findings []inspect.Finding `json:"findings"`
}

func newCheckReport(findings []inspect.Finding) checkReport {
	report := checkReport{OK: inspect.JoinFailures(findings) == nil}
	for _, finding := range findings {
		finding.Fix = cmp.Or(finding.Fix, advice.FormatFix(finding.Code, finding.Values))
		report.Findings = append(report.Findings, finding)
	}
	return report
}

func runCheck(ctx context.Context, cmd *cli.Command) error {
	kinds, kindErr := parseKindsFlag(cmd)
	w, err := newDependencies(cmd)
	if err := errors.Join(kindErr, err); err != nil {
		return err
	}
	defer w.close()
	findings := check.Run(ctx, w.config, check.Databases{Source: sourceInspector{w}, Control: w.control, Target: w.target}, kinds)
	report := newCheckReport(findings)
	if err := printResult(cmd, report, renderCheck); err != nil || report.OK {
		return err
	}
	return errors.New("setup check failed; apply the fixes listed above")
}

// renderCheck prints each fix once, under the first finding that needs it.
func renderCheck(p *textOutput, report checkReport) {
	isPrinted := map[string]bool{"": true}
	for _, finding := range report.Findings {
		if finding.Level == inspect.OK {
			p.printLinef("%s\t%s\t%s", finding.Level, finding.Area, finding.Message)
			continue
		}
		p.printLinef("%s\t%s\t%s [%s]", finding.Level, finding.Area, finding.Message, string(finding.Code))
		for _, fix := range []string{finding.Fix, advice.FormatFix(finding.Code, finding.Values)} {
			if !isPrinted[fix] {
				p.printLinef("\t\tfix: %s", fix)
			}
			isPrinted[fix] = true
		}
	}
}
