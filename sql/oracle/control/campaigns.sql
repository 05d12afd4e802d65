-- Anchors, activations and fleet devices. Live campaigns of the platform share these tables, so every read filters
-- on source.
--
-- A write sends a batch of records in one round trip, as array binds. Selecting from fcc_legacy_import fences the
-- write: a holder that lost its claim writes nothing.

-- name: ListAnchors
-- Lists the anchors of a kind. Runs once per attempt, and after anchors are inserted.
SELECT id, name, domain_id, legacy_ug_id, legacy_result_kind, legacy_window_seconds, duration_seconds
FROM fcc_test
WHERE source = 'LEGACY' AND legacy_result_kind = :kind
ORDER BY id;

-- name: InsertAnchors
-- Runs once per batch that contains the first row of a campaign.
MERGE INTO fcc_test t
USING (SELECT i.kind, :group_id AS ug_id, :domain_id AS domain_id, :window_seconds AS window_seconds,
              :duration_seconds AS duration_seconds, :group_name AS group_name
       FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING') n
ON (t.legacy_ug_id = n.ug_id AND t.legacy_result_kind = n.kind)
WHEN NOT MATCHED THEN
  INSERT (source, state, legacy_result_kind, legacy_ug_id, domain_id, legacy_window_seconds, duration_seconds, name)
  VALUES ('LEGACY', 'ARCHIVED', n.kind, n.ug_id, n.domain_id, n.window_seconds, n.duration_seconds, n.group_name);

-- name: ListActivations
-- Lists all activations of a kind. Runs once per verify.
SELECT a.id, a.test_id, a.domain_id, a.device_count,
       TO_CHAR(a.legacy_window_start, 'YYYY-MM-DD HH24:MI:SS.FF3') AS legacy_window_start,
       TO_CHAR(a.window_start_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS window_start_at,
       TO_CHAR(a.window_end_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS window_end_at,
       TO_CHAR(a.started_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS started_at,
       TO_CHAR(a.finished_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS finished_at
FROM fcc_activation a JOIN fcc_test t ON t.id = a.legacy_test_id
WHERE a.source = 'LEGACY' AND t.source = 'LEGACY' AND t.legacy_result_kind = :kind;

-- name: ListActivationKeys
-- Lists activation ids of a kind in [from_window, before_window). Runs once per batch that opens a window, and at
-- the end of a pass. Scans one index range per anchor.
SELECT a.id, a.test_id, TO_CHAR(a.legacy_window_start, 'YYYY-MM-DD HH24:MI:SS.FF3') AS legacy_window_start
FROM fcc_activation a JOIN fcc_test t ON t.id = a.legacy_test_id
WHERE a.source = 'LEGACY' AND t.source = 'LEGACY' AND t.legacy_result_kind = :kind
  AND a.legacy_window_start >= TO_TIMESTAMP(:from_window, 'YYYY-MM-DD HH24:MI:SS.FF3')
  AND a.legacy_window_start < TO_TIMESTAMP(:before_window, 'YYYY-MM-DD HH24:MI:SS.FF3');

-- name: InsertActivations
-- Runs once per batch that opens a window.
MERGE INTO fcc_activation a
USING (SELECT :test_id AS test_id, :domain_id AS domain_id,
              TO_TIMESTAMP(:window_start, 'YYYY-MM-DD HH24:MI:SS.FF3') AS window_start,
              TO_TIMESTAMP(:start_time, 'YYYY-MM-DD HH24:MI:SS.FF3') AS start_time,
              TO_TIMESTAMP(:end_time, 'YYYY-MM-DD HH24:MI:SS.FF3') AS end_time
       FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING') n
ON (a.legacy_test_id = n.test_id AND a.legacy_window_start = n.window_start)
WHEN NOT MATCHED THEN
  INSERT (source, state, command_seq, test_id, legacy_test_id, domain_id, legacy_window_start, window_start_at, window_end_at)
  VALUES ('LEGACY', 'FINISHED', 0, n.test_id, n.test_id, n.domain_id, n.window_start, n.start_time, n.end_time);

-- name: MergeActivationSummaries
-- Extends the time range and device count of closed activations to cover their rows in ClickHouse. Runs once per
-- 5,000 activations, at the end of a pass.
MERGE INTO fcc_activation a
USING (SELECT :run_id AS run_id, :device_count AS devices,
              TO_TIMESTAMP(:start_time, 'YYYY-MM-DD HH24:MI:SS.FF3') AS earliest,
              TO_TIMESTAMP(:end_time, 'YYYY-MM-DD HH24:MI:SS.FF3') AS latest
       FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING') n
ON (a.id = n.run_id AND a.source = 'LEGACY')
WHEN MATCHED THEN UPDATE SET
  started_at = LEAST(COALESCE(a.started_at, n.earliest), n.earliest),
  finished_at = GREATEST(COALESCE(a.finished_at, n.latest), n.latest),
  device_count = GREATEST(COALESCE(a.device_count, 0), n.devices);

-- name: ListFleetDevices
-- Lists the devices of all anchors of a kind. Runs once at the end of a pass.
SELECT d.test_id, d.cpe_id, d.serial, d.manufacturer, d.model
FROM fcc_test_device d JOIN fcc_test t ON t.id = d.test_id
WHERE t.source = 'LEGACY' AND t.legacy_result_kind = :kind;

-- name: InsertDevices
-- Runs at the end of a pass that found new devices.
MERGE INTO fcc_test_device d
USING (SELECT :test_id AS test_id, :cpe_id AS cpe_id, :serial AS serial, :manufacturer AS manufacturer, :model_name AS model_name
       FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.state = 'RUNNING') n
ON (d.test_id = n.test_id AND d.cpe_id = n.cpe_id)
WHEN NOT MATCHED THEN
  INSERT (test_id, cpe_id, serial, manufacturer, model) VALUES (n.test_id, n.cpe_id, n.serial, n.manufacturer, n.model_name);
