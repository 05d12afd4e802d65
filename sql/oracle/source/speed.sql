-- Queries on ug_fcc_speed_result. For up to 200 id ranges, the line with the range predicate is repeated, joined
-- by UNION ALL. The only upper bound of a range is last_id + 1, exclusive, so that a fractional id cannot fall
-- between two ranges.

-- name: GetSpeedBounds
-- Returns the minimum and maximum id, and whether any id is NULL. Runs a few times per pass. Reads two index
-- entries if id is declared NOT NULL.
SELECT (SELECT MIN(r.id) FROM ug_fcc_speed_result r) AS first_id,
       (SELECT MAX(r.id) FROM ug_fcc_speed_result r) AS last_id,
       (SELECT 1 FROM ug_fcc_speed_result r WHERE r.id IS NULL AND ROWNUM <= 1) AS null_id
FROM dual;

-- name: CountSpeed
-- Measures id density, which determines the chunk size. Reads at most row_limit index entries per range.
SELECT COUNT(*) AS row_count, MIN(counted.id) AS first_id, MAX(counted.id) AS last_id
FROM (SELECT listed.id FROM (
        SELECT id FROM (SELECT /*+ INDEX(r (id)) */ r.id FROM ug_fcc_speed_result r WHERE r.id >= :first_id AND r.id < :last_id + 1.0 ORDER BY r.id) WHERE ROWNUM <= :row_limit
      ) listed ORDER BY listed.id) counted
WHERE ROWNUM <= :row_limit;

-- name: ReadSpeed
-- Streams a chunk in ranking order, excluding start dates in [before_date, or_from_date). Runs once per chunk.
-- Seeks once per range and reads each row once.
-- Dates are returned as text to avoid time zone conversion. SYYYY preserves the sign of a BC year, and the CAST
-- accepts a DATE or a TIMESTAMP of any precision. TO_CHAR truncates fractional seconds.
SELECT /*+ LEADING(k) USE_NL(r) INDEX(r (id)) */
       r.id, r.ug_id, r.serial, LTRIM(TO_CHAR(CAST(r.start_date AS TIMESTAMP(9)), 'SYYYY-MM-DD HH24:MI:SS.FF9')) AS start_text,
       r.target, r.status, r.type,
       LTRIM(TO_CHAR(CAST(r.end_date AS TIMESTAMP(9)), 'SYYYY-MM-DD HH24:MI:SS.FF9')) AS end_text, r.speed, r.bytes, r.tier
FROM (
        SELECT :first_id AS first_id, :last_id + 1.0 AS next_id FROM dual
     ) k
JOIN ug_fcc_speed_result r ON r.id >= k.first_id AND r.id < k.next_id
WHERE r.start_date IS NULL OR r.start_date < TO_TIMESTAMP(:before_date, 'YYYY-MM-DD HH24:MI:SS.FF3')
   OR r.start_date >= TO_TIMESTAMP(:or_from_date, 'YYYY-MM-DD HH24:MI:SS.FF3')
ORDER BY TO_CHAR(r.start_date, 'YYYYMMDDHH24MISS'), r.id;
