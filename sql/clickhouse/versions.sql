-- The migration version table. It has goose's columns and a name of its own, because the platform may use goose too.

-- name: CreateVersionTable
-- Once, by the first `migrate`.
CREATE TABLE IF NOT EXISTS fcc_legacy_version
(
    version_id Int64,
    is_applied UInt8,
    date       Date DEFAULT now(),
    tstamp     DateTime DEFAULT now()
)
ENGINE = MergeTree
ORDER BY date
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

-- name: RecordVersion
-- After each migration.
INSERT INTO fcc_legacy_version (version_id, is_applied) VALUES (?, 1);

-- name: ListRecordedVersions
-- Once per start or command. Reads one row per migration.
SELECT DISTINCT version_id FROM fcc_legacy_version WHERE is_applied = 1;

-- name: DetectVersion1
-- Returns a row if an earlier release applied version 1. Once per start or command, unless that version is recorded.
SELECT toInt64(count()) FROM system.columns
WHERE database = currentDatabase() AND table IN ('fcc_result_speed', 'fcc_result_latency') AND name = 'send_by'
HAVING count() = 2;

-- name: DetectVersion2
-- As DetectVersion1.
SELECT toInt64(count()) FROM system.columns
WHERE database = currentDatabase() AND table IN ('fcc_result_speed', 'fcc_result_latency')
  AND name IN ('legacy_speed', 'legacy_latency', 'legacy_status')
HAVING count() = 4;

-- name: GetDatabaseEngine
-- Decides whether `migrate` creates replicated tables. Once.
SELECT any(engine) FROM system.databases WHERE name = currentDatabase();
