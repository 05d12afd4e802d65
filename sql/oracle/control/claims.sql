-- The claim and progress of each kind. Every statement accesses one row, or reads both.

-- name: ListImportStates
-- Returns the state of both kinds and the database time. Runs once per start or status request.
SELECT pass_id, kind, state, backfill, source_zone, ceiling_id, attempts,
       TO_CHAR(from_day, 'YYYY-MM-DD HH24:MI:SS.FF3') AS from_day, TO_CHAR(cutoff_day, 'YYYY-MM-DD HH24:MI:SS.FF3') AS cutoff_day,
       TO_CHAR(started_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS started_at, TO_CHAR(finished_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS finished_at,
       rows_imported, rows_skipped, rows_late_skipped, tier_parse_failed, bytes_overflow_count, devices_unresolved,
       rows_lost, warning_list, last_error, tool_version, sql_hash,
       devices_first_unresolved, owed_after, owed_after_waiting, worked_ms, timestamp_reading, views_hash,
       claim, revision, stop_requested, recorded_zone, watermark_result_id, stored_rows, phase, batches, cursor_result_id,
       pending_result_id, pending_end_id, pending_rows, row_estimate, rows_per_second,
       TO_CHAR(watermark_day, 'YYYY-MM-DD HH24:MI:SS.FF3') AS watermark_day,
       TO_CHAR(cursor_second, 'YYYY-MM-DD HH24:MI:SS.FF3') AS cursor_second,
       TO_CHAR(pending_end_second, 'YYYY-MM-DD HH24:MI:SS.FF3') AS pending_end_second,
       TO_CHAR(pending_deadline_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS pending_deadline_at,
       TO_CHAR(heartbeat_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS heartbeat_at,
       TO_CHAR(SYS_EXTRACT_UTC(SYSTIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.FF3') AS clock,
       recorded_reading, rows_owed, rows_owed_waiting, highest_pass_id, undo_from_pass_id, phase_rows_done, phase_rows_total, waiting_for,
       verify_from_pass_id, TO_CHAR(source_newest, 'YYYY-MM-DD HH24:MI:SS.FF3') AS source_newest,
       TO_CHAR(progress_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS progress_at,
       configured_rate, installation_id, last_error_code, last_error_values, row_ledger
FROM fcc_legacy_import
ORDER BY kind DESC;

-- name: CompareAndSwapState
-- Acquires a free or stale claim, or updates the state under a held claim. Runs twice per batch (pending, then
-- commit) and once per phase. The revision checks reject a write that was delayed in the network.
UPDATE fcc_legacy_import
SET stop_requested = CASE WHEN claim = :claim THEN stop_requested ELSE 0 END,
    heartbeat_at = SYS_EXTRACT_UTC(SYSTIMESTAMP), claim = :claim, revision = :revision, state = :state,
    recorded_zone = :recorded_zone, watermark_result_id = :watermark_result_id, stored_rows = :stored_rows,
    phase = :phase, batches = :batches, cursor_result_id = :cursor_result_id, pending_result_id = :pending_result_id,
    pending_end_id = :pending_end_id, pending_rows = :pending_rows, row_estimate = :row_estimate,
    rows_per_second = :rows_per_second, pass_id = :pass_id, backfill = :backfill,
    source_zone = :source_zone, ceiling_id = :ceiling_id, attempts = :attempts, rows_imported = :rows_imported,
    rows_skipped = :rows_skipped, rows_late_skipped = :rows_late_skipped, tier_parse_failed = :tier_parse_failed,
    bytes_overflow_count = :bytes_overflow_count, devices_unresolved = :devices_unresolved, rows_lost = :rows_lost,
    tool_version = :tool_version, sql_hash = :sql_hash, recorded_reading = :recorded_reading,
    rows_owed = :rows_owed, rows_owed_waiting = :rows_owed_waiting, highest_pass_id = :highest_pass_id,
    undo_from_pass_id = :undo_from_pass_id, phase_rows_done = :phase_rows_done, phase_rows_total = :phase_rows_total,
    waiting_for = :waiting_for, devices_first_unresolved = :devices_first_unresolved, worked_ms = :worked_ms,
    owed_after = :owed_after, owed_after_waiting = :owed_after_waiting, timestamp_reading = :timestamp_reading,
    views_hash = :views_hash, configured_rate = :configured_rate,
    source_newest = TO_TIMESTAMP(:source_newest, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    progress_at = TO_TIMESTAMP(:progress_at, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    watermark_day = TO_TIMESTAMP(:watermark_day, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    cursor_second = TO_TIMESTAMP(:cursor_second, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    pending_end_second = TO_TIMESTAMP(:pending_end_second, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    pending_deadline_at = TO_TIMESTAMP(:pending_deadline_at, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    from_day = TO_TIMESTAMP(:from_day, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    cutoff_day = TO_TIMESTAMP(:cutoff_day, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    started_at = TO_TIMESTAMP(:started_at, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    finished_at = TO_TIMESTAMP(:finished_at, 'YYYY-MM-DD HH24:MI:SS.FF3'),
    last_error_code = :last_error_code, last_error_values = :last_error_values,
    warning_list = :warning_list, last_error = :last_error, row_ledger = :row_ledger
WHERE kind = :kind
  AND (claim = :claim AND revision >= :since_revision AND revision <= :revision
       OR revision = :since_revision
          AND (state <> 'RUNNING'
               OR heartbeat_at < SYS_EXTRACT_UTC(SYSTIMESTAMP) - NUMTODSINTERVAL(:stale_milliseconds * 0.001, 'SECOND')));

-- name: RecordHeartbeat
-- Renews a claim and records progress. Runs twice per second while the claim is held.
UPDATE fcc_legacy_import
SET heartbeat_at = SYS_EXTRACT_UTC(SYSTIMESTAMP), rows_per_second = :rows_per_second, phase_rows_done = :phase_rows_done,
    phase_rows_total = :phase_rows_total, waiting_for = :waiting_for,
    progress_at = TO_TIMESTAMP(:progress_at, 'YYYY-MM-DD HH24:MI:SS.FF3')
WHERE kind = :kind AND claim = :claim AND state = 'RUNNING';

-- name: GetStopRequested
-- Reads the stop flag after each heartbeat.
SELECT stop_requested FROM fcc_legacy_import WHERE kind = :kind;

-- name: RequestStop
-- Sets the stop flag for the holder. Runs once per stop request.
UPDATE fcc_legacy_import SET stop_requested = 1 WHERE kind = :kind AND state = 'RUNNING';

-- name: ReleaseStaleClaim
-- Releases a claim whose heartbeat has expired. Runs once per stop request.
UPDATE fcc_legacy_import SET state = 'IDLE', claim = NULL, phase = NULL, revision = revision + 1
WHERE kind = :kind AND state = 'RUNNING'
  AND heartbeat_at < SYS_EXTRACT_UTC(SYSTIMESTAMP) - NUMTODSINTERVAL(:stale_milliseconds * 0.001, 'SECOND');

-- name: RequireVerification
-- Records the first pass that `run` has not verified yet. Runs once per pass of `run`.
UPDATE fcc_legacy_import SET verify_from_pass_id = :from_pass_id WHERE kind = :kind AND verify_from_pass_id = 0;

-- name: ClearVerification
-- Runs after `run` has verified every pass up to last_pass_id.
UPDATE fcc_legacy_import SET verify_from_pass_id = 0 WHERE kind = :kind AND pass_id = :last_pass_id;
