-- +goose NO TRANSACTION
-- +goose Up

-- Stop every fccimport first. Each statement is whole or not at all. After an interruption,
-- `migrate` passes over an ALTER whose columns are there; by hand, ignore its error 1060.

ALTER TABLE fcc_legacy_import
  ADD COLUMN recorded_reading         VARCHAR(16),
  ADD COLUMN rows_owed                BIGINT,
  ADD COLUMN rows_owed_waiting        BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN source_newest            DATETIME(3),
  ADD COLUMN highest_pass_id          BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN undo_from_pass_id        BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN verify_from_pass_id      BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN phase_rows_done          BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN phase_rows_total         BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN waiting_for              VARCHAR(1000),
  ADD COLUMN progress_at              DATETIME(3),
  ADD COLUMN devices_first_unresolved BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN owed_after               BIGINT,
  ADD COLUMN owed_after_waiting       BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN worked_ms                BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN timestamp_reading        VARCHAR(16),
  ADD COLUMN views_hash               VARCHAR(64);

ALTER TABLE fcc_legacy_pass
  ADD COLUMN devices_first_unresolved BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN owed_after               BIGINT,
  ADD COLUMN owed_after_waiting       BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN worked_ms                BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN timestamp_reading        VARCHAR(16),
  ADD COLUMN views_hash               VARCHAR(64),
  ADD COLUMN undone_by                VARCHAR(255),
  ADD COLUMN undone_at                DATETIME(3),
  ADD COLUMN undone_reason            VARCHAR(1000);

-- Earlier passes took what the server showed of a TIMESTAMP for a reading of the source's clock.
UPDATE fcc_legacy_import SET recorded_reading = 'LOCAL'
WHERE kind IN ('SPEED', 'LATENCY') AND recorded_zone IS NOT NULL AND recorded_reading IS NULL;

UPDATE fcc_legacy_import SET timestamp_reading = 'LOCAL', devices_first_unresolved = devices_unresolved
WHERE kind IN ('SPEED', 'LATENCY') AND pass_id > 0 AND timestamp_reading IS NULL;

UPDATE fcc_legacy_pass SET timestamp_reading = 'LOCAL', devices_first_unresolved = devices_unresolved
WHERE pass_id > 0 AND timestamp_reading IS NULL;

-- Decisions about single source rows. None is ever deleted. The key makes a repeated write harmless.
CREATE TABLE IF NOT EXISTS fcc_legacy_exception (
  id               BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  kind             VARCHAR(16) NOT NULL,
  result_id        BIGINT NOT NULL,
  import_revision  BIGINT NOT NULL,
  exception_type   VARCHAR(32) NOT NULL,
  fingerprint      VARCHAR(255),
  detail           VARCHAR(1000),
  added_by         VARCHAR(255) NOT NULL,
  added_at         DATETIME(3) NOT NULL,
  added_reason     VARCHAR(1000) NOT NULL,
  withdrawn_by     VARCHAR(255),
  withdrawn_at     DATETIME(3),
  withdrawn_reason VARCHAR(1000),
  UNIQUE KEY fcc_legacy_exception_uk (kind, result_id, import_revision)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The text of each views file that a pass has used.
CREATE TABLE IF NOT EXISTS fcc_legacy_views (
  views_hash VARCHAR(64) NOT NULL PRIMARY KEY,
  views_text MEDIUMTEXT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- One row: what `fccimport throttle` has set.
CREATE TABLE IF NOT EXISTS fcc_legacy_throttle (
  id                  INT NOT NULL PRIMARY KEY,
  paused              BOOLEAN NOT NULL DEFAULT FALSE,
  max_rows_per_second BIGINT
) ENGINE = InnoDB;

INSERT IGNORE INTO fcc_legacy_throttle (id) VALUES (1);

-- It held only the numbers 0 to 4999, and no statement reads it.
DROP TABLE IF EXISTS fcc_legacy_ordinal;

-- +goose Down

-- Nothing is dropped: the exceptions and the history are records that must be kept.
