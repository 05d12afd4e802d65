-- Pass history.

-- name: ArchivePass :exec
-- Copies the current pass of a kind into the history. Runs when an attempt starts and ends, and before a pass is
-- replaced. Writes one row, or none during an undo, when state describes the undo and not the pass. The logins are set once.
INSERT INTO fcc_legacy_pass (
  pass_id, kind, state, backfill, source_zone, from_day, cutoff_day, ceiling_id, started_at, finished_at,
  attempts, rows_imported, rows_skipped, rows_late_skipped, tier_parse_failed, bytes_overflow_count,
  devices_unresolved, rows_lost, warning_list, last_error, tool_version, sql_hash,
  devices_first_unresolved, owed_after, owed_after_waiting, worked_ms, timestamp_reading, views_hash, os_login, db_login)
SELECT i.pass_id, i.kind, i.state, i.backfill, i.source_zone, i.from_day, i.cutoff_day, i.ceiling_id,
       i.started_at, i.finished_at, i.attempts, i.rows_imported, i.rows_skipped, i.rows_late_skipped,
       i.tier_parse_failed, i.bytes_overflow_count, i.devices_unresolved, i.rows_lost, i.warning_list,
       i.last_error, i.tool_version, i.sql_hash,
       i.devices_first_unresolved, i.owed_after, i.owed_after_waiting, i.worked_ms, i.timestamp_reading, i.views_hash,
       CAST(sqlc.arg(os_login) AS CHAR), USER()
FROM fcc_legacy_import i
WHERE i.kind = sqlc.arg(kind) AND i.pass_id <> 0 AND i.undo_from_pass_id = 0
ON DUPLICATE KEY UPDATE
  state = i.state, backfill = i.backfill, source_zone = i.source_zone, from_day = i.from_day,
  cutoff_day = i.cutoff_day, ceiling_id = i.ceiling_id, started_at = i.started_at, finished_at = i.finished_at,
  attempts = i.attempts, rows_imported = i.rows_imported, rows_skipped = i.rows_skipped,
  rows_late_skipped = i.rows_late_skipped, tier_parse_failed = i.tier_parse_failed,
  bytes_overflow_count = i.bytes_overflow_count, devices_unresolved = i.devices_unresolved,
  rows_lost = i.rows_lost, warning_list = i.warning_list, last_error = i.last_error,
  tool_version = i.tool_version, sql_hash = i.sql_hash, devices_first_unresolved = i.devices_first_unresolved,
  owed_after = i.owed_after, owed_after_waiting = i.owed_after_waiting, worked_ms = i.worked_ms,
  timestamp_reading = i.timestamp_reading, views_hash = i.views_hash;

-- name: GetTotals :one
-- Sums the counters of completed passes below below_pass_id. Runs once per status request. Scans the history.
SELECT CAST(COALESCE(SUM(rows_imported), 0) AS SIGNED) AS rows_imported,
       CAST(COALESCE(SUM(rows_skipped), 0) AS SIGNED) AS rows_skipped,
       CAST(COALESCE(SUM(rows_late_skipped), 0) AS SIGNED) AS rows_late_skipped,
       CAST(COALESCE(SUM(tier_parse_failed), 0) AS SIGNED) AS tier_parse_failed,
       CAST(COALESCE(SUM(bytes_overflow_count), 0) AS SIGNED) AS bytes_overflow_count,
       CAST(COALESCE(SUM(devices_first_unresolved), 0) AS SIGNED) AS devices_unresolved,
       CAST(COALESCE(SUM(backfill * (rows_imported + rows_skipped)), 0) AS SIGNED) AS rows_backfilled
FROM fcc_legacy_pass
WHERE kind = sqlc.arg(kind) AND state = 'COMPLETED' AND undone_at IS NULL AND pass_id < sqlc.arg(below_pass_id);

-- name: ListPasses :many
-- Returns one page of the history. Runs on request.
SELECT * FROM fcc_legacy_pass
WHERE kind = COALESCE(sqlc.narg(kind), kind)
ORDER BY pass_id DESC LIMIT ? OFFSET ?;

-- name: RecordViews :exec
-- Stores the text of a views file. Runs once per attempt that uses one.
INSERT INTO fcc_legacy_views (views_hash, views_text) VALUES (sqlc.arg(views_hash), sqlc.arg(views_text))
ON DUPLICATE KEY UPDATE views_hash = views_hash;

-- name: GetViewsText :many
-- Returns the views file that a pass used, by primary key. Runs on request.
SELECT views_text FROM fcc_legacy_views WHERE views_hash = sqlc.arg(views_hash);
