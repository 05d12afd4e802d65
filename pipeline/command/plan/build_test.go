package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

var firstDay = model.NewLocalTime(time.Date(2024, time.May, 1, 0, 0, 0, 0, time.UTC))

// newTestConfig returns a source with one latency test of group 1 on each of four days, and one of group 2 on the first.
func newTestConfig(t *testing.T) (pipeline.Config, *memstore.Source) {
	t.Helper()
	source := memstore.NewSource()
	for id := range int64(5) {
		source.PutRows(model.Latency, model.Row{
			ID: id + 1, Campaign: model.NewNullInt64(1 + id/4), Serial: "a", Start: firstDay + model.LocalTime(id%4)*model.Day + model.Hour,
			LatencyMs: model.NewNullInt64(20), LatencyTier: model.NewNullInt64(1000),
		})
	}
	source.SetGroups(model.Latency, model.Groups{Groups: []model.Group{{ID: 1}, {ID: 2}}})
	return pipeline.Config{Source: source, Control: memstore.NewControl(), Target: memstore.NewTarget(), Zone: time.UTC, SpoolDir: t.TempDir()}, source
}

func TestBuildCountsTheNextPassAndWritesNothing(t *testing.T) {
	config, source := newTestConfig(t)
	source.PutRows(model.Latency, model.Row{ID: 9, Campaign: model.NewNullInt64(1), Start: firstDay})
	coverage := model.SourceCoverage{UnreadTables: []string{"ug_fcc_latency_result_2022"}}
	source.SetCoverage(model.Latency, coverage)

	plan, err := Build(t.Context(), config, model.Latency, firstDay+3*model.Day)
	require.NoError(t, err)
	assert.Equal(t, []int64{4, 1, 2}, []int64{plan.Rows, plan.RowsBeyondCutoff, plan.DevicesUnresolved})
	require.Len(t, plan.Campaigns, 2)
	assert.Equal(t, []int64{1, 3, 3}, []int64{plan.Campaigns[0].GroupID, plan.Campaigns[0].Rows, plan.Campaigns[0].ActivationCount})
	assert.Equal(t, []model.UnreadableRow{{Table: "ug_fcc_latency_result", ID: 9, Campaign: new(int64(1)), Column: "serial"}}, plan.Unreadable)
	assert.Equal(t, coverage, plan.Coverage)
	assert.Equal(t, "20", *plan.Samples[0].After["latency_ms"])

	anchors, err := config.Control.ListAnchors(t.Context(), model.Latency)
	require.NoError(t, err)
	assert.Empty(t, anchors)
}

func TestBuildNamesIDInTwoBranchesAfterTheCutoff(t *testing.T) {
	config, source := newTestConfig(t)
	source.SetSecondBranch(model.Latency, -1, 4)
	_, err := Build(t.Context(), config, model.Latency, firstDay+model.Day)
	require.ErrorIs(t, err, errcode.SourceIDDuplicated)
	assert.Equal(t, []int64{4}, errcode.Find(err).IDs)
}
