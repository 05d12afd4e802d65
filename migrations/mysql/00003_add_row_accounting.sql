-- +goose NO TRANSACTION
-- +goose Up

-- Stop every fccimport first. Each statement is atomic. After an interruption, `migrate` skips an
-- ALTER whose columns exist; by hand, ignore its error 1060.

-- row_ledger is JSON: the accepted losses of each pass, and the ids of the backlog.
ALTER TABLE fcc_legacy_import
  ADD COLUMN installation_id   VARCHAR(64),
  ADD COLUMN last_error_code   VARCHAR(64),
  ADD COLUMN last_error_values VARCHAR(3000),
  ADD COLUMN configured_rate   BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN row_ledger        MEDIUMTEXT;

-- Both rows get the same random id, which ties a spool or an archive to this database.
UPDATE fcc_legacy_import SET installation_id = UUID() WHERE kind = 'SPEED' AND installation_id IS NULL;

UPDATE fcc_legacy_import latency JOIN fcc_legacy_import speed ON speed.kind = 'SPEED'
SET latency.installation_id = speed.installation_id
WHERE latency.kind = 'LATENCY' AND latency.installation_id IS NULL;

-- The operating system's and this database's login of the process that started a pass or made a decision.
ALTER TABLE fcc_legacy_pass
  ADD COLUMN os_login        VARCHAR(255),
  ADD COLUMN db_login        VARCHAR(300),
  ADD COLUMN undone_os_login VARCHAR(255),
  ADD COLUMN undone_db_login VARCHAR(300);

ALTER TABLE fcc_legacy_exception
  ADD COLUMN added_os_login     VARCHAR(255),
  ADD COLUMN added_db_login     VARCHAR(300),
  ADD COLUMN withdrawn_os_login VARCHAR(255),
  ADD COLUMN withdrawn_db_login VARCHAR(300);

-- One row for each verification and each update of the archive. task_scope is JSON.
CREATE TABLE IF NOT EXISTS fcc_legacy_task (
  id           VARCHAR(64) NOT NULL PRIMARY KEY,
  kind         VARCHAR(16) NOT NULL,
  task_type    VARCHAR(16) NOT NULL,
  task_scope   TEXT NOT NULL,
  outcome      VARCHAR(16) NOT NULL,
  detail       VARCHAR(1000),
  started_at   DATETIME(3) NOT NULL,
  heartbeat_at DATETIME(3) NOT NULL,
  finished_at  DATETIME(3),
  is_current   BOOLEAN NOT NULL DEFAULT TRUE,
  KEY fcc_legacy_task_current (is_current)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- +goose Down

-- Nothing is dropped: the row accounting is a record that must be kept.
