package mysql_test

import (
	"database/sql"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/db/mysql"
	"github.com/fccimport/fccimport/dev/rig"
	"github.com/fccimport/fccimport/dev/servers"
	"github.com/fccimport/fccimport/dev/storetest"
	"github.com/fccimport/fccimport/migrations"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/inspect"
	"github.com/fccimport/fccimport/pipeline/model"
)

func execStatements(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func newMigratedControl(t *testing.T, database *servers.Database) *mysql.Control {
	t.Helper()
	control := servers.Open(t, database.Admin, mysql.OpenControl)
	require.NoError(t, control.Migrate(t.Context()))
	require.NoError(t, control.CheckReady(t.Context()))
	return control
}

func TestSecondMigrationResumesAfterAnyStatement(t *testing.T) {
	storetest.TestInterruptedUpgrade(t, migrations.MySQL, 1, func(t *testing.T, statements []string) storetest.ControlStore {
		database := servers.SharedMySQL(t).CreateTestDatabase(t)
		execStatements(t, database.DB, statements...)
		control := newMigratedControl(t, database)
		tables, err := rig.QueryRows(t.Context(), database.DB, "SHOW TABLES LIKE '%ordinal'")
		require.NoError(t, err)
		assert.Empty(t, tables)
		return control
	})
}

func TestUpgradeScriptRunsWithSafeUpdates(t *testing.T) {
	database := servers.SharedMySQL(t).CreateTestDatabase(t)
	releasedStatements, upgrade := storetest.BuildReleasedSchema(t, migrations.MySQL)
	execStatements(t, database.DB, releasedStatements...)
	control := servers.Open(t, database.CreateTestAccount(t, servers.MySQLWriter), mysql.OpenControl)
	_, err := control.ListImportStates(t.Context())
	require.Equal(t, "00002_add_exceptions_and_undo.sql", errcode.Find(err).Name, err)

	require.ErrorIs(t, control.Migrate(t.Context()), errcode.MigrationDenied)

	execStatements(t, database.DB, "SET sql_safe_updates = 1;\n"+strings.Join(upgrade, ";\n"))
	findings, err := control.Inspect(t.Context(), model.Kinds())
	require.NoError(t, err)
	require.NoError(t, inspect.JoinFailures(findings))
	storetest.RequireUpgraded(t, control)
}

func TestInspectValidatesPlatformTables(t *testing.T) {
	for alteration, expected := range map[string]string{
		"fcc_activation DROP KEY fcc_activation_window_uk":                                                        `FAIL fcc_activation has no unique key on \(test_id, legacy_window_start\).* ALTER TABLE fcc_activation ADD UNIQUE`,
		"fcc_activation DROP KEY fcc_activation_window_uk, ADD UNIQUE (test_id, legacy_window_start, started_at)": "FAIL fcc_activation has no unique key",
		"fcc_activation DROP KEY fcc_activation_window_uk, ADD UNIQUE (legacy_window_start, test_id)":             "",
		"fcc_activation ADD UNIQUE KEY commands (test_id, command_seq)":                                           "FAIL the unique key commands of fcc_activation",
		"fcc_activation DROP COLUMN device_count":                                                                 "FAIL the column fcc_activation.device_count is missing",
		"fcc_activation MODIFY legacy_window_start DATE":                                                          "FAIL .*legacy_window_start has the type date",
		"fcc_activation MODIFY started_at DATETIME(3) NOT NULL":                                                   "FAIL .*started_at is NOT NULL",
		"fcc_activation MODIFY finished_at DATETIME":                                                              "WARN .*finished_at .* would round",
		"fcc_test DROP KEY fcc_test_legacy_uk, ADD KEY (legacy_ug_id, legacy_result_kind)":                        "FAIL fcc_test has no unique key",
		"fcc_test MODIFY id BIGINT NOT NULL":                                                                      "WARN .*fcc_test.id has no counter",
		"fcc_test ADD COLUMN owner INT NOT NULL":                                                                  "WARN .*fcc_test.owner is NOT NULL and has no default",
		"fcc_test ADD COLUMN owner INT NOT NULL DEFAULT 0, ADD COLUMN uuid CHAR(36) UNIQUE":                       "",
		"fcc_test CHANGE name NAME VARCHAR(1000) CHARACTER SET latin1":                                            "WARN .*fcc_test.name cannot hold every text",
		"fcc_test_device DROP PRIMARY KEY":                                                                        "FAIL fcc_test_device has no unique key",
	} {
		t.Run(alteration, func(t *testing.T) {
			database := servers.SharedMySQL(t).CreateTestDatabase(t)
			newMigratedControl(t, database)
			execStatements(t, database.DB, "ALTER TABLE "+alteration)
			control := servers.Open(t, database.CreateTestAccount(t, servers.MySQLWriter), mysql.OpenControl)
			findings, err := control.Inspect(t.Context(), model.Kinds())
			require.NoError(t, err)
			var actual []string
			for _, finding := range findings {
				if finding.Level != inspect.OK && strings.Contains(finding.Message, "fcc_") {
					actual = append(actual, string(finding.Level)+" "+finding.Message+" "+finding.Fix)
				}
			}
			require.Len(t, actual, min(len(expected), 1), actual)
			assert.Regexp(t, "^"+expected, strings.Join(actual, ""))
			assert.Equal(t, strings.HasPrefix(expected, "FAIL"), control.CheckTables(t.Context()) != nil)
		})
	}
}

func TestControlConformanceWithRestrictiveServerSettings(t *testing.T) {
	server := servers.StartPrivateMySQL(t, servers.MySQLOptions{Arguments: []string{
		"--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT", "--sync-binlog=0", "--transaction-isolation=READ-COMMITTED",
	}})
	execStatements(t, server.DB, "SET GLOBAL sql_safe_updates = 1", "SET GLOBAL innodb_flush_log_at_trx_commit = 2")
	listUnsyncedVariables := func() (variables []string) {
		findings, err := newMigratedControl(t, server.CreateTestDatabase(t)).Inspect(t.Context(), model.Kinds())
		require.NoError(t, err)
		for _, finding := range findings {
			if match := regexp.MustCompile(`does not sync each commit \((\w+)`).FindStringSubmatch(finding.Message); match != nil {
				variables = append(variables, match[1])
			}
		}
		return variables
	}
	storetest.TestControl(t, func(t *testing.T) storetest.ControlStore {
		database := server.CreateTestDatabase(t)
		control := newMigratedControl(t, database)
		execStatements(t, database.DB, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; "+strings.Join(storetest.LiveCampaign, ";"))
		return control
	})
	assert.Equal(t, []string{"innodb_flush_log_at_trx_commit", "sync_binlog"}, listUnsyncedVariables())
	execStatements(t, server.DB, "SET GLOBAL sync_binlog = 1", "SET GLOBAL innodb_flush_log_at_trx_commit = 1")
	assert.Empty(t, listUnsyncedVariables())
}
