-- The reads of a comparison with ClickHouse, which needs no order. The range predicate is repeated as in speed.sql.

-- name: ReadUnorderedSpeed
-- Streams every row of a chunk, with dates as in ReadSpeed. Runs once per chunk of verify and undo. Seeks once per
-- range, reads each row once and sorts nothing.
SELECT /*+ LEADING(k) USE_NL(r) INDEX(r (id)) */
       r.id, r.ug_id, r.serial, LTRIM(TO_CHAR(CAST(r.start_date AS TIMESTAMP(9)), 'SYYYY-MM-DD HH24:MI:SS.FF9')) AS start_text,
       r.target, r.status, r.type,
       LTRIM(TO_CHAR(CAST(r.end_date AS TIMESTAMP(9)), 'SYYYY-MM-DD HH24:MI:SS.FF9')) AS end_text, r.speed, r.bytes, r.tier
FROM (
        SELECT :first_id AS first_id, :last_id + 1.0 AS next_id FROM dual
     ) k
JOIN ug_fcc_speed_result r ON r.id >= k.first_id AND r.id < k.next_id;

-- name: ReadUnorderedLatency
-- As ReadUnorderedSpeed.
SELECT /*+ LEADING(k) USE_NL(r) INDEX(r (id)) */
       r.id, r.ug_id, r.serial, LTRIM(TO_CHAR(CAST(r.start_date AS TIMESTAMP(9)), 'SYYYY-MM-DD HH24:MI:SS.FF9')) AS start_text,
       r.target, r.status, r.latency, r.packets_sent, r.packets_received, r.tier
FROM (
        SELECT :first_id AS first_id, :last_id + 1.0 AS next_id FROM dual
     ) k
JOIN ug_fcc_latency_result r ON r.id >= k.first_id AND r.id < k.next_id;
