-- The reads of a comparison with ClickHouse, which needs no order. The range predicate is repeated as in speed.sql.

-- name: ReadUnorderedSpeed :many
-- Streams every row of a chunk. Runs once per chunk of verify and undo. Seeks once per range, reads each row once
-- and sorts nothing.
SELECT r.id, r.ug_id, r.serial, r.start_date, r.target, r.status,
       r.type, r.end_date, r.speed, r.bytes, r.tier
FROM ug_fcc_speed_result r
WHERE (
        r.id >= sqlc.arg(first_id) AND r.id <= sqlc.arg(last_id)
      );

-- name: ReadUnorderedLatency :many
-- As ReadUnorderedSpeed.
SELECT r.id, r.ug_id, r.serial, r.start_date, r.target, r.status,
       r.latency, r.packets_sent, r.packets_received, r.tier
FROM ug_fcc_latency_result r
WHERE (
        r.id >= sqlc.arg(first_id) AND r.id <= sqlc.arg(last_id)
      );
