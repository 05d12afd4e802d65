-- Whole rows of the source, for the archive. They write nothing. r.* is replaced by the table's columns. Dates and
-- intervals are returned as text, through TO_CHAR, and XMLTYPE through XMLSERIALIZE.

-- name: ReadResultRecords
-- Streams a chunk of the result table that is substituted for cpe, like ReadSpeed and ReadLatency but unsorted. Runs
-- once per chunk of the ids that the archive lacks. Seeks once per range and reads each row once.
SELECT /*+ LEADING(k) USE_NL(r) INDEX(r (id)) */ r.*
FROM (
        SELECT :first_id AS first_id, :last_id + 1.0 AS next_id FROM dual
     ) k
JOIN cpe r ON r.id >= k.first_id AND r.id < k.next_id
WHERE r.start_date IS NULL OR r.start_date < TO_TIMESTAMP(:before_date, 'YYYY-MM-DD HH24:MI:SS.FF3')
   OR r.start_date >= TO_TIMESTAMP(:or_from_date, 'YYYY-MM-DD HH24:MI:SS.FF3');

-- name: ReadRecords
-- Returns one page of the campaign or device table that is substituted for cpe. An update that adds results scans each
-- such table once, and cpe only if a serial is not archived yet.
SELECT r.* FROM (SELECT * FROM cpe c WHERE c.id >= :first_id ORDER BY c.id) r WHERE ROWNUM <= :row_limit;
