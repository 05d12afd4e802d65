//go:build browser

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/pdftest"
	"github.com/fccimport/fccimport/dev/rig"
)

func TestPagePrintedStatementsRun(t *testing.T) {
	t.Parallel()
	// 80 separate exceptions make the source's statement longer than a page.
	var rows, excludedIDs []string
	for id := 10; id < 170; id += 2 {
		rows = append(rows, fmt.Sprintf("(%d, 1, 'a', '2024-04-12')", id))
		excludedIDs = append(excludedIDs, fmt.Sprint(id))
	}
	s := newEnvWithSQL(t, insertLatency+"(1, 1, 'a', '2024-04-10'), (2, 1, 'a', '2024-04-11'), (3, 1, 'a', '2024-05-11'), (4, 2, 'b', '2024-05-12'), "+
		strings.Join(rows, ", "), "RENAME TABLE ug_fcc_latency_result TO pings")
	// The view's line wraps several times. A break inside any literal would fail, or select no rows.
	condition := strings.Repeat(" AND start_date > TIMESTAMP '2020-01-01 00:00:00' AND 'a-b c-d e-f' = CONCAT('a-b ', 'c-d e-f')", 8)
	viewsPath := filepath.Join(t.TempDir(), "views.sql")
	require.NoError(t, os.WriteFile(viewsPath, []byte("-- name: ug_fcc_latency_result\n"+
		"SELECT id, ug_id, serial, start_date, latency, packets_sent, packets_received, tier, target, status FROM pings WHERE id > 0"+condition+";\n"), 0o600))
	s.Client = s.With(rig.Settings{"FCC_SOURCE_VIEWS_FILE": viewsPath})
	s.runCommand(0, "exception", "add", "--kind", "latency", "--id", strings.Join(excludedIDs, ","), "--reason", "Lab devices")
	s.runCommand(0, "run", "--before", "2024-06-01")
	s.execInSource("UPDATE pings SET latency = 7 WHERE id = 3")
	s.runCommand(0, "exception", "add", "--kind", "latency", "--id", "3", "--reason", "Corrected later")

	text := strings.Join(pdftest.PrintPages(t, s.renderAuditPage(0)), "")
	extractStatement := func(prefix string) string {
		statement := regexp.MustCompile(prefix + `[^;]*`).FindString(text)
		require.NotEmpty(t, statement, text)
		return statement
	}
	expected := []string{"1|2024|4|2", "1|2024|5|1", "2|2024|5|1"}
	assert.Equal(t, expected, s.queryLines(s.source.DB, extractStatement(`SELECT r\.ug_id`)))
	assert.Equal(t, expected, s.queryLines(s.Target.DB, extractStatement(`WITH addSeconds`)))
	assert.Regexp(t, `2024-05 +1 +1 +Exception E2 `, text)
}
