package clickhouse

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/dev/rig"
)

func TestManualDropsOnlyCopies(t *testing.T) {
	blocks, err := rig.ReadManualSQL("../../docs/clickhouse.md", "Duplicates")
	require.NoError(t, err)
	statements := slices.Concat(blocks...)
	const columns = "source, legacy_result_id, pass_id, serial"
	expected := [][]string{
		{"ACS_STREAM", "2", "0", "live"}, {"ACS_STREAM", "2", "0", "live"},
		{"LEGACY_ETL", "1", "1", "single"}, {"LEGACY_ETL", "2", "1", "restored"}, {"LEGACY_ETL", "3", "5", "refilled"},
		{"LEGACY_ETL", "4", "1", "one test"}, {"LEGACY_ETL", "4", "5", "another test"},
	}
	// A client that ignores errors goes on after a failed statement. The DBA then repeats the steps. Index -1 fails none.
	for failedIndex := -1; failedIndex < len(statements); failedIndex++ {
		database := newMigratedDatabase(t)
		execStatements(t, database.DB, "INSERT INTO fcc_result_latency ("+columns+`) VALUES
			('ACS_STREAM', 2, 0, 'live'), ('ACS_STREAM', 2, 0, 'live'), ('LEGACY_ETL', 1, 1, 'single'),
			('LEGACY_ETL', 2, 1, 'restored'), ('LEGACY_ETL', 2, 1, 'restored'), ('LEGACY_ETL', 2, 1, 'restored'),
			('LEGACY_ETL', 3, 5, 'refilled'), ('LEGACY_ETL', 3, 1, 'refilled'), ('LEGACY_ETL', 4, 1, 'one test'), ('LEGACY_ETL', 4, 5, 'another test')`,
			"ALTER TABLE fcc_result_latency UPDATE send_by = '2020-01-01 00:00:00' WHERE 1 SETTINGS mutations_sync = 1")
		if failedIndex < 0 {
			execStatements(t, database.DB, statements...)
		} else {
			for _, statement := range slices.Concat(statements[:failedIndex], statements[failedIndex+1:], statements) {
				_, _ = database.DB.ExecContext(t.Context(), statement) // Some fail because of the missing step.
			}
		}
		rows, err := rig.QueryRows(t.Context(), database.DB, "SELECT "+columns+" FROM fcc_result_latency ORDER BY "+columns)
		require.NoError(t, err)
		assert.Equal(t, expected, rows, "statement %d failed", failedIndex)
	}
}
