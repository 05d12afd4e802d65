-- Exceptions are never deleted. A write must match the claim and revision that its command set in
-- fcc_legacy_import, so it has no effect after a pass has started. Batches are sent as in campaigns.sql.

-- name: ListExceptions :many
-- Returns one page of exceptions. Runs on request, and once per verify.
SELECT * FROM fcc_legacy_exception
WHERE kind = COALESCE(sqlc.narg(kind), kind)
ORDER BY id DESC LIMIT ? OFFSET ?;

-- name: ListExcludedIDs :many
-- Lists the result ids that passes exclude. Runs once per attempt. Reads the exceptions of a kind, by index.
SELECT DISTINCT result_id FROM fcc_legacy_exception
WHERE kind = sqlc.arg(kind) AND exception_type = 'LEFT_OUT' AND withdrawn_at IS NULL
ORDER BY result_id;

-- name: CountExcluded :one
-- Counts the active exclusions of a kind. Runs once per status request.
SELECT COUNT(*) FROM fcc_legacy_exception WHERE kind = sqlc.arg(kind) AND exception_type = 'LEFT_OUT' AND withdrawn_at IS NULL;

-- name: InsertExceptions :exec
-- Run by `exception add`.
INSERT INTO fcc_legacy_exception (kind, import_revision, result_id, exception_type, fingerprint, detail, added_by, added_at, added_reason,
                                  added_os_login, added_db_login)
SELECT i.kind, i.revision, ELT(o.n, sqlc.slice(result_ids)), ELT(o.n, sqlc.slice(exception_types)),
       SUBSTRING(NULLIF(ELT(o.n, sqlc.slice(fingerprints)), ''), 2), SUBSTRING(NULLIF(ELT(o.n, sqlc.slice(details)), ''), 2),
       ELT(o.n, sqlc.slice(authors)), NOW(3), ELT(o.n, sqlc.slice(reasons)), CAST(sqlc.arg(os_login) AS CHAR), USER()
FROM (SELECT 1 + 64 * d1.d + 8 * d2.d + d3.d AS n
      FROM (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d1,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d2,
           (SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) AS d3
      ORDER BY n LIMIT 512) AS o
JOIN fcc_legacy_import i ON i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.revision = sqlc.arg(revision)
WHERE o.n <= CAST(sqlc.arg(record_count) AS SIGNED)
ON DUPLICATE KEY UPDATE import_revision = fcc_legacy_exception.import_revision;

-- name: WithdrawExceptions :exec
-- Run by `exception withdraw`, and by `exception add` for the exceptions that it replaces. Updates by primary key.
UPDATE fcc_legacy_exception e
JOIN fcc_legacy_import i ON i.kind = e.kind
SET e.withdrawn_by = sqlc.arg(withdrawn_by), e.withdrawn_at = NOW(3), e.withdrawn_reason = sqlc.arg(withdrawn_reason),
    e.withdrawn_os_login = sqlc.arg(os_login), e.withdrawn_db_login = USER()
WHERE i.kind = sqlc.arg(kind) AND i.claim = sqlc.arg(claim) AND i.revision = sqlc.arg(revision)
  AND e.withdrawn_at IS NULL AND e.id IN (sqlc.slice(ids));
