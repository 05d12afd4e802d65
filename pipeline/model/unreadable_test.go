package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnreadableRowsWithoutLimitRetainLowestIDs(t *testing.T) {
	var rows UnreadableRows
	for id := int64(100); id > 0; id-- {
		rows.Add(UnreadableRow{Table: Speed.SourceTable(), ID: id, Column: "serial"})
	}
	require.Len(t, rows.ListRetained(), MaxReportedUnreadable)
	assert.EqualValues(t, 1, rows.ListRetained()[0].ID)
	assert.EqualValues(t, 100, rows.Count)
	assert.Error(t, rows.Err(Speed))
}
