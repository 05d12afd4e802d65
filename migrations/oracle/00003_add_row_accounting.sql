-- +goose NO TRANSACTION
-- +goose Up

-- Stop every fccimport first. Each statement is atomic. After an interruption, `migrate` skips
-- columns and tables that exist; by hand, ignore ORA-01430 and ORA-00955.

-- row_ledger is JSON: the accepted losses of each pass, and the ids of the backlog.
ALTER TABLE fcc_legacy_import ADD (
  installation_id   VARCHAR2(64 CHAR),
  last_error_code   VARCHAR2(64 CHAR),
  last_error_values VARCHAR2(3000 CHAR),
  configured_rate   NUMBER(19) DEFAULT 0 NOT NULL,
  row_ledger        CLOB
);

-- Both rows get the same random id, which ties a spool or an archive to this database.
UPDATE fcc_legacy_import SET installation_id = RAWTOHEX(SYS_GUID()) WHERE kind = 'SPEED' AND installation_id IS NULL;

UPDATE fcc_legacy_import SET installation_id = (SELECT MAX(installation_id) FROM fcc_legacy_import) WHERE installation_id IS NULL;

-- The operating system's and this database's login of the process that started a pass or made a decision.
ALTER TABLE fcc_legacy_pass ADD (
  os_login        VARCHAR2(255 CHAR),
  db_login        VARCHAR2(255 CHAR),
  undone_os_login VARCHAR2(255 CHAR),
  undone_db_login VARCHAR2(255 CHAR)
);

ALTER TABLE fcc_legacy_exception ADD (
  added_os_login     VARCHAR2(255 CHAR),
  added_db_login     VARCHAR2(255 CHAR),
  withdrawn_os_login VARCHAR2(255 CHAR),
  withdrawn_db_login VARCHAR2(255 CHAR)
);

-- One row for each verification and each update of the archive. task_scope is JSON.
CREATE TABLE fcc_legacy_task (
  id           VARCHAR2(64 CHAR) NOT NULL PRIMARY KEY,
  kind         VARCHAR2(16 CHAR) NOT NULL,
  task_type    VARCHAR2(16 CHAR) NOT NULL,
  task_scope   VARCHAR2(4000 CHAR) NOT NULL,
  outcome      VARCHAR2(16 CHAR) NOT NULL,
  detail       VARCHAR2(1000 CHAR),
  started_at   TIMESTAMP(3) NOT NULL,
  heartbeat_at TIMESTAMP(3) NOT NULL,
  finished_at  TIMESTAMP(3),
  is_current   NUMBER(1) DEFAULT 1 NOT NULL
);

-- +goose Down

-- Nothing is dropped: the row accounting is a record that must be kept.
