-- Throttle settings, shared by all instances.

-- name: GetThrottle
-- Runs about once per second while a command reads results. Reads one row.
SELECT paused, max_rows_per_second FROM fcc_legacy_throttle WHERE id = 1;

-- name: SetPaused
-- Runs once per `fccimport throttle --pause` or `--resume`.
UPDATE fcc_legacy_throttle SET paused = :paused WHERE id = 1;

-- name: SetRate
-- Runs once per `fccimport throttle --rate`.
UPDATE fcc_legacy_throttle SET max_rows_per_second = :max_rows_per_second WHERE id = 1;
