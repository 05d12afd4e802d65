-- Statements that only `fccimport undo` runs. Each checks the claim and filters on source, so an undo that lost
-- its claim, or an invalid id, changes nothing.

-- name: InsertOrphanPass :exec
-- Inserts a history row for a pass that exists only in ClickHouse. Runs once per such pass.
INSERT INTO fcc_legacy_pass (
  pass_id, kind, state, backfill, started_at, attempts, rows_imported, rows_skipped, rows_late_skipped,
  tier_parse_failed, bytes_overflow_count, devices_unresolved, rows_lost, warning_list)
SELECT sqlc.arg(pass_id), i.kind, 'IDLE', sqlc.arg(backfill), sqlc.arg(started_at), 0, sqlc.arg(rows_imported), 0, 0,
       0, 0, 0, 0, sqlc.arg(warning_list)
FROM fcc_legacy_import i
WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING'
ON DUPLICATE KEY UPDATE pass_id = fcc_legacy_pass.pass_id;

-- name: MarkUndone :exec
-- Sets the undone_* columns of the passes from from_pass_id on. Runs once per kind.
UPDATE fcc_legacy_pass p
SET p.undone_by = sqlc.arg(undone_by), p.undone_at = NOW(3), p.undone_reason = sqlc.arg(undone_reason),
    p.undone_os_login = sqlc.arg(os_login), p.undone_db_login = USER()
WHERE p.kind = sqlc.arg(kind) AND p.pass_id >= sqlc.arg(from_pass_id) AND p.undone_at IS NULL
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING');

-- name: ClearActivationSummaries :exec
-- Clears the times and device count of activations that are open again, or that MergeActivationSummaries will
-- recompute. Updates by primary key.
UPDATE fcc_activation SET started_at = NULL, finished_at = NULL, device_count = NULL
WHERE source = 'LEGACY' AND id IN (sqlc.slice(run_ids))
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING');

-- name: DeleteActivations :exec
-- Deletes activations that have no remaining rows, by primary key.
DELETE FROM fcc_activation
WHERE source = 'LEGACY' AND id IN (sqlc.slice(run_ids))
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING');

-- name: DeleteDevices :exec
-- Deletes devices that have no remaining rows in one campaign, by primary key.
DELETE FROM fcc_test_device
WHERE test_id = sqlc.arg(anchor_id) AND cpe_id IN (sqlc.slice(cpe_ids))
  AND EXISTS (SELECT 1 FROM fcc_test t WHERE t.id = sqlc.arg(anchor_id) AND t.source = 'LEGACY')
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING');

-- name: DeleteAnchors :exec
-- Deletes anchors that have no remaining rows and no live activation, by primary key.
DELETE FROM fcc_test
WHERE fcc_test.source = 'LEGACY' AND fcc_test.id IN (sqlc.slice(anchor_ids))
  AND NOT EXISTS (SELECT 1 FROM fcc_activation a WHERE a.test_id = fcc_test.id AND a.source <> 'LEGACY')
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING');

-- name: ListLiveAnchorIDs :many
-- Lists the anchors to which the platform has added a live activation. Scans one index range per anchor.
SELECT t.id
FROM fcc_test t
WHERE t.source = 'LEGACY' AND t.legacy_result_kind = sqlc.arg(kind)
  AND EXISTS (SELECT 1 FROM fcc_activation a WHERE a.test_id = t.id AND a.source <> 'LEGACY');
