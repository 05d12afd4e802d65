package check

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/dev/memstore"
	"github.com/fccimport/fccimport/pipeline"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

// testInspector is a database whose inspection returns err.
type testInspector struct{ err error }

func (i testInspector) Inspect(context.Context, []model.Kind) ([]inspect.Finding, error) {
	return nil, i.err
}

// testSetup is a sound installation with 20 speed tests, 10 in each of the groups 1 and 2.
type testSetup struct {
	pipeline.Config
	databases Databases
	source    *memstore.Source
	rows      []model.Row
	groups    model.Groups
}

func newTestSetup(t *testing.T) *testSetup {
	t.Helper()
	s := &testSetup{source: memstore.NewSource(), databases: Databases{testInspector{}, testInspector{}, testInspector{}}}
	s.Config = pipeline.Config{Source: s.source, Control: memstore.NewControl(), Target: memstore.NewTarget(), Zone: time.UTC, SpoolDir: t.TempDir()}
	s.groups = model.Groups{Groups: []model.Group{{ID: 1}, {ID: 2}}, Durations: []model.GroupDuration{{GroupID: 1}, {GroupID: 2}}}
	start := model.NewLocalTime(time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC))
	for id := range int64(20) {
		s.rows = append(s.rows, model.Row{
			ID: id + 1, Campaign: model.NewNullInt64(1 + id%2), Serial: "a", Direction: model.DirectionFromCode(1),
			Start: start, End: start + 10*model.Second, SpeedKbps: model.NewNullInt64(8000), Bytes: model.NewNullInt64(10_000_000),
		})
	}
	return s
}

func TestRunReportsEachCauseWithItsCode(t *testing.T) {
	type result struct {
		level inspect.Level
		code  errcode.Code
	}
	for name, c := range map[string]struct {
		modify   func(*testSetup)
		expected []result
	}{
		"sound": {func(*testSetup) {}, nil},
		"server down": {
			func(s *testSetup) { s.databases.Target = testInspector{errors.New("refused")} }, []result{{inspect.Fail, errcode.DatabaseUnavailable}},
		},
		"coded server error": {
			func(s *testSetup) {
				s.databases.Source = testInspector{errcode.PreparedStatementLimit.Errorf(errcode.Values{}, "1461")}
			},
			[]result{{inspect.Fail, errcode.PreparedStatementLimit}},
		},
		"no spool directory": {
			func(s *testSetup) { s.SpoolDir = filepath.Join(s.SpoolDir, "absent") }, []result{{inspect.Fail, errcode.SpoolDirectoryUnwritable}},
		},
		"busy source": {
			func(s *testSetup) { s.ThrottleQuery = "SELECT 1"; s.source.SetBusy(true); s.rows[0].Serial = "" }, []result{{inspect.Warn, errcode.SourceBusy}},
		},
		"unreadable row": {func(s *testSetup) { s.rows[3].Serial = "" }, []result{{inspect.Fail, errcode.RowsUnreadable}}},
		"future row": {
			func(s *testSetup) { s.rows[3].Start = model.NewLocalTime(time.Now().UTC().Add(time.Hour)) }, []result{{inspect.Warn, errcode.RowsInFuture}},
		},
		"speed in Mbps": {func(s *testSetup) {
			for i := range s.rows {
				s.rows[i].SpeedKbps.Int64 = 8
			}
		}, []result{{inspect.Warn, errcode.SpeedUnitWrong}}},
		"half of the rows in a deleted group": {func(s *testSetup) { s.groups.Groups = s.groups.Groups[1:] }, nil},
		"most rows in no group": {
			func(s *testSetup) { s.groups.Groups = s.groups.Groups[1:]; s.rows[1].Campaign.Int64 = 7 }, []result{{inspect.Fail, errcode.GroupsUnmatched}},
		},
		"tasks of other groups": {
			func(s *testSetup) { s.groups.Durations = []model.GroupDuration{{GroupID: 8}, {GroupID: 9}} }, []result{{inspect.Warn, errcode.TasksUnmatched}},
		},
		"no task of the kind":   {func(s *testSetup) { s.groups.Durations = nil }, []result{{inspect.Warn, errcode.TasksUnmatched}}},
		"tasks declared absent": {func(s *testSetup) { s.groups.Durations = nil; s.groups.HasNoTaskTables = true }, nil},
		"yearly table and extra column": {
			func(s *testSetup) {
				s.source.SetCoverage(model.Speed, model.SourceCoverage{UnreadTables: []string{"t_2022"}, UncopiedColumns: []string{"t.jitter"}})
			},
			[]result{{inspect.Warn, errcode.SourceTablesUnread}, {inspect.Warn, errcode.SourceColumnsUncopied}},
		},
		"id in two branches": {func(s *testSetup) { s.source.SetSecondBranch(model.Speed, -5, 17) }, []result{{inspect.Fail, errcode.SourceIDDuplicated}}},
	} {
		s := newTestSetup(t)
		c.modify(s)
		s.source.PutRows(model.Speed, s.rows...)
		s.source.SetGroups(model.Speed, s.groups)
		var actual []result
		for _, finding := range Run(t.Context(), s.Config, s.databases, model.Kinds()) {
			assert.NotEmpty(t, finding.Code, finding.Message)
			if finding.Level != inspect.OK {
				actual = append(actual, result{finding.Level, finding.Code})
			}
		}
		assert.Equal(t, c.expected, actual, name)
	}
}
