package oracle

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/internal/sqlstore"
	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/command/check"
	"github.com/fccimport/fccimport/pipeline/command/verify"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/views"
)

func (s *schema) openSourceWithViews(viewsFile string) *Source {
	s.t.Helper()
	source := s.openSource()
	source.SetViews(must(views.Read(strings.NewReader(viewsFile), views.Oracle)))
	return source
}

func TestCustomSchemaIsImportedThroughDraftViews(t *testing.T) {
	s := newSchema(t)
	statements := servers.SplitStatements(oracleTypeReplacer.Replace(legacy.CarrierScript("TIMESTAMP(3) WITH TIME ZONE", " +00:00")))
	for _, table := range []string{"campaigns", "schedules", "devices", "speed_tests", "ping_results"} {
		if s.readerName != "" {
			statements = append(statements, "GRANT SELECT ON "+table+" TO "+s.readerName)
		}
	}
	s.alterTables(statements...)
	draft := legacy.ConfirmGuesses(views.GenerateDraft(must(s.openSource().GetCatalog(t.Context()))))
	untrimmedFindings := must(s.openSourceWithViews(strings.ReplaceAll(draft, "RTRIM", "")).InspectTables(t.Context(), nil))
	assert.Equal(t, errcode.SourceColumnPadded, untrimmedFindings[1].Code)
	require.ErrorIs(t, s.openSourceWithViews(strings.Replace(draft, "t.RESULT_NO AS id", "t.SENT AS id", 1)).CheckTables(t.Context(), model.Latency),
		errcode.SourceIDNotIndexed)

	source := s.openSourceWithViews(draft)
	control := newSchema(t).openMigratedControl()
	env := newTestEnv(t, source, control)
	allKindsRequest := pipeline.Request{Kinds: model.Kinds()}
	_, err := pipeline.NewService(env.Config).Start(t.Context(), allKindsRequest)
	require.ErrorIs(t, err, errcode.TimestampModeRequired)
	require.ErrorContains(t, err, "2023-11-05 01:30:00.000")
	require.ErrorContains(t, err, "2023-11-05 07:30:00.000")

	env.TimestampMode = model.TimestampInstant
	for _, finding := range check.Run(t.Context(), env.Config, check.Databases{Source: source, Control: control, Target: env.target}, model.Kinds()) {
		assert.Equal(t, inspect.OK, finding.Level, finding.Message)
	}
	env.runToCompletion(allKindsRequest)
	for query, expected := range legacy.CarrierRows {
		assert.Equal(t, expected, sqlstore.Map(must(rig.QueryRows(t.Context(), env.database.DB, query)), func(row []string) string { return row[0] }))
	}
	assert.Equal(t, "SN-1", must(control.ListFleetDevices(t.Context(), model.Latency))[0].Serial)
	for _, kind := range model.Kinds() {
		assert.True(t, must(verify.RunKind(t.Context(), env.Config, kind, verify.Options{})).OK, kind)
	}
}

func TestFractionalIDBetweenRangesIsReported(t *testing.T) {
	s := newLegacySchema(t, legacy.Data{}.Tables()...)
	s.alterTables("ALTER TABLE ug_fcc_latency_result ADD other NUMBER(5, 1) UNIQUE",
		"INSERT INTO ug_fcc_latency_result (id, other) VALUES (1, 1)", "INSERT INTO ug_fcc_latency_result (id, other) VALUES (2, 10.5)",
		"INSERT INTO ug_fcc_latency_result (id, other) VALUES (3, 20)")
	source := s.openSourceWithViews("-- name: ug_fcc_latency_result\nSELECT other AS id, ug_id, serial, start_date, target, status, latency, packets_sent, packets_received, tier FROM ug_fcc_latency_result")
	err := source.ReadRows(t.Context(), model.Latency, model.TimeConfig{}, []idrange.Range{{First: 1, Last: 10}, {First: 11, Last: 20}}, model.AllRowsFilter, func(*model.Row) error { return nil })
	assert.ErrorContains(t, err, "ug_fcc_latency_result, id 10.5: the column id")
}

func TestDocumentedThrottleQuery(t *testing.T) {
	query := regexp.MustCompile("SELECT .* FROM dual .*").Find(must(os.ReadFile("../../docs/throttle.md")))
	source := newSchema(t).openSource()
	for timestamp, expected := range map[string]bool{"2024-05-03 07:59:59": false, "2024-05-03 17:59:59": true, "2024-05-04 12:00:00": false} {
		busy, err := source.IsBusy(t.Context(), strings.ReplaceAll(string(query), "SYSDATE", "TIMESTAMP '"+timestamp+"'"))
		require.NoError(t, err)
		assert.Equal(t, expected, busy, timestamp)
	}
}
