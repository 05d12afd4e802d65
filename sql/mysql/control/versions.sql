-- The migration version table. It has goose's columns and a name of its own, because the platform may use goose too.

-- name: CreateVersionTable :exec
-- Runs once, in the first `migrate`.
CREATE TABLE IF NOT EXISTS fcc_legacy_version (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  version_id BIGINT NOT NULL,
  is_applied BOOLEAN NOT NULL,
  tstamp     TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP
);

-- name: RecordVersion :exec
-- Runs after each migration.
INSERT INTO fcc_legacy_version (version_id, is_applied) VALUES (?, TRUE);

-- name: ListRecordedVersions :many
-- Runs once per start or command. Reads one row per migration.
SELECT DISTINCT version_id FROM fcc_legacy_version WHERE is_applied;

-- name: DetectVersion1 :many
-- Returns a row if an earlier release applied version 1. Runs once per start or command, unless that version is recorded.
SELECT COUNT(*) FROM fcc_legacy_pass WHERE pass_id = 0;

-- name: DetectVersion2 :many
-- As DetectVersion1.
SELECT CAST(id AS SIGNED) FROM fcc_legacy_throttle
WHERE NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'fcc_legacy_ordinal');

-- name: FenceEarlierReleases :exec
-- Makes earlier releases refuse the database. Runs once, in the upgrade from the version that is its parameter. It writes
-- only if such a release created goose_db_version (goose's own id is unsigned) and every row is one that it wrote.
INSERT INTO goose_db_version (version_id, is_applied)
SELECT 3, TRUE
FROM (SELECT COUNT(*) AS row_count, COUNT(DISTINCT g.version_id) AS version_count, MAX(g.version_id) AS latest FROM goose_db_version g) AS v
WHERE v.latest = CAST(? AS SIGNED) AND v.row_count = v.latest + 1 AND v.version_count = v.row_count
  AND EXISTS (SELECT 1 FROM information_schema.columns c
              WHERE c.table_schema = DATABASE() AND c.table_name = 'goose_db_version' AND c.column_name = 'id'
                AND c.column_type IN ('bigint', 'bigint(20)'));

-- name: LockMigrations :one
-- Serializes concurrent `migrate` commands, with a ten-minute timeout. The lock is released when the connection
-- closes.
SELECT COALESCE(GET_LOCK(LEFT(CONCAT('fccimport.', DATABASE()), 64), 600), 0) = 1 AS locked;
