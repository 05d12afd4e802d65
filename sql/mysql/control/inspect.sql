-- Configuration checks. These read only the data dictionary.

-- name: GetControlSession :one
-- Returns the server version, account, schema and commit durability settings. Runs once per `check`.
SELECT VERSION() AS version, CONCAT(CURRENT_USER(), '') AS account, CONCAT(DATABASE(), '') AS schema_name,
       CAST(@@innodb_flush_log_at_trx_commit AS SIGNED) AS flush_log, CAST(@@log_bin AS SIGNED) AS log_bin,
       CAST(@@sync_binlog AS SIGNED) AS sync_binlog;

-- name: ListControlPrivileges :many
-- Lists the privileges of the account on each table. Runs once per `check`.
SELECT DISTINCT c.table_name, c.privileges FROM information_schema.columns c WHERE c.table_schema = DATABASE();

-- name: ListControlColumns :many
-- Lists the columns of the tables that the platform may have created. Runs once per attempt or `check`.
SELECT c.table_name, c.column_name, c.data_type, c.column_type, c.is_nullable, c.column_default, c.extra,
       c.character_maximum_length, c.character_set_name, c.datetime_precision
FROM information_schema.columns c
WHERE c.table_schema = DATABASE() AND c.table_name IN ('fcc_test', 'fcc_activation', 'fcc_test_device');

-- name: ListControlKeys :many
-- Lists the unique keys of those tables. Runs once per attempt or `check`.
SELECT s.table_name, s.index_name, s.column_name
FROM information_schema.statistics s
WHERE s.table_schema = DATABASE() AND s.table_name IN ('fcc_test', 'fcc_activation', 'fcc_test_device') AND s.non_unique = 0
ORDER BY s.seq_in_index;
