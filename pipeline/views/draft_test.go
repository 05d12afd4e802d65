package views

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
)

// newTable builds a table from space-separated name:class pairs. The first column is its unique key.
func newTable(name, columns string) Table {
	classes := map[string]Class{"": Integer, "real": Fractional, "text": Text, "char": PaddedText, "date": DateTime}
	table := Table{Name: name, CaseInsensitive: name == strings.ToUpper(name)}
	for i, column := range strings.Fields(columns) {
		name, class, _ := strings.Cut(column, ":")
		table.Columns = append(table.Columns, Column{Name: name, CaseInsensitive: true, Type: class, Class: classes[class], Indexed: i == 0, Unique: i == 0})
	}
	return table
}

// newCatalog returns the expected schema without droppedTables and with addedTables.
func newCatalog(dialect Dialect, droppedTables string, addedTables ...Table) Catalog {
	catalog := Catalog{Dialect: dialect, Schema: "ftacs", Tables: addedTables}
	for _, expected := range ListExpectedTables(model.Kinds()) {
		var columns []string
		for _, column := range expected.Columns {
			columns = append(columns, column.Name+map[Requirement]string{RequireText: ":text", RequireDate: ":date"}[column.Requirement])
		}
		if !slices.Contains(strings.Fields(droppedTables), expected.Name) {
			catalog.Tables = append(catalog.Tables, newTable(expected.Name, strings.Join(columns, " ")))
		}
	}
	return catalog
}

func TestNothingIsDraftedForTheExpectedSchema(t *testing.T) {
	draft := GenerateDraft(newCatalog(MySQL, "", newTable("cpe_old", "id serial:text product_class_id")))
	assert.Equal(t, "-- Every table is as expected, so no views file is needed.\n", draft)
}

func TestLetterCaseAndPaddingNeedNoConfirmation(t *testing.T) {
	mysql := mustReadFile(t, MySQL, GenerateDraft(newCatalog(MySQL, "cpe", newTable("Cpe", "ID Serial:text productClassId"))))
	assert.Equal(t, "FROM (SELECT\n  t.ID AS id,\n  t.Serial AS serial,\n  t.productClassId AS product_class_id\nFROM `Cpe` t)", mysql.Apply("FROM cpe"))
	oracle := mustReadFile(t, Oracle, GenerateDraft(newCatalog(Oracle, "cpe", newTable("CPE", "ID SERIAL:char product_class_id"))))
	assert.Equal(t, "FROM (SELECT\n  t.ID AS id,\n  RTRIM(t.SERIAL) AS serial,\n  t.\"product_class_id\" AS product_class_id\nFROM CPE t)", oracle.Apply("FROM cpe"))
}

func TestEveryGuessMustBeConfirmed(t *testing.T) {
	draft := GenerateDraft(newCatalog(MySQL, "ug_fcc ug_fcc_latency_result ug_fcc_speed_result ug_reactivate",
		newTable("audit_log", "id created:date message:text"),
		newTable("bad\n-- name: cpe", "id serial:text"),
		newTable("speed_tests", "id campaign_id serial:text direction:text started:date finished:date kbps:real bytes tier:real host:text status"),
		newTable("ping_results", "result_no campaign_id device_sn:text tested_at:date rtt_ms:real sent received outcome:text no`tes:text")))
	_, err := Read(strings.NewReader(draft), MySQL)
	require.ErrorIs(t, err, errcode.ViewsUnconfirmed)
	assert.Contains(t, draft, "-- Tables that are not used: audit_log\n")
	assert.Contains(t, draft, "unless a view maps them to a result column: no`tes\n")
	assert.Contains(t, draft, "  t.rtt_ms AS latency,  -- GUESS: matched by its name and type; it must hold milliseconds\n")
	assert.Contains(t, draft, "  t.bytes AS bytes,\n")

	file := mustReadFile(t, MySQL, regexp.MustCompile(`-- GUESS.*`).ReplaceAllString(draft, ""))
	getViewSQL := func(table string) string {
		found, _ := file.FindView(table)
		return strings.Join(strings.Fields(found.Select), " ")
	}
	assert.Equal(t, "SELECT t.result_no AS id, t.campaign_id AS ug_id, t.device_sn AS serial, t.tested_at AS start_date, NULL AS target, t.outcome AS status, "+
		"t.rtt_ms AS latency, t.sent AS packets_sent, t.received AS packets_received, NULL AS tier, t.`no``tes` FROM `ping_results` t", getViewSQL("ug_fcc_latency_result"))
	assert.Equal(t, "SELECT t.id AS id, t.campaign_id AS ug_id, t.serial AS serial, t.started AS start_date, t.host AS target, t.status AS status, "+
		"CASE UPPER(SUBSTR(t.direction, 1, 1)) WHEN 'D' THEN 1 WHEN 'U' THEN 2 END AS type, t.finished AS end_date, t.kbps AS speed, t.bytes AS bytes, "+
		"CONCAT(t.tier, '') AS tier FROM `speed_tests` t", getViewSQL("ug_fcc_speed_result"))
	assert.Equal(t, "SELECT 0 AS id, NULL AS ug_id, NULL AS expression FROM dual WHERE 1 = 0", getViewSQL("ug_reactivate"))
	assert.False(t, file.ReadsTable("ug_fcc"))
	assert.Empty(t, getViewSQL("cpe"))
}

