-- Verifications and updates of the archive. Every write accesses one row, by primary key.

-- name: InsertTask
-- Runs once per verification or archive update of a kind.
INSERT INTO fcc_legacy_task (id, kind, task_type, task_scope, outcome, started_at, heartbeat_at)
SELECT :task_id, :kind, :task_type, :task_scope, 'RUNNING', SYS_EXTRACT_UTC(SYSTIMESTAMP), SYS_EXTRACT_UTC(SYSTIMESTAMP)
FROM dual WHERE NOT EXISTS (SELECT 1 FROM fcc_legacy_task WHERE id = :task_id);

-- name: RenewTask
-- Runs every two seconds during a task.
UPDATE fcc_legacy_task SET heartbeat_at = SYS_EXTRACT_UTC(SYSTIMESTAMP), is_current = 1 WHERE id = :task_id AND outcome = 'RUNNING';

-- name: FinishTask
-- Runs once per task.
UPDATE fcc_legacy_task SET outcome = :outcome, detail = :detail, finished_at = SYS_EXTRACT_UTC(SYSTIMESTAMP), is_current = 1
WHERE id = :task_id AND outcome = 'RUNNING';

-- name: RetireTask
-- Runs at the end of a task, once per task that it supersedes.
UPDATE fcc_legacy_task SET is_current = 0 WHERE id = :task_id AND outcome = :outcome;

-- name: ListCurrentTasks
-- Runs once per status request. The table gains a few rows a day.
SELECT t.id, t.kind, t.task_type, t.task_scope, t.outcome, t.detail,
       TO_CHAR(t.started_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS started_at,
       TO_CHAR(t.heartbeat_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS heartbeat_at,
       TO_CHAR(t.finished_at, 'YYYY-MM-DD HH24:MI:SS.FF3') AS finished_at,
       TO_CHAR(SYS_EXTRACT_UTC(SYSTIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.FF3') AS clock
FROM fcc_legacy_task t
WHERE t.is_current = 1
ORDER BY t.started_at;
