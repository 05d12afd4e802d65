package memstore

import (
	"context"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/fccimport/fccimport/pipeline/model"
	"github.com/fccimport/fccimport/pipeline/store"
	"github.com/fccimport/fccimport/pipeline/table"
)

var _ store.SnapshotReader = (*Control)(nil)

const passColumns = "pass_id kind:t state:t from_day:d cutoff_day:d ceiling_id started_at:d finished_at:d attempts rows_imported rows_skipped " +
	"rows_late_skipped devices_unresolved rows_lost owed_after views_hash:t "

// controlColumns has the main columns of each table, which suffice for the comparison with a snapshot but not for a restore.
var controlColumns = map[string]string{
	"fcc_legacy_import": passColumns + "recorded_zone:t recorded_reading:t watermark_day:d watermark_result_id stored_rows highest_pass_id undo_from_pass_id",
	"fcc_legacy_pass":   passColumns + "undone_by:t undone_at:d undone_reason:t",
	"fcc_legacy_exception": "id kind:t result_id exception_type:t fingerprint:t added_by:t added_at:d added_reason:t " +
		"withdrawn_by:t withdrawn_at:d withdrawn_reason:t",
	"fcc_test":            "id legacy_result_kind:t legacy_ug_id name:t domain_id duration_seconds legacy_window_seconds",
	"fcc_activation":      "id test_id domain_id legacy_window_start:d window_start_at:d window_end_at:d started_at:d finished_at:d device_count",
	"fcc_test_device":     "test_id cpe_id serial:t manufacturer:t model:t",
	"fcc_legacy_views":    "views_hash:t views_text:t",
	"fcc_legacy_task":     "id:t",
	"fcc_legacy_throttle": "id",
}

func formatTime(instant time.Time) driver.Value {
	if instant.IsZero() {
		return nil
	}
	return instant.UTC().Format(store.SnapshotTimeLayout)
}

func listAuditValues(audit model.AuditInfo) []driver.Value {
	return []driver.Value{nullIfZero(audit.By), formatTime(audit.At), nullIfZero(audit.Reason)}
}

func listPassValues(pass *model.Pass, furtherValues ...driver.Value) []driver.Value {
	return append([]driver.Value{
		pass.ID, string(pass.Kind), string(pass.State), formatLocalTime(pass.From), formatLocalTime(pass.Cutoff), toValue(pass.MaxID),
		formatTime(pass.StartedAt), formatTime(pass.FinishedAt), pass.Attempts, pass.RowsImported, pass.RowsSkipped, pass.RowsLateSkipped,
		pass.DevicesUnresolved, pass.RowsLost, toValue(pass.BacklogAfter.Total()), nullIfZero(pass.ViewsHash),
	}, furtherValues...)
}

// ReadControlTable implements [store.SnapshotReader].
func (c *Control) ReadControlTable(ctx context.Context, spec store.ControlTable) (*table.Batch, error) {
	return runQuery(ctx, &c.server, func() *table.Batch {
		batch := table.NewBatch(parseColumns(controlColumns[spec.Name]))
		c.forEachRecord(func(tableName string, values ...driver.Value) {
			if tableName == spec.Name {
				batch.Append(values)
			}
		})
		return batch
	})
}

func (c *Control) forEachRecord(visit func(tableName string, values ...driver.Value)) {
	for _, state := range c.states {
		visit("fcc_legacy_import", listPassValues(&state.Pass, nullIfZero(state.RecordedZone), nullIfZero(string(state.RecordedTimestampMode)),
			formatLocalTime(state.Watermark), toValue(state.WatermarkID), state.StoredRows, state.MaxUndonePassID, state.UndoFrom)...)
	}
	for _, pass := range c.history {
		visit("fcc_legacy_pass", listPassValues(&pass, listAuditValues(pass.Undone)...)...)
	}
	for _, exception := range c.exceptions {
		values := []driver.Value{exception.ID, string(exception.Kind), exception.ResultID, string(exception.Type), exception.Fingerprint}
		visit("fcc_legacy_exception", slices.Concat(values, listAuditValues(exception.Added), listAuditValues(exception.Withdrawn))...)
	}
	for _, anchor := range c.anchors {
		visit("fcc_test", anchor.ID, string(anchor.Kind), anchor.GroupID, toValue(anchor.Name), anchor.DomainID, toValue(anchor.DurationSeconds), int64(anchor.WindowTime))
	}
	for _, activation := range c.activations {
		visit("fcc_activation", activation.ID, activation.AnchorID, activation.DomainID, formatLocalTime(activation.Window), formatTime(activation.WindowStartAt),
			formatTime(activation.WindowEndAt), formatTime(activation.StartedAt), formatTime(activation.FinishedAt), activation.DeviceCount)
	}
	for _, device := range c.devices {
		visit("fcc_test_device", device.AnchorID, device.CPEID, device.Serial, toValue(device.Manufacturer), toValue(device.Model))
	}
	for hash, text := range c.views {
		visit("fcc_legacy_views", hash, text)
	}
}
