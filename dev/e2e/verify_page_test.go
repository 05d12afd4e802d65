package e2e

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
)

func (s *testEnv) renderAuditPage(code int, args ...string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "report.html")
	s.runCommand(code, append([]string{"verify", "--kind", "latency", "--html", path}, args...)...)
	return string(must(os.ReadFile(path))(s.t))
}

// runPageQueries executes the source and target SQL statements embedded in page.
func (s *testEnv) runPageQueries(page string) (sourceRows, targetRows []string) {
	s.t.Helper()
	extractStatement := func(side string) string {
		match := regexp.MustCompile(`(?s)<pre class="` + side + `-sql">(.*?);</span><wbr></pre>`).FindStringSubmatch(page)
		require.NotNil(s.t, match, side)
		return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(match[1], ""))
	}
	return s.queryLines(s.source.DB, extractStatement("source")), s.queryLines(s.Target.DB, extractStatement("target"))
}

func TestAuditPage(t *testing.T) {
	t.Parallel()
	const markup = `<script>alert(1)</script>`
	s := newEnvWithSQL(t, insertThreeMonths, "INSERT INTO update_group (id, name) VALUES (1, 'Study area "+markup+"'), (2, 'Other')",
		insertLatency+"(7, 1, '', '2024-04-12')", "RENAME TABLE ug_fcc_latency_result TO pings")
	viewsPath := filepath.Join(t.TempDir(), "views.sql")
	require.NoError(t, os.WriteFile(viewsPath, []byte("-- name: ug_fcc_latency_result\n-- "+markup+"\n"+
		"SELECT id, ug_id, serial, start_date, latency, packets_sent, packets_received, tier, target, status FROM pings;\n"), 0o600))
	s.Client = s.With(rig.Settings{"FCC_SOURCE_VIEWS_FILE": viewsPath})
	s.runCommand(0, "exception", "add", "--kind", "latency", "--id", "7", "--reason", "junk "+markup)
	s.startServer().completePass("/start?before=2024-06-01")

	page := s.renderAuditPage(0)
	for _, report := range []string{page, s.runCommand(0, "verify").Stdout} {
		assert.Contains(t, report, "so what that changes or omits is not seen")
	}
	_, body, _ := strings.Cut(page, "</head>")
	text := html.UnescapeString(regexp.MustCompile(`(\s*<[^>]*>)+\s*`).ReplaceAllString(body, "|"))
	for _, expected := range []string{
		"|Passed, apart from what is listed here|Latency tests: exact apart from", "|Excused:|1 excluded row.|",
		"Source|mysql://" + s.SourceLogin.Addr + "/" + s.SourceLogin.Database + "|", s.TargetLogin.Addr + "/" + s.TargetLogin.Database + "|", rig.Zone,
		"In both the source and ClickHouse|5|Missing from ClickHouse|0|Not imported: dated 2024-06-01 or later|1|Unreadable|0|" +
			"Excluded by an exception|1|Total in the source|7|",
		"Study area " + markup + "|ug_id 1, test_id 1|", "|2024-04|2|2|Equal|", "|All|4|4|Other|", "|COMPLETED|the first|2024-06-01|",
		", database " + s.ControlLogin.User, "|Source id|7: serial is unreadable|", "junk " + markup,
		"Views file|-- name: ug_fcc_latency_result\n-- " + markup,
	} {
		assert.Contains(t, text, expected)
	}
	for _, forbiddenText := range []string{"<script", "src=", `href="http`, s.SourceLogin.User, s.SourceLogin.Password[5:], s.ControlLogin.Password[5:], s.TargetLogin.Password[5:]} {
		assert.NotContains(t, page, forbiddenText)
	}
	sourceRows, targetRows := s.runPageQueries(page)
	expected := []string{"1|2024|4|2", "1|2024|5|2", "2|2024|4|1"}
	assert.Equal(t, [][]string{expected, expected}, [][]string{sourceRows, targetRows})
	sourceRows, targetRows = s.runPageQueries(s.renderAuditPage(0, "--campaign", "1", "--from", "2024-04-30", "--before", "2024-05-06"))
	expected = []string{"1|2024|4|1", "1|2024|5|1"}
	assert.Equal(t, [][]string{expected, expected}, [][]string{sourceRows, targetRows})

	s.execInSource("UPDATE pings SET target = '" + markup + "' WHERE id = 4")
	page = s.renderAuditPage(1)
	assert.Contains(t, page, "Failed: the copy is not proved exact")
	assert.Contains(t, html.UnescapeString(page), `target: source "`+markup+`", stored null`)
	assert.NotContains(t, page, "<script")
	assert.Contains(t, s.runCommand(2, "verify", "--html", filepath.Join(t.TempDir(), "no", "directory.html")).Stderr, "--html")

	path := filepath.Join(t.TempDir(), "filed.html")
	require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	s.execInSource("DROP TABLE pings")
	s.runCommand(1, "verify", "--html", path)
	assert.Equal(t, page, string(must(os.ReadFile(path))(t)), "a verification that ends in an error keeps the earlier page")
}
