package compare_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fccimport/fccimport/pipeline/compare"
	"github.com/fccimport/fccimport/pipeline/model"
)

func TestHashDistinguishesFieldBoundaries(t *testing.T) {
	newText := func(text string) sql.NullString { return sql.NullString{String: text, Valid: true} }
	indexesByHash := map[compare.Hash]int{}
	for index, values := range []model.StoredValues{
		{},
		{Serial: "ab"},
		{Serial: "a", Target: newText("b")},
		{Target: newText("ab")},
		{Target: newText("")},
		{SpeedTier: newText("ab")},
		{Status: model.NewNullInt64(0)},
		{Status: model.NewNullInt64(1)},
		{Status: model.NewNullInt64(1 << 32)},
		{PacketsSent: model.NewNullInt64(1)},
		{PacketsReceived: model.NewNullInt64(1)},
	} {
		hash := compare.HashValues(&values)
		assert.NotContains(t, indexesByHash, hash, "values %d", index)
		indexesByHash[hash] = index
	}
}

func TestHashIgnoresContentOfNull(t *testing.T) {
	nulls := model.StoredValues{Status: sql.NullInt64{Int64: 1}, Target: sql.NullString{String: "a"}}
	assert.Equal(t, compare.HashValues(new(model.StoredValues)), compare.HashValues(&nulls))
}
