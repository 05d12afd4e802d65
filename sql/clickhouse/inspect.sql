-- Checks of the configuration and privileges.

-- name: DescribeTable
-- A result table's definition, and the account settings that affect it. Once per attempt or command.
SELECT engine, partition_key, create_table_query, (SELECT any(engine) FROM system.databases WHERE name = currentDatabase()),
       (SELECT count() FROM system.settings WHERE name = 'deduplicate_insert' AND value = 'disable') > 0,
       (SELECT count() FROM system.settings WHERE name = 'readonly' AND value != '0') > 0,
       (SELECT count() FROM system.settings WHERE name = 'insert_quorum' AND value NOT IN ('0', '1')) > 0,
       (SELECT count() FROM system.settings WHERE name = 'use_strict_insert_block_limits') > 0
FROM system.tables
WHERE database = currentDatabase() AND name = {table:String};

-- name: ListColumns
-- The columns that store what is inserted. Once per attempt or `check`.
SELECT name, type FROM system.columns WHERE database = currentDatabase() AND table = {table:String} AND default_kind IN ('', 'DEFAULT');

-- name: ExplainRead
-- Shows a row policy that applies to the account, and needs no further grant. Once per attempt, `check` or undo. Reads no row.
EXPLAIN header = 1, actions = 1 SELECT send_by FROM {table:Identifier};

-- name: ListRowPolicies
-- Names the table's policies, after ExplainRead has shown one.
SELECT concat(short_name, ' (USING ', select_filter, ')')
FROM system.row_policies
WHERE database = currentDatabase() AND table IN ({table:String}, '') AND select_filter != '1';

-- name: ListFilterSettings
-- The account's settings that filter rows. Once per attempt, `check` or undo.
SELECT concat(name, ' = ', value)
FROM system.settings
WHERE name = 'additional_result_filter' AND value != '' OR name = 'additional_table_filters' AND position(value, {table:String}) > 0;

-- name: GetSessionInfo
-- The server version, account and database. Once per `check`.
SELECT version(), currentUser(), currentDatabase();

-- name: ProbeInsert
-- Tests the INSERT privilege. Once per `check`. Writes no row.
INSERT INTO {table:Identifier} (test_id) SELECT 0 WHERE 0;

-- name: ProbeSelect
-- Tests the SELECT privilege. Once per `check`. Reads no row.
SELECT * FROM {table:Identifier} LIMIT 0;

-- name: ProbeReplicas
-- Tests SELECT on a system table that confirms a quorum. Once per `check`, on a replicated table. Reads no row.
SELECT zookeeper_path FROM system.replicas LIMIT 0;

-- name: ProbeKeeper
-- As ProbeReplicas.
SELECT name FROM system.zookeeper WHERE path = '/' LIMIT 0;
