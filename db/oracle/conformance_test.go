package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/legacy"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

func TestSourceConformance(t *testing.T) {
	storetest.TestSource(t, func(t *testing.T, fixture storetest.Fixture) store.Source {
		return newLegacySchema(t, fixture.Tables()...).openSource()
	})
}

func TestControlConformance(t *testing.T) {
	storetest.TestControl(t, func(t *testing.T) storetest.ControlStore {
		control := newSchema(t).openMigratedControl()
		execStatements(t, control.db, storetest.LiveCampaign...)
		return control
	})
}

func TestInspectReportsMissingColumnsAndGrants(t *testing.T) {
	s := newLegacySchema(t, legacy.Data{}.Tables()...)
	s.alterTables("ALTER TABLE ug_fcc_speed_result DROP COLUMN bytes", "ALTER TABLE ug_fcc_latency_result MODIFY latency DATE", "DROP TABLE cpe")
	findings, err := s.openSource().Inspect(t.Context(), model.Kinds())
	require.NoError(t, err)
	// H2 reports a DATE column as TIMESTAMP.
	assert.Regexp(t, `^the table cpe does not exist.*GRANT SELECT ON "\w+".cpe TO "\w+";.*bytes is missing.*latency has the type (DATE|TIMESTAMP)`, inspect.JoinFailures(findings))
	assert.Contains(t, findings[len(findings)-1].Message, "can only read")

	findings, err = closeOnCleanup(t, newSource(s.owner, s.name)).Inspect(t.Context(), model.Kinds())
	require.NoError(t, err)
	assert.Contains(t, findings[len(findings)-1].Message, "can write")

	s.openMigratedControl()
	findings, err = closeOnCleanup(t, newControl(s.reader, s.name)).Inspect(t.Context(), model.Kinds())
	require.NoError(t, err)
	assert.Regexp(t, `GRANT (SELECT, )?INSERT, UPDATE ON "\w+".fcc_test TO "\w+";`, inspect.JoinFailures(findings))
}
