-- Paginated queries for the API. Each runs once per request.

-- name: FindAnchors
-- Returns the matching anchors, one per campaign and kind. IN does not accept a bound list, so the importer
-- applies the domain filter, the search and pagination.
SELECT id, name, domain_id, legacy_ug_id, legacy_result_kind, legacy_window_seconds, duration_seconds
FROM fcc_test
WHERE source = 'LEGACY' AND (:test_id = 0 OR id = :test_id) AND legacy_result_kind = COALESCE(:kind, legacy_result_kind)
ORDER BY id;

-- name: CountAnchors
-- Counts the rows of FindAnchors per domain.
SELECT domain_id, COUNT(*) FROM fcc_test
WHERE source = 'LEGACY' AND (:test_id = 0 OR id = :test_id) AND legacy_result_kind = COALESCE(:kind, legacy_result_kind)
GROUP BY domain_id;

-- name: ListAnchorActivations
-- Returns one page of the activations of an anchor, by index.
SELECT a.id, a.test_id, a.domain_id, a.device_count,
       TO_CHAR(a.legacy_window_start, 'YYYY-MM-DD HH24:MI:SS.FF3') AS legacy_window_start,
       TO_CHAR(a.window_start_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS window_start_at,
       TO_CHAR(a.window_end_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS window_end_at,
       TO_CHAR(a.started_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS started_at,
       TO_CHAR(a.finished_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS finished_at
FROM fcc_activation a
WHERE a.source = 'LEGACY' AND a.legacy_test_id = :test_id
ORDER BY a.legacy_window_start OFFSET :row_offset ROWS FETCH NEXT :row_limit ROWS ONLY;

-- name: ListAnchorDevices
-- Returns one page of the devices of an anchor, by primary key.
SELECT d.test_id, d.cpe_id, d.serial, d.manufacturer, d.model
FROM fcc_test_device d JOIN fcc_test t ON t.id = d.test_id
WHERE t.source = 'LEGACY' AND d.test_id = :test_id
ORDER BY d.cpe_id OFFSET :row_offset ROWS FETCH NEXT :row_limit ROWS ONLY;
