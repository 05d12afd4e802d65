package oracle

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	archivestore "github.com/fccimport/fccimport/db/archive"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestArchiveReadsAndRestoresOracle(t *testing.T) {
	shape := legacy.Spec{Seed: 5, FirstDay: datasetShape.FirstDay, Days: 2, Campaigns: 2, Devices: 2, SpeedTests: 2, LatencyTests: 2}
	sourceSchema := newLegacySchema(t, shape.Tables()...)
	sourceSchema.alterTables(
		"ALTER TABLE ug_fcc_latency_result ADD (exact_value NUMBER(38, 2), large_value NUMBER(38), seen TIMESTAMP(9), sent TIMESTAMP(9) WITH TIME ZONE)",
		"UPDATE ug_fcc_latency_result SET exact_value = -0.25, large_value = 18446744073709551616, seen = TIMESTAMP '2021-03-14 02:30:00.123456789', "+
			"sent = TIMESTAMP '2021-11-07 07:30:00 +00:00' AT TIME ZONE '-06:00' WHERE id = 1")
	source := sourceSchema.openSource()
	control := newSchema(t).openMigratedControl()
	env := newTestEnv(t, source, control)
	env.runToCompletion(pipeline.Request{Kinds: model.Kinds()})
	directory := archivestore.Open(t.TempDir())
	config := archive.Config{Config: env.Config, Archive: directory, Records: source, Snapshots: control}
	require.True(t, must(archive.Update(t.Context(), config, archive.Options{})).OK)

	var text strings.Builder
	exporter := archive.Exporter{Kind: model.Latency, Parts: must(directory.ListResultParts(store.ResultSelection{Kind: model.Latency}))}
	assert.EqualValues(t, 16, must(exporter.Write(t.Context(), &text)))
	lines := strings.Split(text.String(), "\n")
	expectedFields := map[string]string{
		"id": "1", "exact_value": "-0.25", "large_value": "18446744073709551616", "seen": "2021-03-14 02:30:00.123456789", "sent": "2021-11-07 01:30:00.000000000 -06:00",
	}
	for name, expected := range expectedFields {
		assert.Equal(t, expected, strings.Split(lines[1], ",")[slices.Index(strings.Split(lines[0], ","), name)], name)
	}

	restored := newSchema(t).openMigratedControl()
	const listActivations = "SELECT id, legacy_test_id, TO_CHAR(started_at, 'YYYY-MM-DD HH24:MI:SS.FF3') FROM fcc_activation ORDER BY id"
	must(archive.Restore(t.Context(), directory, must(directory.LoadHead()), restored))
	assert.Equal(t, must(rig.QueryRows(t.Context(), control.db, listActivations)), must(rig.QueryRows(t.Context(), restored.db, listActivations)))
	config.Snapshots = restored
	assert.Empty(t, must(config.ListUnexplainedChanges(t.Context())))
	env.Control = restored
	env.Source = archivestore.NewSource(directory, nil, func(ctx context.Context) error { return archive.CheckOwner(ctx, directory, restored) })
	require.NoError(t, must(verify.Run(t.Context(), env.Config, verify.Request{Kinds: model.Kinds()})).Err())

	execStatements(t, restored.db, "INSERT INTO fcc_test (source, state) VALUES ('ACS_STREAM', 'ACTIVE')")
	assert.Equal(t, [][]string{{"5"}}, must(rig.QueryRows(t.Context(), restored.db, "SELECT id FROM fcc_test WHERE source = 'ACS_STREAM'")))
}
