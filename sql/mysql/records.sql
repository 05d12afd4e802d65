-- Whole rows of the source, for the archive. They write nothing. r.* is replaced by the table's columns, which sqlc
-- cannot know, so they are loaded verbatim. A TIMESTAMP that the import does not read is converted to UTC through
-- UNIX_TIMESTAMP.

-- name: ReadResultRecords :many
-- Streams a chunk of the result table that is substituted for cpe, like ReadSpeed and ReadLatency but unsorted. Runs
-- once per chunk of the ids that the archive lacks. Seeks once per range and reads each row once.
SELECT r.*
FROM cpe r
WHERE (
        r.id >= ? AND r.id <= ?
      )
  AND (TO_SECONDS(r.start_date) < CAST(? AS SIGNED) OR TO_SECONDS(r.start_date) >= CAST(? AS SIGNED) OR TO_SECONDS(r.start_date) IS NULL);

-- name: ReadRecords :many
-- Returns one page of the campaign or device table that is substituted for cpe. An update that adds results scans each
-- such table once, and cpe only if a serial is not archived yet.
SELECT r.* FROM cpe r WHERE r.id >= ? ORDER BY r.id LIMIT ?;
