-- Exceptions are never deleted. A write must match the claim and revision that its command set in
-- fcc_legacy_import, so it has no effect after a pass has started. Batches are sent as in campaigns.sql.

-- name: ListExceptions
-- Returns one page of exceptions. Runs on request, and once per verify.
SELECT id, kind, result_id, exception_type, fingerprint, detail,
       added_by, TO_CHAR(added_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS added_at, added_reason, added_os_login, added_db_login,
       withdrawn_by, TO_CHAR(withdrawn_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS withdrawn_at, withdrawn_reason,
       withdrawn_os_login, withdrawn_db_login
FROM fcc_legacy_exception
WHERE kind = COALESCE(:kind, kind)
ORDER BY id DESC OFFSET :row_offset ROWS FETCH NEXT :row_limit ROWS ONLY;

-- name: ListExcludedIDs
-- Lists the result ids that passes exclude. Runs once per attempt. Reads the exceptions of a kind, by index.
SELECT DISTINCT result_id FROM fcc_legacy_exception
WHERE kind = :kind AND exception_type = 'LEFT_OUT' AND withdrawn_at IS NULL
ORDER BY result_id;

-- name: CountExcluded
-- Counts the active exclusions of a kind. Runs once per status request.
SELECT COUNT(*) FROM fcc_legacy_exception WHERE kind = :kind AND exception_type = 'LEFT_OUT' AND withdrawn_at IS NULL;

-- name: InsertExceptions
-- Run by `exception add`.
MERGE INTO fcc_legacy_exception e
USING (SELECT i.kind, i.revision, :result_id AS result_id, :exception_type AS exception_type, :fingerprint AS fingerprint,
              :detail AS detail, :added_by AS added_by, :added_reason AS added_reason, :os_login AS os_login
       FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.revision = :revision) n
ON (e.kind = n.kind AND e.result_id = n.result_id AND e.import_revision = n.revision)
WHEN NOT MATCHED THEN
  INSERT (kind, import_revision, result_id, exception_type, fingerprint, detail, added_by, added_at, added_reason,
          added_os_login, added_db_login)
  VALUES (n.kind, n.revision, n.result_id, n.exception_type, n.fingerprint, n.detail, n.added_by, SYS_EXTRACT_UTC(SYSTIMESTAMP), n.added_reason,
          n.os_login, USER);

-- name: WithdrawExceptions
-- Run by `exception withdraw`, and by `exception add` for the exceptions that it replaces. Updates by primary key.
UPDATE fcc_legacy_exception e
SET withdrawn_by = :withdrawn_by, withdrawn_at = SYS_EXTRACT_UTC(SYSTIMESTAMP), withdrawn_reason = :withdrawn_reason,
    withdrawn_os_login = :os_login, withdrawn_db_login = USER
WHERE e.id = :exception_id AND e.withdrawn_at IS NULL
  AND e.kind IN (SELECT i.kind FROM fcc_legacy_import i WHERE i.kind = :kind AND i.claim = :claim AND i.revision = :revision);
