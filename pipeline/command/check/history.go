package check

import (
	"context"
	"time"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/state"
)

// checkHistory compares the settings with the state that earlier passes recorded.
func checkHistory(ctx context.Context, config pipeline.Config, kinds []model.Kind, withTarget bool) []inspect.Finding {
	states, err := config.Control.ListImportStates(ctx)
	if err != nil {
		return newDatabaseFailure("control", err)
	}
	findings := []inspect.Finding{inspect.NewSuccess("the source's clock is read as %s, where it is now %s",
		config.Zone, time.Now().In(config.Zone).Format("2006-01-02 15:04"))}
	if err := model.CheckZone(states, config.Zone); err != nil {
		findings = newDatabaseFailure("control", err)
	}
	for _, kind := range kinds {
		current := state.SelectKind(states, kind)
		if err := current.CheckNoUndo(); err != nil {
			findings = append(findings, newDatabaseFailure("control", err)...)
			continue
		}
		findings = append(findings, newDatabaseFailure("control", state.CheckViews(current, config.Views.Hash))...)
		if withTarget {
			findings = append(findings, checkAccounting(ctx, config, current)...)
		}
	}
	return findings
}

func checkAccounting(ctx context.Context, config pipeline.Config, current *model.ImportState) []inspect.Finding {
	history, err := state.LoadHistoryOf(ctx, config.Control, current)
	if err != nil {
		return newDatabaseFailure("control", err)
	}
	accounting, err := state.LoadAccounting(ctx, config.Control, config.Target, history)
	if err != nil {
		return newDatabaseFailure("clickhouse", err)
	}
	if err := accounting.Check(); err != nil {
		return newDatabaseFailure("clickhouse", err)
	}
	return []inspect.Finding{inspect.NewSuccess("%s holds the %d imported rows that the control database has recorded",
		current.Kind.TargetTable(), accounting.SumPasses().DistinctIDs)}
}
