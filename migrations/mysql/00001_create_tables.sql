-- +goose NO TRANSACTION
-- +goose Up

-- MySQL commits each of these by itself, so each can be run again after an interruption.
-- Columns that end in _at are UTC. Other times are readings of the source's wall clock.

-- Campaigns. An anchor has source = 'LEGACY'; the platform's live campaigns have 'ACS_STREAM'.
CREATE TABLE IF NOT EXISTS fcc_test (
  id                    BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name                  VARCHAR(1000),
  source                VARCHAR(16) NOT NULL,
  state                 VARCHAR(16) NOT NULL,
  domain_id             BIGINT NOT NULL DEFAULT 0,
  legacy_ug_id          BIGINT,
  legacy_result_kind    VARCHAR(16),
  legacy_window_seconds BIGINT,
  duration_seconds      BIGINT,
  download_url          VARCHAR(1000),
  upload_url            VARCHAR(1000),
  ping_host             VARCHAR(255),
  download_connections  INT,
  upload_connections    INT,
  upload_file_size      BIGINT,
  reactivation          VARCHAR(255),
  UNIQUE KEY fcc_test_legacy_uk (legacy_ug_id, legacy_result_kind)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Runs. This row format keeps room for a null time, so that setting it splits no page.
CREATE TABLE IF NOT EXISTS fcc_activation (
  id                  BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  test_id             BIGINT NOT NULL,
  domain_id           BIGINT NOT NULL DEFAULT 0,
  source              VARCHAR(16) NOT NULL,
  state               VARCHAR(16) NOT NULL,
  command_seq         BIGINT NOT NULL DEFAULT 0,
  legacy_window_start DATETIME,
  window_start_at     DATETIME(3),
  window_end_at       DATETIME(3),
  started_at          DATETIME(3),
  finished_at         DATETIME(3),
  device_count        BIGINT,
  UNIQUE KEY fcc_activation_window_uk (test_id, legacy_window_start)
) ENGINE = InnoDB ROW_FORMAT = REDUNDANT DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Fleets.
CREATE TABLE IF NOT EXISTS fcc_test_device (
  test_id      BIGINT NOT NULL,
  cpe_id       BIGINT NOT NULL,
  serial       VARCHAR(1000) NOT NULL,
  manufacturer VARCHAR(1000),
  model        VARCHAR(1000),
  PRIMARY KEY (test_id, cpe_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- One row a kind: its claim, its marks, and its current or last pass.
CREATE TABLE IF NOT EXISTS fcc_legacy_import (
  kind                 VARCHAR(16) NOT NULL PRIMARY KEY,
  state                VARCHAR(16) NOT NULL DEFAULT 'IDLE',
  claim                VARCHAR(64),
  revision             BIGINT NOT NULL DEFAULT 0,
  heartbeat_at         DATETIME(3),
  stop_requested       BOOLEAN NOT NULL DEFAULT FALSE,
  recorded_zone        VARCHAR(64),
  watermark_day        DATETIME,
  watermark_result_id  BIGINT,
  stored_rows          BIGINT NOT NULL DEFAULT 0,
  phase                VARCHAR(16),
  batches              BIGINT NOT NULL DEFAULT 0,
  cursor_second        DATETIME,
  cursor_result_id     BIGINT,
  pending_result_id    BIGINT,
  pending_end_second   DATETIME,
  pending_end_id       BIGINT,
  pending_rows         BIGINT NOT NULL DEFAULT 0,
  pending_deadline_at  DATETIME,
  row_estimate         BIGINT,
  rows_per_second      BIGINT NOT NULL DEFAULT 0,
  own_rows_lost        BIGINT NOT NULL DEFAULT 0,
  pass_id              BIGINT NOT NULL DEFAULT 0,
  backfill             BOOLEAN NOT NULL DEFAULT FALSE,
  source_zone          VARCHAR(64),
  from_day             DATETIME,
  cutoff_day           DATETIME,
  ceiling_id           BIGINT,
  started_at           DATETIME(3),
  finished_at          DATETIME(3),
  attempts             BIGINT NOT NULL DEFAULT 0,
  rows_imported        BIGINT NOT NULL DEFAULT 0,
  rows_skipped         BIGINT NOT NULL DEFAULT 0,
  rows_late_skipped    BIGINT NOT NULL DEFAULT 0,
  tier_parse_failed    BIGINT NOT NULL DEFAULT 0,
  bytes_overflow_count BIGINT NOT NULL DEFAULT 0,
  devices_unresolved   BIGINT NOT NULL DEFAULT 0,
  rows_lost            BIGINT NOT NULL DEFAULT 0,
  warning_list         MEDIUMTEXT,
  last_error           TEXT,
  tool_version         VARCHAR(255),
  sql_hash             VARCHAR(255)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO fcc_legacy_import (kind) VALUES ('SPEED'), ('LATENCY');

-- The auditor's history: one row a pass, copied from fcc_legacy_import.
CREATE TABLE IF NOT EXISTS fcc_legacy_pass (
  pass_id              BIGINT NOT NULL PRIMARY KEY,
  kind                 VARCHAR(16) NOT NULL,
  state                VARCHAR(16) NOT NULL,
  backfill             BOOLEAN NOT NULL,
  source_zone          VARCHAR(64),
  from_day             DATETIME,
  cutoff_day           DATETIME,
  ceiling_id           BIGINT,
  started_at           DATETIME(3),
  finished_at          DATETIME(3),
  attempts             BIGINT NOT NULL,
  rows_imported        BIGINT NOT NULL,
  rows_skipped         BIGINT NOT NULL,
  rows_late_skipped    BIGINT NOT NULL,
  tier_parse_failed    BIGINT NOT NULL,
  bytes_overflow_count BIGINT NOT NULL,
  devices_unresolved   BIGINT NOT NULL,
  rows_lost            BIGINT NOT NULL,
  warning_list         MEDIUMTEXT,
  last_error           TEXT,
  tool_version         VARCHAR(255),
  sql_hash             VARCHAR(255)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The numbers 0 to 4999. Joining them lets one fixed statement write a list of records.
CREATE TABLE IF NOT EXISTS fcc_legacy_ordinal (n INT NOT NULL PRIMARY KEY) ENGINE = InnoDB;

INSERT IGNORE INTO fcc_legacy_ordinal (n) VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);

INSERT IGNORE INTO fcc_legacy_ordinal (n)
SELECT 1000 * a.n + 100 * b.n + 10 * c.n + d.n
FROM fcc_legacy_ordinal a, fcc_legacy_ordinal b, fcc_legacy_ordinal c, fcc_legacy_ordinal d
WHERE a.n < 5 AND b.n < 10 AND c.n < 10 AND d.n < 10;

-- +goose Down

-- Nothing is dropped: the stored measurements would lose their campaigns and runs.
