-- Anchors, activations and fleet devices. Live campaigns of the platform share these tables, so every read filters
-- on source.
--
-- A write sends many records in one round trip, as one list for each column. `o` yields the numbers from 1, and
-- ELT picks each record's item from a list. In a nullable column, null is '' and a value has the prefix '='. The join with
-- fcc_legacy_import fences the write: a holder that lost its claim writes nothing.

-- name: ListAnchors :many
-- Lists the anchors of a kind. Runs once per attempt, and after anchors are inserted.
SELECT id, name, domain_id, legacy_ug_id, legacy_result_kind, legacy_window_seconds, duration_seconds
FROM fcc_test
WHERE source = 'LEGACY' AND legacy_result_kind = sqlc.arg(kind)
ORDER BY id;

-- name: InsertAnchors :exec
-- Runs once per batch that contains the first row of a campaign.
INSERT INTO fcc_test (source, state, legacy_result_kind, legacy_ug_id, domain_id, legacy_window_seconds, duration_seconds, name)
SELECT 'LEGACY', 'ARCHIVED', i.kind, ELT(o.n, sqlc.slice(group_ids)), ELT(o.n, sqlc.slice(domain_ids)), ELT(o.n, sqlc.slice(window_seconds)),
       SUBSTRING(NULLIF(ELT(o.n, sqlc.slice(durations)), ''), 2), SUBSTRING(NULLIF(ELT(o.n, sqlc.slice(names)), ''), 2)
FROM (SELECT 1 + 64 * d1.d + 8 * d2.d + d3.d AS n
      FROM (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d1,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d2,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d3
      ORDER BY n LIMIT 512) AS o
JOIN fcc_legacy_import i ON i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING'
WHERE o.n <= CAST(sqlc.arg(record_count) AS SIGNED)
ON DUPLICATE KEY UPDATE legacy_ug_id = fcc_test.legacy_ug_id;

-- name: ListActivations :many
-- Lists all activations of a kind. Runs once per verify.
SELECT a.id, a.test_id, a.domain_id, a.legacy_window_start, a.window_start_at, a.window_end_at,
       a.started_at, a.finished_at, a.device_count
FROM fcc_activation a JOIN fcc_test t ON t.id = a.test_id
WHERE a.source = 'LEGACY' AND t.source = 'LEGACY' AND t.legacy_result_kind = sqlc.arg(kind);

-- name: ListActivationKeys :many
-- Lists activation ids of a kind in [from_window, before_window). Runs once per batch that opens a window, and at
-- the end of a pass. Scans one index range per anchor.
SELECT a.id, a.test_id, a.legacy_window_start
FROM fcc_activation a JOIN fcc_test t ON t.id = a.test_id
WHERE a.source = 'LEGACY' AND t.source = 'LEGACY' AND t.legacy_result_kind = sqlc.arg(kind)
  AND a.legacy_window_start >= sqlc.arg(from_window) AND a.legacy_window_start < sqlc.arg(before_window);

-- name: InsertActivations :exec
-- Runs once per batch that opens a window.
INSERT INTO fcc_activation (source, state, command_seq, test_id, domain_id, legacy_window_start, window_start_at, window_end_at)
SELECT 'LEGACY', 'FINISHED', 0, ELT(o.n, sqlc.slice(anchor_ids)), ELT(o.n, sqlc.slice(domain_ids)),
       ELT(o.n, sqlc.slice(window_starts)), ELT(o.n, sqlc.slice(start_times)), ELT(o.n, sqlc.slice(end_times))
FROM (SELECT 1 + 512 * d1.d + 64 * d2.d + 8 * d3.d + d4.d AS n
      FROM (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d1,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d2,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d3,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d4
      ORDER BY n LIMIT 4096) AS o
JOIN fcc_legacy_import i ON i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING'
WHERE o.n <= CAST(sqlc.arg(record_count) AS SIGNED)
ON DUPLICATE KEY UPDATE test_id = fcc_activation.test_id;

-- name: MergeActivationSummaries :exec
-- Extends the time range and device count of closed activations to cover their rows in ClickHouse. Runs once per
-- 4,096 activations, at the end of a pass. The LIMIT makes MySQL evaluate the lists once.
UPDATE (SELECT CAST(ELT(o.n, sqlc.slice(activation_ids)) AS SIGNED) AS activation_id,
               CAST(ELT(o.n, sqlc.slice(start_times)) AS DATETIME(3)) AS earliest,
               CAST(ELT(o.n, sqlc.slice(end_times)) AS DATETIME(3)) AS latest,
               CAST(ELT(o.n, sqlc.slice(device_counts)) AS SIGNED) AS devices
        FROM (SELECT 1 + 512 * d1.d + 64 * d2.d + 8 * d3.d + d4.d AS n
              FROM (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d1,
                   (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d2,
                   (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d3,
                   (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d4
             ) AS o
        WHERE o.n <= CAST(sqlc.arg(record_count) AS SIGNED)
        LIMIT 4096) AS records
JOIN fcc_legacy_import i
STRAIGHT_JOIN fcc_activation a ON a.id = records.activation_id
SET a.started_at = IF(a.started_at <= records.earliest, a.started_at, records.earliest),
    a.finished_at = IF(a.finished_at >= records.latest, a.finished_at, records.latest),
    a.device_count = GREATEST(COALESCE(a.device_count, 0), records.devices)
WHERE a.source = 'LEGACY' AND i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING';

-- name: ListFleetDevices :many
-- Lists the devices of all anchors of a kind. Runs once at the end of a pass.
SELECT d.test_id, d.cpe_id, d.serial, d.manufacturer, d.model
FROM fcc_test_device d JOIN fcc_test t ON t.id = d.test_id
WHERE t.source = 'LEGACY' AND t.legacy_result_kind = sqlc.arg(kind);

-- name: InsertDevices :exec
-- Runs at the end of a pass that found new devices.
INSERT INTO fcc_test_device (test_id, cpe_id, serial, manufacturer, model)
SELECT ELT(o.n, sqlc.slice(anchor_ids)), ELT(o.n, sqlc.slice(cpe_ids)), ELT(o.n, sqlc.slice(serials)),
       SUBSTRING(NULLIF(ELT(o.n, sqlc.slice(manufacturers)), ''), 2), SUBSTRING(NULLIF(ELT(o.n, sqlc.slice(models)), ''), 2)
FROM (SELECT 1 + 64 * d1.d + 8 * d2.d + d3.d AS n
      FROM (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d1,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d2,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d3
      ORDER BY n LIMIT 512) AS o
JOIN fcc_legacy_import i ON i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.state = 'RUNNING'
WHERE o.n <= CAST(sqlc.arg(record_count) AS SIGNED)
ON DUPLICATE KEY UPDATE test_id = fcc_test_device.test_id;
