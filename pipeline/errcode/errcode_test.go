package errcode

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCodesAndValuesSurviveWrappingAndJoining(t *testing.T) {
	const first, second, absent Code = "FIRST", "SECOND", "ABSENT"
	failure := fmt.Errorf("read chunk: %w", first.Errorf(Values{Count: 3}, "stream ended: %w", io.ErrUnexpectedEOF))
	joined := errors.Join(failure, second.Conflictf(Values{PassID: 7}, "pass 7 is running"))

	require.ErrorIs(t, joined, first)
	require.ErrorIs(t, joined, second)
	require.ErrorIs(t, joined, io.ErrUnexpectedEOF)
	require.NotErrorIs(t, joined, absent)
	assert.Equal(t, Values{Count: 3}, Find(joined).Values)
	assert.Len(t, FindAll(joined), 2)
	assert.True(t, IsConflict(joined))
	assert.False(t, IsConflict(failure))
	assert.Empty(t, Find(io.EOF).Code)
}
