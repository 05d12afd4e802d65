-- Configuration checks. These read only the data dictionary.

-- name: GetSourceSession
-- Returns the server version, account, schema and character set. Runs once per attempt or `check`.
SELECT (SELECT MAX(v.version) FROM product_component_version v WHERE v.product LIKE 'Oracle%') AS server_version,
       SYS_CONTEXT('USERENV', 'SESSION_USER') AS account_name, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AS schema_name,
       (SELECT p.value FROM nls_database_parameters p WHERE p.parameter = 'NLS_CHARACTERSET') AS character_set
FROM dual;

-- name: GetSourceClock
-- Returns the time and UTC offset of the server host. Runs once per attempt or `check`.
SELECT TO_CHAR(SYSTIMESTAMP, 'YYYY-MM-DD HH24:MI:SS TZH:TZM') AS shown FROM dual;

-- name: ListSourceColumns
-- Lists the columns in this schema that are visible to the account. Runs once per attempt, `check` or views draft.
SELECT c.table_name, c.column_name, c.data_type, COALESCE(c.data_scale, 0) AS data_scale, c.data_length
FROM all_tab_columns c
WHERE c.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')
ORDER BY c.table_name, c.column_name;

-- name: ListSourceTables
-- Lists base tables, excluding views. Runs once per attempt, `check` or views draft.
SELECT t.table_name FROM all_tables t WHERE t.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA');

-- name: ListSourceKeys
-- Lists the first column of each index, and whether the index makes it unique. Runs once per attempt, `check` or
-- views draft.
SELECT c.table_name, MAX(CASE WHEN c.column_position = 1 THEN c.column_name END) AS column_name,
       CASE WHEN COUNT(*) = 1 AND i.uniqueness = 'UNIQUE' THEN 1 ELSE 0 END AS is_unique
FROM all_indexes i JOIN all_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
WHERE c.table_owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')
GROUP BY c.table_name, i.owner, i.index_name, i.uniqueness;

-- name: ListSourcePrivileges
-- Lists the privileges of the account and its roles in this schema; * means any table. Runs once per `check`.
SELECT t.table_name, t.privilege FROM all_tab_privs t WHERE t.table_schema = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')
UNION
SELECT '*' AS table_name, REPLACE(s.privilege, ' ANY TABLE') AS privilege FROM session_privs s WHERE s.privilege LIKE '% ANY TABLE';
