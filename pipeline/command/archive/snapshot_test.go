package archive_test

import (
	"context"
	"database/sql/driver"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fccimport/fccimport/pipeline/command/archive"
	"github.com/fccimport/fccimport/pipeline/errcode"
	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

// editedControl applies one SQL-like edit to a control table: it sets column in the latency rows whose
// keyColumn has the value key, or deletes them if column is empty.
type editedControl struct {
	store.SnapshotReader
	tableName, keyColumn, key, column string
	value                             driver.Value
}

func (e editedControl) ReadControlTable(ctx context.Context, spec store.ControlTable) (*table.Batch, error) {
	batch, err := e.SnapshotReader.ReadControlTable(ctx, spec)
	if err != nil || spec.Name != e.tableName {
		return batch, err
	}
	edited := table.NewBatch(batch.Columns)
	for _, row := range batch.ListRows() {
		var values []driver.Value
		for _, column := range batch.Columns {
			values = append(values, row.Get(column.Name))
		}
		if row.GetText(e.keyColumn) == e.key && e.column == "" {
			continue
		} else if row.GetText(e.keyColumn) == e.key {
			values[table.FindColumn(batch.Columns, e.column)] = e.value
		}
		edited.Append(values)
	}
	return edited, nil
}

func (f *fixture) listChanges() string {
	return fmt.Sprint(must(f.ListUnexplainedChanges(f.t.Context())))
}

func (f *fixture) addException(resultID int64) {
	state := must(f.control.ListImportStates(f.t.Context()))[1]
	exception := model.Exception{ResultID: resultID, Type: model.Excluded, Added: model.AuditInfo{By: "dba", Reason: "junk"}}
	require.NoError(f.t, f.control.InsertExceptions(f.t.Context(), &state, []model.Exception{exception}))
}

func TestEditsOfControlRecordsAreFoundEvenAfterALaterPass(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(3)
		f.importBefore(5)
		f.addException(99)
		f.update()
		for _, hasLaterPass := range []bool{false, true} {
			f.Snapshots = f.control
			if hasLaterPass {
				f.importBefore(8)
				f.addException(98)
			}
			require.Equal(t, "[]", f.listChanges())
			for expected, edit := range map[string]editedControl{
				`fcc_test (id 1) was changed; name is "Forged", archived as "Study"`: {nil, "fcc_test", "id", "1", "name", "Forged"},
				"fcc_test_device (test_id 1, cpe_id 5) was removed":                  {nil, "fcc_test_device", "cpe_id", "5", "cpe_id", int64(6)},
				`model is null, archived as "Hub"`:                                   {nil, "fcc_test_device", "cpe_id", "5", "model", nil},
				"fcc_activation (id 2) was removed":                                  {nil, "fcc_activation", "id", "2", "", nil},
				"domain_id is 8, archived as 7":                                      {nil, "fcc_activation", "id", "2", "domain_id", int64(8)},
				`added_reason is "forged", archived as "junk"`:                       {nil, "fcc_legacy_exception", "id", "1", "added_reason", "forged"},
				"fcc_legacy_exception (id 1) was removed":                            {nil, "fcc_legacy_exception", "id", "1", "", nil},
				"fcc_legacy_exception (id 7) was added":                              {nil, "fcc_legacy_exception", "id", "1", "id", int64(7)},
				"withdrawn_at is":                                                    {nil, "fcc_legacy_exception", "id", "1", "withdrawn_at", "1999-01-01 00:00:00.000"},
				"rows_imported is 1, archived as 2":                                  {nil, "fcc_legacy_pass", "pass_id", "2", "rows_imported", int64(1)},
				"rows_lost is 1, archived as 0":                                      {nil, "fcc_legacy_pass", "pass_id", "4", "rows_lost", int64(1)},
				"fcc_legacy_pass (pass_id 2) was removed":                            {nil, "fcc_legacy_pass", "pass_id", "2", "", nil},
				`recorded_zone is "Asia/Tokyo"`:                                      {nil, "fcc_legacy_import", "kind", "LATENCY", "recorded_zone", "Asia/Tokyo"},
			} {
				edit.SnapshotReader = f.control
				f.Snapshots = edit
				assert.Contains(t, f.listChanges(), expected)
			}
		}
	})
}

func TestOnlyAPassExplainsAChangedSummaryOrWatermark(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(5)
		f.update()
		f.Snapshots = editedControl{f.control, "fcc_activation", "id", "1", "device_count", int64(9)}
		assert.Contains(t, f.listChanges(), "device_count is 9, archived as 1")
		f.Snapshots = editedControl{f.control, "fcc_legacy_import", "kind", "LATENCY", "watermark_day", nil}
		assert.Contains(t, f.listChanges(), "watermark_day is null")
	})
}

func TestAnUpdateSnapshotsAnEditOnlyOnceItIsAccepted(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.importBefore(3)
		f.update()
		f.Snapshots = editedControl{f.control, "fcc_test", "id", "1", "name", "Renamed"}
		_, err := f.tryUpdate(archive.Options{})
		require.ErrorIs(t, err, errcode.ControlRecordsChanged)
		assert.Equal(t, 1, must(f.LoadHead()).Number)

		must(f.tryUpdate(archive.Options{AcceptChanges: true, Audit: model.AuditInfo{By: "dba", Reason: "typo"}}))
		expected := model.ArchiveAcceptance{By: "dba", Reason: "typo", Findings: []string{`fcc_test (id 1) was changed; name is "Renamed", archived as "Study"`}}
		assert.Equal(t, &expected, must(f.LoadHead()).Accepted)
		assert.Equal(t, "[]", f.listChanges())
	})
}
