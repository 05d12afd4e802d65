package mysql

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThrottleQuery(t *testing.T) {
	source := newLegacyDatabase(t).openSource("")
	for query, expected := range map[string]bool{
		"SELECT 0": false, "select 1;": true, "SELECT 0.001": true, "SELECT -0.5": false, "SELECT NULL": false, "SELECT '3', 'why?'": true,
		"SELECT id FROM cpe": false, "SELECT 0 UNION SELECT 2 UNION SELECT -1": true,
	} {
		busy, err := source.IsBusy(t.Context(), query)
		require.NoError(t, err, query)
		assert.Equal(t, expected, busy, query)
	}
	for _, invalidQuery := range []string{"SELECT 'ON'", "SELECT * FROM nowhere", "DO 1", "SELECT 1; SELECT 2"} {
		_, err := source.IsBusy(t.Context(), invalidQuery)
		assert.Error(t, err, invalidQuery)
	}
}

func TestDocumentedThrottleQueries(t *testing.T) {
	page, err := os.ReadFile("../../docs/throttle.md")
	require.NoError(t, err)
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	threadsQuery := queries[0][1]
	lagQuery := queries[1][1]
	hoursQuery := queries[2][1]
	fixture := newLegacyDatabase(t, "CREATE TABLE heartbeat (ts VARCHAR(26))")
	isBusyAt := func(query, timestamp string) bool {
		now, err := time.Parse(time.DateTime, timestamp)
		require.NoError(t, err)
		busy, err := fixture.openSource("", "time_zone", "'+00:00'", "timestamp", fmt.Sprint(now.Unix())).IsBusy(t.Context(), query)
		require.NoError(t, err, query)
		return busy
	}
	for timestamp, expected := range map[string]bool{"2024-05-03 07:59:59": false, "2024-05-03 08:00:00": true, "2024-05-03 17:59:59": true, "2024-05-03 18:00:00": false, "2024-05-04 12:00:00": false} {
		assert.Equal(t, expected, isBusyAt(hoursQuery, timestamp), timestamp)
	}
	const noon = "2024-05-03 12:00:00"
	assert.True(t, isBusyAt(lagQuery, noon), "an empty heartbeat table must count as busy")
	fixture.execStatements("INSERT INTO heartbeat VALUES ('2024-05-03T11:59:56.000120')")
	assert.False(t, isBusyAt(lagQuery, noon))
	assert.True(t, isBusyAt(lagQuery, "2024-05-03 12:00:03"))

	var version string
	require.NoError(t, fixture.DB.QueryRowContext(t.Context(), "SELECT VERSION()").Scan(&version))
	if strings.Contains(version, "MariaDB") {
		threadsQuery = strings.Replace(threadsQuery, "performance_schema", "information_schema", 1)
	}
	assert.False(t, isBusyAt(threadsQuery, noon))
	assert.True(t, isBusyAt(strings.Replace(threadsQuery, "> 25", "> 0", 1), noon), "the throttle query must count as a running thread")
}
