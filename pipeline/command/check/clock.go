package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/clock"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

// checkTimeConfig reports how the dates of kind will be interpreted, and returns the TimeConfig for sampling.
func checkTimeConfig(ctx context.Context, config pipeline.Config, states []model.ImportState, kind model.Kind) (model.TimeConfig, []inspect.Finding) {
	timeConfig := model.TimeConfig{Zone: config.Zone, TimestampMode: config.TimestampMode}
	if model.CheckZone(states, config.Zone) != nil {
		return timeConfig, nil // checkHistory has reported the error.
	}
	dates, err := config.Source.GetDateColumnInfo(ctx, kind)
	if err == nil {
		timeConfig, err = clock.ResolveTimeConfig(ctx, config.Source, states, kind, timeConfig)
	}
	instantColumns := kind.SourceTable() + "." + strings.Join(dates.InstantColumns, " and ")
	recordedSuffix := ""
	if clock.GetRecordedMode(states, kind) != "" {
		recordedSuffix = ", as recorded with the imported rows"
	}
	switch {
	case err != nil:
		return timeConfig, newDatabaseFailure("source", err)
	case len(dates.InstantColumns) == 0 && dates.ServerMatchesZone(config.Zone):
		return timeConfig, nil
	case len(dates.InstantColumns) == 0:
		// Many servers run in UTC while the application writes local time, so this is not a warning.
		return timeConfig, []inspect.Finding{inspect.Infof(errcode.ZoneDiffersFromServer, errcode.Values{Kind: string(kind)},
			"the dates of %s have no zone and are read as %s, while the server's own zone is %s; make sure that the application writes the former",
			kind.SourceTable(), config.Zone, dates.ServerZone)}
	case timeConfig.TimestampMode == model.TimestampInstant:
		return timeConfig, []inspect.Finding{inspect.NewSuccess("%s is read as an instant%s", instantColumns, recordedSuffix)}
	}
	localTimeMessage := fmt.Sprintf("%s holds an instant, but what the server shows in its zone, %s, is read as the time in %s%s", instantColumns, dates.ServerZone, config.Zone, recordedSuffix)
	if config.TimestampMode == model.TimestampLocal {
		return timeConfig, []inspect.Finding{inspect.NewSuccess("%s", localTimeMessage)}
	}
	return timeConfig, []inspect.Finding{inspect.Warnf(errcode.TimestampModeUnconfirmed, errcode.Values{Kind: string(kind)}, "%s", localTimeMessage)}
}
