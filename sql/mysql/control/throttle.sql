-- Throttle settings, shared by all instances.

-- name: GetThrottle :one
-- Runs about once per second while a command reads results. Reads one row.
SELECT paused, max_rows_per_second FROM fcc_legacy_throttle WHERE id = 1;

-- name: SetPaused :exec
-- Runs once per `fccimport throttle --pause` or `--resume`.
UPDATE fcc_legacy_throttle SET paused = sqlc.arg(paused) WHERE id = 1;

-- name: SetRate :exec
-- Runs once per `fccimport throttle --rate`.
UPDATE fcc_legacy_throttle SET max_rows_per_second = sqlc.arg(max_rows_per_second) WHERE id = 1;
