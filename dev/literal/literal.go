// Package literal constructs the values that tests compare.
package literal

import (
	"database/sql"
	"testing"
	"time"
	_ "time/tzdata" // for systems without a time zone database

	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/model"
)

// Text returns a valid sql.NullString, even if s is empty.
func Text(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }

// UTC parses text in the layout "2006-01-02 15:04:05.000", or a prefix of it, as UTC.
func UTC(text string) time.Time {
	const midnight = "0001-01-01 00:00:00.000"
	t, err := time.Parse(time.DateTime, text+midnight[len(text):])
	if err != nil {
		panic(err)
	}
	return t
}

// LocalTime parses text in the same layout as UTC and returns a model.LocalTime.
func LocalTime(text string) model.LocalTime { return model.NewLocalTime(UTC(text)) }

// Zone loads the time zone name, or fails the test.
func Zone(t testing.TB, name string) *time.Location {
	t.Helper()
	location, err := model.LoadZone(name)
	require.NoError(t, err)
	return location
}
