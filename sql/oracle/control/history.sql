-- Pass history.

-- name: ArchivePass
-- Copies the current pass of a kind into the history. Runs when an attempt starts and ends, and before a pass is
-- replaced. Writes one row, or none during an undo, when state describes the undo and not the pass. The logins are set once.
MERGE INTO fcc_legacy_pass p
USING (SELECT * FROM fcc_legacy_import WHERE kind = :kind AND pass_id <> 0 AND undo_from_pass_id = 0) i ON (p.pass_id = i.pass_id)
WHEN MATCHED THEN UPDATE SET
  state = i.state, backfill = i.backfill, source_zone = i.source_zone, from_day = i.from_day,
  cutoff_day = i.cutoff_day, ceiling_id = i.ceiling_id, started_at = i.started_at, finished_at = i.finished_at,
  attempts = i.attempts, rows_imported = i.rows_imported, rows_skipped = i.rows_skipped,
  rows_late_skipped = i.rows_late_skipped, tier_parse_failed = i.tier_parse_failed,
  bytes_overflow_count = i.bytes_overflow_count, devices_unresolved = i.devices_unresolved,
  rows_lost = i.rows_lost, warning_list = i.warning_list, last_error = i.last_error,
  tool_version = i.tool_version, sql_hash = i.sql_hash, devices_first_unresolved = i.devices_first_unresolved,
  owed_after = i.owed_after, owed_after_waiting = i.owed_after_waiting, worked_ms = i.worked_ms,
  timestamp_reading = i.timestamp_reading, views_hash = i.views_hash
WHEN NOT MATCHED THEN INSERT (
  pass_id, kind, state, backfill, source_zone, from_day, cutoff_day, ceiling_id, started_at, finished_at,
  attempts, rows_imported, rows_skipped, rows_late_skipped, tier_parse_failed, bytes_overflow_count,
  devices_unresolved, rows_lost, warning_list, last_error, tool_version, sql_hash,
  devices_first_unresolved, owed_after, owed_after_waiting, worked_ms, timestamp_reading, views_hash, os_login, db_login)
VALUES (
  i.pass_id, i.kind, i.state, i.backfill, i.source_zone, i.from_day, i.cutoff_day, i.ceiling_id, i.started_at,
  i.finished_at, i.attempts, i.rows_imported, i.rows_skipped, i.rows_late_skipped, i.tier_parse_failed,
  i.bytes_overflow_count, i.devices_unresolved, i.rows_lost, i.warning_list, i.last_error, i.tool_version,
  i.sql_hash, i.devices_first_unresolved, i.owed_after, i.owed_after_waiting, i.worked_ms, i.timestamp_reading, i.views_hash,
  :os_login, USER);

-- name: GetTotals
-- Sums the counters of completed passes below below_pass_id. Runs once per status request. Scans the history.
SELECT COALESCE(SUM(rows_imported), 0), COALESCE(SUM(rows_skipped), 0), COALESCE(SUM(rows_late_skipped), 0),
       COALESCE(SUM(tier_parse_failed), 0), COALESCE(SUM(bytes_overflow_count), 0), COALESCE(SUM(devices_first_unresolved), 0),
       COALESCE(SUM(backfill * (rows_imported + rows_skipped)), 0)
FROM fcc_legacy_pass
WHERE kind = :kind AND state = 'COMPLETED' AND undone_at IS NULL AND pass_id < :below_pass_id;

-- name: ListPasses
-- Returns one page of the history. Runs on request.
SELECT pass_id, kind, state, backfill, source_zone, ceiling_id, attempts,
       TO_CHAR(from_day, 'YYYY-MM-DD HH24:MI:SS.FF3') AS from_day, TO_CHAR(cutoff_day, 'YYYY-MM-DD HH24:MI:SS.FF3') AS cutoff_day,
       TO_CHAR(started_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS started_at, TO_CHAR(finished_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS finished_at,
       rows_imported, rows_skipped, rows_late_skipped, tier_parse_failed, bytes_overflow_count, devices_unresolved,
       rows_lost, warning_list, last_error, tool_version, sql_hash,
       devices_first_unresolved, owed_after, owed_after_waiting, worked_ms, timestamp_reading, views_hash,
       undone_by, TO_CHAR(undone_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS undone_at, undone_reason, undone_os_login, undone_db_login,
       os_login, db_login
FROM fcc_legacy_pass
WHERE kind = COALESCE(:kind, kind)
ORDER BY pass_id DESC OFFSET :row_offset ROWS FETCH NEXT :row_limit ROWS ONLY;

-- name: RecordViews
-- Stores the text of a views file. Runs once per attempt that uses one. ORA-00001 means that it is already stored;
-- MERGE would not accept more than 4,000 bytes of text.
INSERT INTO fcc_legacy_views (views_hash, views_text) VALUES (:views_hash, :views_text);

-- name: GetViewsText
-- Returns the views file that a pass used, by primary key. Runs on request.
SELECT views_text FROM fcc_legacy_views WHERE views_hash = :views_hash;