func TestTraceID(t *testing.T) {
	catalog := Catalog{Schema: "FTACS", Tables: []Table{newTable("PINGS", "NO ID TASK"), newTable("TASKS", "ID UG"), {Name: "SEEN", IsView: true}}}
	unique := IDOrigin{Known: true, Unique: true}
	unknown := IDOrigin{}
	for view, expected := range map[string]IDOrigin{
		"SELECT no AS id, COALESCE(task, 1) ug_id FROM pings WHERE no > 5":        unique,
		`SELECT t.ug, p."NO" id FROM tasks t JOIN ftacs.pings p ON p.task = t.id`: unique,
		"SELECT tasks.* FROM pings LEFT JOIN tasks ON 1 = 1":                      unique,
		"SELECT no id, (SELECT MAX(ug) FROM tasks GROUP BY id) FROM pings":        unique,
		"SELECT no id FROM pings UNION ALL SELECT id FROM tasks":                  unique,
		"(SELECT no id, 1 FROM pings) UNION ALL (SELECT task, id FROM pings)":     {Known: true, NoIndexReason: "no index begins with PINGS.TASK"},
		"SELECT id FROM (SELECT no id FROM pings UNION ALL SELECT id FROM tasks)": {HasUnsplitUnion: true},
		"SELECT * FROM pings":                                                            {Known: true, NoIndexReason: "no index begins with PINGS.ID"},
		"SELECT p.id FROM tasks t, pings p":                                              {Known: true, NoIndexReason: "no index begins with PINGS.ID"},
		"SELECT no + 1 AS id FROM pings":                                                 {NoIndexReason: "its id is an expression, and not a plain column"},
		"SELECT id FROM tasks UNION ALL SELECT TO_NUMBER(no) id FROM pings":              {NoIndexReason: "its id is an expression, and not a plain column"},
		"SELECT DISTINCT no AS id FROM pings":                                            {NoIndexReason: "it has DISTINCT"},
		"SELECT no AS id, RANK() OVER (ORDER BY task) FROM pings":                        {NoIndexReason: "it has OVER"},
		"SELECT no id FROM pings UNION SELECT id FROM tasks":                             {NoIndexReason: "it has UNION"},
		"SELECT id FROM seen":                                                            unknown,
		"SELECT id FROM other.tasks":                                                     unknown,
		"SELECT id FROM (SELECT id FROM tasks)":                                          unknown,
		"WITH tasks AS (SELECT no + 1 AS id FROM pings) SELECT id FROM tasks ORDER BY 1": unknown,
	} {
		assert.Equal(t, expected, mustReadFile(t, Oracle, "-- name: cpe\n"+view).TraceID("cpe", catalog), view)
	}
}
