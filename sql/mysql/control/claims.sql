-- The claim and progress of each kind. Every statement accesses one row, or reads both.

-- name: ListImportStates :many
-- Returns the state of both kinds and the database time. Runs once per start or status request.
SELECT sqlc.embed(i), NOW(3) AS clock FROM fcc_legacy_import i ORDER BY i.kind DESC;

-- name: CompareAndSwapState :execrows
-- Acquires a free or stale claim, or updates the state under a held claim. Runs twice per batch (pending, then
-- commit) and once per phase. The revision checks reject a write that was delayed in the network.
-- stop_requested comes first because MySQL assigns from left to right.
UPDATE fcc_legacy_import
SET stop_requested = stop_requested AND claim <=> sqlc.arg(claim),
    heartbeat_at = NOW(3), claim = sqlc.arg(claim), revision = sqlc.arg(revision), state = sqlc.arg(state),
    recorded_zone = sqlc.arg(recorded_zone), watermark_day = sqlc.arg(watermark_day),
    watermark_result_id = sqlc.arg(watermark_result_id), stored_rows = sqlc.arg(stored_rows),
    phase = sqlc.arg(phase), batches = sqlc.arg(batches), cursor_second = sqlc.arg(cursor_second),
    cursor_result_id = sqlc.arg(cursor_result_id), pending_result_id = sqlc.arg(pending_result_id),
    pending_end_second = sqlc.arg(pending_end_second), pending_end_id = sqlc.arg(pending_end_id),
    pending_rows = sqlc.arg(pending_rows), pending_deadline_at = sqlc.arg(pending_deadline_at),
    row_estimate = sqlc.arg(row_estimate), rows_per_second = sqlc.arg(rows_per_second),
    pass_id = sqlc.arg(pass_id), backfill = sqlc.arg(backfill),
    source_zone = sqlc.arg(source_zone), from_day = sqlc.arg(from_day), cutoff_day = sqlc.arg(cutoff_day),
    ceiling_id = sqlc.arg(ceiling_id), started_at = sqlc.arg(started_at), finished_at = sqlc.arg(finished_at),
    attempts = sqlc.arg(attempts), rows_imported = sqlc.arg(rows_imported),
    rows_skipped = sqlc.arg(rows_skipped), rows_late_skipped = sqlc.arg(rows_late_skipped),
    tier_parse_failed = sqlc.arg(tier_parse_failed), bytes_overflow_count = sqlc.arg(bytes_overflow_count),
    devices_unresolved = sqlc.arg(devices_unresolved), rows_lost = sqlc.arg(rows_lost),
    warning_list = sqlc.arg(warning_list), last_error = sqlc.arg(last_error),
    tool_version = sqlc.arg(tool_version), sql_hash = sqlc.arg(sql_hash),
    recorded_reading = sqlc.arg(recorded_reading), source_newest = sqlc.arg(source_newest),
    rows_owed = sqlc.arg(rows_owed), rows_owed_waiting = sqlc.arg(rows_owed_waiting),
    highest_pass_id = sqlc.arg(highest_pass_id), undo_from_pass_id = sqlc.arg(undo_from_pass_id),
    phase_rows_done = sqlc.arg(phase_rows_done), phase_rows_total = sqlc.arg(phase_rows_total),
    waiting_for = sqlc.arg(waiting_for), progress_at = sqlc.arg(progress_at),
    devices_first_unresolved = sqlc.arg(devices_first_unresolved), worked_ms = sqlc.arg(worked_ms),
    owed_after = sqlc.arg(owed_after), owed_after_waiting = sqlc.arg(owed_after_waiting),
    timestamp_reading = sqlc.arg(timestamp_reading), views_hash = sqlc.arg(views_hash), configured_rate = sqlc.arg(configured_rate),
    last_error_code = sqlc.arg(last_error_code), last_error_values = sqlc.arg(last_error_values), row_ledger = sqlc.arg(row_ledger)
WHERE kind = sqlc.arg(kind)
  AND (claim = sqlc.arg(claim) AND revision >= sqlc.arg(since_revision) AND revision <= sqlc.arg(revision)
       OR revision = sqlc.arg(since_revision)
          AND (state <> 'RUNNING' OR heartbeat_at < NOW(3) - INTERVAL sqlc.arg(stale_microseconds) MICROSECOND));

-- name: RecordHeartbeat :execrows
-- Renews a claim and records progress. Runs twice per second while the claim is held.
UPDATE fcc_legacy_import
SET heartbeat_at = NOW(3), rows_per_second = sqlc.arg(rows_per_second), phase_rows_done = sqlc.arg(phase_rows_done),
    phase_rows_total = sqlc.arg(phase_rows_total), waiting_for = sqlc.arg(waiting_for), progress_at = sqlc.arg(progress_at)
WHERE kind = sqlc.arg(kind) AND claim = sqlc.arg(claim) AND state = 'RUNNING';

-- name: GetStopRequested :one
-- Reads the stop flag after each heartbeat.
SELECT stop_requested FROM fcc_legacy_import WHERE kind = sqlc.arg(kind);

-- name: RequestStop :exec
-- Sets the stop flag for the holder. Runs once per stop request.
UPDATE fcc_legacy_import SET stop_requested = TRUE WHERE kind = sqlc.arg(kind) AND state = 'RUNNING';

-- name: ReleaseStaleClaim :exec
-- Releases a claim whose heartbeat has expired. Runs once per stop request.
UPDATE fcc_legacy_import SET state = 'IDLE', claim = NULL, phase = NULL, revision = revision + 1
WHERE kind = sqlc.arg(kind) AND state = 'RUNNING'
  AND heartbeat_at < NOW(3) - INTERVAL sqlc.arg(stale_microseconds) MICROSECOND;

-- name: RequireVerification :exec
-- Records the first pass that `run` has not verified yet. Runs once per pass of `run`.
UPDATE fcc_legacy_import SET verify_from_pass_id = sqlc.arg(from_pass_id) WHERE kind = sqlc.arg(kind) AND verify_from_pass_id = 0;

-- name: ClearVerification :exec
-- Runs after `run` has verified every pass up to last_pass_id.
UPDATE fcc_legacy_import SET verify_from_pass_id = 0 WHERE kind = sqlc.arg(kind) AND pass_id = sqlc.arg(last_pass_id);
