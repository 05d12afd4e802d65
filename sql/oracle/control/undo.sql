-- Statements that only `fccimport undo` runs. Each checks the claim and filters on source, so an undo that lost
-- its claim, or an invalid id, changes nothing.

-- name: InsertOrphanPass
-- Inserts a history row for a pass that exists only in ClickHouse. Runs once per such pass.
INSERT INTO fcc_legacy_pass (
  pass_id, kind, state, backfill, started_at, attempts, rows_imported, rows_skipped, rows_late_skipped,
  tier_parse_failed, bytes_overflow_count, devices_unresolved, rows_lost, warning_list)
SELECT :pass_id, i.kind, 'IDLE', :backfill, TO_TIMESTAMP(:started_at, 'YYYY-MM-DD HH24:MI:SS.FF3'), 0, :rows_imported, 0, 0,
       0, 0, 0, 0, :warning_list
FROM fcc_legacy_import i
WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING'
  AND NOT EXISTS (SELECT 1 FROM fcc_legacy_pass p WHERE p.pass_id = :pass_id);

-- name: MarkUndone
-- Sets the undone_* columns of the passes from from_pass_id on. Runs once per kind.
UPDATE fcc_legacy_pass p
SET undone_by = :undone_by, undone_at = SYS_EXTRACT_UTC(SYSTIMESTAMP), undone_reason = :undone_reason,
    undone_os_login = :os_login, undone_db_login = USER
WHERE p.kind = :kind AND p.pass_id >= :from_pass_id AND p.undone_at IS NULL
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING');

-- name: ClearActivationSummaries
-- Clears the times and device count of activations that are open again, or that MergeActivationSummaries will
-- recompute. Updates by primary key.
UPDATE fcc_activation SET started_at = NULL, finished_at = NULL, device_count = NULL
WHERE source = 'LEGACY' AND id = :run_id
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING');

-- name: DeleteActivations
-- Deletes activations that have no remaining rows, by primary key.
DELETE FROM fcc_activation
WHERE source = 'LEGACY' AND id = :run_id
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING');

-- name: DeleteDevices
-- Deletes devices that have no remaining rows in one campaign, by primary key.
DELETE FROM fcc_test_device
WHERE test_id = :anchor_id AND cpe_id = :cpe_id
  AND EXISTS (SELECT 1 FROM fcc_test t WHERE t.id = :anchor_id AND t.source = 'LEGACY')
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING');

-- name: DeleteAnchors
-- Deletes anchors that have no remaining rows and no live activation, by primary key.
DELETE FROM fcc_test
WHERE source = 'LEGACY' AND id = :anchor_id
  AND NOT EXISTS (SELECT 1 FROM fcc_activation a WHERE a.test_id = fcc_test.id AND a.source <> 'LEGACY')
  AND EXISTS (SELECT 1 FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING');

-- name: ListLiveAnchorIDs
-- Lists the anchors to which the platform has added a live activation. Scans one index range per anchor.
SELECT t.id
FROM fcc_test t
WHERE t.source = 'LEGACY' AND t.legacy_result_kind = :kind
  AND EXISTS (SELECT 1 FROM fcc_activation a WHERE a.test_id = t.id AND a.source <> 'LEGACY');
