-- Verifications and updates of the archive. Every write accesses one row, by primary key.

-- name: InsertTask :exec
-- Runs once per verification or archive update of a kind.
INSERT INTO fcc_legacy_task (id, kind, task_type, task_scope, outcome, started_at, heartbeat_at)
VALUES (sqlc.arg(id), sqlc.arg(kind), sqlc.arg(task_type), sqlc.arg(task_scope), 'RUNNING', NOW(3), NOW(3))
ON DUPLICATE KEY UPDATE id = id;

-- name: RenewTask :exec
-- Runs every two seconds during a task.
UPDATE fcc_legacy_task SET heartbeat_at = NOW(3), is_current = TRUE WHERE id = sqlc.arg(id) AND outcome = 'RUNNING';

-- name: FinishTask :exec
-- Runs once per task.
UPDATE fcc_legacy_task SET outcome = sqlc.arg(outcome), detail = sqlc.arg(detail), finished_at = NOW(3), is_current = TRUE
WHERE id = sqlc.arg(id) AND outcome = 'RUNNING';

-- name: RetireTask :exec
-- Runs at the end of a task, once per task that it supersedes.
UPDATE fcc_legacy_task SET is_current = FALSE WHERE id = sqlc.arg(id) AND outcome = sqlc.arg(outcome);

-- name: ListCurrentTasks :many
-- Runs once per status request. Reads a few rows, by index.
SELECT sqlc.embed(t), NOW(3) AS clock FROM fcc_legacy_task t WHERE t.is_current = TRUE ORDER BY t.started_at;
