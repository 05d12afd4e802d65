package resultrows

import (
	"database/sql/driver"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

func TestDecoderInternsShortStringsWithoutMixingThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "a", "A", "b", strings.Repeat("x", 300)}
	decoder := NewDecoder(Format{Kind: model.Speed, TextStatus: true, Zone: time.UTC})
	values := make([]driver.Value, 11)
	values[0] = int64(1)
	for range 2000 {
		var expected []string
		for _, column := range []int{2, 4, 5, 10} {
			text := texts[random.IntN(len(texts))]
			values[column] = []byte(text)
			expected = append(expected, text)
		}
		row, err := decoder.Decode(values)
		require.NoError(t, err)
		require.Equal(t, expected, []string{row.Serial, row.Target.String, row.StatusText.String, row.SpeedTier.String})
	}
	assert.NotContains(t, decoder.internedStrings, texts[4])
	assert.NotContains(t, decoder.devices, texts[4])
}
