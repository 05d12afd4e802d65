// Package check diagnoses the settings and the three databases, and writes nothing.
package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/spool"
)

// A server that does not respond within checkTimeout is reported as down.
const checkTimeout = 15 * time.Second

// Databases are the three stores of a [pipeline.Config], as inspectors.
type Databases struct{ Source, Control, Target inspect.Inspector }

// Run checks every reachable component, so that a single run reports all findings.
func Run(ctx context.Context, config pipeline.Config, databases Databases, kinds []model.Kind) []inspect.Finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var source, control, target []inspect.Finding
	var group sync.WaitGroup
	group.Go(func() { source = inspectDatabase(ctx, "source", databases.Source, kinds) })
	group.Go(func() { control = inspectDatabase(ctx, "control", databases.Control, kinds) })
	group.Go(func() { target = inspectDatabase(ctx, "clickhouse", databases.Target, kinds) })
	group.Wait()
	findings := slices.Concat(source, control, target, setArea("spool", checkSpoolDirectory(config.SpoolDir)))
	if ctx.Err() != nil {
		return findings
	}
	var states []model.ImportState
	if inspect.JoinFailures(control) == nil {
		findings = append(findings, setArea("history", checkHistory(ctx, config, kinds, inspect.JoinFailures(target) == nil))...)
		states, _ = config.Control.ListImportStates(ctx) // checkHistory has reported any error.
	}
	return append(findings, setArea("data", checkData(ctx, config, states, kinds))...)
}

// checkData samples the rows of each kind whose tables are readable, unless the source is busy.
func checkData(ctx context.Context, config pipeline.Config, states []model.ImportState, kinds []model.Kind) (findings []inspect.Finding) {
	if config.ThrottleQuery != "" && config.Source.CheckReady(ctx) == nil {
		switch busy, err := config.Source.IsBusy(ctx, config.ThrottleQuery); {
		case err != nil:
			return []inspect.Finding{inspect.Failf(errcode.ThrottleQueryFailed, errcode.Values{}, "the throttle query fails, so nothing would be read: %v", err)}
		case busy:
			return []inspect.Finding{inspect.Warnf(errcode.SourceBusy, errcode.Values{}, "the throttle query says that the source is busy, so no rows were sampled")}
		}
		findings = append(findings, inspect.NewSuccess("the throttle query runs, and lets the import read"))
	}
	for _, kind := range kinds {
		for _, finding := range checkKind(ctx, config, states, kind) {
			// The kinds share some tables, so deduplicate their findings.
			if !slices.ContainsFunc(findings, func(other inspect.Finding) bool { return other.Message == finding.Message }) {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func checkKind(ctx context.Context, config pipeline.Config, states []model.ImportState, kind model.Kind) []inspect.Finding {
	if config.Source.CheckTables(ctx, kind) != nil {
		return nil // The source's inspection has reported the error.
	}
	var excludedIDs []int64
	if states != nil {
		excludedIDs, _ = config.Control.ListExcludedIDs(ctx, kind) // On error, the sample merely includes the excluded rows.
	}
	timeConfig, findings := checkTimeConfig(ctx, config, states, kind)
	findings = slices.Concat(findings, checkCoverage(ctx, config.Source, kind), checkBranchIDs(ctx, config.Source, kind, excludedIDs))
	rows, err := readSampleRows(ctx, config.Source, kind, timeConfig, excludedIDs)
	if err != nil {
		return append(findings, newDatabaseFailure("source", err)...)
	}
	return slices.Concat(findings, checkJoins(ctx, config.Source, kind, rows), checkSampleRows(kind, rows, time.Now().In(timeConfig.Zone)))
}

func checkSpoolDirectory(directory string) []inspect.Finding {
	file, err := spool.CreateTempFile(directory)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return []inspect.Finding{inspect.Failf(errcode.SpoolDirectoryUnwritable, errcode.Values{Name: directory}, "cannot create a spool file: %v", err)}
	}
	return nil
}

func inspectDatabase(ctx context.Context, area string, database inspect.Inspector, kinds []model.Kind) []inspect.Finding {
	findings, err := database.Inspect(ctx, kinds)
	return setArea(area, append(findings, newDatabaseFailure(area, err)...))
}

// newDatabaseFailure returns the finding for an error of database, or nil if err is nil.
func newDatabaseFailure(database string, err error) []inspect.Finding {
	if err == nil {
		return nil
	}
	finding := inspect.NewErrorFinding(err, errcode.DatabaseUnavailable, errcode.Values{Name: database})
	if finding.Code == errcode.StatementRejected { // Its fix is to run this check.
		finding = inspect.Failf(errcode.DatabaseUnavailable, errcode.Values{Name: database}, "%v", err)
	}
	return []inspect.Finding{finding}
}

func setArea(area string, findings []inspect.Finding) []inspect.Finding {
	for i := range findings {
		findings[i].Area = area
	}
	return findings
}
