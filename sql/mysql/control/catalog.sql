-- Paginated queries for the API. Each runs once per request.

-- name: FindAnchors :many
-- Returns one page of the anchors in the domains that the caller may access. A search reads them all.
SELECT id, name, domain_id, legacy_ug_id, legacy_result_kind, legacy_window_seconds, duration_seconds
FROM fcc_test
WHERE source = 'LEGACY'
  AND id = COALESCE(sqlc.narg(id), id)
  AND legacy_result_kind = COALESCE(sqlc.narg(kind), legacy_result_kind)
  AND (sqlc.arg(all_domains) = 1 OR domain_id IN (sqlc.slice(domain_ids)))
ORDER BY id LIMIT ? OFFSET ?;

-- name: CountAnchors :one
-- Counts all rows that match the filter of FindAnchors.
SELECT COUNT(*) FROM fcc_test
WHERE source = 'LEGACY'
  AND id = COALESCE(sqlc.narg(id), id)
  AND legacy_result_kind = COALESCE(sqlc.narg(kind), legacy_result_kind)
  AND (sqlc.arg(all_domains) = 1 OR domain_id IN (sqlc.slice(domain_ids)));

-- name: ListAnchorActivations :many
-- Returns one page of the activations of an anchor, by index.
SELECT id, test_id, domain_id, legacy_window_start, window_start_at, window_end_at, started_at, finished_at, device_count
FROM fcc_activation
WHERE source = 'LEGACY' AND test_id = sqlc.arg(test_id)
ORDER BY legacy_window_start LIMIT ? OFFSET ?;

-- name: ListAnchorDevices :many
-- Returns one page of the devices of an anchor, by primary key.
SELECT d.test_id, d.cpe_id, d.serial, d.manufacturer, d.model
FROM fcc_test_device d JOIN fcc_test t ON t.id = d.test_id
WHERE t.source = 'LEGACY' AND d.test_id = sqlc.arg(test_id)
ORDER BY d.cpe_id LIMIT ? OFFSET ?;
