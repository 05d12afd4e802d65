package storetest

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/literal"
	"github.com/fccimport/fccimport/pipeline/idrange"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
)

const (
	// specialLatin1Text has special characters that any source can store; specialText is for any target.
	specialLatin1Text = `Ünï 'çödé' "q" \n \\ %_?:a $1 -- ;`
	specialText       = specialLatin1Text + " 测试 📡\n\t</>&\u2028."

	// bigID is not exactly representable as a float64.
	bigID = 1<<53 + 1
)

var (
	allIDs           = idrange.Range{First: math.MinInt64, Last: math.MaxInt64}
	onePage          = store.Page{Limit: 2 * store.MaxRecords}
	collidingSerials = []string{"ab1", "AB1", "áb1", "ab1 "} // equal under a default collation
)

var (
	newNullInt64   = model.NewNullInt64
	newNullString  = literal.Text
	parseUTC       = literal.UTC
	parseLocalTime = literal.LocalTime
)

// result holds the return values of a call.
type result[T any] struct {
	value T
	err   error
}

func newResult[T any](value T, err error) result[T] { return result[T]{value, err} }

// requireValue returns the value, or fails the test if the call returned an error.
func (r result[T]) requireValue(t *testing.T) T {
	t.Helper()
	require.NoError(t, r.err)
	return r.value
}

// assertEqualSlices is assert.Equal, but treats nil and empty slices as equal.
func assertEqualSlices[T any](t *testing.T, expected, actual []T, message string) {
	t.Helper()
	assert.Equal(t, append([]T{}, expected...), append([]T{}, actual...), message)
}

// assertSameElements is assert.ElementsMatch, fast enough for long lists.
func assertSameElements[T comparable](t *testing.T, expected, actual []T, message string) {
	t.Helper()
	surplus := map[T]int{}
	for _, item := range expected {
		surplus[item]--
	}
	for _, item := range actual {
		surplus[item]++
	}
	for item, count := range surplus {
		if count != 0 {
			t.Errorf("%s: expected %d items and got %d, with a surplus of %d of %+v", message, len(expected), len(actual), count, item)
			return
		}
	}
}

func newCanceledContext(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

// assertAllFailed asserts that every error in errs, keyed by method name, is non-nil.
func assertAllFailed(t *testing.T, errs map[string]error) {
	t.Helper()
	for method, err := range errs {
		assert.Error(t, err, "%s with a canceled context", method)
	}
}
