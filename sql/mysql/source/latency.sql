-- Queries on ug_fcc_latency_result. For up to 200 id ranges, the line with the range predicate is repeated, joined
-- by OR.

-- name: GetLatencyBounds :one
-- Returns the minimum and maximum id, and whether any id is NULL. Runs a few times per pass. Reads three index
-- entries.
SELECT (SELECT r.id FROM ug_fcc_latency_result r ORDER BY r.id LIMIT 1) AS first_id,
       (SELECT r.id FROM ug_fcc_latency_result r ORDER BY r.id DESC LIMIT 1) AS last_id,
       (SELECT 1 FROM ug_fcc_latency_result r WHERE r.id IS NULL LIMIT 1) AS null_id;

-- name: CountLatency :one
-- Measures id density, which determines the chunk size. Reads at most LIMIT rows.
SELECT COUNT(*) AS row_count, MIN(counted.id) AS first_id, MAX(counted.id) AS last_id
FROM (SELECT r.id FROM ug_fcc_latency_result r
      WHERE
        r.id >= sqlc.arg(first_id) AND r.id <= sqlc.arg(last_id)
      ORDER BY r.id LIMIT ?) counted;

-- name: ReadLatency :many
-- Streams a chunk in ranking order, excluding start dates in [before_date, or_from_date). Runs once per chunk.
-- Seeks once per range and reads each row once.
-- TO_SECONDS truncates fractional seconds, whereas CAST would round. It is NULL for a zero date, so those rows are
-- returned too. The addition prevents MySQL 5.7 from truncating the sort key to 32 bits when the table is a view
-- with a join.
SELECT r.id, r.ug_id, r.serial, r.start_date, r.target, r.status,
       r.latency, r.packets_sent, r.packets_received, r.tier
FROM ug_fcc_latency_result r
WHERE (
        r.id >= sqlc.arg(first_id) AND r.id <= sqlc.arg(last_id)
      )
  AND (TO_SECONDS(r.start_date) < CAST(sqlc.arg(before_date) AS SIGNED) OR TO_SECONDS(r.start_date) >= CAST(sqlc.arg(or_from_date) AS SIGNED)
       OR TO_SECONDS(r.start_date) IS NULL)
ORDER BY TO_SECONDS(r.start_date) + 10000000000, r.id;
