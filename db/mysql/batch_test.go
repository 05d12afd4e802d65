package mysql_test

import (
	"database/sql"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestListsKeepEveryValue(t *testing.T) {
	database := servers.SharedMySQL(t).CreateTestDatabase(t)
	control := newMigratedControl(t, database)
	execStatements(t, database.DB, "UPDATE fcc_legacy_import SET state = 'RUNNING', claim = 'holder'")
	expected := []model.Anchor{{ID: 1, Kind: model.Speed, GroupID: math.MinInt64}}
	for i, name := range []string{"", " ", "=", "NULL", "\x00", "\u200b", "😀 ", `', ?) /*SLICE:names*/? \`} {
		expected = append(expected, model.Anchor{
			ID: int64(i + 2), Kind: model.Speed, GroupID: math.MaxInt64 - int64(i), DomainID: math.MinInt64 + int64(i),
			Name: sql.NullString{String: name, Valid: true}, DurationSeconds: sql.NullInt64{Int64: []int64{0, -1, math.MaxInt64}[i%3], Valid: true},
		})
	}
	require.NoError(t, control.InsertAnchors(t.Context(), model.Holder{Kind: model.Speed, Claim: "holder"}, expected))
	actual, err := control.ListAnchors(t.Context(), model.Speed)
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}
